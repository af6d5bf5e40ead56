package otf2

import (
	"cmp"
	"fmt"
	"math"
)

// faults collects what is wrong with an archive.
type faults []error

func (f *faults) addf(format string, args ...any) { *f = append(*f, fmt.Errorf(format, args...)) }

// checkRef returns an error if id is not a definition of the given kind.
// Kinds that this package does not read pass.
func (d *Definitions) checkRef(kind MappingType, id uint64) error {
	name, ok := "", true
	switch kind {
	case MappingString:
		name, ok = "string", d.Strings.has(id)
	case MappingAttribute:
		name, ok = "attribute", d.Attributes.has(id)
	case MappingLocation:
		name, ok = "location", d.Locations.has(id)
	case MappingRegion:
		name, ok = "region", d.Regions.has(id)
	case MappingGroup:
		name, ok = "group", d.Groups.has(id)
	case MappingMetric:
		name, ok = "metric", d.Metrics.has(id)
	case MappingComm:
		name, ok = "communicator", d.Comms.has(id)
	case MappingParameter:
		name, ok = "parameter", d.Parameters.has(id)
	case MappingRmaWin:
		name, ok = "window", d.RmaWins.has(id)
	case MappingLocationGroup:
		name, ok = "location group", d.LocationGroups.has(id)
	}
	if !ok {
		return fmt.Errorf("%s %d is undefined", name, id)
	}
	return nil
}

// isUndefined reports whether v is a reference to nothing, which OTF2 allows in any value.
func (v Value) isUndefined() bool {
	if v.Type == TypeLocation {
		return LocationRef(v.Bits) == NoLocation
	}
	_, isRef := v.Type.Mapping()
	return isRef && v.Bits == math.MaxUint32
}

func (d *Definitions) checkValue(v Value) error {
	if kind, ok := v.Type.Mapping(); ok && !v.isUndefined() {
		return d.checkRef(kind, v.Bits)
	}
	return v.check()
}

// A defChecker finds the faults in definitions that make readers fail or misread.
type defChecker struct {
	*Definitions
	faults

	kind string // of the definition being checked
	id   uint64
}

// Check returns the first fault that would make readers fail or misread, such
// as a reference to a missing definition. [Writer.Close] calls it.
func (d *Definitions) Check() error { return cmp.Or(d.faults()...) }

func (d *Definitions) faults() faults {
	c := defChecker{Definitions: d}
	if d.Clock.Resolution == 0 {
		c.addf("the clock has no resolution")
	}
	if d.Locations.Len() == 0 {
		c.addf("there are no locations")
	}
	c.paradigms()
	c.system()
	c.groups()
	c.metrics()
	return c.faults
}

func (c *defChecker) at(kind string, id uint64) { c.kind, c.id = kind, id }

func (c *defChecker) note(err error) {
	if err != nil {
		c.addf("%s %d: %w", c.kind, c.id, err)
	}
}

func (c *defChecker) require(ok bool, format string, args ...any) {
	if !ok {
		c.note(fmt.Errorf(format, args...))
	}
}

// precedes reports whether t defines first, and does so before second.
func precedes[R ~uint32, D any](t *Table[R, D], first, second R) bool {
	i, ok := t.Index(first)
	j, _ := t.Index(second)
	return ok && i < j
}

func (c *defChecker) properties(list []Property) {
	for _, p := range list {
		c.note(c.checkValue(p.Value))
	}
}

func (c *defChecker) paradigms() {
	seen := map[Paradigm]bool{}
	for _, p := range c.Paradigms {
		c.at("paradigm", uint64(p.Paradigm))
		c.require(!seen[p.Paradigm], "defined twice")
		seen[p.Paradigm] = true
		for _, property := range p.Properties {
			c.note(c.checkValue(property.Value))
		}
	}
}

func (c *defChecker) system() {
	for ref, node := range c.SystemTree.All() {
		c.at("system tree node", uint64(ref))
		c.require(node.Parent == NoSystemTreeNode || precedes(&c.SystemTree, node.Parent, ref),
			"its parent %d is neither an earlier node nor NoSystemTreeNode", node.Parent)
		c.properties(node.Properties)
	}
	for ref, group := range c.LocationGroups.All() {
		c.at("location group", uint64(ref))
		c.require(group.Parent == NoSystemTreeNode || c.SystemTree.has(uint64(group.Parent)), "system tree node %d is undefined", group.Parent)
		c.require(group.Creator == NoLocationGroup || precedes(&c.LocationGroups, group.Creator, ref),
			"its creator %d is neither an earlier group nor NoLocationGroup", group.Creator)
		c.properties(group.Properties)
	}
	for ref, location := range c.Locations.All() {
		c.at("location", uint64(ref))
		c.note(c.checkRef(MappingLocationGroup, uint64(location.Group)))
		c.properties(location.Properties)
	}
}

func (c *defChecker) groups() {
	ranks, hasSelf := map[Paradigm]int{}, map[Paradigm]bool{}
	for ref, group := range c.Groups.All() {
		c.at("group", uint64(ref))
		count, listed := ranks[group.Paradigm]
		switch group.Type {
		case GroupCommLocations:
			c.require(!listed, "its paradigm has a GroupCommLocations already")
			ranks[group.Paradigm] = len(group.Members)
		case GroupCommSelf:
			c.require(!hasSelf[group.Paradigm], "its paradigm has a GroupCommSelf already")
			hasSelf[group.Paradigm] = true
		case GroupCommGroup:
			for _, rank := range group.Members {
				c.require(rank < uint64(count), "rank %d is not in an earlier GroupCommLocations", rank)
			}
		}
		if kind, ok := group.Type.Mapping(); ok {
			for _, member := range group.Members {
				c.note(c.checkRef(kind, member))
			}
		}
	}
	for ref, comm := range c.Comms.All() {
		c.at("communicator", uint64(ref))
		c.note(c.checkRef(MappingGroup, uint64(comm.Group)))
		c.require(comm.Parent == NoComm || precedes(&c.Comms, comm.Parent, ref),
			"its parent %d is neither an earlier communicator nor NoComm", comm.Parent)
	}
	for ref, win := range c.RmaWins.All() {
		c.at("window", uint64(ref))
		c.note(c.checkRef(MappingComm, uint64(win.Comm)))
	}
}

func isMetricType(t Type) bool { return t == TypeInt64 || t == TypeUint64 || t == TypeDouble }

func (c *defChecker) metrics() {
	for ref, member := range c.MetricMembers.All() {
		c.at("metric member", uint64(ref))
		c.require(isMetricType(member.ValueType), "its values are not TypeInt64, TypeUint64 or TypeDouble")
	}
	for ref, metric := range c.Metrics.All() {
		c.at("metric", uint64(ref))
		switch m := metric.(type) {
		case MetricClass:
			c.require(len(m.Members) >= 1 && len(m.Members) <= math.MaxUint8, "it has %d members, not 1 to 255", len(m.Members))
			for _, member := range m.Members {
				c.require(c.MetricMembers.has(uint64(member)), "metric member %d is undefined", member)
			}
		case MetricInstance:
			_, isClass := c.Metrics.At(m.Class).(MetricClass)
			c.require(isClass && precedes(&c.Metrics, m.Class, ref), "metric %d is not an earlier class", m.Class)
			c.note(c.checkRef(MappingLocation, uint64(m.Recorder)))
			c.require(c.hasScope(m), "its scope %d of type %d is undefined", m.Scope, m.ScopeType)
		default:
			c.require(false, "%T is neither a MetricClass nor a MetricInstance", m)
		}
	}
}

func (d *Definitions) hasScope(m MetricInstance) bool {
	switch m.ScopeType {
	case ScopeLocation:
		return d.Locations.has(m.Scope)
	case ScopeLocationGroup:
		return d.LocationGroups.has(m.Scope)
	case ScopeSystemTreeNode:
		return d.SystemTree.has(m.Scope)
	case ScopeGroup:
		return d.Groups.has(m.Scope)
	}
	return false
}

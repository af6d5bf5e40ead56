package otf2

import (
	"cmp"
	"fmt"
	"math"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
)

// faults collects what is wrong with an archive.
type faults []error

func (f *faults) addf(format string, args ...any) { *f = append(*f, fmt.Errorf(format, args...)) }

// A defChecker finds the faults in definitions that make readers fail or misread.
type defChecker struct {
	*Definitions
	faults

	record defRecord // the one being checked

	paradigms map[Paradigm]bool
	ranks     map[Paradigm]int // in its GroupCommLocations
	hasSelf   map[Paradigm]bool
}

// Check returns the first fault that would make readers fail or misread, such
// as a reference to a missing definition. [Writer.Close] calls it.
func (d *Definitions) Check() error { return cmp.Or(d.faults()...) }

func (d *Definitions) faults() faults {
	c := defChecker{Definitions: d, paradigms: map[Paradigm]bool{}, ranks: map[Paradigm]int{}, hasSelf: map[Paradigm]bool{}}
	if d.Clock.Resolution == 0 {
		c.addf("the clock has no resolution")
	}
	if d.Locations.Len() == 0 {
		c.addf("there are no locations")
	}
	records := d.records(func(text string) StringRef {
		if err := capi.CheckText(text); err != nil {
			c.faults = append(c.faults, err)
		}
		return NoString
	})
	if err := d.checkLimits(records); err != nil {
		c.faults = append(c.faults, err)
	}
	for _, c.record = range records {
		c.rules()
		c.record.visit(&c)
	}
	return c.faults
}

func noText(string) StringRef { return NoString }

// checkLimits refuses what has no record, or would not fit in its own. The records are those of d.
func (d *Definitions) checkLimits(records []defRecord) error {
	for ref, m := range d.Metrics.All() {
		switch m.(type) {
		case MetricClass, MetricInstance:
		default:
			return fmt.Errorf("metric %d: %T is neither a MetricClass nor a MetricInstance", ref, m)
		}
	}
	if d.IOParadigms.Len() > math.MaxUint8 {
		return fmt.Errorf("there are over %d I/O paradigms", math.MaxUint8)
	}
	for _, r := range records {
		n := 0
		switch r := r.(type) {
		case metricClassRecord:
			n = len(r.Members)
		case ioParadigmRecord:
			n = len(r.Keys)
		case cartTopologyRecord:
			n = len(r.Dimensions)
		case cartCoordinateRecord:
			n = len(r.Position)
		}
		if n > math.MaxUint8 {
			return fmt.Errorf("%s: it has %d members, and OTF2 allows %d", describe(r), n, math.MaxUint8)
		}
	}
	return nil
}

func (c *defChecker) note(err error) {
	if err != nil {
		c.addf("%s: %w", describe(c.record), err)
	}
}

func (c *defChecker) require(ok bool, format string, args ...any) {
	if !ok {
		c.note(fmt.Errorf(format, args...))
	}
}

func (c *defChecker) ref(r reference) {
	switch kind := c.record.kind(); {
	case r.absent():
	case r.optional && kind.defines && r.kind == kind.subject:
		role := "parent"
		if r.kind == refLocationGroup {
			role = "creator"
		}
		c.require(c.precedes(r.kind, r.id), "its %s %d is neither an earlier %s nor %s", role, r.id, r.kind, refInfos[r.kind].noneName)
	default:
		c.note(c.checkRef(r.kind, r.id))
	}
}

func (c *defChecker) value(v Value) { c.note(c.checkValue(v)) }

func (d *Definitions) checkValue(v Value) error {
	if r, ok := v.reference(); ok && !r.absent() {
		return d.checkRef(r.kind, r.id)
	}
	return v.check()
}

// precedes reports whether id is defined, and before the record being checked, which is of its kind.
func (c *defChecker) precedes(kind refKind, id uint64) bool {
	i, ok := c.table(kind).find(id)
	j, _ := c.table(kind).find(subjectOf(c.record))
	return ok && i < j
}

func isMetricType(t Type) bool { return t == TypeInt64 || t == TypeUint64 || t == TypeDouble }

// scopeKinds gives the kind of definition that each MetricScope stands for.
var scopeKinds = [...]refKind{ScopeLocation: refLocation, ScopeLocationGroup: refLocationGroup, ScopeSystemTreeNode: refSystemTreeNode, ScopeGroup: refGroup}

// rules checks what the types of a record's fields do not say.
func (c *defChecker) rules() {
	switch r := c.record.(type) {
	case paradigmRecord:
		c.require(!c.paradigms[r.Paradigm], "%s is defined twice", r.Paradigm)
		c.paradigms[r.Paradigm] = true
	case ioParadigmRecord:
		for i, t := range r.Types {
			c.value(Value{t, r.Values[i]})
		}
	case groupRecord:
		c.group(r)
	case metricMemberRecord:
		c.require(isMetricType(r.ValueType), "its values are not TypeInt64, TypeUint64 or TypeDouble")
	case metricClassRecord:
		c.require(len(r.Members) > 0, "it has 0 members")
	case metricInstanceRecord:
		_, isClass := c.Metrics.At(r.Class).(MetricClass)
		c.require(isClass && c.precedes(refMetric, uint64(r.Class)), "metric %d is not an earlier class", r.Class)
		c.require(int(r.ScopeType) < len(scopeKinds) && c.has(scopeKinds[r.ScopeType], r.Scope), "its scope %d of type %s is undefined", r.Scope, r.ScopeType)
	case cartCoordinateRecord:
		dimensions := len(c.CartTopologies.At(r.Topology).Dimensions)
		c.require(len(r.Position) == dimensions, "rank %d has %d coordinates in %d dimensions", r.Rank, len(r.Position), dimensions)
	}
}

func (c *defChecker) group(g groupRecord) {
	count, listed := c.ranks[g.Paradigm]
	switch g.Type {
	case GroupCommLocations:
		c.require(!listed, "its paradigm has a GroupCommLocations already")
		c.ranks[g.Paradigm] = len(g.Members)
	case GroupCommSelf:
		c.require(!c.hasSelf[g.Paradigm], "its paradigm has a GroupCommSelf already")
		c.hasSelf[g.Paradigm] = true
	case GroupCommGroup:
		for _, rank := range g.Members {
			c.require(rank < uint64(count), "rank %d is not in an earlier GroupCommLocations", rank)
		}
	}
	if kind, ok := g.Type.Mapping(); ok {
		for _, member := range g.Members {
			c.note(c.checkRef(refKind(kind), member))
		}
	}
}

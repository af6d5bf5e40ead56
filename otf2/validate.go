package otf2

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Validate reads a whole archive and returns its faults, joined as by
// [errors.Join], or nil if it has none. It reports all faults in the
// definitions, and the first in the events of each location. Events of kinds
// that this package does not read are only counted.
func Validate(anchor string) error {
	r, err := Open(anchor)
	if err != nil {
		return err
	}
	var all []error
	for _, fault := range slices.Concat(r.faults(), r.checkNumbering(), r.checkLocationGroups()) {
		all = append(all, fmt.Errorf("otf2: %s: %w", anchor, fault))
	}
	for location := range r.Locations.All() {
		all = append(all, r.checkEvents(location))
	}
	return errors.Join(all...)
}

func checkConsecutive[R ~uint32, D any](f *faults, kind string, t *Table[R, D]) {
	for i, ref := range t.refs {
		if int(ref) != i {
			f.addf("%s %d is defined where %d is due", kind, ref, i)
			return
		}
	}
}

// checkNumbering checks the kinds whose references must count 0, 1, 2...
func (r *Reader) checkNumbering() (f faults) {
	checkConsecutive(&f, "attribute", &r.Attributes)
	checkConsecutive(&f, "system tree node", &r.SystemTree)
	checkConsecutive(&f, "location group", &r.LocationGroups)
	checkConsecutive(&f, "region", &r.Regions)
	checkConsecutive(&f, "group", &r.Groups)
	checkConsecutive(&f, "metric member", &r.MetricMembers)
	checkConsecutive(&f, "metric", &r.Metrics)
	checkConsecutive(&f, "parameter", &r.Parameters)
	checkConsecutive(&f, "window", &r.RmaWins)
	return f
}

// checkLocationGroups applies the rules that came with accelerator groups in OTF2 3.
func (r *Reader) checkLocationGroups() (f faults) {
	if r.Version[0] < 3 {
		return nil
	}
	home := map[LocationType]LocationGroupType{LocationCPUThread: LocationGroupProcess, LocationAcceleratorStream: LocationGroupAccelerator}
	inhabited := map[LocationGroupRef]bool{}
	for ref, location := range r.Locations.All() {
		group, defined := r.LocationGroups.Get(location.Group)
		want, bound := home[location.Type]
		switch {
		case !defined || !bound:
		case group.Type == want:
			inhabited[location.Group] = true
		case want == LocationGroupAccelerator:
			f.addf("location %d is a stream outside an accelerator group", ref)
		default:
			f.addf("location %d is a thread outside a process group", ref)
		}
	}
	for ref, group := range r.LocationGroups.All() {
		if group.Type != LocationGroupUnknown && !inhabited[ref] {
			f.addf("location group %d has no thread or stream of its own", ref)
		}
		if group.Type == LocationGroupAccelerator && r.LocationGroups.At(group.Creator).Type != LocationGroupProcess {
			f.addf("location group %d is an accelerator group that no process created", ref)
		}
	}
	return f
}

// An eventChecker follows the events of one location.
type eventChecker struct {
	*Definitions
	open []RegionRef
}

func (r *Reader) checkEvents(location LocationRef) error {
	c := eventChecker{Definitions: &r.Definitions}
	for e, err := range r.Events(location) {
		if err != nil {
			return err
		}
		if err := c.event(e); err != nil {
			return r.errorAt(location, fmt.Errorf("%T at tick %d: %w", e.Record, e.Time, err))
		}
	}
	if n := len(c.open); n > 0 {
		return r.errorAt(location, fmt.Errorf("region %q is entered and never left", r.Regions.At(c.open[n-1]).Name))
	}
	return nil
}

func (c *eventChecker) event(e Event) error {
	if e.Time < c.Clock.Offset || e.Time-c.Clock.Offset > c.Clock.Length {
		return fmt.Errorf("it is outside the clock's range of %d to %d", c.Clock.Offset, c.Clock.Offset+c.Clock.Length)
	}
	for _, a := range e.Attributes {
		if err := cmp.Or(c.checkRef(MappingAttribute, uint64(a.Attribute)), c.checkValue(a.Value)); err != nil {
			return err
		}
		if def := c.Attributes.At(a.Attribute); def.Type != a.Value.Type {
			return fmt.Errorf("attribute %q has a value of type %d, not %d", def.Name, a.Value.Type, def.Type)
		}
	}
	switch r := e.Record.(type) {
	case Enter:
		c.open = append(c.open, r.Region)
		return c.checkRef(MappingRegion, uint64(r.Region))
	case Leave:
		return c.leave(r.Region)
	case ParameterString:
		return cmp.Or(c.parameter(r.Parameter, ParameterTypeString), c.checkValue(r.Value.Value()))
	case ParameterInt:
		return c.parameter(r.Parameter, ParameterTypeInt64)
	case ParameterUnsignedInt:
		return c.parameter(r.Parameter, ParameterTypeUint64)
	case Metric:
		return c.metric(r)
	case RmaPut:
		return c.transfer(r)
	case RmaGet:
		return c.transfer(RmaPut(r))
	case RmaOpCompleteBlocking:
		return c.checkRef(MappingRmaWin, uint64(r.Win))
	}
	return nil
}

func (c *eventChecker) leave(region RegionRef) error {
	if err := c.checkRef(MappingRegion, uint64(region)); err != nil {
		return err
	}
	n := len(c.open)
	if n == 0 {
		return fmt.Errorf("region %q is left but was not entered", c.Regions.At(region).Name)
	}
	if inner := c.open[n-1]; inner != region {
		return fmt.Errorf("region %q is left while %q is open", c.Regions.At(region).Name, c.Regions.At(inner).Name)
	}
	c.open = c.open[:n-1]
	return nil
}

func (c *eventChecker) parameter(ref ParameterRef, t ParameterType) error {
	if def, ok := c.Parameters.Get(ref); ok && def.Type != t {
		return fmt.Errorf("parameter %q is of another type", def.Name)
	}
	return c.checkRef(MappingParameter, uint64(ref))
}

func (c *eventChecker) metric(m Metric) error {
	class, ok := c.MetricClassOf(m.Metric)
	if !ok {
		return fmt.Errorf("metric %d is undefined", m.Metric)
	}
	matches := func(ref MetricMemberRef, v Value) bool { return c.MetricMembers.At(ref).ValueType == v.Type }
	if !slices.EqualFunc(class.Members, m.Values, matches) {
		return fmt.Errorf("the values differ in number or type from the members of metric %d", m.Metric)
	}
	return nil
}

func (c *eventChecker) transfer(t RmaPut) error {
	if err := c.checkRef(MappingRmaWin, uint64(t.Win)); err != nil {
		return err
	}
	group := c.Groups.At(c.Comms.At(c.RmaWins.At(t.Win).Comm).Group)
	if group.Type == GroupCommGroup && group.Flags&GroupFlagGlobalMembers == 0 && int(t.Remote) >= len(group.Members) {
		return fmt.Errorf("rank %d is not in the communicator of window %d", t.Remote, t.Win)
	}
	return nil
}

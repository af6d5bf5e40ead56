package otf2

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
)

const (
	// maxDepth bounds memory in a trace that enters without leaving.
	maxDepth = 1 << 20
	// maxSearch bounds the time spent, for each event, on finding what a misplaced Leave belongs to.
	maxSearch = 1 << 10
)

// An eventChecker follows the events of one location.
type eventChecker struct {
	*Definitions
	event  Event
	number uint64
	open   []span
	tasks  bool // it has switched tasks, whose spans may overlap each other's

	faults
	sorts   map[string]int // the position in faults of the first of each sort
	repeats []uint64       // by that position
}

// A span is a region that is open.
type span struct {
	region       RegionRef
	number, time uint64 // of its Enter
}

func (r *Reader) inspectLocation(location LocationRef) (found Findings) {
	local, err := r.LocalDefinitions(location)
	if err != nil {
		// Without them, the references in events mean nothing.
		found.Faults = append(found.Faults, errors.Unwrap(err))
		if err := checkEnd(r.files.events(location)); err != nil {
			found.Faults = append(found.Faults, err)
		}
		return found
	}
	s := r.newStream(location, allEvents, make([]capi.Record, capi.BatchCap))
	defer s.close()
	c := eventChecker{Definitions: &r.Definitions, sorts: map[string]int{}}
	err = c.follow(s)
	for i, n := range c.repeats {
		if n > 0 {
			c.faults[i] = fmt.Errorf("%w (and %d more like it)", c.faults[i], n)
		}
	}
	found = Findings{Faults: c.faults, Events: s.position, Skipped: local.Skipped}
	if err != nil {
		found.Faults = append(found.Faults, err)
		return found
	}
	found.Skipped += s.position - s.count
	found.Faults = append(found.Faults, s.checkCount(), s.file.Misnumbered, r.checkSkipped(found.Skipped, "records"))
	found.Faults = slices.DeleteFunc(found.Faults, func(err error) bool { return err == nil })
	return found
}

// follow checks each event. It fails if it cannot reach the last.
func (c *eventChecker) follow(s *stream) error {
	check := func(e Event, _ error) bool {
		c.event, c.number = e, s.count
		c.check()
		return len(c.open) <= maxDepth
	}
	err := s.each(check)
	for early, ok := errors.AsType[timeError](err); ok; early, ok = errors.AsType[timeError](err) {
		more := check(early.event, nil)
		c.notef("it is before the previous event, at tick %d", early.previous)
		if !more {
			break
		}
		err = s.each(check)
	}
	if len(c.open) > maxDepth {
		return fmt.Errorf("event %d: spans nest over %d deep", c.number, maxDepth)
	}
	if _, miscounted := errors.AsType[countError](err); err != nil && !miscounted {
		return err
	}
	for _, open := range c.open {
		c.event, c.number = Event{Time: open.time, Record: Enter{open.region}}, open.number
		c.notef("region %q is entered and never left", c.Regions.At(open.region).Name)
	}
	return nil
}

// notef notes a fault of the current event. Its format is its sort.
func (c *eventChecker) notef(format string, args ...any) {
	if i, seen := c.sorts[format]; seen {
		c.repeats[i]++
		return
	}
	c.sorts[format], c.repeats = len(c.faults), append(c.repeats, 0)
	c.addf("event %d, %s at tick %d: %s", c.number, reflect.TypeOf(c.event.Record).Name(), c.event.Time, fmt.Sprintf(format, args...))
}

func (c *eventChecker) ref(r reference) {
	if !r.absent() && !c.has(r.kind, r.id) {
		c.notef(r.kind.String()+" %d is undefined", r.id)
	}
}

func (c *eventChecker) value(v Value) {
	if r, ok := v.reference(); ok {
		c.ref(r)
	}
}

func (c *eventChecker) check() {
	e := &c.event
	if e.Time < c.Clock.Offset || e.Time-c.Clock.Offset > c.Clock.Length {
		c.notef("it is outside the clock's range of %d to %d", c.Clock.Offset, c.Clock.Offset+c.Clock.Length)
	}
	for _, a := range e.Attributes {
		c.ref(reference{kind: refAttribute, id: uint64(a.Attribute)})
		c.value(a.Value)
		if def, ok := c.Attributes.Get(a.Attribute); ok && def.Type != a.Value.Type {
			c.notef("attribute %q has a value of type %s, not %s", def.Name, a.Value.Type, def.Type)
		}
	}
	e.Record.visit(c)
	switch r := e.Record.(type) {
	case Enter:
		c.enter(r.Region)
	case Leave:
		c.leave(r.Region)
	case CallingContextEnter:
		if context, ok := c.CallingContexts.Get(r.Context); ok {
			c.enter(context.Region)
		}
	case CallingContextLeave:
		if context, ok := c.CallingContexts.Get(r.Context); ok {
			c.leave(context.Region)
		}
	case ThreadTaskSwitch, OmpTaskSwitch:
		c.tasks = true
	case ParameterString:
		c.parameter(r.Parameter, ParameterTypeString)
	case ParameterInt:
		c.parameter(r.Parameter, ParameterTypeInt64)
	case ParameterUnsignedInt:
		c.parameter(r.Parameter, ParameterTypeUint64)
	case Metric:
		c.metric(r)
	case MpiSend:
		c.rank(r.Comm, r.Receiver)
	case MpiIsend:
		c.rank(r.Comm, r.Receiver)
	case MpiRecv:
		c.rank(r.Comm, r.Sender)
	case MpiIrecv:
		c.rank(r.Comm, r.Sender)
	case RmaPut:
		c.remote(r.Win, r.Remote)
	case RmaGet:
		c.remote(r.Win, r.Remote)
	case RmaAtomic:
		c.remote(r.Win, r.Remote)
	}
}

func (c *eventChecker) enter(region RegionRef) {
	if _, defined := c.Regions.Index(region); defined {
		c.open = append(c.open, span{region, c.number, c.event.Time})
	}
}

func (c *eventChecker) leave(region RegionRef) {
	top := len(c.open) - 1
	if top >= 0 && c.open[top].region == region {
		c.open = c.open[:top]
		return
	}
	def, defined := c.Regions.Get(region)
	if !defined {
		return
	}
	for i := top; i >= max(top-maxSearch, 0); i-- {
		if c.open[i].region == region {
			if !c.tasks {
				c.notef("region %q is left while %q is open", def.Name, c.Regions.At(c.open[top].region).Name)
			}
			c.open = slices.Delete(c.open, i, i+1)
			return
		}
	}
	if top > maxSearch {
		c.notef("region %q is left while %q is open", def.Name, c.Regions.At(c.open[top].region).Name)
	} else {
		c.notef("region %q is left but was not entered", def.Name)
	}
}

func (c *eventChecker) parameter(ref ParameterRef, t ParameterType) {
	if def, ok := c.Parameters.Get(ref); ok && def.Type != t {
		c.notef("parameter %q is of another type", def.Name)
	}
}

func (c *eventChecker) metric(m Metric) {
	matches := func(ref MetricMemberRef, v Value) bool { return c.MetricMembers.At(ref).ValueType == v.Type }
	if class, ok := c.MetricClassOf(m.Metric); ok && !slices.EqualFunc(class.Members, m.Values, matches) {
		c.notef("the values differ in number or type from the members of metric %d", m.Metric)
	}
}

func (c *eventChecker) remote(win RmaWinRef, rank uint32) {
	if def, ok := c.RmaWins.Get(win); ok {
		c.rank(def.Comm, rank)
	}
}

func (c *eventChecker) rank(ref CommRef, rank uint32) {
	comm, ok := c.Comms.Get(ref)
	group := c.Groups.At(comm.Group)
	if ok && !comm.Inter && group.Type == GroupCommGroup && group.Flags&GroupFlagGlobalMembers == 0 && int(rank) >= len(group.Members) {
		c.notef("rank %d is not in communicator %d", rank, ref)
	}
}

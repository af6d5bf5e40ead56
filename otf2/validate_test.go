package otf2_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

func TestValidateEvents(t *testing.T) {
	attribute := func(ref otf2.AttributeRef, v otf2.Value) otf2.Event {
		return otf2.Event{Record: otf2.Enter{}, Attributes: []otf2.AttributeValue{{Attribute: ref, Value: v}}}
	}
	for want, e := range map[string]otf2.Event{
		`"gather" is entered and never left`:   {Record: otf2.Enter{Region: 1}},
		`"gather" is left but was not entered`: {Record: otf2.Leave{Region: 1}},
		"region 7 is undefined":                {Record: otf2.Enter{Region: 7}},
		"parameter 7 is undefined":             {Record: otf2.ParameterInt{Parameter: 7}},
		`"matrix" is of another type`:          {Record: otf2.ParameterInt{}},
		"string 999 is undefined":              {Record: otf2.ParameterString{Value: 999}},
		"metric 7 is undefined":                {Record: otf2.Metric{Metric: 7, Values: []otf2.Value{otf2.Uint64(1)}}},
		"differ in number or type":             {Record: otf2.Metric{Values: []otf2.Value{otf2.Uint64(1)}}},
		"window 7 is undefined":                {Record: otf2.RmaOpCompleteBlocking{Win: 7}},
		"rank 2 is not in":                     {Record: otf2.RmaGet{Remote: 2}},
		"attribute 9 is undefined":             attribute(9, otf2.Uint8(1)),
		`"a0" has a value of type`:             attribute(0, otf2.Double(1)),
		"location 8 is undefined":              attribute(5, otf2.LocationRef(8).Value()),
	} {
		w, _ := everything(t)
		_, events := w.Thread()
		otf2test.Must(t, events.Write(e), w.Close())
		err := otf2.Validate(w.Anchor)
		otf2test.WantError(t, err, want)
		otf2test.WantError(t, err, "location 4: ")
	}
}

func TestValidateStructure(t *testing.T) {
	type trace = *otf2test.Trace
	source, _ := everything(t)
	other := source.Finish()
	for want, spoil := range map[string]func(trace) error{
		`"a" is left while "b" is open`: func(w trace) error {
			_, events := w.Thread()
			a, b := w.Region("a"), w.Region("b")
			return errors.Join(events.Enter(1, a), events.Enter(2, b), events.Leave(3, a), events.Leave(4, b))
		},
		"location 4 is a stream outside an accelerator group": func(w trace) error {
			w.Locations.Add(otf2.Location{Type: otf2.LocationAcceleratorStream, Group: w.Process})
			return nil
		},
		"location 4 is a thread outside a process group": func(w trace) error {
			w.Locations.Add(otf2.Location{Type: otf2.LocationCPUThread, Group: 1})
			return nil
		},
		"group 2 has no thread or stream": func(w trace) error {
			w.LocationGroups.Add(otf2.LocationGroup{Type: otf2.LocationGroupAccelerator})
			return nil
		},
		"communicator 0: its group 0 is of type Regions": func(w trace) error {
			w.Comms.Update(0, func(c *otf2.Comm) { c.Group = 0 })
			return nil
		},
		"no process created": func(w trace) error {
			w.LocationGroups.Update(1, func(g *otf2.LocationGroup) { g.Creator = otf2.NoLocationGroup })
			return nil
		},
		"event 5, Leave at tick 1100: it is outside the clock's range of 100 to 1000": func(w trace) error {
			late := w.Locations.Add(otf2.Location{Type: otf2.LocationCPUThread})
			return errors.Join(w.LinkEvents(late, other, 0), w.SetClockOffsets(late, []otf2.ClockOffset{{Offset: 200}, {Time: 1, Offset: 200}}))
		},
	} {
		w, _ := everything(t)
		otf2test.Must(t, spoil(w), w.Close())
		otf2test.WantError(t, otf2.Validate(w.Anchor), want)
	}
}

func TestValidateEventCounts(t *testing.T) {
	w, _ := everything(t)
	w.Finish()
	file := func(name string) string { return filepath.Join(filepath.Dir(w.Anchor), "traces", name+".evt") }
	otf2test.Must(t, os.Rename(file("0"), file("x")), os.Rename(file("1"), file("0")), os.Rename(file("x"), file("1")))
	err := otf2.Validate(w.Anchor)
	otf2test.WantError(t, err, "location 0: it has more events than the 5")
	otf2test.WantError(t, err, "location 1: it has 5 events, not the 6")
}

func TestSpansOfTasksMayOverlapButMustEnd(t *testing.T) {
	w := otf2test.New(t)
	_, events := w.Thread()
	a, b := w.Region("a"), w.Region("b")
	resume := func(time uint64, task uint32) error {
		return events.Write(otf2.Event{Time: time, Record: otf2.ThreadTaskSwitch{Team: otf2.NoComm, Generation: task}})
	}
	otf2test.Must(t, resume(1, 1), events.Enter(1, a), resume(2, 2), events.Enter(2, b),
		resume(3, 1), events.Leave(4, a), resume(4, 2), events.Leave(5, b), events.Enter(6, a), w.Close())
	found, err := otf2.Inspect(w.Anchor)
	otf2test.Must(t, err)
	wantEqual(t, "faults", fmt.Sprint(found.Faults), `[location 0: event 9, Enter at tick 6: region "a" is entered and never left]`)
}

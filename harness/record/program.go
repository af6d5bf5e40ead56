package record

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/sparsetrace/sparsetrace/harness/activity"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/otf2"
)

// A Program is the trace of this process, open for writing. It is given one whole
// location at a time, so that libotf2 holds the events of only one.
type Program struct {
	s     *Shard
	lanes int
}

// An Event begins a span, or ends the innermost one.
type Event struct {
	Time int64

	Begins bool
	Name   string
	ID     int // if not zero, the Operation of the span's launches

	Unended bool // of an end: it is not the program's own
}

// CreateProgram starts a trace in the folder dir. Nothing in it is earlier than start.
func CreateProgram(dir string, start int64) (*Program, error) {
	name := storable(filepath.Base(os.Args[0]))
	s, err := create(dir, Origin{Start: start, Creator: "sparsetrace trace in " + name}, fmt.Sprintf("%s (%d)", name, os.Getpid()))
	if err != nil {
		return nil, err
	}
	return &Program{s: s}, nil
}

// WriteLane adds a location on the host. Its spans must nest. Those that do not end are
// given the time of its last event.
func (p *Program) WriteLane(events iter.Seq[Event]) {
	s, name := p.s, masterThread
	if p.lanes > 0 {
		name = fmt.Sprint("Lane ", p.lanes)
	}
	p.lanes++
	t := s.newTrack(otf2.Location{Name: name, Type: otf2.LocationCPUThread, Group: s.process})
	defer t.close()
	end := func(e Event) {
		if t.advance(e.Time); e.Unended {
			t.number(layout.ParamUnended, 1)
		}
		t.leave(e.Time)
	}
	for e := range events {
		if !e.Begins {
			end(e)
		} else if t.enter(e.Time, s.operationRegion(e.Name)); e.ID != 0 {
			t.number(layout.ParamOperation, e.ID)
		}
	}
	for range t.open {
		end(Event{Unended: true})
	}
}

// WriteStream adds a stream of a context on gpu, with its launches in order of time.
func (p *Program) WriteStream(gpu driver.Info, context, stream int, launches iter.Seq[activity.Record]) {
	on := p.s.stream(&gpu, context, stream)
	for r := range launches {
		p.s.writeLaunch(on, r, func(t *track) { t.number(layout.ParamOperation, r.Operation) })
	}
	for _, t := range on.tracks {
		t.close()
	}
}

// Close completes the trace, with the notes as its description. If it fails, no part
// of the archive is left.
func (p *Program) Close(notes []string) error {
	if p.lanes == 0 {
		p.WriteLane(func(func(Event) bool) {}) // a process needs a location
	}
	p.s.w.Description = storable(strings.Join(notes, "; "))
	return p.s.finish()
}

// Discard abandons the trace. After Close it does nothing.
func (p *Program) Discard() { p.s.w.Discard() }

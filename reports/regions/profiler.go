package regions

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sparsetrace/sparsetrace/otf2"
)

const (
	// maxDepth bounds memory in a trace that enters without leaving.
	maxDepth = 1 << 18
	// maxSearch bounds the open spans that one location's misplaced Leave events look through.
	maxSearch = 1 << 28
)

// A total is in ticks.
type total struct {
	calls, inclusive, exclusive uint64
	open, since                 uint64 // the spans of this name on the stack, and the start of the first
	unknown                     unknown
}

// A frame is an open span.
type frame struct {
	region otf2.RegionRef
	name   uint32

	// hid holds the names of the spans that were left while directly beneath it.
	// If it is never left, nobody knows for how long they were the innermost.
	hid map[uint32]bool
}

// The sorts of fault.
const (
	overlap = iota
	neverEntered
	neverLeft
	sorts
)

// A profiler adds up one location after another.
type profiler struct {
	*names
	totals []total
	walk
}

// A walk is the state of one location.
type walk struct {
	stack    []frame
	last     uint64 // the time of the latest transition
	faults   [sorts]string
	searched int
}

func (p *profiler) location(r *otf2.Reader, location otf2.LocationRef) (faults []string, err error) {
	p.walk = walk{}
	for batch, err := range r.Transitions(location) {
		if err != nil {
			return nil, err
		}
		if err := p.add(batch); err != nil {
			return nil, fmt.Errorf("location %d: %w", location, err)
		}
	}
	for _, open := range p.stack {
		p.faults[neverLeft] = fmt.Sprintf("region %q is entered and never left", p.text[open.name])
		p.totals[open.name].open, p.totals[open.name].unknown = 0, unknown{true, true}
		for name := range open.hid {
			p.totals[name].unknown.exclusive = true
		}
	}
	for _, fault := range p.faults {
		if fault != "" {
			faults = append(faults, fmt.Sprintf("location %d: %s", location, fault))
		}
	}
	return faults, nil
}

// add credits the time up to each transition to the innermost span.
func (p *profiler) add(batch []otf2.Transition) error {
	stack, totals, last := p.stack, p.totals, p.last
	for _, t := range batch {
		top := len(stack) - 1
		if top >= 0 {
			totals[stack[top].name].exclusive += t.Time - last
		}
		last = t.Time
		if !t.Leave {
			position, defined := p.regions.Index(t.Region)
			if !defined {
				return errUndefined(t)
			}
			name := p.of[position]
			total := &totals[name]
			if total.open == 0 {
				total.since = t.Time
			}
			total.open++
			total.calls++
			stack = append(stack, frame{region: t.Region, name: name})
			continue
		}
		if top < 0 || stack[top].region != t.Region {
			p.stack = stack
			if err := p.leaveOutOfTurn(t); err != nil {
				return err
			}
			stack = p.stack
			continue
		}
		if !totals[stack[top].name].leave(t.Time) {
			return errOverflow
		}
		stack = stack[:top]
	}
	if p.stack, p.last = stack, last; len(stack) > maxDepth {
		return fmt.Errorf("spans nest over %d deep", maxDepth)
	}
	return nil
}

// leave ends a span, and reports whether the total still fits.
func (t *total) leave(time uint64) bool {
	if t.open--; t.open > 0 {
		return true
	}
	t.inclusive += time - t.since
	return t.inclusive >= time-t.since
}

func errUndefined(t otf2.Transition) error {
	return fmt.Errorf("tick %d: region %d is undefined", t.Time, t.Region)
}

// leaveOutOfTurn ends the latest span of a region that is not the innermost.
func (p *profiler) leaveOutOfTurn(t otf2.Transition) error {
	position, defined := p.regions.Index(t.Region)
	if !defined {
		return errUndefined(t)
	}
	name, i := p.of[position], len(p.stack)-1
	for i >= 0 && p.stack[i].region != t.Region {
		i--
	}
	if p.searched += len(p.stack) - i; p.searched > maxSearch {
		return errors.New("too many spans are out of order")
	}
	if i < 0 {
		if p.faults[neverEntered] == "" {
			p.faults[neverEntered] = fmt.Sprintf("tick %d: region %q is left but was not entered", t.Time, p.text[name])
		}
		p.totals[name].calls++
		p.totals[name].unknown = unknown{true, true}
		for _, open := range p.stack {
			p.totals[open.name].unknown.exclusive = true
		}
		return nil
	}
	if p.faults[overlap] == "" {
		p.faults[overlap] = fmt.Sprintf("tick %d: region %q is left while %q is open", t.Time, p.text[name], p.text[p.stack[len(p.stack)-1].name])
	}
	above := &p.stack[i+1]
	if above.hid == nil {
		above.hid = map[uint32]bool{}
	}
	above.hid[name] = true
	if p.stack = slices.Delete(p.stack, i, i+1); !p.totals[name].leave(t.Time) {
		return errOverflow
	}
	return nil
}

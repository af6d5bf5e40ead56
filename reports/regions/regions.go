// Package regions computes the region profile of an OTF2 trace: how often
// each region ran and for how long, summed over all locations.
package regions

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sparsetrace/sparsetrace/otf2"
)

// A Row covers all regions of one name.
type Row struct {
	Region string `json:"region"`
	Calls  uint64 `json:"calls"`

	// InclusiveNS is the time during which the region was open. The time of a
	// recursive call is part of its caller's, and is not counted again.
	InclusiveNS int64 `json:"inclusive_ns"`

	// ExclusiveNS is the time during which it was the innermost open region.
	ExclusiveNS int64 `json:"exclusive_ns"`
}

const (
	// maxReaders bounds memory: libotf2 holds about three chunks for each open location.
	maxReaders = 8
	// maxDepth bounds it too, in a trace that enters without leaving.
	maxDepth = 1 << 18
)

// Read returns a row for each region name that the trace at anchor enters,
// by falling exclusive time. Spans that do not nest or do not end are an error.
func Read(anchor string) ([]Row, error) {
	r, err := otf2.Open(anchor)
	if err != nil {
		return nil, err
	}
	n := newNames(r)
	totals, err := profileAll(r, n)
	if err != nil {
		return nil, fmt.Errorf("regions of %s: %w", anchor, err)
	}
	var rows []Row
	for i, t := range totals {
		inclusive, fits := r.Clock.Duration(t.inclusive)
		exclusive, _ := r.Clock.Duration(t.exclusive) // it is no larger
		if !fits {
			return nil, fmt.Errorf("regions of %s: %w", anchor, errOverflow)
		}
		if t.calls > 0 {
			rows = append(rows, Row{n.text[i], t.calls, inclusive.Nanoseconds(), exclusive.Nanoseconds()})
		}
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.ExclusiveNS, a.ExclusiveNS), cmp.Compare(a.Region, b.Region))
	})
	return rows, nil
}

var errOverflow = errors.New("a total time does not fit in 64 bits")

// names numbers the distinct names of a trace's regions.
type names struct {
	regions *otf2.Table[otf2.RegionRef, otf2.Region]
	text    []string
	of      []uint32 // by a region's position in regions
}

func newNames(r *otf2.Reader) *names {
	n := &names{regions: &r.Regions}
	var numbers otf2.Table[uint32, string]
	for _, region := range r.Regions.All() {
		number := numbers.Intern(region.Name)
		if int(number) == len(n.text) {
			n.text = append(n.text, region.Name)
		}
		n.of = append(n.of, number)
	}
	return n
}

// A total is in ticks.
type total struct {
	calls, inclusive, exclusive uint64
	open                        uint64 // spans of this name on the stack
}

// profileAll shares the locations out among a few profilers, the longest first.
func profileAll(r *otf2.Reader, n *names) ([]total, error) {
	var locations []otf2.LocationRef
	for ref := range r.Locations.All() {
		locations = append(locations, ref)
	}
	slices.SortStableFunc(locations, func(a, b otf2.LocationRef) int {
		return cmp.Compare(r.Locations.At(b).Events, r.Locations.At(a).Events)
	})

	profilers := make([]profiler, min(runtime.GOMAXPROCS(0), maxReaders))
	errs := make([]error, len(locations))
	var next atomic.Int64
	var wg sync.WaitGroup
	for i := range profilers {
		p := &profilers[i]
		*p = profiler{names: n, totals: make([]total, len(n.text))}
		wg.Go(func() {
			for k := next.Add(1) - 1; k < int64(len(locations)); k = next.Add(1) - 1 {
				if errs[k] = p.location(r, locations[k]); errs[k] != nil {
					next.Store(int64(len(locations)))
				}
			}
		})
	}
	wg.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}

	sum := make([]total, len(n.text))
	for _, p := range profilers {
		for i, t := range p.totals {
			inclusive, carry := bits.Add64(sum[i].inclusive, t.inclusive, 0)
			if carry != 0 {
				return nil, errOverflow
			}
			sum[i] = total{calls: sum[i].calls + t.calls, inclusive: inclusive, exclusive: sum[i].exclusive + t.exclusive}
		}
	}
	return sum, nil
}

// A frame is an open span.
type frame struct {
	start, children uint64 // children is the time of the spans directly inside it
	region          otf2.RegionRef
	name            uint32
}

// A profiler adds up one location after another.
type profiler struct {
	*names
	totals []total
	stack  []frame
}

func (p *profiler) location(r *otf2.Reader, location otf2.LocationRef) error {
	for batch, err := range r.Transitions(location) {
		if err != nil {
			return err
		}
		if err := p.add(batch); err != nil {
			return fmt.Errorf("location %d: %w", location, err)
		}
	}
	if n := len(p.stack); n > 0 {
		return fmt.Errorf("location %d: region %q is entered and never left", location, p.text[p.stack[n-1].name])
	}
	return nil
}

func (p *profiler) add(batch []otf2.Transition) error {
	stack, totals := p.stack, p.totals
	for _, t := range batch {
		if !t.Leave {
			position, defined := p.regions.Index(t.Region)
			if !defined {
				return fmt.Errorf("tick %d: region %d is undefined", t.Time, t.Region)
			}
			name := p.of[position]
			totals[name].open++
			stack = append(stack, frame{start: t.Time, region: t.Region, name: name})
			continue
		}
		top := len(stack) - 1
		if top < 0 || stack[top].region != t.Region {
			return p.mismatch(t, stack)
		}
		span := &stack[top]
		elapsed, total := t.Time-span.start, &totals[span.name]
		total.calls++
		total.exclusive += elapsed - span.children
		if total.open--; total.open == 0 {
			if total.inclusive += elapsed; total.inclusive < elapsed {
				return errOverflow
			}
		}
		if stack = stack[:top]; top > 0 {
			stack[top-1].children += elapsed
		}
	}
	if p.stack = stack; len(stack) > maxDepth {
		return fmt.Errorf("spans nest over %d deep", maxDepth)
	}
	return nil
}

func (p *profiler) mismatch(leave otf2.Transition, stack []frame) error {
	region, defined := p.regions.Get(leave.Region)
	switch {
	case !defined:
		return fmt.Errorf("tick %d: region %d is undefined", leave.Time, leave.Region)
	case len(stack) == 0:
		return fmt.Errorf("tick %d: region %q is left but was not entered", leave.Time, region.Name)
	}
	return fmt.Errorf("tick %d: region %q is left while %q is open", leave.Time, region.Name, p.text[stack[len(stack)-1].name])
}

package html

import (
	"cmp"
	"math"
	"slices"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/reports/timeline"
)

// A span stands for count spans of a lane, and has the kind of the first.
type span struct {
	start, end  int64
	kind, count uint32
	pinned      bool // it is never merged
}

type reading struct {
	time  int64
	value float64
}

// pinnedSamples is how many of a round's samples a click on its row shows.
const pinnedSamples = 3

// A pinner picks the spans that keep their detail in any trace of a run: the first
// samples of each round, and their launches. It must see a thread before its streams.
type pinner struct {
	room       int             // in the whole trace
	samples    int             // still to be pinned of this round
	operations map[uint64]bool // of this process
}

func (p *pinner) begin(s *timeline.Span) {
	if s.Frame && s.Name == layout.RegionSampling {
		p.samples = pinnedSamples
	}
}

// pin reports whether a span that has just ended keeps its detail.
func (p *pinner) pin(s *timeline.Span) bool {
	id, tied := s.Arg(layout.ParamOperation)
	if !tied || p.room == 0 {
		p.samples = 0
		return false
	}
	if p.samples > 0 {
		p.samples--
		p.operations[id.Bits] = true
	}
	if !p.operations[id.Bits] {
		return false
	}
	p.room--
	return true
}

// makeRoom gives up the finest detail until a quarter of the limit is free again.
func (c *collector) makeRoom() {
	for c.grain = max(c.grain, 1); ; c.grain *= 2 {
		if c.coarsen(); c.marks <= c.limit*3/4 {
			return
		}
		if c.grain > math.MaxInt64/2 {
			// Each lane is down to one span, and it is the lanes that are many.
			c.limit *= 2
			return
		}
	}
}

// coarsen leaves out of every track what is finer than the grain.
func (c *collector) coarsen() {
	c.marks = 0
	for _, g := range c.Groups {
		for _, t := range g.Tracks {
			for i, lane := range t.lanes {
				t.lanes[i] = trim(mergeSpans(lane, c.grain))
				c.marks += len(t.lanes[i])
			}
			t.readings = trim(extremes(t.readings, c.grain))
			c.marks += len(t.readings)
		}
	}
}

// trim frees the room of a slice that has shrunk.
func trim[T any](s []T) []T {
	if len(s) < cap(s)/2 {
		return slices.Clone(s)
	}
	return s
}

// mergeSpans joins, in place, neighbours that together last no longer than grain.
func mergeSpans(lane []span, grain int64) []span {
	merged := lane[:0]
	for _, s := range lane {
		if last := len(merged) - 1; last >= 0 && !s.pinned && !merged[last].pinned && s.end-merged[last].start <= grain {
			merged[last].end = s.end
			merged[last].count += s.count
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// extremes keeps, in place, the lowest and the highest reading of each grain of time.
func extremes(readings []reading, grain int64) []reading {
	byValue := func(a, b reading) int { return cmp.Compare(a.value, b.value) }
	kept := readings[:0]
	for len(readings) > 0 {
		n := 1
		for n < len(readings) && readings[n].time/grain == readings[0].time/grain {
			n++
		}
		first, second := slices.MinFunc(readings[:n], byValue), slices.MaxFunc(readings[:n], byValue)
		if first.time > second.time {
			first, second = second, first
		}
		if kept = append(kept, first); second != first {
			kept = append(kept, second)
		}
		readings = readings[n:]
	}
	return kept
}

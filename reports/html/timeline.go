package html

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/reports"
	"github.com/sparsetrace/sparsetrace/reports/timeline"
)

// Limits of a page. It says when it has met one.
const (
	maxMarks = 2_000_000 // spans and readings
	maxKinds = 100_000
	maxLanes = 64 // of one location
)

// A timelineView is a trace as the page draws it.
type timelineView struct {
	Groups []*group `json:"groups"`
	Kinds  []kind   `json:"kinds"`
	Notes  []string `json:"notes,omitempty"`
}

// A group is the tracks of a process, or of workers that followed each other.
type group struct {
	Name   string   `json:"name"`
	Tracks []*track `json:"tracks"`

	place      string // where a worker ran
	start, end int64
}

// A track has the spans of a location, a lane for each depth, or the readings of a counter.
type track struct {
	Name    string `json:"name"`
	Stream  bool   `json:"stream,omitempty"`
	Counter bool   `json:"counter,omitempty"`
	Unit    string `json:"unit,omitempty"`

	location string // of a counter
	lanes    [][]span
	readings []reading
}

// A kind is what spans have in common but for their times.
type kind struct {
	Name  string   `json:"name"`
	Label string   `json:"label,omitempty"` // says more than Name
	Frame bool     `json:"frame,omitempty"`
	Args  []string `json:"args,omitempty"` // names and values in turn
}

// appendEvents encodes the tracks for decodeTimeline in tracks.js.
func (v *timelineView) appendEvents(data []byte) []byte {
	number := func(n int64) { data = binary.AppendUvarint(data, uint64(n)) }
	for _, g := range v.Groups {
		for _, t := range g.Tracks {
			number(int64(len(t.lanes)))
			for _, lane := range t.lanes {
				number(int64(len(lane)))
				var last int64
				for _, s := range lane {
					number(s.start - last)
					number(s.end - s.start)
					number(int64(s.kind))
					number(int64(s.count))
					last = s.end
				}
			}
			number(int64(len(t.readings)))
			var last int64
			for _, r := range t.readings {
				number(r.time - last)
				data, last = binary.LittleEndian.AppendUint64(data, math.Float64bits(r.value)), r.time
			}
		}
	}
	return data
}

// A collector fills a timelineView, in memory that its limit bounds.
type collector struct {
	timelineView
	trace *timeline.Trace
	kinds map[string]uint32
	key   []byte
	pins  pinner

	marks, limit int
	grain        int64 // the time below which detail has been given up
	tooDeep, cut bool
}

func readTimeline(anchor string, limit int) (*timelineView, error) {
	trace, err := timeline.Open(anchor)
	if err != nil {
		return nil, err
	}
	c := &collector{trace: trace, kinds: map[string]uint32{}, pins: pinner{room: limit / 2}, limit: limit}
	c.Groups, c.Kinds = []*group{}, []kind{}
	for _, p := range trace.Processes {
		g := &group{Name: reports.Printable(p.Name), place: reports.Printable(p.Host), start: math.MaxInt64}
		c.Groups, c.pins.operations = append(c.Groups, g), map[uint64]bool{}
		for _, location := range p.Locations {
			if err := c.read(g, location); err != nil {
				return nil, err
			}
		}
		if !trace.Own {
			g.tellCountersApart()
		}
	}
	if c.Groups = slices.DeleteFunc(c.Groups, func(g *group) bool { return len(g.Tracks) == 0 }); trace.Own {
		c.Groups = joinWorkers(c.Groups)
	}
	if c.grain > 0 {
		c.coarsen()
		c.note("The trace has over %s spans and readings, so short ones within %s are drawn as one.", humanize.Comma(int64(limit)), reports.Duration(float64(c.grain)))
	}
	if len(c.Kinds) > maxKinds {
		c.note("Spans have over %s distinct sets of parameters, and further ones are left out.", humanize.Comma(maxKinds))
	}
	if c.cut {
		c.Notes = append(c.Notes, "Some spans do not nest or never end. They are drawn cut short, and their tooltips say so.")
	}
	if c.tooDeep {
		c.note("Spans nested over %d deep are left out.", maxLanes)
	}
	return &c.timelineView, nil
}

// tellCountersApart adds their locations to counters that share a name.
func (g *group) tellCountersApart() {
	for _, namesakes := range split(g.Tracks, func(t *track) string { return t.Name }) {
		for _, t := range namesakes {
			if t.Counter && len(namesakes) > 1 {
				t.Name += ", " + reports.Printable(t.location)
			}
		}
	}
}

func (c *collector) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...)+" --format perfetto has them all.")
}

func (c *collector) read(g *group, location timeline.Location) error {
	var spans *track
	counters := map[*timeline.Counter]*track{}
	first := len(g.Tracks) // spans go above the location's counters, whichever come first
	add := func(at int, t track) *track {
		t.Name, t.Unit = reports.Printable(t.Name), reports.Printable(t.Unit)
		g.Tracks = slices.Insert(g.Tracks, at, &t)
		return &t
	}
	return c.trace.Walk(location, timeline.Visitor{
		Begin: c.pins.begin,
		End: func(s *timeline.Span) {
			if s.Depth >= maxLanes {
				c.tooDeep = true
				return
			}
			if _, cut := s.Arg(timeline.Cut); cut {
				c.cut = true
			}
			if spans == nil {
				spans = add(first, track{Name: location.Name, Stream: location.Stream})
			}
			for len(spans.lanes) <= s.Depth {
				spans.lanes = append(spans.lanes, nil)
			}
			if gpu := c.ownText(s, "GPU UUID"); gpu != "" && s.Depth == 0 {
				g.place += ", " + gpu
			}
			spans.lanes[s.Depth] = append(spans.lanes[s.Depth], span{s.Start, s.End, c.kindOf(s), 1, c.pins.pin(s)})
			c.added(g, s.Start, s.End)
		},
		Reading: func(counter *timeline.Counter, time int64, value float64) {
			if counters[counter] == nil {
				counters[counter] = add(len(g.Tracks), track{Name: counter.Name, Counter: true, Unit: counter.Unit, location: location.Name})
			}
			t := counters[counter]
			t.readings = append(t.readings, reading{time, value})
			c.added(g, time, time)
		},
	})
}

func (c *collector) added(g *group, start, end int64) {
	g.start, g.end = min(g.start, start), max(g.end, end)
	if c.marks++; c.marks > c.limit {
		c.makeRoom()
	}
}

// ownText returns a parameter of one of the harness's regions.
func (c *collector) ownText(s *timeline.Span, name string) string {
	if !c.trace.Own || !s.Frame {
		return ""
	}
	if value, ok := s.Arg(name); ok {
		return reports.Printable(c.trace.Text(value))
	}
	return ""
}

func (c *collector) kindOf(s *timeline.Span) uint32 {
	var args []timeline.Arg
	if len(c.Kinds) <= maxKinds {
		args = s.Args
	}
	// Each operation has a callsite id of its own, which would leave no two spans alike.
	shown := func(arg timeline.Arg) bool { return !c.trace.Own || arg.Name != layout.ParamOperation }
	c.key = append(c.key[:0], s.Name...)
	for _, arg := range args {
		if shown(arg) {
			c.key = binary.AppendUvarint(append(append(append(c.key, 0), arg.Name...), 0), arg.Value.Bits)
		}
	}
	if number, ok := c.kinds[string(c.key)]; ok {
		return number
	}
	k := kind{Name: reports.Printable(s.Name), Frame: s.Frame}
	for _, arg := range args {
		if shown(arg) {
			k.Args = append(k.Args, reports.Printable(arg.Name), reports.Printable(c.trace.Text(arg.Value)))
		}
	}
	if len(args) > 0 {
		k.Label = c.label(s)
	}
	c.kinds[string(c.key)], c.Kinds = uint32(len(c.Kinds)), append(c.Kinds, k)
	return uint32(len(c.Kinds) - 1)
}

// label tells workers and cases apart, and a sample of many runs from one slow run.
func (c *collector) label(s *timeline.Span) string {
	if repeats, ok := s.Arg(layout.ParamRepeats); ok && c.trace.Own {
		return reports.Printable(s.Name + " ×" + c.trace.Text(repeats))
	}
	text := func(name string) string { return c.ownText(s, name) }
	switch input := cmp.Or(text("matrix"), text("variant")); {
	case text("round") != "" && s.Name == layout.RegionWorker:
		return fmt.Sprintf("round %s, %s", text("round"), text("id map"))
	case input != "":
		return text("workload") + " on " + input
	}
	return text("workload")
}

// joinWorkers puts workers that followed each other on one device into one group, so
// that the number of tracks does not grow with the rounds.
func joinWorkers(workers []*group) (joined []*group) {
	slices.SortStableFunc(workers, func(a, b *group) int { return cmp.Compare(a.start, b.start) })
	for _, w := range workers {
		i := slices.IndexFunc(joined, func(g *group) bool { return g.place == w.place && g.end <= w.start })
		if i < 0 {
			w.Name, joined = w.place, append(joined, w)
			continue
		}
		g := joined[i]
		g.end = w.end
		free := slices.Clone(g.Tracks)
		for _, t := range w.Tracks {
			j := slices.IndexFunc(free, func(old *track) bool { return old.Name == t.Name && old.Counter == t.Counter })
			if j < 0 {
				g.Tracks = append(g.Tracks, t)
				continue
			}
			free[j].extend(t)
			free = slices.Delete(free, j, j+1)
		}
	}
	return joined
}

// extend adds the content of a later track.
func (t *track) extend(later *track) {
	for depth, lane := range later.lanes {
		if depth == len(t.lanes) {
			t.lanes = append(t.lanes, nil)
		}
		t.lanes[depth] = append(t.lanes[depth], lane...)
	}
	t.readings = append(t.readings, later.readings...)
}

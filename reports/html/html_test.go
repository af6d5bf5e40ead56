package html

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
	"github.com/sparsetrace/sparsetrace/reports"
	"github.com/sparsetrace/sparsetrace/reports/timeline"
)

func TestCrossovers(t *testing.T) {
	for _, test := range []struct{ inputs, verdicts, want string }{
		{"rmat:9x8 rmat:10x8 rmat:11x8", "dense dense sparse", "rmat:10x8 to rmat:11x8"},
		{"rmat:11x8 rmat:10x8 rmat:9x8", "sparse unclear dense", "rmat:9x8 to rmat:11x8"},
		{"rmat:9x4 rmat:9x16", "sparse dense", "rmat:9x4 to rmat:9x16"},
		{"rmat:9x8 rmat:10x8 rmat:11x8", "dense unclear unclear", ""},
		{"rmat:9x8 rmat:10x8 rmat:11x8", "dense sparse dense", ""},
		{"rmat:9x8 rmat:10x16", "dense sparse", ""},
		{"rmat:9x8 uniform:10x8", "dense sparse", ""},
		{"web1.mtx web2.mtx", "dense sparse", ""},
	} {
		var cases []*reports.Case
		for i, verdict := range strings.Fields(test.verdicts) {
			c := &reports.Case{Summary: &reports.Summary{Faster: verdict}}
			if c.Input.Name, c.Mode = strings.Fields(test.inputs)[i], layout.Dense; verdict != "unclear" {
				c.Summary.Ratio = new(2.0)
			}
			cases = append(cases, c)
		}
		got := ""
		for _, sweep := range sweeps(cases) {
			if from, to := findCrossover(sweep); from != nil {
				got += from.Input.Name + " to " + to.Input.Name
			}
		}
		if got != test.want {
			t.Errorf("%s with %s: got %q, want %q", test.inputs, test.verdicts, got, test.want)
		}
	}
}

func TestSidesOnDifferentCardsShareAChart(t *testing.T) {
	var sides []Side
	for _, device := range []string{"cuda:0", "cuda:1"} {
		c := &reports.Case{Summary: &reports.Summary{}}
		c.Device, c.Processor = device, "Made-up GPU"
		sides = append(sides, Side{Results: &reports.Results{Cases: []*reports.Case{c}}})
	}
	scopes := newCaseIndex(sides).scopes()
	if len(scopes) != 1 || !strings.HasPrefix(scopes[0].Name, "cuda:0,1 ") || len(scopes[0].Cases) != 2 {
		t.Errorf("%d charts, of which the first is %+v", len(scopes), scopes[0])
	}
}

func TestAFullMapIsPartOfASweepOfDensities(t *testing.T) {
	var cases []*reports.Case
	for _, share := range []string{"all", "1/4", "1/64"} {
		cases = append(cases, &reports.Case{Key: reports.Key{Variant: "1024 ids, " + share + " mapped"}})
	}
	if got := sweeps(cases); len(got) != 1 || !slices.Equal(got[0], cases) {
		t.Errorf("got %v", got)
	}
}

// Past the limit, every span is still counted, and long spans and peaks stay as they are.
func TestPastTheLimit(t *testing.T) {
	const calls, limit = 20_000, 1000
	tr := otf2test.New(t)
	_, w := tr.Thread()
	member := tr.MetricMembers.Intern(otf2.MetricMember{Name: "power", ValueType: otf2.TypeUint64, Mode: otf2.MetricAbsolutePoint})
	power := tr.Metrics.Intern(otf2.MetricClass{Members: []otf2.MetricMemberRef{member}, Occurrence: otf2.MetricAsynchronous})
	random := rand.New(rand.NewPCG(1, 2))
	var now, longStart uint64
	for i := range calls {
		region, ns, value := tr.Region("short"), 1+random.Uint64N(100), random.Uint64N(100)
		if i == calls/3 {
			region, ns, value, longStart = tr.Region("long"), 1e6, 500, now
		}
		otf2test.Must(t, w.Metric(now, power, []otf2.Value{otf2.Uint64(value)}), w.Enter(now, region), w.Leave(now+ns, region))
		now += ns + random.Uint64N(10)
	}
	tr.Finish()

	v, err := readTimeline(tr.Anchor, limit)
	otf2test.Must(t, err)
	readings, lane := v.Groups[0].Tracks[1].readings, v.Groups[0].Tracks[0].lanes[0]
	if n := len(lane) + len(readings); n > limit || n < limit/4 || len(v.Notes) != 1 {
		t.Errorf("%d marks, with the notes %q", n, v.Notes)
	}
	counted := 0
	for i, s := range lane {
		if counted += int(s.count); i > 0 && s.start < lane[i-1].end {
			t.Fatalf("%v overlaps %v", s, lane[i-1])
		}
	}
	long := span{int64(longStart), int64(longStart) + 1e6, 1, 1, false}
	if counted != calls || !slices.Contains(lane, long) || !slices.Contains(readings, reading{long.start, 500}) {
		t.Errorf("%d of %d spans are counted, or the long one or its peak is lost", counted, calls)
	}
	// Fewer marks than lanes are out of reach, which must not be a reason to go on for ever.
	_, err = readTimeline(tr.Anchor, 2)
	otf2test.Must(t, err)
}

func TestTracksOfAnotherTool(t *testing.T) {
	tr := otf2test.New(t)
	for name, counters := range map[string][]string{"a": {"cycles", "power"}, "b": {"cycles"}} {
		_, w := tr.Location(otf2.Location{Name: name, Type: otf2.LocationCPUThread})
		for _, counter := range counters {
			member := tr.MetricMembers.Intern(otf2.MetricMember{Name: counter, ValueType: otf2.TypeUint64})
			otf2test.Must(t, w.Metric(0, tr.Metrics.Intern(otf2.MetricClass{Members: []otf2.MetricMemberRef{member}}), []otf2.Value{otf2.Uint64(1)}))
		}
		otf2test.Must(t, w.Enter(0, tr.Region("main")), w.Leave(1, tr.Region("main")))
	}
	tr.Finish()
	v, err := readTimeline(tr.Anchor, maxMarks)
	otf2test.Must(t, err)
	got := ""
	for _, track := range v.Groups[0].Tracks {
		got += track.Name + "; "
	}
	if !strings.Contains(got, "a; cycles, a; power; ") || !strings.Contains(got, "b; cycles, b; ") {
		t.Errorf("the tracks are %s", got)
	}
}

func TestTheFirstSamplesOfARoundKeepTheirDetail(t *testing.T) {
	p := pinner{room: 100, operations: map[uint64]bool{}}
	pinned := func() (ids []uint64) {
		for id := range uint64(10) {
			if p.pin(&timeline.Span{Args: []timeline.Arg{{Name: layout.ParamOperation, Value: otf2.Uint64(id)}}}) {
				ids = append(ids, id)
			}
		}
		return ids
	}
	p.begin(&timeline.Span{Name: layout.RegionSampling, Frame: true})
	if samples, launches := pinned(), pinned(); !slices.Equal(samples, []uint64{0, 1, 2}) || !slices.Equal(launches, samples) {
		t.Errorf("pinned the samples %v and the launches %v", samples, launches)
	}
	if lane := []span{{0, 1, 0, 1, false}, {1, 2, 0, 1, true}, {2, 3, 0, 1, false}}; len(mergeSpans(lane, 100)) != 3 {
		t.Error("a pinned span was merged")
	}
}

func TestOnlyWorkersThatTookTurnsShareTracks(t *testing.T) {
	worker := func(place string, start, end int64) *group {
		return &group{place: place, start: start, end: end, Tracks: []*track{{Name: "thread", lanes: [][]span{{{start: start, end: end}}}}}}
	}
	var got []string
	for _, g := range joinWorkers([]*group{worker("a", 10, 20), worker("a", 0, 10), worker("a", 5, 15), worker("b", 30, 40)}) {
		got = append(got, g.Name)
		for _, s := range g.Tracks[0].lanes[0] {
			got = append(got, fmt.Sprint(s.start))
		}
	}
	if want := strings.Fields("a 0 10 a 5 b 30"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

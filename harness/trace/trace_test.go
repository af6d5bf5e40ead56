package trace

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness/clock"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
	"github.com/sparsetrace/sparsetrace/reports/regions"
)

func startTrace(t testing.TB) *Trace {
	otf2test.NeedLibrary(t)
	tr, err := Start(t.TempDir())
	otf2test.Must(t, err)
	t.Cleanup(func() { _ = tr.Close() })
	return tr
}

func (t *Trace) anchor() string { return filepath.Join(t.dir, layout.AnchorFile) }

// A span is what a trace says of one.
type span struct {
	location   string
	path       string // the names of the spans around it and its own, with / between
	start, end uint64
	numbers    map[string]uint64
}

func open(t *testing.T, anchor string) *otf2.Reader {
	t.Helper()
	r, err := otf2.Open(anchor)
	otf2test.Must(t, err)
	return r
}

// spansOf returns the spans of each location in turn, in the order in which they began.
func spansOf(t *testing.T, anchor string) (spans []span) {
	t.Helper()
	r := open(t, anchor)
	for ref, location := range r.Locations.All() {
		var stack []int
		for _, event := range otf2test.Events(t, r, ref) {
			switch e := event.Record.(type) {
			case otf2.Enter:
				path := r.Regions.At(e.Region).Name
				if len(stack) > 0 {
					path = spans[stack[len(stack)-1]].path + "/" + path
				}
				stack, spans = append(stack, len(spans)), append(spans, span{location.Name, path, event.Time, 0, map[string]uint64{}})
			case otf2.ParameterUnsignedInt:
				spans[stack[len(stack)-1]].numbers[r.Parameters.At(e.Parameter).Name] = e.Value
			case otf2.Leave:
				spans[stack[len(stack)-1]].end, stack = event.Time, stack[:len(stack)-1]
			}
		}
	}
	return spans
}

func calls(t *testing.T, anchor string) map[string]int {
	t.Helper()
	rows, err := regions.Read(anchor)
	otf2test.Must(t, err)
	counts := map[string]int{}
	for _, row := range rows {
		counts[row.Region] = int(row.Calls)
	}
	return counts
}

// outline lists the paths of spans, marking with ! those that were not ended.
func outline(spans []span) string {
	var paths []string
	for _, s := range spans {
		paths = append(paths, s.path+strings.Repeat("!", int(s.numbers["unended"])))
	}
	return strings.Join(paths, " ")
}

func TestSpansNestAndHoldTheirWork(t *testing.T) {
	Begin("before").End()
	tr := startTrace(t)
	outer := Begin("outer")
	before := clock.Now()
	inner := Begin("in\x00ner\xff")
	during := clock.Now()
	inner.End()
	after := clock.Now()
	Begin("").End()
	outer.End()
	otf2test.Must(t, tr.Close())
	Begin("after").End()

	otf2test.Check(t, tr.anchor())
	spans := spansOf(t, tr.anchor())
	if got, want := outline(spans), "outer outer/in\ufffdner\ufffd outer/"; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
	if times := []int64{before, int64(spans[1].start), during, int64(spans[1].end), after}; !slices.IsSorted(times) {
		t.Errorf("the span is out of place: %v", times)
	}
	if entries, _ := os.ReadDir(tr.dir); len(entries) != 3 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestMisuseDoesNoHarm(t *testing.T) {
	tr := startTrace(t)
	a := Begin("a")
	forgotten := Begin("forgotten")
	a.End()
	b := Begin("b")
	a.End()
	forgotten.End()
	Span{}.End()
	var elsewhere sync.WaitGroup
	elsewhere.Go(Begin("c").End)
	elsewhere.Wait()
	Begin("d").End()
	if _, err := Start(t.TempDir()); !errors.Is(err, errRunning) {
		t.Errorf("a second Start: %v", err)
	}
	for range 2 {
		otf2test.WantError(t, tr.Close(), "the times are wrong of 1 span marked unended")
	}
	if got := open(t, tr.anchor()).Description; !strings.Contains(got, "Close has ended 1 span") {
		t.Errorf("the description is %q", got)
	}
	if _, err := Start(tr.dir); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a Start over a trace: %v", err)
	}
	next := startTrace(t)
	b.End()
	otf2test.Must(t, next.Close())

	otf2test.Check(t, tr.anchor())
	otf2test.Check(t, next.anchor())
	if got, want := outline(spansOf(t, tr.anchor())), "a a/forgotten! b! b/c b/d"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := outline(spansOf(t, next.anchor())); got != "" {
		t.Errorf("the next trace has %q", got)
	}
}

func TestALoopThatNeverEndsItsSpansLosesNone(t *testing.T) {
	tr := startTrace(t)
	for range 3 * maxDepth {
		Begin("leak")
	}
	if depth := len(tr.lanes.all[0].open); depth != maxDepth {
		t.Errorf("%d spans are open", depth)
	}
	otf2test.WantError(t, tr.Close(), "wrong of 2,000 spans")
	if got := calls(t, tr.anchor())["leak"]; got != 3*maxDepth {
		t.Errorf("%d spans", got)
	}
}

func TestGoroutinesKeepTheirOwnNesting(t *testing.T) {
	tr := startTrace(t)
	const waves, goroutines = 10, 40
	want := make([][]string, goroutines)
	for wave := range uint64(waves) {
		var all sync.WaitGroup
		for g := range uint64(goroutines) {
			all.Go(func() {
				random := rand.New(rand.NewPCG(wave, g))
				var grow func(around string, depth int)
				grow = func(around string, depth int) {
					name := fmt.Sprint(g, ".", random.IntN(3))
					defer Begin(name).End()
					want[g] = append(want[g], around+name)
					runtime.Gosched()
					for range random.IntN(7 - depth) {
						grow(around+name+"/", depth+1)
					}
				}
				grow("", 0)
				grow("", 0)
			})
		}
		all.Wait()
	}
	otf2test.Must(t, tr.Close())
	got, paths := strings.Fields(outline(spansOf(t, tr.anchor()))), slices.Concat(want...)
	slices.Sort(got)
	if slices.Sort(paths); !slices.Equal(got, paths) {
		t.Errorf("the trace's %d spans are not the %d that were made", len(got), len(paths))
	}
	if n := len(tr.lanes.all); n > max(tr.lanes.few, 2*goroutines) {
		t.Errorf("%d lanes for %d goroutines at a time", n, goroutines)
	}
}

func TestCloseWhileSpansAreMade(t *testing.T) {
	tr := startTrace(t)
	var started, all sync.WaitGroup
	for range 4 {
		started.Add(1)
		all.Go(func() {
			Begin("first").End()
			started.Done()
			for i := 0; i < 20_000 && current.Load() != nil; i++ {
				Begin("more").End()
			}
		})
	}
	started.Wait()
	otf2test.Must(t, tr.Close())
	all.Wait()
	if got := calls(t, tr.anchor())["first"]; got != 4 {
		t.Errorf("%d first spans", got)
	}
}

func TestRecordingNeitherAllocatesNorGrows(t *testing.T) {
	tr := startTrace(t)
	const spans = 300_000
	many := func() {
		for range spans / 2 {
			Begin("x").End()
		}
	}
	// That is hundreds of batches, so even one allocation for each would show.
	if n := testing.AllocsPerRun(1, many); n > 20 {
		t.Errorf("%v allocations", n)
	}
	otf2test.Must(t, tr.Close())
	if got := calls(t, tr.anchor())["x"]; got != spans {
		t.Errorf("%d spans, want %d", got, spans)
	}
}

func TestTooManyNamesAreReported(t *testing.T) {
	tr := startTrace(t)
	for i := range maxNames + 5 {
		Begin(fmt.Sprint(i)).End()
	}
	otf2test.WantError(t, tr.Close(), "more than 65536 names")
	if got := calls(t, tr.anchor()); got[otherName] != 5 || len(got) != maxNames+1 {
		t.Errorf("%d names, and %d spans with none", len(got), got[otherName])
	}
}

func TestTooManyGoroutinesAreReported(t *testing.T) {
	var ls lanes
	s, err := newSpool(t.TempDir())
	otf2test.Must(t, err)
	defer s.close()
	ls.start(s, nil)
	for g := range int64(maxLocations + 2) {
		if l := ls.acquire(g + 1); l != nil {
			l.open = append(l.open, 1)
			l.mu.Unlock()
		}
	}
	_, err = ls.stop()
	otf2test.WantError(t, err, "2 spans are left out")
}

func TestADiskThatWasFullCostsOnlyTheRest(t *testing.T) {
	tr := startTrace(t)
	var limit syscall.Rlimit
	otf2test.Must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit), syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 50_000, Max: limit.Max}))
	outer := Begin("outer")
	const spans = 2 * spareBatches * batchEvents
	for range spans {
		Begin("x").End()
	}
	outer.End()
	otf2test.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	otf2test.WantError(t, tr.Close(), "the recording stops early")
	otf2test.Check(t, tr.anchor())
	if got := spansOf(t, tr.anchor()); len(got) < 1000 || len(got) >= spans || outline(got[:2]) != "outer! outer/x" {
		t.Errorf("%d spans", len(got))
	}
}

func TestADiskThatIsFullAtTheEndTakesTheBeginning(t *testing.T) {
	tr := startTrace(t)
	const spans = 200_000
	outer := Begin("outer")
	for range spans {
		step := Begin("x")
		Begin("y").End()
		step.End()
	}
	outer.End()
	var limit syscall.Rlimit
	otf2test.Must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit), syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 3 << 20, Max: limit.Max}))
	err := tr.Close()
	otf2test.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	otf2test.WantError(t, err, "holds only the first")
	otf2test.Must(t, otf2.Validate(tr.anchor()))
	if cut := strings.Count(outline(spansOf(t, tr.anchor())), "!"); cut > 1 {
		t.Errorf("%d spans are cut, want the outermost alone", cut)
	}
	if got := calls(t, tr.anchor())["x"]; got >= spans || !strings.Contains(open(t, tr.anchor()).Description, "holds only the first") {
		t.Errorf("%d spans, and the description %q", got, open(t, tr.anchor()).Description)
	}
}

func TestATraceThatItsFolderCannotTakeGoesElsewhere(t *testing.T) {
	for cause, spoil := range map[string]func(tr *Trace) (parent string, _ error){
		"exists": func(tr *Trace) (string, error) { return tr.dir, os.WriteFile(tr.anchor(), nil, 0o666) },
		"not a directory": func(tr *Trace) (string, error) {
			t.Setenv("TMPDIR", t.TempDir())
			return os.TempDir(), errors.Join(os.Remove(tr.dir), os.WriteFile(tr.dir, nil, 0o666))
		},
	} {
		tr := startTrace(t)
		Begin("x").End()
		parent, err := spoil(tr)
		otf2test.Must(t, err)
		otf2test.WantError(t, tr.Close(), cause)
		found, _ := filepath.Glob(filepath.Join(parent, "trace-*", layout.AnchorFile))
		if len(found) != 1 || calls(t, found[0])["x"] != 1 || !strings.Contains(tr.Close().Error(), filepath.Dir(found[0])) {
			t.Errorf("%v, and the traces are %q", tr.Close(), found)
		}
	}
}

func TestAnUnreadableSpoolLeavesNoTrace(t *testing.T) {
	tr := startTrace(t)
	t.Setenv("TMPDIR", tr.dir)
	Begin("x").End()
	tr.spool.readErr = syscall.EIO
	otf2test.WantError(t, tr.Close(), "input/output error")
	if entries, _ := os.ReadDir(tr.dir); len(entries) > 0 {
		t.Errorf("the folder holds %v", entries)
	}
}

func BenchmarkSpan(b *testing.B) {
	b.Run("two-clock-reads", func(b *testing.B) {
		for b.Loop() {
			clock.Now()
			clock.Now()
		}
	})
	spans := func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			Begin("span").End()
		}
	}
	b.Run("off", spans)
	b.Run("on", func(b *testing.B) {
		startTrace(b)
		spans(b)
	})
}

func TestAGoroutineInheritsNoSpanFromOneThatHasEnded(t *testing.T) {
	tr := startTrace(t)
	var handed []Span
	for range 100 {
		var one sync.WaitGroup
		one.Go(func() { handed = append(handed, Begin("x")) })
		one.Wait()
	}
	for _, s := range handed {
		s.End()
	}
	otf2test.Must(t, tr.Close())
	if got := outline(spansOf(t, tr.anchor())); got != strings.TrimSpace(strings.Repeat("x ", 100)) {
		t.Errorf("got %q", got)
	}
}

func TestASpanThatWasNotEndedGetsNoTime(t *testing.T) {
	tr := startTrace(t)
	outer, around := Begin("outer"), Begin("around")
	Begin("leak")
	Begin("inner").End()
	around.End()
	outer.End()
	otf2test.WantError(t, tr.Close(), "unended")
	rows, err := regions.Read(tr.anchor())
	otf2test.Must(t, err)
	got := map[string][2]bool{}
	for _, row := range rows {
		got[row.Region] = [2]bool{row.InclusiveNS != regions.Unknown, row.ExclusiveNS != regions.Unknown}
	}
	if want := map[string][2]bool{"outer": {true, true}, "around": {true, false}, "leak": {}, "inner": {true, true}}; !maps.Equal(got, want) {
		t.Errorf("the known times are %v, want %v", got, want)
	}
}

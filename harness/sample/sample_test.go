package sample

import (
	"errors"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sparsetrace/sparsetrace/harness/clock"

	"github.com/sparsetrace/sparsetrace/kernels/hostmem"
)

func nothing() error { return nil }

func samples(spans []Span) []Span {
	return slices.DeleteFunc(slices.Clone(spans), func(s Span) bool { return s.WarmUp })
}

func measure(t *testing.T, op Operation, limits Limits) []Span {
	t.Helper()
	spans, err := Measure(op, limits)
	if err != nil {
		t.Fatal(err)
	}
	return spans
}

func TestFlushAndResetLieOutsideSpans(t *testing.T) {
	var calls strings.Builder
	var untimed []int64
	step := func(letter string) func() error {
		return func() error {
			calls.WriteString(letter)
			if letter != "r" {
				untimed = append(untimed, clock.Now())
			}
			return nil
		}
	}
	spans := measure(t, Operation{Flush: step("f"), Run: step("r"), Reset: step("x")}, Limits{time.Hour, 7})
	if want := strings.Repeat("frx", maxWarmUps+7); calls.String() != want {
		t.Fatalf("calls %s, want %s", &calls, want)
	}
	for i, s := range spans {
		if s.Repeats != 1 || s.WarmUp != (i < maxWarmUps) || untimed[2*i] > s.Start || untimed[2*i+1] < s.End {
			t.Errorf("span %d is %+v, between calls at %v", i, s, untimed[2*i:][:2])
		}
	}
}

func TestASpentBudgetStillGivesAWarmUpAndSamples(t *testing.T) {
	for limit, want := range map[int]int{1: 1, 100: minSamples} {
		spans := measure(t, Operation{Run: nothing, Reset: nothing}, Limits{0, limit})
		if got := len(samples(spans)); got != want || len(spans) != want+1 {
			t.Errorf("cap %d: %d spans with %d samples, want one warm-up and %d", limit, len(spans), got, want)
		}
	}
}

func TestShortOperationsAreRepeatedAndCounted(t *testing.T) {
	runs := 0
	spans := measure(t, Operation{Run: func() error { runs++; return nil }}, Limits{time.Hour, 5})
	for _, s := range spans {
		runs -= s.Repeats
	}
	if last := spans[len(spans)-1]; runs != 0 || last.Repeats < 2 {
		t.Errorf("%d runs are in no span; the last span is %+v", runs, last)
	}
}

func TestSteadiness(t *testing.T) {
	spans := func(times ...int64) (spans []Span) {
		for _, ns := range times {
			spans = append(spans, Span{End: ns, Repeats: 1})
		}
		return append(spans, Span{End: 1, Repeats: 1, WarmUp: true})
	}
	quiet := spans(1000, 1001, 999, 1002, 998, 1000, 1001, 999, 1000, 90000)
	noisy := spans(1000, 1100, 900, 1200, 800, 1000, 1100, 900, 1000, 1050)
	if !steady(quiet) || steady(noisy) {
		t.Errorf("steady: quiet %v, noisy %v", steady(quiet), steady(noisy))
	}
	if got := Median(spans(4, 1, 3, 100)); got != 3.5 {
		t.Errorf("median %v, want 3.5", got)
	}
}

var garbage []byte

func TestGarbageIsCollectedOnlyBetweenSpans(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(77))
	cycles := func() uint32 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return stats.NumGC
	}
	start, inside := cycles(), uint32(0)
	measure(t, Operation{Run: func() error {
		before := cycles()
		for range 12 {
			garbage = make([]byte, 1<<20)
		}
		inside += cycles() - before
		return nil
	}}, Limits{time.Hour, 5})
	if all := cycles() - start; inside != 0 || all == 0 {
		t.Errorf("%d of %d collections fell inside spans", inside, all)
	}
	if percent := debug.SetGCPercent(77); percent != 77 {
		t.Errorf("the collector's target was left at %d", percent)
	}
}

func TestAnErrorInAnyStepEndsSampling(t *testing.T) {
	broken := errors.New("broken")
	fail := func() error { return broken }
	for _, op := range []Operation{{Flush: fail, Run: nothing}, {Run: fail}, {Run: nothing, Reset: fail}} {
		if _, err := Measure(op, Limits{time.Hour, 5}); !errors.Is(err, broken) {
			t.Errorf("got %v", err)
		}
	}
}

func TestRecordingDoesNotAllocate(t *testing.T) {
	gc := holdCollector()
	defer gc.release()
	if n := testing.AllocsPerRun(100, func() { gc.collectIfDue(); _, _ = Time(nothing, 1) }); n != 0 {
		t.Errorf("%v allocations for a span", n)
	}
}

// BenchmarkHostEvent times what the measuring thread does for the two events of a span.
func BenchmarkHostEvent(b *testing.B) {
	b.ReportAllocs()
	spans := make([]Span, 0, 1024)
	for b.Loop() {
		span, _ := Time(nothing, 1)
		if len(spans) == cap(spans) {
			spans = spans[:0]
		}
		spans = append(spans, span)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(2*b.N), "ns/event")
}

func TestGarbageIsBoundedWhileTheCollectorIsHeld(t *testing.T) {
	before := debug.SetMemoryLimit(-1)
	c := holdCollector()
	during := debug.SetMemoryLimit(-1)
	if c.release(); during > int64(hostmem.Available()) || debug.SetMemoryLimit(-1) != before {
		t.Errorf("the limit was %d, then %d, and is %d", before, during, debug.SetMemoryLimit(-1))
	}
}

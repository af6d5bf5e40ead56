// Package sample times an operation: it warms it up, then samples it until the
// median is steady, the budget is spent or the cap is reached.
package sample

import (
	"math"
	"slices"
	"time"

	"github.com/sparsetrace/sparsetrace/harness/clock"
)

const (
	maxWarmUps = 10
	// warmUpShare is the part of the budget after which warming up stops.
	warmUpShare = 5
	// minSamples are taken however long they last, unless the cap is lower.
	minSamples = 3
	// steadyAfter is the number of samples at which the median is first judged.
	steadyAfter = 10
	// steadyError is the relative standard error at which a median is good enough.
	// Processes differ from each other by more than this.
	steadyError = 0.005
	// minSpan is the length at which reading the clock costs under 1% of a span.
	minSpan = 5 * time.Microsecond
)

// An Operation is what Measure times.
type Operation struct {
	// Flush, if set, is called before each timed span.
	Flush func() error
	Run   func() error
	// Reset, if set, is called after each timed span.
	Reset func() error
}

// Limits bound the sampling of one operation.
type Limits struct {
	Budget     time.Duration // for warm-up and samples, with their Flush and Reset
	MaxSamples int
}

// A Span is one timed stretch, in the time of package clock.
type Span struct {
	Start, End int64
	Repeats    int // runs of the operation in the span
	WarmUp     bool
}

// Nanoseconds returns the time of one run.
func (s Span) Nanoseconds() float64 { return float64(s.End-s.Start) / float64(s.Repeats) }

// Time returns the span of running run repeats times. It does not allocate.
func Time(run func() error, repeats int) (Span, error) {
	start := clock.Now()
	for range repeats {
		if err := run(); err != nil {
			return Span{}, err
		}
	}
	return Span{Start: start, End: clock.Now(), Repeats: repeats}, nil
}

// Measure returns the spans of op's warm-up followed by those of its samples.
//
// An operation too short for the clock is run many times in each span, provided
// that it has no Flush or Reset to come between the runs. The garbage collector
// runs only between spans, unless one would take half of the free memory.
func Measure(op Operation, limits Limits) ([]Span, error) {
	gc := holdCollector()
	defer gc.release()

	spans := make([]Span, 0, maxWarmUps+min(limits.MaxSamples, 1024))
	step := func(repeats int, warmUp bool) (Span, error) {
		gc.collectIfDue()
		if err := call(op.Flush); err != nil {
			return Span{}, err
		}
		span, err := Time(op.Run, repeats)
		if err != nil {
			return span, err
		}
		span.WarmUp = warmUp
		spans = append(spans, span)
		return span, call(op.Reset)
	}

	start := clock.Now()
	spent := func(budget time.Duration) bool { return clock.Now()-start >= int64(budget) }
	repeats := 1
	for range maxWarmUps {
		span, err := step(repeats, true)
		if err != nil {
			return nil, err
		}
		if op.Flush == nil && op.Reset == nil && span.End-span.Start < int64(minSpan) {
			repeats = int(math.Ceil(2 * float64(minSpan) / max(span.Nanoseconds(), 0.1)))
		} else if spent(limits.Budget / warmUpShare) {
			break
		}
	}
	for n := 1; n <= limits.MaxSamples; n++ {
		if _, err := step(repeats, false); err != nil {
			return nil, err
		}
		if n >= minSamples && spent(limits.Budget) || isCheckpoint(n) && steady(spans) {
			break
		}
	}
	return spans, nil
}

func call(f func() error) error {
	if f == nil {
		return nil
	}
	return f()
}

// isCheckpoint is true of steadyAfter and its doublings, which keeps the cost of
// judging in proportion to the number of samples.
func isCheckpoint(n int) bool {
	k := n / steadyAfter
	return n%steadyAfter == 0 && k&(k-1) == 0
}

// steady reports whether the median of the samples is known to steadyError.
func steady(spans []Span) bool {
	times := sorted(spans)
	n := len(times)
	// For normal noise the quartiles lie 1.35 deviations apart, and the median
	// errs by 1.25 deviations over the root of n.
	standardError := (times[n*3/4] - times[n/4]) * (1.25 / 1.35) / math.Sqrt(float64(n))
	return standardError <= steadyError*times[n/2]
}

// Median returns the median nanoseconds of one run, warm-ups apart.
func Median(spans []Span) float64 {
	times := sorted(spans)
	if len(times) == 0 {
		return math.NaN()
	}
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}

func sorted(spans []Span) []float64 {
	times := make([]float64, 0, len(spans))
	for _, s := range spans {
		if !s.WarmUp {
			times = append(times, s.Nanoseconds())
		}
	}
	slices.Sort(times)
	return times
}

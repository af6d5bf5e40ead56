// Package activity collects what a GPU did, and works out which operation each
// launch belongs to.
package activity

import (
	"errors"
	"math"

	"github.com/sparsetrace/sparsetrace/harness/sample"
)

// A Kind is a kind of work on a GPU.
type Kind uint8

// The kinds of work.
const (
	Kernel Kind = iota
	CopyToDevice
	CopyToHost
	CopyOnDevice
	Fill
	CopyOnHost // which takes its turn in a stream like the others
)

// A Record is one kernel, copy or fill. What its source cannot know is zero.
type Record struct {
	Kind       Kind
	Start, End int64 // in the time of package clock
	Stream     int

	Device, Context int // the GPU's ordinal, and a number for the context on it

	// Operation is one more than the index of the host span that the record
	// belongs to, or zero if it belongs to none.
	Operation int

	Bytes int // of a copy or a fill

	Symbol                      string // a kernel's mangled name
	Blocks, Threads             int    // blocks in the grid, and threads in a block
	Registers                   int
	StaticShared, DynamicShared int
	LocalMemory                 int
}

// ErrDropped is matched by the error of a Drain whose records are incomplete.
var ErrDropped = errors.New("activity records were dropped")

// A Source reports a GPU's activity from when it is opened until it is closed.
type Source interface {
	// Timer is the source's name in traces.
	Timer() string
	// Drain returns the records since the last call, in the order of launching.
	// The GPU must be idle. With ErrDropped it returns the records that it has.
	Drain() ([]Record, error)
	Close() error
}

// A Pattern is the activity of one step of sampling.
type Pattern struct {
	Before []Record // of flushing the cache
	Run    []Record // of one run of the operation
	After  []Record // of resetting it
}

// ErrIrregular is returned by Attribute for records that do not follow the pattern.
var ErrIrregular = errors.New("the launches differ from one run of the operation to the next")

// Attribute sets the Operation of records, which must be the activity of exactly
// spans[first:], each following p. If they are not, it changes nothing.
//
// It goes by order and not by time, because the GPU's clock can be off by more
// than the gap between two samples, and draining after each sample would put
// CUPTI's restart into the next one.
func (p Pattern) Attribute(records []Record, spans []sample.Span, first int) error {
	owners := make([]int, 0, len(records))
	matches := true
	expect := func(want []Record, owner int) {
		for _, w := range want {
			at := len(owners)
			matches = matches && at < len(records) && records[at].Kind == w.Kind && records[at].Symbol == w.Symbol
			if !matches {
				return
			}
			owners = append(owners, owner)
		}
	}
	for i := first; i < len(spans); i++ {
		expect(p.Before, 0)
		for range spans[i].Repeats {
			expect(p.Run, i+1)
		}
		expect(p.After, 0)
	}
	if !matches || len(owners) != len(records) {
		return ErrIrregular
	}
	for i, owner := range owners {
		records[i].Operation = owner
	}
	return nil
}

// Align moves all records by the least time that puts each where it was in fact:
// inside the span it belongs to, or failing one inside window. That takes out the
// error in the conversion from the GPU's clock, and changes no duration.
func Align(records []Record, spans []sample.Span, window sample.Span) {
	atLeast, atMost := int64(math.MinInt64), int64(math.MaxInt64)
	for _, r := range records {
		span := window
		if r.Operation > 0 {
			span = spans[r.Operation-1]
		}
		atLeast = max(atLeast, span.Start-r.Start)
		atMost = min(atMost, span.End-r.End)
	}
	shift := max(atLeast, min(0, atMost))
	for i := range records {
		records[i].Start += shift
		records[i].End += shift
	}
}

// Outlast reports whether the launches of some span on one GPU, from the first's start to the
// last's end, take longer than the span: its operation cannot have waited for them.
// Every record must belong to a span.
func Outlast(records []Record, spans []sample.Span) bool {
	type owner struct{ operation, device int } // the clocks of two GPUs need not agree
	extents := map[owner]sample.Span{}
	for _, r := range records {
		e, seen := extents[owner{r.Operation, r.Device}]
		if !seen {
			e.Start = r.Start
		}
		e.Start, e.End = min(e.Start, r.Start), max(e.End, r.End)
		extents[owner{r.Operation, r.Device}] = e
		// The GPU's clock runs at its own rate, and may tick only once a microsecond.
		const tick = 1000
		if host := spans[r.Operation-1]; e.End-e.Start > (host.End-host.Start)*101/100+2*tick {
			return true
		}
	}
	return false
}

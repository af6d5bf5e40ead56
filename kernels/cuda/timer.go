package cuda

import (
	"time"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
)

// A SpanKind is a kind of work on the GPU.
type SpanKind uint8

// The kinds of work.
const (
	Kernel SpanKind = iota
	CopyToDevice
	CopyToHost
)

// A Span is a launch or a copy, timed by a pair of CUDA events. It reads a few
// microseconds longer than the work took.
type Span struct {
	Kind         SpanKind
	Name, Symbol string // of a kernel: as in C++, and mangled
	Grid, Block  int
	Bytes        int // of a copy
	Start, End   time.Time
}

type timer struct {
	on     bool
	spans  []Span
	events []driver.Event // two for each span, then spares
}

// TimeLaunches turns on or off the timing of every launch and copy.
// It is for machines without CUPTI, which is cheaper and more exact.
func (gpu *GPU) TimeLaunches(on bool) {
	gpu.engine.mu.Lock()
	defer gpu.engine.mu.Unlock()
	gpu.engine.timer.on = on
}

// queue submits work to the stream.
func (g *engine) queue(span Span, submit func() error) {
	g.busy = true
	t := &g.timer
	if !t.on {
		backend.Check(submit())
		return
	}
	start, end := g.event(2*len(t.spans)), g.event(2*len(t.spans)+1)
	backend.Check(g.driver.Record(start))
	backend.Check(submit())
	backend.Check(g.driver.Record(end))
	t.spans = append(t.spans, span)
}

func (g *engine) event(k int) driver.Event {
	for len(g.timer.events) <= k {
		g.timer.events = append(g.timer.events, backend.Must(g.driver.NewEvent()))
	}
	return g.timer.events[k]
}

// Timed returns the spans since the previous call. Call it every few seconds:
// event times are float32, so a span's place in time blurs with its age.
// Its length does not.
func (gpu *GPU) Timed() (spans []Span, err error) {
	g := gpu.engine
	err = g.Do(func() {
		timed := g.timer.spans
		g.timer.spans = nil
		anchor := g.event(2 * len(timed))
		before := time.Now()
		backend.Check(g.driver.Record(anchor))
		backend.Check(g.driver.Wait(anchor))
		now := before.Add(time.Since(before) / 2)
		for k := range timed {
			start, end := g.event(2*k), g.event(2*k+1)
			timed[k].Start = now.Add(-backend.Must(g.driver.Elapsed(start, anchor)))
			timed[k].End = timed[k].Start.Add(backend.Must(g.driver.Elapsed(start, end)))
		}
		spans = timed
	})
	return spans, err
}

package trace

import (
	"runtime"
	"sync"

	"github.com/petermattis/goid"

	"github.com/sparsetrace/sparsetrace/harness/activity/cupti"
	"github.com/sparsetrace/sparsetrace/harness/clock"
)

// maxDepth bounds a lane's memory where a loop forgets to end its spans.
const maxDepth = 1000

// A Span is a stretch of one goroutine's time. The zero Span records nothing.
type Span struct {
	lane      *lane
	depth, id int
}

// Begin starts a span, inside those that the calling goroutine has open. While no
// trace is running it does nothing. It does not allocate.
//
// While launches are recorded, the goroutine is locked to its thread until the span
// ends. That is how its launches are told from those of other goroutines.
func Begin(name string) Span {
	t := current.Load()
	if t == nil {
		return Span{}
	}
	l := t.lanes.acquire(goid.Get())
	if l == nil {
		return Span{}
	}
	defer l.mu.Unlock()
	if len(l.open) == maxDepth {
		l.untag(1)
		l.cut(maxDepth-1, clock.Now())
	}
	l.lastID++
	span := Span{l, len(l.open), l.lastID}
	l.open = append(l.open, span.id)
	if l.tagger != nil {
		runtime.LockOSThread()
		l.tagger.Push(span.id)
	}
	e := l.next()
	e.kind, e.name = begins, name
	e.time = clock.Now() // last, so that the span holds none of the above
	return span
}

// End ends the span, and with it any that are still open inside it, which makes
// [Trace.Close] return an error. Ending a span again, or after its trace was closed,
// does nothing.
func (s Span) End() {
	l := s.lane
	if l == nil {
		return
	}
	now := clock.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	if s.depth >= len(l.open) || l.open[s.depth] != s.id {
		return
	}
	l.untag(len(l.open) - s.depth)
	l.cut(s.depth+1, now)
	l.open = l.open[:s.depth]
	l.add(ends, now)
}

// A lane is a row of nested spans: a location of the trace. It belongs to one
// goroutine for at least as long as that has a span open.
type lane struct {
	mu     sync.Mutex
	owner  int64 // a goroutine's id, which unlike its address is never used again
	open   []int // ids, from the outermost span in
	lastID int
	cuts   int     // spans that it has ended for the program
	events []event // not yet given to the writer; nil once the trace is closed

	tagger *cupti.Tagger // nil unless launches are recorded
	untied bool          // a tag has outlived its span, so the lane's tags mean nothing

	writer *writer
	stored storedLane // the writer's
}

// next returns the place of a new event.
func (l *lane) next() *event {
	if len(l.events) == cap(l.events) {
		l.events = l.writer.exchange(&l.stored, l.events)
	}
	l.events = l.events[:len(l.events)+1]
	return &l.events[len(l.events)-1]
}

func (l *lane) add(kind eventKind, time int64) {
	if l.events != nil {
		e := l.next()
		e.kind, e.time = kind, time
	}
}

// cut ends the spans from depth on, which the program has not.
func (l *lane) cut(depth int, time int64) {
	for range l.open[depth:] {
		l.add(isCut, time)
	}
	l.cuts += len(l.open) - depth
	l.open = l.open[:depth]
}

// untag undoes for the n innermost spans what Begin did to their thread.
func (l *lane) untag(n int) {
	if l.tagger == nil {
		return
	}
	if goid.Get() != l.owner {
		l.untied = true
		return
	}
	for range n {
		l.tagger.Pop()
		runtime.UnlockOSThread()
	}
}

// stop gives the writer the lane's last events. The open spans stay, for End to untag.
func (l *lane) stop(time int64) {
	open := l.open
	l.cut(0, time)
	l.writer.full <- batch{&l.stored, l.events}
	l.open, l.events = open, nil
}

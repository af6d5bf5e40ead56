package otf2

import (
	"container/heap"
	"iter"
	"slices"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
)

// A LocatedEvent is an event with the location on which it happened.
type LocatedEvent struct {
	Location LocationRef
	Event
}

const (
	// maxOpen is how many locations keep their file between batches. Each costs two chunks of memory.
	maxOpen = 16
	// minAhead is the least that any other location reads for each opening of its file.
	minAhead = 128
)

// readAhead is how many records, of 64 bytes, all locations without a file hold together.
var readAhead = 2 << 20

// Merged yields the events of some locations, or of all if none is given, as
// [Reader.Events] would, in time order and then by location. However many
// there are, it has at most 18 files open.
func (r *Reader) Merged(locations ...LocationRef) iter.Seq2[LocatedEvent, error] {
	if len(locations) == 0 {
		locations = r.Locations.refs
	}
	locations = slices.Compact(slices.Sorted(slices.Values(locations)))
	return func(yield func(LocatedEvent, error) bool) {
		m := merger{share: max(readAhead/max(len(locations), 1), minAhead)}
		defer m.close()
		batch := make([]capi.Record, capi.BatchCap)
		for _, location := range locations {
			l := &lane{stream: r.newStream(location, allEvents, batch)}
			if ok, err := m.advance(l); err != nil {
				yield(LocatedEvent{}, r.errorAt(location, err))
				return
			} else if ok {
				heap.Push(&m.lanes, l)
			}
		}
		for len(m.lanes) > 0 {
			l := m.lanes[0]
			if !yield(LocatedEvent{l.location, l.head}, nil) {
				return
			}
			if ok, err := m.advance(l); err != nil {
				yield(LocatedEvent{}, r.errorAt(l.location, err))
				return
			} else if ok {
				heap.Fix(&m.lanes, 0)
			} else {
				heap.Pop(&m.lanes)
			}
		}
	}
}

// A lane is a location being merged. All lanes collect into one batch, and copy from there.
type lane struct {
	*stream
	head  Event
	ahead []capi.Record // under pending
	keeps bool          // its file
}

type merger struct {
	lanes laneHeap
	share int // of readAhead
	open  int // lanes that keep their file
}

// advance gives l its next head, and reports false if it has none.
func (m *merger) advance(l *lane) (bool, error) {
	for len(l.pending) == 0 {
		if l.file != nil && l.ended() {
			m.release(l)
			return false, l.end(l.checkCount())
		}
		if err := m.fill(l); err != nil {
			m.release(l)
			return false, err
		}
	}
	_, err := l.decode(func(e Event, _ error) bool {
		l.head = e
		return false
	})
	return true, err
}

// fill reads ahead. Files go to the first lanes that need a second batch, and stay
// with them: in most traces locations take turns, and evicting one would only bring it back.
func (m *merger) fill(l *lane) error {
	started := l.file != nil
	if started && !l.keeps && m.open < maxOpen {
		l.keeps = true
		m.open++
	}
	want := m.share
	if l.keeps {
		want = capi.BatchLen
	} else if !started {
		want = min(want, capi.BatchLen)
	}
	l.ahead = l.ahead[:0]
	for len(l.ahead) < want && (l.file == nil || !l.ended()) {
		if _, err := l.read(min(want-len(l.ahead), capi.BatchLen)); err != nil {
			return err
		}
		l.ahead = append(l.ahead, l.batch[:l.sink.Len]...)
	}
	if l.pending = l.ahead; !l.keeps {
		l.close()
	}
	return nil
}

func (m *merger) release(l *lane) {
	if l.close(); l.keeps {
		l.keeps = false
		m.open--
	}
}

func (m *merger) close() {
	for _, l := range m.lanes {
		l.close()
	}
}

type laneHeap []*lane

func (h laneHeap) Len() int      { return len(h) }
func (h laneHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *laneHeap) Push(l any)   { *h = append(*h, l.(*lane)) }

func (h laneHeap) Less(i, j int) bool {
	a, b := h[i], h[j]
	return a.head.Time < b.head.Time || a.head.Time == b.head.Time && a.location < b.location
}

func (h *laneHeap) Pop() any {
	last := len(*h) - 1
	l := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return l
}

package trace

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"strings"

	"github.com/sparsetrace/sparsetrace/harness/record"
)

const (
	batchEvents = 1024
	// spareBatches is how far the writer may lag before a lane waits for it.
	spareBatches = 64

	// maxNames bounds the memory for names, should a program put a counter in them.
	maxNames  = 1 << 16
	otherName = "(other names)"
)

type eventKind uint8

const (
	ends eventKind = iota
	isCut
	begins // stored with the number of its name added
)

type event struct {
	time int64
	name string
	kind eventKind
}

type batch struct {
	lane   *storedLane
	events []event
}

func newBatch() []event { return make([]event, 0, batchEvents) }

// A storedLane is a lane's events in the spool: for each, its kind and the time since
// the one before, as varints.
type storedLane struct {
	chain
	time int64
	tied bool // launches refer to the ids of its spans
}

// A writer moves events to the spool, on a goroutine of its own.
type writer struct {
	spool *spool
	full  chan batch
	free  chan []event
	done  chan struct{}
	names names
}

func startWriter(s *spool) *writer {
	w := &writer{spool: s, full: make(chan batch, spareBatches), free: make(chan []event, spareBatches), done: make(chan struct{})}
	for range spareBatches {
		w.free <- newBatch()
	}
	go w.run()
	return w
}

// exchange takes a lane's events, and returns room for more.
func (w *writer) exchange(l *storedLane, events []event) []event {
	room := <-w.free
	w.full <- batch{l, events}
	clear(room[:cap(room)]) // takes its cache lines back from the writer at once, not one for every other event
	return room
}

func (w *writer) run() {
	defer close(w.done)
	data := make([]byte, 0, batchEvents*2*binary.MaxVarintLen64)
	for b := range w.full {
		data = data[:0]
		time := b.lane.time // a copy, since that shares a cache line with the recording goroutine
		for _, e := range b.events {
			code := int64(e.kind)
			if e.kind == begins {
				code += w.names.number(e.name)
			}
			data = binary.AppendVarint(binary.AppendVarint(data, code), e.time-time)
			time = e.time
		}
		b.lane.time = time
		w.spool.append(&b.lane.chain, data)
		select {
		case w.free <- b.events[:0]:
		default: // a lane's last batch, for which it took no other
		}
	}
}

func (w *writer) stop() error {
	close(w.full)
	<-w.done
	return w.names.overflow("spans")
}

// replay returns the events of a lane whose ids follow lastID, up to a time.
func (w *writer) replay(l *storedLane, lastID int, until int64) iter.Seq[record.Event] {
	return func(yield func(record.Event) bool) {
		var time int64
		left := w.eventsUpTo(l, until)
		for row := range w.spool.rows(l.chain, 2) {
			code := row[0]
			if time, left = time+row[1], left-1; left < 0 {
				return
			}
			e := record.Event{Time: time, Unended: code == int64(isCut)}
			if code >= int64(begins) {
				e.Begins, e.Name = true, w.names.list[code-int64(begins)]
				if lastID++; l.tied {
					e.ID = lastID
				}
			}
			if !yield(e) {
				return
			}
		}
	}
}

// eventsUpTo counts a lane's events to where, soon after a time, the fewest spans are open.
// A span that is cut through leaves its whole name without a time.
func (w *writer) eventsUpTo(l *storedLane, until int64) (count int) {
	if until >= l.time {
		return math.MaxInt
	}
	var time int64
	seen, depth, least, patience := 0, 0, math.MaxInt, 4*batchEvents
	for row := range w.spool.rows(l.chain, 2) {
		if time += row[1]; time > until {
			if depth < least {
				count, least = seen, depth
			}
			if patience--; patience == 0 || depth == 0 {
				break
			}
		}
		seen++
		if row[0] >= int64(begins) {
			depth++
		} else {
			depth--
		}
	}
	return count
}

// names numbers up to maxNames strings, and gives all further ones one number.
type names struct {
	numbers map[string]int64
	list    []string
}

func (n *names) number(name string) int64 {
	if number, ok := n.numbers[name]; ok {
		return number
	}
	if len(n.list) >= maxNames {
		n.list = append(n.list[:maxNames], otherName)
		return maxNames
	}
	if n.numbers == nil {
		n.numbers = map[string]int64{}
	}
	name = strings.Clone(name) // it may be part of something large
	n.numbers[name], n.list = int64(len(n.list)), append(n.list, name)
	return n.numbers[name]
}

func (n *names) overflow(of string) error {
	if len(n.list) <= maxNames {
		return nil
	}
	return fmt.Errorf("%s have more than %d names, and the later ones are all called %q", of, maxNames, otherName)
}

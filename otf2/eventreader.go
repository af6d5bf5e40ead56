package otf2

import (
	"fmt"
	"iter"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
)

// Events yields the events of a location in time order, with its mapping tables
// and clock offsets applied. Events of kinds newer than OTF2 3.0 are skipped and
// counted; see [Reader.SkippedEvents]. An error ends the sequence, which
// otherwise has covered exactly the events that the location counts.
func (r *Reader) Events(location LocationRef) iter.Seq2[Event, error] {
	return r.events(location, allEvents)
}

// RawEvents is like [Reader.Events], but leaves references and times as the location wrote them.
func (r *Reader) RawEvents(location LocationRef) iter.Seq2[Event, error] {
	return r.events(location, rawEvents)
}

func (r *Reader) events(location LocationRef, v view) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		s := r.newStream(location, v, make([]capi.Record, capi.BatchCap))
		defer s.close()
		if err := s.each(yield); err != nil {
			yield(Event{}, r.errorAt(location, err))
		}
	}
}

// A stream decodes what a cursor collects.
type stream struct {
	cursor
	batch   []capi.Record // under the sink
	pending []capi.Record

	count, last uint64 // the events decoded, and the time of the latest
	attributes  slab[AttributeValue]
	values      slab[Value]
}

func (r *Reader) newStream(location LocationRef, v view, batch []capi.Record) *stream {
	return &stream{cursor: cursor{Reader: r, location: location, view: v, sink: capi.NewSink(batch)}, batch: batch}
}

// each yields events, with a nil error, until yield returns false or they end.
// After a timeError it can be called again.
func (s *stream) each(yield func(Event, error) bool) error {
	for {
		if more, err := s.decode(yield); err != nil || !more {
			return err
		}
		if more, err := s.read(capi.BatchLen); err != nil || !more {
			return s.end(err)
		}
		s.pending = s.batch[:s.sink.Len]
	}
}

// A timeError holds an event that is earlier than the one before it.
type timeError struct {
	event            Event
	number, previous uint64
}

func (e timeError) Error() string {
	return fmt.Sprintf("event %d: %v", e.number, errTimeOrder(e.event.Time, e.previous))
}

// end notes, after the last event, how many were skipped.
func (s *stream) end(err error) error {
	if err == nil {
		s.skipped.Store(s.location, s.position-s.count)
	}
	return err
}

// decode yields the events in the pending records, and reports whether yield wants more.
func (s *stream) decode(yield func(Event, error) bool) (bool, error) {
	records := s.pending
	for i := range records {
		var record Record
		r := &records[i]
		switch r.Kind {
		case capi.KindAttribute:
			s.attributes.add(AttributeValue{AttributeRef(r.Args[2]), fromUnion(Type(r.Args[0]), r.Args[1])})
			continue
		case capi.KindMetricValue:
			s.values.add(Value{Type(r.Args[0]), r.Args[1]})
			continue
		case capi.KindMetric:
			record = Metric{MetricRef(r.Args[0]), s.values.take()}
		case capi.KindProgramBegin:
			begin := ProgramBegin{Name: StringRef(r.Args[0])}
			for _, id := range s.sink.Arguments[0] {
				begin.Arguments = append(begin.Arguments, StringRef(id))
			}
			record, s.sink.Arguments = begin, s.sink.Arguments[1:]
		default:
			record = decodePlain(r.Kind, &r.Args)
		}
		previous := s.last
		if s.count, s.last = s.count+1, r.Time; r.Time < previous {
			s.pending = records[i+1:]
			return false, timeError{Event{r.Time, record, s.attributes.take()}, s.count, previous}
		}
		if !yield(Event{r.Time, record, s.attributes.take()}, nil) {
			s.pending = records[i+1:]
			return false, nil
		}
	}
	s.pending = nil
	return true, nil
}

// A slab cuts many short slices from one allocation. Its elements are the slice in the making.
type slab[T any] []T

func (s *slab[T]) add(v T) {
	if len(*s) == cap(*s) {
		*s = append(make([]T, 0, 2*len(*s)+256), *s...)
	}
	*s = append(*s, v)
}

func (s *slab[T]) take() []T {
	n := len(*s)
	if n == 0 {
		return nil
	}
	taken := (*s)[:n:n]
	*s = (*s)[n:]
	return taken
}

// A Transition is an Enter or Leave event without its attributes.
type Transition struct {
	Time   uint64
	Region RegionRef
	Leave  bool
}

// Transitions is like [Reader.Events] for Enter and Leave alone, and faster.
// Entering or leaving a calling context counts as doing so to its region.
// It yields them in batches, each valid until the next.
func (r *Reader) Transitions(location LocationRef) iter.Seq2[[]Transition, error] {
	return func(yield func([]Transition, error) bool) {
		batch := make([]Transition, capi.BatchLen)
		c := cursor{Reader: r, location: location, view: transitions, sink: capi.NewSink(batch)}
		defer c.close()
		for last := uint64(0); ; {
			more, err := c.read(len(batch))
			if err == nil {
				last, err = checkOrder(batch[:c.sink.Len], last)
			}
			if err != nil {
				yield(nil, r.errorAt(location, err))
			}
			if err != nil || !more || c.sink.Len > 0 && !yield(batch[:c.sink.Len], nil) {
				return
			}
		}
	}
}

// checkOrder returns the time of the last transition, where none may be earlier than the one before.
func checkOrder(batch []Transition, last uint64) (uint64, error) {
	for _, t := range batch {
		if t.Time < last {
			return 0, errTimeOrder(t.Time, last)
		}
		last = t.Time
	}
	return last, nil
}

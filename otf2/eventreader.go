package otf2

import (
	"errors"
	"fmt"
	"iter"
	"runtime"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
)

var (
	readerOpenEvtFiles = capi.Declare("OTF2_Reader_OpenEvtFiles")
	getEvtReader       = capi.Declare("OTF2_Reader_GetEvtReader")
	newEvtCallbacks    = capi.Declare("OTF2_EvtReaderCallbacks_New")
	deleteEvtCallbacks = capi.Declare("OTF2_EvtReaderCallbacks_Delete")
	setEvtCallbacks    = capi.Declare("OTF2_EvtReader_SetCallbacks")
	readEvents         = capi.Declare("OTF2_EvtReader_ReadEvents")
)

// errStop ends a scan whose consumer has left its loop.
var errStop = errors.New("stopped")

// Events yields the events of a location in time order, with its mapping tables
// and clock offsets applied. Events of other kinds than [Record] lists are
// skipped and counted; see [Reader.SkippedEvents]. An error ends the sequence,
// which otherwise has covered exactly the events that the location counts.
func (r *Reader) Events(location LocationRef) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		callbacks := map[*capi.Func]uintptr{}
		for kind, callback := range collectors().Events {
			callbacks[eventKinds[kind].setCallback] = callback
		}
		records := make([]capi.Record, capi.BatchCap)
		var d eventDecoder
		err := r.scan(location, callbacks, capi.NewSink(records), func(n int) error {
			return d.decode(records[:n], yield)
		})
		if err == nil {
			r.skipped.Store(location, r.Locations.At(location).Events-d.count)
		} else if !errors.Is(err, errStop) {
			yield(Event{}, r.errorAt(location, err))
		}
	}
}

type eventDecoder struct {
	count, last uint64
	attributes  slab[AttributeValue]
	values      slab[Value]
}

func (d *eventDecoder) decode(records []capi.Record, yield func(Event, error) bool) error {
	for i := range records {
		switch r := &records[i]; r.Kind {
		case capi.KindAttribute:
			d.attributes.add(AttributeValue{AttributeRef(r.Args[2]), fromUnion(Type(r.Args[0]), r.Args[1])})
		case capi.KindMetricValue:
			d.values.add(Value{Type(r.Args[0]), r.Args[1]})
		default:
			if r.Time < d.last {
				return errTimeOrder(r.Time, d.last)
			}
			if len(d.attributes) > capi.MaxAttributes {
				return errTooManyAttributes(r.Time)
			}
			d.count++
			d.last = r.Time
			if !yield(Event{r.Time, eventKinds[r.Kind].decode(&r.Args, d.values.take()), d.attributes.take()}, nil) {
				return errStop
			}
		}
	}
	return nil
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
// It yields them in batches, each valid until the next.
func (r *Reader) Transitions(location LocationRef) iter.Seq2[[]Transition, error] {
	return func(yield func([]Transition, error) bool) {
		callbacks := map[*capi.Func]uintptr{
			eventKinds[capi.KindEnter].setCallback: collectors().Enter,
			eventKinds[capi.KindLeave].setCallback: collectors().Leave,
		}
		batch := make([]Transition, capi.BatchLen)
		var previous uint64
		err := r.scan(location, callbacks, capi.NewSink(batch), func(n int) error {
			last := previous
			for _, t := range batch[:n] {
				if t.Time < last {
					return errTimeOrder(t.Time, last)
				}
				last = t.Time
			}
			previous = last
			if n > 0 && !yield(batch[:n], nil) {
				return errStop
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStop) {
			yield(nil, r.errorAt(location, err))
		}
	}
}

// scan passes a location's events to callbacks that fill sink, and calls
// consume with the sink's length after at most BatchLen events. It reads no
// more than one event past the location's count, since libotf2 can circle
// through a damaged file for ever.
func (r *Reader) scan(location LocationRef, callbacks map[*capi.Func]uintptr, sink *capi.Sink, consume func(n int) error) error {
	s, err := r.openLocation(location, nil)
	if err != nil {
		return err
	}
	defer s.close()
	defer runtime.KeepAlive(sink)
	set, err := newCallbackSet(newEvtCallbacks, callbacks)
	defer deleteEvtCallbacks.Release(set)
	c := calls{err}
	c.keep(checkComplete(r.files.events(location)))
	if r.hasContexts {
		// libotf2 presents calling contexts as Enter and Leave once it has seen their definitions.
		c.keep(s.readDefinitions(new(Reader)))
	}
	c.do(readerOpenEvtFiles, s.handle)
	reader := c.new(getEvtReader, s.handle, location)
	c.do(setEvtCallbacks, reader, set, sink)
	if c.err != nil {
		return c.err
	}

	want := r.Locations.At(location).Events
	for total, got := uint64(0), uint64(0); ; {
		asked := min(want-total, capi.BatchLen-1) + 1
		sink.Len = 0
		code, err := readEvents.Call(reader, asked, &got)
		interrupted := int32(code) == capi.CodeInterrupted
		if interrupted {
			code = 0
		}
		if err := capi.Status(code, err); err != nil {
			return fmt.Errorf("%s: %w", r.files.events(location), err)
		}
		total += got
		ended := got < asked && !interrupted
		if total > want {
			return fmt.Errorf("it has more events than the %d that its definition counts", want)
		}
		if ended && total < want {
			return fmt.Errorf("it has %d events, not the %d that its definition counts", total, want)
		}
		if err := consume(sink.Len); err != nil || ended {
			return err
		}
	}
}

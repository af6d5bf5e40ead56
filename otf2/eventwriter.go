package otf2

import (
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
)

var (
	getEvtWriter        = capi.Declare("OTF2_Archive_GetEvtWriter")
	closeEvtWriter      = capi.Declare("OTF2_Archive_CloseEvtWriter")
	newAttributeList    = capi.Declare("OTF2_AttributeList_New")
	deleteAttributeList = capi.Declare("OTF2_AttributeList_Delete")
	addAttribute        = capi.Declare("OTF2_AttributeList_AddAttribute")
	clearAttributes     = capi.Declare("OTF2_AttributeList_RemoveAllAttributes")
)

// An EventWriter writes the events of one location, without allocating. It
// serves one goroutine at a time. Up to 128 MiB of events wait in memory.
//
// An event that is earlier than the previous one, or has bad values, is
// refused, and the writer goes on. After any other error, all calls return that
// error, as does [Writer.Close].
type EventWriter struct {
	owner              *Writer
	location           LocationRef
	handle, attributes uintptr // handle is 0 once closed
	failure            error
	count, first, last uint64

	// Calls take their arguments from here, so that they allocate nothing.
	args      [3 + len(capi.Args{})]uintptr
	types     [math.MaxUint8]Type
	values    [math.MaxUint8]uint64
	arguments []StringRef
}

// Events returns the writer of a location's events, the same one on each call.
func (w *Writer) Events(location LocationRef) (*EventWriter, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	state, err := w.state(location)
	if err != nil {
		return nil, err
	}
	if state.events == nil {
		if err := w.open(safeChunk); err != nil {
			return nil, locationError(location, err)
		}
		if state.linked || w.eventChunk < safeChunk {
			return nil, locationError(location, errors.New("events cannot be added to linked ones, nor beside those with chunks under 4 MiB"))
		}
		if state.events = w.newEventWriter(location); state.events.failure != nil {
			return nil, locationError(location, state.events.failure)
		}
	}
	return state.events, nil
}

func (w *Writer) newEventWriter(location LocationRef) *EventWriter {
	var c calls
	e := &EventWriter{owner: w, location: location}
	e.handle = c.new(getEvtWriter, w.archive, location)
	e.attributes = c.new(newAttributeList)
	e.failure = c.err
	return e
}

// Close writes out the events and frees their memory. [Writer.Close] does so too.
func (w *EventWriter) Close() error {
	w.owner.mu.Lock()
	defer w.owner.mu.Unlock()
	return locationError(w.location, w.finish())
}

func (w *EventWriter) finish() error {
	if w.handle == 0 {
		return w.failure
	}
	c := calls{w.failure}
	c.keep(closeEvtWriter.Do(w.owner.archive, w.handle))
	c.keep(checkEnd(w.owner.staged.events(w.location)))
	deleteAttributeList.Release(w.attributes)
	w.handle, w.failure = 0, c.err
	return c.err
}

// Write writes an event of any kind.
func (w *EventWriter) Write(e Event) error {
	if e.Record == nil {
		return locationError(w.location, errors.New("an event has no record"))
	}
	return e.Record.write(w, e)
}

// Enter writes an [Enter] event.
func (w *EventWriter) Enter(time uint64, region RegionRef, attrs ...AttributeValue) error {
	return w.write(capi.KindEnter, time, attrs, uintptr(region))
}

// Leave writes a [Leave] event.
func (w *EventWriter) Leave(time uint64, region RegionRef, attrs ...AttributeValue) error {
	return w.write(capi.KindLeave, time, attrs, uintptr(region))
}

// ParameterString writes a [ParameterString] event.
func (w *EventWriter) ParameterString(time uint64, p ParameterRef, value StringRef, attrs ...AttributeValue) error {
	return w.write(capi.KindParameterString, time, attrs, uintptr(p), uintptr(value))
}

// ParameterInt writes a [ParameterInt] event.
func (w *EventWriter) ParameterInt(time uint64, p ParameterRef, value int64, attrs ...AttributeValue) error {
	return w.write(capi.KindParameterInt, time, attrs, uintptr(p), uintptr(value))
}

// ParameterUnsignedInt writes a [ParameterUnsignedInt] event.
func (w *EventWriter) ParameterUnsignedInt(time uint64, p ParameterRef, value uint64, attrs ...AttributeValue) error {
	return w.write(capi.KindParameterUnsignedInt, time, attrs, uintptr(p), uintptr(value))
}

// Metric writes a [Metric] event of 1 to 255 values of TypeInt64, TypeUint64 or TypeDouble.
func (w *EventWriter) Metric(time uint64, metric MetricRef, values []Value, attrs ...AttributeValue) error {
	if len(values) == 0 || len(values) > len(w.values) {
		return locationError(w.location, fmt.Errorf("a metric event has %d values, not 1 to 255", len(values)))
	}
	for i, v := range values {
		if !isMetricType(v.Type) {
			return locationError(w.location, fmt.Errorf("a metric value has the invalid type %d", v.Type))
		}
		w.types[i], w.values[i] = v.Type, v.Bits
	}
	return w.write(capi.KindMetric, time, attrs,
		uintptr(metric), uintptr(len(values)), uintptr(unsafe.Pointer(&w.types)), uintptr(unsafe.Pointer(&w.values)))
}

// RmaPut writes an [RmaPut] event.
func (w *EventWriter) RmaPut(time uint64, win RmaWinRef, remote uint32, bytes, matching uint64, attrs ...AttributeValue) error {
	return w.write(capi.KindRmaPut, time, attrs, uintptr(win), uintptr(remote), uintptr(bytes), uintptr(matching))
}

// RmaGet writes an [RmaGet] event.
func (w *EventWriter) RmaGet(time uint64, win RmaWinRef, remote uint32, bytes, matching uint64, attrs ...AttributeValue) error {
	return w.write(capi.KindRmaGet, time, attrs, uintptr(win), uintptr(remote), uintptr(bytes), uintptr(matching))
}

// RmaOpCompleteBlocking writes an [RmaOpCompleteBlocking] event.
func (w *EventWriter) RmaOpCompleteBlocking(time uint64, win RmaWinRef, matching uint64, attrs ...AttributeValue) error {
	return w.write(capi.KindRmaOpCompleteBlocking, time, attrs, uintptr(win), uintptr(matching))
}

func (w *EventWriter) write(kind int, time uint64, attrs []AttributeValue, fields ...uintptr) error {
	switch {
	case w.failure != nil:
		return locationError(w.location, w.failure)
	case w.handle == 0:
		return errClosed
	case time < w.last:
		return locationError(w.location, errTimeOrder(time, w.last))
	case len(attrs) > capi.MaxAttributes:
		return locationError(w.location, fmt.Errorf("the event at tick %d has over %d attributes", time, capi.MaxAttributes))
	}
	for _, attr := range attrs {
		if err := w.addAttribute(attr); err != nil {
			clearAttributes.Release(w.attributes) // or the next event would carry them
			return locationError(w.location, fmt.Errorf("attribute %d: %w", attr.Attribute, err))
		}
	}
	args := append(append(w.args[:0], w.handle, w.attributes, uintptr(time)), fields...)
	if w.failure = capi.Status(eventKinds[kind].write.Raw(args)); w.failure != nil {
		return locationError(w.location, w.failure)
	}
	if w.count == 0 {
		w.first = time
	}
	w.count++
	w.last = time
	return nil
}

func (w *EventWriter) addAttribute(a AttributeValue) error {
	if err := a.Value.check(); err != nil {
		return err
	}
	return capi.Status(addAttribute.Raw(append(w.args[:0], w.attributes, uintptr(a.Attribute), uintptr(a.Value.Type), uintptr(a.Value.Bits))))
}

func errTimeOrder(time, previous uint64) error {
	return fmt.Errorf("the event at tick %d is before the previous one at %d", time, previous)
}

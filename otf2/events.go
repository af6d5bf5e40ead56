package otf2

import "github.com/sparsetrace/sparsetrace/otf2/internal/capi"

// An Event is something that happened on a location. It is the caller's to keep.
type Event struct {
	Time       uint64 // in ticks of the archive's Clock
	Record     Record
	Attributes []AttributeValue
}

// An AttributeValue is an attribute on one event.
type AttributeValue struct {
	Attribute AttributeRef
	Value     Value
}

// A Record says what happened. It is one of [Enter], [Leave], [ParameterString],
// [ParameterInt], [ParameterUnsignedInt], [Metric], [RmaPut], [RmaGet] and
// [RmaOpCompleteBlocking]; later releases will add others.
type Record interface {
	write(w *EventWriter, e Event) error
}

// Enter begins a span of a region.
type Enter struct{ Region RegionRef }

// Leave ends the innermost span.
type Leave struct{ Region RegionRef }

// ParameterString gives a parameter of the innermost span a text.
type ParameterString struct {
	Parameter ParameterRef
	Value     StringRef
}

// ParameterInt gives a parameter of the innermost span a signed value.
type ParameterInt struct {
	Parameter ParameterRef
	Value     int64
}

// ParameterUnsignedInt gives a parameter of the innermost span an unsigned value.
type ParameterUnsignedInt struct {
	Parameter ParameterRef
	Value     uint64
}

// Metric holds a value for each member of a metric class or instance.
type Metric struct {
	Metric MetricRef
	Values []Value
}

// RmaPut begins a transfer to a rank in the window's communicator.
type RmaPut struct {
	Win             RmaWinRef
	Remote          uint32
	Bytes, Matching uint64
}

// RmaGet begins a transfer from a rank in the window's communicator.
type RmaGet RmaPut

// RmaOpCompleteBlocking ends the transfer that has the same Matching.
type RmaOpCompleteBlocking struct {
	Win      RmaWinRef
	Matching uint64
}

// An eventKind ties a kind of event to libotf2.
type eventKind struct {
	write, setCallback *capi.Func
	decode             func(args *[4]uint64, values []Value) Record
}

func declareEvent(name string, decode func(a *[4]uint64, values []Value) Record) eventKind {
	return eventKind{capi.Declare("OTF2_EvtWriter_" + name), capi.Declare("OTF2_EvtReaderCallbacks_Set" + name + "Callback"), decode}
}

var eventKinds = [capi.EventKinds]eventKind{
	capi.KindEnter: declareEvent("Enter", func(a *[4]uint64, _ []Value) Record { return Enter{RegionRef(a[0])} }),
	capi.KindLeave: declareEvent("Leave", func(a *[4]uint64, _ []Value) Record { return Leave{RegionRef(a[0])} }),
	capi.KindMetric: declareEvent("Metric", func(a *[4]uint64, values []Value) Record {
		return Metric{MetricRef(a[0]), values}
	}),
	capi.KindParameterString: declareEvent("ParameterString", func(a *[4]uint64, _ []Value) Record {
		return ParameterString{ParameterRef(a[0]), StringRef(a[1])}
	}),
	capi.KindParameterInt: declareEvent("ParameterInt", func(a *[4]uint64, _ []Value) Record {
		return ParameterInt{ParameterRef(a[0]), int64(a[1])}
	}),
	capi.KindParameterUnsignedInt: declareEvent("ParameterUnsignedInt", func(a *[4]uint64, _ []Value) Record {
		return ParameterUnsignedInt{ParameterRef(a[0]), a[1]}
	}),
	capi.KindRmaPut: declareEvent("RmaPut", func(a *[4]uint64, _ []Value) Record {
		return RmaPut{RmaWinRef(a[0]), uint32(a[1]), a[2], a[3]}
	}),
	capi.KindRmaGet: declareEvent("RmaGet", func(a *[4]uint64, _ []Value) Record {
		return RmaGet{RmaWinRef(a[0]), uint32(a[1]), a[2], a[3]}
	}),
	capi.KindRmaOpCompleteBlocking: declareEvent("RmaOpCompleteBlocking", func(a *[4]uint64, _ []Value) Record {
		return RmaOpCompleteBlocking{RmaWinRef(a[0]), a[1]}
	}),
}

func (r Enter) write(w *EventWriter, e Event) error {
	return w.Enter(e.Time, r.Region, e.Attributes...)
}

func (r Leave) write(w *EventWriter, e Event) error {
	return w.Leave(e.Time, r.Region, e.Attributes...)
}

func (r ParameterString) write(w *EventWriter, e Event) error {
	return w.ParameterString(e.Time, r.Parameter, r.Value, e.Attributes...)
}

func (r ParameterInt) write(w *EventWriter, e Event) error {
	return w.ParameterInt(e.Time, r.Parameter, r.Value, e.Attributes...)
}

func (r ParameterUnsignedInt) write(w *EventWriter, e Event) error {
	return w.ParameterUnsignedInt(e.Time, r.Parameter, r.Value, e.Attributes...)
}

func (r Metric) write(w *EventWriter, e Event) error {
	return w.Metric(e.Time, r.Metric, r.Values, e.Attributes...)
}

func (r RmaPut) write(w *EventWriter, e Event) error {
	return w.RmaPut(e.Time, r.Win, r.Remote, r.Bytes, r.Matching, e.Attributes...)
}

func (r RmaGet) write(w *EventWriter, e Event) error {
	return w.RmaGet(e.Time, r.Win, r.Remote, r.Bytes, r.Matching, e.Attributes...)
}

func (r RmaOpCompleteBlocking) write(w *EventWriter, e Event) error {
	return w.RmaOpCompleteBlocking(e.Time, r.Win, r.Matching, e.Attributes...)
}

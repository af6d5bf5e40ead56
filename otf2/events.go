package otf2

import (
	"unsafe"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
)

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

// A Record says what happened. Each kind of event in OTF2 3.0 has a type that
// implements it, such as [Enter], [Metric] and [MpiSend].
type Record interface {
	visit(v visitor)
	write(w *EventWriter, e Event) error
}

// An eventKind ties a kind of event to libotf2.
type eventKind struct{ write, setCallback *capi.Func }

func declareEvent(name string) eventKind {
	return eventKind{capi.Declare("OTF2_EvtWriter_" + name), capi.Declare("OTF2_EvtReaderCallbacks_Set" + name + "Callback")}
}

func (r Metric) write(w *EventWriter, e Event) error {
	return w.Metric(e.Time, r.Metric, r.Values, e.Attributes...)
}

func (r ProgramBegin) write(w *EventWriter, e Event) error {
	w.arguments = append(w.arguments[:0], r.Arguments...)
	return w.write(capi.KindProgramBegin, e.Time, e.Attributes,
		uintptr(r.Name), uintptr(len(w.arguments)), uintptr(unsafe.Pointer(unsafe.SliceData(w.arguments))))
}

package capi

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/sparsetrace/sparsetrace/otf2/internal/frames"
)

// A Sink is the user data of a collecting callback: an array being filled.
// A callback into Go costs some thirty times what libotf2 spends on an event,
// so callbacks only append here, and Go looks at a batch at a time.
type Sink struct {
	base unsafe.Pointer
	Len  int

	// The assembly finds the C functions that it calls here.
	countAttributes, popAttribute uintptr

	// Arguments holds those of each ProgramBegin collected, which may be too many for the array.
	Arguments [][]uint32
}

var (
	countAttributes = Declare("OTF2_AttributeList_GetNumberOfElements")
	popAttribute    = Declare("OTF2_AttributeList_PopAttribute")
)

// NewSink returns a sink over buf, whose elements hold no pointers and are laid
// out as the callback writes them. Callbacks do not check for the end of buf.
func NewSink[T any](buf []T) *Sink {
	return &Sink{base: unsafe.Pointer(unsafe.SliceData(buf)), countAttributes: countAttributes.addr, popAttribute: popAttribute.addr}
}

func push[T any](s *Sink, v T) {
	unsafe.Slice((*T)(s.base), s.Len+1)[s.Len] = v
	s.Len++
}

// A Record is an event, or an attribute or metric value of the event that follows.
type Record struct {
	Kind uint64
	Time uint64
	Args Args
}

// Args are a callback's arguments after the attribute list. Bits beyond the width of their C type are arbitrary.
type Args [6]uint64

// The kinds of Record that are no events.
const (
	KindAttribute   = EventKinds     // Args: type, value, attribute
	KindMetricValue = EventKinds + 1 // Args: type, value
)

const (
	// MaxAttributes is the most that a callback records.
	MaxAttributes = frames.MaxAttributes
	// BatchLen is the length of a sink at which event callbacks interrupt the reader.
	BatchLen = 2048
	// BatchCap leaves room for the largest event after that.
	BatchCap = BatchLen + MaxAttributes + 255 + 1
	// CodeInterrupted is what a read returns after such an interruption.
	CodeInterrupted = 92
)

// Collectors are C function pointers that append to a Sink.
type Collectors struct {
	Events [EventKinds]uintptr // append Records
	Enter  uintptr             // appends two words: the time and the region
	Leave  uintptr             // likewise, with bit 32 of the region set
	Pair   uintptr             // appends two words: the local and the global id
}

// Portable returns collectors written in Go.
var Portable = sync.OnceValue(func() *Collectors {
	transition := func(mark uint64) uintptr {
		return purego.NewCallback(func(_, time, _ uint64, s *Sink, _ uintptr, region uint32) uintptr {
			push(s, [2]uint64{time, mark | uint64(region)})
			return 0
		})
	}
	c := &Collectors{
		Enter: transition(0),
		Leave: transition(1 << 32),
		Pair:  purego.NewCallback(func(local, global uint64, s *Sink) { push(s, [2]uint64{local, global}) }),
	}
	for kind := range uint64(EventKinds) {
		switch kind {
		case KindMetric:
			c.Events[kind] = purego.NewCallback(collectMetric)
		case KindProgramBegin:
			c.Events[kind] = programCollector()
		default:
			// An argument that the event lacks is read from a register or the caller's frame, and ignored.
			c.Events[kind] = purego.NewCallback(func(_, time, _ uint64, s *Sink, list uintptr, a, b, c, d, e, f uint64) uintptr {
				return s.pushEvent(Record{kind, time, Args{a, b, c, d, e, f}}, list)
			})
		}
	}
	return c
})

// programCollector is in Go on every architecture: a process begins once.
var programCollector = sync.OnceValue(func() uintptr {
	return purego.NewCallback(func(_, time, _ uint64, s *Sink, list uintptr, name, n uint32, arguments *uint32) uintptr {
		s.Arguments = append(s.Arguments, slices.Clone(unsafe.Slice(arguments, n)))
		return s.pushEvent(Record{KindProgramBegin, time, Args{uint64(name)}}, list)
	})
})

func collectMetric(_, time, _ uint64, s *Sink, list uintptr, metric uint32, n uint8, types *uint8, values *uint64) uintptr {
	for i, value := range unsafe.Slice(values, n) {
		push(s, Record{Kind: KindMetricValue, Args: Args{uint64(unsafe.Slice(types, n)[i]), value}})
	}
	return s.pushEvent(Record{KindMetric, time, Args{uint64(metric)}}, list)
}

func (s *Sink) pushEvent(event Record, list uintptr) (interrupt uintptr) {
	n, _, _ := purego.SyscallN(s.countAttributes, list)
	for range min(uint32(n), MaxAttributes) {
		r := &Record{Kind: KindAttribute}
		purego.SyscallN(s.popAttribute, list,
			uintptr(unsafe.Pointer(&r.Args[2])), uintptr(unsafe.Pointer(&r.Args[0])), uintptr(unsafe.Pointer(&r.Args[1])))
		push(s, *r)
	}
	push(s, event)
	if s.Len >= BatchLen {
		return 1
	}
	return 0
}

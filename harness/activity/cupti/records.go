package cupti

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sparsetrace/sparsetrace/harness/activity"
)

// Values of CUpti_ActivityKind and CUpti_ActivityMemcpyKind.
const (
	kindCopy   = 1
	kindFill   = 2
	kindKernel = 10 // "concurrent": the other kind for kernels serialises them

	kindDriverCall  = 4
	kindRuntimeCall = 5
	kindPeerCopy    = 22
	kindTag         = 39 // "external correlation"

	copyHostToDevice = 1
	copyDeviceToHost = 2
	copyHostToArray  = 3
	copyArrayToHost  = 4
	copyHostToHost   = 9
)

// kernelRecord is the start of CUpti_ActivityKernel4, which later versions of
// that struct only add to.
type kernelRecord struct {
	kind                        uint32
	_                           [2]uint8
	registers                   uint16
	_                           [2]uint32
	start, end                  uint64
	_                           uint64
	device, context, stream     uint32
	grid, block                 [3]int32
	staticShared, dynamicShared int32
	_                           uint32
	localMemory                 uint32
	correlation                 uint32
	_                           int64
	name                        *byte
}

// memoryRecord is the start of every version of CUpti_ActivityMemcpy, and but
// for direction of CUpti_ActivityMemset.
type memoryRecord struct {
	kind                    uint32
	direction               uint8
	_                       [3]uint8
	bytes                   uint64
	start, end              uint64
	device, context, stream uint32
	correlation             uint32
}

// peerRecord is the start of every version of CUpti_ActivityMemcpyPtoP.
type peerRecord struct {
	memoryRecord // whose correlation is here the source device
	_            [3]uint32
	correlation  uint32
}

// tagRecord is the start of CUpti_ActivityExternalCorrelation.
type tagRecord struct {
	kind, owner uint32
	tag         uint64
	correlation uint32
}

type decoded struct {
	activity.Record
	correlation uint32 // rises with each call of the CUDA API
}

// decode reports false for a kind of record that some other user of CUPTI asked for.
func decode(raw unsafe.Pointer) (decoded, bool) {
	switch *(*uint32)(raw) {
	case kindKernel:
		k := (*kernelRecord)(raw)
		return decoded{activity.Record{
			Kind:          activity.Kernel,
			Start:         int64(k.start),
			End:           int64(k.end),
			Stream:        int(k.stream),
			Device:        int(k.device),
			Context:       int(k.context),
			Symbol:        unix.BytePtrToString(k.name),
			Blocks:        volume(k.grid),
			Threads:       volume(k.block),
			Registers:     int(k.registers),
			StaticShared:  int(k.staticShared),
			DynamicShared: int(k.dynamicShared),
			LocalMemory:   int(k.localMemory),
		}, k.correlation}, true
	case kindCopy, kindFill:
		m := (*memoryRecord)(raw)
		return decoded{m.record(), m.correlation}, true
	case kindPeerCopy:
		p := (*peerRecord)(raw)
		return decoded{p.record(), p.correlation}, true
	}
	return decoded{}, false
}

func (m *memoryRecord) record() activity.Record {
	return activity.Record{
		Kind:    m.activityKind(),
		Start:   int64(m.start),
		End:     int64(m.end),
		Stream:  int(m.stream),
		Device:  int(m.device),
		Context: int(m.context),
		Bytes:   int(m.bytes),
	}
}

func (m *memoryRecord) activityKind() activity.Kind {
	switch {
	case m.kind == kindFill:
		return activity.Fill
	case m.direction == copyHostToDevice, m.direction == copyHostToArray:
		return activity.CopyToDevice
	case m.direction == copyDeviceToHost, m.direction == copyArrayToHost:
		return activity.CopyToHost
	case m.direction == copyHostToHost:
		return activity.CopyOnHost
	}
	return activity.CopyOnDevice
}

func volume(extent [3]int32) int { return int(extent[0]) * int(extent[1]) * int(extent[2]) }

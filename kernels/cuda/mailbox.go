package cuda

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// mail is what kernels tell the host. They write it straight to host memory,
// which saves a copy for every size that the host must learn.
type mail struct {
	scalar              [16]byte // first, for its alignment
	begin, total        int
	unordered, repeated int
	faults              [tensor.MaxRank]struct{ id, extent int } // by axis; see IDs in base.cuh
}

type mailbox struct {
	*mail
	address driver.Ptr
}

func (g *engine) openMailbox() {
	pinned, address, err := g.driver.AllocPinned(int(unsafe.Sizeof(mail{})))
	backend.Check(err)
	clear(pinned)
	g.mailbox = mailbox{(*mail)(unsafe.Pointer(&pinned[0])), address}
}

// slot returns the address at which kernels reach a field of the mail.
func slot[T any](m mailbox, field *T) driver.Ptr {
	return m.address + driver.Ptr(uintptr(unsafe.Pointer(field))-uintptr(unsafe.Pointer(m.mail)))
}

// wait returns when the queued work is done, and fails if it met a bad id.
func (g *engine) wait() {
	if !g.busy {
		return
	}
	g.busy = false
	backend.Check(g.driver.Sync())
	for axis, fault := range &g.mailbox.faults {
		if fault.extent != 0 {
			clear(g.mailbox.faults[:])
			backend.Fail(&backend.RangeError{Index: fault.id, Axis: axis, Extent: fault.extent & math.MaxInt})
		}
	}
}

// total waits for the latest scan or mark, and returns its sum.
func (g *engine) total() int {
	g.wait()
	return g.mailbox.total
}

// ids returns the fields of an IDs. Kernels check an array as they read it.
func (g *engine) ids(ids backend.IDs) words {
	fault := uint64(slot(g.mailbox, &g.mailbox.faults[ids.Axis]))
	if ids.IsRange() {
		return words{0, 0, uint64(ids.Start), uint64(ids.Step), uint64(ids.Extent), fault}
	}
	wide := uint64(ids.Array.DType.Size() / 8)
	fields := words{ids.Array.Addr, wide, 0, 0, uint64(ids.Extent), fault}
	if ids.Extent == 0 && ids.Count > 0 {
		// Kernels carry on with 0 for a bad id, and here even that is out of bounds.
		g.transform(resolveIDs, types{index: tensor.Int32}, 1, g.alloc(tensor.Int32, 1), fields)
		g.wait()
	}
	return fields
}

// rangeMap returns the fields of a RangeMap.
func rangeMap(ids backend.IDs) words {
	return words{uint64(ids.Start), uint64(ids.Step), uint64(ids.Count)}
}

// scalar returns the fields of a Scalar.
func scalar(value []byte) words {
	var padded [16]byte
	copy(padded[:], value)
	return words{binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:])}
}

// Package cpu is the back end that computes on the host's cores.
//
// Operations are split by entries rather than by rows, so a long row holds up
// nothing, and their results do not depend on the number of threads. Small
// operations run on the calling goroutine, and an idle device has no goroutines.
package cpu

import (
	"math"
	"runtime"
	"unsafe"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// New returns a device that uses up to the given number of threads, or
// GOMAXPROCS of them if that is 0.
func New(threads int) *kernels.Device {
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	return kernels.NewDevice(newHost(threads, defaultTuning))
}

// tuning holds the sizes, in entries, at which algorithms change. Tests lower
// them, so that small inputs take the paths of large ones.
type tuning struct {
	grain  int // the least work in one part of a parallel loop
	bucket int // as many as one core sorts within its own cache
	table  int // as many old ids as a dense map holds within that cache
	cached int // as many ids as stay in that cache while they are searched
}

var defaultTuning = tuning{grain: 16 << 10, bucket: 8 << 10, table: 512 << 10, cached: 256 << 10}

// A host implements [backend.Backend].
type host struct {
	*team
	source *allocator
	memory *backend.Memory
}

func newHost(threads int, sizes tuning) *host {
	t := newTeam(threads, sizes)
	source := newAllocator(t)
	return &host{t, source, backend.NewMemory(source)}
}

// alone returns h without its helper threads.
func (h *host) alone() *host { return &host{newTeam(1, h.tuning), h.source, h.memory} }

func (h *host) Name() string            { return "cpu" }
func (h *host) Memory() *backend.Memory { return h.memory }

func (h *host) Do(f func()) error {
	f()
	return nil
}

func (h *host) Close() error {
	h.memory.Trim()
	unmapAll(h.source.mappings)
	return nil
}

// index is the set of types of offsets, indices and coordinates.
type index interface{ int32 | int64 }

// word has a type for each size of value. Most operations only move values,
// and so need not be compiled for every dtype.
type word interface {
	uint8 | uint32 | uint64 | word128
}

type word128 struct{ low, high uint64 } //nolint:unused // only ever copied whole

// typed has the operations for one index type and one size of value.
type typed[I index, V word] struct{ *host }

// operations are the methods of [typed].
type operations interface {
	take(src, at backend.Array) backend.Array
	selectFrom(a backend.Compressed, rows, cols backend.IDs, mode backend.IDMap) backend.Compressed
	at(dst []byte, a backend.Compressed, row, col int)
	sample(a backend.Compressed, rows, cols backend.IDs) backend.Array
	assign(a backend.Compressed, rows, cols backend.IDs, values backend.Array) backend.Compressed
	expand(a backend.Compressed) backend.Entries
	compress(e backend.Entries, duplicates backend.Duplicates) backend.Compressed
	transpose(a backend.Compressed) backend.Compressed
	sort(e backend.Entries, duplicates backend.Duplicates) backend.Entries
	filter(e backend.Entries, ranges []backend.IDs) backend.Entries
	lookup(e backend.Entries, points []backend.IDs, fill []byte) backend.Array
	densify(e backend.Entries, fill []byte) backend.Array
	sparsify(cells backend.Array, shape []int, fill []byte) backend.Entries
}

func (h *host) with(indices, values tensor.DType) operations {
	if indices == tensor.Int32 {
		return withIndex[int32](h, values)
	}
	return withIndex[int64](h, values)
}

func withIndex[I index](h *host, values tensor.DType) operations {
	switch values.Size() {
	case 1:
		return typed[I, uint8]{h}
	case 4:
		return typed[I, uint32]{h}
	case 8:
		return typed[I, uint64]{h}
	default:
		return typed[I, word128]{h}
	}
}

func (h *host) matrix(a backend.Compressed) operations {
	return h.with(a.Indices.DType, a.Values.DType)
}

func (h *host) entries(e backend.Entries) operations {
	return h.with(e.Coords[0].DType, e.Values.DType)
}

func (h *host) Take(src, at backend.Array) backend.Array {
	return h.with(at.DType, src.DType).take(src, at)
}

func (h *host) Select(a backend.Compressed, rows, cols backend.IDs, mode backend.IDMap) backend.Compressed {
	return h.matrix(a).selectFrom(a, rows, cols, mode)
}

func (h *host) At(dst []byte, a backend.Compressed, row, col int) { h.matrix(a).at(dst, a, row, col) }

func (h *host) Sample(a backend.Compressed, rows, cols backend.IDs) backend.Array {
	return h.matrix(a).sample(a, rows, cols)
}

func (h *host) Assign(a backend.Compressed, rows, cols backend.IDs, values backend.Array) backend.Compressed {
	return h.matrix(a).assign(a, rows, cols, values)
}

func (h *host) Expand(a backend.Compressed) backend.Entries { return h.matrix(a).expand(a) }

func (h *host) Compress(e backend.Entries, duplicates backend.Duplicates) backend.Compressed {
	return h.entries(e).compress(e, duplicates)
}

func (h *host) Transpose(a backend.Compressed) backend.Compressed { return h.matrix(a).transpose(a) }

func (h *host) Sort(e backend.Entries, duplicates backend.Duplicates) backend.Entries {
	return h.entries(e).sort(e, duplicates)
}

func (h *host) Filter(e backend.Entries, ranges []backend.IDs) backend.Entries {
	return h.entries(e).filter(e, ranges)
}

func (h *host) Lookup(e backend.Entries, points []backend.IDs, fill []byte) backend.Array {
	return h.entries(e).lookup(e, points, fill)
}

func (h *host) Densify(e backend.Entries, fill []byte) backend.Array {
	return h.entries(e).densify(e, fill)
}

func (h *host) Sparsify(cells backend.Array, shape []int, fill []byte, indices tensor.DType) backend.Entries {
	return h.with(indices, cells.DType).sparsify(cells, shape, fill)
}

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

// fits reports whether I can count to n.
func fits[I index](n int) bool { return sizeOf[I]() == 8 || n <= math.MaxInt32 }

// checkFits asks for wider indices if I cannot count to n.
func checkFits[I index](n int) {
	if !fits[I](n) {
		backend.Fail(backend.ErrNarrow)
	}
}

// one returns 1 for true and 0 for false. It compiles to no branch, which is
// what matters where the condition cannot be predicted.
func one(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// sign returns -1, which has all bits set, if x is negative, and otherwise 0.
func sign[I index](x I) I { return I(int64(x) >> 63) }

// choose returns one of two numbers by a mask that has all bits set or none.
func choose[I index](mask, ifSet, ifClear I) I { return ifClear ^ (ifClear^ifSet)&mask }

// widen converts an x that is not negative. Unlike int(x), it compiles to a single load.
func widen[I index](x I) int {
	if unsafe.Sizeof(x) == 4 {
		return int(uint32(x))
	}
	return int(x)
}

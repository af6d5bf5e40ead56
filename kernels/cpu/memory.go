package cpu

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sparsetrace/sparsetrace/kernels/hostmem"
	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

const (
	cacheLine = 64
	page      = 4 << 10
	hugePage  = 2 << 20
	mapFrom   = 1 << 20  // smaller regions come from Go's heap
	askFrom   = 16 << 20 // bytes reserved between two looks at what is available
)

// An allocator maps large regions itself. That way they can have huge pages,
// go back to the system at once, and fail without ending the process.
type allocator struct {
	team      *team
	mappings  map[*byte][]byte // by the first byte of their region
	unchecked int              // bytes reserved since the last look
}

func newAllocator(t *team) *allocator {
	a := &allocator{team: t, mappings: map[*byte][]byte{}}
	// Every live array refers to its pool, and the pool to a.
	runtime.AddCleanup(a, unmapAll, a.mappings)
	return a
}

func unmapAll(mappings map[*byte][]byte) {
	for first := range mappings {
		unmap(mappings, first)
	}
}

func unmap(mappings map[*byte][]byte, first *byte) {
	if mapping, ok := mappings[first]; ok {
		delete(mappings, first)
		_ = unix.Munmap(mapping) // fails only for what is not a mapping
	}
}

func (a *allocator) Reserve(size int) (backend.Region, error) {
	if a.unchecked += size; a.unchecked >= askFrom {
		a.unchecked = 0
		if available := hostmem.Available(); size > available {
			return backend.Region{}, &backend.MemoryError{Available: float64(available)}
		}
	}
	if size < mapFrom {
		return backend.Region{Host: cast[byte](make([]uint64, (size+7)/8))[:size]}, nil
	}
	// Arrays that are walked in step must not fall on the same sets of the cache.
	skew := len(a.mappings) % 16 * (page + 5*cacheLine)
	whole := (skew + size + hugePage - 1) &^ (hugePage - 1)
	mapping, err := unix.Mmap(-1, 0, whole+hugePage, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return backend.Region{}, &backend.MemoryError{Available: float64(hostmem.Available())}
	}
	_ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) // only a hint
	region := mapping[int(-uintptr(unsafe.Pointer(&mapping[0]))%hugePage)+skew:][:size:size]
	// Pages count as used once they are touched, and the next look at what is
	// available has to see these.
	a.team.each(size, func(from, to int) {
		for i := from; i < to; i += page {
			region[i] = 0
		}
	})
	a.mappings[&region[0]] = mapping
	return backend.Region{Host: region}, nil
}

func (a *allocator) Release(region backend.Region) { unmap(a.mappings, unsafe.SliceData(region.Host)) }

// cast returns the memory of s as elements of another type without pointers.
func cast[T, S any](s []S) []T {
	n := len(s) * sizeOf[S]() / sizeOf[T]()
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&s[0])), n)
}

// unchecked returns &s[k] for a k that is known to be valid. It serves the few
// loops in which checking would be much of the work.
func unchecked[T any](s []T, k int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), uintptr(k)*unsafe.Sizeof(s[0])))
}

// view returns a's elements.
func view[T any](a backend.Array) []T {
	return cast[T](a.Host[:a.Size()])
}

// load returns the element whose bytes are given, aligned or not.
func load[T any](bytes []byte) T {
	var element [1]T
	copy(cast[byte](element[:]), bytes)
	return element[0]
}

func indexType[I index]() tensor.DType {
	if sizeOf[I]() == 4 {
		return tensor.Int32
	}
	return tensor.Int64
}

// newArray returns an array with undefined contents, and its elements.
func newArray[T any](h *host, dtype tensor.DType, n int) (backend.Array, []T) {
	a := h.memory.Alloc(dtype, n)
	return a, view[T](a)
}

func newIndices[I index](h *host, n int) (backend.Array, []I) {
	return newArray[I](h, indexType[I](), n)
}

// newOffsets returns the offsets of a matrix. Only the first is defined.
func newOffsets[I index](h *host, rows int) (backend.Array, []I) {
	a, offsets := newIndices[I](h, max(rows, rows+1)) // the sum may wrap
	offsets[0] = 0
	return a, offsets
}

// scratch returns n undefined elements, and their block for freeing them early.
func scratch[T any](h *host, n int) ([]T, *backend.Block) {
	a := h.memory.Alloc(tensor.Uint8, n*sizeOf[T]())
	return view[T](a), a.Block
}

// A csr holds the elements of a [backend.Compressed].
type csr[I index, V word] struct {
	offsets, indices []I
	values           []V
}

func (typed[I, V]) open(a backend.Compressed) csr[I, V] {
	return csr[I, V]{view[I](a.Offsets), view[I](a.Indices), view[V](a.Values)}
}

// reserve gives a, which has its offsets, room for n entries.
func (t typed[I, V]) reserve(a *backend.Compressed, dtype tensor.DType, n int) csr[I, V] {
	checkFits[I](n)
	a.Indices, a.Values = t.memory.Alloc(indexType[I](), n), t.memory.Alloc(dtype, n)
	return t.open(*a)
}

// newEntries returns room for n entries.
func (t typed[I, V]) newEntries(shape []int, dtype tensor.DType, n int) backend.Entries {
	e := backend.Entries{Shape: shape, Coords: make([]backend.Array, len(shape)), Values: t.memory.Alloc(dtype, n)}
	for axis := range shape {
		e.Coords[axis] = t.memory.Alloc(indexType[I](), n)
	}
	return e
}

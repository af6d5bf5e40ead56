package backend

import (
	"errors"
	"math/bits"
	"sync"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// An Array is a flat array in a back end's memory.
// Len may be lowered after allocation.
type Array struct {
	DType tensor.DType
	Len   int
	*Block
}

// Size returns the bytes in a's elements.
func (a Array) Size() int { return a.Len * a.DType.Size() }

// A Region is raw memory, aligned for any element: on the host or on a GPU.
type Region struct {
	Host []byte
	Addr uint64
}

// A Block is one loan of a region. Once freed it stays freed, so a stale
// holder cannot release the region's next loan.
type Block struct {
	Region
	size   int
	memory *Memory // nil once freed
	kept   bool
}

// An Allocator is the source of a back end's memory.
type Allocator interface {
	// Reserve returns a new region, or a [MemoryError] if there is no room.
	Reserve(size int) (Region, error)
	Release(Region)
}

// Memory lends out regions and caches those that come back, because fresh
// memory costs more than most operations: page faults on the host, a driver
// call and a synchronisation on a GPU. It is not safe for concurrent use,
// except for [Block.Free] and [Memory.Usage].
type Memory struct {
	// Exact turns off rounding and caching, so that a memory checker sees the
	// true bounds of every array.
	Exact bool

	source Allocator
	scope  []*Block

	mu         sync.Mutex
	cache      map[int][]Region
	cached     int
	used, peak int
	highWater  int // the most ever in use
}

// NewMemory returns a pool over source.
func NewMemory(source Allocator) *Memory {
	return &Memory{source: source, cache: map[int][]Region{}}
}

// maxArray is beyond any machine, and small enough for sizes to be added.
const maxArray = 1 << 56

// Alloc returns an array with undefined contents, or fails with a
// [MemoryError]. It lasts until the end of the scope, unless freed or kept.
func (m *Memory) Alloc(dtype tensor.DType, n int) Array {
	size := maxArray
	if uint(n) < uint(maxArray/dtype.Size()) {
		size = max(n*dtype.Size(), 1)
	}
	if !m.Exact {
		size = sizeClass(size)
	}
	region, err := m.obtain(size)
	if full, ok := errors.AsType[*MemoryError](err); ok {
		full.Need = float64(n) * float64(dtype.Size())
	}
	Check(err)
	block := &Block{Region: region, size: size, memory: m}
	m.scope = append(m.scope, block)
	return Array{dtype, n, block}
}

// sizeClass rounds size up by at most an eighth.
func sizeClass(size int) int {
	step := max(256, 1<<bits.Len(uint(size))>>4)
	return (size + step - 1) &^ (step - 1)
}

// cacheSlack is how far the cache may always grow, in bytes.
const cacheSlack = 256 << 20

func (m *Memory) obtain(size int) (region Region, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if spare := m.cache[size]; len(spare) > 0 && !m.Exact {
		region, spare[len(spare)-1] = spare[len(spare)-1], Region{}
		m.cache[size] = spare[:len(spare)-1]
		m.cached -= size
	} else {
		// Sizes that are no longer asked for must not pile up.
		if m.Exact || m.cached > 2*m.highWater+cacheSlack {
			m.trim()
		}
		if region, err = m.source.Reserve(size); err != nil && m.cached > 0 {
			m.trim()
			region, err = m.source.Reserve(size)
		}
		if err != nil {
			return Region{}, err
		}
	}
	m.used += size
	m.peak = max(m.peak, m.used)
	m.highWater = max(m.highWater, m.used)
	return region, nil
}

// Trim gives the cached regions back to their source.
func (m *Memory) Trim() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.trim()
}

func (m *Memory) trim() {
	for _, spare := range m.cache {
		for _, region := range spare {
			m.source.Release(region)
		}
	}
	clear(m.cache)
	m.cached = 0
}

// Usage returns the bytes lent out now, and the most since the last call.
func (m *Memory) Usage() (used, peak int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	used, peak, m.peak = m.used, m.peak, m.used
	return used, peak
}

// Scope runs the operation f and then frees every array that it allocated and
// did not return. If f fails, all of them are freed. Scopes do not nest.
func (m *Memory) Scope(f func() (keep []Array)) error {
	defer func() {
		for _, block := range m.scope {
			if !block.kept {
				block.Free()
			}
		}
		clear(m.scope)
		m.scope = m.scope[:0]
	}()
	return Catch(func() {
		for _, array := range f() {
			array.kept = true
		}
	})
}

// Free returns b to its pool. Freeing it again, or freeing nil, does nothing.
// Work that is already queued on a GPU may still use it.
func (b *Block) Free() {
	if b.Freed() {
		return
	}
	m := b.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cache[b.size] = append(m.cache[b.size], b.Region)
	m.cached += b.size
	m.used -= b.size
	b.Region, b.memory = Region{}, nil
}

// Freed reports whether b is no longer usable.
func (b *Block) Freed() bool { return b == nil || b.memory == nil }

// Free frees all the arrays.
func Free(arrays ...Array) {
	for _, array := range arrays {
		array.Free()
	}
}

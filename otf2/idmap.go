package otf2

import (
	"errors"
	"fmt"
	"iter"
	"sync/atomic"
	"unsafe"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
)

var (
	idMapCreate      = capi.Declare("OTF2_IdMap_Create")
	idMapFromUint64s = capi.Declare("OTF2_IdMap_CreateFromUint64Array")
	idMapFromUint32s = capi.Declare("OTF2_IdMap_CreateFromUint32Array")
	idMapFree        = capi.Declare("OTF2_IdMap_Free")
	idMapSize        = capi.Declare("OTF2_IdMap_GetSize")
	idMapMode        = capi.Declare("OTF2_IdMap_GetMode")
	idMapClear       = capi.Declare("OTF2_IdMap_Clear")
	idMapAdd         = capi.Declare("OTF2_IdMap_AddIdPair")
	idMapGlobal      = capi.Declare("OTF2_IdMap_GetGlobalId")
	idMapLookup      = capi.Declare("OTF2_IdMap_GetGlobalIdSave")
	idMapTraverse    = capi.Declare("OTF2_IdMap_Traverse")
)

// An IDMap is libotf2's map from local to global ids. A Dense one is an array
// over the ids from 0; a Sparse one is a sorted list of pairs. It serves one
// goroutine at a time, even for lookups, and holds C memory until Free.
//
// A nil or freed IDMap is the identity: it is empty, and cannot be added to.
type IDMap struct {
	shared *sharedMap // nil once freed
	mode   IDMapMode

	// Calls take their arguments from here, so that they allocate nothing.
	args   [3]uintptr
	result uint64
}

// A sharedMap is an OTF2_IdMap, with a count of the IDMap and Writers that use it.
type sharedMap struct {
	handle uintptr
	users  atomic.Int64
}

func (s *sharedMap) release() {
	if s.users.Add(-1) == 0 {
		idMapFree.Release(s.handle)
	}
}

// maxCapacity keeps libotf2's unchecked size arithmetic from overflowing. Maps may grow past it.
const maxCapacity = 1 << 28

// NewIDMap returns an empty map with room for about capacity pairs.
func NewIDMap(mode IDMapMode, capacity int) (*IDMap, error) {
	if mode != Dense && mode != Sparse {
		return nil, fmt.Errorf("otf2: invalid id map mode %d", mode)
	}
	m, err := newIDMap(idMapCreate, mode, min(max(capacity, 1), maxCapacity))
	if m == nil && err == nil {
		err = errors.New("otf2: no memory for an id map")
	}
	return m, err
}

// IDMapFromUint64s returns the map that takes i to globals[i]. It is Dense,
// unless optimize is set and fewer than half of the ids change: then it is a
// Sparse map of those. The result is nil, without error, if globals is empty,
// or if optimize is set and no id changes.
func IDMapFromUint64s(globals []uint64, optimize bool) (*IDMap, error) {
	return idMapFrom(idMapFromUint64s, globals, optimize)
}

// IDMapFromUint32s is like [IDMapFromUint64s]. The undefined id, all ones, stays all ones.
func IDMapFromUint32s(globals []uint32, optimize bool) (*IDMap, error) {
	return idMapFrom(idMapFromUint32s, globals, optimize)
}

func idMapFrom[T any](create *capi.Func, globals []T, optimize bool) (*IDMap, error) {
	if len(globals) == 0 {
		return nil, nil
	}
	return newIDMap(create, len(globals), globals, optimize)
}

func newIDMap(create *capi.Func, args ...any) (*IDMap, error) {
	if _, err := capi.Load(); err != nil {
		return nil, err
	}
	handle, err := create.Call(args...)
	if handle == 0 {
		return nil, err
	}
	m := &IDMap{shared: &sharedMap{handle: handle}}
	m.shared.users.Store(1)
	return m, idMapMode.Do(handle, &m.mode)
}

func (m *IDMap) absent() bool { return m == nil || m.shared == nil }

// Free releases the map. A Writer that was given it can still write it.
func (m *IDMap) Free() {
	if !m.absent() {
		m.shared.release()
		m.shared = nil
	}
}

// Mode returns how the map stores its pairs. A nil map, which stores none, is Sparse.
func (m *IDMap) Mode() IDMapMode {
	if m == nil {
		return Sparse
	}
	return m.mode
}

// Len returns the number of pairs.
func (m *IDMap) Len() int {
	if m.absent() {
		return 0
	}
	return idMapLen(m.shared.handle)
}

func idMapLen(handle uintptr) int {
	var n uint64
	_ = idMapSize.Do(handle, &n) // fails only for NULL
	return int(n)
}

// Clear removes all pairs and keeps the memory.
func (m *IDMap) Clear() {
	if !m.absent() {
		_ = idMapClear.Do(m.shared.handle) // fails only for NULL
	}
}

func (m *IDMap) call(f *capi.Func, a, b, c uintptr) (uintptr, error) {
	m.args = [3]uintptr{a, b, c}
	return f.Raw(m.args[:])
}

// Add maps local to global. A Dense map takes the ids 0, 1, 2... in order.
// A Sparse one takes any, overwrites repeats, and is slow unless they ascend.
func (m *IDMap) Add(local, global uint64) error {
	if m.absent() {
		return errors.New("otf2: the id map is nil or freed")
	}
	if err := capi.Status(m.call(idMapAdd, m.shared.handle, uintptr(local), uintptr(global))); err != nil {
		return fmt.Errorf("otf2: add id %d to a map of %d: %w", local, m.Len(), err)
	}
	return nil
}

// Global returns the global id of local, or local itself if the map lacks it.
func (m *IDMap) Global(local uint64) uint64 {
	if global, ok := m.find(idMapGlobal, local); ok {
		return global
	}
	return local
}

// Lookup returns the global id of local, if the map holds it.
func (m *IDMap) Lookup(local uint64) (global uint64, ok bool) { return m.find(idMapLookup, local) }

func (m *IDMap) find(f *capi.Func, local uint64) (uint64, bool) {
	if m.absent() {
		return 0, false
	}
	if code, _ := m.call(f, m.shared.handle, uintptr(local), uintptr(unsafe.Pointer(&m.result))); int32(code) != 0 {
		return 0, false
	}
	return m.result, true
}

// EmptyCall crosses into libotf2 as Add, Global and Lookup do, only to read one
// byte. Its time is the part of theirs that is not the map's.
func (m *IDMap) EmptyCall() {
	if !m.absent() {
		_, _ = m.call(idMapMode, m.shared.handle, uintptr(unsafe.Pointer(&m.result)), 0)
	}
}

// All yields the local and global id of each pair, by ascending local id, as
// they were when the loop began.
func (m *IDMap) All() iter.Seq2[uint64, uint64] {
	return func(yield func(local, global uint64) bool) {
		if m.absent() {
			return
		}
		for _, p := range idMapPairs(m.shared.handle) {
			if !yield(p.Local, p.Global) {
				return
			}
		}
	}
}

// An IDPair is an entry of a map.
type IDPair struct{ Local, Global uint64 }

func idMapPairs(handle uintptr) []IDPair {
	pairs := make([]IDPair, idMapLen(handle))
	_ = idMapTraverse.Do(handle, collectors().Pair, capi.NewSink(pairs)) // fails only for NULL
	return pairs
}

func (m IDMapMode) String() string {
	if m == Dense {
		return "dense"
	}
	return "sparse"
}

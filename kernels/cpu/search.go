package cpu

import (
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
)

// batch is how many searches advance together.
const batch = 256

// searchCost is roughly how many entries can be copied during one search.
const searchCost = 32

// searches are binary searches in one array that take their steps in turn.
// Alone, a search waits for each load and mispredicts every other branch;
// together they have no such branches, and their loads overlap.
type searches[I index] struct {
	from, to, key [batch]I
	fetched       I // keeps the loads that only fetch into cache from being dropped
}

// cachedIDs is how many ids stay in a core's own cache.
const cachedIDs = 128 << 10

// run moves from[k], for each k below n, to the first position before to[k]
// whose id is at least key[k], or else to to[k].
//
//go:noinline
func (s *searches[I]) run(ids []I, n int) {
	var active [batch]uint8
	var left [batch]I
	live := 0
	for k := range n {
		k := uint8(k)
		left[k] = s.to[k] - s.from[k]
		active[uint8(live)] = k
		live += one(left[k] > 0)
	}
	for live > 0 {
		round := active[:live]
		live = 0
		if len(ids) > cachedIDs {
			var sum I
			for _, k := range round { // the shorter the loop, the more misses are in flight
				sum += ids[widen(s.from[k]+left[k]>>1)]
			}
			s.fetched = sum
		}
		for _, k := range round {
			from, count := s.from[k], left[k]
			half := count >> 1
			below := I(one(*unchecked(ids, widen(from+half)) < s.key[k]))
			s.from[k] = from + (count-half)&-below
			left[k] = half
			active[uint8(live)] = k
			live += one(half > 0)
		}
	}
}

// locate sets slots[k] to the position of a[rows[k], cols[k]]. If that cell is
// not stored, it is the complement of the position at which it belongs.
func (a csr[I, V]) locate(slots, rows, cols []I) {
	var s searches[I]
	for len(slots) > 0 {
		n := copy(s.key[:], cols[:len(slots)])
		for k, row := range rows[:n] {
			s.from[k], s.to[k] = a.offsets[row], a.offsets[int(row)+1]
		}
		s.run(a.indices, n)
		s.settle(slots[:n], a.indices)
		slots, rows, cols = slots[n:], rows[n:], cols[n:]
	}
}

// settle writes where the searches ended, complemented if the key is not there.
//
//go:noinline
func (s *searches[I]) settle(slots, ids []I) {
	if len(ids) == 0 {
		fill(slots, ^0)
		return
	}
	for k := range slots {
		at := s.from[uint8(k)]
		found := one(at < s.to[uint8(k)]) & one(ids[min(int(at), len(ids)-1)] == s.key[uint8(k)])
		slots[k] = at ^ I(found-1)
	}
}

// fetch sets dst[k] to values[slots[k]], or to missing if the slot is negative.
//
//go:noinline
func fetch[I index, V word](dst, values []V, slots []I, missing V) {
	var found [batch]uint8
	n := 0
	for k, slot := range slots {
		dst[k] = missing
		found[uint8(n)] = uint8(k)
		n += one(slot >= 0)
	}
	for _, k := range found[:n] {
		dst[k] = values[slots[k]]
	}
}

func (t typed[I, V]) at(dst []byte, a backend.Compressed, row, col int) {
	src := t.open(a)
	start := int(src.offsets[row])
	if k, ok := slices.BinarySearch(src.indices[start:src.offsets[row+1]], I(col)); ok {
		copy(dst, cast[byte](src.values[start+k:][:1]))
	}
}

func (t typed[I, V]) sample(a backend.Compressed, rowIDs, colIDs backend.IDs) backend.Array {
	src, rows, cols := t.open(a), positions[I](t.host, rowIDs), positions[I](t.host, colIDs)
	result, dst := newArray[V](t.host, a.Values.DType, len(rows))
	t.eachCosting(len(rows), searchCost, func(from, to int) {
		var slots [batch]I
		var zero V
		for ; from < to; from += batch {
			slots := slots[:min(batch, to-from)]
			src.locate(slots, rows[from:], cols[from:])
			fetch(dst[from:], src.values, slots, zero)
		}
	})
	return result
}

func (t typed[I, V]) lookup(e backend.Entries, points []backend.IDs, fillValue []byte) backend.Array {
	keys := make([][]I, len(points))
	for axis, ids := range points {
		keys[axis] = positions[I](t.host, ids)
	}
	result, dst := newArray[V](t.host, e.Values.DType, points[0].Count)
	last := len(points) - 1
	t.eachCosting(len(dst), 4*searchCost, func(from, to int) {
		var s searches[I]
		var first [batch]I
		for ; from < to; from += batch {
			n := min(batch, to-from)
			clear(s.from[:n])
			fill(s.to[:n], I(e.Values.Len))
			// Each axis narrows the entries to those that agree with the point so far.
			for axis, coords := range e.Coords {
				copy(s.key[:n], keys[axis][from:])
				s.run(view[I](coords), n)
				if axis < last {
					copy(first[:n], s.from[:])
					add(s.key[:n], 1)
					s.run(view[I](coords), n)
					copy(s.to[:n], s.from[:])
					copy(s.from[:n], first[:])
				}
			}
			s.settle(first[:n], view[I](e.Coords[last]))
			fetch(dst[from:], view[V](e.Values), first[:n], load[V](fillValue))
		}
	})
	return result
}

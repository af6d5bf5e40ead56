package cpu

import (
	"slices"
	"sort"
	"sync/atomic"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
)

func (t typed[I, V]) assign(a backend.Compressed, rowIDs, colIDs backend.IDs, values backend.Array) backend.Compressed {
	rows, cols := positions[I](t.host, rowIDs), positions[I](t.host, colIDs)
	n, src := values.Len, t.open(a)
	slots, block := scratch[I](t.host, n)
	var missing atomic.Bool
	t.eachCosting(n, searchCost, func(from, to int) {
		for ; from < to && !missing.Load(); from += batch {
			some := slots[from:min(from+batch, to)]
			if t.locate(some, &a, rows[from:], cols[from:]); slices.Min(some) < 0 {
				missing.Store(true)
			}
		}
	})
	if missing.Load() {
		block.Free()
		points := []backend.Array{resolve[I](t.host, rowIDs), resolve[I](t.host, colIDs)}
		writes := t.sort(backend.Entries{Shape: []int{a.Rows, a.Cols}, Coords: points, Values: values}, backend.KeepLast)
		backend.Free(points...)
		return t.insert(a, writes)
	}
	// Each thread owns some of the slots, so that the last write wins.
	t.split(len(src.values), t.lanes(8*n), func(_, from, to int) {
		store(src.values[from:to], from, slots, view[V](values))
	})
	return a
}

// store writes, in order, the values whose slots lie in dst, which starts at base.
//
//go:noinline
func store[I index, V word](dst []V, base int, slots []I, values []V) {
	var owned [batch]uint8
	for len(slots) > 0 {
		size, n := min(batch, len(slots)), 0
		for k, slot := range slots[:size] {
			owned[uint8(n)] = uint8(k)
			n += one(uint(int(slot)-base) < uint(len(dst)))
		}
		for _, k := range owned[:n] {
			dst[int(slots[k])-base] = values[k]
		}
		slots, values = slots[size:], values[size:]
	}
}

// insert returns a copy of a with the canonical writes merged in.
func (t typed[I, V]) insert(a backend.Compressed, writes backend.Entries) backend.Compressed {
	src := t.open(a)
	rows, cols, values := view[I](writes.Coords[0]), view[I](writes.Coords[1]), view[V](writes.Values)
	// Write k goes before the old entry at places[k], or replaces it; added[k]
	// of the earlier writes do the former.
	layout, _, total := measure(t.host, len(rows), searchCost, func(places, added []I, from int) (count int) {
		t.locate(places, &a, rows[from:], cols[from:])
		for k, slot := range places {
			count += one(slot < 0)
			places[k], added[k] = slot^sign(slot), I(count)
		}
		return count
	})
	places, added := layout.starts, layout.offsets

	result := backend.Compressed{Rows: a.Rows, Cols: a.Cols, Canonical: true}
	result.Offsets, _ = newOffsets[I](t.host, a.Rows)
	dst := t.reserve(&result, a.Values.DType, len(src.indices)+total)
	findOffsets(t.host, dst.offsets, rows)
	t.eachCosting(len(dst.offsets), 2, func(from, to int) {
		for row := from; row < to; row++ {
			dst.offsets[row] = src.offsets[row] + added[dst.offsets[row]]
		}
	})
	t.each(len(dst.indices), func(at, to int) {
		k := sort.Search(len(places), func(k int) bool { return int(places[k]+added[k]) >= at })
		for ; at < to; k++ {
			end, from := to, at-int(added[k])
			if k < len(places) {
				end = min(to, int(places[k]+added[k]))
			}
			copy(dst.indices[at:end], src.indices[from:])
			copy(dst.values[at:end], src.values[from:])
			if end < to {
				dst.indices[end], dst.values[end] = cols[k], values[k]
			}
			at = end + 1
		}
	})
	return result
}

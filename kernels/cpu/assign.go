package cpu

import (
	"slices"
	"sort"
	"sync/atomic"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
)

func (t typed[I, V]) assign(a backend.Compressed, rows, cols backend.IDs, values backend.Array) backend.Compressed {
	if t.overwrite(a, positions[I](t.host, rows), positions[I](t.host, cols), view[V](values)) {
		return a
	}
	points := []backend.Array{resolve[I](t.host, rows), resolve[I](t.host, cols)}
	writes := t.sort(backend.Entries{Shape: []int{a.Rows, a.Cols}, Coords: points, Values: values}, backend.KeepLast)
	backend.Free(points...)
	return t.insert(a, writes)
}

// overwrite writes values to a's cells if all of those are stored, and reports whether they are.
func (t typed[I, V]) overwrite(a backend.Compressed, rows, cols []I, values []V) bool {
	slots, slotBlock := scratch[I](t.host, len(values))
	defer slotBlock.Free()
	var missing atomic.Bool
	find := func(from, to int, shift uint) {
		t.locate(&a, rows[from:to], cols[from:to], shift, func(some []I, at int) bool {
			if copy(slots[from+at:], some); slices.Min(some) < 0 {
				missing.Store(true)
			}
			return !missing.Load()
		})
	}
	order := newBanding(t.host, &a, rows)
	// The first few writes give most insertions away, before any are put in order.
	if order.reorders() {
		if find(0, min(batch, len(slots)), oneBand); missing.Load() {
			return false
		}
	}
	rows, rowBlock := toBands(order, rows)
	cols, colBlock := toBands(order, cols)
	t.eachCosting(len(slots), searchCost, func(from, to int) { find(from, to, order.shift) })
	rowBlock.Free()
	colBlock.Free()
	if missing.Load() {
		return false
	}
	values, _ = toBands(order, values)
	// Each thread owns some of the slots, so that the last write wins.
	dst := view[V](a.Values)
	t.split(len(dst), t.lanes(8*len(slots)), func(_, from, to int) { store(dst[from:to], from, slots, values) })
	return true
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
	shift := bandShift[I](t.tuning, &a, len(rows))
	// Write k goes before the old entry at places[k], or replaces it; added[k]
	// of the earlier writes do the former.
	layout, _, total := measure(t.host, len(rows), searchCost, func(places, added []I, from int) (count int) {
		t.locate(&a, rows[from:][:len(places)], cols[from:], shift, func(slots []I, at int) bool {
			count = placeWrites(places[at:], added[at:], slots, count)
			return true
		})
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

// placeWrites turns slots into places, and adds those that are not stored to count as it goes.
//
//go:noinline
func placeWrites[I index](places, added, slots []I, count int) int {
	places, added = places[:len(slots)], added[:len(slots)]
	for k, slot := range slots {
		count += one(slot < 0)
		places[k], added[k] = slot^sign(slot), I(count)
	}
	return count
}

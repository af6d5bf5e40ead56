package cpu

import (
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
)

// locate sets slots[k] to the slot of a[rows[k], cols[k]], as [searches.run] defines it.
func (t typed[I, V]) locate(slots []I, a *backend.Compressed, rows, cols []I) {
	s := searches[I]{ids: view[I](a.Indices), extent: a.Cols, cached: t.cached}
	for len(slots) > 0 {
		n := copy(s.key[:], cols[:len(slots)])
		s.inRows(view[I](a.Offsets), rows[:n])
		s.run(slots[:n])
		slots, rows, cols = slots[n:], rows[n:], cols[n:]
	}
}

// fetch sets dst[k] to values[slots[k]], or to missing if the slot is negative.
//
//go:noinline
func fetch[I index, V word](dst, values []V, slots []I, missing V) {
	dst = dst[:len(slots)]
	var found [batch]uint8
	n := 0
	for k, slot := range slots {
		dst[k] = missing
		found[uint8(n)] = uint8(k)
		n += one(slot >= 0)
	}
	for _, k := range found[:n] {
		*unchecked(dst, int(k)) = *unchecked(values, widen(*unchecked(slots, int(k))))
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
			t.locate(slots, &a, rows[from:], cols[from:])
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
		s := searches[I]{cached: t.cached}
		var first [batch]I
		for ; from < to; from += batch {
			n := min(batch, to-from)
			clear(s.from[:n])
			fill(s.count[:n], I(e.Values.Len))
			// Each axis narrows the entries to those that agree with the point so far.
			for axis, coords := range e.Coords {
				s.ids, s.extent = view[I](coords), e.Shape[axis]
				copy(s.key[:n], keys[axis][from:])
				if axis < last {
					s.narrowTo(1, n)
				} else {
					s.run(first[:n])
				}
			}
			fetch(dst[from:], view[V](e.Values), first[:n], load[V](fillValue))
		}
	})
	return result
}

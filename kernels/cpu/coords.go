package cpu

import (
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

func (t typed[I, V]) filter(e backend.Entries, ranges []backend.IDs) backend.Entries {
	shape, strides, canonical := make([]int, len(ranges)), make([]stride, len(ranges)), e.Canonical
	for axis, ids := range ranges {
		shape[axis], strides[axis] = ids.Count, newStride(ids)
		canonical = canonical && ids.Step > 0
	}
	leading, base := view[I](e.Coords[0]), 0
	n := len(leading)
	if ids := ranges[0]; e.Canonical && ids.Count > 0 {
		last := ids.Start + (ids.Count-1)*ids.Step
		base, _ = slices.BinarySearch(leading, I(min(ids.Start, last)))
		n, _ = slices.BinarySearch(leading[base:], I(max(ids.Start, last)+1))
	}

	all, _ := scratch[I](t.host, n)
	parts := t.parts(2 * n)
	before := t.tally(n, parts, func(_, from, to int) int {
		kept := all[from:to]
		kept = kept[:sieveRange(kept, leading, base+from, base+to, strides[0])]
		for axis := 1; axis < len(ranges); axis++ {
			if !ranges[axis].IsWhole() {
				kept = narrow(kept, view[I](e.Coords[axis]), strides[axis])
			}
		}
		return len(kept)
	})
	result := t.newEntries(shape, e.Values.DType, before[parts])
	result.Canonical = canonical
	t.split(n, parts, func(part, from, _ int) {
		at := before[part]
		kept := all[from:][:before[part+1]-at]
		for axis, coords := range e.Coords {
			gatherPlaces(view[I](result.Coords[axis])[at:], view[I](coords), kept, strides[axis])
		}
		gather(view[V](result.Values)[at:], view[V](e.Values), kept)
	})
	return result
}

// narrow drops the positions whose id is not in s.
//
//go:noinline
func narrow[I index](kept, ids []I, s stride) []I {
	n := 0
	for _, position := range kept {
		kept[n] = position
		n += one(s.has(int(ids[position])))
	}
	return kept[:n]
}

func (t typed[I, V]) densify(e backend.Entries, fillValue []byte) backend.Array {
	n, ok := tensor.Count(e.Shape)
	if !ok {
		n = tooMany
	}
	result, cells := newArray[V](t.host, e.Values.DType, n)
	t.each(n, func(from, to int) { tile(cast[byte](cells[from:to]), fillValue, 0) })
	values := view[V](e.Values)
	t.eachCosting(len(values), 4, func(from, to int) {
		var buffer [batch]int
		for ; from < to; from += batch {
			places := buffer[:min(batch, to-from)]
			clear(places)
			for axis, extent := range e.Shape {
				for k, coord := range view[I](e.Coords[axis])[from:][:len(places)] {
					places[k] = places[k]*extent + int(coord)
				}
			}
			for k, place := range places {
				cells[place] = values[from+k]
			}
		}
	})
	return result
}

func (t typed[I, V]) sparsify(cells backend.Array, shape []int, fillValue []byte) backend.Entries {
	differing := differ(cells, fillValue)
	eachKept := func(from, to int, body func(kept []uint8, base int)) {
		var kept [batch]uint8
		for ; from < to; from += batch {
			body(kept[:differing(&kept, from, min(from+batch, to))], from)
		}
	}
	parts := t.parts(2 * cells.Len)
	before := t.tally(cells.Len, parts, func(_, from, to int) (n int) {
		eachKept(from, to, func(kept []uint8, _ int) { n += len(kept) })
		return n
	})
	checkFits[I](before[parts])
	result := t.newEntries(shape, cells.DType, before[parts])
	result.Canonical = true
	src, dst, coords := view[V](cells), view[V](result.Values), make([][]I, len(shape))
	for axis := range coords {
		coords[axis] = view[I](result.Coords[axis])
	}
	t.split(cells.Len, parts, func(part, from, to int) {
		var point [tensor.MaxRank]int
		at, previous := before[part], 0
		eachKept(from, to, func(kept []uint8, base int) {
			for _, k := range kept {
				cell := base + int(k)
				carry := cell - previous
				for axis := len(shape) - 1; axis >= 0; axis-- {
					if point[axis], carry = point[axis]+carry, 0; point[axis] >= shape[axis] {
						point[axis], carry = point[axis]%shape[axis], point[axis]/shape[axis]
					}
					coords[axis][at] = I(point[axis])
				}
				dst[at], previous = src[cell], cell
				at++
			}
		})
	})
	return result
}

// A cellSieve lists which of the cells from..to-1 to keep, counting from the
// first, and returns their number.
type cellSieve func(kept *[batch]uint8, from, to int) int

// differ returns the sieve that keeps the cells that differ from fill.
func differ(cells backend.Array, fill []byte) cellSieve {
	switch cells.DType {
	case tensor.Int32:
		return differAs[int32](cells, fill)
	case tensor.Int64:
		return differAs[int64](cells, fill)
	case tensor.Float32:
		return differAs[float32](cells, fill)
	case tensor.Float64:
		return differAs[float64](cells, fill)
	case tensor.Complex64:
		return differInParts[float32](cells, fill)
	case tensor.Complex128:
		return differInParts[float64](cells, fill)
	default:
		return differAs[uint8](cells, fill)
	}
}

type number interface {
	uint8 | int32 | int64 | float32 | float64
}

// unequal returns 1 if x and y differ and are not both NaN, and otherwise 0.
func unequal[T number](x, y T) int {
	return one(x != y) & (one(x == x) | one(y == y)) //nolint:gocritic // only NaN differs from itself
}

func differAs[T number](cells backend.Array, fill []byte) cellSieve {
	all, background := view[T](cells), load[T](fill)
	return func(kept *[batch]uint8, from, to int) (n int) {
		for k, x := range all[from:to] {
			kept[uint8(n)] = uint8(k)
			n += unequal(x, background)
		}
		return n
	}
}

func differInParts[T number](cells backend.Array, fill []byte) cellSieve {
	all, background := view[[2]T](cells), load[[2]T](fill)
	return func(kept *[batch]uint8, from, to int) (n int) {
		for k, x := range all[from:to] {
			kept[uint8(n)] = uint8(k)
			n += unequal(x[0], background[0]) | unequal(x[1], background[1])
		}
		return n
	}
}

// sieveRange lists the positions from..to-1 whose id is in s, and counts them.
//
//go:noinline
func sieveRange[I index](kept, ids []I, from, to int, s stride) (n int) {
	for k, id := range ids[from:to] {
		kept[n] = I(from + k)
		n += one(s.has(int(id)))
	}
	return n
}

// gatherPlaces sets dst[k] to the place in s of ids[at[k]].
//
//go:noinline
func gatherPlaces[I index](dst, ids, at []I, s stride) {
	dst = dst[:len(at)]
	for k, position := range at {
		dst[k] = I(s.place(int(ids[position])))
	}
}

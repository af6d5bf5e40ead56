package cpu

import (
	"math/bits"
	"unsafe"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// sort packs each entry's coordinates into one key, and sorts by that.
func (t typed[I, V]) sort(e backend.Entries, duplicates backend.Duplicates) backend.Entries {
	if e.Canonical || e.Values.Len == 0 {
		return t.cloneCanonical(e, duplicates)
	}
	widths, total := make([]int, len(e.Shape)), 0
	for axis, extent := range e.Shape {
		widths[axis] = bits.Len(uint(extent - 1))
		total += widths[axis]
	}
	if total > 64 {
		return t.sortWide(e, widths, duplicates)
	}
	runs, release := sortByKey(t.host, view[V](e.Values), func(keys []uint64, from int, ignored uint) {
		clear(keys)
		for axis, shift := 0, total; shift > int(ignored); axis++ {
			shift -= widths[axis]
			pack(keys, view[I](e.Coords[axis])[from:], shift)
		}
	}, total, merger[V](e.Values.DType, duplicates))
	defer release()

	before := lengths(runs)
	result := t.newEntries(e.Shape, e.Values.DType, before[len(runs)])
	result.Canonical = duplicates != backend.KeepAll
	eachRecord(t.host, runs, before, func(records []record[V], at int) {
		shift := total
		for axis, coords := range result.Coords {
			shift -= widths[axis]
			unpack(view[I](coords)[at:], records, digit{uint(shift), 1<<widths[axis] - 1})
		}
		valuesOf(view[V](result.Values)[at:], records)
	})
	return result
}

func (h *host) cloneCanonical(e backend.Entries, duplicates backend.Duplicates) backend.Entries {
	result := backend.Entries{Shape: e.Shape, Values: h.Concat(e.Values), Canonical: duplicates != backend.KeepAll}
	for _, coords := range e.Coords {
		result.Coords = append(result.Coords, h.Concat(coords))
	}
	return result
}

// sortWide sorts entries whose coordinates overflow a key. It shortens keys by
// replacing them with their ranks, which keeps their order.
func (t typed[I, V]) sortWide(e backend.Entries, widths []int, duplicates backend.Duplicates) backend.Entries {
	n := e.Values.Len
	all, keys := newArray[uint64](t.host, tensor.Int64, n)
	clear(keys)
	origins, used := resolve[I](t.host, backend.Whole(n)), 0
	const room = 62 // so that the keys are coordinates themselves
	for axis, coords := range e.Coords {
		for left := widths[axis]; left > 0; {
			if used == room {
				used = rankKeys(t.host, keys, used)
			}
			size := min(left, room-used)
			left, used = left-size, used+size
			d, ids := digit{uint(left), 1<<size - 1}, view[I](coords)
			t.each(n, func(from, to int) {
				for k := from; k < to; k++ {
					keys[k] = keys[k]<<size | d.of(uint64(ids[k]))
				}
			})
		}
	}
	sortAlong := func(values backend.Array, duplicates backend.Duplicates) backend.Array {
		sorted := t.Sort(backend.Entries{Shape: []int{1 << used}, Coords: []backend.Array{all}, Values: values}, duplicates)
		sorted.Coords[0].Free()
		return sorted.Values
	}
	result := backend.Entries{Shape: e.Shape, Values: sortAlong(e.Values, duplicates), Canonical: duplicates != backend.KeepAll}
	if duplicates == backend.Sum {
		duplicates = backend.KeepLast
	}
	origins = sortAlong(origins, duplicates)
	for _, coords := range e.Coords {
		result.Coords = append(result.Coords, t.Take(coords, origins))
	}
	return result
}

// rankKeys replaces each key by the position that the first of its equals has
// when they are sorted, and returns the new width.
func rankKeys(h *host, keys []uint64, width int) int {
	origins := resolve[int64](h, backend.Whole(len(keys)))
	defer origins.Free()
	runs, release := sortByKey(h, view[uint64](origins), func(dst []uint64, from int, _ uint) { copy(dst, keys[from:]) },
		width, merger[uint64](tensor.Int64, backend.KeepAll))
	defer release()
	before := lengths(runs)
	h.deal(len(runs), h.lanes(4*len(keys)), func(_, r int) {
		run, first := runs[r], 0
		for k := range run {
			if run[k].key() != run[first].key() {
				first = k
			}
			keys[run[k].value] = uint64(before[r] + first)
		}
	})
	return bits.Len(uint(len(keys)))
}

// lengths returns the running totals of the lengths of runs, from 0.
func lengths[T any](runs [][]T) []int {
	before := make([]int, len(runs)+1)
	for r, run := range runs {
		before[r+1] = len(run)
	}
	return accumulate(before)
}

// eachRecord calls body on blocks that cover the runs, with their positions.
func eachRecord[V word](h *host, runs [][]record[V], before []int, body func(records []record[V], at int)) {
	h.eachCosting(before[len(runs)], 4, func(at, to int) {
		for r := 0; at < to; r++ {
			for end := min(to, before[r+1]); at < end; {
				n := min(blockSize, end-at)
				body(runs[r][at-before[r]:][:n], at)
				at += n
			}
		}
	})
}

//go:noinline
func pack[I index](keys []uint64, coords []I, shift int) {
	coords = coords[:len(keys)]
	for k, coord := range coords {
		keys[k] |= uint64(widen(coord)) << (shift & 63)
	}
}

//go:noinline
func unpack[I index, V word](coords []I, records []record[V], d digit) {
	coords = coords[:len(records)]
	for k := range records {
		coords[k] = I(d.of(records[k].key()))
	}
}

//go:noinline
func valuesOf[V word](values []V, records []record[V]) {
	values = values[:len(records)]
	for k := range records {
		values[k] = records[k].value
	}
}

// merger returns a function that merges the duplicates in a sorted run.
func merger[V word](dtype tensor.DType, duplicates backend.Duplicates) func([]record[V]) []record[V] {
	if duplicates == backend.KeepAll {
		return func(run []record[V]) []record[V] { return run }
	}
	combine := combiner[V](dtype, duplicates)
	return func(run []record[V]) []record[V] {
		last := 0
		for last+1 < len(run) && run[last+1].key() != run[last].key() {
			last++
		}
		for k := last + 1; k < len(run); k++ {
			if run[k].key() == run[last].key() {
				combine(&run[last].value, &run[k].value)
			} else {
				last++
				run[last] = run[k]
			}
		}
		return run[:last+1]
	}
}

// combiner returns what folds a duplicate into the entry before it.
func combiner[V word](dtype tensor.DType, duplicates backend.Duplicates) func(kept, next *V) {
	if duplicates == backend.KeepLast {
		return func(kept, next *V) { *kept = *next }
	}
	switch dtype {
	case tensor.Int32:
		return addAs[int32, V]
	case tensor.Int64:
		return addAs[int64, V]
	case tensor.Float32:
		return addAs[float32, V]
	case tensor.Float64:
		return addAs[float64, V]
	case tensor.Complex64:
		return addAs[complex64, V]
	case tensor.Complex128:
		return addAs[complex128, V]
	default:
		return func(sum, term *V) { *(*uint8)(unsafe.Pointer(sum)) |= *(*uint8)(unsafe.Pointer(term)) }
	}
}

func addAs[T int32 | int64 | float32 | float64 | complex64 | complex128, V word](sum, term *V) {
	*(*T)(unsafe.Pointer(sum)) += *(*T)(unsafe.Pointer(term))
}

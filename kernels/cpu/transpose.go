package cpu

import (
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

func (t typed[I, V]) transpose(a backend.Compressed) backend.Compressed {
	src := t.open(a)
	result := t.groupByColumn(source[I, V]{offsets: src.offsets, indices: src.indices, values: src.values}, a.Rows, a.Cols, a.Values.DType)
	result.Canonical = a.Canonical
	return result
}

// groupByColumn returns the matrix whose rows are the columns of src, each in the
// order of src. It is a counting sort, which writes to two cache lines for
// each column in use, so if those are too many it takes two steps.
func (t typed[I, V]) groupByColumn(src source[I, V], height, width int, dtype tensor.DType) backend.Compressed {
	result := backend.Compressed{Rows: width, Cols: height}
	result.Offsets, _ = newOffsets[I](t.host, width)
	n := len(src.indices)
	dst := t.reserve(&result, dtype, n)
	const perLine = 16 // entries in a cache line
	// Lines that leave a core's cache cost less while the shared one holds the whole result.
	inUse := min(n/perLine, width)
	if (inUse > 8*t.bucket || inUse > 2*t.bucket && n > 128*t.bucket) && scattered(src.indices) {
		if tensor.IndexType(height, width) == tensor.Int32 {
			transposeInBands[int32](t, dst, src)
		} else {
			transposeInBands[I](t, dst, src)
		}
		return result
	}
	lanes := min(t.lanes(2*n), 1+2*n/(width+1)) // each has a cursor for every column
	cursors, block := tabulate(t.host, dst.offsets, 0, lanes, src.counter(lanes, 0))
	defer block.Free()
	const shortRow = 6 // below this, work for each row and column outweighs sharing
	if lanes > 1 && n > shortRow*max(height, width) && seams(cursors)*4*perLine > n {
		if lanes == 2 {
			t.scatterByPlaces(dst, src, cursors)
		} else {
			t.scatterByColumns(dst, src, cursors[0], lanes)
		}
		return result
	}
	t.run(lanes, func(lane int) {
		switch c := src.share(lanes, lane); {
		case src.offsets == nil:
			scatterEntries(dst.indices, dst.values, cursors[lane], src.rows[c.from:], src.indices[c.from:c.to], src.values[c.from:])
		case n < loopedRow*height:
			scatterShortRows(dst, src, cursors[lane], c)
		default:
			scatterRows(dst.indices, dst.values, cursors[lane], src.offsets, src.indices, src.values, c)
		}
	})
	return result
}

// seams estimates in how many places one lane's entries of a column would
// follow another's. Cores fight over the cache line at each.
func seams[I index](cursors [][]I) (total int) {
	const samples = 128
	cols := len(cursors[0])
	step := cols/samples | 1
	for col := 0; col+1 < cols; col += step {
		for lane, end := len(cursors)-1, cursors[0][col+1]; lane > 0; lane-- {
			start := cursors[lane][col]
			total += step * one(cursors[0][col] < start && start < end)
			end = start
		}
	}
	return total
}

// scatterByPlaces finds every entry's place before it moves any. The stores then wait
// for no cursor, so more of them wait for the other core's cache lines at once.
func (t typed[I, V]) scatterByPlaces(dst csr[I, V], src source[I, V], cursors [][]I) {
	places, block := scratch[I](t.host, len(src.indices))
	defer block.Free()
	placed, lanes := src, len(cursors)
	placed.indices = places
	t.run(lanes, func(lane int) {
		c := src.share(lanes, lane)
		takePlaces(places[c.from:], cursors[lane], src.indices[c.from:c.to])
		placed.eachBlock(lanes, lane, func(rows, places []I, values []V) {
			scatterPlaced(dst.indices, dst.values, rows, places, values)
		})
	})
}

// scatterByColumns gives each lane some columns, which it sieves from all the
// entries. Among many lanes, reading them all costs less than sharing what is written.
func (t typed[I, V]) scatterByColumns(dst csr[I, V], src source[I, V], cursors []I, lanes int) {
	bounds := make([]int, lanes+1)
	for lane := range lanes {
		from, _ := share(len(src.indices), lanes, lane)
		bounds[lane], _ = slices.BinarySearch(cursors, I(from))
	}
	bounds[lanes] = len(cursors)
	t.run(lanes, func(lane int) {
		first, end := bounds[lane], bounds[lane+1]
		copy(dst.offsets[first+1:], cursors[first:end])
		s := sifter[I]{columnMap: newRangeMap[I](backend.IDs{Start: first, Count: end - first, Step: 1})}
		src.eachBlock(1, 0, func(rows, cols []I, values []V) {
			s.sift(cols)
			scatterListed(dst.indices, dst.values, dst.offsets[1:], rows, cols, values, s.positions())
		})
	})
}

// scattered estimates, from a few windows, whether most ids are far from those
// just before them. In banded matrices and most meshes they are not.
func scattered[I index](ids []I) bool {
	const windows, window, flagBits, near = 8, 2048, 14, 4
	seen, fresh := 0, 0
	for w := range windows {
		from, to := share(len(ids), windows, w)
		var flags [1 << flagBits]uint8
		for _, id := range ids[from:min(from+window, to)] {
			flag := &flags[hash(widen(id/near))>>(64-flagBits)]
			seen, fresh, *flag = seen+1, fresh+1-int(*flag), 1
		}
	}
	return 2*fresh > seen
}

//go:noinline
func countColumns[I index](counts, cols []I, shift uint) {
	count := func(col I) { *unchecked(counts, widen(col)>>(shift&63))++ }
	for ; len(cols) >= 4; cols = cols[4:] {
		count(cols[0])
		count(cols[1])
		count(cols[2])
		count(cols[3])
	}
	for _, col := range cols {
		count(col)
	}
}

//go:noinline
func scatterEntries[I index, V word](indices []I, values []V, cursors, rows, cols []I, src []V) {
	rows, src = rows[:len(cols)], src[:len(cols)]
	for k, col := range cols {
		cursor := unchecked(cursors, widen(col))
		at := widen(*cursor)
		*cursor = I(at + 1)
		*unchecked(indices, at), *unchecked(values, at) = rows[k], src[k]
	}
}

//go:noinline
func takePlaces[I index](places, cursors, cols []I) {
	places = places[:len(cols)]
	for k, col := range cols {
		cursor := unchecked(cursors, widen(col))
		at := *cursor
		places[k], *cursor = at, at+1
	}
}

//go:noinline
func scatterPlaced[I index, V word](indices []I, values []V, rows, places []I, src []V) {
	rows, src = rows[:len(places)], src[:len(places)]
	for k, at := range places {
		*unchecked(indices, widen(at)), *unchecked(values, widen(at)) = rows[k], src[k]
	}
}

// scatterListed is [scatterEntries] for the entries at some valid positions.
//
//go:noinline
func scatterListed[I index, V word](indices []I, values []V, cursors, rows, cols []I, src []V, list []uint16) {
	for _, position := range list {
		k := int(position)
		cursor := unchecked(cursors, widen(*unchecked(cols, k)))
		at := widen(*cursor)
		*cursor = I(at + 1)
		*unchecked(indices, at), *unchecked(values, at) = *unchecked(rows, k), *unchecked(src, k)
	}
}

package cpu

import (
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
)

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

// scatterAroundSeams moves the entries to their columns where seams would be many.
func (t typed[I, V]) scatterAroundSeams(dst csr[I, V], src source[I, V], cursors [][]I) {
	switch lanes := len(cursors); {
	case lanes > 2:
		t.scatterByColumns(dst, src, cursors[0], lanes)
	case src.ascending && sizeOf[pair[I, V]]() <= widestPair:
		t.scatterFromEnds(dst, src, cursors[0])
	default:
		t.scatterByPlaces(dst, src, cursors)
	}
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

// scatterListed moves the entries at some valid positions to their columns' cursors.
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

package cpu

import "slices"

// A pair is an entry of a column. Pairs keep one cache line in use where two arrays keep two.
type pair[I index, V word] struct {
	row   I
	value V
}

// widestPair is the size in bytes up to which that saves more than [unzip] costs.
const widestPair = 8

// scatterFromEnds is for two lanes and rows that ascend. One lane takes the low columns from the
// front of each row, and the other the rest from its back. Neither touches what the other
// writes, so it matters little whether their cores share a cache.
func (t typed[I, V]) scatterFromEnds(dst csr[I, V], src source[I, V], starts []I) {
	n, cols := len(src.indices), len(starts)
	middle, _ := slices.BinarySearch(starts[:cols-1], I(n/2))
	pairs, pairBlock := scratch[pair[I, V]](t.host, n)
	defer pairBlock.Free()
	tables, tableBlock := scratch[I](t.host, 2*cols)
	defer tableBlock.Free()
	bounds, places := [...]int{0, middle, cols}, [...]I{0, starts[middle], I(n)}
	t.run(2, func(lane int) {
		first, end, from, to := bounds[lane], bounds[lane+1], places[lane], places[lane+1]
		// A core that mispredicts the end of its part of a row fetches a cursor of the
		// other part, and the place it points to. So those are its own as well.
		cursors := shareOf(tables, 2, lane)
		fill(cursors, from+(to-from)/2)
		copy(cursors[first:end], starts[first:])
		if lane == 0 {
			scatterFronts(pairs, cursors, src.offsets, src.indices, src.values, I(middle))
		} else {
			scatterBacks(pairs, cursors, src.offsets, src.indices, src.values, I(middle))
		}
		copy(dst.offsets[first+1:], cursors[first:end])
		unzip(dst.indices[from:], dst.values[from:], pairs[from:to])
	})
}

//go:noinline
func scatterFronts[I index, V word](pairs []pair[I, V], cursors, offsets, cols []I, values []V, middle I) {
	for row := range len(offsets) - 1 {
		for k, end := widen(*unchecked(offsets, row)), widen(*unchecked(offsets, row+1)); k < end; k++ {
			col := *unchecked(cols, k)
			if col >= middle {
				break
			}
			cursor := unchecked(cursors, widen(col))
			at := widen(*cursor)
			*cursor = I(at + 1)
			*unchecked(pairs, at) = pair[I, V]{I(row), *unchecked(values, k)}
		}
	}
}

//go:noinline
func scatterBacks[I index, V word](pairs []pair[I, V], cursors, offsets, cols []I, values []V, middle I) {
	for row := range len(offsets) - 1 {
		for k, start := widen(*unchecked(offsets, row+1))-1, widen(*unchecked(offsets, row)); k >= start; k-- {
			col := *unchecked(cols, k)
			if col < middle {
				break
			}
			cursor := unchecked(cursors, widen(col))
			at := widen(*cursor)
			*cursor = I(at + 1)
			*unchecked(pairs, at) = pair[I, V]{I(row), *unchecked(values, k)}
		}
	}
}

//go:noinline
func unzip[I index, V word](rows []I, values []V, pairs []pair[I, V]) {
	rows, values = rows[:len(pairs)], values[:len(pairs)]
	for k, p := range pairs {
		rows[k], values[k] = p.row, p.value
	}
}

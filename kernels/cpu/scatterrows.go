package cpu

// loopedRow is the mean length from which a row outweighs the misprediction at its end.
const loopedRow = 8

// scatterRows is [scatterEntries] for a stretch of compressed rows.
//
//go:noinline
func scatterRows[I index, V word](indices []I, values []V, cursors, offsets, cols []I, src []V, c stretch) {
	for row, k := c.row, c.from; k < c.to; row++ {
		for end := min(widen(*unchecked(offsets, row+1)), c.to); k < end; k++ {
			cursor := unchecked(cursors, widen(*unchecked(cols, k)))
			at := widen(*cursor)
			*cursor = I(at + 1)
			*unchecked(indices, at), *unchecked(values, at) = I(row), *unchecked(src, k)
		}
	}
}

// scatterShortRows is [scatterRows] without a branch for each row. It notes
// only where the row changes, and counts along as it goes.
func scatterShortRows[I index, V word](dst csr[I, V], src source[I, V], cursors []I, whole stretch) {
	var steps [blockSize + 1]I // a row may end with the block
	for c := range blocks(src.offsets, whole, blockSize) {
		clear(steps[:c.to-c.from])
		markSteps(steps[:], src.offsets[c.row+1:c.endRow+1], c.from)
		scatterStepping(dst.indices, dst.values, cursors, steps[:], src.indices[c.from:c.to], src.values[c.from:], I(c.row))
	}
}

// markSteps counts the rows that end at each position from base on.
//
//go:noinline
func markSteps[I index](steps, ends []I, base int) {
	mark := func(end I) { *unchecked(steps, widen(end)-base)++ }
	for ; len(ends) >= 4; ends = ends[4:] {
		if ends[0] == ends[3] { // the steps of empty rows would each wait for the last
			*unchecked(steps, widen(ends[0])-base) += 4
			continue
		}
		mark(ends[0])
		mark(ends[1])
		mark(ends[2])
		mark(ends[3])
	}
	for _, end := range ends {
		mark(end)
	}
}

//go:noinline
func scatterStepping[I index, V word](indices []I, values []V, cursors, steps, cols []I, src []V, row I) {
	steps, src = steps[:len(cols)], src[:len(cols)]
	for k, col := range cols {
		row += steps[k]
		cursor := unchecked(cursors, widen(col))
		at := widen(*cursor)
		*cursor = I(at + 1)
		*unchecked(indices, at), *unchecked(values, at) = row, src[k]
	}
}

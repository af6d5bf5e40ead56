package cpu

// loopedRow is the mean length from which a row outweighs the misprediction at its end.
const loopedRow = 8

// scatterStretch moves some entries to their columns' cursors, and advances those.
//
// Once nearby entries have shared a column, the processor holds back each load of a cursor until
// it knows where all earlier stores go. So the loops below stay a place ahead: they are given the
// first entry's, take one for the column after each entry before they store it, and return the last.
func scatterStretch[I index, V word](dst csr[I, V], src source[I, V], cursors []I, c stretch) {
	if c.from == c.to {
		return
	}
	first, nextCols := &cursors[src.indices[c.from]], src.indices[1:]
	at := int(*first)
	*first++
	c.to--
	c.endRow = src.rowOf(c.to)
	switch {
	case src.offsets == nil:
		at = scatterEntries(dst.indices, dst.values, cursors, src.rows[c.from:], nextCols[c.from:c.to], src.values[c.from:], at)
	case len(src.indices) < loopedRow*(len(src.offsets)-1):
		// In place of a branch for each row, note where the row changes and count along.
		var steps [blockSize + 1]I // a row may end with the block
		for c := range blocks(src.offsets, c, blockSize) {
			clear(steps[:c.to-c.from])
			markSteps(steps[:], src.offsets[c.row+1:c.endRow+1], c.from)
			at = scatterStepping(dst.indices, dst.values, cursors, steps[:], nextCols[c.from:c.to], src.values[c.from:], I(c.row), at)
		}
	default:
		at = scatterRows(dst.indices, dst.values, cursors, src.offsets, nextCols[:c.to], src.values, c.row, c.from, at)
	}
	dst.indices[at], dst.values[at] = I(c.endRow), src.values[c.to]
}

//go:noinline
func scatterEntries[I index, V word](indices []I, values []V, cursors, rows, nextCols []I, src []V, at int) int {
	for k, col := range nextCols {
		cursor := unchecked(cursors, widen(col))
		next := widen(*cursor)
		*cursor = I(next + 1)
		*unchecked(indices, at), *unchecked(values, at), at = *unchecked(rows, k), *unchecked(src, k), next
	}
	return at
}

//go:noinline
func scatterRows[I index, V word](indices []I, values []V, cursors, offsets, nextCols []I, src []V, row, k, at int) int {
	for ; k < len(nextCols); row++ {
		for end := min(widen(*unchecked(offsets, row+1)), len(nextCols)); k < end; k++ {
			cursor := unchecked(cursors, widen(*unchecked(nextCols, k)))
			next := widen(*cursor)
			*cursor = I(next + 1)
			*unchecked(indices, at), *unchecked(values, at), at = I(row), *unchecked(src, k), next
		}
	}
	return at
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
func scatterStepping[I index, V word](indices []I, values []V, cursors, steps, nextCols []I, src []V, row I, at int) int {
	for k, col := range nextCols {
		row += *unchecked(steps, k)
		cursor := unchecked(cursors, widen(col))
		next := widen(*cursor)
		*cursor = I(next + 1)
		*unchecked(indices, at), *unchecked(values, at), at = row, *unchecked(src, k), next
	}
	return at
}

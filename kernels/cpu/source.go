package cpu

// A source is a sequence of entries, whose rows are given by offsets or else one by one.
type source[I index, V word] struct {
	offsets, rows, indices []I
	values                 []V
	ascending              bool // there are offsets, and each row is known to be in order
}

// share returns a lane's stretch of the entries.
func (s source[I, V]) share(lanes, lane int) (c stretch) {
	if s.offsets != nil {
		return cut(s.offsets, lanes, lane)
	}
	c.from, c.to = share(len(s.indices), lanes, lane)
	return c
}

// rowOf returns the row of the entry at a position.
func (s source[I, V]) rowOf(k int) int {
	if s.offsets == nil {
		return int(s.rows[k])
	}
	return firstFrom(s.offsets, k+1) - 1
}

// counter returns what counts a lane's entries in bins of 1<<shift columns.
func (s source[I, V]) counter(lanes int, shift uint) func(lane int, counts []I) {
	return func(lane int, counts []I) {
		c := s.share(lanes, lane)
		countColumns(counts, s.indices[c.from:c.to], shift)
	}
}

// eachBlock calls body on a lane's entries, a block at a time.
func (s source[I, V]) eachBlock(lanes, lane int, body func(rows, cols []I, values []V)) {
	whole := s.share(lanes, lane)
	if s.offsets == nil {
		for from := whole.from; from < whole.to; from += blockSize {
			to := min(from+blockSize, whole.to)
			body(s.rows[from:to], s.indices[from:to], s.values[from:to])
		}
		return
	}
	rows := make([]I, min(blockSize, whole.to-whole.from))
	for c := range blocks(s.offsets, whole, blockSize) {
		numberRows(rows, s.offsets, c)
		body(rows, s.indices[c.from:c.to], s.values[c.from:c.to])
	}
}

package cpu

import "github.com/sparsetrace/sparsetrace/kernels/internal/backend"

func (t typed[I, V]) transpose(a backend.Compressed) backend.Compressed {
	result := backend.Compressed{Rows: a.Cols, Cols: a.Rows, Canonical: a.Canonical}
	result.Offsets, _ = newOffsets[I](t.host, a.Cols)
	src := t.open(a)
	n := len(src.indices)
	dst := t.reserve(&result, a.Values.DType, n)
	lanes := min(t.lanes(4*n), 1+n/max(a.Cols, 1))
	distribute(t.host, dst.offsets, 0, lanes, func(lane int, counts []I) {
		c := cut(src.offsets, lanes, lane)
		for _, col := range src.indices[c.from:c.to] {
			counts[col]++
		}
	}, func(lane int, cursors []I) {
		c := cut(src.offsets, lanes, lane)
		for row, at := c.row, c.from; at < c.to; row++ {
			for end := min(int(src.offsets[row+1]), c.to); at < end; at++ {
				to := cursors[src.indices[at]]
				cursors[src.indices[at]]++
				dst.indices[to], dst.values[to] = I(row), src.values[at]
			}
		}
	})
	return result
}

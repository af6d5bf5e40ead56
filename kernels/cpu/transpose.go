package cpu

import (
	"math/bits"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
)

// transpose is a counting sort by column. That writes to two cache lines for
// each column in use, so if those are too many it takes two steps.
func (t typed[I, V]) transpose(a backend.Compressed) backend.Compressed {
	result := backend.Compressed{Rows: a.Cols, Cols: a.Rows, Canonical: a.Canonical}
	result.Offsets, _ = newOffsets[I](t.host, a.Cols)
	src := t.open(a)
	n := len(src.indices)
	dst := t.reserve(&result, a.Values.DType, n)
	const perLine = 16
	if min(n/perLine, a.Cols) > 8*t.bucket && scattered(src.indices) {
		t.transposeInBands(dst, src)
		return result
	}
	lanes := min(t.lanes(4*n), 1+2*n/(a.Cols+1)) // each has a cursor for every column
	src.distribute(t.host, dst.offsets, lanes, 0, func(cursors, rows, cols []I, values []V) {
		scatterEntries(dst.indices, dst.values, cursors, rows, cols, values)
	})
	return result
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
			flag := &flags[hash(id/near)>>(64-flagBits)]
			seen, fresh, *flag = seen+1, fresh+1-int(*flag), 1
		}
	}
	return 2*fresh > seen
}

// distribute sorts a's entries into bins of 1<<shift columns, as the function
// [distribute] does. It hands them to scatter a block at a time.
func (a csr[I, V]) distribute(h *host, bounds []I, lanes int, shift uint, scatter func(cursors, rows, cols []I, values []V)) {
	distribute(h, bounds, 0, lanes, func(lane int, counts []I) {
		c := cut(a.offsets, lanes, lane)
		countColumns(counts, a.indices[c.from:c.to], shift)
	}, func(lane int, cursors []I) {
		whole := cut(a.offsets, lanes, lane)
		rows := make([]I, min(blockSize, whole.to-whole.from))
		for c := range blocks(a.offsets, whole, blockSize) {
			numberRows(rows, a.offsets, c)
			scatter(cursors, rows, a.indices[c.from:c.to], a.values[c.from:c.to])
		}
	})
}

// A triplet is an entry in a band of columns, which it counts from the first.
type triplet[I index, V word] struct {
	row, col I
	value    V
}

// transposeInBands sorts entries into bands of columns, and then each band
// within a core's cache.
func (t typed[I, V]) transposeInBands(dst, src csr[I, V]) {
	n, cols := len(src.indices), len(dst.offsets)-1
	lanes := t.lanes(4 * n)
	shift := uint(max(0, bits.Len(uint(cols-1))-t.fanOut(max(n, cols), lanes)))
	bands := (cols-1)>>shift + 1
	bounds := make([]I, bands+1)
	triplets, block := scratch[triplet[I, V]](t.host, n)
	defer block.Free()
	src.distribute(t.host, bounds, lanes, shift, func(cursors, rows, cols []I, values []V) {
		scatterToBands(triplets, cursors, rows, cols, values, shift)
	})

	open := func(b int) (band []triplet[I, V], offsets []I, heavy bool) {
		band = triplets[bounds[b]:bounds[b+1]]
		return band, dst.offsets[b<<shift : min((b+1)<<shift, cols)+1], len(band) > n/(2*lanes)
	}
	t.deal(bands, lanes, func(_, b int) {
		band, offsets, heavy := open(b)
		if heavy {
			return
		}
		cursors := offsets[1:]
		clear(cursors)
		countTriplets(cursors, band)
		startsOf(cursors, bounds[b])
		// Lines come into cache much faster in order than as they are hit.
		clear(dst.indices[bounds[b]:bounds[b+1]])
		clear(dst.values[bounds[b]:bounds[b+1]])
		scatterTriplets(dst.indices, dst.values, cursors, band)
	})
	for b := range bands {
		if band, offsets, heavy := open(b); heavy {
			distribute(t.host, offsets, int(bounds[b]), lanes, func(lane int, counts []I) {
				countTriplets(counts, shareOf(band, lanes, lane))
			}, func(lane int, cursors []I) {
				scatterTriplets(dst.indices, dst.values, cursors, shareOf(band, lanes, lane))
			})
		}
	}
}

//go:noinline
func countColumns[I index](counts, cols []I, shift uint) {
	for _, col := range cols {
		counts[widen(col)>>(shift&63)]++
	}
}

//go:noinline
func scatterEntries[I index, V word](indices []I, values []V, cursors, rows, cols []I, src []V) {
	values, rows, src = values[:len(indices)], rows[:len(cols)], src[:len(cols)]
	for k, col := range cols {
		cursor := &cursors[widen(col)]
		at := widen(*cursor)
		*cursor = I(at + 1)
		indices[at], values[at] = rows[k], src[k]
	}
}

//go:noinline
func scatterToBands[I index, V word](dst []triplet[I, V], cursors, rows, cols []I, values []V, shift uint) {
	rows, values = rows[:len(cols)], values[:len(cols)]
	mask := I(1)<<shift - 1
	for k, col := range cols {
		cursor := &cursors[widen(col)>>(shift&63)]
		at := widen(*cursor)
		*cursor = I(at + 1)
		r := &dst[at]
		r.row, r.col, r.value = rows[k], col&mask, values[k]
	}
}

//go:noinline
func countTriplets[I index, V word](counts []I, band []triplet[I, V]) {
	for k := range band {
		counts[widen(band[k].col)]++
	}
}

//go:noinline
func scatterTriplets[I index, V word](indices []I, values []V, cursors []I, band []triplet[I, V]) {
	values = values[:len(indices)]
	for k := range band {
		r := &band[k]
		cursor := &cursors[widen(r.col)]
		at := widen(*cursor)
		*cursor = I(at + 1)
		indices[at], values[at] = r.row, r.value
	}
}

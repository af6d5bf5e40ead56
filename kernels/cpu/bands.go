package cpu

import (
	"math/bits"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
)

// Memory is read much faster in order than at random. So where points are many, they are
// grouped by bands of rows, and each band is read into cache once before it is searched.

// oneBand is the shift that puts all rows in one band.
const oneBand = 63

// bandShift returns the logarithm of the number of rows in a band of a, for so many points.
func bandShift[I index](t tuning, a *backend.Compressed, points int) uint {
	if a.Indices.Len <= 4*t.cached || !worthStreaming[I](a.Indices.Len, points) {
		return oneBand
	}
	return uint(max(0, bits.Len(uint(a.Rows-1))-t.fanOut(a.Indices.Len, 1)))
}

// worthStreaming reports whether reading so many ids in order costs less than the
// misses of so many searches.
func worthStreaming[I index](ids, points int) bool {
	const linesPerMiss = 4
	return ids*sizeOf[I]() <= points*linesPerMiss*cacheLine
}

// A banding is a stable order of points by their bands.
type banding[I index] struct {
	*host
	rows   []I
	shift  uint
	starts [][]I // by lane and band; nil if the points keep their order
}

// newBanding orders the points in the given rows of a, if that pays.
func newBanding[I index](h *host, a *backend.Compressed, rows []I) banding[I] {
	b := banding[I]{host: h, rows: rows, shift: oneBand}
	if fits[I](len(rows)) {
		b.shift = bandShift[I](h.tuning, a, len(rows))
	}
	if b.shift == oneBand || slices.IsSorted(rows) {
		return b
	}
	lanes, shift := h.lanes(4*len(rows)), b.shift
	b.starts, _ = tabulate(h, make([]I, (a.Rows-1)>>shift+2), 0, lanes, func(lane int, counts []I) {
		countColumns(counts, shareOf(rows, lanes, lane), shift)
	})
	return b
}

func (b banding[I]) reorders() bool { return b.starts != nil }

func (b banding[I]) eachLane(body func(cursors []I, from, to int)) {
	b.split(len(b.rows), len(b.starts), func(lane, from, to int) { body(slices.Clone(b.starts[lane]), from, to) })
}

// toBands returns an element for each point in b's order, and the block of any copy.
func toBands[I index, T any](b banding[I], src []T) ([]T, *backend.Block) {
	if !b.reorders() {
		return src, nil
	}
	dst, block := scratch[T](b.host, len(src))
	b.eachLane(func(cursors []I, from, to int) { scatterByBand(dst, src[from:to], b.rows[from:to], cursors, b.shift) })
	return dst, block
}

// fromBands fills dst with what compute writes in b's order.
func fromBands[I index, T any](b banding[I], dst []T, compute func(ordered []T)) {
	if !b.reorders() {
		compute(dst)
		return
	}
	src, _ := scratch[T](b.host, len(dst))
	compute(src)
	b.eachLane(func(cursors []I, from, to int) { gatherByBand(dst[from:to], src, b.rows[from:to], cursors, b.shift) })
}

//go:noinline
func scatterByBand[I index, T any](dst, src []T, rows, cursors []I, shift uint) {
	src = src[:len(rows)]
	for k, row := range rows {
		cursor := unchecked(cursors, widen(row)>>(shift&63))
		at := widen(*cursor)
		*cursor = I(at + 1)
		*unchecked(dst, at) = src[k]
	}
}

//go:noinline
func gatherByBand[I index, T any](dst, src []T, rows, cursors []I, shift uint) {
	dst = dst[:len(rows)]
	for k, row := range rows {
		cursor := unchecked(cursors, widen(row)>>(shift&63))
		at := widen(*cursor)
		*cursor = I(at + 1)
		dst[k] = *unchecked(src, at)
	}
}

// stream reads ids into cache. It returns a sum, so that the loads are not dropped.
//
//go:noinline
func stream[I index](ids []I) (sum I) {
	for k := 0; k < len(ids); k += cacheLine / sizeOf[I]() {
		sum += ids[k]
	}
	return sum
}

package cpu

import (
	"math/bits"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
)

// distribute is a stable counting sort on several lanes, each of which holds
// the next share of the items. First count adds up a lane's items by bin. Then
// scatter moves each to its bin's cursor, and advances that. The first bin
// starts at base, and bin b ends at bounds[b+1]; bounds[0] is left alone.
func distribute[I index](h *host, bounds []I, base, lanes int, count, scatter func(lane int, bins []I)) {
	cursors, block := tabulate(h, bounds, base, lanes, count)
	defer block.Free()
	h.run(lanes, func(lane int) { scatter(lane, cursors[lane]) })
}

// tabulate is the first half of [distribute]. It returns the lanes' cursors,
// and the block to free when they have been used.
func tabulate[I index](h *host, bounds []I, base, lanes int, count func(lane int, bins []I)) ([][]I, *backend.Block) {
	bins := len(bounds) - 1
	pitch := bins + 32 // keeps lanes off each other's cache lines
	spare, block := scratch[I](h, (lanes-1)*pitch)
	tables := make([][]I, lanes)
	for lane := range lanes - 1 {
		tables[lane] = spare[lane*pitch:][:bins]
	}
	tables[lanes-1] = bounds[1:] // the last lane's cursors stop at the ends of the bins
	h.run(lanes, func(lane int) {
		clear(tables[lane])
		count(lane, tables[lane])
	})
	parts, before := h.parts(bins*lanes/2), []int{0}
	if parts > 1 {
		before = h.tally(bins, parts, func(_, from, to int) (total int) {
			for _, table := range tables {
				for _, n := range table[from:to] {
					total += int(n)
				}
			}
			return total
		})
	}
	h.split(bins, parts, func(part, from, to int) { interleave(tables, from, to, I(base+before[part])) })
	return tables, block
}

// interleave replaces the lanes' counts of some bins by where they start.
//
//go:noinline
func interleave[I index](tables [][]I, from, to int, at I) {
	if len(tables) == 1 {
		startsOf(tables[0][from:to], at)
		return
	}
	for bin := from; bin < to; bin++ {
		for _, table := range tables {
			table[bin], at = at, at+table[bin]
		}
	}
}

// fanOut returns by how many bits to split n items, so that the buckets fit in
// cache and keep the lanes busy.
func (t tuning) fanOut(n, lanes int) int {
	const widest = 10 // beyond this, the ends of the buckets do not fit in cache
	return min(widest, bits.Len(uint(max(n/t.bucket, 2*partsPerThread*lanes)-1)))
}

// startsOf replaces the sizes of bins by where they start.
func startsOf[I index](bins []I, at I) {
	for b, n := range bins {
		bins[b], at = at, at+n
	}
}

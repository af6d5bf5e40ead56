package cpu

import (
	"math/bits"
	"sort"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
)

// compress groups the entries by column and then by row, which leaves each row sorted.
func (t typed[I, V]) compress(e backend.Entries, duplicates backend.Duplicates) backend.Compressed {
	src := source[I, V]{rows: view[I](e.Coords[0]), indices: view[I](e.Coords[1]), values: view[V](e.Values)}
	if e.Canonical || !t.worthGrouping(src, e.Shape[1]) {
		return t.compressSorted(t.sort(e, duplicates))
	}
	// Threads would trade half of the entries between the sorts. Where they share
	// no cache, that takes longer than one of them needs for a small matrix.
	if len(src.indices) <= 16*t.bucket {
		t.host = t.alone()
	}
	columns := t.groupByColumn(src, e.Shape[0], e.Shape[1], e.Values.DType)
	a := t.transpose(columns)
	backend.Free(columns.Arrays()...)
	if duplicates != backend.KeepAll {
		a = t.mergeDuplicates(a, combiner[V](e.Values.DType, duplicates))
		a.Canonical = true
	}
	return a
}

// worthGrouping reports whether two counting sorts cost less than one sort by keys. They need
// a table over the columns, and lose the order of entries that already come row by row.
func (t typed[I, V]) worthGrouping(src source[I, V], width int) bool {
	n := len(src.indices)
	if n == 0 || !fits[I](n) || width > n/2+min(2*n, 8*t.bucket) {
		return false
	}
	return n <= 128*t.bucket || scattered(src.rows) || !scattered(src.indices)
}

// compressSorted takes over the arrays of e.
func (t typed[I, V]) compressSorted(e backend.Entries) backend.Compressed {
	offsets, _ := newOffsets[I](t.host, e.Shape[0])
	findOffsets(t.host, view[I](offsets), view[I](e.Coords[0]))
	e.Coords[0].Free()
	return backend.Compressed{
		Rows: e.Shape[0], Cols: e.Shape[1],
		Offsets: offsets, Indices: e.Coords[1], Values: e.Values,
		Canonical: e.Canonical,
	}
}

// mergeDuplicates takes over a, whose rows are sorted, and combines the entries of each cell.
func (t typed[I, V]) mergeDuplicates(a backend.Compressed, combine func(kept, next *V)) backend.Compressed {
	src := t.open(a)
	n := len(src.indices)
	// A bit for the first entry of each cell, and one for the end.
	firsts, block := scratch[uint64](t.host, n/64+1)
	defer block.Free()
	parts := t.parts(steps(src.offsets))
	rowBounds := make([]int, parts+1) // the rows that start in each part's words
	for part := range parts {
		from, _ := share(len(firsts), parts, part)
		rowBounds[part] = firstFrom(src.offsets, 64*from)
	}
	rowBounds[parts] = len(src.offsets)
	before := t.tally(len(firsts), parts, func(part, from, to int) int {
		return markFirsts(firsts, from, to, src.indices, src.offsets[rowBounds[part]:rowBounds[part+1]])
	})
	if before[parts]-1 == n {
		return a
	}

	defer backend.Free(a.Indices, a.Values)
	dst := t.reserve(&a, a.Values.DType, before[parts]-1)
	t.split(len(firsts), parts, func(part, from, to int) {
		at, starts := before[part], dst.offsets[rowBounds[part]:rowBounds[part+1]]
		for w := from; w < to; w++ {
			for ; len(starts) > 0 && int(starts[0])/64 == w; starts = starts[1:] {
				starts[0] = I(at + bits.OnesCount64(firsts[w]&(1<<(starts[0]&63)-1)))
			}
			for left := firsts[w]; left != 0 && at < len(dst.indices); left &= left - 1 {
				k := 64*w + bits.TrailingZeros64(left)
				dst.indices[at], dst.values[at] = src.indices[k], src.values[k]
				for k++; firsts[k>>6]>>(k&63)&1 == 0; k++ {
					combine(&dst.values[at], &src.values[k])
				}
				at++
			}
		}
	})
	return a
}

// markFirsts fills the words from..to-1 with a bit for each position whose id differs from
// the one before, or which is among the starts. It returns how many bits are set.
//
//go:noinline
func markFirsts[I index](words []uint64, from, to int, ids, starts []I) (count int) {
	var previous I
	if from > 0 && from < to {
		previous = ids[64*from-1]
	}
	for w := from; w < to; w++ {
		var word uint64
		some := ids[64*w : min(64*w+64, len(ids))]
		for _, id := range some {
			_, differs := bits.Sub64(0, uint64(widen(id^previous)), 0)
			word, _ = bits.Add64(word, word, differs)
			previous = id
		}
		words[w] = bits.Reverse64(word << (64 - len(some)))
	}
	for _, start := range starts {
		words[start>>6] |= 1 << (start & 63)
	}
	for _, word := range words[from:to] {
		count += bits.OnesCount64(word)
	}
	return count
}

// findOffsets sets offsets[r] to the number of the sorted rows that are below r.
func findOffsets[I index](h *host, offsets, rows []I) {
	rowCount := len(offsets) - 1
	total := rowCount + len(rows)
	h.split(total, h.parts(2*total), func(_, first, last int) {
		locate := func(steps int) int {
			return sort.Search(len(rows), func(k int) bool { return int(rows[k])+k >= steps })
		}
		from, to := locate(first), locate(last)
		markEnds(offsets[first-from+1:last-to+1], rows[from:to], first-from, from)
	})
}

// markEnds writes where each row from firstRow on ends, given the rows of the
// entries from position base on. It has no branch that depends on row lengths.
//
//go:noinline
func markEnds[I index](ends, rows []I, firstRow, base int) {
	clear(ends)
	for k, row := range rows {
		if r := int(row) - firstRow; uint(r) < uint(len(ends)) {
			ends[r] = I(base + k + 1)
		}
	}
	end := I(base)
	for r := range ends {
		end = max(end, ends[r])
		ends[r] = end
	}
}

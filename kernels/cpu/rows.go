package cpu

import (
	"iter"
	"sort"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
)

// A stretch is a run of rows and entries that may begin and end inside a row.
// It holds the ends of the rows row..endRow-1, and perhaps the start of endRow.
type stretch struct {
	row, endRow int
	from, to    int // on the scale of the offsets
}

// cut returns one of several stretches that have equal sums of rows and
// entries, so that neither long rows nor empty ones upset the balance.
func cut[I index](offsets []I, parts, part int) stretch {
	rows, base := len(offsets)-1, int(offsets[0])
	locate := func(steps int) (row, at int) {
		row = sort.Search(rows, func(r int) bool { return int(offsets[r+1])-base+r >= steps })
		return row, base + steps - row
	}
	first, last := share(steps(offsets), parts, part)
	var s stretch
	s.row, s.from = locate(first)
	s.endRow, s.to = locate(last)
	return s
}

// blockSize is how many entries go through the stages of a loop together,
// staying in the first level of cache.
const blockSize = 1024

// blocks cuts whole into stretches of at most size entries.
func blocks[I index](offsets []I, whole stretch, size int) iter.Seq[stretch] {
	return func(yield func(stretch) bool) {
		c := whole
		for ; whole.to-c.from > size; c.row, c.from = c.endRow, c.to {
			c.to = c.from + size
			c.endRow = c.row + countUpTo(offsets[c.row+1:whole.endRow+1], I(c.to))
			if !yield(c) {
				return
			}
		}
		c.endRow, c.to = whole.endRow, whole.to
		yield(c)
	}
}

// countUpTo returns how many of the sorted ends are at most limit. It is
// quickest when few are.
func countUpTo[I index](ends []I, limit I) int {
	span := 64
	for span < len(ends) && ends[span] <= limit {
		span *= 4
	}
	n := 0
	for left := min(span, len(ends)); left > 0; left >>= 1 {
		n += (left - left>>1) & -one(ends[n+left>>1] <= limit)
	}
	return n
}

// steps returns the number of rows and entries.
func steps[I index](offsets []I) int { return len(offsets) - 1 + entryCount(offsets) }

func entryCount[I index](offsets []I) int { return int(offsets[len(offsets)-1] - offsets[0]) }

// segments are runs of a matrix's entries, thought of as laid end to end.
type segments[I index] struct {
	starts  []I // where each is in the matrix
	offsets []I // where each is when laid out, and where the last ends; need not start at 0

	uncached bool // they lie anywhere in a matrix that outgrows the caches
}

// adjoining returns the segments of consecutive rows.
func adjoining[I index](offsets []I) segments[I] {
	return segments[I]{starts: offsets, offsets: offsets}
}

// adjoin reports whether s came from [adjoining].
func (s segments[I]) adjoin() bool { return len(s.starts) == len(s.offsets) }

// measure lays out n segments. For each stretch of them, body writes their
// starts, writes their ends as if the stretch were first, and returns its
// length. The offsets are defined only if I holds the total.
func measure[I index](h *host, n, cost int, body func(starts, ends []I, from int) int) (s segments[I], offsets backend.Array, total int) {
	offsets, s.offsets = newOffsets[I](h, n)
	s.starts, _ = scratch[I](h, n)
	parts := h.parts(n * cost)
	before := h.tally(n, parts, func(_, from, to int) int { return body(s.starts[from:to], s.offsets[from+1:to+1], from) })
	if parts > 1 {
		h.split(n, parts, func(part, from, to int) { add(s.offsets[from+1:to+1], I(before[part])) })
	}
	return s, offsets, before[parts]
}

// pickRows returns the segments of some rows, as [measure] does.
func pickRows[I index](h *host, offsets []I, rows backend.IDs) (segments[I], backend.Array, int) {
	if rows.IsRange() {
		return measure(h, rows.Count, 4, func(starts, ends []I, from int) int {
			return measureRange(starts, ends, offsets, rows.Start+from*rows.Step, rows.Step)
		})
	}
	ids := positions[I](h, rows)
	s, laidOut, total := measure(h, rows.Count, 4, func(starts, ends []I, from int) int {
		return measureRows(starts, ends, ids[from:], offsets)
	})
	s.uncached = entryCount(offsets) > 4*h.cached
	return s, laidOut, total
}

//go:noinline
func measureRange[I index](starts, ends, offsets []I, row, step int) int {
	ends = ends[:len(starts)]
	var total I // no row repeats
	for k := range starts {
		start := offsets[row]
		total += offsets[row+1] - start
		starts[k], ends[k] = start, total
		row += step
	}
	return int(total)
}

//go:noinline
func measureRows[I index](starts, ends, rows, offsets []I) (total int) {
	ends, rows = ends[:len(starts)], rows[:len(starts)]
	for k, row := range rows {
		start := offsets[widen(row)]
		n := offsets[widen(row)+1] - start
		if total += widen(n); total > tooMany {
			break
		}
		// A piece is copied even of an empty row, and at 0 that misses no cache.
		starts[k], ends[k] = start&sign(-n), I(total)
	}
	return total
}

// copySegments lays out the segments of src in dst, and subtracts shift from
// their indices. The offsets of s start at 0.
func (t typed[I, V]) copySegments(dst, src csr[I, V], s segments[I], shift I) {
	parts := t.parts(steps(s.offsets) + 4*len(s.starts))
	t.run(parts, func(part int) {
		for c := range blocks(s.offsets, cut(s.offsets, parts, part), 4*blockSize) {
			indices := dst.indices[c.from:c.to]
			src.copyStretch(indices, dst.values[c.from:c.to], &s, c)
			add(indices, -shift)
		}
	})
}

func (t typed[I, V]) expand(a backend.Compressed) backend.Entries {
	src := t.open(a)
	e := t.newEntries([]int{a.Rows, a.Cols}, a.Values.DType, len(src.indices))
	e.Canonical = a.Canonical
	rows, cols, values := view[I](e.Coords[0]), view[I](e.Coords[1]), view[V](e.Values)
	parts := t.parts(2 * steps(src.offsets))
	t.run(parts, func(part int) {
		c := cut(src.offsets, parts, part)
		for block := range blocks(src.offsets, c, 4*blockSize) {
			numberRows(rows[block.from:], src.offsets, block)
		}
		copy(cols[c.from:c.to], src.indices[c.from:])
		copy(values[c.from:c.to], src.values[c.from:])
	})
	return e
}

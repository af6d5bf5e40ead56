package cpu

import (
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

// steps returns the number of rows and entries.
func steps[I index](offsets []I) int { return len(offsets) - 1 + entryCount(offsets) }

func entryCount[I index](offsets []I) int { return int(offsets[len(offsets)-1] - offsets[0]) }

// segments are runs of a matrix's entries, thought of as laid end to end.
type segments[I index] struct {
	starts  []I // where each is in the matrix
	offsets []I // where each is when laid out, and where the last ends; need not start at 0
}

// adjoining returns the segments of consecutive rows.
func adjoining[I index](offsets []I) segments[I] { return segments[I]{offsets, offsets} }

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
		h.eachCosting(n, 1, func(from, to int) {
			for part := 1; part < parts; part++ {
				if first, last := share(n, parts, part); first < to && from < last {
					add(s.offsets[max(first, from)+1:min(last, to)+1], I(before[part]))
				}
			}
		})
	}
	return s, offsets, before[parts]
}

// pickRows returns the segments of some rows, as [measure] does.
func pickRows[I index](h *host, offsets []I, rows backend.IDs) (segments[I], backend.Array, int) {
	if rows.IsRange() {
		return measure(h, rows.Count, 2, func(starts, ends []I, from int) int {
			sequence(starts, rows.Start+from*rows.Step, rows.Step)
			return measureRows(starts, ends, starts, offsets)
		})
	}
	ids := positions[I](h, rows)
	return measure(h, rows.Count, 3, func(starts, ends []I, from int) int {
		return measureRows(starts, ends, ids[from:], offsets)
	})
}

//go:noinline
func measureRows[I index](starts, ends, rows, offsets []I) (total int) {
	ends, rows = ends[:len(starts)], rows[:len(starts)]
	for k, row := range rows {
		start := offsets[row]
		total = min(total+int(offsets[int(row)+1]-start), tooMany)
		starts[k], ends[k] = start, I(total)
	}
	return total
}

// copySegments lays out the segments of src in dst, and subtracts shift from
// their indices. The offsets of s start at 0.
func (t typed[I, V]) copySegments(dst, src csr[I, V], s segments[I], shift I) {
	parts := t.parts(steps(s.offsets) + 4*len(s.starts))
	t.run(parts, func(part int) {
		c := cut(s.offsets, parts, part)
		for row, at := c.row, c.from; at < c.to; row++ {
			end := min(int(s.offsets[row+1]), c.to)
			from := int(s.starts[row]-s.offsets[row]) + at
			copy(dst.indices[at:end], src.indices[from:])
			copy(dst.values[at:end], src.values[from:])
			add(dst.indices[at:end], -shift)
			at = end
		}
	})
}

// numberRows writes the row of each entry of the stretch c to dst.
//
//go:noinline
func numberRows[I index](dst, offsets []I, c stretch) {
	const block = 16
	dst = dst[:c.to-c.from]
	for row, at := c.row, 0; at < len(dst); row++ {
		end := min(int(offsets[row+1])-c.from, len(dst))
		if end+block > len(dst) {
			fill(dst[at:end], I(row))
			at = end
			continue
		}
		// Whole blocks spare most rows a mispredicted branch. The next row
		// overwrites the excess.
		for r := I(row); ; {
			b := (*[block]I)(dst[at:])
			b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7] = r, r, r, r, r, r, r, r
			b[8], b[9], b[10], b[11], b[12], b[13], b[14], b[15] = r, r, r, r, r, r, r, r
			if at += block; at >= end {
				break
			}
		}
		at = end
	}
}

func (t typed[I, V]) expand(a backend.Compressed) backend.Entries {
	src := t.open(a)
	e := t.newEntries([]int{a.Rows, a.Cols}, a.Values.DType, len(src.indices))
	e.Canonical = a.Canonical
	rows, cols, values := view[I](e.Coords[0]), view[I](e.Coords[1]), view[V](e.Values)
	parts := t.parts(2 * steps(src.offsets))
	t.run(parts, func(part int) {
		c := cut(src.offsets, parts, part)
		numberRows(rows[c.from:], src.offsets, c)
		copy(cols[c.from:c.to], src.indices[c.from:])
		copy(values[c.from:c.to], src.values[c.from:])
	})
	return e
}

func (t typed[I, V]) compress(e backend.Entries, duplicates backend.Duplicates) backend.Compressed {
	offsets, _ := newOffsets[I](t.host, e.Shape[0])
	e = t.sort(e, duplicates)
	findOffsets(t.host, view[I](offsets), view[I](e.Coords[0]))
	e.Coords[0].Free()
	return backend.Compressed{
		Rows: e.Shape[0], Cols: e.Shape[1],
		Offsets: offsets, Indices: e.Coords[1], Values: e.Values,
		Canonical: e.Canonical,
	}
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

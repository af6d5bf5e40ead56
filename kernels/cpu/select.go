package cpu

import "github.com/sparsetrace/sparsetrace/kernels/internal/backend"

func (t typed[I, V]) selectFrom(a backend.Compressed, rows, cols backend.IDs, mode backend.IDMap) backend.Compressed {
	checkFits[I](max(rows.Count, cols.Count))
	src := t.open(a)
	result := backend.Compressed{Rows: rows.Count, Cols: cols.Count, Canonical: a.Canonical}
	var picked segments[I]
	var total int
	if rows.IsRange() && rows.Step == 1 && rows.Count > 0 {
		picked = adjoining(src.offsets[rows.Start:][:rows.Count+1])
		total = entryCount(picked.offsets)
	} else {
		picked, result.Offsets, total = pickRows(t.host, src.offsets, rows)
	}

	switch {
	case cols.IsWhole() && picked.adjoin():
		t.sliceRows(&result, a, picked.offsets)
	case cols.IsWhole():
		t.copySegments(t.reserve(&result, a.Values.DType, total), src, picked, 0)
	case total > len(src.indices):
		return t.selectRepeated(a, rows, cols, mode)
	case !cols.IsRange():
		ids := positions[I](t.host, cols)
		m := newIDMap(t.host, ids, a.Cols, total, mode)
		result.Canonical = a.Canonical && m.ascending
		t.pickColumns(&result, a, picked, m)
	case a.Canonical && cols.Step == 1 && total >= searchCost*rows.Count:
		t.sliceColumns(&result, a, picked, cols)
	default:
		result.Canonical = a.Canonical && (cols.Step > 0 || cols.Count <= 1)
		t.pickColumns(&result, a, picked, rangeMap[I]{newStride(cols)})
	}
	return result
}

// sliceRows copies the consecutive rows that have the given offsets.
func (t typed[I, V]) sliceRows(result *backend.Compressed, a backend.Compressed, offsets []I) {
	result.Offsets, _ = newOffsets[I](t.host, result.Rows)
	src, dst := t.open(a), t.reserve(result, a.Values.DType, entryCount(offsets))
	base, parts := int(offsets[0]), t.parts(steps(offsets))
	t.run(parts, func(part int) {
		c := cut(offsets, parts, part)
		copy(dst.offsets[c.row+1:c.endRow+1], offsets[c.row+1:])
		add(dst.offsets[c.row+1:c.endRow+1], I(-base))
		copy(dst.indices[c.from-base:], src.indices[c.from:c.to])
		copy(dst.values[c.from-base:], src.values[c.from:c.to])
	})
}

// sliceColumns finds consecutive columns in long sorted rows by searching.
func (t typed[I, V]) sliceColumns(result *backend.Compressed, a backend.Compressed, picked segments[I], cols backend.IDs) {
	src := t.open(a)
	kept, offsets, total := measure(t.host, result.Rows, 2*searchCost, func(starts, ends []I, from int) (total int) {
		var s searches[I]
		for len(starts) > 0 {
			n := copy(s.from[:], picked.starts[from:][:len(starts)])
			for k := range n {
				s.to[k] = s.from[k] + (picked.offsets[from+k+1] - picked.offsets[from+k])
			}
			fill(s.key[:n], I(cols.Start))
			s.run(src.indices, n)
			copy(starts, s.from[:n])
			fill(s.key[:n], I(cols.Start+cols.Count))
			s.run(src.indices, n)
			for k, end := range s.from[:n] {
				total += int(end - starts[k])
				ends[k] = I(total)
			}
			starts, ends, from = starts[n:], ends[n:], from+n
		}
		return total
	})
	result.Offsets = offsets
	t.copySegments(t.reserve(result, a.Values.DType, total), src, kept, I(cols.Start))
}

// selectRepeated picks the columns of each distinct row once, and then repeats
// the rows. Otherwise time and memory would follow the entries that are dropped.
func (t typed[I, V]) selectRepeated(a backend.Compressed, rows, cols backend.IDs, mode backend.IDMap) backend.Compressed {
	ids := resolve[I](t.host, rows)
	distinct := t.Sort(backend.Entries{Shape: []int{a.Rows}, Coords: []backend.Array{ids}, Values: ids}, backend.KeepLast)
	once := t.selectFrom(a, backend.List(distinct.Coords[0], a.Rows), cols, mode)
	distinct.Values = resolve[I](t.host, backend.Whole(once.Rows))
	places := t.Lookup(distinct, []backend.IDs{rows}, nil)
	return t.selectFrom(once, backend.List(places, once.Rows), backend.Whole(once.Cols), mode)
}

// pickColumns keeps the entries whose columns are in m. A first pass lists
// their positions, so that the result gets its exact size and the second pass
// touches only them.
func (t typed[I, V]) pickColumns(result *backend.Compressed, a backend.Compressed, picked segments[I], m columnMap[I]) {
	src, base := t.open(a), int(picked.offsets[0])
	var offsets []I
	result.Offsets, offsets = newOffsets[I](t.host, result.Rows)
	all, block := scratch[I](t.host, entryCount(picked.offsets))
	defer block.Free()
	parts := t.parts(2 * steps(picked.offsets))
	kept, before := make([][]I, parts), make([]int, parts+1)
	t.run(parts, func(part int) {
		c := cut(picked.offsets, parts, part)
		list, ends, n := all[c.from-base:c.to-base], offsets[c.row+1:c.endRow+1], 0
		for row, at := c.row, c.from; row < c.endRow || at < c.to; row++ {
			if end := min(int(picked.offsets[row+1]), c.to); at < end {
				from := int(picked.starts[row]-picked.offsets[row]) + at
				n += m.sieve(list[n:], src.indices, from, from+end-at)
				at = end
			}
			if row < c.endRow {
				ends[row-c.row] = I(n)
			}
		}
		kept[part], before[part+1] = m.confirm(list[:n], ends, src.indices)
	})
	accumulate(before)
	dst := t.reserve(result, a.Values.DType, before[parts])
	t.run(parts, func(part int) {
		c, from, to := cut(picked.offsets, parts, part), before[part], before[part+1]
		add(offsets[c.row+1:c.endRow+1], I(from))
		emit(m, dst.indices[from:to], dst.values[from:to], src, kept[part])
	})
}

// emit writes the entries that src's entries at the kept positions become.
func emit[I index, V word](m columnMap[I], indices []I, values []V, src csr[I, V], kept []I) {
	if len(kept) == len(indices) {
		m.rename(indices, src.indices, kept)
		gather(values, src.values, kept)
		return
	}
	var first [batch]I
	next, n := m.repeats(), 0
	for len(kept) > 0 {
		some := kept[:min(batch, len(kept))]
		m.rename(first[:], src.indices, some)
		for k, position := range some {
			value := src.values[position]
			for id := first[k]; id >= 0; id = next[id] {
				indices[n], values[n] = id, value
				n++
			}
		}
		kept = kept[len(some):]
	}
}

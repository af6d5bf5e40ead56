package cuda

import "github.com/sparsetrace/sparsetrace/kernels/internal/backend"

var (
	markRunEnds = define("coordinates.cu", "mark<EndOfRun<$I,$R>>")
	sumRuns     = define("coordinates.cu", "emit<SumRuns<$T>>")
	rowStarts   = define("coordinates.cu", "for_each<RowStarts<$I>>")
)

// rowStarts returns the offsets of entries that are sorted by row; see RowStarts.
func (g *engine) rowStarts(rowOfEntry backend.Array, rows int, marks words, base any) backend.Array {
	out := g.alloc(rowOfEntry.DType, rows+1)
	g.forEach(rowStarts, types{index: out.DType}, out.Len, out, rowOfEntry, rowOfEntry.Len, marks, base)
	return out
}

// merge treats the duplicates among the sorted entries e, and gives up e's
// arrays for it. It leaves the coordinates before fromAxis as they are, and
// returns the marks of the entries that remain, or noMarks if all do.
func (g *engine) merge(e backend.Entries, duplicates backend.Duplicates, fromAxis int) (backend.Entries, words) {
	if duplicates == backend.KeepAll {
		return e, noMarks
	}
	e.Canonical = true
	t, side := entryTypes(e), -1
	if duplicates == backend.KeepLast {
		side = 1
	}
	ends := g.mark(markRunEnds, t, e.Values.Len, e.Coords, e.Values.Len, side)
	distinct := g.total()
	if distinct == e.Values.Len {
		return e, noMarks
	}
	for axis := fromAxis; axis < t.rank; axis++ {
		all := e.Coords[axis]
		e.Coords[axis] = g.keep(all, ends, distinct)
		all.Free()
	}
	all := e.Values
	defer all.Free()
	if duplicates == backend.KeepLast {
		e.Values = g.keep(all, ends, distinct)
	} else {
		e.Values = g.alloc(t.value, distinct)
		g.emit(sumRuns, t, ends, e.Values, all, ends.fields())
	}
	return e, ends.fields()
}

func (g *engine) Sort(e backend.Entries, duplicates backend.Duplicates) backend.Entries {
	e, _ = g.merge(g.sort(e), duplicates, 0)
	return e
}

func (g *engine) Compress(e backend.Entries, duplicates backend.Duplicates) backend.Compressed {
	if e.Canonical {
		offsets := g.rowStarts(e.Coords[0], e.Shape[0], noMarks, nil)
		return compressed(e.Shape, offsets, g.Concat(e.Coords[1]), g.Concat(e.Values), true)
	}
	e, kept := g.merge(g.sort(e), duplicates, 1)
	defer e.Coords[0].Free()
	return compressed(e.Shape, g.rowStarts(e.Coords[0], e.Shape[0], kept, nil), e.Coords[1], e.Values, e.Canonical)
}

func compressed(shape []int, offsets, indices, values backend.Array, canonical bool) backend.Compressed {
	return backend.Compressed{Rows: shape[0], Cols: shape[1], Offsets: offsets, Indices: indices, Values: values, Canonical: canonical}
}

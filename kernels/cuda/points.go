package cuda

import (
	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

var (
	sample         = define("points.cu", "for_each<Sample<$I,$W>>")
	locateWrites   = define("points.cu", "for_each<LocateWrites<$I>>")
	markInsertions = define("points.cu", "mark<IsInsertion>")
	listInsertions = define("points.cu", "emit<ListInsertions<$I,$W>>")
	mergeEntries   = define("points.cu", "expand<$I,MergeEntries<$I,$W>>")
	overwrite      = define("points.cu", "for_each<Overwrite<$W>>")
)

// pattern returns the fields of a Pattern.
func pattern(a backend.Compressed) words {
	return words{a.Offsets.Addr, a.Indices.Addr, uint64(a.Cols), uint64(a.Indices.Len)}
}

func (g *engine) At(dst []byte, a backend.Compressed, row, col int) {
	g.forEach(sample, matrixTypes(a), 1, slot(g.mailbox, &g.mailbox.scalar), pattern(a), a.Values,
		g.ids(backend.IDs{Start: row}), g.ids(backend.IDs{Start: col}))
	g.wait()
	copy(dst, g.mailbox.scalar[:])
}

func (g *engine) Sample(a backend.Compressed, rows, cols backend.IDs) backend.Array {
	out := g.alloc(a.Values.DType, rows.Count)
	g.forEach(sample, matrixTypes(a), out.Len, out, pattern(a), a.Values, g.ids(rows), g.ids(cols))
	return out
}

func (g *engine) Assign(a backend.Compressed, rows, cols backend.IDs, values backend.Array) backend.Compressed {
	t, count := matrixTypes(a), values.Len
	if tensor.IndexType(count) == tensor.Int64 && t.index == tensor.Int32 {
		backend.Fail(backend.ErrNarrow)
	}
	points := []backend.Array{g.Resolve(rows, t.index), g.Resolve(cols, t.index)}
	writes := g.sort(backend.Entries{Shape: []int{a.Rows, a.Cols}, Coords: points, Values: values})
	backend.Free(points...)
	targets := g.alloc(tensor.Int64, count)
	g.forEach(locateWrites, t, count, targets, pattern(a), writes.Coords, count)
	insertions := g.mark(markInsertions, t, count, targets)

	// Every id has been checked by now, so nothing is written in vain.
	if inserted := g.total(); inserted > 0 {
		offsets := g.rowStarts(writes.Coords[0], a.Rows, insertions.fields(), a.Offsets)
		out := g.newMatrix(a, offsets, a.Indices.Len+inserted)
		cuts := g.alloc(t.index, inserted+2)
		fresh := []backend.Array{g.alloc(t.index, inserted), g.alloc(t.value, inserted)}
		g.emit(listInsertions, t, insertions, cuts, fresh, writes.Coords[1], writes.Values, targets, inserted, out.Indices.Len)
		g.expand(mergeEntries, t, cuts, out.Indices.Len, out.Indices, out.Values, a.Indices, a.Values, fresh, cuts)
		a = out
	}
	g.forEach(overwrite, t, count, a.Values, writes.Values, targets, insertions.fields())
	return a
}

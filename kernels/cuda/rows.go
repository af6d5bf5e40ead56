package cuda

import (
	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

var (
	sliceOffsets = define("rows.cu", "transform<SliceOffsets<$I>>")
	copyEntries  = define("rows.cu", "transform<CopyEntries<$I,$W>>")
	measureRows  = defineScan("rows.cu", "MeasureRows<$I>")
	measureParts = defineScan("rows.cu", "MeasureRowParts<$I>")
	gatherRows   = define("rows.cu", "expand<$I,GatherRows<$I,$W>>")
	listEntries  = define("rows.cu", "expand<$I,ListEntries<$I,$W>>")
)

func (g *engine) Select(a backend.Compressed, rows, cols backend.IDs, mode backend.IDMap) backend.Compressed {
	switch {
	case cols.IsWhole():
		return g.copyRows(a, g.planRows(a.Offsets, rows))
	case cols.IsRange() && cols.Step == 1 && a.Canonical:
		out := g.copyRows(a, g.planRowParts(a, rows, cols))
		out.Cols = cols.Count
		return out
	case rows.IsWhole():
		return g.selectColumns(a, cols, mode)
	}
	plan := g.planRows(a.Offsets, rows)
	if plan.entries > a.Indices.Len {
		// Repeated rows would make more than the operand, most of it to be dropped.
		plan.free()
		narrow := g.selectColumns(a, cols, mode)
		defer backend.Free(narrow.Arrays()...)
		return g.copyRows(narrow, g.planRows(narrow.Offsets, rows))
	}
	short := g.copyRows(a, plan)
	defer backend.Free(short.Arrays()...)
	return g.selectColumns(short, cols, mode)
}

// A rowPlan says where chosen rows go.
type rowPlan struct {
	offsets backend.Array // of the result
	entries int
	// Each row's entries come from its shift further on in the operand. Rows
	// that are contiguous there have no shifts but all come from begin.
	shifts backend.Array
	begin  int

	firstColumn int // becomes column 0
}

func (p rowPlan) free() { backend.Free(p.offsets, p.shifts) }

func (g *engine) planRows(offsets backend.Array, rows backend.IDs) rowPlan {
	t := types{index: offsets.DType}
	p := rowPlan{offsets: g.alloc(t.index, rows.Count+1)}
	if rows.IsRange() && rows.Step == 1 {
		g.transform(sliceOffsets, t, rows.Count+1, p.offsets, at(offsets, rows.Start), rows.Count, slot(g.mailbox, &g.mailbox.begin))
		p.entries = g.total()
		p.begin = g.mailbox.begin
		return p
	}
	p.shifts = g.alloc(t.index, rows.Count+1)
	g.scan(measureRows, t, rows.Count, p.offsets, p.shifts, offsets, g.ids(rows))
	p.entries = g.total()
	return p
}

// planRowParts is planRows for contiguous columns, which in a sorted row are
// found without reading the rest.
func (g *engine) planRowParts(a backend.Compressed, rows, cols backend.IDs) rowPlan {
	t := matrixTypes(a)
	p := rowPlan{offsets: g.alloc(t.index, rows.Count+1), shifts: g.alloc(t.index, rows.Count+1), firstColumn: cols.Start}
	g.scan(measureParts, t, rows.Count, p.offsets, p.shifts, a.Offsets, g.ids(rows), pattern(a), cols.Start, cols.Start+cols.Count)
	p.entries = g.total()
	return p
}

// newMatrix allocates the entries of a matrix that has a's types.
func (g *engine) newMatrix(a backend.Compressed, offsets backend.Array, entries int) backend.Compressed {
	if a.Indices.DType == tensor.Int32 && tensor.IndexType(entries) != tensor.Int32 {
		backend.Fail(backend.ErrNarrow)
	}
	a.Rows, a.Offsets = offsets.Len-1, offsets
	a.Indices, a.Values = g.alloc(a.Indices.DType, entries), g.alloc(a.Values.DType, entries)
	return a
}

func (g *engine) copyRows(a backend.Compressed, p rowPlan) backend.Compressed {
	out := g.newMatrix(a, p.offsets, p.entries)
	if p.shifts.Block == nil {
		g.transform(copyEntries, matrixTypes(a), p.entries, out.Indices, out.Values, at(a.Indices, p.begin), at(a.Values, p.begin))
		return out
	}
	g.expand(gatherRows, matrixTypes(a), p.offsets, p.entries, out.Indices, out.Values, a.Indices, a.Values, p.shifts, p.firstColumn)
	p.shifts.Free()
	return out
}

func (g *engine) Expand(a backend.Compressed) backend.Entries {
	out := g.newMatrix(a, a.Offsets, a.Indices.Len)
	rows := g.alloc(a.Indices.DType, a.Indices.Len)
	g.expand(listEntries, matrixTypes(a), a.Offsets, rows.Len, rows, out.Indices, out.Values, a.Indices, a.Values)
	return backend.Entries{
		Shape:     []int{a.Rows, a.Cols},
		Coords:    []backend.Array{rows, out.Indices},
		Values:    out.Values,
		Canonical: a.Canonical,
	}
}

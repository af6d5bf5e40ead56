package cuda

import (
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

var (
	markRanges    = define("coordinates.cu", "mark<InRanges<$I,$R>>")
	renumber      = define("coordinates.cu", "emit<Renumber<$I>>")
	lookup        = define("coordinates.cu", "for_each<Lookup<$I,$R,$W>>")
	scatter       = define("coordinates.cu", "for_each<Scatter<$I,$R,$W>>")
	markDiffering = define("coordinates.cu", "mark<Differs<$T>>")
	unravel       = define("coordinates.cu", "emit<Unravel<$I>>")
)

func (g *engine) Filter(e backend.Entries, ranges []backend.IDs) backend.Entries {
	t := entryTypes(e)
	var maps words
	for _, ids := range ranges {
		maps = append(maps, rangeMap(ids)...)
	}
	inside := g.mark(markRanges, t, e.Values.Len, e.Coords, maps)
	defer inside.free()
	out := backend.Entries{Values: g.keep(e.Values, inside, g.total()), Canonical: e.Canonical}
	for axis, ids := range ranges {
		coords := g.alloc(t.index, out.Values.Len)
		g.emit(renumber, t, inside, coords, e.Coords[axis], rangeMap(ids))
		out.Shape, out.Coords = append(out.Shape, ids.Count), append(out.Coords, coords)
		out.Canonical = out.Canonical && ids.Step > 0
	}
	return out
}

func (g *engine) Lookup(e backend.Entries, points []backend.IDs, fill []byte) backend.Array {
	out := g.alloc(e.Values.DType, points[0].Count)
	var ids words
	for _, axis := range points {
		ids = append(ids, g.ids(axis)...)
	}
	g.forEach(lookup, entryTypes(e), out.Len, out, e.Coords, e.Values, e.Values.Len, ids, scalar(fill))
	return out
}

func (g *engine) Densify(e backend.Entries, fill []byte) backend.Array {
	out := g.filled(e.Values.DType, cells(e.Shape...), fill)
	var shape words
	for _, extent := range e.Shape {
		shape = append(shape, uint64(extent))
	}
	g.forEach(scatter, entryTypes(e), e.Values.Len, out, e.Coords, e.Values, shape)
	return out
}

func (g *engine) Sparsify(dense backend.Array, shape []int, fill []byte, index tensor.DType) backend.Entries {
	t := types{index: index, value: dense.DType}
	differing := g.mark(markDiffering, t, dense.Len, dense, scalar(fill))
	defer differing.free()
	out := backend.Entries{Shape: slices.Clone(shape), Values: g.keep(dense, differing, g.total()), Canonical: true}
	for axis, extent := range shape {
		coords := g.alloc(index, out.Values.Len)
		g.emit(unravel, t, differing, coords, cells(shape[axis+1:]...), extent)
		out.Coords = append(out.Coords, coords)
	}
	return out
}

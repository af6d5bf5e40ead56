package cuda

import (
	"math/bits"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

var (
	countDigits = define("sort.cu", "count_digits<$I>")
	sortPass    = define("sort.cu", "sort_pass<$I,$R,$W>")
	listRows    = define("rows.cu", "expand<$I,ListRows<$I>>")
	markRunEnds = define("coordinates.cu", "mark<EndOfRun<$I,$R>>")
	sumRuns     = define("coordinates.cu", "emit<SumRuns<$T>>")
	rowStarts   = define("coordinates.cu", "for_each<RowStarts<$I>>")
)

// As in sort.cu.
const (
	digitBits     = 8
	digits        = 1 << digitBits
	sortThreads   = 512
	sortTileBytes = 32768
)

// sort returns a copy of e, stably ordered by its first axes.
func (g *engine) sort(e backend.Entries, axes int) backend.Entries {
	t, count := entryTypes(e), e.Values.Len
	maxPasses := 8 * t.index.Size() / digitBits
	counts := g.zeros(tensor.Int64, axes*maxPasses*digits)
	defer counts.Free()
	grid := blocksFor(count, sortTileBytes/max(t.index.Size(), t.value.Size()))
	copied := false
	for axis := axes - 1; axis >= 0; axis-- {
		keyBits := bits.Len(uint(max(e.Shape[axis], 1) - 1))
		if keyBits == 0 && (copied || axis > 0) {
			continue
		}
		// Even digits have the fewest values, and so the longest runs to write.
		passes := max(blocksFor(keyBits, digitBits), 1)
		width := blocksFor(keyBits, passes)
		g.launch(countDigits, t, min(blocksFor(count, transformTile), 8*g.info.Multiprocessors), threads,
			at(counts, axis*maxPasses*digits), e.Coords[axis], count, passes, width)
		for pass := range passes {
			out := backend.Entries{Shape: e.Shape, Values: g.alloc(t.value, count)}
			for range t.rank {
				out.Coords = append(out.Coords, g.alloc(t.index, count))
			}
			g.launch(sortPass, t, grid, sortThreads, keyFirst(out, axis), keyFirst(e, axis),
				count, pass*width, width, at(counts, (axis*maxPasses+pass)*digits), g.links(grid*digits))
			if copied {
				backend.Free(e.Arrays()...)
			}
			e, copied = out, true
		}
	}
	return e
}

// keyFirst returns the fields of a Columns.
func keyFirst(e backend.Entries, axis int) []backend.Array {
	arrays := slices.Concat(e.Coords, []backend.Array{e.Values})
	arrays[0], arrays[axis] = arrays[axis], arrays[0]
	return arrays
}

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
	e, _ = g.merge(g.sort(e, len(e.Shape)), duplicates, 0)
	return e
}

func (g *engine) Compress(e backend.Entries, duplicates backend.Duplicates) backend.Compressed {
	if e.Canonical {
		offsets := g.rowStarts(e.Coords[0], e.Shape[0], noMarks, nil)
		return compressed(e.Shape, offsets, g.Concat(e.Coords[1]), g.Concat(e.Values), true)
	}
	e, kept := g.merge(g.sort(e, 2), duplicates, 1)
	defer e.Coords[0].Free()
	return compressed(e.Shape, g.rowStarts(e.Coords[0], e.Shape[0], kept, nil), e.Coords[1], e.Values, e.Canonical)
}

func (g *engine) Transpose(a backend.Compressed) backend.Compressed {
	rows := g.alloc(a.Indices.DType, a.Indices.Len)
	g.expand(listRows, matrixTypes(a), a.Offsets, rows.Len, rows)
	e := g.sort(backend.Entries{Shape: []int{a.Cols, a.Rows}, Coords: []backend.Array{a.Indices, rows}, Values: a.Values}, 1)
	defer backend.Free(rows, e.Coords[0])
	return compressed(e.Shape, g.rowStarts(e.Coords[0], a.Cols, noMarks, nil), e.Coords[1], e.Values, a.Canonical)
}

func compressed(shape []int, offsets, indices, values backend.Array, canonical bool) backend.Compressed {
	return backend.Compressed{Rows: shape[0], Cols: shape[1], Offsets: offsets, Indices: indices, Values: values, Canonical: canonical}
}

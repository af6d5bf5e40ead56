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
	sumCounts   = defineScan("sort.cu", "SumCounts<$I>")

	// By whether the pass is the first and the last.
	transposePass = map[[2]bool]*kernel{
		{true, false}:  define("sort.cu", "sort_pass<$I,2,$W,FROM_OFFSETS>"),
		{false, false}: sortPass,
		{false, true}:  define("sort.cu", "sort_pass<$I,2,$W,TO_COUNTS>"),
		{true, true}:   define("sort.cu", "sort_pass<$I,2,$W,FROM_OFFSETS|TO_COUNTS>"),
	}
)

// As in sort_tile.cuh.
const (
	digitBits     = 8
	digitValues   = 1 << digitBits
	sortTileBytes = 32768
)

// A digit is the part of a key that one pass sorts by.
type digit struct {
	shift, bits int
	counts      words // the address of the count of each value
}

// countDigits splits each of the keys into one or more digits and counts their values.
func (g *engine) countDigits(keys []backend.Array, extents []int) [][]digit {
	t, count := types{index: keys[0].DType}, keys[0].Len
	maxPasses := 8 * t.index.Size() / digitBits
	counts := g.zeros(tensor.Int64, len(keys)*maxPasses*digitValues)
	digits := make([][]digit, len(keys))
	for axis, key := range keys {
		keyBits := bits.Len(uint(max(extents[axis], 1) - 1))
		passes := max(blocksFor(keyBits, digitBits), 1)
		begin, ends := 0, 0
		for pass := range passes {
			// Digits of even width have the fewest values, and so the longest runs.
			end := keyBits * (pass + 1) / passes
			address := at(counts, (axis*maxPasses+pass)*digitValues)
			digits[axis] = append(digits[axis], digit{begin, end - begin, words{uint64(address)}})
			begin, ends = end, ends|end<<(8*pass)
		}
		grid := min(blocksFor(count, transformTile), 8*g.info.Multiprocessors)
		g.launch(countDigits, t, grid, threads, digits[axis][0].counts, key, count, passes, ends)
	}
	return digits
}

// sortPass moves the arrays of a Columns from in to out, and frees those of in unless told to keep them.
func (g *engine) sortPass(k *kernel, t types, out, in []backend.Array, d digit, rows words, keep bool) {
	grid := blocksFor(in[0].Len, sortTileBytes/max(t.index.Size(), t.value.Size()))
	g.launch(k, t, grid, threads, out, in, d.shift, d.bits, d.counts, g.links(grid*digitValues), rows, in[0].Len)
	if !keep {
		backend.Free(in...)
	}
}

// noRows stands for the offsets and row count of a pass that reads none.
var noRows = words{0, 0}

func (g *engine) allocLike(arrays ...backend.Array) []backend.Array {
	like := make([]backend.Array, len(arrays))
	for k, array := range arrays {
		like[k] = g.alloc(array.DType, array.Len)
	}
	return like
}

// sort returns a copy of e, stably ordered by its coordinates.
func (g *engine) sort(e backend.Entries) backend.Entries {
	t := entryTypes(e)
	arrays := slices.Concat(e.Coords, []backend.Array{e.Values})
	for axis, digits := range slices.Backward(g.countDigits(e.Coords, e.Shape)) {
		arrays[0], arrays[axis] = arrays[axis], arrays[0]
		for _, d := range digits {
			out := g.allocLike(arrays...)
			g.sortPass(sortPass, t, out, arrays, d, noRows, arrays[t.rank] == e.Values)
			arrays = out
		}
		arrays[0], arrays[axis] = arrays[axis], arrays[0]
	}
	return backend.Entries{Shape: e.Shape, Coords: arrays[:t.rank], Values: arrays[t.rank]}
}

// Transpose sorts the entries by column; the sort's stability orders the rows.
func (g *engine) Transpose(a backend.Compressed) backend.Compressed {
	t := types{a.Indices.DType, a.Values.DType, 2}
	digits := g.countDigits([]backend.Array{a.Indices}, []int{a.Cols})[0]
	offsets := g.zeros(t.index, a.Cols+1)
	arrays := []backend.Array{a.Indices, a.Indices, a.Values} // columns, rows, values
	for pass, d := range digits {
		first, last := pass == 0, pass == len(digits)-1
		out := append([]backend.Array{offsets}, g.allocLike(arrays[1:]...)...)
		if !last {
			out[0] = g.alloc(t.index, a.Indices.Len)
		}
		g.sortPass(transposePass[[2]bool{first, last}], t, out, arrays, d, words{a.Offsets.Addr, uint64(a.Rows)}, first)
		arrays = out
	}
	g.scan(sumCounts, t, a.Cols, offsets)
	return compressed([]int{a.Cols, a.Rows}, offsets, arrays[1], arrays[2], a.Canonical)
}

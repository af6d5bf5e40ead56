package conformance

import (
	"math"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

func oneOf[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// oneIn is true once in n times.
func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g generator) dtype() tensor.DType { return oneOf(g, tensor.KernelTypes()...) }

// cellsIn counts the cells of a shape, or returns math.MaxInt if it has more.
func cellsIn(shape []int) int {
	if n, ok := tensor.Count(shape); ok {
		return n
	}
	return math.MaxInt
}

// values returns numbers whose sums overflow or depend on their order, with
// some zeros, infinities and NaNs among them.
func (g generator) values(dtype tensor.DType, shape ...int) tensor.Tensor {
	float := func() float64 {
		if g.oneIn(12) {
			return oneOf(g, 0, 0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN())
		}
		return (g.Float64() - 0.5) * float64(int(1)<<g.IntN(20))
	}
	if dtype == tensor.Bool || dtype.IsInteger() {
		t := tensor.New(tensor.Int64, shape...)
		for k, all := 0, tensor.Data[int](t); k < len(all); k++ {
			if !g.oneIn(4) {
				all[k] = int(g.Uint64()) >> oneOf(g, 0, 56)
			}
		}
		return t.Cast(dtype)
	}
	t := tensor.New(tensor.Complex128, shape...)
	for k, all := 0, tensor.Data[complex128](t); k < len(all); k++ {
		all[k] = complex(float(), float())
	}
	return t.Cast(dtype)
}

func triplets(shape []int, coords [][]int, values tensor.Tensor) tensor.Sparse {
	a := tensor.Sparse{Shape: shape, Values: values}
	for _, c := range coords {
		a.Coords = append(a.Coords, tensor.Of(c))
	}
	return a
}

// grouped returns the rank-2 triplets a in a format. Entries keep their order within a row or column.
func grouped(a tensor.Sparse, format tensor.Format) tensor.Sparse {
	if format == tensor.COO {
		return a
	}
	// Sorting with the other coordinate replaced by the entry's number only groups.
	minor := 1
	if format == tensor.CSC {
		minor = 0
	}
	numbered := a
	numbered.Shape, numbered.Coords = slices.Clone(a.Shape), slices.Clone(a.Coords)
	numbered.Shape[minor], numbered.Coords[minor] = a.Stored(), tensor.Of(sequence(a.Stored()))
	out := plain.Sorted(numbered, format)
	indices, original := tensor.Data[int](out.Coords[0]), tensor.Data[int](a.Coords[minor])
	for k := range indices {
		indices[k] = original[indices[k]]
	}
	out.Shape = a.Shape
	return out
}

func sequence(n int) []int {
	ids := make([]int, n)
	for k := range ids {
		ids[k] = k
	}
	return ids
}

// stored returns the triplets a in a format and a random index type: canonical,
// sorted with duplicates, or in their own order.
func (g generator) stored(a tensor.Sparse, format tensor.Format) tensor.Sparse {
	a = oneOf(g, plain.Summed, plain.Summed, plain.Sorted, grouped)(a, format)
	if g.oneIn(3) || tensor.IndexType(a.Shape...) == tensor.Int64 {
		return a
	}
	return narrowed(a)
}

// narrowed returns a with 32-bit indices.
func narrowed(a tensor.Sparse) tensor.Sparse {
	a.Offsets, a.Coords = a.Offsets.Cast(tensor.Int32), slices.Clone(a.Coords)
	for axis, coords := range a.Coords {
		a.Coords[axis] = coords.Cast(tensor.Int32)
	}
	return a
}

// An axis offers a few positions to entries and indices, so that they meet however long it is.
type axis struct {
	extent    int
	positions []int
}

func shortAxes(shape []int) (axes []axis) {
	for _, extent := range shape {
		axes = append(axes, axis{extent, sequence(extent)})
	}
	return axes
}

func (g generator) shortAxis() axis {
	return shortAxes([]int{oneOf(g, 0, 1, 1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 5, 5, 5, 6, 7, 9)})[0]
}

// longAxis has positions that would be equal if cut to 32 bits.
func (g generator) longAxis() axis {
	extent := oneOf(g, math.MaxInt32, 1<<31, 1<<32+5, 1<<40, 1<<62, math.MaxInt)
	positions := []int{0, 1, extent - 1, g.IntN(extent), (1<<32 + 1) % extent}
	slices.Sort(positions)
	return axis{extent, slices.Compact(positions)}
}

func shapeOf(axes []axis) (shape []int) {
	for _, a := range axes {
		shape = append(shape, a.extent)
	}
	return shape
}

// scattered returns triplets at random positions, some of them repeated.
func (g generator) scattered(axes []axis, dtype tensor.DType) tensor.Sparse {
	room := 1
	for _, a := range axes {
		room *= len(a.positions)
	}
	n := min(room*oneOf(g, 0, 1, 2, 3, 4, 4, 6, 8, 16)/8, 100)
	coords := make([][]int, len(axes))
	for d, a := range axes {
		for range n {
			coords[d] = append(coords[d], oneOf(g, a.positions...))
		}
	}
	return triplets(shapeOf(axes), coords, g.values(dtype, n))
}

// array returns a sparse array with few entries. Some have very long axes.
func (g generator) array() (tensor.Sparse, []axis) {
	format, rank := oneOf(g, tensor.CSR, tensor.CSR, tensor.CSC, tensor.COO, tensor.COO), 2
	if format == tensor.COO {
		rank = 1 + g.IntN(4)
	}
	long := g.oneIn(6)
	axes := make([]axis, rank)
	for d := range axes {
		compressed := format == tensor.CSR && d == 0 || format == tensor.CSC && d == 1
		if axes[d] = g.shortAxis(); long && !compressed && !g.oneIn(4) {
			axes[d] = g.longAxis()
		}
	}
	a := g.scattered(axes, g.dtype())
	if format == tensor.COO && g.oneIn(2) {
		a.Fill = g.values(a.Values.DType())
		if a.Fill.DType() >= tensor.Float32 && g.oneIn(3) {
			a.Fill = tensor.Scalar(math.NaN()).Cast(a.Fill.DType())
		}
	}
	return g.stored(a, format), axes
}

// anyFormat stores triplets in any format that can hold them.
func (g generator) anyFormat(a tensor.Sparse) tensor.Sparse {
	if len(a.Shape) != 2 || a.HasFill() || slices.Max(a.Shape) > maxTable {
		return g.stored(a, tensor.COO)
	}
	return g.stored(a, oneOf(g, tensor.COO, tensor.CSR, tensor.CSC))
}

package conformance

import (
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A conversion checks one thing that can be done to a, which is host on the
// device. It does nothing where it does not apply.
type conversion struct {
	name  string
	check func(s *suite, g generator, a sparse, host tensor.Sparse)
}

const denseTrip = "ToDense and back"

var conversions = []conversion{
	{"Clone", func(s *suite, _ generator, a sparse, host tensor.Sparse) {
		s.ordered(either(a, (*kernels.Matrix).Clone, (*kernels.COO).Clone), host)
	}},
	{"Sorted", func(s *suite, _ generator, a sparse, host tensor.Sparse) {
		s.ordered(either(a, (*kernels.Matrix).Sorted, (*kernels.COO).Sorted), plain.Sorted(host, host.Format))
	}},
	{"SumDuplicates", func(s *suite, _ generator, a sparse, host tensor.Sparse) {
		summed := either(a, (*kernels.Matrix).SumDuplicates, (*kernels.COO).SumDuplicates)
		s.ordered(summed, plain.Summed(host, host.Format))
		require(summed.Canonical(), "the result is not marked canonical")
	}},
	{"ToCSR", func(s *suite, _ generator, a sparse, host tensor.Sparse) { s.compressed(a.ToCSR, host, tensor.CSR) }},
	{"ToCSC", func(s *suite, _ generator, a sparse, host tensor.Sparse) { s.compressed(a.ToCSC, host, tensor.CSC) }},
	{"ToCOO", func(s *suite, _ generator, a sparse, host tensor.Sparse) {
		if matrix, ok := a.(*kernels.Matrix); ok {
			s.ordered(must(matrix.ToCOO()), plain.Triplets(host))
		}
	}},
	{denseTrip, (*suite).throughDense},
	{"At, Row and Col", (*suite).accessors},
}

func (s *suite) randomConversions(g generator, _ int) {
	a, _ := g.array()
	s.convert(g, a, conversions...)
}

func (s *suite) convert(g generator, host tensor.Sparse, conversions ...conversion) {
	s.about = trial{a: host}
	a, name := s.upload(host).(sparse), s.name
	for _, c := range conversions {
		s.name = name + ", " + c.name
		c.check(s, g, a, host)
	}
	s.name = name
	s.ordered(a, host)
}

func either(a sparse, onMatrix func(*kernels.Matrix) (*kernels.Matrix, error), onCOO func(*kernels.COO) (*kernels.COO, error)) sparse {
	if matrix, ok := a.(*kernels.Matrix); ok {
		return must(onMatrix(matrix))
	}
	return must(onCOO(a.(*kernels.COO)))
}

// ordered requires got to have want's format, and its entries in want's order.
func (s *suite) ordered(got sparse, want tensor.Sparse) {
	host := download(hold(s, got)).(tensor.Sparse)
	agree("the result", host, want)
	require(host.Format == want.Format, "the format is %v, want %v", host.Format, want.Format)
	for d := range want.Coords {
		agree("the order of the coordinates", host.Coords[d].Cast(tensor.Int64), want.Coords[d].Cast(tensor.Int64))
	}
	agree("the order of the values", host.Values, want.Values)
}

func (s *suite) compressed(convert func() (*kernels.Matrix, error), host tensor.Sparse, format tensor.Format) {
	switch {
	case len(host.Shape) != 2 || host.HasFill():
		_, err := convert()
		require(err != nil, "an array that is no matrix was converted")
	case host.Format == format:
		s.ordered(must(convert()), host)
	case format == tensor.CSR && host.Shape[0] > maxTable, format == tensor.CSC && host.Shape[1] > maxTable:
		// The offsets alone would fill the memory.
	case host.Format == tensor.COO:
		s.ordered(must(convert()), plain.Summed(host, format))
	default:
		s.ordered(must(convert()), plain.Transpose(host))
	}
}

func (s *suite) throughDense(_ generator, a sparse, host tensor.Sparse) {
	if cellsIn(host.Shape) > max(maxModel, 8*host.Stored()) {
		return
	}
	want, fill := must(plain.ToDense(host)), plain.Triplets(host).Fill
	dense := hold(s, must(a.ToDense()))
	same(dense, want)

	// Each part of a value is compared by itself, -0 equal to 0 and NaN to NaN.
	equal := func(x, y float64) bool { return x == y || x != x && y != y }
	background := tensor.Data[complex128](fill.Cast(tensor.Complex128))[0]
	coords, kept, cell := make([][]int, len(host.Shape)), []byte{}, 0
	cells := tensor.Data[complex128](want.Cast(tensor.Complex128))
	eachCell(host.Shape, func(at []int) {
		z, value := cells[cell], want.Span(cell, cell+1).Bytes()
		cell++
		if slices.Equal(value, fill.Bytes()) || !want.DType().IsInteger() && equal(real(z), real(background)) && equal(imag(z), imag(background)) {
			return
		}
		kept = append(kept, value...)
		for d := range at {
			coords[d] = append(coords[d], at[d])
		}
	})
	entries := triplets(host.Shape, coords, tensor.New(want.DType(), len(coords[0])))
	copy(entries.Values.Bytes(), kept)
	entries.Fill = fill
	s.ordered(must(dense.ToCOO(fill)), entries)
}

func (s *suite) accessors(g generator, a sparse, host tensor.Sparse) {
	matrix, ok := a.(*kernels.Matrix)
	if !ok || host.Stored() == 0 {
		return
	}
	coords, k := plain.Triplets(host).Coords, g.IntN(host.Stored())
	row, col := tensor.Data[int](coords[0])[k], tensor.Data[int](coords[1])[k]
	for _, cell := range [][2]int{{row, col}, {row - host.Shape[0], -1}, {0, col}} {
		agree("At", must(matrix.At(cell[0], cell[1])), must(plain.Get(host, cell[0], cell[1])))
	}
	same(hold(s, must(matrix.Row(row))), must(plain.Get(host, kernels.Range(row, row+1))))
	same(hold(s, must(matrix.Col(col))), must(plain.Get(host, kernels.All, kernels.Range(col, col+1))))
}

package plain

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// Diff returns nil if got is the same answer as want, and otherwise an error that
// names the first difference. Each is a [tensor.Tensor] or a [tensor.Sparse].
//
// Shapes, dtypes and fills must agree, and values bit for bit, except that any
// NaN equals any other. Two sparse arrays must also store the same number of
// entries in every cell; duplicates are compared by their sum, taken in stored
// order. Format, index type and the order of entries are no part of an answer.
// A sparse array is compared with a dense one by its cells. got may be malformed.
func Diff(got, want any) error {
	g, gotSparse := got.(tensor.Sparse)
	w, wantSparse := want.(tensor.Sparse)
	if gotSparse && wantSparse && identical(g, w) {
		return nil
	}
	if gotSparse {
		if _, err := g.Check(); err != nil {
			return fmt.Errorf("malformed result: %w", err)
		}
	}
	gotShape, gotType := describe(got)
	wantShape, wantType := describe(want)
	switch {
	case gotType == 0 || wantType == 0:
		return fmt.Errorf("cannot compare %T with %T", got, want)
	case !slices.Equal(gotShape, wantShape):
		return fmt.Errorf("shape is %v, want %v", gotShape, wantShape)
	case gotType != wantType:
		return fmt.Errorf("dtype is %v, want %v", gotType, wantType)
	case !gotSparse || !wantSparse:
		return diffCells(got, want)
	case g.Format == w.Format && g.Format != tensor.COO:
		return diffCompressed(g, w)
	}
	return diffEntries(load(g), load(w))
}

func describe(v any) (shape []int, dtype tensor.DType) {
	switch v := v.(type) {
	case tensor.Tensor:
		return v.Shape(), v.DType().KernelType()
	case tensor.Sparse:
		return v.Shape, v.Values.DType().KernelType()
	}
	return nil, 0
}

func identical(a, b tensor.Sparse) bool {
	same := func(x, y tensor.Tensor) bool { return x.DType() == y.DType() && bytes.Equal(x.Bytes(), y.Bytes()) }
	return a.Format == b.Format && slices.Equal(a.Shape, b.Shape) && same(a.Fill, b.Fill) &&
		same(a.Offsets, b.Offsets) && slices.EqualFunc(a.Coords, b.Coords, same) && same(a.Values, b.Values)
}

func diffCells(got, want any) error {
	g, err := cellsOf(got)
	if err != nil {
		return err
	}
	w, err := cellsOf(want)
	if err != nil {
		return err
	}
	if k := firstUnequal(g, w); k >= 0 {
		return valueError(unravel(w.Shape(), []int{k}).at(0), g, w, k)
	}
	return nil
}

// bandEntries is about how many entries diffCompressed lists at a time, so that
// its memory does not follow the size of the matrices.
const bandEntries = 1 << 16

// diffCompressed compares matrices of one format, a band of rows or columns at a time.
func diffCompressed(got, want tensor.Sparse) error {
	gotOffsets, wantOffsets := ints(got.Offsets), ints(want.Offsets)
	for from, to := 0, 0; from < len(wantOffsets)-1; from = to {
		for to < len(wantOffsets)-1 && wantOffsets[to]-wantOffsets[from] < bandEntries {
			to++
		}
		if err := diffEntries(band(got, gotOffsets, from, to), band(want, wantOffsets, from, to)); err != nil {
			return err
		}
	}
	return nil
}

// band lists the entries in a's rows (or columns) from..to-1.
func band(a tensor.Sparse, starts []int, from, to int) entries {
	first, end := starts[from], starts[to]
	own := slices.Clone(starts[from : to+1])
	for k := range own {
		own[k] -= first
	}
	a.Offsets, a.Coords, a.Values = tensor.Of(own), []tensor.Tensor{a.Coords[0].Span(first, end)}, a.Values.Span(first, end)
	e := load(a)
	major := e.coords[majorAxis(a.Format)]
	for k := range major {
		major[k] += from
	}
	return e
}

func diffEntries(got, want entries) error {
	if firstUnequal(got.fill, want.fill) >= 0 {
		return fmt.Errorf("fill is %v, want %v", element(got.fill, 0), element(want.fill, 0))
	}
	if slices.EqualFunc(got.coords, want.coords, slices.Equal) && firstUnequal(got.values, want.values) < 0 {
		return nil
	}
	got, want = got.sorted(), want.sorted()
	for k := range max(got.n, want.n) {
		switch {
		case k == want.n || k < got.n && got.compare(k, want.points, k) < 0:
			return countError(got.take([]int{k}).points, got.points, want.points)
		case k == got.n || got.compare(k, want.points, k) > 0:
			return countError(want.take([]int{k}).points, got.points, want.points)
		}
	}
	got, want = got.summed(), want.summed()
	if k := firstUnequal(got.values, want.values); k >= 0 {
		return valueError(want.at(k), got.values, want.values, k)
	}
	return nil
}

func countError(cell, got, want points) error {
	return fmt.Errorf("entries stored at %v: %d, want %d", cell.at(0), len(join(cell, got)(0)), len(join(cell, want)(0)))
}

func valueError(cell []int, got, want tensor.Tensor, k int) error {
	return fmt.Errorf("value at %v is %v, want %v", cell, element(got, k), element(want, k))
}

func element(t tensor.Tensor, k int) any {
	scalar, _ := t.Span(k, k+1).Reshape()
	return scalar.Nested()
}

// firstUnequal returns where two tensors of one type and length first differ, or -1.
func firstUnequal(a, b tensor.Tensor) int {
	x, y, size := a.Bytes(), b.Bytes(), a.DType().Size()
	if bytes.Equal(x, y) {
		return -1
	}
	for k := range a.Len() {
		if bytes.Equal(x[k*size:][:size], y[k*size:][:size]) {
			continue
		}
		if a.DType() < tensor.Float32 {
			return k
		}
		if u, v := widened(a, k), widened(b, k); !sameFloat(real(u), real(v)) || !sameFloat(imag(u), imag(v)) {
			return k
		}
	}
	return -1
}

func widened(t tensor.Tensor, k int) complex128 {
	return tensor.Data[complex128](t.Span(k, k+1).Cast(tensor.Complex128))[0]
}

func sameFloat(x, y float64) bool {
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}

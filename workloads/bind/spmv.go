package bind

import (
	"errors"
	"fmt"
	"math/cmplx"
	"slices"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// productChecker checks y = A x, where x is the timed function's vector.
func (p *plan) productChecker() (checker, error) {
	vectors := slices.DeleteFunc(slices.Clone(p.timed.args), func(a *Arg) bool { return a.form != vectorForm })
	if len(vectors) != 1 || !slices.Equal(vectors[0].parts, []*Arg{Cols}) {
		return nil, errors.New(`"spmv" needs the timed function to take one vector, bind.Vector(bind.Cols)`)
	}
	p.countBytes = true
	return func(b *binding, got []any) error {
		y, isDense := got[0].(tensor.Tensor)
		if !isDense {
			return harness.Wrongf("the result is sparse, want a vector")
		}
		x, err := vectors[0].array(b, b.dtype())
		if err != nil {
			return err
		}
		a := b.env.Input.Sparse
		if y.DType() == tensor.Bool {
			return fmt.Errorf(`"spmv" has no answer in %v`, y.DType())
		}
		if err := compareProduct(y, a, x); err != nil {
			return harness.Wrongf("%v", err)
		}
		return nil
	}, nil
}

func compareProduct(y tensor.Tensor, a tensor.Sparse, x tensor.Tensor) error {
	if y.DType().IsInteger() {
		asInts := func(t tensor.Tensor) []int64 { return tensor.Data[int64](t.Cast(tensor.Int64)) }
		return compareExactly(y, tensor.Of(product(a, asInts(a.Values), asInts(x))).Cast(y.DType()))
	}
	// A sum of n products, in any order, errs by less than n+2 epsilons of the sum of their sizes.
	sizes := func(values []complex128) []float64 {
		abs := make([]float64, len(values))
		for i, v := range values {
			abs[i] = cmplx.Abs(v)
		}
		return abs
	}
	values, vector := widened(a.Values), widened(x)
	slack, offsets := product(a, sizes(values), sizes(vector)), ints(a.Offsets)
	unit := max(epsilon(y.DType()), epsilon(a.Values.DType()), epsilon(x.DType()))
	for row := range slack {
		slack[row] *= float64(offsets[row+1]-offsets[row]+2) * unit
	}
	want := tensor.Of(product(a, values, vector))
	if !y.DType().IsComplex() && !a.Values.DType().IsComplex() {
		want = want.Cast(tensor.Float64)
	}
	return compareWithin(y, want, slack)
}

// product multiplies x by the matrix that has a's pattern and the given values.
func product[T int64 | float64 | complex128](a tensor.Sparse, values, x []T) []T {
	offsets, columns, y := ints(a.Offsets), ints(a.Coords[0]), make([]T, a.Shape[0])
	for row := range y {
		for k := offsets[row]; k < offsets[row+1]; k++ {
			y[row] += values[k] * x[columns[k]]
		}
	}
	return y
}

func ints(t tensor.Tensor) []int { return tensor.Data[int](t.Cast(tensor.Int64)) }

// productBytes returns what a product must move: all its arrays, once.
func (b *binding) productBytes() (size int) {
	for _, array := range b.arrays {
		size += len(array.now.Bytes())
	}
	for _, value := range b.onDevice {
		size += value.Bytes()
	}
	if b.timed.result != nil && !b.timed.isSetUp() {
		size += b.size(Rows) * b.dtype().Size()
	}
	return size
}

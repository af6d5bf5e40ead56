package plain

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// Package conformance checks Get and Set against a dense model and SciPy.

func coo(rows, cols []int32, values ...float64) tensor.Sparse {
	return tensor.Sparse{Shape: []int{2, 3}, Coords: []tensor.Tensor{tensor.Of(rows), tensor.Of(cols)}, Values: tensor.Of(values)}
}

func TestDiff(t *testing.T) {
	base := coo([]int32{1, 0, 1}, []int32{2, 1, 2}, 1, 5, 2)
	changed := func(change func(*tensor.Sparse)) tensor.Sparse {
		a := base
		change(&a)
		return a
	}
	cells := func(values ...float64) tensor.Tensor {
		dense, _ := tensor.Of(values).Reshape(2, 3)
		return dense
	}
	otherNaN := math.Float64frombits(0xfff8000000000123)
	one := []int32{1, 1, 1}
	for k, c := range []struct {
		got, want any
		message   string
	}{
		{base, base, ""},
		{Sorted(base, tensor.CSC), Sorted(base, tensor.CSR), ""},
		{coo([]int32{1, 1, 0}, []int32{2, 2, 1}, 2, 1, 5), base, ""},
		{cells(0, 5, 0, 0, 0, 3), base, ""},
		{tensor.Scalar(otherNaN), tensor.Scalar(math.NaN()), ""},
		{tensor.Scalar(complex(otherNaN, 1)), tensor.Scalar(complex(math.NaN(), 2)), "value at [] is (NaN+1i), want (NaN+2i)"},
		{tensor.Scalar(1<<60 + 1), tensor.Scalar(1 << 60), "value at [] is 1152921504606846977, want 1152921504606846976"},
		{cells(0, 5, 0, math.Copysign(0, -1), 0, 3), base, "value at [1 0] is -0, want 0"},
		{Summed(base, tensor.CSR), Sorted(base, tensor.CSR), "entries stored at [1 2]: 1, want 2"},
		{coo([]int32{1, 0, 1, 0}, []int32{2, 1, 2, 0}, 1, 5, 2, 0), base, "entries stored at [0 0]: 1, want 0"},
		{coo(nil, nil), base, "entries stored at [0 1]: 0, want 1"},
		{coo(one, one, 1e20, -1e20, 1), coo(one, one, 1, 1e20, -1e20), "value at [1 1] is 1, want 0"},
		{changed(func(a *tensor.Sparse) { a.Shape = []int{2, 4} }), base, "shape is [2 4], want [2 3]"},
		{changed(func(a *tensor.Sparse) { a.Values = a.Values.Cast(tensor.Float32) }), base, "dtype is float32, want float64"},
		{changed(func(a *tensor.Sparse) { a.Fill = tensor.Scalar(7.0) }), base, "fill is 7, want 0"},
		{nil, base, "cannot compare <nil> with tensor.Sparse"},
	} {
		if err := Diff(c.got, c.want); (err == nil) != (c.message == "") || err != nil && err.Error() != c.message {
			t.Errorf("case %d: got %v, want %q", k, err, c.message)
		}
	}
	if Diff(coo([]int32{9}, []int32{-1}, 1), base) == nil {
		t.Error("a malformed result was accepted")
	}
}

// uniform returns a square CSR matrix with about 32 entries in a row.
func uniform(random *rand.Rand, n int) tensor.Sparse {
	a := Summed(tensor.Sparse{
		Shape:  []int{n, n},
		Coords: []tensor.Tensor{tensor.Of(randomIDs(random, 32*n, n)), tensor.Of(randomIDs(random, 32*n, n))},
		Values: tensor.Of(randomIDs(random, 32*n, n)).Cast(tensor.Float32),
	}, tensor.CSR)
	a.Offsets, a.Coords[0] = a.Offsets.Cast(tensor.Int32), a.Coords[0].Cast(tensor.Int32)
	return a
}

func randomIDs(random *rand.Rand, n, extent int) []int {
	ids := make([]int, n)
	for k := range ids {
		ids[k] = random.IntN(extent)
	}
	return ids
}

func TestDiffFindsAChangeInAnyBand(t *testing.T) {
	want := uniform(rand.New(rand.NewPCG(1, 1)), 3*bandEntries/32)
	for _, k := range []int{0, bandEntries + 100, want.Stored() - 1} {
		got, values := want, slices.Clone(tensor.Data[float32](want.Values))
		values[k] = -1
		got.Values = tensor.Of(values)
		message := fmt.Sprintf("value at %v is -1, want %v", load(want).at(k), element(want.Values, k))
		if err := Diff(got, want); err == nil || err.Error() != message {
			t.Errorf("got %v, want %s", err, message)
		}
	}
}

func TestTooLarge(t *testing.T) {
	const n = 1 << 15
	a := coo(make([]int32, n), make([]int32, n), make([]float64, n)...)
	if _, err := Get(a, make([]int, n)); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a gather of 2^30 entries gives %v", err)
	}
	a.Shape = []int{1 << 40, 1 << 40}
	if _, err := Set(a, 1.0); !errors.Is(err, ErrTooLarge) {
		t.Errorf("an assignment to 2^80 cells gives %v", err)
	}
}

// BenchmarkVerify computes an answer and compares it with its CSR form, as a check before timing does.
func BenchmarkVerify(b *testing.B) {
	const n = 1 << 14
	random := rand.New(rand.NewPCG(1, 2))
	a, quarter := uniform(random, n), random.Perm(n)[:n/4]
	slices.Sort(quarter)
	column, _ := tensor.Of(quarter).Reshape(n/4, 1)
	rows, cols := randomIDs(random, n, n), randomIDs(random, n, n)
	for _, c := range []struct {
		name   string
		answer func() (any, error)
	}{
		{"row-slice", func() (any, error) { return Get(a, kernels.Range(n/4, 3*n/4)) }},
		{"row-gather", func() (any, error) { return Get(a, rows[:n/4]) }},
		{"col-gather", func() (any, error) { return Get(a, kernels.All, quarter) }},
		{"submatrix", func() (any, error) { return Get(a, column, quarter) }},
		{"sample", func() (any, error) { return Get(a, rows, cols) }},
		{"insert", func() (any, error) { return Set(a, 1.0, rows, cols) }},
		{"transpose", func() (any, error) { return Transpose(a), nil }},
	} {
		b.Run(c.name, func(b *testing.B) {
			got, _ := c.answer()
			if sparse, ok := got.(tensor.Sparse); ok && sparse.Format == tensor.COO {
				got = Sorted(sparse, tensor.CSR)
			}
			for b.Loop() {
				want, err := c.answer()
				if err = errors.Join(err, Diff(got, want)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

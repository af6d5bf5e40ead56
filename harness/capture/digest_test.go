package capture

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// scatter returns a matrix with entries at distinct random cells, in random order.
func scatter(r *rand.Rand, rows, cols, entries int) tensor.Sparse {
	i, j, values := make([]int, entries), make([]int, entries), make([]float32, entries)
	for k, cell := range r.Perm(rows * cols)[:entries] {
		i[k], j[k], values[k] = cell/cols, cell%cols, r.Float32()
	}
	return tensor.Sparse{Shape: []int{rows, cols}, Coords: []tensor.Tensor{tensor.Of(i), tensor.Of(j)}, Values: tensor.Of(values)}
}

func TestDigestIgnoresLayoutAndNothingElse(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, size := range [][3]int{{1, 2, 1}, {5, 5, 3}, {3, 20000, 6 * block}, {40000, 3, 5*block + 1}} {
		a := scatter(r, size[0], size[1], size[2])
		want := Digest(a)
		for _, format := range []tensor.Format{tensor.COO, tensor.CSR, tensor.CSC} {
			b := plain.Summed(a, format)
			b.Offsets, b.Coords[0], b.Fill = b.Offsets.Cast(tensor.Int32), b.Coords[0].Cast(tensor.Int32), tensor.Scalar(0)
			if Digest(b) != want {
				t.Errorf("%v as %v has another digest", size, format)
			}
		}
		last := a.Stored() - 1
		for name, change := range map[string]func(){
			"one bit of a value": func() { a.Values.Bytes()[4*last] ^= 1 },
			"a column":           func() { j := tensor.Data[int](a.Coords[1]); j[last] = (j[last] + 1) % size[1] },
			"the shape":          func() { a.Shape[0]++ },
			"the fill":           func() { a.Fill = tensor.Scalar(1) },
		} {
			before := Digest(a)
			if change(); Digest(a) == before {
				t.Errorf("%v: %s made no difference", size, name)
			}
		}
	}
}

func TestDigestsOfDenseArrays(t *testing.T) {
	otherNaN := math.Float64frombits(0xfff8_0000_1234_0000)
	for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64, tensor.Complex64, tensor.Complex128} {
		of := func(v float64) string { return Digest(tensor.Of([]float64{1, v}).Cast(dtype)) }
		if of(math.NaN()) != of(otherNaN) || of(0) == of(math.Copysign(0, -1)) || of(math.NaN()) == of(math.Inf(1)) {
			t.Errorf("%v: NaNs must be one, and nothing else", dtype)
		}
	}
	seen := map[string]bool{}
	for _, outputs := range [][]tensor.Tensor{
		{tensor.Of([]int32{1, 2})}, {tensor.Of([]int32{2, 1})}, {tensor.Of([]uint32{1, 2})}, {tensor.Of([]int32{1}), tensor.Of([]int32{2})},
		{tensor.New(tensor.Int32, 1, 2)}, {tensor.New(tensor.Int32, 2, 1)},
	} {
		if seen[Digest(outputs...)] {
			t.Errorf("%v has the digest of another", outputs)
		}
		seen[Digest(outputs...)] = true
	}
}

func TestDigestsAreThoseOfVersion1(t *testing.T) {
	a := tensor.Sparse{Shape: []int{4}, Coords: []tensor.Tensor{tensor.Of([]int{3, 1})}, Values: tensor.Of([]float64{math.NaN(), 2})}
	if got := Digest[any](a, a.Values.Cast(tensor.Float32)); got != "06276522dfcdc4a891afa83191131f7c" {
		t.Errorf("got %s", got)
	}
}

func BenchmarkDigest(b *testing.B) {
	a := plain.Summed(scatter(rand.New(rand.NewPCG(1, 2)), 1<<16, 64, 1<<20), tensor.CSR)
	b.SetBytes(int64(a.Stored()) * 8)
	for b.Loop() {
		Digest(a)
	}
}

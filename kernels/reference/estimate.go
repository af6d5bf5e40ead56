package reference

import (
	"math"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// Estimate returns a bound for want when nothing is known of how it was computed but
// the matrix a, which may be absent. Integers get none.
//
// If want has as many elements for each row or column of a, each is taken for a sum over
// its line. Otherwise each is taken for a sum over an equal share of a's entries, or of 256
// terms if that is more, none of which is much larger than a typical element.
func Estimate(want tensor.Tensor, a tensor.Sparse) tensor.Tensor {
	u := unit(want.DType())
	if u == 0 || want.Len() == 0 {
		return tensor.Tensor{}
	}
	sizes := magnitudes(want)
	bounds := make([]float64, len(sizes))
	set := func(i int, terms, scale float64) {
		// Both sides of the comparison have been rounded.
		bounds[i] = spread*u*math.Sqrt(terms+1)*max(scale, sizes[i]) + flushed(u)
	}
	terms, norms := lines(a, want)
	if terms == nil {
		typical := median(sizes)
		for i := range bounds {
			set(i, max(256, float64(a.Stored()/len(sizes))), typical)
		}
		return tensor.Of(bounds)
	}
	// An element whose terms happen to cancel is as uncertain as others of its line's norm.
	width, gain, largest := len(sizes)/len(terms), 0.0, slices.Max(sizes)
	for i, size := range sizes {
		if norm := norms[i/width]; norm > 0 {
			gain = max(gain, size/norm)
		}
	}
	for i := range bounds {
		set(i, terms[i/width], min(largest, gain*norms[i/width]/2))
	}
	return tensor.Of(bounds)
}

// lines returns the length and the norm of each line of a along the axis that want's
// first matches, or the larger of the two if both do.
func lines(a tensor.Sparse, want tensor.Tensor) (terms, norms []float64) {
	if len(a.Shape) != 2 || len(want.Shape()) == 0 || !slices.Contains(a.Shape, want.Shape()[0]) {
		return nil, nil
	}
	a = plain.Triplets(a)
	count, sizes := want.Shape()[0], magnitudes(a.Values)
	terms, norms = make([]float64, count), make([]float64, count)
	for axis, extent := range a.Shape {
		if extent != count {
			continue
		}
		lengths, own := make([]float64, count), make([]float64, count)
		for entry, line := range ids(a.Coords[axis]) {
			lengths[line]++
			own[line] = math.Hypot(own[line], sizes[entry])
		}
		for line := range count {
			terms[line], norms[line] = max(terms[line], lengths[line]), max(norms[line], own[line])
		}
	}
	return terms, norms
}

// median is that of a sample of the sizes that are not zero.
func median(sizes []float64) float64 {
	var sample []float64
	for i := 0; i < len(sizes); i += len(sizes)>>16 | 1 {
		if sizes[i] > 0 {
			sample = append(sample, sizes[i])
		}
	}
	if len(sample) == 0 {
		return 0
	}
	slices.Sort(sample)
	return sample[len(sample)/2]
}

package tensor

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sparsetrace/sparsetrace/kernels/parallel"
)

// Convert returns t's elements as type to, or t itself if it has that type or
// is absent. As in a NumPy assignment, fractions are truncated, floats are
// rounded (to infinity if need be) and whatever is not zero is true. It refuses
// an element that an integer type cannot hold, and one that would lose its
// imaginary part.
func (t Tensor) Convert(to DType) (Tensor, error) {
	if t.dtype == to || t.dtype == 0 {
		return t, nil
	}
	if to == 0 {
		return Tensor{}, fmt.Errorf("cannot convert %v to an invalid dtype", t.dtype)
	}
	err := parallel.Try(t.Len(), grain, func(lo, hi int) error {
		i := firstMisfit(t.Span(lo, hi), to)
		if i < 0 {
			return nil
		}
		if len(t.shape) == 0 {
			return fmt.Errorf("%v cannot hold %v", to, t.element(0))
		}
		return fmt.Errorf("%v cannot hold %v, the element at %s", to, t.element(lo+i), position(t.shape, lo+i))
	})
	if err != nil {
		return Tensor{}, err
	}
	return t.Cast(to), nil
}

// firstMisfit returns the index of the first element that to cannot hold, or -1.
func firstMisfit(t Tensor, to DType) int {
	switch {
	case t.dtype.IsComplex() && to != Bool && !to.IsComplex():
		return slices.IndexFunc(widened[complex128](t), func(v complex128) bool {
			return imag(v) != 0 || to.IsInteger() && !to.holdsFloat(real(v))
		})
	case !to.IsInteger() || promote(t.dtype, to) == to:
		return -1
	case t.dtype.IsInteger():
		low, high := to.bounds()
		return firstOutside(t, low, high)
	default:
		return slices.IndexFunc(widened[float64](t), func(v float64) bool { return !to.holdsFloat(v) })
	}
}

// bounds returns the least and the greatest value of an integer type.
func (d DType) bounds() (low int64, high uint64) {
	high = math.MaxUint64 >> (64 - 8*d.Size())
	if d.isUnsigned() {
		return 0, high
	}
	return -int64(high>>1) - 1, high >> 1
}

func (d DType) holdsFloat(v float64) bool {
	low, high := d.bounds()
	// A 64-bit high rounds up to the power of two that high+1 is anyway.
	return math.Trunc(v) >= float64(low) && v < float64(high)+1
}

// firstOutside returns the index of the first of t's integers that is not in
// [low, high], or -1. The range must include zero.
func firstOutside(t Tensor, low int64, high uint64) int {
	signedHigh := int64(min(high, math.MaxInt64))
	switch t.dtype {
	case Uint64:
		return slices.IndexFunc(Data[uint64](t), func(v uint64) bool { return v > high })
	case Int32:
		return slices.IndexFunc(Data[int32](t), func(v int32) bool { return int64(v) < low || int64(v) > signedHigh })
	default:
		return slices.IndexFunc(widened[int64](t), func(v int64) bool { return v < low || v > signedHigh })
	}
}

// position spells the flat index i of an array as Go would: [2][0].
func position(shape []int, i int) string {
	parts := make([]string, len(shape))
	for axis, extent := range slices.Backward(shape) {
		parts[axis] = fmt.Sprintf("[%d]", i%extent)
		i /= extent
	}
	return strings.Join(parts, "")
}

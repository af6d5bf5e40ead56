// Package tensor holds dense and sparse arrays in host memory.
//
// These are the values that files are read into and that move to and from a
// device; package kernels computes with them. A [Tensor] is a view: copies of
// it share their elements, as copies of a slice do.
package tensor

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// MaxRank is the most axes that an array may have.
const MaxRank = 32

// A Tensor is a dense array in row-major order. A scalar has rank 0.
// The zero Tensor has no dtype and stands for an absent array.
type Tensor struct {
	dtype DType
	shape []int
	data  []byte
}

// Count returns the number of cells in shape. It reports false if an extent is
// negative or the product does not fit an int.
func Count(shape []int) (n int, ok bool) {
	if slices.ContainsFunc(shape, func(extent int) bool { return extent < 0 }) {
		return 0, false
	}
	if slices.Contains(shape, 0) {
		return 0, true
	}
	n = 1
	for _, extent := range shape {
		high, low := bits.Mul64(uint64(n), uint64(extent))
		if high != 0 || low > math.MaxInt {
			return 0, false
		}
		n = int(low)
	}
	return n, true
}

// New returns a tensor of zeros. Like make, it panics on an impossible shape.
func New(dtype DType, shape ...int) Tensor {
	size, ok := Count(append([]int{dtype.Size()}, shape...))
	if !ok {
		panic(fmt.Sprintf("tensor: impossible shape %v", shape))
	}
	words := make([]uint64, (size+7)/8) // aligned for every element type
	data := asBytes(words)[:size]
	preferHugePages(data)
	return Tensor{dtype, slices.Clone(shape), data}
}

// preferHugePages spares a large buffer most of its page faults, which can cost
// more than filling it does.
func preferHugePages(data []byte) {
	const hugePage = 2 << 20
	if len(data) < 2*hugePage {
		return
	}
	start := int(-uintptr(unsafe.Pointer(&data[0])) % hugePage)
	end := start + (len(data)-start)/hugePage*hugePage
	_ = unix.Madvise(data[start:end], unix.MADV_HUGEPAGE) // only advice
}

// Of returns a tensor of rank 1 that shares flat's memory.
func Of[T Element](flat []T) Tensor {
	return Tensor{DTypeOf[T](), []int{len(flat)}, asBytes(flat)}
}

// Scalar returns a tensor of rank 0.
func Scalar[T Element](value T) Tensor {
	return Tensor{DTypeOf[T](), nil, asBytes([]T{value})}
}

// Data returns t's elements without copying. It panics unless T is t's type.
func Data[T Element](t Tensor) []T {
	if DTypeOf[T]() != t.dtype {
		panic(fmt.Sprintf("tensor: %v elements read as %v", t.dtype, DTypeOf[T]()))
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(t.data))), t.Len())
}

func asBytes[T Element](flat []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(flat))), len(flat)*int(unsafe.Sizeof(*new(T))))
}

// DType returns the type of t's elements.
func (t Tensor) DType() DType { return t.dtype }

// Shape returns t's extents. The caller must not change them.
func (t Tensor) Shape() []int { return t.shape }

// Len returns the number of elements.
func (t Tensor) Len() int { return len(t.data) / max(t.dtype.Size(), 1) }

// Bytes returns t's memory without copying.
func (t Tensor) Bytes() []byte { return t.data }

// Reshape returns a view of t's elements with another shape.
func (t Tensor) Reshape(shape ...int) (Tensor, error) {
	if n, ok := Count(shape); !ok || n != t.Len() {
		return Tensor{}, fmt.Errorf("cannot give %d elements the shape %v", t.Len(), shape)
	}
	return Tensor{t.dtype, slices.Clone(shape), t.data}, nil
}

// Span returns a view of rank 1 of the elements from lo up to hi, counted in
// row-major order. Like slicing, it panics if they are out of range.
func (t Tensor) Span(lo, hi int) Tensor {
	size := t.dtype.Size()
	return Tensor{t.dtype, []int{hi - lo}, t.data[:len(t.data):len(t.data)][lo*size : hi*size]}
}

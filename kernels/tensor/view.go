package tensor

import (
	"fmt"
	"slices"
	"unsafe"
)

// View returns a tensor whose elements are the first bytes of data, such as a
// mapped file. data must be aligned for the dtype.
func View(dtype DType, data []byte, shape ...int) (Tensor, error) {
	size, ok := Count(append([]int{dtype.Size()}, shape...))
	switch {
	case len(shape) > MaxRank:
		return Tensor{}, fmt.Errorf("an array may have at most %d axes", MaxRank)
	case dtype == 0 || !ok || size > len(data):
		return Tensor{}, fmt.Errorf("%d bytes cannot hold %v of shape %v", len(data), dtype, shape)
	case size == 0:
		return New(dtype, shape...), nil
	case uintptr(unsafe.Pointer(&data[0]))%uintptr(min(dtype.Size(), 8)) != 0:
		return Tensor{}, fmt.Errorf("the bytes are not aligned for %v", dtype)
	}
	return Tensor{dtype, slices.Clone(shape), data[:size:size]}, nil
}

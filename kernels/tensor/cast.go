package tensor

import (
	"fmt"

	"github.com/sparsetrace/sparsetrace/kernels/parallel"
)

// grain is the number of elements that is worth a goroutine.
const grain = 1 << 16

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

type realNumber interface{ integer | float32 | float64 }

// Cast returns t's elements as type to, or t itself if it has that type or is
// absent. Like NumPy's astype it never fails: integers wrap, imaginary parts
// are dropped, and a float that no integer can hold gives an arbitrary one.
func (t Tensor) Cast(to DType) Tensor {
	if t.dtype == to || t.dtype == 0 {
		return t
	}
	out := New(to, t.shape...)
	parallel.For(t.Len(), grain, func(lo, hi int) { Copy(out.Span(lo, hi), t.Span(lo, hi)) })
	return out
}

// Copy overwrites dst's elements with src's, changing their type as
// [Tensor.Cast] does, on one goroutine. It panics unless they are as many.
func Copy(dst, src Tensor) {
	if dst.Len() != src.Len() {
		panic(fmt.Sprintf("tensor: %d elements copied over %d", src.Len(), dst.Len()))
	}
	if dst.dtype == src.dtype {
		copy(dst.data, src.data)
		return
	}
	switch src.dtype {
	case Bool, Uint8:
		castReal(dst, src.data)
	case Int8:
		castReal(dst, Data[int8](src))
	case Int16:
		castReal(dst, Data[int16](src))
	case Int32:
		castReal(dst, Data[int32](src))
	case Int64:
		castReal(dst, Data[int64](src))
	case Uint16:
		castReal(dst, Data[uint16](src))
	case Uint32:
		castReal(dst, Data[uint32](src))
	case Uint64:
		castReal(dst, Data[uint64](src))
	case Float32:
		castReal(dst, Data[float32](src))
	case Float64:
		castReal(dst, Data[float64](src))
	case Complex64:
		castComplex(dst, Data[complex64](src))
	case Complex128:
		castComplex(dst, Data[complex128](src))
	}
}

func castReal[S realNumber](dst Tensor, src []S) {
	switch dst.dtype {
	case Bool:
		out := Data[bool](dst)
		for i, v := range src {
			out[i] = v != 0
		}
	case Int8:
		castEach(Data[int8](dst), src)
	case Int16:
		castEach(Data[int16](dst), src)
	case Int32:
		castEach(Data[int32](dst), src)
	case Int64:
		castEach(Data[int64](dst), src)
	case Uint8:
		castEach(Data[uint8](dst), src)
	case Uint16:
		castEach(Data[uint16](dst), src)
	case Uint32:
		castEach(Data[uint32](dst), src)
	case Uint64:
		castEach(Data[uint64](dst), src)
	case Float32:
		castEach(Data[float32](dst), src)
	case Float64:
		castEach(Data[float64](dst), src)
	case Complex64:
		out := Data[complex64](dst)
		for i, v := range src {
			out[i] = complex(float32(v), 0)
		}
	case Complex128:
		out := Data[complex128](dst)
		for i, v := range src {
			out[i] = complex(float64(v), 0)
		}
	}
}

func castEach[D, S realNumber](dst []D, src []S) {
	dst = dst[:len(src)]
	for i, v := range src {
		dst[i] = D(v)
	}
}

func castComplex[S complex64 | complex128](dst Tensor, src []S) {
	switch dst.dtype {
	case Bool:
		out := Data[bool](dst)
		for i, v := range src {
			out[i] = v != 0
		}
	case Complex64:
		out := Data[complex64](dst)
		for i, v := range src {
			out[i] = complex64(v)
		}
	case Complex128:
		out := Data[complex128](dst)
		for i, v := range src {
			out[i] = complex128(v)
		}
	default:
		parts := make([]float64, len(src))
		for i, v := range src {
			parts[i] = real(complex128(v))
		}
		castReal(dst, parts)
	}
}

// widened returns the elements of t, a short span, as T.
func widened[T Element](t Tensor) []T {
	if t.dtype == DTypeOf[T]() {
		return Data[T](t)
	}
	out := make([]T, t.Len())
	Copy(Of(out), t)
	return out
}

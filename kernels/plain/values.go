package plain

import "github.com/sparsetrace/sparsetrace/kernels/tensor"

// pickValues returns the elements of t with the given row-major numbers.
func pickValues(t tensor.Tensor, which []int) tensor.Tensor {
	switch t.DType() {
	case tensor.Bool:
		return tensor.Of(pick(tensor.Data[bool](t), which))
	case tensor.Int32:
		return tensor.Of(pick(tensor.Data[int32](t), which))
	case tensor.Int64:
		return tensor.Of(pick(tensor.Data[int64](t), which))
	case tensor.Float32:
		return tensor.Of(pick(tensor.Data[float32](t), which))
	case tensor.Float64:
		return tensor.Of(pick(tensor.Data[float64](t), which))
	case tensor.Complex64:
		return tensor.Of(pick(tensor.Data[complex64](t), which))
	default:
		return tensor.Of(pick(tensor.Data[complex128](t), which))
	}
}

// concatValues joins tensors of one type, flattened.
func concatValues(a, b tensor.Tensor) tensor.Tensor {
	out := tensor.New(a.DType(), a.Len()+b.Len())
	copy(out.Bytes(), a.Bytes())
	copy(out.Bytes()[len(a.Bytes()):], b.Bytes())
	return out
}

// sumRuns adds up t[runs[k]:runs[k+1]] for each k, from left to right.
func sumRuns(t tensor.Tensor, runs []int) tensor.Tensor {
	switch t.DType() {
	case tensor.Bool:
		return fold(t, runs, func(x, y bool) bool { return x || y })
	case tensor.Int32:
		return fold(t, runs, add[int32])
	case tensor.Int64:
		return fold(t, runs, add[int64])
	case tensor.Float32:
		return fold(t, runs, add[float32])
	case tensor.Float64:
		return fold(t, runs, add[float64])
	case tensor.Complex64:
		return fold(t, runs, add[complex64])
	default:
		return fold(t, runs, add[complex128])
	}
}

func add[T int32 | int64 | float32 | float64 | complex64 | complex128](x, y T) T { return x + y }

func fold[T tensor.Element](t tensor.Tensor, runs []int, op func(T, T) T) tensor.Tensor {
	values := tensor.Data[T](t)
	out := pick(values, runs[:len(runs)-1])
	for k := range out {
		for _, v := range values[runs[k]+1 : runs[k+1]] {
			out[k] = op(out[k], v)
		}
	}
	return tensor.Of(out)
}

package plain

import (
	"fmt"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// Triplets returns a as COO, with its entries in the order in which they are stored.
func Triplets(a tensor.Sparse) tensor.Sparse { return load(a).store(tensor.COO) }

// Sorted returns a in the given format with its entries in that format's order.
// Duplicates are kept. Only a matrix with a fill of zero can be CSR or CSC.
func Sorted(a tensor.Sparse, format tensor.Format) tensor.Sparse {
	return load(a).arranged(format, entries.sorted).store(format)
}

// Summed is like [Sorted], but adds duplicates up in the order in which they are stored.
func Summed(a tensor.Sparse, format tensor.Format) tensor.Sparse {
	return load(a).arranged(format, entries.summed).store(format)
}

// Transpose returns the CSR matrix a as CSC, or the CSC matrix a as CSR.
func Transpose(a tensor.Sparse) tensor.Sparse {
	if a.Format == tensor.CSC {
		return Sorted(a, tensor.CSR)
	}
	return Sorted(a, tensor.CSC)
}

// ToDense returns every cell of a.
func ToDense(a tensor.Sparse) (tensor.Tensor, error) { return load(a).dense() }

// cellsOf returns every cell of a dense or sparse value.
func cellsOf(value any) (tensor.Tensor, error) {
	if sparse, ok := value.(tensor.Sparse); ok {
		return ToDense(sparse)
	}
	t, err := tensor.From(value)
	if err != nil {
		return tensor.Tensor{}, err
	}
	return t.Convert(t.DType().KernelType())
}

// load lists a's entries. They may share a's memory, and are never written to.
func load(a tensor.Sparse) entries {
	dtype := a.Values.DType().KernelType()
	e := entries{points{shape: a.Shape, n: a.Stored()}, a.Values.Cast(dtype), a.Fill.Cast(dtype)}
	if a.Fill.Len() == 0 {
		e.fill = tensor.New(dtype)
	}
	for _, c := range a.Coords {
		e.coords = append(e.coords, ints(c))
	}
	if a.Format == tensor.COO {
		return e
	}
	starts, major := ints(a.Offsets), make([]int, e.n)
	for i := range len(starts) - 1 {
		for k := starts[i]; k < starts[i+1]; k++ {
			major[k] = i
		}
	}
	e.coords = slices.Insert(e.coords, majorAxis(a.Format), major)
	return e
}

func ints(t tensor.Tensor) []int { return tensor.Data[int](t.Cast(tensor.Int64)) }

// majorAxis returns the axis that changes slowest in a format's order.
func majorAxis(format tensor.Format) int {
	if format == tensor.CSC {
		return 1
	}
	return 0
}

// arranged applies sort with the format's major axis first.
func (e entries) arranged(format tensor.Format, sort func(entries) entries) entries {
	if format != tensor.CSC {
		return sort(e)
	}
	e.points = e.along([]int{1, 0})
	e = sort(e)
	e.points = e.along([]int{1, 0})
	return e
}

// store returns e, which must be in the format's order unless that is COO.
func (e entries) store(format tensor.Format) tensor.Sparse {
	out := tensor.Sparse{Format: format, Shape: e.shape, Values: e.values}
	if format == tensor.COO {
		out.Fill = e.fill
		for _, c := range e.coords {
			out.Coords = append(out.Coords, tensor.Of(c))
		}
		return out
	}
	major := majorAxis(format)
	out.Offsets = tensor.Of(offsets(e.coords[major], e.shape[major]))
	out.Coords = []tensor.Tensor{tensor.Of(e.coords[1-major])}
	return out
}

func (e entries) dense() (tensor.Tensor, error) {
	n, err := cells(e.shape)
	if err != nil {
		return tensor.Tensor{}, err
	}
	e = e.summed()
	source := make([]int, n) // 0 stands for the fill, and k+1 for entry k
	for k, cell := range e.ravel(e.shape) {
		source[cell] = k + 1
	}
	return pickValues(concatValues(e.fill, e.values), source).Reshape(e.shape...)
}

// cells counts the cells of a shape that is about to be written out.
func cells(shape []int) (int, error) {
	n, ok := tensor.Count(shape)
	if !ok || n > MaxEntries {
		return 0, fmt.Errorf("%w: it has the shape %v", ErrTooLarge, shape)
	}
	return n, nil
}

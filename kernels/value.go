package kernels

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/hostmem"
	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A Value is an array on a device: a *[Dense], a *[Matrix] or a *[COO].
type Value interface {
	Device() *Device
	Shape() []int
	DType() tensor.DType
	// Stored returns the number of entries held, zeros and duplicates included.
	Stored() int
	// Bytes returns the size of the arrays that hold the value.
	Bytes() int
	// ToDense returns a copy that holds every cell.
	ToDense() (*Dense, error)
	// Free gives the value's memory back to its device. It may be called twice.
	Free()

	arrays() []backend.Array
}

func sizeOf(v Value) (size int) {
	for _, array := range v.arrays() {
		size += array.Size()
	}
	return size
}

// use fails unless v can be an operand here.
func (o op) use(v Value) {
	if reflect.ValueOf(v).IsNil() {
		backend.Fail(fmt.Errorf("an operand is a nil %T", v))
	}
	if v.Device() != o.device {
		backend.Fail(fmt.Errorf("an operand of an operation on %s belongs to another device (%s)", o.Name(), v.Device().Name()))
	}
	if v.arrays()[0].Freed() {
		backend.Fail(errors.New("an operand has been freed"))
	}
}

func (o op) upload(t tensor.Tensor, dtype tensor.DType) backend.Array {
	return o.Upload(dtype, backend.Must(t.Convert(dtype)).Bytes())
}

func (o op) download(array backend.Array, shape ...int) tensor.Tensor {
	if hostmem.Check(array.Len, array.DType.Size()) != nil {
		backend.Fail(fmt.Errorf("copy to the host: %w", &MemoryError{Need: float64(array.Size()), Available: float64(hostmem.Available())}))
	}
	t := tensor.New(array.DType, shape...)
	o.Download(t.Bytes(), array)
	return t
}

func (o op) downloadFlat(array backend.Array) tensor.Tensor { return o.download(array, array.Len) }

// convert returns array itself if it has the dtype. A change of type is rare
// and must be checked element by element, so it is left to the host.
func (o op) convert(array backend.Array, dtype tensor.DType) backend.Array {
	if array.DType == dtype {
		return array
	}
	return o.upload(o.downloadFlat(array), dtype)
}

// constant returns n copies of a scalar.
func (o op) constant(scalar tensor.Tensor, n int) backend.Array {
	return o.Repeat(o.Upload(scalar.DType(), scalar.Bytes()), 1, n)
}

func (o op) zeros(dtype tensor.DType, n int) backend.Array { return o.constant(tensor.New(dtype), n) }

// sequence returns 0, 1, ..., n-1.
func (o op) sequence(dtype tensor.DType, n int) backend.Array {
	return o.Resolve(backend.Whole(n), dtype)
}

// nonzero returns the coordinates of the true cells of a mask.
func (o op) nonzero(mask backend.Array, shape ...int) []backend.Array {
	index := tensor.IndexType(append([]int{mask.Len}, shape...)...)
	return o.Sparsify(mask, shape, []byte{0}, index).Coords
}

func (o op) takeAll(arrays []backend.Array, at backend.Array) []backend.Array {
	taken := make([]backend.Array, len(arrays))
	for k, array := range arrays {
		taken[k] = o.Take(array, at)
	}
	return taken
}

// broadcast stretches the axes of extent 1 in from to those of to, which has
// the same rank. It returns array itself if there is nothing to stretch.
func (o op) broadcast(array backend.Array, from, to []int) backend.Array {
	if cellsIn(to) == 0 {
		return o.Memory().Alloc(array.DType, 0)
	}
	block := 1
	for axis, extent := range slices.Backward(to) {
		if from[axis] != extent {
			array = o.Repeat(array, block, extent)
		}
		block *= extent
	}
	return array
}

// positionsAlong returns, for each cell of shape, its coordinate on one axis.
func (o op) positionsAlong(axis int, shape []int, dtype tensor.DType) backend.Array {
	line := ones(len(shape))
	line[axis] = shape[axis]
	return o.broadcast(o.sequence(dtype, shape[axis]), line, shape)
}

func ones(rank int) []int { return slices.Repeat([]int{1}, rank) }

// cellsIn counts the cells of a shape that has to be held densely.
func cellsIn(shape []int) int {
	n, ok := tensor.Count(shape)
	if !ok {
		need := 1.0
		for _, extent := range shape {
			need *= float64(extent)
		}
		backend.Fail(fmt.Errorf("shape %v has too many cells to list: %w", shape, &MemoryError{Need: need}))
	}
	return n
}

// indexTypeOf keeps 64-bit indices where s came with them.
func indexTypeOf(s tensor.Sparse) tensor.DType {
	for _, t := range append([]tensor.Tensor{s.Offsets}, s.Coords...) {
		if t.DType().Size() == 8 {
			return tensor.Int64
		}
	}
	return tensor.IndexType(append([]int{s.Stored()}, s.Shape...)...)
}

package kernels

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A Dense is a row-major array on a device. Besides being a result, it can hold
// an index array or the values of an assignment, so that using them again costs
// no transfer.
type Dense struct {
	device *Device
	shape  []int
	cells  backend.Array
}

// Dense copies to the device anything that [tensor.From] accepts.
func (d *Device) Dense(v any) (*Dense, error) {
	t, err := tensor.From(v)
	if err != nil {
		return nil, err
	}
	return produce(d, nil, func(o op) *Dense { return o.uploadDense(t, t.DType().KernelType()) })
}

func (o op) uploadDense(t tensor.Tensor, dtype tensor.DType) *Dense {
	return &Dense{o.device, t.Shape(), o.upload(t, dtype)}
}

// Device returns the device that holds x.
func (x *Dense) Device() *Device { return x.device }

// Shape returns x's extents.
func (x *Dense) Shape() []int { return slices.Clone(x.shape) }

// DType returns the type of x's cells.
func (x *Dense) DType() tensor.DType { return x.cells.DType }

// Stored returns the number of cells.
func (x *Dense) Stored() int { return x.cells.Len }

// Bytes returns the size of x's cells.
func (x *Dense) Bytes() int { return x.cells.Size() }

// Free gives x's memory back to its device.
func (x *Dense) Free() { x.cells.Free() }

func (x *Dense) arrays() []backend.Array { return []backend.Array{x.cells} }

// Host copies x to the host.
func (x *Dense) Host() (tensor.Tensor, error) {
	return inspect(x, func(o op) tensor.Tensor { return o.download(x.cells, x.shape...) })
}

// Clone returns a copy of x.
func (x *Dense) Clone() (*Dense, error) { return x.Reshape(x.shape...) }

// ToDense returns a copy of x.
func (x *Dense) ToDense() (*Dense, error) { return x.Clone() }

// Reshape returns a copy of x with another shape.
func (x *Dense) Reshape(shape ...int) (*Dense, error) {
	if n, ok := tensor.Count(shape); !ok || n != x.cells.Len || len(shape) > tensor.MaxRank {
		return nil, fmt.Errorf("cannot give %d elements the shape %v", x.cells.Len, shape)
	}
	return produce(x.device, x, func(o op) *Dense {
		return &Dense{x.device, slices.Clone(shape), o.Concat(x.cells)}
	})
}

// ToCOO returns the cells of x that differ from the scalar fill; nil means zero.
func (x *Dense) ToCOO(fill any) (*COO, error) {
	return produce(x.device, x, func(o op) *COO {
		if len(x.shape) == 0 {
			backend.Fail(errors.New("a scalar has no sparse form"))
		}
		var given tensor.Tensor
		if fill != nil {
			given = backend.Must(tensor.From(fill))
		}
		background := fillValue(given, x.DType())
		index := tensor.IndexType(append(x.Shape(), x.cells.Len)...)
		return &COO{x.device, o.Sparsify(x.cells, x.shape, background.Bytes(), index), background}
	})
}

// fillValue returns a private copy of the scalar fill, or zero if it is absent.
func fillValue(fill tensor.Tensor, dtype tensor.DType) tensor.Tensor {
	own := tensor.New(dtype)
	if fill.DType() == 0 {
		return own
	}
	if len(fill.Shape()) != 0 {
		backend.Fail(fmt.Errorf("the fill value has shape %v; it must be a scalar", fill.Shape()))
	}
	copy(own.Bytes(), backend.Must(fill.Convert(dtype)).Bytes())
	return own
}

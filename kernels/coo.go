package kernels

import (
	"fmt"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A COO is an N-dimensional sparse array on a device: coordinates, values, and
// a fill value for the cells without an entry. Entries may be in any order and
// duplicates add up. Its shape may have more cells than an int can count.
type COO struct {
	device  *Device
	entries backend.Entries
	fill    tensor.Tensor
}

// COO checks s and copies it to the device, with its entries in their order.
func (d *Device) COO(s tensor.Sparse) (*COO, error) {
	return produce(d, nil, func(o op) *COO { return o.uploadCOO(s) })
}

func (o op) uploadCOO(s tensor.Sparse) *COO {
	if s.Format != tensor.COO {
		return o.expand(o.uploadMatrix(s))
	}
	canonical := backend.Must(s.Check())
	index, dtype := indexTypeOf(s), s.Values.DType().KernelType()
	e := backend.Entries{Shape: slices.Clone(s.Shape), Values: o.upload(s.Values, dtype), Canonical: canonical}
	for _, coords := range s.Coords {
		e.Coords = append(e.Coords, o.upload(coords, index))
	}
	return &COO{o.device, e, fillValue(s.Fill, dtype)}
}

// Device returns the device that holds x.
func (x *COO) Device() *Device { return x.device }

// Shape returns x's extents.
func (x *COO) Shape() []int { return slices.Clone(x.entries.Shape) }

// DType returns the type of x's values.
func (x *COO) DType() tensor.DType { return x.entries.Values.DType }

// IndexType returns the type of x's coordinates.
func (x *COO) IndexType() tensor.DType { return x.entries.Coords[0].DType }

// Fill returns the scalar in the cells without an entry.
func (x *COO) Fill() tensor.Tensor { return fillValue(x.fill, x.DType()) }

// Canonical reports whether x is known to be sorted and free of duplicates.
// Picking single cells from any other array sorts a copy of it first.
func (x *COO) Canonical() bool { return x.entries.Canonical }

// Stored returns the number of entries, duplicates included.
func (x *COO) Stored() int { return x.entries.Values.Len }

// Bytes returns the size of x's coordinates and values.
func (x *COO) Bytes() int { return sizeOf(x) }

// Free gives x's memory back to its device.
func (x *COO) Free() { backend.Free(x.arrays()...) }

func (x *COO) arrays() []backend.Array { return x.entries.Arrays() }

// Host copies x to the host, fill value included.
func (x *COO) Host() (tensor.Sparse, error) {
	return inspect(x, func(o op) tensor.Sparse {
		s := tensor.Sparse{Shape: x.Shape(), Values: o.downloadFlat(x.entries.Values), Fill: x.Fill()}
		for _, coords := range x.entries.Coords {
			s.Coords = append(s.Coords, o.downloadFlat(coords))
		}
		return s
	})
}

// Clone returns a copy of x.
func (x *COO) Clone() (*COO, error) {
	return produce(x.device, x, func(o op) *COO {
		e := x.entries
		e.Values, e.Coords = o.Concat(e.Values), nil
		for _, coords := range x.entries.Coords {
			e.Coords = append(e.Coords, o.Concat(coords))
		}
		return &COO{x.device, e, x.fill}
	})
}

// Sorted returns a copy of x in row-major order. Duplicates are kept.
func (x *COO) Sorted() (*COO, error) { return x.ordered(backend.KeepAll) }

// SumDuplicates returns a canonical copy of x. Duplicates are added in the
// order in which they are stored, so the sums are the same on every device.
func (x *COO) SumDuplicates() (*COO, error) { return x.ordered(backend.Sum) }

func (x *COO) ordered(duplicates backend.Duplicates) (*COO, error) {
	if x.Canonical() {
		return x.Clone()
	}
	return produce(x.device, x, func(o op) *COO { return &COO{x.device, o.Sort(x.entries, duplicates), x.fill} })
}

// canonicalEntries returns e itself if it is canonical.
func (o op) canonicalEntries(e backend.Entries) backend.Entries {
	if e.Canonical {
		return e
	}
	return o.Sort(e, backend.Sum)
}

// ToCSR returns x, which must have rank 2 and fill zero, as a canonical matrix.
func (x *COO) ToCSR() (*Matrix, error) {
	return produce(x.device, x, func(o op) *Matrix { return o.compress(x, tensor.CSR) })
}

// ToCSC is like [COO.ToCSR].
func (x *COO) ToCSC() (*Matrix, error) {
	return produce(x.device, x, func(o op) *Matrix { return o.compress(x, tensor.CSC) })
}

func (o op) compress(x *COO, format tensor.Format) *Matrix {
	if rank := len(x.entries.Shape); rank != 2 {
		backend.Fail(fmt.Errorf("a matrix has 2 axes, and this array has %d", rank))
	}
	if !x.fillIsZero() {
		backend.Fail(fmt.Errorf("a %v matrix cannot hold the fill value %v", format, x.fill.Nested()))
	}
	return &Matrix{o.device, format, o.Compress(orientEntries(format, x.entries), backend.Sum)}
}

func (x *COO) fillIsZero() bool { return !tensor.Data[bool](x.fill.Cast(tensor.Bool))[0] }

// ToDense returns every cell of x.
func (x *COO) ToDense() (*Dense, error) {
	return produce(x.device, x, func(o op) *Dense { return o.densify(x) })
}

func (o op) densify(x *COO) *Dense {
	cellsIn(x.entries.Shape)
	return &Dense{o.device, x.entries.Shape, o.Densify(o.canonicalEntries(x.entries), x.fill.Bytes())}
}

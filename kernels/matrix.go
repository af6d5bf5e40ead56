package kernels

import (
	"errors"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A Matrix is a CSR or CSC matrix on a device. Its rows (or columns) may be
// unsorted and may hold duplicates, which add up.
type Matrix struct {
	device *Device
	format tensor.Format
	data   backend.Compressed // for CSC, the CSR form of the transpose
}

// Matrix checks s and copies it to the device. CSR and CSC stay as they are;
// COO of rank 2 becomes CSR, with duplicates summed.
func (d *Device) Matrix(s tensor.Sparse) (*Matrix, error) {
	return produce(d, nil, func(o op) *Matrix {
		if s.Format == tensor.COO {
			return o.compress(o.uploadCOO(s), tensor.CSR)
		}
		return o.uploadMatrix(s)
	})
}

func (o op) uploadMatrix(s tensor.Sparse) *Matrix {
	canonical := backend.Must(s.Check())
	index := indexTypeOf(s)
	major, minor := orient(s.Format, s.Shape[0], s.Shape[1])
	return &Matrix{o.device, s.Format, backend.Compressed{
		Rows:      major,
		Cols:      minor,
		Offsets:   o.upload(s.Offsets, index),
		Indices:   o.upload(s.Coords[0], index),
		Values:    o.upload(s.Values, s.Values.DType().KernelType()),
		Canonical: canonical,
	}}
}

// Sparse copies s to the device in the format that it has, as a *[Matrix] or a *[COO].
func (d *Device) Sparse(s tensor.Sparse) (v Value, err error) {
	if s.Format == tensor.COO {
		v, err = d.COO(s)
	} else {
		v, err = d.Matrix(s)
	}
	if err != nil {
		return nil, err
	}
	return v, nil
}

// orient exchanges the axes for CSC. It leads from the user's view to the back
// end's, and back.
func orient[T any](format tensor.Format, first, second T) (T, T) {
	if format == tensor.CSC {
		return second, first
	}
	return first, second
}

func orientEntries(format tensor.Format, e backend.Entries) backend.Entries {
	if format == tensor.CSC {
		return backend.Entries{
			Shape:  []int{e.Shape[1], e.Shape[0]},
			Coords: []backend.Array{e.Coords[1], e.Coords[0]},
			Values: e.Values,
		}
	}
	return e
}

// Device returns the device that holds a.
func (a *Matrix) Device() *Device { return a.device }

// Shape returns the numbers of rows and columns.
func (a *Matrix) Shape() []int {
	rows, cols := orient(a.format, a.data.Rows, a.data.Cols)
	return []int{rows, cols}
}

// Format returns [tensor.CSR] or [tensor.CSC].
func (a *Matrix) Format() tensor.Format { return a.format }

// DType returns the type of a's values.
func (a *Matrix) DType() tensor.DType { return a.data.Values.DType }

// IndexType returns the type of a's offsets and indices.
func (a *Matrix) IndexType() tensor.DType { return a.data.Indices.DType }

// Canonical reports whether a is known to be sorted and free of duplicates.
// Picking single cells from any other matrix sorts a copy of it first.
func (a *Matrix) Canonical() bool { return a.data.Canonical }

// Stored returns the number of entries, zeros and duplicates included.
func (a *Matrix) Stored() int { return a.data.Values.Len }

// Bytes returns the size of a's offsets, indices and values.
func (a *Matrix) Bytes() int { return sizeOf(a) }

// Free gives a's memory back to its device.
func (a *Matrix) Free() { backend.Free(a.arrays()...) }

func (a *Matrix) arrays() []backend.Array { return a.data.Arrays() }

// Host copies a to the host.
func (a *Matrix) Host() (tensor.Sparse, error) {
	return inspect(a, func(o op) tensor.Sparse {
		return tensor.Sparse{
			Format:  a.format,
			Shape:   a.Shape(),
			Offsets: o.downloadFlat(a.data.Offsets),
			Coords:  []tensor.Tensor{o.downloadFlat(a.data.Indices)},
			Values:  o.downloadFlat(a.data.Values),
		}
	})
}

// Clone returns a copy of a.
func (a *Matrix) Clone() (*Matrix, error) { return a.to(a.format) }

// ToCSR returns a copy of a in CSR form. Duplicates are kept.
func (a *Matrix) ToCSR() (*Matrix, error) { return a.to(tensor.CSR) }

// ToCSC returns a copy of a in CSC form. Duplicates are kept.
func (a *Matrix) ToCSC() (*Matrix, error) { return a.to(tensor.CSC) }

func (a *Matrix) to(format tensor.Format) (*Matrix, error) {
	return produce(a.device, a, func(o op) *Matrix {
		if format != a.format {
			return &Matrix{a.device, format, o.Transpose(a.data)}
		}
		data := a.data
		data.Offsets, data.Indices, data.Values = o.Concat(data.Offsets), o.Concat(data.Indices), o.Concat(data.Values)
		return &Matrix{a.device, format, data}
	})
}

// ToCOO returns a's entries in the order in which they are stored.
func (a *Matrix) ToCOO() (*COO, error) {
	return produce(a.device, a, func(o op) *COO { return o.expand(a) })
}

func (o op) expand(a *Matrix) *COO {
	return &COO{o.device, orientEntries(a.format, o.Expand(a.data)), tensor.New(a.DType())}
}

// ToDense returns every cell of a.
func (a *Matrix) ToDense() (*Dense, error) {
	return produce(a.device, a, func(o op) *Dense { return o.densify(o.expand(a)) })
}

// Sorted returns a copy of a with sorted rows (or columns). Duplicates are kept.
func (a *Matrix) Sorted() (*Matrix, error) { return a.ordered(backend.KeepAll) }

// SumDuplicates returns a canonical copy of a. Duplicates are added in the
// order in which they are stored, so the sums are the same on every device.
func (a *Matrix) SumDuplicates() (*Matrix, error) { return a.ordered(backend.Sum) }

func (a *Matrix) ordered(duplicates backend.Duplicates) (*Matrix, error) {
	if a.Canonical() {
		return a.Clone()
	}
	return produce(a.device, a, func(o op) *Matrix {
		return &Matrix{a.device, a.format, o.sortRows(a.data, duplicates)}
	})
}

func (o op) sortRows(a backend.Compressed, duplicates backend.Duplicates) backend.Compressed {
	entries := o.Expand(a)
	defer backend.Free(entries.Arrays()...)
	return o.Compress(entries, duplicates)
}

// canonicalMatrix returns a itself if it is canonical.
func (o op) canonicalMatrix(a backend.Compressed) backend.Compressed {
	if a.Canonical {
		return a
	}
	return o.sortRows(a, backend.Sum)
}

// widenFor applies f to a, or to a copy with 64-bit indices if an extent or
// the entries of f's result need them.
func (o op) widenFor(a backend.Compressed, extents []int, f func(backend.Compressed) backend.Compressed) backend.Compressed {
	if a.Indices.DType == tensor.Int64 {
		return f(a)
	}
	if tensor.IndexType(extents...) == tensor.Int32 {
		var result backend.Compressed
		err := backend.Catch(func() { result = f(a) })
		if !errors.Is(err, backend.ErrNarrow) {
			backend.Check(err)
			return result
		}
	}
	a.Offsets = o.Resolve(backend.List(a.Offsets, a.Indices.Len+1), tensor.Int64)
	a.Indices = o.Resolve(backend.List(a.Indices, a.Cols), tensor.Int64)
	return f(a)
}

// replace makes data the contents of a, and frees what is no longer part of it.
func (a *Matrix) replace(data backend.Compressed) {
	for _, array := range a.arrays() {
		if !slices.Contains(data.Arrays(), array) {
			array.Free()
		}
	}
	a.data = data
}

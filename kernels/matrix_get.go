package kernels

import (
	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// Get returns a[index...], with the shape that NumPy gives it. The result is
//
//   - a *[Dense] if the index lists single cells, by integers, paired arrays or a mask over both axes;
//   - a *[Matrix] of a's format if its two axes are the rows and the columns chosen;
//   - a *[COO] otherwise, as for one row a[i, :].
//
// A sparse result keeps stored zeros and duplicates, and has 64-bit indices if
// it outgrows 32.
func (a *Matrix) Get(index ...Index) (Value, error) {
	return produce(a.device, a, func(o op) Value {
		s := o.parse(index, a.Shape())
		rows, cols := s.terms[0], s.terms[1]
		major, minor := orient(a.format, rows, cols)
		if s.pointwise {
			cells := o.Sample(o.canonicalMatrix(a.data), o.spread(major, s.shape), o.spread(minor, s.shape))
			return &Dense{a.device, s.shape, cells}
		}
		picked := &Matrix{a.device, a.format, o.selectBlock(a.data, major.ids, minor.ids)}
		if len(s.shape) == 2 && !rows.spans(1) && !cols.spans(0) {
			return picked
		}
		x := o.expand(picked)
		e := x.entries
		x.entries = o.arrange(s.shape, []block{{rows.shape, e.Coords[0]}, {cols.shape, e.Coords[1]}}, e.Values)
		x.entries.Canonical = picked.Canonical() && (rows.ids.Count == 1 || cols.ids.Count == 1)
		return x
	})
}

func (o op) selectBlock(a backend.Compressed, rows, cols backend.IDs) backend.Compressed {
	if !cols.IsRange() {
		o.device.mapsBuilt++
	}
	return o.widenFor(a, []int{rows.Count, cols.Count}, func(a backend.Compressed) backend.Compressed {
		return o.Select(a, rows, cols, o.device.idMap)
	})
}

// At returns the scalar a[row, col] on the host.
func (a *Matrix) At(row, col int) (tensor.Tensor, error) {
	return inspect(a, func(o op) tensor.Tensor {
		data := a.data
		rows, cols := orient(a.format, data.Rows, data.Cols)
		major, minor := orient(a.format, position(row, 0, rows), position(col, 1, cols))
		if !data.Canonical {
			cell := o.Select(data, Range(major, major+1).on(data.Rows), Range(minor, minor+1).on(data.Cols), AutoMap)
			data, major, minor = o.canonicalMatrix(cell), 0, 0
		}
		scalar := tensor.New(a.DType())
		o.At(scalar.Bytes(), data, major, minor)
		return scalar
	})
}

// Row returns one row of a as a matrix of shape 1 x n.
func (a *Matrix) Row(row int) (*Matrix, error) { return a.line(row, NewAxis, All) }

// Col returns one column of a as a matrix of shape m x 1.
func (a *Matrix) Col(col int) (*Matrix, error) { return a.line(All, col, NewAxis) }

func (a *Matrix) line(index ...Index) (*Matrix, error) {
	v, err := a.Get(index...)
	if err != nil {
		return nil, err
	}
	return v.(*Matrix), nil
}

package matrixfile

import (
	"fmt"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// These functions build an array from the members of a .npz file. Each checks
// only what it relies on; their caller checks the result.

func compressed(format tensor.Format, shape []int, data tensor.Tensor, indexes []tensor.Tensor) tensor.Sparse {
	return tensor.Sparse{Format: format, Shape: shape, Offsets: indexes[0], Coords: indexes[1:2], Values: data}
}

func fromCSR(shape []int, data tensor.Tensor, indexes []tensor.Tensor) (tensor.Sparse, error) {
	if len(shape) != 1 {
		return compressed(tensor.CSR, shape, data, indexes), nil
	}
	// SciPy stores a vector as a single row.
	_, err := compressed(tensor.CSR, []int{1, shape[0]}, data, indexes).Check()
	return tensor.Sparse{Format: tensor.COO, Shape: shape, Coords: indexes[1:2], Values: data}, err
}

func fromCSC(shape []int, data tensor.Tensor, indexes []tensor.Tensor) (tensor.Sparse, error) {
	return compressed(tensor.CSC, shape, data, indexes), nil
}

func fromRowsAndColumns(shape []int, data tensor.Tensor, indexes []tensor.Tensor) (tensor.Sparse, error) {
	return tensor.Sparse{Format: tensor.COO, Shape: shape, Coords: indexes, Values: data}, nil
}

func fromCoords(shape []int, data tensor.Tensor, indexes []tensor.Tensor) (tensor.Sparse, error) {
	stacked, n := indexes[0], data.Len()
	if want := []int{len(shape), n}; !slices.Equal(stacked.Shape(), want) {
		return tensor.Sparse{}, fmt.Errorf("coords.npy has shape %v, not %v", stacked.Shape(), want)
	}
	m := tensor.Sparse{Format: tensor.COO, Shape: shape, Values: data}
	for axis := range shape {
		m.Coords = append(m.Coords, stacked.Span(axis*n, (axis+1)*n))
	}
	return m, nil
}

// checkedRows returns the offsets and columns of a CSR pattern with n entries.
func checkedRows(rows, columns, n int, indexes []tensor.Tensor) (offsets, coords []int, err error) {
	if _, err := compressed(tensor.CSR, []int{rows, columns}, tensor.New(tensor.Bool, n), indexes).Check(); err != nil {
		return nil, nil, err
	}
	return tensor.Data[int](indexes[0].Cast(tensor.Int64)), tensor.Data[int](indexes[1].Cast(tensor.Int64)), nil
}

// fromBSR keeps the zeros inside blocks, as SciPy's tocoo does.
func fromBSR(shape []int, data tensor.Tensor, indexes []tensor.Tensor) (tensor.Sparse, error) {
	blocks := data.Shape()
	if len(shape) != 2 || len(blocks) != 3 || slices.Contains(blocks[1:], 0) || shape[0]%blocks[1] != 0 || shape[1]%blocks[2] != 0 {
		return tensor.Sparse{}, fmt.Errorf("data.npy of shape %v is not a list of blocks that tile the shape %v", blocks, shape)
	}
	height, width := blocks[1], blocks[2]
	offsets, columns, err := checkedRows(shape[0]/height, shape[1]/width, blocks[0], indexes)
	if err != nil {
		return tensor.Sparse{}, err
	}
	return gather(shape, data, func(yield func(int, []int) bool) {
		coords, row := make([]int, 2), 0
		for i := range data.Len() {
			block := i / (height * width)
			for offsets[row+1] <= block {
				row++
			}
			coords[0], coords[1] = row*height+i/width%height, columns[block]*width+i%width
			if !yield(i, coords) {
				return
			}
		}
	})
}

// fromDIA drops the zeros on the diagonals, as SciPy's tocoo does.
func fromDIA(shape []int, data tensor.Tensor, indexes []tensor.Tensor) (tensor.Sparse, error) {
	offsets, err := integers(indexes[0], "offsets")
	if err != nil {
		return tensor.Sparse{}, err
	}
	if len(shape) != 2 || len(data.Shape()) != 2 || data.Shape()[0] != len(offsets) {
		return tensor.Sparse{}, fmt.Errorf("data.npy of shape %v is not %d diagonals of the shape %v", data.Shape(), len(offsets), shape)
	}
	isSet, length := tensor.Data[bool](data.Cast(tensor.Bool)), data.Shape()[1]
	return gather(shape, data, func(yield func(int, []int) bool) {
		coords := make([]int, 2)
		for i, set := range isSet {
			coords[0], coords[1] = i%length-offsets[i/length], i%length
			if set && 0 <= coords[0] && coords[0] < shape[0] && coords[1] < shape[1] && !yield(i, coords) {
				return
			}
		}
	})
}

// fromGCXS reads pydata/sparse's CSR of any rank, whose rows run over the
// compressed axes and whose columns run over the others.
func fromGCXS(shape []int, data tensor.Tensor, indexes []tensor.Tensor) (tensor.Sparse, error) {
	rowAxes, err := integers(indexes[2], "compressed_axes")
	if err != nil {
		return tensor.Sparse{}, err
	}
	var columnAxes, rowShape, columnShape []int
	for axis, extent := range shape {
		if slices.Contains(rowAxes, axis) {
			rowShape = append(rowShape, extent)
		} else {
			columnAxes, columnShape = append(columnAxes, axis), append(columnShape, extent)
		}
	}
	rows, rowsFit := tensor.Count(rowShape)
	columns, columnsFit := tensor.Count(columnShape)
	if len(rowShape) != len(rowAxes) || !rowsFit || !columnsFit {
		return tensor.Sparse{}, fmt.Errorf("the shape %v cannot be compressed along the axes %v", shape, indexes[2])
	}
	offsets, flatColumns, err := checkedRows(rows, columns, data.Len(), indexes)
	if err != nil {
		return tensor.Sparse{}, err
	}
	return gather(shape, data, func(yield func(int, []int) bool) {
		coords, row := make([]int, len(shape)), 0
		unravel := func(flat int, axes []int) {
			for _, axis := range slices.Backward(axes) {
				coords[axis], flat = flat%shape[axis], flat/shape[axis]
			}
		}
		for i, column := range flatColumns {
			for offsets[row+1] <= i {
				row++
			}
			unravel(row, rowAxes)
			unravel(column, columnAxes)
			if !yield(i, coords) {
				return
			}
		}
	})
}

package conformance

import (
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A model is a small array with every cell written out, in row-major order.
// Indexing it is NumPy's definition: one loop over the cells of the result.
// It takes only valid expressions.
type model struct {
	shape []int
	cells [][]any // the values that are stored in each
	fill  any
}

// eachCell calls f with the position of each cell, in row-major order.
func eachCell(shape []int, f func(at []int)) {
	at := make([]int, len(shape))
	for range cellsIn(shape) {
		f(at)
		for axis := len(at) - 1; axis >= 0; axis-- {
			if at[axis]++; at[axis] < shape[axis] {
				break
			}
			at[axis] = 0
		}
	}
}

// cellNumber returns the cell of shape that is broadcast to the position at.
func cellNumber(shape, at []int) (number int) {
	for axis, extent := range shape {
		number *= extent
		if extent > 1 {
			number += at[len(at)-len(shape)+axis]
		}
	}
	return number
}

func scalarAt(t tensor.Tensor, k int) any { return must(t.Span(k, k+1).Reshape()).Nested() }

// newModel takes a tensor.Sparse, or a tensor.Tensor, all of whose cells count as stored.
func newModel(array any) model {
	if t, ok := array.(tensor.Tensor); ok {
		m := model{shape: t.Shape(), fill: tensor.New(t.DType()).Nested()}
		for k := range t.Len() {
			m.cells = append(m.cells, []any{scalarAt(t, k)})
		}
		return m
	}
	a := plain.Triplets(array.(tensor.Sparse))
	m := model{a.Shape, make([][]any, cellsIn(a.Shape)), a.Fill.Nested()}
	for k := range a.Stored() {
		var at []int
		for _, coords := range a.Coords {
			at = append(at, tensor.Data[int](coords)[k])
		}
		cell := &m.cells[cellNumber(m.shape, at)]
		*cell = append(*cell, scalarAt(a.Values, k))
	}
	return m
}

// value returns what a cell reads as.
func (m model) value(cell int) any {
	if len(m.cells[cell]) == 0 {
		return m.fill
	}
	sum := m.cells[cell][0]
	for _, v := range m.cells[cell][1:] {
		switch v := v.(type) {
		case bool:
			sum = sum.(bool) || v
		case int32:
			sum = sum.(int32) + v
		case int64:
			sum = sum.(int64) + v
		case float32:
			sum = sum.(float32) + v
		case float64:
			sum = sum.(float64) + v
		case complex64:
			sum = sum.(complex64) + v
		case complex128:
			sum = sum.(complex128) + v
		}
	}
	return sum
}

func (m model) dtype() tensor.DType { return must(tensor.From(m.fill)).DType() }

func (m model) dense() tensor.Tensor {
	values := make([]any, len(m.cells))
	for cell := range values {
		values[cell] = m.value(cell)
	}
	return must(must(tensor.From(values)).Cast(m.dtype()).Reshape(m.shape...))
}

func (m model) sparse() tensor.Sparse {
	coords, values := make([][]int, len(m.shape)), []any{}
	eachCell(m.shape, func(at []int) {
		for _, v := range m.cells[cellNumber(m.shape, at)] {
			values = append(values, v)
			for axis := range at {
				coords[axis] = append(coords[axis], at[axis])
			}
		}
	})
	a := triplets(m.shape, coords, must(tensor.From(values)).Cast(m.dtype()))
	a.Fill = must(tensor.From(m.fill))
	return a
}

// eval returns the result of a get, or the changed array.
func (m model) eval(t trial) model {
	shape, sources := m.sources(t.Index)
	if t.Value == nil {
		result := model{shape: shape, fill: m.fill}
		for _, cell := range sources {
			result.cells = append(result.cells, m.cells[cell])
		}
		return result
	}

	result := model{m.shape, make([][]any, len(m.cells)), m.fill}
	for cell, stored := range m.cells {
		if len(stored) > 0 {
			result.cells[cell] = []any{m.value(cell)}
		}
	}
	v := newModel(t.Value)
	if a, ok := t.Value.(tensor.Sparse); ok && a.HasFill() {
		v = newModel(v.dense())
	}
	if len(v.cells) == len(sources) {
		v.shape = shape // at most extents of 1 differ
	}
	v.shape = v.shape[max(len(v.shape)-len(shape), 0):]
	eachCell(shape, func(at []int) {
		from, to := cellNumber(v.shape, at), sources[cellNumber(shape, at)]
		switch {
		case len(v.cells[from]) > 0:
			result.cells[to] = []any{must(tensor.From(v.value(from))).Cast(m.dtype()).Nested()}
		case len(m.cells[to]) > 0:
			result.cells[to] = []any{m.fill}
		default:
			result.cells[to] = nil
		}
	})
	return result
}

// sources returns the shape of m[index...] and the cell of m that each of its cells is.
func (m model) sources(index []kernels.Index) (shape, cells []int) {
	items := spelledOut(index, len(m.shape))
	var common, arraysAt []int
	for k, item := range items {
		if array, ok := item.(tensor.Tensor); ok {
			arraysAt = append(arraysAt, k)
			for d := range array.Shape() {
				if extent := array.Shape()[len(array.Shape())-1-d]; d == len(common) {
					common = slices.Insert(common, 0, extent)
				} else if extent != 1 {
					common[len(common)-1-d] = extent
				}
			}
		}
	}
	adjacent := len(arraysAt) > 0 && arraysAt[len(arraysAt)-1] == arraysAt[0]+len(arraysAt)-1
	if !adjacent {
		shape = slices.Clone(common)
	}
	commonEnd := len(shape)

	var readers []func(at []int) int // one for each axis of m
	for k, item := range items {
		if adjacent && k == arraysAt[0] {
			shape = append(shape, common...)
			commonEnd = len(shape)
		}
		switch item := item.(type) {
		case kernels.Marker:
			if item == kernels.NewAxis {
				shape = append(shape, 1)
			}
		case kernels.Slice:
			positions, d := slicePositions(item, m.shape[len(readers)]), len(shape)
			shape = append(shape, len(positions))
			readers = append(readers, func(at []int) int { return positions[at[d]] })
		case tensor.Tensor:
			ids, extent := tensor.Data[int](item.Cast(tensor.Int64)), m.shape[len(readers)]
			readers = append(readers, func(at []int) int { return (ids[cellNumber(item.Shape(), at[:commonEnd])] + extent) % extent })
		}
	}
	eachCell(shape, func(at []int) {
		source := make([]int, len(readers))
		for axis, read := range readers {
			source[axis] = read(at)
		}
		cells = append(cells, cellNumber(m.shape, source))
	})
	return shape, cells
}

// spelledOut turns integers and masks into integer tensors, and adds the slices left out.
func spelledOut(index []kernels.Index, rank int) (items []any) {
	for _, item := range index {
		if a, ok := item.(tensor.Sparse); ok {
			item = newModel(a).dense()
		} else if n, ok := item.(int); ok {
			item = tensor.Scalar(n)
		}
		mask, ok := item.(tensor.Tensor)
		if !ok || mask.DType() != tensor.Bool {
			items = append(items, item)
			continue
		}
		for axis := range mask.Shape() {
			var ids []int
			eachCell(mask.Shape(), func(at []int) {
				if tensor.Data[bool](mask)[cellNumber(mask.Shape(), at)] {
					ids = append(ids, at[axis])
				}
			})
			items = append(items, tensor.Of(ids))
		}
	}
	gap := len(items)
	for k, item := range items {
		if marker, ok := item.(kernels.Marker); !ok {
			rank--
		} else if marker == kernels.Ellipsis {
			gap = k
		}
	}
	return slices.Insert(items, gap, slices.Repeat([]any{kernels.All}, rank)...)
}

// slicePositions walks from the slice's start, or the nearest end of the axis.
func slicePositions(s kernels.Slice, extent int) (positions []int) {
	reached := func(position, bound int) bool {
		if bound < 0 {
			bound += extent
		}
		return s.Step > 0 && position >= bound || s.Step < 0 && position <= bound
	}
	passed := 0
	for k := range extent {
		position := k
		if s.Step < 0 {
			position = extent - 1 - k
		}
		if (s.Start == kernels.Open || reached(position, s.Start)) && (s.Stop == kernels.Open || !reached(position, s.Stop)) {
			if passed%s.Step == 0 {
				positions = append(positions, position)
			}
			passed++
		}
	}
	return positions
}

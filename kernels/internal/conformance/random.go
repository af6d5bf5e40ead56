package conformance

import (
	"math"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// maxModel is the most cells that are written out, in the model or by an assignment.
const maxModel = 7000

func (s *suite) randomExpression(g generator, _ int) {
	t := g.trial()
	if g.oneIn(8) {
		g.spoil(&t)
		_, err := s.check(t)
		require(err != nil, "a bad expression was accepted")
		return
	}
	agreeWithModel(t, must(s.check(t)))
}

// agreeWithModel checks package plain's answer to t, if t is small enough.
func agreeWithModel(t trial, answer any) {
	if slices.Max(t.a.Shape) > maxModel {
		return
	}
	m := newModel(t.a).eval(t)
	if _, dense := answer.(tensor.Tensor); dense {
		agree("plain against the dense model", answer, m.dense())
	} else {
		agree("plain against the dense model", answer, m.sparse())
	}
}

// trial returns a valid get or set on a small array.
func (g generator) trial() trial {
	a, axes := g.array()
	t := trial{a: a, onDevice: g.oneIn(2)}
	t.Index = g.index(axes)
	if a.Format == tensor.COO || g.oneIn(2) {
		return t
	}
	var shape []int
	switch chosen := must(t.answer()).(type) {
	case tensor.Tensor:
		shape = chosen.Shape()
	case tensor.Sparse:
		shape = chosen.Shape
	}
	if cellsIn(shape) <= maxModel && !slices.ContainsFunc(shape, func(extent int) bool { return extent > maxModel }) {
		t.Value = g.value(shape, a.Values.DType())
	}
	return t
}

// index returns a valid index with any mixture of items.
func (g generator) index(axes []axis) (index []kernels.Index) {
	common := make([]int, oneOf(g, 1, 1, 1, 2, 2, 2, 3)) // what the arrays broadcast to
	for d := range common {
		common[d] = oneOf(g, 0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 8)
	}
	ellipsis := false
	for len(axes) > 0 {
		var item kernels.Index
		covered := 1
		switch kind := g.IntN(40); {
		case kind == 0 && !ellipsis:
			return index
		case kind < 4 && !ellipsis:
			item, covered, ellipsis = kernels.Ellipsis, g.IntN(len(axes)+1), true
		case kind < 6:
			item, covered = kernels.NewAxis, 0
		case kind < 11 && axes[0].extent > 0:
			item = g.id(axes[0])
		case kind < 24:
			item = g.ids(axes[0], common)
		case kind < 30:
			covered = 1 + g.IntN(len(axes))
			item = g.mask(axes[:covered], common[len(common)-1])
		}
		if item == nil {
			item, covered = g.slice(axes[0]), 1
		}
		index, axes = append(index, item), axes[covered:]
	}
	if g.oneIn(12) {
		index = append(index, kernels.NewAxis)
	}
	if !ellipsis && g.oneIn(12) {
		index = append(index, kernels.Ellipsis)
	}
	return index
}

func (g generator) id(a axis) int { return oneOf(g, a.positions...) - oneOf(g, 0, 0, a.extent) }

func (g generator) slice(a axis) kernels.Slice {
	bound := func() int {
		if a.extent == 0 || g.oneIn(8) {
			return oneOf(g, 0, 12, -12, a.extent, -a.extent, math.MaxInt, -math.MaxInt)
		}
		return oneOf(g, kernels.Open, g.id(a))
	}
	s := kernels.All
	if !g.oneIn(3) {
		s = kernels.Range(bound(), bound())
	}
	if g.oneIn(15) {
		return s.By(oneOf(g, 1<<32, -1<<32, math.MaxInt, -math.MaxInt))
	}
	return s.By(oneOf(g, 1, 1, 1, 1, 2, 3, -1, -1, -2, -3))
}

// stretchable returns a shape that broadcasts to the given one.
func (g generator) stretchable(shape []int, leastRank int) []int {
	shape = slices.Clone(shape)
	if g.oneIn(3) {
		shape = shape[g.IntN(len(shape)+1-leastRank):]
	}
	for d := range shape {
		if g.oneIn(3) {
			shape[d] = 1
		}
	}
	return shape
}

// ids returns an index array that broadcasts to common, or nil if the axis has none.
func (g generator) ids(a axis, common []int) kernels.Index {
	ids := tensor.New(tensor.Int64, g.stretchable(common, oneOf(g, 0, 1, 1, 1))...)
	if a.extent == 0 && ids.Len() > 0 {
		return nil
	}
	for k := range ids.Len() {
		tensor.Data[int](ids)[k] = g.id(a)
	}
	if narrow, err := ids.Convert(oneOf(g, tensor.Int32, tensor.Int32, tensor.Int32, tensor.Int64, tensor.Int8, tensor.Uint64)); err == nil {
		return narrow
	}
	return ids
}

// mask returns a dense or sparse mask with n true cells, or nil if there is no room.
func (g generator) mask(axes []axis, n int) kernels.Index {
	var room []int
	for _, a := range axes {
		room = append(room, len(a.positions))
	}
	if n > cellsIn(room) {
		return nil
	}
	shape := shapeOf(axes)
	short := slices.Max(shape) <= maxModel
	fill := short && g.oneIn(5)
	ranks := g.Perm(cellsIn(room))
	coords, values := make([][]int, len(axes)), []bool{}
	eachCell(room, func(at []int) {
		chosen := ranks[cellNumber(room, at)] < n
		stored := []bool{chosen}
		if g.oneIn(5) {
			stored = append(stored, oneOf(g, false, chosen))
		} else if chosen == fill {
			stored = nil
		}
		for _, value := range stored {
			values = append(values, value)
			for d, a := range axes {
				coords[d] = append(coords[d], a.positions[at[d]])
			}
		}
	})
	// Reversed, so that the order of the entries is not that of the cells.
	slices.Reverse(values)
	for _, c := range coords {
		slices.Reverse(c)
	}
	mask := triplets(shape, coords, tensor.Of(values))
	mask.Fill = tensor.Scalar(fill)
	if short && !g.oneIn(3) {
		return must(plain.ToDense(mask))
	}
	return g.anyFormat(mask)
}

// value returns something that can be assigned to a selection of the given shape.
func (g generator) value(selection []int, dtype tensor.DType) any {
	shape := selection
	switch g.IntN(8) {
	case 0:
		shape = nil
	case 1, 2, 3:
		shape = g.stretchable(shape, 0)
	case 4:
		shape = slices.Insert(slices.Clone(shape), g.IntN(len(shape)+1), 1)
	}
	if g.oneIn(5) {
		// Bools convert to every type, 32-bit integers to all but one, and all types to bool.
		if dtype == tensor.Bool {
			dtype = g.dtype()
		} else {
			dtype = oneOf(g, tensor.Bool, tensor.Int32)
		}
	}
	if len(shape) == 0 || g.oneIn(2) {
		return g.values(dtype, shape...)
	}
	value := g.scattered(shortAxes(shape), dtype)
	if g.oneIn(10) {
		value.Fill = tensor.Scalar(1).Cast(dtype)
	}
	return g.anyFormat(value)
}

// spoil makes t invalid. A bad id is put where a kernel has to find it.
func (g generator) spoil(t *trial) {
	rank := len(t.a.Shape)
	t.Index = nil
	if t.a.Format != tensor.COO && g.oneIn(2) {
		t.Value = oneOf[any](g, tensor.Scalar(true), tensor.Scalar(true), triplets([]int{1}, [][]int{{0}}, tensor.Of([]bool{true})))
	} else {
		t.Value = nil
	}
	bad, n := g.IntN(rank), 1+g.IntN(70)
	for d, extent := range t.a.Shape {
		ids := make([]int, n)
		for k := range ids {
			ids[k] = g.IntN(max(min(extent, 9), 1))
		}
		var item kernels.Index = tensor.Of(ids)
		switch {
		case d == bad:
			ids[g.IntN(n)] = oneOf(g, extent, -extent-1, max(extent, 1<<32), math.MinInt, math.MaxInt)
			if narrow, err := tensor.Of(ids).Convert(tensor.Int32); err == nil {
				item = narrow
			}
		case g.oneIn(3):
			item = oneOf(g, kernels.Range(0, 9), kernels.Range(0, 0), kernels.Range(9, 0).By(-2))
		case g.oneIn(3):
			item = must(tensor.Of(ids[:min(n, 3)]).Reshape(min(n, 3), 1))
		}
		t.Index = append(t.Index, item)
	}
}

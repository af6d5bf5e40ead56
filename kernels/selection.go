package kernels

import (
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A selection is an index expression in normal form: one term for each axis of
// the operand. Broadcasting the terms to the result's shape gives the operand's
// coordinates for every cell of the result.
type selection struct {
	shape []int
	terms []term
	// pointwise says that the index lists single cells, so the result is dense.
	pointwise bool
}

// A term holds the positions taken from one axis.
type term struct {
	ids backend.IDs
	// shape lays ids out in the result: it has the result's rank, and extent 1
	// on the axes along which the position stays the same.
	shape []int
}

// spans reports whether t's position changes along an axis of the result.
func (t term) spans(axis int) bool { return t.shape[axis] != 1 }

// crosses reports whether t and u vary independently, so that the result pairs
// every position of one with every position of the other.
func (t term) crosses(u term) bool {
	for axis := range t.shape {
		if t.spans(axis) && u.spans(axis) {
			return false
		}
	}
	return true
}

// parse applies NumPy's rules to an index into an array of the given shape.
func (o op) parse(index []Index, shape []int) selection {
	var (
		s       selection
		sliceAt = make([]int, len(shape)) // a sliced axis's place in s.shape, else -1
		points  []int                     // the shape that the arrays broadcast to
		runs    int                       // stretches of adjacent integers and arrays
		pointAt int                       // where the first stretch falls in s.shape
		inRun   bool
	)
	add := func(ids backend.IDs, shape []int, at int) {
		ids.Axis = len(s.terms)
		sliceAt[ids.Axis] = at
		s.terms = append(s.terms, term{ids, shape})
	}
	addSlice := func(slice Slice) {
		ids := slice.on(shape[len(s.terms)])
		add(ids, []int{ids.Count}, len(s.shape))
		s.shape = append(s.shape, ids.Count)
	}
	addPoints := func(ids backend.IDs, shape ...int) {
		add(ids, shape, -1)
		points = broadcastShapes(points, shape)
	}

	items, spare := o.classifyAll(index, len(shape))
	for _, item := range items {
		picksPoints := true
		switch item := item.(type) {
		case Marker:
			picksPoints = false
			if item == NewAxis {
				s.shape = append(s.shape, 1)
				break
			}
			for range spare {
				addSlice(All)
			}
		case Slice:
			picksPoints = false
			addSlice(item)
		case int:
			axis := len(s.terms)
			addPoints(backend.IDs{Extent: shape[axis], Count: 1, Start: position(item, axis, shape[axis]), Step: 1})
		case *Dense:
			addPoints(backend.List(item.cells, shape[len(s.terms)]), item.shape...)
		case mask:
			if covered := shape[len(s.terms):][:len(item.shape)]; !slices.Equal(item.shape, covered) {
				failIndex("a mask of shape %v does not fit the extents %v at axis %d", item.shape, covered, len(s.terms))
			}
			for _, coords := range item.coords {
				addPoints(backend.List(coords, shape[len(s.terms)]), coords.Len)
			}
		}
		if picksPoints && !inRun {
			runs, pointAt = runs+1, len(s.shape)
		}
		inRun = picksPoints
	}
	if runs > 1 {
		pointAt = 0 // as in NumPy, separated arrays put their axes first
	}
	s.place(sliceAt, points, pointAt)

	if slices.Contains(s.shape, 0) {
		// No kernel will read the arrays, but a bad id is still an error.
		for _, t := range s.terms {
			if !t.ids.IsRange() {
				o.Resolve(t.ids, tensor.Int64)
			}
		}
	}
	return s
}

// classifyAll returns the items of index, with exactly one ellipsis among
// them, and the number of axes that the ellipsis stands for.
func (o op) classifyAll(index []Index, rank int) (items []any, spare int) {
	items, spare = make([]any, len(index), len(index)+1), rank
	ellipses := 0
	for k := range index {
		items[k] = o.classify(index[k])
		switch item := items[k].(type) {
		case Marker:
			if item != NewAxis {
				ellipses++
			}
		case mask:
			spare -= len(item.shape)
		default:
			spare--
		}
	}
	switch {
	case ellipses > 1:
		failIndex("an index can have only one ellipsis")
	case spare < 0:
		failIndex("%d indices for an array with %d axes", rank-spare, rank)
	case ellipses == 0:
		items = append(items, Ellipsis)
	}
	return items, spare
}

// place inserts the arrays' axes into the result, and lays every term out in it.
func (s *selection) place(sliceAt, points []int, pointAt int) {
	s.shape = slices.Insert(s.shape, pointAt, points...)
	if len(s.shape) > tensor.MaxRank {
		failIndex("the result would have %d axes; the limit is %d", len(s.shape), tensor.MaxRank)
	}
	s.pointwise = true
	for axis, t := range s.terms {
		at := sliceAt[axis]
		if at < 0 {
			at = pointAt + len(points) - len(t.shape)
		} else {
			s.pointwise = false
			if at >= pointAt {
				at += len(points)
			}
		}
		s.terms[axis].shape = ones(len(s.shape))
		copy(s.terms[axis].shape[at:], t.shape)
	}
	// A[rows[:,None], cols] names a block, however few its cells.
	if s.pointwise && len(points) > 1 {
		s.pointwise = len(s.arrayGroups()) < 2
	}
}

// arrayGroups partitions the axes that are indexed by arrays so that terms in
// different groups cross.
func (s selection) arrayGroups() (groups [][]int) {
	for axis, t := range s.terms {
		if t.ids.IsRange() {
			continue
		}
		joined := []int{axis}
		groups = slices.DeleteFunc(groups, func(group []int) bool {
			paired := slices.ContainsFunc(group, func(other int) bool { return !t.crosses(s.terms[other]) })
			if paired {
				joined = append(joined, group...)
			}
			return paired
		})
		groups = append(groups, joined)
	}
	return groups
}

func broadcastShapes(a, b []int) []int {
	long, short := a, b
	if len(b) > len(a) {
		long, short = b, a
	}
	long = slices.Clone(long)
	tail := long[len(long)-len(short):]
	for k, extent := range short {
		if tail[k] == 1 {
			tail[k] = extent
		} else if extent != 1 && extent != tail[k] {
			failIndex("index arrays of shapes %v and %v cannot be broadcast together", a, b)
		}
	}
	return long
}

// spread returns t's position for each cell of shape, as an array.
func (o op) spread(t term, shape []int) backend.IDs {
	ids := t.ids
	if cellsIn(shape) == 0 {
		ids.Array = o.Memory().Alloc(tensor.Int32, 0)
	} else if ids.IsRange() {
		ids.Array = o.Resolve(ids, tensor.IndexType(ids.Extent))
	}
	ids.Array = o.broadcast(ids.Array, t.shape, shape)
	ids.Count = ids.Array.Len
	return ids
}

// A block numbers some of the result's axes jointly, in row-major order.
type block struct {
	shape   []int         // the result's extents on those axes, and 1 on the others
	numbers backend.Array // one for each entry
}

// arrange returns the result whose entries are placed by blocks. Between them,
// these cover every axis of shape whose extent is not 1.
func (o op) arrange(shape []int, blocks []block, values backend.Array) backend.Entries {
	index := blocks[0].numbers.DType
	e := backend.Entries{Shape: shape, Values: values}
	for axis, extent := range shape {
		var coords backend.Array
		if extent == 1 || values.Len == 0 {
			coords = o.zeros(index, values.Len)
		} else if b := blocks[slices.IndexFunc(blocks, func(b block) bool { return b.shape[axis] != 1 })]; cellsIn(b.shape) == extent {
			coords = b.numbers
		} else {
			coords = o.Take(o.positionsAlong(axis, b.shape, index), b.numbers)
		}
		e.Coords = append(e.Coords, coords)
	}
	return e
}

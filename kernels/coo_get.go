package kernels

import (
	"cmp"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// Get returns x[index...], with the shape that NumPy gives it: a *[Dense] if the
// index lists single cells, by integers, paired arrays or a mask over all axes,
// and otherwise a *[COO] with x's fill value.
func (x *COO) Get(index ...Index) (Value, error) {
	return produce(x.device, x, func(o op) Value {
		s := o.parse(index, x.entries.Shape)
		if s.pointwise {
			var points []backend.IDs
			for _, t := range s.terms {
				points = append(points, o.spread(t, s.shape))
			}
			return &Dense{x.device, s.shape, o.Lookup(o.canonicalEntries(x.entries), points, x.fill.Bytes())}
		}
		return &COO{x.device, o.selectEntries(x.entries, s), x.fill}
	})
}

// selectEntries applies the ranges in one pass, and then joins the entries with
// each group of arrays in turn. Groups are never crossed with each other, so the
// cost follows the entries and the arrays, not the cells of the result.
func (o op) selectEntries(e backend.Entries, s selection) backend.Entries {
	ranges := make([]backend.IDs, len(s.terms))
	blocks := make([]block, len(s.terms))
	for axis, t := range s.terms {
		ranges[axis], blocks[axis].shape = backend.Whole(t.ids.Extent), ones(len(s.shape))
		if t.ids.IsRange() {
			ranges[axis], blocks[axis].shape = t.ids, t.shape
		}
	}
	e = o.Filter(e, ranges)

	// Groups that drop entries go before those that repeat them.
	groups := s.arrayGroups()
	slices.SortStableFunc(groups, func(a, b []int) int { return cmp.Compare(s.growth(a), s.growth(b)) })
	for _, group := range groups {
		// The group's first axis takes over the numbering of its points.
		lead := &blocks[group[0]]
		for _, axis := range group {
			lead.shape = broadcastShapes(lead.shape, s.terms[axis].shape)
		}
		var coords []backend.Array
		var points []backend.IDs
		for _, axis := range group {
			coords = append(coords, e.Coords[axis])
			points = append(points, o.spread(s.terms[axis], lead.shape))
		}
		entry, point := o.join(coords, points)
		e.Coords, e.Values = o.takeAll(e.Coords, entry), o.Take(e.Values, entry)
		for axis, coords := range e.Coords {
			if coords.DType != point.DType {
				e.Coords[axis] = o.Resolve(backend.List(coords, 1<<31), point.DType)
			}
		}
		e.Coords[group[0]] = point
	}
	for axis := range blocks {
		blocks[axis].numbers = e.Coords[axis]
	}
	result := o.arrange(s.shape, blocks, e.Values)
	result.Canonical = e.Canonical && len(groups) == 0
	return result
}

// growth returns how many points a group has for each cell of its axes.
func (s selection) growth(group []int) float64 {
	shape, cells := ones(len(s.shape)), 1.0
	for _, axis := range group {
		shape, cells = broadcastShapes(shape, s.terms[axis].shape), cells*float64(s.terms[axis].ids.Extent)
	}
	return float64(cellsIn(shape)) / cells
}

// join returns every pair of an entry and a point with equal coordinates.
//
// It gives equal coordinates one key, and treats the entries as a matrix of one
// row with their keys for columns: choosing the points' columns is the join.
func (o op) join(coords []backend.Array, points []backend.IDs) (entry, point backend.Array) {
	count, index := coords[0].Len, coords[0].DType
	keys, wanted := coords[0], points[0]
	if len(coords) > 1 {
		keys, wanted = o.sharedKeys(coords, points)
		index = keys.DType
	}
	row := backend.Compressed{
		Rows:    1,
		Cols:    wanted.Extent,
		Offsets: o.upload(tensor.Of([]int{0, count}), index),
		Indices: keys,
		Values:  o.sequence(index, count),
	}
	pairs := o.selectBlock(row, backend.Whole(1), wanted)
	return pairs.Values, pairs.Indices
}

// sharedKeys numbers the distinct points. Entries at no point get the next number.
func (o op) sharedKeys(coords []backend.Array, points []backend.IDs) (entryKeys backend.Array, pointKeys backend.IDs) {
	count, index := points[0].Count, coords[0].DType
	if tensor.IndexType(count+1) == tensor.Int64 {
		index = tensor.Int64
	}
	distinct := backend.Entries{Values: o.sequence(index, count)}
	entries := slices.Clone(points)
	for axis, ids := range points {
		distinct.Shape = append(distinct.Shape, ids.Extent)
		distinct.Coords = append(distinct.Coords, o.Resolve(ids, index))
		entries[axis] = backend.List(coords[axis], ids.Extent)
	}
	distinct = o.Sort(distinct, backend.KeepLast)
	none := tensor.Scalar(count).Cast(index).Bytes()
	return o.Lookup(distinct, entries, none), backend.List(o.Lookup(distinct, points, none), count+1)
}

package plain

import (
	"fmt"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// Set returns what a, whose fill must be zero, becomes after a[index...] = value:
// canonical, and in a's format. The last write to a cell wins.
//
// The value is broadcast. A dense one, anything that [tensor.From] accepts, is
// stored in every chosen cell. Of a [tensor.Sparse] with a fill of zero only the
// entries are stored, and a's other entries in the chosen cells become stored zeros.
func Set(a tensor.Sparse, value any, index ...kernels.Index) (tensor.Sparse, error) {
	s, err := selectFrom(a.Shape, index)
	if err != nil {
		return tensor.Sparse{}, err
	}
	e := load(a).summed()
	var writes entries // at points of the result
	if sparse, ok := value.(tensor.Sparse); ok && !sparse.HasFill() {
		writes, err = s.sparseWrites(sparse, e.values.DType())
		source := count(e.n)
		_, copies := s.find(e.points)
		for k := range source {
			if copies(k) > 0 {
				source[k] = e.n // the zero
			}
		}
		e.values = pickValues(concatValues(e.values, e.fill), source)
	} else {
		writes, err = s.denseWrites(value, e.values.DType())
	}
	if err != nil {
		return tensor.Sparse{}, err
	}
	for axis, c := range s.source(e.shape, writes.points).coords {
		e.coords[axis] = slices.Concat(e.coords[axis], c)
	}
	e.n, e.values = e.n+writes.n, concatValues(e.values, writes.values)
	return e.arranged(a.Format, entries.latest).store(a.Format), nil
}

// latest returns e in ascending order with only the last of each set of duplicates.
func (e entries) latest() entries {
	e = e.sorted()
	last := e.runs()[1:]
	for k := range last {
		last[k]--
	}
	return e.take(last)
}

// fit returns the shape of a value with the rank of the result. Besides NumPy's
// broadcasting it allows, as SciPy does, shapes that differ only in extents of 1.
func (s selection) fit(value []int) ([]int, error) {
	if slices.Equal(pick(value, longAxes(value)), pick(s.shape, longAxes(s.shape))) {
		return s.shape, nil
	}
	shape := value
	for len(shape) > len(s.shape) && shape[0] == 1 {
		shape = shape[1:]
	}
	if both, ok := broadcast(shape, s.shape); !ok || !slices.Equal(both, s.shape) {
		return nil, fmt.Errorf("a value of shape %v does not broadcast to %v", value, s.shape)
	}
	return padded(shape, len(s.shape)), nil
}

// longAxes returns the axes whose extent is not 1.
func longAxes(shape []int) []int {
	return slices.DeleteFunc(count(len(shape)), func(axis int) bool { return shape[axis] == 1 })
}

func (s selection) denseWrites(value any, dtype tensor.DType) (entries, error) {
	t, err := cellsOf(value)
	if err != nil {
		return entries{}, err
	}
	if t, err = t.Convert(dtype); err != nil {
		return entries{}, err
	}
	shape, err := s.fit(t.Shape())
	if err != nil {
		return entries{}, err
	}
	n, err := cells(s.shape)
	if err != nil {
		return entries{}, err
	}
	all := unravel(s.shape, count(n))
	return entries{points: all, values: pickValues(t, all.ravel(shape))}, nil
}

// sparseWrites returns the entries of the broadcast value that no later cell of
// the result overwrites, whether that cell has an entry or not.
func (s selection) sparseWrites(value tensor.Sparse, dtype tensor.DType) (entries, error) {
	shape, err := s.fit(value.Shape)
	if err != nil {
		return entries{}, err
	}
	v := load(value).summed()
	if v.values, err = v.values.Convert(dtype); err != nil {
		return entries{}, err
	}
	long := pick(v.coords, longAxes(v.shape))
	v.shape, v.coords = shape, slices.Repeat([][]int{make([]int, v.n)}, len(shape))
	for k, d := range longAxes(shape) {
		v.coords[d] = long[k]
	}
	for d, extent := range s.shape {
		if shape[d] != extent {
			if v, err = v.stretched(d, extent); err != nil {
				return entries{}, err
			}
		}
	}
	for _, f := range s.factors {
		if f.step != 0 {
			continue // a slice picks nothing twice
		}
		equals := join(f.table, f.table)
		var last []int
		for k, place := range v.along(f.dims).ravel(pick(s.shape, f.dims)) {
			if same := equals(place); place == same[len(same)-1] {
				last = append(last, k)
			}
		}
		v = v.take(last)
	}
	return v, nil
}

// stretched repeats e along an axis of extent 1.
func (e entries) stretched(axis, extent int) (entries, error) {
	n, err := cells([]int{e.n, extent})
	if err != nil {
		return entries{}, err
	}
	grid := unravel([]int{e.n, extent}, count(n))
	e = e.take(grid.coords[0])
	e.shape = slices.Clone(e.shape)
	e.shape[axis], e.coords[axis] = extent, grid.coords[1]
	return e, nil
}

// Package plain is a second implementation of sparse indexing, to check package
// kernels against.
//
// It follows NumPy's rules on host data, in one thread, by sorting and joining
// lists of coordinates. Time and memory follow the entries and index arrays,
// never the shape. It takes the index types of package kernels and none of its logic.
//
// Sparse operands must pass [tensor.Sparse.Check]. They are never changed, but a
// result may share memory with them.
package plain

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// MaxEntries is the most entries or cells that a result may have.
const MaxEntries = 1 << 28

// ErrTooLarge is matched by the error for a result of over [MaxEntries].
var ErrTooLarge = errors.New("the result is too large for the plain implementation")

// Get returns a[index...]: a [tensor.Tensor] if the index lists single cells,
// and otherwise a [tensor.Sparse] in COO form, with duplicates kept. The index
// holds host values only; a sparse mask is a tensor.Sparse.
func Get(a tensor.Sparse, index ...kernels.Index) (any, error) {
	s, err := selectFrom(a.Shape, index)
	if err != nil {
		return nil, err
	}
	e, err := s.get(load(a))
	if err != nil {
		return nil, err
	}
	if s.listsCells {
		return e.dense()
	}
	return e.store(tensor.COO), nil
}

// Shape returns the shape of a[index...] for an array a of the given shape.
func Shape(shape []int, index ...kernels.Index) ([]int, error) {
	s, err := selectFrom(shape, index)
	if errors.Is(err, ErrTooLarge) && s.shape != nil { // only listing the cells failed
		err = nil
	}
	return s.shape, err
}

// get copies each entry once for every combination of the places at which the
// factors pick it. Entries stay in order, and so duplicates do.
func (s selection) get(e entries) (entries, error) {
	finders, copies := s.find(e.points)
	total := 0
	for k := range e.n {
		total += copies(k)
	}
	if total > MaxEntries {
		return entries{}, fmt.Errorf("%w: it has at least %d entries", ErrTooLarge, total)
	}
	sources, places := make([]int, 0, total), make([][]int, len(finders))
	for i := range places {
		places[i] = make([]int, 0, total)
	}
	for k := range e.n {
		n := copies(k)
		if n == 0 {
			continue
		}
		for range n {
			sources = append(sources, k)
		}
		period := 1 // the copies after which the earlier factors repeat
		for i, find := range finders {
			found := find(k)
			for len(places[i]) < len(sources) {
				for _, place := range found {
					for range period {
						places[i] = append(places[i], place)
					}
				}
			}
			period *= len(found)
		}
	}
	out := points{s.shape, slices.Repeat([][]int{make([]int, total)}, len(s.shape)), total}
	for i, f := range s.factors {
		for k, c := range unravel(pick(s.shape, f.dims), places[i]).coords {
			out.coords[f.dims[k]] = c
		}
	}
	return entries{out, pickValues(e.values, sources), e.fill}, nil
}

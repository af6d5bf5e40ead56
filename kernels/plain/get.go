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

// get copies each entry to every place at which the first factor picks it, each
// of those copies to every place of the second factor, and so on.
func (s selection) get(e entries) (entries, error) {
	e = e.take(s.chosen(e.points))
	out := points{s.shape, make([][]int, len(s.shape)), e.n}
	for _, f := range s.factors {
		spans, found := f.find(e.points)
		total := 0
		for _, span := range spans {
			total += span.to - span.from
		}
		if total > MaxEntries {
			return entries{}, fmt.Errorf("%w: it has at least %d entries", ErrTooLarge, total)
		}
		copies, places := make([]int, 0, total), make([]int, 0, total)
		for k, span := range spans {
			for _, place := range found[span.from:span.to] {
				copies, places = append(copies, k), append(places, place)
			}
		}
		if total > e.n { // if not, each entry is picked just once
			e, out.n = e.take(copies), total
			for d, c := range out.coords {
				if c != nil {
					out.coords[d] = pick(c, copies)
				}
			}
		}
		for k, c := range unravel(pick(s.shape, f.dims), places).coords {
			out.coords[f.dims[k]] = c
		}
	}
	for d, c := range out.coords {
		if c == nil {
			out.coords[d] = make([]int, out.n)
		}
	}
	return entries{out, e.values, e.fill}, nil
}

// chosen returns the numbers of the operand's points p that s picks at all.
func (s selection) chosen(p points) []int {
	chosen := count(p.n)
	for _, f := range s.factors {
		spans, _ := f.find(p)
		kept := make([]int, 0, p.n)
		for k, span := range spans {
			if span.from < span.to {
				kept = append(kept, k)
			}
		}
		if len(kept) < p.n {
			p, chosen = p.take(kept), pick(chosen, kept)
		}
	}
	return chosen
}

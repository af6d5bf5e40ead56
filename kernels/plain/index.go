package plain

import (
	"fmt"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A term is an index item that names at most one axis of the operand.
// It is a marker, a slice or an array; an integer is an array of rank 0.
type term struct {
	marker *kernels.Marker
	slice  *kernels.Slice

	shape, ids []int
	maskExtent int // the extent that a mask demands of its axis, or -1
}

func (t term) isArray() bool { return t.marker == nil && t.slice == nil }

func indexError(format string, args ...any) error {
	return fmt.Errorf("%w: %s", kernels.ErrIndex, fmt.Sprintf(format, args...))
}

// termsOf returns the terms of one item. A mask stands for the coordinates of
// its true cells, in row-major order: one array for each of its axes.
func termsOf(item kernels.Index) ([]term, error) {
	switch item := item.(type) {
	case kernels.Marker:
		return []term{{marker: &item}}, nil
	case kernels.Slice:
		return []term{{slice: &item}}, nil
	case tensor.Sparse:
		return sparseMask(load(item))
	}
	t, err := tensor.From(item)
	switch {
	case err != nil:
		return nil, indexError("%v", err)
	case t.DType() == tensor.Bool && len(t.Shape()) > 0:
		return maskTerms(unravel(t.Shape(), trueCells(t))), nil
	case !t.DType().IsInteger() && t.Len() > 0:
		return nil, indexError("%v is no index", t)
	}
	ids, err := t.Convert(tensor.Int64)
	if err != nil {
		return nil, indexError("%v", err)
	}
	return []term{{shape: t.Shape(), ids: ints(ids), maskExtent: -1}}, nil
}

func sparseMask(mask entries) ([]term, error) {
	if mask.values.DType() != tensor.Bool {
		return nil, indexError("a sparse index must hold bools")
	}
	if tensor.Data[bool](mask.fill)[0] {
		dense, err := mask.dense()
		if err != nil {
			return nil, err
		}
		return termsOf(dense)
	}
	mask = mask.summed()
	return maskTerms(mask.points.take(trueCells(mask.values))), nil
}

func trueCells(mask tensor.Tensor) (numbers []int) {
	for k, chosen := range tensor.Data[bool](mask) {
		if chosen {
			numbers = append(numbers, k)
		}
	}
	return numbers
}

func maskTerms(chosen points) (terms []term) {
	for axis, c := range chosen.coords {
		terms = append(terms, term{shape: []int{chosen.n}, ids: c, maskExtent: chosen.shape[axis]})
	}
	return terms
}

// expand returns index as terms, with a whole slice for every axis that it
// leaves out. An ellipsis stays beside its slices: even where it stands for no
// axis it separates the arrays around it.
func expand(index []kernels.Index, rank int) ([]term, error) {
	var terms []term
	for _, item := range index {
		more, err := termsOf(item)
		if err != nil {
			return nil, err
		}
		terms = append(terms, more...)
	}
	left, gap := rank, len(terms)
	for k, t := range terms {
		switch {
		case t.marker == nil:
			left--
		case *t.marker == kernels.Ellipsis && gap < k:
			return nil, indexError("more than one ellipsis")
		case *t.marker == kernels.Ellipsis:
			gap = k
		}
	}
	if left < 0 {
		return nil, indexError("too many indices for %d axes", rank)
	}
	return slices.Insert(terms, gap, slices.Repeat([]term{{slice: &kernels.All}}, left)...), nil
}

// resolve checks an array against its axis and returns its ids, none negative.
func (t term) resolve(extent int) ([]int, error) {
	if t.maskExtent >= 0 && t.maskExtent != extent {
		return nil, indexError("a mask of length %d is on an axis of size %d", t.maskExtent, extent)
	}
	ids := slices.Clone(t.ids)
	for k, id := range ids {
		if id < -extent || id >= extent {
			return nil, indexError("%d is not on an axis of size %d", id, extent)
		}
		if id < 0 {
			ids[k] += extent
		}
	}
	return ids, nil
}

// progression returns the first position of a slice on an axis, and their number.
func progression(s kernels.Slice, extent int) (first, n int) {
	bound := func(b, open, least, most int) int {
		if b == kernels.Open {
			return open
		}
		if b < 0 {
			b += extent
		}
		return min(max(b, least), most)
	}
	var stop int
	if s.Step > 0 {
		first, stop = bound(s.Start, 0, 0, extent), bound(s.Stop, extent, 0, extent)
		if first < stop {
			n = (stop-first-1)/s.Step + 1
		}
	} else {
		first, stop = bound(s.Start, extent-1, -1, extent-1), bound(s.Stop, -1, -1, extent-1)
		if first > stop {
			n = (stop-first+1)/s.Step + 1
		}
	}
	return first, n
}

// broadcast returns the shape that a and b stretch to, and whether there is one.
func broadcast(a, b []int) ([]int, bool) {
	rank := max(len(a), len(b))
	out := padded(a, rank)
	for d, extent := range padded(b, rank) {
		if out[d] == 1 {
			out[d] = extent
		} else if extent != 1 && extent != out[d] {
			return nil, false
		}
	}
	return out, true
}

// padded returns a copy of shape with leading extents of 1 up to the given rank.
func padded(shape []int, rank int) []int {
	return append(slices.Repeat([]int{1}, rank-len(shape)), shape...)
}

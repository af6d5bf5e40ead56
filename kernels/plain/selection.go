package plain

import (
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A selection says which cell of the operand each cell of the result is.
//
// It is a product of independent factors, so a[rows[:,None], cols] is two short
// lists and never their cross product. Every axis of the operand belongs to one
// factor, and so does every axis of the result whose extent is not 1.
type selection struct {
	shape   []int // of the result
	factors []factor
	// listsCells says that the index is one list of single cells: it has no
	// slice, and no arrays that cross.
	listsCells bool
}

// A factor ties some axes of the result to some axes of the operand. The cells
// of those result axes, numbered in row-major order, are its places.
type factor struct {
	axes []int // of the operand
	dims []int // of the result, ascending

	first, step, n int    // a slice, if step is not zero: place k is first + k*step
	table          points // or else arrays: place k is the kth point
}

// An array is an integer array term that has been checked against its axis.
type array struct {
	axis       int
	shape, ids []int
	scalar     bool
}

func selectFrom(shape []int, index []kernels.Index) (selection, error) {
	terms, err := expand(index, len(shape))
	if err != nil {
		return selection{}, err
	}
	var common []int // the shape that the arrays broadcast to
	var where []int  // the terms that are arrays
	for k, t := range terms {
		if t.isArray() {
			both, ok := broadcast(common, t.shape)
			if !ok {
				return selection{}, indexError("arrays of shapes %v and %v do not broadcast", common, t.shape)
			}
			common, where = both, append(where, k)
		}
	}
	// The common shape stands where the arrays do if they are adjacent, or else first.
	place := 0
	if len(where) > 0 && where[len(where)-1]-where[0] == len(where)-1 {
		place = where[0]
	}

	var s selection
	var arrays []array
	axis, firstDim := 0, 0
	for k, t := range terms {
		if k == place {
			firstDim = len(s.shape)
			s.shape = append(s.shape, common...)
		}
		switch {
		case t.isArray():
			ids, err := t.resolve(shape[axis])
			if err != nil {
				return selection{}, err
			}
			arrays = append(arrays, array{axis, padded(t.shape, len(common)), ids, len(t.shape) == 0})
			axis++
		case t.slice != nil:
			if t.slice.Step == 0 {
				return selection{}, indexError("a step of zero")
			}
			first, n := progression(*t.slice, shape[axis])
			s.factors = append(s.factors, factor{axes: []int{axis}, dims: []int{len(s.shape)}, first: first, step: t.slice.Step, n: n})
			s.shape = append(s.shape, n)
			axis++
		case *t.marker == kernels.NewAxis:
			s.shape = append(s.shape, 1)
		}
	}
	if len(s.shape) > tensor.MaxRank {
		return selection{}, indexError("a result of %d axes", len(s.shape))
	}
	lists := 0
	for _, group := range linked(arrays) {
		if len(group) > 1 || !group[0].scalar {
			lists++
		}
		f, err := tabulate(group, shape, firstDim)
		if err != nil {
			return selection{shape: s.shape}, err
		}
		s.factors = append(s.factors, f)
	}
	s.listsCells = len(arrays) == len(shape) && (lists < 2 || len(common) < 2)
	return s, nil
}

// linked puts arrays in one group if they vary along the same axis.
func linked(arrays []array) (groups [][]array) {
	for _, a := range arrays {
		touches := func(b array) bool {
			for d := range a.shape {
				if a.shape[d] != 1 && b.shape[d] != 1 {
					return true
				}
			}
			return false
		}
		merged := []array{a}
		var apart [][]array
		for _, group := range groups {
			if slices.ContainsFunc(group, touches) {
				merged = slices.Concat(group, merged)
			} else {
				apart = append(apart, group)
			}
		}
		groups = append(apart, merged)
	}
	return groups
}

// tabulate broadcasts a group of arrays against each other. The axes of the
// common shape are those of the result from firstDim on.
func tabulate(group []array, operand []int, firstDim int) (factor, error) {
	var f factor
	var own []int
	for _, a := range group {
		own, _ = broadcast(own, a.shape)
	}
	for _, d := range longAxes(own) {
		f.dims = append(f.dims, firstDim+d)
	}
	n, err := cells(own)
	if err != nil {
		return factor{}, err
	}
	places := unravel(own, count(n))
	f.table.n = n
	for _, a := range group {
		f.axes = append(f.axes, a.axis)
		f.table.shape = append(f.table.shape, operand[a.axis])
		f.table.coords = append(f.table.coords, pick(a.ids, places.ravel(a.shape)))
	}
	return f, nil
}

// find gives the places at which f picks each of the operand's points p.
func (f factor) find(p points) finder {
	if f.step == 0 {
		return join(p.along(f.axes), f.table)
	}
	coords, one := p.coords[f.axes[0]], make([]int, 1)
	return func(k int) []int {
		place := (coords[k] - f.first) / f.step
		if place < 0 || place >= f.n || f.first+place*f.step != coords[k] {
			return nil
		}
		one[0] = place
		return one
	}
}

// find returns a finder for each factor, and a function that counts the cells
// of the result that are the operand's kth point. Counts stop at MaxEntries+1.
func (s selection) find(p points) (finders []finder, copies func(k int) int) {
	for _, f := range s.factors {
		finders = append(finders, f.find(p))
	}
	return finders, func(k int) int {
		n := 1
		for _, find := range finders {
			if n = min(n*len(find(k)), MaxEntries+1); n == 0 {
				break
			}
		}
		return n
	}
}

// source returns, on f's axes, the cells of the operand that the result's points p are.
func (f factor) source(p points) [][]int {
	p = p.along(f.dims)
	places := p.ravel(p.shape)
	if f.step == 0 {
		return f.table.take(places).coords
	}
	for k, place := range places {
		places[k] = f.first + place*f.step
	}
	return [][]int{places}
}

// source returns the cells of the operand that the result's points p are.
func (s selection) source(operand []int, p points) points {
	out := points{operand, make([][]int, len(operand)), p.n}
	for _, f := range s.factors {
		for k, c := range f.source(p) {
			out.coords[f.axes[k]] = c
		}
	}
	return out
}

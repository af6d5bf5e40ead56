package matrixfile

import (
	"errors"
	"fmt"
	"iter"
	"runtime/debug"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/hostmem"
	"github.com/sparsetrace/sparsetrace/kernels/parallel"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// newCOO returns a COO array of n zero entries, if they fit in memory.
func newCOO(shape []int, dtype tensor.DType, n int) (tensor.Sparse, error) {
	indexType := tensor.IndexType(shape...)
	if err := hostmem.Check(n, len(shape)*indexType.Size()+dtype.Size()); err != nil {
		return tensor.Sparse{}, fmt.Errorf("an array of %d entries %w", n, err)
	}
	m := tensor.Sparse{Format: tensor.COO, Shape: shape, Values: tensor.New(dtype, n)}
	for range shape {
		m.Coords = append(m.Coords, tensor.New(indexType, n))
	}
	return m, nil
}

// stored returns the number of entries, which mirroring makes more than the records.
func (b *batch) stored() int { return len(b.coords[0]) }

// copyTo overwrites m's entries from the one with index at.
func (b *batch) copyTo(m tensor.Sparse, at int) {
	for axis, coords := range b.coords {
		tensor.Copy(m.Coords[axis].Span(at, at+len(coords)), tensor.Of(coords))
	}
	copy(m.Values.Bytes()[at*m.Values.DType().Size():], tensor.Of(b.values).Bytes())
}

// truncated returns m's first n entries.
func truncated(m tensor.Sparse, n int) tensor.Sparse {
	m.Coords = slices.Clone(m.Coords)
	for axis, coords := range m.Coords {
		m.Coords[axis] = coords.Span(0, n)
	}
	m.Values = m.Values.Span(0, n)
	return m
}

// A pile gathers entries whose number is not known beforehand.
type pile struct {
	dtype     tensor.DType
	pieces    []tensor.Sparse
	starts    []int // of the pieces among all entries
	stored    int
	unchecked int // bytes taken since memory was last checked
}

// pileStep is how much a pile grows between looks at the available memory.
const pileStep = 64 << 20

// add makes room for a batch whose coordinates lie within shape, and returns
// the function that copies it there.
func (p *pile) add(b *batch, shape []int) (finish func(), err error) {
	if p.unchecked += 8 * (len(b.values) + len(shape)*b.stored()); p.unchecked > pileStep {
		p.unchecked = 0
		if err := hostmem.Check(2, pileStep); err != nil {
			return nil, fmt.Errorf("reading on after %d entries %w", p.stored, err)
		}
	}
	piece, err := newCOO(shape, p.dtype, b.stored())
	if err != nil {
		return nil, err
	}
	p.pieces, p.starts = append(p.pieces, piece), append(p.starts, p.stored)
	p.stored += b.stored()
	return func() { b.copyTo(piece, 0) }, nil
}

// join returns all the entries as one array, and empties the pile. It frees
// each part of the pieces before it joins the next, to keep the peak low.
func (p *pile) join(shape []int) (tensor.Sparse, error) {
	joined := make([]tensor.Tensor, len(shape)+1)
	for part := range joined {
		dtype := p.dtype
		if part < len(shape) {
			dtype = tensor.IndexType(shape...)
		}
		if p.stored*dtype.Size() > pileStep/4 {
			debug.FreeOSMemory()
		}
		if err := hostmem.Check(p.stored, dtype.Size()); err != nil {
			return tensor.Sparse{}, fmt.Errorf("joining %d entries %w", p.stored, err)
		}
		joined[part] = tensor.New(dtype, p.stored)
		parallel.For(len(p.pieces), 1, func(i, _ int) {
			from := &p.pieces[i].Values
			if part < len(shape) {
				from = &p.pieces[i].Coords[part]
			}
			tensor.Copy(joined[part].Span(p.starts[i], p.starts[i]+from.Len()), *from)
			*from = tensor.Tensor{}
		})
	}
	return tensor.Sparse{Format: tensor.COO, Shape: shape, Coords: joined[:len(shape)], Values: joined[len(shape)]}, nil
}

// gather makes a COO array of the cells, each being the index of an element of
// values and its coordinates. It goes through them twice, first to count.
func gather(shape []int, values tensor.Tensor, cells iter.Seq2[int, []int]) (tensor.Sparse, error) {
	n := 0
	for range cells {
		n++
	}
	m, err := newCOO(shape, values.DType(), n)
	if err != nil {
		return tensor.Sparse{}, err
	}
	setters := make([]func(i, coord int), len(shape))
	for axis, coords := range m.Coords {
		setters[axis] = indexSetter(coords)
	}
	i, size := 0, values.DType().Size()
	to, from := m.Values.Bytes(), values.Bytes()
	for index, coords := range cells {
		copy(to[i*size:][:size], from[index*size:])
		for axis, coord := range coords {
			setters[axis](i, coord)
		}
		i++
	}
	return m, nil
}

func indexSetter(t tensor.Tensor) func(i, value int) {
	if t.DType() == tensor.Int32 {
		narrow := tensor.Data[int32](t)
		return func(i, value int) { narrow[i] = int32(value) }
	}
	wide := tensor.Data[int](t)
	return func(i, value int) { wide[i] = value }
}

// nonZeros returns the cells of a dense array that are not zero.
func nonZeros(dense tensor.Tensor) (tensor.Sparse, error) {
	shape := dense.Shape()
	if len(shape) == 0 {
		return tensor.Sparse{}, errScalar
	}
	isSet := tensor.Data[bool](dense.Cast(tensor.Bool))
	return gather(shape, dense, func(yield func(int, []int) bool) {
		coords := make([]int, len(shape))
		for i, set := range isSet {
			if set && !yield(i, coords) {
				return
			}
			for axis := len(shape) - 1; axis >= 0; axis-- {
				if coords[axis]++; coords[axis] < shape[axis] {
					break
				}
				coords[axis] = 0
			}
		}
	})
}

var errScalar = errors.New("a scalar has no sparse form")

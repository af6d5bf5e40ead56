package workloads

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"sort"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/parallel"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/workloads/generate"
)

const (
	// grain is the number of elements that is worth a goroutine.
	grain = 1 << 14
	// spareIDs is how much longer than the input an index array may be. A quarter
	// of the columns of a very wide matrix would take more memory than any job has.
	spareIDs = 1 << 24
)

// A drawing makes the random operands for one input. After a failure it returns
// absent arrays, and err says why.
type drawing struct {
	tensor.Sparse
	env       *harness.Env
	random    generate.Source
	indexType tensor.DType
	err       error
}

func newDrawing(env *harness.Env) *drawing {
	a := env.Input.Sparse
	return &drawing{Sparse: a, env: env, random: generate.NewSource(env.Seed), indexType: a.Coords[0].DType()}
}

// shared returns the arrays that build draws from the sequence of the given name.
func (d *drawing) shared(name string, build func(generate.Source) []tensor.Tensor) []tensor.Tensor {
	arrays, err := d.env.Operands(name, func() ([]tensor.Tensor, error) { return build(d.random.Named(name)), nil })
	d.err = cmp.Or(d.err, err)
	return arrays
}

func (d *drawing) ids(kind string, count, extent int, draw func(generate.Source, []int)) tensor.Tensor {
	if count > d.Stored()+spareIDs {
		d.err = harness.Skipf("its index of %d ids would dwarf the matrix's %d entries", count, d.Stored())
		return tensor.Tensor{}
	}
	arrays := d.shared(fmt.Sprintf("%d %s ids below %d", count, kind, extent), func(random generate.Source) []tensor.Tensor {
		ids := make([]int, count)
		draw(random, ids)
		return []tensor.Tensor{tensor.Of(ids).Cast(d.indexType)}
	})
	if d.err != nil {
		return tensor.Tensor{}
	}
	return arrays[0]
}

// anyIDs returns ids below extent in random order, with repeats.
func (d *drawing) anyIDs(count, extent int) tensor.Tensor {
	return d.ids("independent", count, extent, func(random generate.Source, ids []int) {
		fill(ids, func(i int) int { return random.Below(i, extent) })
	})
}

// sortedIDs returns distinct ids below extent. Equal arguments give equal ids.
func (d *drawing) sortedIDs(count, extent int) tensor.Tensor {
	return d.ids("sorted", count, extent, func(random generate.Source, ids []int) {
		fill(ids, newPermutation(random, extent).at)
		slices.Sort(ids)
	})
}

// points returns an array for each axis. Together they list, in random order,
// some distinct stored entries and some cells from anywhere.
func (d *drawing) points(stored, anywhere int) (index []kernels.Index) {
	if stored > d.Stored() {
		d.err = harness.Skipf("needs a stored entry, and the input has none")
		return nil
	}
	arrays := d.shared(fmt.Sprintf("%d stored and %d other points", stored, anywhere), func(random generate.Source) (arrays []tensor.Tensor) {
		order := newPermutation(random.Named("order"), stored+anywhere)
		entry := newPermutation(random.Named("entries"), d.Stored())
		for axis, extent := range d.Shape {
			coordinate, cell := d.coordinate(axis), random.Named(fmt.Sprint("axis ", axis))
			points := make([]int, stored+anywhere)
			fill(points, func(i int) int {
				if k := order.at(i); k < stored {
					return coordinate(entry.at(k))
				}
				return cell.Below(i, extent)
			})
			arrays = append(arrays, tensor.Of(points).Cast(d.indexType))
		}
		return arrays
	})
	for _, array := range arrays {
		index = append(index, array)
	}
	return index
}

// coordinate returns the function from an entry to its place on an axis.
func (d *drawing) coordinate(axis int) func(entry int) int {
	if d.Format == tensor.COO {
		return reader(d.Coords[axis])
	}
	if major, _ := orient(d.Format, 0, 1); axis != major {
		return reader(d.Coords[0])
	}
	offset := reader(d.Offsets)
	return func(entry int) int {
		return sort.Search(d.Shape[axis], func(line int) bool { return offset(line+1) > entry })
	}
}

// reader reads an index array in place.
func reader(t tensor.Tensor) func(int) int {
	if t.DType() == tensor.Int32 {
		narrow := tensor.Data[int32](t)
		return func(i int) int { return int(narrow[i]) }
	}
	wide := ints(t)
	return func(i int) int { return wide[i] }
}

// triplets returns the input as COO, with its entries in their order.
func (d *drawing) triplets() tensor.Sparse {
	if d.Format == tensor.COO {
		return d.Sparse
	}
	lines := d.shared("line of each entry", func(generate.Source) []tensor.Tensor {
		if d.indexType == tensor.Int32 {
			return []tensor.Tensor{linesOfEntries(tensor.Data[int32](d.Offsets))}
		}
		return []tensor.Tensor{linesOfEntries(ints(d.Offsets))}
	})
	if d.err != nil {
		return tensor.Sparse{}
	}
	rows, cols := orient(d.Format, lines[0], d.Coords[0])
	return tensor.Sparse{Shape: d.Shape, Coords: []tensor.Tensor{rows, cols}, Values: d.Values}
}

func linesOfEntries[I int32 | int](offsets []I) tensor.Tensor {
	out := tensor.New(tensor.DTypeOf[I](), int(offsets[len(offsets)-1]))
	lines := tensor.Data[I](out)
	parallel.For(len(offsets)-1, grain/16, func(lo, hi int) {
		for line := lo; line < hi; line++ {
			for k := offsets[line]; k < offsets[line+1]; k++ {
				lines[k] = I(line)
			}
		}
	})
	return out
}

// shuffled returns the input as COO, with its entries in random order.
func (d *drawing) shuffled() tensor.Sparse {
	x := d.triplets()
	arrays := d.shared("shuffled entries", func(random generate.Source) []tensor.Tensor {
		return shuffle(newPermutation(random, x.Stored()), append(slices.Clip(x.Coords), x.Values))
	})
	if d.err != nil {
		return tensor.Sparse{}
	}
	x.Coords, x.Values = arrays[:len(arrays)-1], arrays[len(arrays)-1]
	return x
}

// shuffle returns copies of arrays with their elements in the given order.
func shuffle(order permutation, arrays []tensor.Tensor) (out []tensor.Tensor) {
	for _, t := range arrays {
		out = append(out, tensor.New(t.DType(), t.Len()))
	}
	parallel.For(order.n, grain, func(lo, hi int) {
		// With the positions known beforehand, many cache misses overlap.
		from := make([]int, hi-lo)
		for i := range from {
			from[i] = order.at(lo + i)
		}
		for k, t := range arrays {
			gather(out[k].Span(lo, hi).Bytes(), t.Bytes(), from, t.DType().Size())
		}
	})
	return out
}

func gather(dst, src []byte, from []int, size int) {
	if size == 4 { // the usual size, worth a move without a call
		for i, k := range from {
			*(*[4]byte)(dst[4*i:]) = [4]byte(src[4*k:])
		}
		return
	}
	for i, k := range from {
		copy(dst[size*i:], src[size*k:][:size])
	}
}

func fill(out []int, at func(i int) int) {
	parallel.For(len(out), grain, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			out[i] = at(i)
		}
	})
}

// A permutation is a random order of [0, n) that can be read at any position,
// so that shuffling needs neither a table nor a single thread.
type permutation struct {
	n     int
	mask  uint64
	shift int
	keys  [3]uint64
}

func newPermutation(random generate.Source, n int) permutation {
	width := bits.Len(uint(max(n, 2) - 1))
	return permutation{n, 1<<width - 1, (width + 1) / 2, [3]uint64{random.At(0), random.At(1), random.At(2)}}
}

// at scrambles i by steps that are each one to one on numbers of n's width, and
// goes on until the result is below n.
func (p permutation) at(i int) int {
	for x := uint64(i); ; {
		for _, key := range p.keys {
			x = (x + key) * 0xbf58476d1ce4e5b9 & p.mask
			x ^= x >> p.shift
		}
		if x < uint64(p.n) {
			return int(x)
		}
	}
}

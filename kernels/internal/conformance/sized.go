package conformance

import (
	"math"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/expr"
	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// edgeSize returns a count at or beside a likely multiple of a warp, tile or chunk.
func edgeSize(g generator) int {
	power := 32 << g.IntN(10)
	return power*oneOf(g, 1, 1, 1, oneOf(g, 1, 3, 5, 7)) + oneOf(g, -1, 0, 1)
}

// A layout spreads n entries over rows. It returns the number of rows, and each entry's.
type layout struct {
	name   string
	spread func(g generator, n int) (rows int, row func(entry int) int)
}

var layouts = []layout{
	{"one entry a row", func(_ generator, n int) (int, func(int) int) { return n, func(k int) int { return k } }},
	{"equal rows", func(g generator, n int) (int, func(int) int) {
		length := oneOf(g, 2, 31, 32, 33, 256, 1024)
		return n/length + 1, func(k int) int { return k / length }
	}},
	{"random rows", func(g generator, _ int) (int, func(int) int) {
		rows := edgeSize(g)
		return rows, func(int) int { return g.IntN(rows) }
	}},
	{"skewed rows", func(g generator, n int) (int, func(int) int) {
		return n, func(int) int { return int(float64(n) * math.Pow(g.Float64(), 6)) }
	}},
	{"one row", func(generator, int) (int, func(int) int) { return 1, func(int) int { return 0 } }},
	{"one huge row", func(g generator, _ int) (int, func(int) int) {
		rows := edgeSize(g)
		huge := oneOf(g, 0, rows/2, rows-1)
		return rows, func(int) int { return oneOf(g, huge, huge, huge, g.IntN(rows)) }
	}},
	{"long runs of empty rows", func(g generator, _ int) (int, func(int) int) {
		const run = 20_500
		first := oneOf(g, 0, run)
		return first + run + 40 + oneOf(g, 0, run), func(int) int { return first + oneOf(g, 0, run+20) + g.IntN(20) }
	}},
}

// A scene is a matrix that an operation draws its operands for.
type scene struct {
	generator
	a      tensor.Sparse
	coords [][]int // of a's entries
	size   func() int
}

func (g generator) scene(l layout, format tensor.Format, size func() int) scene {
	n := size()
	rows, row := l.spread(g, n)
	cols := oneOf(g, size(), n, 4*n, 16*n+1)
	coords := [][]int{make([]int, n), make([]int, n)}
	// With distinct columns the count stays on its edge when duplicates are summed.
	distinct, offset := cols >= n && !g.oneIn(3), g.IntN(cols)
	for k, slot := range g.Perm(n) {
		coords[0][slot], coords[1][slot] = row(k), g.IntN(cols)
		if distinct {
			coords[1][slot] = (k*(cols/n) + offset) % cols
		}
	}
	shape := []int{rows, cols}
	if format == tensor.CSC {
		slices.Reverse(shape)
		slices.Reverse(coords)
	}
	return scene{g, g.stored(triplets(shape, coords, g.values(g.dtype(), n)), format), coords, size}
}

// list returns ids as an index array of either width, sometimes counted from the end.
func (c scene) list(axis int, ids []int) tensor.Tensor {
	if c.oneIn(4) {
		for k := range ids {
			ids[k] -= oneOf(c.generator, 0, c.a.Shape[axis])
		}
	}
	return tensor.Of(ids).Cast(oneOf(c.generator, tensor.Int32, tensor.Int32, tensor.Int64))
}

// ascending returns distinct sorted ids.
func (c scene) ascending(axis int) tensor.Tensor {
	ids := c.Perm(c.a.Shape[axis])
	ids = ids[:min(len(ids), c.size())]
	slices.Sort(ids)
	return c.list(axis, ids)
}

// shuffled returns ids in any order, each at most three times, to bound the result.
func (c scene) shuffled(axis int) tensor.Tensor {
	extent := c.a.Shape[axis]
	ids := c.Perm(extent * oneOf(c.generator, 1, 3))
	ids = ids[:min(len(ids), c.size())]
	for k := range ids {
		ids[k] %= extent
	}
	return c.list(axis, ids)
}

// points returns paired ids, about the given share of them at entries.
func (c scene) points(stored float64) []kernels.Index {
	n := c.size()
	rows, cols := make([]int, n), make([]int, n)
	for k := range n {
		rows[k], cols[k] = c.IntN(c.a.Shape[0]), c.IntN(c.a.Shape[1])
		if entry := c.IntN(len(c.coords[0])); c.Float64() < stored {
			rows[k], cols[k] = c.coords[0][entry], c.coords[1][entry]
		}
	}
	return []kernels.Index{c.list(0, rows), c.list(1, cols)}
}

func (c scene) middle(axis int) kernels.Slice {
	return kernels.Range(c.a.Shape[axis]/4, c.a.Shape[axis]-c.a.Shape[axis]/4)
}

func (c scene) stepped() kernels.Slice { return kernels.All.By(oneOf(c.generator, 2, 3, 33, -1, -2)) }

func (c scene) axisMask(axis int) tensor.Tensor { return c.values(tensor.Bool, c.a.Shape[axis]) }

// pattern returns a sparse array of the given shape, some of whose entries coincide with a's.
func (c scene) pattern(dtype tensor.DType, shape ...int) tensor.Sparse {
	var coords [][]int
	for d, ids := range c.points(0.5) {
		coords = append(coords, tensor.Data[int](ids.(tensor.Tensor).Cast(tensor.Int64)))
		for k, id := range coords[d] {
			coords[d][k] = (id + c.a.Shape[d]) % shape[d]
		}
	}
	return c.anyFormat(triplets(shape, coords, c.values(dtype, len(coords[0]))))
}

func (c scene) assignment(index []kernels.Index) expr.Expr {
	return expr.Expr{Index: index, Value: c.values(c.a.Values.DType(), index[0].(tensor.Tensor).Len())}
}

func column(ids tensor.Tensor) tensor.Tensor { return must(ids.Reshape(ids.Len(), 1)) }

func get(index ...kernels.Index) expr.Expr { return expr.Expr{Index: index} }

const badAssignment = "assign with a bad last id"

var operations = []struct {
	name string
	sets bool
	make func(c scene) expr.Expr
}{
	{"whole", false, func(scene) expr.Expr { return get() }},
	{"row slice", false, func(c scene) expr.Expr { return get(c.middle(0)) }},
	{"row step", false, func(c scene) expr.Expr { return get(c.stepped()) }},
	{"column slice", false, func(c scene) expr.Expr { return get(kernels.All, c.middle(1)) }},
	{"steps", false, func(c scene) expr.Expr { return get(c.stepped(), c.stepped()) }},
	{"row gather", false, func(c scene) expr.Expr { return get(c.shuffled(0)) }},
	{"row gather and column step", false, func(c scene) expr.Expr { return get(c.shuffled(0), c.stepped()) }},
	{"sorted columns", false, func(c scene) expr.Expr { return get(kernels.All, c.ascending(1)) }},
	{"shuffled columns", false, func(c scene) expr.Expr { return get(kernels.All, c.shuffled(1)) }},
	{"one column many times", false, func(c scene) expr.Expr {
		rows := slices.Repeat(c.coords[0][:1], 2)
		return get(column(tensor.Of(rows)), c.list(1, slices.Repeat(c.coords[1][:1], c.size())))
	}},
	{"sorted block", false, func(c scene) expr.Expr { return get(column(c.ascending(0)), c.ascending(1)) }},
	{"shuffled block", false, func(c scene) expr.Expr { return get(column(c.shuffled(0)), c.shuffled(1)) }},
	{"transposed block", false, func(c scene) expr.Expr { return get(c.shuffled(0), column(c.shuffled(1))) }},
	{"row mask", false, func(c scene) expr.Expr { return get(c.axisMask(0)) }},
	{"column mask", false, func(c scene) expr.Expr { return get(kernels.All, c.axisMask(1)) }},
	{"sparse mask", false, func(c scene) expr.Expr { return get(c.pattern(tensor.Bool, c.a.Shape...)) }},
	{"single row", false, func(c scene) expr.Expr { return get(c.coords[0][0]) }},
	{"single column", false, func(c scene) expr.Expr { return get(kernels.All, c.coords[1][0]) }},
	{"sample", false, func(c scene) expr.Expr { return get(c.points(0.5)...) }},
	{"assign", true, func(c scene) expr.Expr { return c.assignment(c.points(1)) }},
	{"insert", true, func(c scene) expr.Expr { return c.assignment(c.points(0)) }},
	{"assign and insert", true, func(c scene) expr.Expr { return c.assignment(c.points(0.5)) }},
	{badAssignment, true, func(c scene) expr.Expr {
		index, axis := c.points(oneOf(c.generator, 1, 0.5)), c.IntN(2)
		ids := tensor.Data[int](index[axis].(tensor.Tensor).Cast(tensor.Int64))
		ids[len(ids)-1], index[axis] = c.a.Shape[axis], tensor.Of(ids)
		return c.assignment(index)
	}},
	{"fill rows", true, func(c scene) expr.Expr {
		return expr.Expr{Index: []kernels.Index{[]int{c.coords[0][0], -1}, kernels.Range(0, c.size())}, Value: c.values(c.a.Values.DType())}
	}},
	{"assign sparse", true, func(c scene) expr.Expr {
		rows, cols := c.shuffled(0), c.shuffled(1)
		return expr.Expr{Index: []kernels.Index{column(rows), cols}, Value: c.pattern(c.a.Values.DType(), rows.Len(), cols.Len())}
	}},
}

// sized tries n of the pairings of a layout with an operation or a conversion.
// Every operation has its turn before any is repeated.
func (s *suite) sized(n int, size func(generator) int) {
	kinds := len(operations) + len(conversions)
	s.repeat(n, func(g generator, number int) {
		kind := number % kinds
		l := layouts[(number/kinds+kind+int(s.options.Seed%1000))%len(layouts)]
		format := oneOf(g, tensor.CSR, tensor.CSR, tensor.CSR, tensor.CSC, tensor.COO, tensor.COO)
		if format == tensor.COO && kind < len(operations) && operations[kind].sets {
			format = tensor.CSR
		}
		c := g.scene(l, format, func() int { return size(g) })
		s.name += ", " + l.name
		if kind >= len(operations) {
			convert := conversions[kind-len(operations)]
			if convert.name == denseTrip || g.oneIn(4) {
				c.a = c.crowded()
			} else if format == tensor.COO && g.oneIn(3) {
				c.a = c.deepened()
			}
			s.convert(g, c.a, convert)
			return
		}
		s.name += ", " + operations[kind].name
		t := trial{c.a, operations[kind].make(c), g.oneIn(2)}
		if format == tensor.COO && g.oneIn(2) {
			t.a = c.deepened() // so that paired arrays make a sparse result
		}
		_, err := s.check(t)
		require((err != nil) == (operations[kind].name == badAssignment), "the error is %v", err)
	})
}

// deepened returns a COO matrix with a third axis, short or very long.
func (c scene) deepened() tensor.Sparse {
	third := oneOf(c.generator, shortAxes([]int{3})[0], c.longAxis())
	a, depths := plain.Triplets(c.a), make([]int, c.a.Stored())
	for k := range depths {
		depths[k] = oneOf(c.generator, third.positions...)
	}
	a.Shape, a.Coords = append(slices.Clone(a.Shape), third.extent), append(a.Coords, tensor.Of(depths))
	return c.stored(a, tensor.COO)
}

// crowded returns the matrix with its columns folded into so few that it can be
// made dense, and most cells hold duplicates.
func (c scene) crowded() tensor.Sparse {
	a := plain.Triplets(c.a)
	a.Shape = []int{min(a.Shape[0], a.Stored()), min(a.Shape[1], oneOf(c.generator, 1, 5))}
	for d, coords := range a.Coords {
		folded := slices.Clone(tensor.Data[int](coords))
		for k := range folded {
			folded[k] %= a.Shape[d]
		}
		a.Coords[d] = tensor.Of(folded)
	}
	return c.stored(a, c.a.Format)
}

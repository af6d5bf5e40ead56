package plain

import (
	"math/bits"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// points are n positions in an array of the given shape: the kth lies at
// coords[axis][k] on each axis. Positions are never flattened into one number,
// since a shape may have more cells than an int can count.
type points struct {
	shape  []int
	coords [][]int
	n      int
}

// entries are points with values.
type entries struct {
	points
	values, fill tensor.Tensor
}

// at returns the kth point.
func (p points) at(k int) []int {
	point := make([]int, len(p.coords))
	for axis, c := range p.coords {
		point[axis] = c[k]
	}
	return point
}

// compare orders p's ith point against q's jth, first axis first.
func (p points) compare(i int, q points, j int) int {
	for axis, c := range p.coords {
		if d := c[i] - q.coords[axis][j]; d != 0 {
			return d
		}
	}
	return 0
}

// along returns p's coordinates on some of its axes.
func (p points) along(axes []int) points {
	return points{pick(p.shape, axes), pick(p.coords, axes), p.n}
}

// take returns the points with the given numbers.
func (p points) take(which []int) points {
	out := points{shape: p.shape, n: len(which)}
	for _, c := range p.coords {
		out.coords = append(out.coords, pick(c, which))
	}
	return out
}

func (e entries) take(which []int) entries {
	return entries{e.points.take(which), pickValues(e.values, which), e.fill}
}

// ascending reports whether p is in order; equal neighbours are allowed.
func (p points) ascending() bool {
	for k := 1; k < p.n; k++ {
		if p.compare(k-1, p, k) > 0 {
			return false
		}
	}
	return true
}

// order returns the numbers of the points in ascending order, equal points
// staying as they are. It is a radix sort from the last digit of the last axis.
func (p points) order() []int {
	order := count(p.n)
	if p.ascending() {
		return order
	}
	next := make([]int, p.n)
	for axis, c := range slices.Backward(p.coords) {
		width := bits.Len(uint(p.shape[axis] - 1))
		digit := min(width, bits.Len(uint(p.n)))
		mask := 1<<digit - 1
		for shift := 0; shift < width; shift += digit {
			starts := make([]int, mask+2)
			for _, x := range c {
				starts[x>>shift&mask+1]++
			}
			accumulate(starts)
			for _, k := range order {
				d := c[k] >> shift & mask
				next[starts[d]] = k
				starts[d]++
			}
			order, next = next, order
		}
	}
	return order
}

// sorted returns e in ascending order, duplicates staying as they are.
func (e entries) sorted() entries {
	if e.ascending() {
		return e
	}
	return e.take(e.order())
}

// runs returns where each run of equal points starts, and then their number.
func (p points) runs() []int {
	starts := make([]int, 0, p.n+1)
	for k := range p.n {
		if k == 0 || p.compare(k-1, p, k) != 0 {
			starts = append(starts, k)
		}
	}
	return append(starts, p.n)
}

// summed returns e in ascending order with its duplicates added up.
func (e entries) summed() entries {
	e = e.sorted()
	runs := e.runs()
	if len(runs)-1 == e.n {
		return e
	}
	return entries{e.points.take(runs[:len(runs)-1]), sumRuns(e.values, runs), e.fill}
}

// A finder returns, in ascending order, the numbers that go with the kth point.
// They are valid until the next call.
type finder func(k int) []int

// join finds each of p's points in q.
func join(p, q points) finder {
	order := q.order()
	if len(p.shape) == 1 && p.shape[0] <= p.n+q.n {
		starts := offsets(q.coords[0], p.shape[0])
		return func(k int) []int { return order[starts[p.coords[0][k]]:starts[p.coords[0][k]+1]] }
	}
	// Walk both lists in ascending order.
	q = q.take(order)
	spans := make([][2]int, p.n)
	from, to := 0, 0
	for _, k := range p.order() {
		for from < q.n && p.compare(k, q, from) > 0 {
			from++
		}
		to = max(to, from)
		for to < q.n && p.compare(k, q, to) == 0 {
			to++
		}
		spans[k] = [2]int{from, to}
	}
	return func(k int) []int { return order[spans[k][0]:spans[k][1]] }
}

// offsets returns how many of the ids are below 0, below 1, ... below extent.
func offsets(ids []int, extent int) []int {
	below := make([]int, extent+1)
	for _, id := range ids {
		below[id+1]++
	}
	accumulate(below)
	return below
}

// unravel returns the points with the given row-major numbers in shape.
// It takes over the numbers' memory.
func unravel(shape, numbers []int) points {
	p := points{shape, make([][]int, len(shape)), len(numbers)}
	if len(shape) == 0 {
		return p
	}
	rest := numbers
	for axis := len(shape) - 1; axis > 0; axis-- {
		p.coords[axis] = make([]int, p.n)
		for k, x := range rest {
			p.coords[axis][k], rest[k] = x%shape[axis], x/shape[axis]
		}
	}
	p.coords[0] = rest
	return p
}

// ravel returns the row-major number of each point in an array of the given
// shape. As in broadcasting, the shape may lack leading axes or have extents of 1.
func (p points) ravel(shape []int) []int {
	numbers := make([]int, p.n)
	for axis, c := range p.coords[len(p.coords)-len(shape):] {
		if shape[axis] != 1 {
			for k, x := range c {
				numbers[k] = numbers[k]*shape[axis] + x
			}
		}
	}
	return numbers
}

// count returns 0, 1, ... n-1.
func count(n int) []int {
	out := make([]int, n)
	for k := range out {
		out[k] = k
	}
	return out
}

// accumulate replaces each element by the sum up to and including it.
func accumulate(x []int) {
	for k := 1; k < len(x); k++ {
		x[k] += x[k-1]
	}
}

func pick[T any](from []T, which []int) []T {
	out := make([]T, len(which))
	for k, i := range which {
		out[k] = from[i]
	}
	return out
}

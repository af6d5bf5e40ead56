package generate

import (
	"math/bits"

	"github.com/sparsetrace/sparsetrace/kernels/parallel"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// R-MAT sends an edge, at each of S levels, to the top left, top right, bottom
// left or bottom right quarter with chances 0.57, 0.19, 0.19 and 0.05. So a bit
// of its row is set with chance 0.24, and the same bit of its column with
// chance 1/4 under a clear row bit and 1/4 * 5/6 under a set one.
//
// Chances are binary fractions of 64 digits.
const (
	rowBitChance   = 1 << 64 * 24 / 100
	clearBitChance = 1 << 64 / 6
)

// rmat has the distribution of drawing edges one by one, but settles every
// row's degree first, so that edges never have to be sorted by row.
func rmat(s Spec, source Source) pattern {
	degrees := rmatDegrees(s, source.Named("degrees"))
	ids := newPermutation(s.Scale, source.Named("ids"))
	origins := tensor.Data[uint32](tensor.New(tensor.Uint32, s.rows()))
	parallel.For(s.rows(), grain, func(lo, hi int) {
		for origin := lo; origin < hi; origin++ {
			origins[ids.of(uint32(origin))] = uint32(origin)
		}
	})
	return pattern{
		degree: func(row int) int { return degrees[origins[row]] },
		draw: func(row int, columns []int32) bool {
			random := source.numbered(row)
			rowTwice := uint64(origins[row]) * (1<<32 + 1)
			for i := 0; i < len(columns); i += 2 { // one column in each half of a word
				pair := random.next()
				pair &= random.next()
				pair &^= random.someOf(pair&rowTwice, clearBitChance)
				columns[min(i+1, len(columns)-1)] = int32(ids.of(uint32(pair >> 32)))
				columns[i] = int32(ids.of(uint32(pair)))
			}
			return false
		},
	}
}

// rmatDegrees splits the edges over the rows one bit of the row at a time.
func rmatDegrees(s Spec, source Source) []int {
	degrees := tensor.Data[int](tensor.New(tensor.Int64, s.rows()))
	degrees[0] = s.draws()
	for bit := 1; bit < s.rows(); bit *= 2 {
		parallel.For(bit, max(1, bit/64), func(lo, hi int) {
			for row := lo; row < hi; row++ {
				random := source.numbered(bit + row)
				degrees[bit+row] = random.binomial(degrees[row], rowBitChance)
				degrees[row] -= degrees[bit+row]
			}
		})
	}
	return degrees
}

// someOf keeps each set bit of trials with the given chance. Every trial
// compares a random fraction with the chance, a binary digit at a time, and is
// decided by the first digit that differs.
func (s *Source) someOf(trials, chance uint64) (kept uint64) {
	for ; trials != 0; chance <<= 1 {
		decided := trials & s.next()
		kept |= decided & -(chance >> 63)
		trials ^= decided
	}
	return kept
}

// binomial is like someOf for n trials that need only be counted.
func (s *Source) binomial(n int, chance uint64) (kept int) {
	for ; n > 0; chance <<= 1 {
		decided := bits.OnesCount64(s.next() & (1<<(n%64) - 1))
		for range n / 64 {
			decided += bits.OnesCount64(s.next())
		}
		kept += decided * int(chance>>63)
		n -= decided
	}
	return kept
}

// A permutation shuffles the numbers below a power of two without a table.
type permutation struct {
	keys        [3]uint32
	mask, shift uint32
}

func newPermutation(scale int, source Source) *permutation {
	keys := [3]uint32{uint32(source.At(0)), uint32(source.At(1)), uint32(source.At(2))}
	return &permutation{keys, 1<<scale - 1, uint32(scale+1) / 2}
}

// of ignores x's bits above the mask. Each step can be undone: adding,
// multiplying by an odd number, and folding the high half into the low.
func (p *permutation) of(x uint32) uint32 {
	x = (x + p.keys[0]) * 0x9e3779b1 & p.mask
	x = (x ^ x>>(p.shift&31) + p.keys[1]) * 0x85ebca6b & p.mask
	x = (x ^ x>>(p.shift&31) + p.keys[2]) * 0xc2b2ae35 & p.mask
	return x ^ x>>(p.shift&31)
}

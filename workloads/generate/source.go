package generate

import (
	"math"
	"math/bits"

	"github.com/sparsetrace/sparsetrace/kernels/parallel"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// grain is the number of entries that is worth a goroutine.
const grain = 1 << 15

// A Source is an endless sequence of random numbers that can be read at any
// position, from any goroutine. It is the SplitMix64 sequence.
type Source struct{ state uint64 }

const goldenRatio = 0x9e3779b97f4a7c15

// NewSource returns the sequence for a seed.
func NewSource(seed uint64) Source { return Source{Source{seed}.At(0)} }

// At returns the 64 random bits at position i.
func (s Source) At(i int) uint64 {
	x := s.state + uint64(i+1)*goldenRatio
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Below returns the number at position i scaled to [0, n).
func (s Source) Below(i, n int) int {
	scaled, _ := bits.Mul64(s.At(i), uint64(n))
	return int(scaled)
}

// Named returns a separate sequence for one purpose, such as "rows".
func (s Source) Named(purpose string) Source {
	for _, letter := range purpose {
		s = s.numbered(-int(letter) - 1) // no caller of At reads these positions
	}
	return s
}

func (s Source) numbered(i int) Source { return Source{s.At(i)} }

// next reads the sequence in order.
func (s *Source) next() uint64 {
	s.state += goldenRatio
	return s.At(-1)
}

// Values returns n values, none of them zero: true, integers from 1 to 127,
// or floats in [1024, 2048) that are the same in both precisions. A complex value
// is two such floats.
func (s Source) Values(dtype tensor.DType, n int) tensor.Tensor {
	out := tensor.New(dtype, n)
	parallel.For(n, grain, func(lo, hi int) {
		switch dtype {
		case tensor.Float32, tensor.Float64:
			fill(out, lo, hi, func(block []float32, at int) {
				for i := range block {
					block[i] = randomFloat(s.At(at + i))
				}
			})
		case tensor.Complex64, tensor.Complex128:
			fill(out, lo, hi, func(block []complex64, at int) {
				for i := range block {
					random := s.At(at + i)
					block[i] = complex(randomFloat(random), randomFloat(random>>32))
				}
			})
		default:
			fill(out, lo, hi, func(block []int32, at int) {
				for i := range block {
					block[i] = 1 + int32(s.Below(at+i, math.MaxInt8))
				}
			})
		}
	})
	return out
}

// fill sets out's elements from lo to hi through a block that stays in cache.
func fill[T tensor.Element](out tensor.Tensor, lo, hi int, draw func(block []T, at int)) {
	block := make([]T, min(1024, hi-lo))
	for ; lo < hi; lo += len(block) {
		block = block[:min(len(block), hi-lo)]
		draw(block, lo)
		tensor.Copy(out.Span(lo, lo+len(block)), tensor.Of(block))
	}
}

// randomFloat is large enough for values to differ once they are cast to
// integers, so that a check still sees one that is misplaced.
func randomFloat(random uint64) float32 {
	return math.Float32frombits(math.Float32bits(1024) | uint32(random)&(1<<23-1))
}

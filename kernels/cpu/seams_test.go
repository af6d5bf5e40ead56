package cpu

import (
	"math/rand/v2"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// Lanes share short columns in several ways, which depend on their number and on the types.
func TestTransposeOfShortColumns(t *testing.T) {
	lastColumns := func(random *rand.Rand, n, _, _ int) (row, col int) {
		return random.IntN(n), n - 1 - random.IntN(1+random.IntN(n))
	}
	for threads := 2; threads <= 3; threads++ {
		device := kernels.NewDevice(newHost(threads, tuning{grain: 1, bucket: 1 << 10}))
		for k, place := range []pattern{uniform, skewed, oneLongRow, oneLongColumn, lastColumns} {
			for n := 9; n < 300; n *= 2 {
				for _, values := range []tensor.DType{tensor.Uint8, tensor.Float32, tensor.Float64} {
					host := triplets(place, n, 24*n, tensor.Int32, values)
					got := must(must(must(device.Matrix(host)).ToCSC()).Host())
					if err := plain.Diff(got, plain.Summed(host, tensor.CSC)); err != nil || !must(got.Check()) {
						t.Errorf("%d threads, pattern %d, %d rows of %v: wrong or unsorted: %v", threads, k, n, values, err)
					}
				}
			}
		}
		if err := device.Close(); err != nil {
			t.Error(err)
		}
	}
}

package cuda

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

func TestAscendingColumnsAreRankedBeyondL2(t *testing.T) {
	onBoth(t, func(t *testing.T, gpu *GPU) {
		gpu.engine.info.L2Bytes = 0
		gpu.SetIDMap(kernels.DenseMap)
		gpu.TimeLaunches(true)
		random := rand.New(rand.NewPCG(1, 2))
		for _, width := range []int{2, 31, 32, 33, 1000, 70_001} {
			// Each cell of the one row holds its column, so a selection holds the ids.
			all := slices.Sorted(slices.Values(random.Perm(width)))
			for _, index := range []tensor.DType{tensor.Int32, tensor.Int64} {
				a := must(gpu.Matrix(tensor.Sparse{
					Shape:  []int{1, width},
					Coords: []tensor.Tensor{tensor.New(index, width), tensor.Of(all).Cast(index)},
					Values: tensor.Of(all),
				}))
				for _, count := range []int{2, 2 + width/100, max(2, width/2), width} {
					ascending := slices.Sorted(slices.Values(random.Perm(width)[:count]))
					rotated := append(slices.Clone(ascending[1:]), ascending[0])
					for _, ids := range [][]int{ascending, rotated, append(slices.Clone(ascending), ascending[count-1])} {
						picked := must(a.Get(kernels.All, ids))
						if got := tensor.Data[int](must(must(picked.ToDense()).Host())); !slices.Equal(got, ids) {
							t.Fatalf("%v: wrong values for %d of %d columns", index, len(ids), width)
						}
						ranked := slices.ContainsFunc(must(gpu.Timed()), func(s Span) bool { return strings.Contains(s.Name, "RankMap") })
						if want := slices.Equal(ids, ascending); ranked != want {
							t.Errorf("%v: %d of %d columns: ranked is %t, want %t", index, len(ids), width, ranked, want)
						}
					}
				}
			}
		}
	})
}

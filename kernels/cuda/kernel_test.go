package cuda

import (
	"maps"
	"slices"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/nvrtc"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/kernels/testneed"
)

// instantiations returns, by file, every kernel at every pair of types. Rank
// only sets the length of loops, so the higher ranks get the widest types alone.
func instantiations() map[string][]string {
	all := []types{{tensor.Int64, tensor.Complex128, 3}, {tensor.Int64, tensor.Complex128, tensor.MaxRank}}
	for _, index := range []tensor.DType{tensor.Int32, tensor.Int64} {
		for _, value := range tensor.KernelTypes() {
			all = append(all, types{index, value, 1}, types{index, value, 2})
		}
	}
	names := map[string][]string{}
	for _, k := range catalogue {
		for _, t := range all {
			if name := (instance{k, t}).name(); !slices.Contains(names[k.file], name) {
				names[k.file] = append(names[k.file], name)
			}
		}
	}
	return names
}

func TestNVRTCCompilesEveryKernel(t *testing.T) {
	compiler, err := nvrtc.New(sources, 90)
	testneed.Missing(t, "nvrtc", err)
	names := instantiations()
	for _, file := range slices.Sorted(maps.Keys(names)) {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			images, err := compiler.CompileAll(file, names[file])
			if err != nil || len(images) != len(names[file]) {
				t.Fatalf("compiled %d of %d kernels: %v", len(images), len(names[file]), err)
			}
		})
	}
}

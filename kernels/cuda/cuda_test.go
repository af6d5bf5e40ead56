package cuda

import (
	"errors"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/internal/shim"
	"github.com/sparsetrace/sparsetrace/kernels/internal/conformance"
	"github.com/sparsetrace/sparsetrace/kernels/testneed"
)

func openShim(t *testing.T) *GPU {
	d, compiler, err := shim.New(sources)
	testneed.Missing(t, "cxx", err)
	gpu, err := open(d, compiler)
	return closing(t, gpu, err)
}

func openGPU(t *testing.T) *GPU {
	gpu, err := Open(0)
	if errors.Is(err, driver.ErrNoGPU) {
		testneed.Missing(t, "gpu", err)
	}
	return closing(t, gpu, err)
}

func closing(t *testing.T, gpu *GPU, err error) *GPU {
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := gpu.Close(); err != nil {
			t.Error(err)
		}
	})
	return gpu
}

func TestConformanceOnShim(t *testing.T) {
	t.Parallel()
	gpu := openShim(t)
	gpu.engine.memory.Exact = true
	conformance.Run(t, gpu.Device, conformance.Options{Seed: 1, Random: 300, Edges: 60})
}

// With -short, this is the test to run under compute-sanitizer.
func TestConformanceOnGPU(t *testing.T) {
	gpu := openGPU(t)
	options := conformance.Options{Seed: 2, Random: 300, Edges: 100}
	if gpu.engine.memory.Exact = testing.Short(); !testing.Short() {
		options = conformance.Options{Seed: 3, Random: 3000, Edges: 600, Large: 40, LargeEntries: 3 << 20}
		options.Widen = gpu.Info().MemoryBytes > 70e9
	}
	conformance.Run(t, gpu.Device, options)
}

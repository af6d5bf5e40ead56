package cuda

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/internal/shim"
	"github.com/sparsetrace/sparsetrace/kernels/internal/conformance"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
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
	conformance.Run(t, gpu.Device, conformance.Options{Seed: 1, Random: 300, Edges: 231})
}

// With -short, this is the test to run under compute-sanitizer.
func TestConformanceOnGPU(t *testing.T) {
	gpu := openGPU(t)
	options := conformance.Options{Seed: 2, Random: 300, Edges: 100}
	if gpu.engine.memory.Exact = testing.Short(); !testing.Short() {
		options = conformance.Options{Seed: 3, Random: 3000, Edges: 600, Large: 33, LargeEntries: 1 << 20}
		options.Widen = gpu.Info().MemoryBytes > 70e9
	}
	conformance.Run(t, gpu.Device, options)
}

// onBoth runs a test on the shim and, if there is one, on the GPU.
func onBoth(t *testing.T, test func(*testing.T, *GPU)) {
	t.Run("shim", func(t *testing.T) { test(t, openShim(t)) })
	t.Run("gpu", func(t *testing.T) { test(t, openGPU(t)) })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTransferReusesStages(t *testing.T) {
	onBoth(t, func(t *testing.T, gpu *GPU) {
		sent := make([]int64, 3*stageBytes/8+5)
		for k := range sent {
			sent[k] = int64(k) * 7919
		}
		if got := tensor.Data[int64](must(must(gpu.Dense(sent)).Host())); !slices.Equal(got, sent) {
			t.Error("the array changed on its way to the device and back")
		}
	})
}

// A link left by the launch that last had a stamp must not pass for a new one.
func TestStampsWrap(t *testing.T) {
	onBoth(t, func(t *testing.T, gpu *GPU) {
		for _, every := range []int{2, 3, 5} {
			cells := make([]bool, 60_000)
			for k := 0; k < len(cells); k += every {
				cells[k] = true
			}
			if got := must(must(gpu.Dense(cells)).ToCOO(nil)).Stored(); got != len(cells)/every {
				t.Errorf("found %d true cells, want %d", got, len(cells)/every)
			}
			if gpu.engine.chain.stamp != 1 {
				t.Errorf("the stamp is %d, want 1", gpu.engine.chain.stamp)
			}
			gpu.engine.chain.stamp = maxStamp
		}
	})
}

func TestTimedListsWorkInOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, gpu *GPU) {
		gpu.TimeLaunches(true)
		must(must(must(gpu.Dense([]float32{1, 2, 3})).Clone()).Host())
		gpu.TimeLaunches(false)
		if err := gpu.FlushCache(); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, s := range must(gpu.Timed()) {
			got = append(got, fmt.Sprintf("%d %s %dx%d %dB", s.Kind, s.Name, s.Grid, s.Block, s.Bytes))
			if s.End.Before(s.Start) {
				t.Errorf("%+v ends before it starts", s)
			}
		}
		want := []string{"1  0x0 12B", "0 transform<Copy<u32>> 1x256 0B", "2  0x0 12B"}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		if again := must(gpu.Timed()); len(again) != 0 {
			t.Errorf("%d spans were reported twice", len(again))
		}
	})
}

func TestGoroutinesShareADevice(t *testing.T) {
	onBoth(t, func(t *testing.T, gpu *GPU) {
		a := must(must(must(gpu.Dense([][]int32{{1, 0, 2}, {0, 3, 4}})).ToCOO(nil)).ToCSR())
		var group sync.WaitGroup
		for col, want := range [][]int32{{1, 0}, {0, 3}, {2, 4}} {
			group.Go(func() {
				for range 20 {
					v := must(a.Get(kernels.All, []int{col}))
					if got := tensor.Data[int32](must(must(v.ToDense()).Host())); !slices.Equal(got, want) {
						t.Errorf("column %d is %v, want %v", col, got, want)
					}
					v.Free()
				}
			})
		}
		group.Wait()
	})
}

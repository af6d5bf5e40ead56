package execute

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/cudatest"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

func TestOnSimulatedGPU(t *testing.T) { cudatest.Simulate(t, os.Args[0], "^TestGPU") }

func increment() *params.Kernels {
	one := params.Dim3{X: 1, Y: 1, Z: 1}
	return &params.Kernels{
		Programs: []params.Program{{Language: params.CUDA, Files: []params.File{{Name: "k.cu", Text: "__global__ void k(short* p) { p[8]++; }"}}}},
		Buffers: []params.Buffer{{Name: "p", Role: params.Output, DType: tensor.Int16, Length: 9,
			Fill: tensor.Scalar(int16(7)), Want: tensor.Of([]int16{7, 7, 7, 7, 7, 7, 7, 7, 8})}},
		Launches: []params.Launch{{Kernel: "k", Grid: one, Block: one,
			Arguments: []params.Argument{{Data: make([]byte, 8), Pointers: []params.Pointer{{Buffer: "p"}}}}}},
	}
}

func TestNoGPUSkips(t *testing.T) {
	if _, _, err := Prepare(&harness.Env{}, increment()); !errors.Is(err, harness.ErrSkipped) {
		t.Error(err)
	}
}

// Kernels may come from a file, so nothing in them can be trusted.
func TestGPURefusesWhatIsUnsound(t *testing.T) {
	env := &harness.Env{GPU: cudatest.Open(t)}
	for want, spoil := range map[string]func(*params.Kernels){
		"<nil>":                  func(*params.Kernels) {},
		"impossible":             func(k *params.Kernels) { k.Buffers[0].Length = -1 },
		"its data":               func(k *params.Kernels) { k.Buffers[0].Role = params.Input },
		"its fill":               func(k *params.Kernels) { k.Buffers[0].Fill = tensor.Scalar(1.0) },
		"two buffers":            func(k *params.Kernels) { k.Buffers = append(k.Buffers, k.Buffers[0]) },
		"and the answer 9":       func(k *params.Kernels) { k.Buffers[0].Want = tensor.New(tensor.Int32, 9) },
		"1 bounds":               func(k *params.Kernels) { k.Buffers[0].Bound = tensor.Scalar(1.0) },
		"no file":                func(k *params.Kernels) { k.Programs[0].Files = nil },
		"neither a cubin":        func(k *params.Kernels) { k.Programs[0].Language = params.Cubin },
		"without a program":      func(k *params.Kernels) { k.Launches[0].Program = 1 },
		"0 threads":              func(k *params.Kernels) { k.Launches[0].Block.Y = 0 },
		"0 arguments":            func(k *params.Kernels) { k.Launches[0].Arguments = nil },
		"argument 1 has 0 bytes": func(k *params.Kernels) { k.Launches[0].Arguments[0].Data = nil },
		"at byte 1":              func(k *params.Kernels) { k.Launches[0].Arguments[0].Pointers[0].At = 1 },
	} {
		k := increment()
		spoil(k)
		op, _, err := Prepare(env, k)
		if err == nil {
			err = errors.Join(op.Run(), op.Reset(), op.Run(), op.Check())
			op.Close()
		}
		if (err == nil) != (want == "<nil>") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// Poisoning all of a generous buffer before each sample would empty the cache.
func TestGPUPoisonsOnlyWhatIsUsed(t *testing.T) {
	gpu := cudatest.Open(t)
	for _, length := range []int{9, 1 << 20, 1<<20 + 1} {
		k := increment()
		k.Buffers[0] = params.Buffer{Name: "p", Role: params.Scratch, DType: tensor.Int16, Length: length}
		e := &execution{Kernels: k, gpu: gpu}
		if err := e.prepare(&harness.Env{GPU: gpu}); err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(gpu.Run(e.launches...), e.inspect(false), e.restore()); err != nil {
			t.Fatal(err)
		}
		got, err := e.buffers[0].read()
		if size := e.buffers[0].restored.Size(); err != nil || size != min(2*length, guardBytes) || !isPoison(got, 8) {
			t.Errorf("of %d elements, %d bytes are poisoned again: %v", length, size, err)
		}
		e.close()
	}
}

func TestGPUUploadsAMatrixOnce(t *testing.T) {
	gpu := cudatest.Open(t)
	input := &harness.Input{Sparse: tensor.Sparse{Values: tensor.New(tensor.Int16, 100_000)}}
	defer input.Free()
	gpu.TimeLaunches(true)
	for range 3 {
		k := increment()
		k.Buffers[0] = params.Buffer{Name: "p", Role: params.Input, DType: tensor.Int16, Length: input.Stored(), Data: input.Values}
		op, _, err := Prepare(&harness.Env{GPU: gpu, Input: input}, k)
		if err != nil {
			t.Fatal(err)
		}
		op.Close()
	}
	spans, err := gpu.Timed()
	uploaded := 0
	for _, span := range spans {
		uploaded += span.Bytes
	}
	if want := len(input.Values.Bytes()) + 2*guardBytes; err != nil || uploaded != want {
		t.Errorf("%d bytes were uploaded, want %d: %v", uploaded, want, err)
	}
}

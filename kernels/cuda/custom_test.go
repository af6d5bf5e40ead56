package cuda_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/cudatest"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/nvrtc"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

func TestCustomOnSimulatedGPU(t *testing.T) {
	t.Parallel()
	cudatest.Simulate(t, os.Args[0], "^TestGPUCustom")
}

func TestCustomThroughGorgonia(t *testing.T) {
	t.Parallel()
	include, binary := cudatest.Include(t), filepath.Join(t.TempDir(), "cuda.test")
	compat, err := filepath.Abs("driver/compat")
	check(t, err)
	build := exec.Command("go", "test", "-c", "-tags", "gorgonia", "-o", binary)
	build.Env = append(os.Environ(), "CGO_ENABLED=1",
		fmt.Sprintf("CGO_CFLAGS=-w '-I%s' '-I%s'", compat, include),
		fmt.Sprintf("CGO_LDFLAGS='-L%s/../lib/stubs' '-L%[1]s/../lib64/stubs' -Wl,-z,lazy", include))
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	cudatest.Simulate(t, binary, "^TestGPUCustom")
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const customSource = `
struct Wide { int* out; char step; long long base[3]; };

// Each block reverses its threads' numbers through the far end of its shared memory.
__global__ void reverse(char step, int* out, double base, int words) {
  extern __shared__ int shared[];
  const int threads = blockDim.x * blockDim.y * blockDim.z;
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  shared[words - 1 - thread] = thread;
  __syncthreads();
  out[block * threads + thread] = int(base) + block * threads + step * shared[words - threads + thread];
}
extern "C" __global__ void add(int count, Wide w) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) w.out[i] += w.step * w.base[2];
}`

func pack(values ...any) (data []byte) {
	for _, v := range values {
		data, _ = binary.Append(data, binary.LittleEndian, v)
	}
	return data
}

func TestGPUCustomLaunches(t *testing.T) {
	gpu := cudatest.Open(t)
	for _, arch := range []string{"sm", "compute"} {
		code, kernels, err := nvrtc.Build([]nvrtc.File{{Name: "k.cu", Text: customSource}},
			[]string{fmt.Sprintf("-arch=%s_%d", arch, gpu.Info().Arch)}, gpu.Info().Arch, []string{"reverse", "add"})
		check(t, err)
		module, err := gpu.Load(code)
		check(t, err)
		const blocks, threads, shared = 2 * 3 * 4, 8 * 5 * 2, 60 << 10
		out, err := gpu.NewBuffer(4 * blocks * threads)
		check(t, err)
		config := driver.Config{Grid: [3]int{2, 3, 4}, Block: [3]int{8, 5, 2}, SharedBytes: shared,
			Args: [][]byte{{1}, pack(out.Address()), pack(1000.0), pack(int32(shared / 4))}}
		reverse, err := module.Launch(kernels[0].Symbol, config)
		check(t, err)
		wide := driver.Config{Grid: [3]int{1, 1, 1}, Block: [3]int{32, 1, 1},
			Args: [][]byte{pack(int32(blocks * threads)), pack(out.Address(), int64(3), [3]int64{0, 0, 7})}}
		add, err := module.Launch("add", wide)
		check(t, err)
		wide.Grid[1] = 0
		nothing, err := module.Launch("add", wide)
		check(t, err)

		gpu.TimeLaunches(true)
		check(t, gpu.Run(reverse, nothing, add))
		spans, err := gpu.Timed()
		gpu.TimeLaunches(false)
		if err != nil || len(spans) != 2 || spans[0].Grid != blocks || spans[0].Block != threads || spans[1].Symbol != "add" {
			t.Errorf("spans %+v, %v", spans, err)
		}
		got := make([]int32, blocks*threads)
		check(t, out.Read(tensor.Of(got).Bytes()))
		for i, v := range got {
			if want := 1000 + i/threads*threads + threads - 1 - i%threads + 21; int(v) != want {
				t.Fatalf("%s: element %d is %d, want %d", arch, i, v, want)
			}
		}
		if n := testing.AllocsPerRun(10, func() { check(t, gpu.Run(add)) }); n > 0 && driver.Name == "purego" {
			t.Errorf("a launch allocates %v times", n)
		}

		config.SharedBytes = 1 << 20
		if _, err := module.Launch(kernels[0].Symbol, config); err == nil || !strings.Contains(err.Error(), "this GPU allows") {
			t.Errorf("a MiB of shared memory: %v", err)
		}
		check(t, module.Close())
		if gpu.Run(add) == nil {
			t.Error("a launch outlived its module")
		}
	}
	_, err := gpu.Load([]byte(".version 7.0\n.target sm_50\nnonsense"))
	if err == nil || strings.Contains(err.Error(), "\n") || !strings.Contains(err.Error(), "; cuModuleLoadDataEx") {
		t.Errorf("bad PTX: %v, want one line of the log", err)
	}
}

func TestGPUCustomBuffers(t *testing.T) {
	b, err := cudatest.Open(t).NewBuffer(64)
	check(t, err)
	check(t, b.Fill([]byte{1, 2, 3, 4}))
	check(t, b.Slice(5, 64).Write([]byte{9, 8, 7}))
	check(t, b.Slice(32, 48).CopyFrom(b.Slice(0, 16)))
	check(t, b.Slice(62, 64).CopyFrom(b.Slice(6, 8)))
	want := slices.Repeat([]byte{1, 2, 3, 4}, 16)
	copy(want[5:], []byte{9, 8, 7})
	copy(want[32:], want[:16])
	copy(want[62:], want[6:8])
	got := make([]byte, 64)
	if check(t, b.Read(got)); !bytes.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
	if b.Free(); b.Read(got) == nil {
		t.Error("a freed buffer was read")
	}
}

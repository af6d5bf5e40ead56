package signature_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/nvrtc"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/signature"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/toolkit"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/kernels/testneed"
)

const source = `
struct Pair { int a; double* b; };
struct Large { char bytes[20000]; };
template <class T> struct Wider { using type = double; };
__device__ __noinline__ float helper(float x) { return x * x; }
extern "C" __global__ void plain(int n, const float* __restrict__ x, float a, Pair p, char c) {
  __shared__ float tile[9000];
  tile[n] = helper(a);
  p.b[0] = tile[c] + x[0];
}
namespace lib {
template <class T, int n> __global__ void typed(const volatile T* x, typename Wider<T>::type y, unsigned long z) {}
}
__global__ void large(short s, Large l, float* out) { *out = l.bytes[s]; }
__global__ void none() {}
__global__ void twice(int) {}
__global__ void twice(float) {}`

func build(t testing.TB, arch string) ([]byte, []signature.Kernel) {
	_, err := toolkit.Find(toolkit.NVRTC)
	testneed.Missing(t, "nvrtc", err)
	code, kernels, err := nvrtc.Build([]nvrtc.File{{Name: "k.cu", Text: source}}, []string{"-arch=" + arch}, 90, []string{"plain", "lib::typed<int, 1 + 2>"})
	if err != nil {
		t.Fatal(err)
	}
	return code, kernels
}

func TestRead(t *testing.T) {
	for arch, plain := range map[string]string{
		"sm_80":      "plain(4 bytes, 8 bytes, 4 bytes, 16 bytes, 1 bytes)",
		"sm_90":      "plain(4 bytes, 8 bytes, 4 bytes, 16 bytes, 1 bytes)",
		"compute_90": "plain(.u32, .u64, .f32, 16 bytes, .u8)",
	} {
		code, _ := build(t, arch)
		f, err := signature.Read(code)
		if err != nil {
			t.Fatal(err)
		}
		if len(f.Kernels) != 6 || !strings.HasSuffix(arch, fmt.Sprint("_", f.Arch)) || !f.RunsOn(f.Arch) || f.RunsOn(75) || f.RunsOn(100) != f.PTX {
			t.Errorf("%s: %+v", arch, f)
		}
		for name, want := range map[string]string{
			"plain":             plain + " [4 8 4 16 1]",
			"lib::typed<int,3>": "lib::typed<int, 3>(int const volatile*, Wider<int>::type, unsigned long) [8 8 8]",
			"large":             "large(short, Large, float*) [2 20000 8]",
			"none":              "none() []",
			"_Z5twicef":         "twice(float) [4]",
			"twice":             "twice is overloaded",
			"helper":            "no kernel is named helper; there are [large; lib::typed<int, 3>; none;",
		} {
			k, err := f.Find(name)
			var sizes []int
			for _, p := range k.Params {
				sizes = append(sizes, p.Size)
			}
			if got := fmt.Sprint(k, sizes); err == nil && got != want || err != nil && !strings.HasPrefix(err.Error(), want) {
				t.Errorf("%s: %s is %s, %v; want %s", arch, name, got, err, want)
			}
		}
		if !f.PTX {
			if _, err := signature.Read(code[:len(code)/2]); err == nil {
				t.Errorf("%s: half a cubin was read", arch)
			}
		}
	}
}

func TestSourceTellsEveryType(t *testing.T) {
	_, kernels := build(t, "sm_90")
	if got := fmt.Sprint(kernels); got != "[plain(int, float const*, float, Pair, char) lib::typed<int, 3>(int const volatile*, double, unsigned long)]" {
		t.Error(got)
	}
	for i, want := range []signature.Param{
		{Size: 8, Kinds: signature.Pointer, Type: "int const volatile*", DType: tensor.Int32, Const: true},
		{Size: 8, Kinds: signature.Float, Type: "double", DType: tensor.Float64},
		{Size: 8, Kinds: signature.Integer, Type: "unsigned long", DType: tensor.Uint64},
	} {
		if got := kernels[1].Params[i]; got != want {
			t.Errorf("parameter %d is %#v", i, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(".target sm_90 // .entry no(\n.visible .entry _Z1kPKf(.param .u64 .ptr .align 1 a)\n.entry b(.param .align 8 .b8 p[40])"))
	if _, err := toolkit.Find(toolkit.NVRTC); err == nil {
		code, _, _ := nvrtc.Build([]nvrtc.File{{Name: "k.cu", Text: "__global__ void k(int*) {}"}}, nil, 90, nil)
		f.Add(code)
	}
	f.Fuzz(func(t *testing.T, code []byte) {
		file, err := signature.Read(code)
		if err != nil {
			return
		}
		for _, k := range file.Kernels {
			if found, err := file.Find(k.Symbol); err != nil || found.String() != k.String() {
				t.Errorf("%v is found as %v, %v", k, found, err)
			}
		}
	})
}

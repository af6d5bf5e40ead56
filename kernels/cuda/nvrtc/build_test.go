package nvrtc

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/toolkit"
	"github.com/sparsetrace/sparsetrace/kernels/testneed"
)

// buildTree builds the kernel k of src/k.cu among the files, after they are gone.
func buildTree(t *testing.T, tree map[string]string, options ...string) error {
	t.Helper()
	_, err := toolkit.Find(toolkit.NVRTC)
	testneed.Missing(t, "nvrtc", err)
	t.Setenv("SPARSETRACE_CACHE", t.TempDir())
	t.Chdir(t.TempDir())
	write := func(name, text string) {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil || os.WriteFile(name, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", name)
		}
	}
	for name, text := range tree {
		write(name, text)
	}
	files, err := Gather(".", "src/k.cu", []string{"include"})
	if err != nil {
		return err
	}
	for name := range tree {
		write(name, "#error read again")
	}
	_, _, err = Build(files, options, 90, []string{"k"})
	return err
}

func TestBuildWithOwnHeaders(t *testing.T) {
	err := buildTree(t, map[string]string{
		"src/k.cu": "\uFEFF#include \"util.h\" // caf\xe9\r\n # include <lib/a.h>\n#include \"../src/util.h\"\n" +
			"#ifndef __CUDACC_RTC__\n#include <vector>\n#endif\n__global__ void k() { static_assert(near + far == SUM); }",
		"src/util.h":         "#pragma once\nconstexpr int near = 1;",
		"include/lib/a.h":    `#include "util.h"`,
		"include/lib/util.h": "constexpr int far = 2;",
	}, "-DSUM=3", "--std=c++20")
	if err != nil {
		t.Error(err)
	}
}

func TestBuildWithStandardHeaders(t *testing.T) {
	include := func(names string) string {
		return "#include <" + strings.Join(strings.Fields(names), ">\n#include <") + ">\n"
	}
	c := include("cstdint stdint.h cstddef cstdio cstdlib cstring cassert climits cfloat cmath cuda.h")
	const uses = `static_assert(sizeof(std::int64_t) == 8 && uint8_t(-1) == UINT8_MAX && INT32_MIN == INT_MIN && UINT64_MAX == ULLONG_MAX);
static_assert(1 + FLT_EPSILON > 1 && 1 + FLT_EPSILON / 2 == 1 && INT64_MAX == LLONG_MAX);
#if CUDA_VERSION < 12000 || CUDART_VERSION != CUDA_VERSION || UINTPTR_MAX != UINT64_MAX || INTPTR_MAX != INT64_MAX || PTRDIFF_MAX != INT64_MAX
#error a missing macro counts as 0, and would choose other code than nvcc does
#endif
__global__ void k(float* x, std::size_t n) { assert(n); x[0] = std::sqrt(x[1]) + INFINITY; }
`
	if err := buildTree(t, map[string]string{"src/k.cu": c + uses}); err != nil {
		t.Error(err)
	}
	if inUse, _ := toolkit.Compiler(90); len(toolkit.Includes(inUse.File)) == 0 {
		testneed.Missing(t, "cuda-headers", os.ErrNotExist)
	}
	cuda := include("cuda_runtime.h cuda_fp16.h cuda_bf16.h cooperative_groups.h cub/warp/warp_reduce.cuh type_traits limits utility array tuple complex")
	for _, headers := range []string{c + cuda, cuda + c} {
		if err := buildTree(t, map[string]string{"src/info.h": "struct Mine {};", "src/k.cu": "#include \"info.h\"\n" + headers + uses +
			"static_assert(std::is_same_v<std::int32_t, int> && std::numeric_limits<int>::max() == INT_MAX && sizeof(__half) == 2);"}); err != nil {
			t.Error(err)
		}
	}
}

func TestBuildErrors(t *testing.T) {
	for source, want := range map[string]string{
		"\n__global__ void k() { x; }":                             `src/k.cu:2: identifier "x" is undefined`,
		`#include "bad.h"`:                                         `src/bad.h:3: `,
		"#include <vector>":                                        "#ifndef __CUDACC_RTC__",
		`#include "stray.h"`:                                       `src/k.cu:1: cannot open source file "stray.h"`,
		"#include <cusparse_none.h>":                               "install its headers",
		"int main() { cudaDeviceSynchronize(); }":                  "only device code",
		"__global__ void k() {}\nvoid launch() { k<<<1, 1>>>(); }": "only device code",
		"__host__ void launch() {}":                                "only device code",
		"#include NAME":                                            "src/k.cu:1: #error directive: an #include must name its file",
		"__global__ void other() {}":                               `src/k.cu: looking for k: identifier "k" is undefined`,
		"__device__ void k() {}":                                   "__global__",
		"a\x00b":                                                   "is not text",
		"__global__ void k(int* p) { __shared__ int s[1 << 20]; s[*p] = 1; __syncthreads(); *p = s[0]; }": "too much shared data",
	} {
		err := buildTree(t, map[string]string{"src/k.cu": source, "src/bad.h": "\n\nint int;", "stray.h": ""})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q: %v, want one line with %s", source, err, want)
		}
	}
}

package nvrtc

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/testneed"
)

const factor = "constexpr int factor = 2;"

func newCompiler(t *testing.T, header string, arch int) *Compiler {
	t.Helper()
	c, err := New(fstest.MapFS{
		"src/factor.cuh": {Data: []byte(header)},
		"src/fill.cu": {Data: []byte(`#include "factor.cuh"
template <int n> __global__ void fill(int* out) { out[threadIdx.x] = n * factor; }`)},
	}, arch)
	testneed.Missing(t, "nvrtc", err)
	return c
}

// checkImage reads the image as an ELF file and looks for fill<n> under its Itanium ABI name.
func checkImage(t *testing.T, image driver.Image, n int) {
	t.Helper()
	want := fmt.Sprintf("_Z4fillILi%dEEvPi", n)
	code := bytes.Clone(image.Code)
	code[20] = byte(elf.EV_CURRENT) // CUDA 12 puts its own release in e_version
	f, err := elf.NewFile(bytes.NewReader(code))
	if err != nil {
		t.Error(err)
		return
	}
	symbols, err := f.Symbols()
	if image.Symbol != want || f.Machine != elf.EM_CUDA || !slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == want }) {
		t.Errorf("symbol %s in an image for %v with %v (%v), want %s", image.Symbol, f.Machine, symbols, err, want)
	}
}

func TestCompileConcurrently(t *testing.T) {
	t.Setenv("SPARSETRACE_CACHE", t.TempDir())
	c := newCompiler(t, factor, 90)
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			image, err := c.Compile("src/fill.cu", fmt.Sprintf("fill<%d>", i/2))
			if err != nil {
				t.Error(err)
				return
			}
			checkImage(t, image, i/2)
		})
	}
	wg.Wait()
}

func TestCompileAll(t *testing.T) {
	t.Setenv("SPARSETRACE_CACHE", t.TempDir())
	images, err := newCompiler(t, factor, 90).CompileAll("src/fill.cu", []string{"fill<0>", "fill<1>", "fill< 1 + 1 >"})
	if err != nil || len(images) != 3 {
		t.Fatalf("%d images, %v", len(images), err)
	}
	for n, image := range images {
		checkImage(t, image, n)
	}
}

func TestCacheSparesTheLibrary(t *testing.T) {
	t.Setenv("SPARSETRACE_CACHE", t.TempDir())
	cold, err := newCompiler(t, factor, 90).Compile("src/fill.cu", "fill<1>")
	if err != nil {
		t.Fatal(err)
	}
	errLoaded := errors.New("library loaded")
	cached := func(c *Compiler, kernel string) (driver.Image, error) {
		c.library = func() (*library, error) { return nil, errLoaded }
		return c.Compile("src/fill.cu", kernel)
	}
	if warm, err := cached(newCompiler(t, factor, 90), "fill<1>"); err != nil || !reflect.DeepEqual(warm, cold) {
		t.Errorf("the cached image differs: %v", err)
	}
	upgraded := newCompiler(t, factor, 90)
	upgraded.identity[0] += "newer"
	for change, c := range map[string]*Compiler{
		"header":  newCompiler(t, "constexpr int factor = 3;", 90),
		"GPU":     newCompiler(t, factor, 80),
		"library": upgraded,
	} {
		if _, err := cached(c, "fill<1>"); !errors.Is(err, errLoaded) {
			t.Errorf("another %s gave the old image: %v", change, err)
		}
	}
}

func TestErrors(t *testing.T) {
	t.Setenv("SPARSETRACE_CACHE", t.TempDir())
	for _, c := range []struct {
		header, file, kernel string
		arch                 int
		want                 string
	}{
		{"\nconstexpr int factor = x;", "src/fill.cu", "fill<1>", 90, `factor.cuh(2): error: identifier "x"`},
		{factor, "src/fill.cu", "absent", 90, `identifier "absent"`},
		{factor, "src/none.cu", "fill<1>", 90, "src/none.cu"},
		{factor, "src/fill.cu", "fill<1>", 20, "cannot compile for sm_20"},
	} {
		_, err := newCompiler(t, c.header, c.arch).Compile(c.file, c.kernel)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("error = %v, want one line with %s", err, c.want)
		}
	}
}

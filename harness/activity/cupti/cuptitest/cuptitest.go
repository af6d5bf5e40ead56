// Package cuptitest builds imitations of CUPTI and libcuda for tests, against the real
// headers, which are sought in the folders of SPARSETRACE_CUDA_INCLUDE.
package cuptitest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/testneed"
)

// CUPTI returns the path of a library built from ../testdata/fake.cpp.
func CUPTI(t testing.TB) string {
	return build(t, "c++", "fake.cpp", "libcupti.so", "-std=c++17", "-pthread", "-I", Include(t, "cupti_activity.h"))
}

// Environment returns the variables with which a process finds an imaginary GPU, whose
// launches reach an imaginary CUPTI.
func Environment(t testing.TB) []string {
	cupti := CUPTI(t)
	cuda := build(t, "cc", "libcuda.c", "libcuda.so.1", "-Wl,-soname,libcuda.so.1", cupti)
	return []string{"LD_LIBRARY_PATH=" + filepath.Dir(cuda), "SPARSETRACE_LIBCUPTI=" + cupti}
}

// Include returns the folder that holds a header, or ends the test.
func Include(t testing.TB, header string) string {
	t.Helper()
	for _, dir := range filepath.SplitList(os.Getenv("SPARSETRACE_CUDA_INCLUDE")) {
		if _, err := os.Stat(filepath.Join(dir, header)); err == nil {
			return dir
		}
	}
	testneed.Missing(t, "cuda-headers", fmt.Errorf("no folder in SPARSETRACE_CUDA_INCLUDE holds %s", header))
	return ""
}

func build(t testing.TB, compiler, source, library string, flags ...string) string {
	t.Helper()
	_, err := exec.LookPath(compiler)
	testneed.Missing(t, "cxx", err)
	_, this, _, _ := runtime.Caller(0)
	source, library = filepath.Join(filepath.Dir(this), "../testdata", source), filepath.Join(t.TempDir(), library)
	args := append([]string{"-shared", "-fPIC", "-o", library, source, "-I", Include(t, "cuda.h")}, flags...)
	if output, err := exec.Command(compiler, args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return library
}

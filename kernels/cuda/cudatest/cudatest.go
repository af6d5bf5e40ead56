// Package cudatest runs tests that need a GPU on a simulated one.
//
// Such a test has a name that starts with TestGPU, and calls [Open] or [Need]. It runs
// by itself where there is a GPU. [Simulate] runs it again in a process whose libcuda
// executes the kernels' sources on the host. Times taken there mean nothing, so
// only tests may import this package.
package cudatest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/cuda"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/internal/shim"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/toolkit"
	"github.com/sparsetrace/sparsetrace/kernels/testneed"
)

// Simulated reports whether this process has the simulated GPU.
func Simulated() bool { return os.Getenv("SHIM_MODULES") != "" }

// Open opens the first GPU for the length of the test, or skips the test.
func Open(t testing.TB) *cuda.GPU {
	t.Helper()
	Need(t)
	gpu, err := cuda.Open(0)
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

// Need skips the test unless there is a GPU.
func Need(t testing.TB) {
	t.Helper()
	if _, err := driver.Count(); errors.Is(err, driver.ErrNoGPU) && !Simulated() {
		testneed.Missing(t, "gpu", err)
	}
}

// Include returns the folder of cuda.h and nvrtc.h, or skips the test.
func Include(t testing.TB) string {
	t.Helper()
	dirs := filepath.SplitList(os.Getenv("SPARSETRACE_CUDA_INCLUDE"))
	if nvrtc, err := toolkit.Find(toolkit.NVRTC); err == nil {
		dirs = append(dirs, toolkit.Includes(nvrtc[0])...)
	}
	for _, dir := range dirs {
		_, noDriver := os.Stat(filepath.Join(dir, "cuda.h"))
		if _, noNVRTC := os.Stat(filepath.Join(dir, "nvrtc.h")); noDriver == nil && noNVRTC == nil {
			return dir
		}
	}
	testneed.Missing(t, "cuda-headers", errors.New("no cuda.h and nvrtc.h in SPARSETRACE_CUDA_INCLUDE"))
	return ""
}

// Env returns the variables that give a process the simulated GPU, or skips the test.
// That GPU has no CUPTI and no NVML.
func Env(t testing.TB) []string {
	t.Helper()
	nvrtc, err := toolkit.Find(toolkit.NVRTC)
	testneed.Missing(t, "nvrtc", err)
	_, err = exec.LookPath("c++")
	testneed.Missing(t, "cxx", err)
	dir := t.TempDir()
	env, err := shim.Install(dir, nvrtc[0], Include(t))
	if err != nil {
		t.Fatal(err)
	}
	return append(env, "SPARSETRACE_LIBCUPTI="+dir)
}

// Simulate runs the tests of a test binary that match the pattern, on the simulated GPU.
// The binary is usually os.Args[0].
func Simulate(t *testing.T, binary, pattern string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), binary, "-test.v", "-test.run="+pattern)
	cmd.Env = append(os.Environ(), Env(t)...)
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS") {
		t.Errorf("on the simulated GPU: %v\n%s", err, out)
	} else {
		t.Logf("%s", out)
	}
}

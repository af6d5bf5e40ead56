//go:build !gorgonia

package driver_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/testneed"
)

func command(t *testing.T, env []string, name string, args ...string) string {
	t.Helper()
	cmd := exec.Command(name, args...)
	cmd.Env = append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, out)
	}
	return string(out)
}

// buildFake returns a folder that holds the fake libcuda, and the folder of cuda.h.
func buildFake(t *testing.T) (lib, include string) {
	t.Helper()
	for _, include := range filepath.SplitList(os.Getenv("SPARSETRACE_CUDA_INCLUDE")) {
		if _, err := os.Stat(filepath.Join(include, "cuda.h")); err == nil {
			lib = t.TempDir()
			command(t, nil, "cc", "-shared", "-fPIC", "-Wall", "-Werror", "-I", include, "-o", lib+"/libcuda.so.1", "testdata/libcuda.c")
			return lib, include
		}
	}
	testneed.Missing(t, "cuda-headers", errors.New("no cuda.h in SPARSETRACE_CUDA_INCLUDE"))
	return "", ""
}

func runGPUTests(t *testing.T, binary, lib, name string) {
	t.Helper()
	out := command(t, []string{"FAKE_CUDA=1", "LD_LIBRARY_PATH=" + lib}, binary, "-test.v", "-test.run=^TestGPU")
	if !strings.Contains(out, name+" driver") || strings.Contains(out, "SKIP") {
		t.Errorf("the %s driver was not tested:\n%s", name, out)
	}
}

func TestPuregoOnFake(t *testing.T) {
	lib, _ := buildFake(t)
	runGPUTests(t, os.Args[0], lib, "purego")
}

func TestGorgoniaOnFake(t *testing.T) {
	lib, include := buildFake(t)
	compat, err := filepath.Abs("compat")
	must(t, err)
	binary := filepath.Join(lib, "driver.test")
	// The toolkit's stub has every symbol that cu refers to. The fake has those it calls.
	command(t, []string{
		"CGO_ENABLED=1",
		fmt.Sprintf("CGO_CFLAGS=-w '-I%s' '-I%s'", compat, include),
		fmt.Sprintf("CGO_LDFLAGS='-L%s/../lib/stubs' '-L%[1]s/../lib64/stubs' -Wl,-z,lazy", include),
	}, "go", "test", "-c", "-tags", "gorgonia", "-o", binary)
	runGPUTests(t, binary, lib, "gorgonia")
}

// Only a machine with no GPU for this process may fall back to the CPU.
func TestOpenTellsAbsentFromUnusable(t *testing.T) {
	if fake {
		*driver.DeviceFiles = os.Getenv("FAKE_CUDA_DEVICES")
		_, err := driver.Open(0)
		fmt.Printf("absent=%t: %v\n", errors.Is(err, driver.ErrNoGPU), err)
		return
	}
	lib, _ := buildFake(t)
	broken := t.TempDir()
	must(t, os.WriteFile(broken+"/libcuda.so.1", nil, 0o600))
	const none, some = "testdata/no-such-file", "testdata/*"
	for _, c := range []struct {
		lib, devices, init string
		absent             bool
		want               string
	}{
		{broken, none, "", true, "libcuda.so.1"},
		{broken, some, "", false, "install the NVIDIA driver"},
		{lib, none, "34", true, "stub"},
		{lib, some, "34", false, "stubs folder"},
		{lib, some, "100", true, "cuInit"},
		{lib, none, "803", false, "kernel module"},
		{lib, some, "802", false, "fabricmanager"},
		{lib, some, "999", false, "nvidia-smi"},
	} {
		out := command(t, []string{"FAKE_CUDA=1", "LD_LIBRARY_PATH=" + c.lib, "FAKE_CUDA_DEVICES=" + c.devices, "FAKE_CUDA_INIT=" + c.init},
			os.Args[0], "-test.run=^"+t.Name()+"$")
		if line, _, _ := strings.Cut(out, "\n"); !strings.HasPrefix(line, fmt.Sprint("absent=", c.absent)) || !strings.Contains(line, c.want) {
			t.Errorf("%+v: %s", c, out)
		}
	}
}

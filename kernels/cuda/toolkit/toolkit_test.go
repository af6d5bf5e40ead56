package toolkit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ebitengine/purego"

	"github.com/sparsetrace/sparsetrace/kernels/testneed"
)

// install makes empty files in a new folder whose name is also a glob.
func install(t *testing.T, names ...string) string {
	t.Helper()
	t.Setenv("SPARSETRACE_LIBCUPTI", "")
	root, err := filepath.EvalSymlinks(t.TempDir())
	root = filepath.Join(root, "cuda [1]")
	for _, name := range names {
		name = filepath.Join(root, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, nil, 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestLayouts(t *testing.T) {
	for _, c := range []struct{ variable, file string }{
		{"CUDA_HOME", "lib64/libcupti.so.13"},
		{"CUDA_HOME", "targets/sbsa-linux/lib/libcupti.so.12"},
		{"CUDA_PATH", "extras/CUPTI/lib64/libcupti.so.12"},
		{"CONDA_PREFIX", "lib/libcupti.so.13"},
		{"LD_LIBRARY_PATH", "libcupti.so.12"},
		{"VIRTUAL_ENV", "lib/python3.12/site-packages/nvidia/cuda_cupti/lib/libcupti.so.12"},
		{"HOME", ".local/lib/python3.13/site-packages/nvidia/cu13/lib/libcupti.so.13"},
		{"SPARSETRACE_LIBCUPTI", "libcupti.so.12"},
		{"SPARSETRACE_LIBCUPTI", "lib64/libcupti.so.13"},
	} {
		t.Run(c.variable, func(t *testing.T) {
			root := install(t, c.file)
			t.Setenv(c.variable, root)
			if files, err := find(CUPTI, folders(CUPTI), 13000); !slices.Contains(files, filepath.Join(root, c.file)) {
				t.Errorf("found %v (%v), want %s", files, err, c.file)
			}
		})
	}
}

func TestChoice(t *testing.T) {
	root := install(t, "a/libcupti.so.12", "b/libcupti.so.13", "c/libcupti.so.11")
	a, b, c := root+"/a", root+"/b", root+"/c"
	for _, test := range []struct {
		dirs   []string
		driver int
		chosen string
		want   string
	}{
		{[]string{a, b, a}, 13000, "", "[/b/libcupti.so.13 /a/libcupti.so.12]"},
		{[]string{a, b}, 0, "", "[/b/libcupti.so.13 /a/libcupti.so.12]"},
		{[]string{b, a}, 12040, "", "[/a/libcupti.so.12]"},
		{[]string{b}, 12040, "", "too new for this NVIDIA driver, which runs CUDA 12.4"},
		{[]string{c}, 13000, "", "set CUDA_HOME or SPARSETRACE_LIBCUPTI"},
		{[]string{b}, 13000, a, "[/a/libcupti.so.12]"},
		{[]string{a}, 12040, b + "/libcupti.so.13", "[/b/libcupti.so.13]"},
		{[]string{b}, 13000, c, `SPARSETRACE_LIBCUPTI="/c" is neither`},
	} {
		t.Setenv("SPARSETRACE_LIBCUPTI", test.chosen)
		if got := strings.ReplaceAll(fmt.Sprint(find(CUPTI, test.dirs, test.driver)), root, ""); !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestLoadNamesABrokenCopy(t *testing.T) {
	file := install(t, "libcupti.so.13") + "/libcupti.so.13"
	t.Setenv("SPARSETRACE_LIBCUPTI", file)
	if _, err := Load(CUPTI); err == nil || !strings.Contains(err.Error(), file) {
		t.Errorf("Load: %v", err)
	}
}

func TestLoad(t *testing.T) {
	handle, err := Load(NVRTC)
	testneed.Missing(t, "nvrtc", err)
	if _, err := purego.Dlsym(handle, "nvrtcVersion"); err != nil {
		t.Error(err)
	}
}

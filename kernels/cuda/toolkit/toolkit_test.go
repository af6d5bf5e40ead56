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
		err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, nil, 0o700))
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
		{"EBROOTCUDA", "extras/CUPTI/lib64/libcupti.so.12"},
		{"CUDA_ROOT", "lib64/libcupti.so.12"},
		{"CUDATOOLKIT_HOME", "lib64/libcupti.so.12"},
		{"NVHPC_CUDA_HOME", "lib64/libcupti.so.12"},
		{"NVHPC_ROOT", "cuda/12.6/extras/CUPTI/lib64/libcupti.so.12"},
		{"CMAKE_PREFIX_PATH", "targets/x86_64-linux/lib/libcupti.so.13"},
		{"CONDA_PREFIX", "lib/python3.11/site-packages/nvidia/cu13/lib/libcupti.so.13"},
		{"VIRTUAL_ENV", "lib64/python3.9/site-packages/nvidia/cuda_cupti/lib/libcupti.so.12"},
		{"PYTHONUSERBASE", "lib/python3.12/site-packages/nvidia/cu13/lib/libcupti.so.13"},
		{"PYTHONPATH", "nvidia/cuda_cupti/lib/libcupti.so.12"},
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

// A module may list only one of the toolkit's folders.
func TestLayoutsFromASibling(t *testing.T) {
	for _, c := range []struct{ variable, listed, file string }{
		{"LD_LIBRARY_PATH", "lib64", "extras/CUPTI/lib64/libcupti.so.12"},
		{"LIBRARY_PATH", "lib64", "lib64/libcupti.so.12"},
		{"PATH", "bin", "extras/CUPTI/lib64/libcupti.so.12"},
		{"PATH", "links/bin", "lib64/libcupti.so.13"},
		{"PATH", "compilers/bin", "cuda/13.0/extras/CUPTI/lib64/libcupti.so.13"},
	} {
		t.Run(c.variable, func(t *testing.T) {
			root := install(t, c.file, "bin/nvcc", "compilers/bin/nvc", "links/bin/other")
			if err := os.Symlink(root+"/bin/nvcc", root+"/links/bin/nvcc"); err != nil {
				t.Fatal(err)
			}
			t.Setenv(c.variable, filepath.Join(root, c.listed))
			if files, err := find(CUPTI, folders(CUPTI), 13000); !slices.Contains(files, filepath.Join(root, c.file)) {
				t.Errorf("found %v (%v), want %s", files, err, c.file)
			}
		})
	}
}

func TestStubsArePassedOver(t *testing.T) {
	root := install(t, "stubs/lib64/libcupti.so.12", "lib64/stubs/libcupti.so.12")
	t.Setenv("LD_LIBRARY_PATH", root+"/stubs/lib64:"+root+"/lib64/stubs")
	if files, _ := find(CUPTI, folders(CUPTI), 0); strings.Contains(fmt.Sprint(files), root) {
		t.Errorf("found %v", files)
	}
}

func TestIncludes(t *testing.T) {
	for want, files := range map[string][]string{
		"[]":                                 {"lib/libnvrtc.so.12", "include/nvrtc.h"},
		"[/cu13/include /cu13/include/cccl]": {"cu13/lib/libnvrtc.so.13", "cu13/include/cuda_fp16.h", "cu13/include/cccl/cub/cub.cuh"},
		"[/cuda_runtime/include /cuda_cccl/include]": {"cuda_nvrtc/lib/libnvrtc.so.12", "cuda_runtime/include/cuda_fp16.h", "cuda_cccl/include/cub/cub.cuh"},
		"[/usr/include]": {"usr/lib/x86_64-linux-gnu/libnvrtc.so.12", "usr/include/cuda_fp16.h"},
	} {
		root := install(t, files...)
		if got := strings.ReplaceAll(fmt.Sprint(Includes(filepath.Join(root, files[0]))), root, ""); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestCompiler(t *testing.T) {
	c, err := compiler(AnyArch, 0)
	testneed.Missing(t, "nvrtc", err)
	t.Setenv("SPARSETRACE_LIBNVRTC", c.File)
	volta, onDriver12 := c.Version, c.Version
	if strings.HasPrefix(c.Version, "13.") {
		volta, onDriver12 = "its oldest GPU is sm_75; load a CUDA 12 module", "too new for this NVIDIA driver, which runs CUDA 12.0"
	}
	for _, test := range []struct {
		arch, driver int
		want         string
	}{
		{90, 13000, c.Version},
		{90, 12000, onDriver12},
		{70, 13000, volta},
		{990, 13000, "the GPU is newer than the toolkit; for the latest release, load a CUDA 13 module"},
	} {
		got, err := compiler(test.arch, test.driver)
		if test.want == c.Version && got != c || !strings.Contains(fmt.Sprint(got.Version, err), test.want) {
			t.Errorf("%+v: got %v, %v", test, got, err)
		}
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
		{[]string{b}, 12040, "", "cuda-cupti cuda-version=12` or `pip install 'nvidia-cuda-cupti-cu12'`"},
		{[]string{a}, 11080, "", "runs CUDA 11.8; have the driver updated"},
		{[]string{c}, 13000, "", "not found, only /c/libcupti.so.11; load a CUDA 13 module"},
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

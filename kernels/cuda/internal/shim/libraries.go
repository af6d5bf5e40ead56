package shim

import (
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/internal/buildcache"
)

var (
	//go:embed host/folder.h
	folderHeader string
	//go:embed host/libcuda.cc
	libcudaSource string
	//go:embed host/libnvrtc.cc
	libnvrtcSource string
)

// Install puts a libcuda and a libnvrtc into the empty folder dir, and returns the
// environment in which a process takes them for a GPU. nvrtc is the file of the real
// library, and include the folder of cuda.h and nvrtc.h.
func Install(dir, nvrtc, include string) (env []string, _ error) {
	headers := []buildcache.File{{Name: "folder.h", Text: folderHeader}, {Name: "scheduler.cc", Text: schedulerSource}}
	libcuda, err := build(append([]buildcache.File{{Name: "libcuda.cc", Text: libcudaSource}}, headers...), "-O2", "-pthread", "-I", include)
	if err != nil {
		return nil, err
	}
	libnvrtc, err := build(append([]buildcache.File{{Name: "libnvrtc.cc", Text: libnvrtcSource}}, headers...),
		"-fvisibility=default", "-I", include, "-Wl,--no-as-needed,"+nvrtc+",-rpath,"+filepath.Dir(nvrtc))
	if err != nil {
		return nil, err
	}
	lib, modules := filepath.Join(dir, "lib"), filepath.Join(dir, "modules")
	for name, data := range map[string][]byte{
		lib + "/libcuda.so.1": libcuda, lib + "/libnvrtc-shim.so": libnvrtc,
		modules + "/shim.h": []byte(cudaHeader), modules + "/fiber.h": []byte(fiberHeader),
	} {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			return nil, err
		}
		if err := os.WriteFile(name, data, 0o600); err != nil {
			return nil, err
		}
	}
	return []string{
		"LD_LIBRARY_PATH=" + lib + ":" + filepath.Dir(nvrtc),
		"SPARSETRACE_LIBNVRTC=" + lib + "/libnvrtc-shim.so",
		"SPARSETRACE_CACHE=" + filepath.Join(dir, "cache"), // a cubin is of no use without its module
		"SHIM_MODULES=" + modules,
		"SHIM_FLAGS=" + strings.Join(slices.Concat(commonFlags, kernelFlags), " "),
	}, nil
}

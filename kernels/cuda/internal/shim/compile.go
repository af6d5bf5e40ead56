package shim

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"github.com/ebitengine/purego"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/internal/buildcache"
)

var (
	//go:embed host/fiber.h
	fiberHeader string
	//go:embed host/cuda.h
	cudaHeader string
	//go:embed host/scheduler.cc
	schedulerSource string
)

var (
	commonFlags = []string{"-x", "c++", "-std=c++17", "-shared", "-fPIC", "-pipe", "-fvisibility=hidden",
		"-fno-exceptions", "-fno-rtti", "-fno-strict-aliasing", "-Wl,--as-needed"}
	// A misaligned access traps, as it does on a GPU.
	kernelFlags = []string{"-O1", "-nostartfiles", "-fwrapv", "-fno-stack-protector", "-Werror=return-type",
		"-fsanitize=alignment", "-fsanitize-undefined-trap-on-error"}
)

// hostCompiler identifies the C++ compiler, for the cache.
var hostCompiler = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("c++", "-v").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("shim: no C++ compiler: %w", err)
	}
	return string(out), nil
})

// scheduler is the address of shim_launch.
var scheduler = sync.OnceValues(func() (uintptr, error) {
	code, err := build([]buildcache.File{{Name: "scheduler.cc", Text: schedulerSource}}, "-O2", "-pthread")
	if err != nil {
		return 0, err
	}
	return load(code, "shim_launch")
})

type compiler struct{ sources fs.FS }

func (c compiler) Compile(file, kernel string) (driver.Image, error) {
	files, err := buildcache.Sources(c.sources, file)
	if err != nil {
		return driver.Image{}, err
	}
	main := fmt.Sprintf(`#include "cuda.h"
#include %q
SHIM_EXPORT shim::Kernel shim_kernel() { return shim::describe<&%s >(); }
`, files[0].Name, kernel)
	code, err := build(append([]buildcache.File{{Name: "main.cc", Text: main}, {Name: "cuda.h", Text: cudaHeader}}, files...), kernelFlags...)
	if err != nil {
		return driver.Image{}, fmt.Errorf("compile %s in %s: %w", kernel, file, err)
	}
	return driver.Image{Code: code, Symbol: kernel}, nil
}

// build compiles the first of files into a shared object.
func build(files []buildcache.File, flags ...string) ([]byte, error) {
	identity, err := hostCompiler()
	if err != nil {
		return nil, err
	}
	files = append(files, buildcache.File{Name: "fiber.h", Text: fiberHeader})
	args := slices.Concat(commonFlags, flags, []string{"-o", "out.so", files[0].Name})
	return buildcache.Get("shim", files, append([]string{identity}, args...), func() ([]byte, error) {
		dir, err := os.MkdirTemp("", "shim-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		for _, f := range files {
			if err := os.WriteFile(filepath.Join(dir, f.Name), []byte(f.Text), 0o600); err != nil {
				return nil, err
			}
		}
		cmd := exec.Command("c++", args...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("c++: %w\n%s", err, out)
		}
		return os.ReadFile(filepath.Join(dir, "out.so"))
	})
}

// loaded maps the code of each shared object in the process to its entry point.
var loaded sync.Map

func load(code []byte, symbol string) (uintptr, error) {
	if entry, ok := loaded.Load(string(code)); ok {
		return entry.(uintptr), nil
	}
	dir, err := os.MkdirTemp("", "shim-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	// The loader knows a library by its path, so no two may ever share one.
	name := filepath.Join(dir, fmt.Sprintf("%x.so", sha256.Sum256(code)))
	if err := os.WriteFile(name, code, 0o600); err != nil {
		return 0, err
	}
	lib, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return 0, err
	}
	entry, err := purego.Dlsym(lib, symbol)
	if err != nil {
		return 0, err
	}
	loaded.Store(string(code), entry)
	return entry, nil
}

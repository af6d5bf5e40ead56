// Package nvrtc compiles CUDA C++ to machine code with NVRTC, and keeps the results on disk.
//
// It needs no GPU. The library is loaded only when a kernel is missing from the
// cache, which lies under SPARSETRACE_CACHE or the user's cache folder.
package nvrtc

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/internal/buildcache"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/toolkit"
)

// A Compiler is a [driver.Compiler] for one architecture. It is safe for concurrent use.
type Compiler struct {
	sources  fs.FS
	options  []string
	identity []string // of every copy of NVRTC that library may choose
	library  func() (*library, error)
}

// New returns a compiler for arch, as in [driver.Info]. A file in sources may include
// the .cuh files beside it. New fails if NVRTC is not installed.
func New(sources fs.FS, arch int) (*Compiler, error) {
	copies, err := toolkit.Find(toolkit.NVRTC)
	if err != nil {
		return nil, err
	}
	c := &Compiler{
		sources: sources,
		options: []string{fmt.Sprintf("-arch=sm_%d", arch), "-std=c++17", "-lineinfo", "-default-device"},
		library: sync.OnceValues(func() (*library, error) { return choose(copies, arch) }),
	}
	for _, file := range copies {
		info, err := os.Stat(file)
		if err != nil {
			return nil, err
		}
		c.identity = append(c.identity, fmt.Sprintln(file, info.Size(), info.ModTime().UnixNano()))
	}
	return c, nil
}

// choose loads the first copy that knows arch. A new release drops old GPUs.
func choose(copies []string, arch int) (*library, error) {
	var first error
	for _, file := range copies {
		lib, err := openLibrary(file, arch)
		if err == nil {
			return lib, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}

// Compile instantiates one kernel of file.
func (c *Compiler) Compile(file, kernel string) (driver.Image, error) {
	images, err := c.CompileAll(file, []string{kernel})
	if err != nil {
		return driver.Image{}, err
	}
	return images[0], nil
}

// CompileAll instantiates several kernels of file in one program, which is faster
// than one at a time. The images share their code.
func (c *Compiler) CompileAll(file string, kernels []string) ([]driver.Image, error) {
	files, err := buildcache.Sources(c.sources, file)
	if err != nil {
		return nil, err
	}
	// An entry is a line for each kernel's symbol, and then the cubin.
	entry, err := buildcache.Get("nvrtc", files, slices.Concat(c.identity, c.options, kernels), func() ([]byte, error) {
		lib, err := c.library()
		if err != nil {
			return nil, err
		}
		symbols, cubin, err := lib.compile(files, kernels, c.options)
		return append([]byte(strings.Join(append(symbols, ""), "\n")), cubin...), err
	})
	if err != nil {
		if len(kernels) == 1 {
			file = kernels[0]
		}
		return nil, fmt.Errorf("compile %s: %w", file, err)
	}
	parts := bytes.SplitN(entry, []byte("\n"), len(kernels)+1)
	images := make([]driver.Image, len(kernels))
	for i := range images {
		images[i] = driver.Image{Symbol: string(parts[i]), Code: parts[len(kernels)]}
	}
	return images, nil
}

// An Error is NVRTC's refusal of a program. Its message is the first error in the log,
// which begins with the file and line.
type Error struct {
	Log string
}

func (e *Error) Error() string {
	for line := range strings.Lines(e.Log) {
		if strings.Contains(line, "error:") {
			return strings.TrimSpace(line)
		}
	}
	return strings.Join(strings.Fields(e.Log), " ")
}

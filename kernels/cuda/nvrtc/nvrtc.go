// Package nvrtc compiles CUDA C++ to machine code with NVRTC, and keeps the results on disk.
//
// It needs no GPU. The library is loaded only when a kernel is missing from the
// cache, which lies under SPARSETRACE_CACHE or the user's cache folder.
package nvrtc

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"regexp"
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
		library: sync.OnceValues(func() (*library, error) { return openLibrary(arch) }),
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
	symbols, cubin, err := c.build(files, kernels, c.options)
	if err != nil {
		if len(kernels) == 1 {
			file = kernels[0]
		}
		return nil, fmt.Errorf("compile %s: %w", file, err)
	}
	images := make([]driver.Image, len(kernels))
	for i := range images {
		images[i] = driver.Image{Symbol: symbols[i], Code: cubin}
	}
	return images, nil
}

// build is [library.compile] behind the cache.
func (c *Compiler) build(files []buildcache.File, names, options []string) (symbols []string, cubin []byte, err error) {
	// An entry is a line for each name's symbol, and then the cubin.
	entry, err := buildcache.Get("nvrtc", files, slices.Concat(c.identity, options, names), func() ([]byte, error) {
		lib, err := c.library()
		if err != nil {
			return nil, err
		}
		symbols, cubin, err := lib.compile(files, names, options)
		return append([]byte(strings.Join(append(symbols, ""), "\n")), cubin...), err
	})
	if err != nil {
		return nil, nil, err
	}
	parts := bytes.SplitN(entry, []byte("\n"), len(names)+1)
	for _, symbol := range parts[:len(names)] {
		symbols = append(symbols, string(symbol))
	}
	return symbols, parts[len(names)], nil
}

// An Error is NVRTC's refusal of a program. Its message is the first error in the log,
// which begins with the file and line.
type Error struct {
	Log string
}

var errorLine = regexp.MustCompile(`^\S.*\berror( #[\w-]+)? *:`)

func (e *Error) Error() string {
	for line := range strings.Lines(e.Log) {
		if errorLine.MatchString(line) {
			return strings.TrimSpace(line)
		}
	}
	return strings.Join(strings.Fields(e.Log), " ")
}

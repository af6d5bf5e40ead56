// Package toolkit finds and loads libraries of the CUDA toolkit, release 12 or 13.
//
// They are not part of the NVIDIA driver, and on a cluster they are as likely to
// come from a module, conda or pip as to be installed system-wide.
package toolkit

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ebitengine/purego"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
)

// A Library is one of the toolkit's libraries, by the stem of its file name.
type Library string

// The libraries that can be loaded.
const (
	NVRTC Library = "nvrtc"
	CUPTI Library = "cupti"
)

// releases lists the supported major releases, the preferred one first.
var releases = []int{13, 12}

// variable is the environment variable that names the library's file or folder.
func (l Library) variable() string { return "SPARSETRACE_LIB" + strings.ToUpper(string(l)) }

// Load loads the best copy of the library and returns its handle, for purego.Dlsym.
func Load(l Library) (uintptr, error) {
	files, err := Find(l)
	if err != nil {
		return 0, err
	}
	var first error
	for _, file := range files {
		handle, err := Open(l, file)
		if err == nil {
			return handle, nil
		}
		first = cmp.Or(first, err)
	}
	return 0, first
}

// Open loads one of the files that [Find] returned.
func Open(l Library, file string) (uintptr, error) {
	const mode = purego.RTLD_NOW | purego.RTLD_LOCAL
	if l == NVRTC {
		// NVRTC asks the loader for this library by name, which finds it in an
		// unlisted folder only if it is loaded already. If it is missing, NVRTC says so.
		for _, builtins := range glob(filepath.Dir(file), "libnvrtc-builtins.so.*") {
			_, _ = purego.Dlopen(builtins, mode)
		}
	}
	handle, err := purego.Dlopen(file, mode)
	if err != nil {
		return 0, fmt.Errorf("load lib%s: %w; set %s to a working copy", l, err, l.variable())
	}
	return handle, nil
}

// Find returns the copies of the library that the driver can run, best first,
// without loading any. It returns at least one or an error.
func Find(l Library) ([]string, error) { return find(l, folders(l), driver.Version()) }

func find(l Library, dirs []string, driverVersion int) ([]string, error) {
	chosen := os.Getenv(l.variable())
	if chosen != "" {
		if file, ok := resolve(chosen); ok {
			return []string{file}, nil
		}
		dirs = append([]string{chosen}, toolkitFolders(chosen)...)
	}
	var files []string
	var tooNew string
	for _, release := range releases {
		for _, dir := range dirs {
			file, ok := resolve(filepath.Join(dir, fmt.Sprintf("lib%s.so.%d", l, release)))
			switch {
			case !ok || slices.Contains(files, file):
			case driverVersion != 0 && release > driverVersion/1000:
				tooNew = cmp.Or(tooNew, file)
			default:
				files = append(files, file)
			}
		}
	}
	switch {
	case len(files) > 0:
		return files, nil
	case tooNew != "":
		return nil, fmt.Errorf("%s is too new for this NVIDIA driver, which runs CUDA %d.%d; update the driver or set %s to a copy from CUDA 12",
			tooNew, driverVersion/1000, driverVersion%1000/10, l.variable())
	case chosen != "":
		return nil, fmt.Errorf("%s=%q is neither lib%s nor a folder that holds lib%[3]s.so.12 or .13", l.variable(), chosen, l)
	}
	return nil, fmt.Errorf("lib%s.so.12 or .13 not found; load a CUDA module, run `conda install -c conda-forge cuda-%[1]s`, or set CUDA_HOME or %s", l, l.variable())
}

// resolve returns the real path of name if that is a file.
func resolve(name string) (string, bool) {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	name, err := filepath.Abs(name)
	if err != nil {
		return "", false
	}
	name, err = filepath.EvalSymlinks(name)
	return name, err == nil
}

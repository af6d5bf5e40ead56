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

// A Copy is a loaded library.
type Copy struct {
	File    string
	Version string  // such as "13.0.88"; known for NVRTC only
	Handle  uintptr // for purego.Dlsym
}

// Load loads the best copy of the library and returns its handle, for purego.Dlsym.
func Load(l Library) (uintptr, error) {
	c, err := Best(l)
	return c.Handle, err
}

// Best loads the first copy from [Find] that will load.
func Best(l Library) (Copy, error) { return firstThat(l, func(*Copy) error { return nil }) }

// firstThat loads copies until suits accepts one. Its error is that of the best copy.
func firstThat(l Library, suits func(*Copy) error) (Copy, error) {
	files, err := Find(l)
	if err != nil {
		return Copy{}, err
	}
	var first error
	for _, file := range files {
		c := Copy{File: file}
		if c.Handle, err = Open(l, file); err == nil {
			err = suits(&c)
		}
		if err == nil {
			return c, nil
		}
		first = cmp.Or(first, err)
	}
	return Copy{}, first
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
		return nil, l.tooNew(tooNew, driverVersion)
	case chosen != "":
		return nil, fmt.Errorf("%s=%q is neither lib%s nor a folder that holds lib%[3]s.so.12 or .13", l.variable(), chosen, l)
	}
	problem := fmt.Sprintf("lib%s.so.12 or .13 not found", l)
	for _, dir := range dirs {
		if others := glob(dir, fmt.Sprintf("lib%s.so.*", l)); len(others) > 0 {
			problem += ", only " + others[0]
			break
		}
	}
	return nil, fmt.Errorf("%s; %s", problem, l.remedy(releaseFor(driverVersion)))
}

// releaseFor returns the newest release that a driver runs. With no driver, as on a
// login node, it returns the oldest, which the most drivers run.
func releaseFor(driverVersion int) int {
	return min(max(driverVersion/1000, slices.Min(releases)), slices.Max(releases))
}

// remedy says how to get the library of a major release without root.
func (l Library) remedy(release int) string {
	wheel := fmt.Sprintf("nvidia-cuda-%s==%d.*", l, release)
	if release == 12 {
		wheel = fmt.Sprintf("nvidia-cuda-%s-cu12", l)
	}
	return fmt.Sprintf("load a CUDA %d module, run `conda install -c conda-forge cuda-%s cuda-version=%[1]d` or `pip install '%[3]s'`, or set CUDA_HOME or %s",
		release, l, wheel, l.variable())
}

// tooNew explains a library from a later major release than the driver's. A later
// minor release does no harm, since kernels reach the driver as machine code.
func (l Library) tooNew(file string, driverVersion int) error {
	remedy := "have the driver updated to 525 or later"
	if release := releaseFor(driverVersion); release <= driverVersion/1000 {
		remedy = l.remedy(release)
	}
	return fmt.Errorf("%s is too new for this NVIDIA driver, which runs CUDA %s; %s", file, Release(driverVersion), remedy)
}

// Release writes a version from [driver.Version] as CUDA's releases are named.
func Release(driverVersion int) string {
	return fmt.Sprintf("%d.%d", driverVersion/1000, driverVersion%1000/10)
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

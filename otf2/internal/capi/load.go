// Package capi finds libotf2, calls into it, and collects what it calls back.
package capi

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/ebitengine/purego"
)

// EnvLibrary names the variable that holds the library's file or folder.
const EnvLibrary = "SPARSETRACE_LIBOTF2"

// ErrNoLibrary is wrapped by every error of [Load].
var ErrNoLibrary = errors.New("no usable libotf2")

// names are upstream's name, Debian's two, and the unversioned link, which may lead to OTF2 2.
var names = []string{"libotf2.so.10", "libopen-trace-format2.so.10", "libopen_trace_format2.so.10", "libotf2.so"}

// Constants of libotf2 that the public API hides.
const (
	FileModeWrite   = 0
	SubstratePOSIX  = 1
	SubstrateNone   = 3
	CompressionNone = 1
	MinChunk        = 256 << 10
	MaxChunk        = 16 << 20
	UndefinedSize   = ^uint64(0)
	Flush           = 1
)

// Functions that the version probe shares with the writer. OTF2 2 has them too.
var (
	ArchiveOpen      = Declare("OTF2_Archive_Open")
	ArchiveSetSerial = Declare("OTF2_Archive_SetSerialCollectiveCallbacks")
	ArchiveClose     = Declare("OTF2_Archive_Close")
	archiveVersion   = Declare("OTF2_Archive_GetVersion")
)

// A Library is the loaded libotf2.
type Library struct {
	Path    string // a bare name if the system's loader found it
	Version string
}

// Load loads the library once. No Func may be called until it has succeeded.
var Load = sync.OnceValues(func() (Library, error) {
	lib, err := load()
	if err != nil {
		return Library{}, fmt.Errorf("%w: %w; install OTF2 3, which needs no root: `module load OTF2`, `spack install otf2@3`, or on Debian and Ubuntu "+
			"`apt-get download 'libopen-trace-format2-10*' && dpkg -x libopen-trace-format2-10*.deb otf2`; "+
			"then put libotf2.so.10 or libopen-trace-format2.so.10 beside the program, or set %s to its file or folder",
			ErrNoLibrary, err, EnvLibrary)
	}
	return lib, nil
})

func load() (Library, error) {
	handle, path, err := open()
	if err != nil {
		return Library{}, err
	}
	if err := resolve(handle, ArchiveOpen, archiveVersion, ArchiveSetSerial, ArchiveClose); err != nil {
		return Library{}, fmt.Errorf("%s %w", path, err)
	}
	major, version, err := probeVersion()
	if err != nil {
		return Library{}, fmt.Errorf("%s: %w", path, err)
	}
	if major != 3 {
		// OTF2 2 has the same symbols with fewer arguments: it would load, and write nonsense.
		return Library{}, fmt.Errorf("%s is OTF2 %s", path, version)
	}
	if err := resolve(handle, declared...); err != nil {
		return Library{}, fmt.Errorf("%s %w", path, err)
	}
	captureErrors()
	return Library{path, version}, nil
}

// open opens the first library in the search order. A choice made through
// the environment is final, so that a typo cannot select another library.
func open() (handle uintptr, path string, err error) {
	if chosen := os.Getenv(EnvLibrary); chosen != "" {
		if path, err = chosenFile(chosen); err != nil {
			return 0, "", fmt.Errorf("%s: %w", EnvLibrary, err)
		}
	} else if exe, err := os.Executable(); err == nil {
		dir := filepath.Dir(exe)
		path = firstIn(dir, filepath.Join(dir, "..", "lib", "sparsetrace"), filepath.Join(dir, "..", "lib"))
	}
	const mode = purego.RTLD_NOW | purego.RTLD_LOCAL
	if path != "" {
		handle, err = purego.Dlopen(path, mode)
		return handle, path, err
	}
	for _, name := range names {
		if handle, err = purego.Dlopen(name, mode); err == nil {
			return handle, name, nil
		}
	}
	return 0, "", errors.New("it is neither beside the program nor on the loader's path")
}

func chosenFile(chosen string) (string, error) {
	path, err := filepath.Abs(chosen) // dlopen would search for a bare name
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return path, err
	}
	if file := firstIn(path); file != "" {
		return file, nil
	}
	return "", fmt.Errorf("%s holds no %s", path, names[0])
}

func firstIn(dirs ...string) string {
	for _, dir := range dirs {
		for _, name := range names {
			path := filepath.Join(dir, name)
			if _, err := os.Stat(path); err == nil {
				return path
			}
		}
	}
	return ""
}

func resolve(handle uintptr, funcs ...*Func) error {
	for _, f := range funcs {
		addr, err := purego.Dlsym(handle, f.name)
		if err != nil {
			return fmt.Errorf("lacks %s", f.name)
		}
		f.addr = addr
	}
	return nil
}

// probeVersion asks an archive that has no files: the library has no version function.
func probeVersion() (major uint8, version string, err error) {
	archive, err := ArchiveOpen.New("probe", "probe", FileModeWrite, MinChunk, MinChunk, SubstrateNone, CompressionNone)
	if err != nil {
		return 0, "", err
	}
	var minor, bugfix uint8
	if err := ArchiveSetSerial.Do(archive); err != nil {
		return 0, "", err // closing it now would abort
	}
	err = errors.Join(archiveVersion.Do(archive, &major, &minor, &bugfix), ArchiveClose.Do(archive))
	return major, fmt.Sprintf("%d.%d.%d", major, minor, bugfix), err
}

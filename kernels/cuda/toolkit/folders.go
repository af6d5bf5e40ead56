package toolkit

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// folders lists where the library may be, in the order of docs/install.md.
func folders(l Library) []string {
	var dirs []string
	for _, name := range []string{"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"} {
		dirs = append(dirs, toolkitFolders(os.Getenv(name))...)
	}
	if exe, err := os.Executable(); err == nil {
		dirs = append(dirs, filepath.Dir(exe), filepath.Join(exe, "../../lib"))
	}
	dirs = append(dirs, loaderFolders(l)...)

	versioned := glob("/usr/local", "cuda-*")
	slices.Reverse(versioned)
	for _, root := range append([]string{prefixOf("nvcc"), "/usr/local/cuda", "/opt/cuda"}, versioned...) {
		dirs = append(dirs, toolkitFolders(root)...)
	}

	prefixes := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"), prefixOf("python3")}
	if home, err := os.UserHomeDir(); err == nil {
		prefixes = append(prefixes, filepath.Join(home, ".local"))
	}
	for _, prefix := range append(prefixes, "/usr/local") {
		// Wheels use cu13 for CUDA 13, and cuda_nvrtc and cuda_cupti before that.
		dirs = append(dirs, glob(prefix, "lib/python3*/*-packages/nvidia/cu*/lib")...)
	}
	return dirs
}

func toolkitFolders(root string) []string {
	if root == "" {
		return nil
	}
	dirs := []string{filepath.Join(root, "lib64"), filepath.Join(root, "lib"), filepath.Join(root, "extras/CUPTI/lib64")}
	return append(dirs, glob(root, "targets/*/lib")...)
}

// loaderFolders lists where the dynamic loader would look. Asking the loader itself
// would mean loading the library, which a warm kernel cache is there to avoid.
func loaderFolders(l Library) []string {
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")), func(dir string) bool { return dir == "" })
	// Every version of the loader's cache holds its paths as C strings.
	cache, _ := os.ReadFile("/etc/ld.so.cache")
	name := []byte("/lib" + l + ".so.")
	for text := range bytes.SplitSeq(cache, []byte{0}) {
		if dir, _, found := bytes.Cut(text, name); found && bytes.HasPrefix(dir, []byte("/")) {
			dirs = append(dirs, string(dir))
		}
	}
	return append(dirs, "/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib")
}

// prefixOf returns the folder above the one that holds program, or "".
func prefixOf(program string) string {
	file, err := exec.LookPath(program)
	if err != nil {
		return ""
	}
	return filepath.Join(file, "../..")
}

// glob matches pattern under root, whose own name is taken literally.
func glob(root, pattern string) []string {
	if root == "" {
		return nil
	}
	names, _ := fs.Glob(os.DirFS(root), pattern)
	for i, name := range names {
		names[i] = filepath.Join(root, name)
	}
	return names
}

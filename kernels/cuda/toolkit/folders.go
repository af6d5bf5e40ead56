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
	dirs := toolkitFolders(os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), os.Getenv("CONDA_PREFIX"))
	if exe, err := os.Executable(); err == nil {
		dirs = append(dirs, filepath.Dir(exe), filepath.Join(exe, "../../lib"))
	}
	dirs = slices.Concat(dirs,
		pathList("LD_LIBRARY_PATH"),
		toolkitFolders(moduleRoots()...),
		systemFolders(l),
		toolkitFolders(systemRoots()...),
		wheelFolders(),
	)
	// Stubs are for the linker. They load, and then every call fails.
	return slices.DeleteFunc(dirs, func(dir string) bool {
		return filepath.Base(dir) == "stubs" || filepath.Base(filepath.Dir(dir)) == "stubs"
	})
}

// moduleRoots lists the toolkits that loaded modules point to. Sites agree on no one
// variable, and those that link with RPATH leave LD_LIBRARY_PATH alone.
func moduleRoots() []string {
	var roots []string
	for _, name := range []string{"CUDA_ROOT", "EBROOTCUDA", "CUDATOOLKIT_HOME", "NVHPC_CUDA_HOME"} {
		roots = append(roots, os.Getenv(name))
	}
	// CUPTI is often in extras/, which a module does not list beside lib64.
	for _, dir := range pathList("LD_LIBRARY_PATH", "LIBRARY_PATH") {
		if filepath.IsAbs(dir) {
			roots = append(roots, filepath.Join(dir, ".."))
		}
	}
	roots = append(roots, pathList("CMAKE_PREFIX_PATH")...)
	// NVIDIA's HPC SDK has a folder of toolkits beside its compilers.
	roots = append(roots, newestFirst(os.Getenv("NVHPC_ROOT"), "cuda/1*")...)
	if compilers := prefixOf("nvc"); compilers != "" {
		roots = append(roots, newestFirst(filepath.Dir(compilers), "cuda/1*")...)
	}
	return roots
}

func systemRoots() []string {
	roots := []string{prefixOf("nvcc")}
	if nvcc, ok := resolve(filepath.Join(roots[0], "bin/nvcc")); ok && roots[0] != "" {
		roots = append(roots, filepath.Join(nvcc, "../.."))
	}
	return slices.Concat(roots, []string{"/usr/local/cuda", "/opt/cuda"},
		newestFirst("/usr/local", "cuda-*"), newestFirst("/opt/nvidia/hpc_sdk", "Linux_*/*/cuda/1*"))
}

func wheelFolders() []string {
	prefixes := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"), prefixOf("python3"), os.Getenv("PYTHONUSERBASE")}
	if home, err := os.UserHomeDir(); err == nil {
		prefixes = append(prefixes, filepath.Join(home, ".local"))
	}
	var sites, dirs []string
	for _, prefix := range append(prefixes, "/usr/local") {
		sites = append(sites, glob(prefix, "lib/python3*/*-packages")...)
		sites = append(sites, glob(prefix, "lib64/python3*/site-packages")...)
	}
	for _, site := range append(sites, pathList("PYTHONPATH")...) {
		// Wheels use cu13 for CUDA 13, and cuda_nvrtc and cuda_cupti before that.
		dirs = append(dirs, glob(site, "nvidia/cu*/lib")...)
	}
	return dirs
}

func toolkitFolders(roots ...string) []string {
	var dirs []string
	for _, root := range roots {
		if root != "" {
			dirs = append(dirs, filepath.Join(root, "lib64"), filepath.Join(root, "lib"), filepath.Join(root, "extras/CUPTI/lib64"))
			dirs = append(dirs, glob(root, "targets/*/lib")...)
		}
	}
	return dirs
}

// pathList returns the folders in the variables. An empty entry would be the working folder.
func pathList(variables ...string) []string {
	var dirs []string
	for _, name := range variables {
		dirs = append(dirs, filepath.SplitList(os.Getenv(name))...)
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" })
}

// systemFolders lists where the dynamic loader would look. Asking the loader itself
// would mean loading the library, which a warm kernel cache is there to avoid.
func systemFolders(l Library) []string {
	var dirs []string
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

// newestFirst matches folders that are named by version.
func newestFirst(root, pattern string) []string {
	names := glob(root, pattern)
	slices.Reverse(names)
	return names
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

// Package buildcache keeps compiled kernels on disk, named by all that went into them.
//
// The cache only saves time. A folder that cannot be written and an entry that
// is damaged both count as a miss. Any number of processes may share it.
// Past [Limit], the entries that were used longest ago are removed.
package buildcache

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// A File is one source file, named without its folder.
type File struct{ Name, Text string }

// Sources reads file and then the .cuh files beside it, which are all it may include.
func Sources(fsys fs.FS, file string) ([]File, error) {
	headers, err := fs.Glob(fsys, path.Join(path.Dir(file), "*.cuh"))
	if err != nil {
		return nil, err
	}
	var files []File
	for _, name := range append([]string{file}, headers...) {
		text, err := fs.ReadFile(fsys, name)
		if err != nil {
			return nil, err
		}
		files = append(files, File{path.Base(name), string(text)})
	}
	return files, nil
}

// Get returns what build makes of the files and settings, calling it only if no
// earlier result is kept in the cache's folder for that compiler.
func Get(compiler string, files []File, settings []string, build func() ([]byte, error)) ([]byte, error) {
	dir, err := root()
	if err != nil {
		return build()
	}
	hash := sha256.New()
	for _, f := range files {
		fmt.Fprintf(hash, "%q%d:%s", f.Name, len(f.Text), f.Text)
	}
	fmt.Fprintf(hash, "%q", settings)
	key := hash.Sum(nil)
	name := filepath.Join(dir, compiler, fmt.Sprintf("%x.v1", key))

	if entry, err := os.ReadFile(name); err == nil && len(entry) >= sha256.Size {
		if sum, data := entry[:sha256.Size], entry[sha256.Size:]; bytes.Equal(sum, checksum(key, data)) {
			noteUsed(name)
			return data, nil
		}
	}
	data, err := build()
	if err != nil {
		return nil, err
	}
	_ = store(name, append(checksum(key, data), data...))
	noteStored(name, len(data))
	return data, nil
}

func root() (string, error) {
	if dir := os.Getenv("SPARSETRACE_CACHE"); dir != "" {
		return dir, nil
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "sparsetrace"), err
}

// checksum covers the key too, so that a sound entry under the wrong name is a miss.
func checksum(key, data []byte) []byte {
	hash := sha256.New()
	hash.Write(key)
	hash.Write(data)
	return hash.Sum(nil)
}

// store makes the whole entry appear at once.
func store(name string, entry []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(name), "partial-")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	defer f.Close()
	if _, err := f.Write(entry); err != nil {
		return err
	}
	if err := f.Close(); err != nil {
		return err
	}
	return os.Rename(f.Name(), name)
}

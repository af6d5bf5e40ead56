package buildcache

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync/atomic"
	"time"
)

const (
	// Limit is the size to which each compiler's folder is pruned.
	Limit = 256 << 20
	// leastCharge bounds the count of entries, since quotas limit files as well as bytes.
	leastCharge = 64 << 10
	// pruneEvery spaces out the listings of a folder that may be on a slow network.
	pruneEvery = Limit / 16
	// stale is the age at which an entry's use is noted again, and a partial one is given up.
	stale = time.Hour
)

// The folder is the user's choice, so nothing in it is removed but by these names.
var (
	entryName   = regexp.MustCompile(`^[0-9a-f]{64}\.v1$`)
	partialName = regexp.MustCompile(`^partial-[0-9]+$`)
)

// allowance is what this process may store before it prunes.
var allowance atomic.Int64

// noteStored prunes after a process's first entry, and now and then after that.
func noteStored(name string, size int) {
	if allowance.Add(-charge(int64(size))) < 0 {
		allowance.Store(pruneEvery)
		prune(filepath.Dir(name), Limit)
	}
}

// noteUsed keeps an entry from being pruned soon. Access times are often switched off.
func noteUsed(name string) {
	if info, err := os.Stat(name); err == nil && time.Since(info.ModTime()) > stale {
		_ = os.Chtimes(name, time.Time{}, time.Now()) // the cache may be read-only
	}
}

func charge(size int64) int64 { return max(size, leastCharge) }

// prune removes the entries that were used longest ago. It needs no lock: an entry
// is read whole, and one that goes from under a reader is a miss.
func prune(dir string, limit int64) {
	for _, partial := range list(dir, partialName) {
		if time.Since(partial.ModTime()) > stale {
			_ = os.Remove(filepath.Join(dir, partial.Name()))
		}
	}
	entries := list(dir, entryName)
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, entry := range entries {
		if limit -= charge(entry.Size()); limit < 0 {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func list(dir string, name *regexp.Regexp) []fs.FileInfo {
	var files []fs.FileInfo
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && name.MatchString(info.Name()) {
			files = append(files, info)
		}
	}
	return files
}

// Usage returns a compiler's folder and what it holds, and an error if entries cannot be added.
func Usage(compiler string) (dir string, entries int, size int64, err error) {
	if dir, err = root(); err != nil {
		return "", 0, 0, err
	}
	dir = filepath.Join(dir, compiler)
	for _, entry := range list(dir, entryName) {
		entries, size = entries+1, size+entry.Size()
	}
	// Only a write shows a full quota.
	trial := filepath.Join(dir, "partial-0")
	defer os.Remove(trial)
	return dir, entries, size, store(trial, make([]byte, leastCharge))
}

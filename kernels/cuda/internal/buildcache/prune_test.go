package buildcache

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// plant makes a sparse file that was last used some hours ago.
func plant(t *testing.T, name string, size int64, hours int) string {
	t.Helper()
	f, err := os.OpenFile(name, os.O_CREATE|os.O_WRONLY, 0o600)
	if err = errors.Join(err, f.Truncate(size), f.Close(), os.Chtimes(name, time.Time{}, time.Now().Add(-time.Duration(hours)*time.Hour))); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestPruningKeepsWhatWasUsedLast(t *testing.T) {
	t.Setenv("SPARSETRACE_CACHE", t.TempDir())
	get(t, nil, "favourite")
	dir, entries, size, err := Usage("test")
	names, _ := filepath.Glob(dir + "/*")
	if err != nil || entries != 1 || len(names) != 1 {
		t.Fatalf("Usage = %d entries, %v, with %v", entries, err, names)
	}
	plant(t, names[0], size, 100)
	get(t, nil, "favourite")

	kept := map[string]bool{
		names[0]: true,
		plant(t, fmt.Sprintf("%s/%064x.v1", dir, 1), Limit/2, 2): true,
		plant(t, fmt.Sprintf("%s/%064x.v1", dir, 2), Limit/2, 3): false,
		plant(t, dir+"/partial-1", 1, 0):                         true,
		plant(t, dir+"/partial-2", 1, 2):                         false,
		plant(t, dir+"/thesis.v1", Limit, 1000):                  true,
	}
	allowance.Store(0) // as in a new process
	get(t, nil, "new")
	for name, want := range kept {
		if _, err := os.Stat(name); (err == nil) != want {
			t.Errorf("%s: kept = %t", name, !want)
		}
	}
}

func TestPruningBoundsTheCountOfFiles(t *testing.T) {
	dir := t.TempDir()
	for i := range 10 {
		plant(t, fmt.Sprintf("%s/%064x.v1", dir, i), 1, 0)
	}
	prune(dir, 4*leastCharge)
	if left := len(list(dir, entryName)); left != 4 {
		t.Errorf("%d entries are left, want 4", left)
	}
}

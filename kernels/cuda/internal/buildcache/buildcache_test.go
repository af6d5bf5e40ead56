package buildcache

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

var product = bytes.Repeat([]byte("code"), 100)

// get reports whether Get had to build.
func get(t *testing.T, files []File, settings ...string) (built bool) {
	t.Helper()
	data, err := Get("test", files, settings, func() ([]byte, error) {
		built = true
		return product, nil
	})
	if err != nil || !bytes.Equal(data, product) {
		t.Errorf("Get = %q, %v", data, err)
	}
	return built
}

func TestEveryInputIsInTheKey(t *testing.T) {
	t.Setenv("SPARSETRACE_CACHE", t.TempDir())
	for _, cold := range []bool{true, false} {
		for i, built := range []bool{
			get(t, []File{{"a", "bc"}}), get(t, []File{{"ab", "c"}}), get(t, []File{{"a", "bd"}}),
			get(t, []File{{"a", "b"}, {"c", ""}}), get(t, nil, "x", "y"), get(t, nil, "x y"), get(t, nil, "xy"),
		} {
			if built != cold {
				t.Errorf("input %d: built = %t, want %t", i, built, cold)
			}
		}
	}
}

func TestDamagedEntryIsReplaced(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("SPARSETRACE_CACHE", dir)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { get(t, nil) })
	}
	wg.Wait()
	names, _ := filepath.Glob(dir + "/test/*")
	if len(names) != 1 {
		t.Fatalf("the cache holds %v, want one entry", names)
	}
	entry, err := os.ReadFile(names[0])
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(entry); i += 16 {
		flipped := bytes.Clone(entry)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{flipped, entry[:i]} {
			if err := os.WriteFile(names[0], damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			if !get(t, nil) || get(t, nil) {
				t.Fatalf("damage at byte %d was not repaired", i)
			}
		}
	}
}

func TestWorksWithoutAFolder(t *testing.T) {
	t.Setenv("HOME", "")
	t.Setenv("XDG_CACHE_HOME", "")
	for _, dir := range []string{filepath.Join(os.DevNull, "cache"), ""} {
		t.Setenv("SPARSETRACE_CACHE", dir)
		if !get(t, nil) {
			t.Errorf("a hit in %q", dir)
		}
	}
}

func TestFailureIsNotKept(t *testing.T) {
	t.Setenv("SPARSETRACE_CACHE", t.TempDir())
	failure := errors.New("no")
	if _, err := Get("test", nil, nil, func() ([]byte, error) { return product, failure }); !errors.Is(err, failure) || !get(t, nil) {
		t.Errorf("a failed build (%v) was kept", err)
	}
}

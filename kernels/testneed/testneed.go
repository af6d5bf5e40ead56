// Package testneed decides what a test does when something it needs is absent.
package testneed

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// Missing does nothing if cause is nil. Otherwise it skips the test, or fails it
// if SPARSETRACE_REQUIRE, a comma-separated list, names need. That keeps a
// broken installation from passing as a run of skips.
func Missing(t testing.TB, need string, cause error) {
	t.Helper()
	if cause == nil {
		return
	}
	if slices.Contains(strings.Split(os.Getenv("SPARSETRACE_REQUIRE"), ","), need) {
		t.Fatalf("%s is required: %v", need, cause)
	}
	t.Skipf("needs %s: %v", need, cause)
}

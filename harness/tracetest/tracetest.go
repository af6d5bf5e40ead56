// Package tracetest checks, for tests, that other programs can read a trace.
package tracetest

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/testneed"
	"github.com/sparsetrace/sparsetrace/otf2"
)

// NeedLibrary skips the test if there is no libotf2.
func NeedLibrary(t testing.TB) {
	t.Helper()
	_, _, err := otf2.Library()
	testneed.Missing(t, "otf2", err)
}

// Print returns what otf2-print says, and fails the test on any warning.
func Print(t testing.TB, args ...string) string {
	t.Helper()
	return tool(t, "otf2-print", append([]string{"-Werror"}, args...)...)
}

func tool(t testing.TB, name string, args ...string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	testneed.Missing(t, "otf2-tools", err)
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), path, args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		t.Fatalf("%s: %v\n%s", name, err, &stderr)
	}
	return string(output)
}

// Distributions install python3-otf2 for their own Python alone.
const python = "/usr/bin/python3"

const countEvents = `
import sys, otf2
with otf2.reader.open(sys.argv[1]) as trace:
    print(sum(1 for _ in trace.events))
`

// Check fails the test unless the trace is valid, with balanced spans and right
// event counts, and otf2-print and python3-otf2 both read it.
func Check(t *testing.T, anchor string) {
	t.Helper()
	if err := otf2.Validate(anchor); err != nil {
		t.Fatal(err)
	}
	t.Run("otf2-print", func(t *testing.T) {
		Print(t, "--silent", anchor)
		if strings.Contains(Print(t, "-A", anchor), "INVALID") {
			t.Error("the trace has an invalid reference or value")
		}
	})
	t.Run("python3-otf2", func(t *testing.T) {
		testneed.Missing(t, "otf2-tools", exec.CommandContext(t.Context(), python, "-c", "import otf2").Run())
		r, err := otf2.Open(anchor)
		if err != nil {
			t.Fatal(err)
		}
		var want uint64
		for _, location := range r.Locations.All() {
			want += location.Events
		}
		if got := strings.TrimSpace(tool(t, python, "-c", countEvents, anchor)); got != strconv.FormatUint(want, 10) {
			t.Errorf("read %s events of %d", got, want)
		}
	})
}

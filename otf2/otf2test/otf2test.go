// Package otf2test helps tests make archives and check them with OTF2's own tools.
//
// A test that lacks libotf2 or the tools is skipped, unless $SPARSETRACE_REQUIRE,
// a comma-separated list, names "otf2" or "otf2-tools". Then it fails.
package otf2test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/otf2"
)

// Missing skips or fails the test for want of need, unless cause is nil.
func Missing(t testing.TB, need string, cause error) {
	t.Helper()
	switch required := strings.Split(os.Getenv("SPARSETRACE_REQUIRE"), ","); {
	case cause == nil:
	case slices.Contains(required, need):
		t.Fatalf("%s is required: %v", need, cause)
	default:
		t.Skipf("needs %s: %v", need, cause)
	}
}

// NeedLibrary ends the test if libotf2 cannot be loaded.
func NeedLibrary(t testing.TB) {
	t.Helper()
	_, _, err := otf2.Library()
	Missing(t, "otf2", err)
}

// Must fails the test if any of errs is not nil.
func Must(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// WantError fails the test unless err holds text.
func WantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

// Print runs otf2-print -Werror and returns its output. It fails the test on any complaint.
func Print(t testing.TB, anchor string, flags ...string) string {
	t.Helper()
	_, err := exec.LookPath("otf2-print")
	Missing(t, "otf2-tools", err)
	return output(t, exec.Command("otf2-print", slices.Concat([]string{"-Werror"}, flags, []string{anchor})...))
}

// Python runs the system's Python, where python3-otf2 is installed, and returns its output.
func Python(t testing.TB, args ...string) string {
	t.Helper()
	const python = "/usr/bin/python3"
	Missing(t, "otf2-tools", exec.Command(python, "-c", "import otf2.reader").Run())
	return output(t, exec.Command(python, args...))
}

func output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(out)
}

// Check fails the test unless [otf2.Validate], otf2-print and python3-otf2 all accept the archive.
func Check(t testing.TB, anchor string) {
	t.Helper()
	Must(t, otf2.Validate(anchor))
	Print(t, anchor, "--silent")
	Python(t, "-c", "import otf2, sys\nwith otf2.reader.open(sys.argv[1]) as trace: list(trace.events)", anchor)
}

// Samples returns the anchor files of the archives in the subfolders of dir,
// by folder name. It skips the test if there are none.
func Samples(t testing.TB, dir string) map[string]string {
	t.Helper()
	NeedLibrary(t)
	anchors, _ := filepath.Glob(filepath.Join(dir, "*", "traces.otf2"))
	if len(anchors) == 0 {
		t.Skipf("no sample archives in %s", dir)
	}
	samples := map[string]string{}
	for _, anchor := range anchors {
		samples[filepath.Base(filepath.Dir(anchor))] = anchor
	}
	return samples
}

// A Trace is an archive being written, with one process on one host.
type Trace struct {
	*otf2.Writer
	Anchor  string
	Host    otf2.SystemTreeNodeRef
	Process otf2.LocationGroupRef
	t       testing.TB
}

// New starts a trace in a temporary folder.
func New(t testing.TB) *Trace {
	t.Helper()
	NeedLibrary(t)
	anchor := filepath.Join(t.TempDir(), "traces.otf2")
	w, err := otf2.Create(anchor)
	Must(t, err)
	t.Cleanup(w.Discard)
	host := w.SystemTree.Add(otf2.SystemTreeNode{
		Name: "host", Class: "node", Parent: otf2.NoSystemTreeNode, Domains: []otf2.SystemTreeDomain{otf2.DomainSharedMemory},
	})
	process := w.LocationGroups.Add(otf2.LocationGroup{Name: "Process", Type: otf2.LocationGroupProcess, Parent: host, Creator: otf2.NoLocationGroup})
	return &Trace{w, anchor, host, process, t}
}

// Location adds a location and returns it with the writer of its events.
func (tr *Trace) Location(location otf2.Location) (otf2.LocationRef, *otf2.EventWriter) {
	tr.t.Helper()
	ref := tr.Locations.Add(location)
	events, err := tr.Events(ref)
	Must(tr.t, err)
	return ref, events
}

// Thread is Location for a thread of the process.
func (tr *Trace) Thread() (otf2.LocationRef, *otf2.EventWriter) {
	tr.t.Helper()
	return tr.Location(otf2.Location{Name: "Thread", Type: otf2.LocationCPUThread, Group: tr.Process})
}

// Region interns a function of the given name.
func (tr *Trace) Region(name string) otf2.RegionRef {
	return tr.Regions.Intern(otf2.Region{Name: name, CanonicalName: name, Role: otf2.RoleFunction, Paradigm: otf2.ParadigmUser})
}

// Finish closes the archive and opens it for reading.
func (tr *Trace) Finish() *otf2.Reader {
	tr.t.Helper()
	Must(tr.t, tr.Close())
	r, err := otf2.Open(tr.Anchor)
	Must(tr.t, err)
	return r
}

// Events returns all events of a location.
func Events(t testing.TB, r *otf2.Reader, location otf2.LocationRef) []otf2.Event {
	t.Helper()
	var events []otf2.Event
	for e, err := range r.Events(location) {
		Must(t, err)
		events = append(events, e)
	}
	return events
}

package otf2_test

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

// Samplers write calling contexts, which count as spans of their regions.
func TestCallingContextsReadAsSpans(t *testing.T) {
	otf2test.NeedLibrary(t)
	dir := t.TempDir()
	otf2test.Python(t, "-c", `
import otf2, sys
with otf2.writer.open(sys.argv[1]) as trace:
    defs = trace.definitions
    group = defs.location_group("p", system_tree_parent=defs.system_tree_node("n"))
    defs.region("unused")
    context = defs.calling_context(defs.region("f"), None, None)
    events = trace.event_writer("t", group=group)
    events.calling_context_enter(1, context, 2)
    events.calling_context_leave(5, context)
`, dir)
	r, err := otf2.Open(filepath.Join(dir, "traces.otf2"))
	otf2test.Must(t, err)
	wantEqual(t, "events", otf2test.Events(t, r, 0), []otf2.Event{{Time: 1, Record: otf2.CallingContextEnter{UnwindDistance: 2}}, {Time: 5, Record: otf2.CallingContextLeave{}}})
	var got []otf2.Transition
	for batch, err := range r.Transitions(0) {
		otf2test.Must(t, err)
		got = append(got, batch...)
	}
	wantEqual(t, "transitions", got, []otf2.Transition{{Time: 1, Region: 1}, {Time: 5, Region: 1, Leave: true}})
}

// readAll returns the first error of each way to read an archive.
func readAll(anchor string) (viaEvents, viaTransitions error) {
	r, err := otf2.Open(anchor)
	if err != nil {
		return err, err
	}
	for location := range r.Locations.All() {
		for _, err := range r.Events(location) {
			viaEvents = cmp.Or(viaEvents, err)
		}
		for _, err := range r.Transitions(location) {
			viaTransitions = cmp.Or(viaTransitions, err)
		}
	}
	return viaEvents, viaTransitions
}

func wantUnreadable(t *testing.T, anchor, what string) {
	t.Helper()
	if a, b := readAll(anchor); a == nil || b == nil {
		t.Fatalf("%s: got errors %v and %v", what, a, b)
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	w, _ := everything(t)
	otf2test.Must(t, w.SetMapping(0, otf2.MappingRegion, newIDMap(t, otf2.Dense, 0, 1)))
	w.Finish()
	for _, file := range []string{".otf2", ".def", "/0.def", "/0.evt", "/3.evt"} {
		path := strings.TrimSuffix(w.Anchor, ".otf2") + file
		whole, err := os.ReadFile(path)
		otf2test.Must(t, err)
		for size := len(whole) - 1; size >= 0; size-- {
			otf2test.Must(t, os.Truncate(path, int64(size)))
			wantUnreadable(t, w.Anchor, fmt.Sprint(file, " cut to ", size))
		}
		otf2test.Must(t, os.Remove(path))
		wantUnreadable(t, w.Anchor, file+" missing")
		otf2test.Must(t, os.WriteFile(path, whole, 0o666))
	}
}

// A cut can fall just after bytes that look like the end mark, as they do all through this file.
func TestTruncationAtAFalseEndMark(t *testing.T) {
	w := otf2test.New(t)
	_, events := w.Thread()
	for i := range uint64(800_000) {
		otf2test.Must(t, events.Enter(1000+i, 0x0102))
	}
	w.Finish()
	path := filepath.Join(filepath.Dir(w.Anchor), "traces", "0.evt")
	whole, err := os.ReadFile(path)
	otf2test.Must(t, err)
	for _, near := range []int{len(whole) - 2, 9 << 20, 8<<20 + 40, 8 << 20, 5 << 20, 100} {
		size := bytes.LastIndex(whole[:near], []byte{2, 1}) + 2
		otf2test.Must(t, os.Truncate(path, int64(size)))
		wantUnreadable(t, w.Anchor, fmt.Sprint("cut to ", size))
	}
}

func TestLeavingALoopEarlyClosesItsFiles(t *testing.T) {
	w, _ := everything(t)
	r := w.Finish()
	before, _ := os.ReadDir("/proc/self/fd")
	for range 20 {
		for range r.Events(0) {
			break
		}
		for range r.Merged() {
			break
		}
		for range r.Transitions(1) {
			break
		}
	}
	after, _ := os.ReadDir("/proc/self/fd")
	wantEqual(t, "open files", len(after), len(before))
}

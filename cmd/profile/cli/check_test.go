package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

func TestCheckPassesARunAndNoCutOfIt(t *testing.T) {
	w := newWorkspace(t)
	w.profile(exitOK, quickRun+"rows --rounds 1 --out run")
	if out, _ := w.profile(exitOK, "check run"); !strings.HasPrefix(out, "run/traces.otf2: no faults in ") {
		t.Errorf("check prints %q", out)
	}
	for _, file := range []string{"traces.otf2", "traces.def", "traces/0.def", "traces/0.evt"} {
		path := filepath.Join("run", file)
		whole, err := os.ReadFile(path)
		otf2test.Must(t, err)
		for _, size := range []int{len(whole) - 1, len(whole) / 2, 0, -1} {
			if otf2test.Must(t, os.Remove(path)); size >= 0 {
				otf2test.Must(t, os.WriteFile(path, whole[:size], 0o666))
			}
			if _, errs := w.profile(exitError, "check run"); !strings.Contains(errs, file) {
				t.Errorf("%s cut to %d: %s", file, size, errs)
			}
		}
		otf2test.Must(t, os.WriteFile(path, whole, 0o666))
	}
}

func TestCheckListsFaults(t *testing.T) {
	w, trace := newWorkspace(t), otf2test.New(t)
	_, events := trace.Thread()
	otf2test.Must(t, events.Leave(1, trace.Region("a\x1b")), events.Enter(2, 7), trace.Close())
	out, errs := w.profile(exitError, "check", trace.Anchor)
	const want = `location 0: event 1, Leave at tick 1: region "a\x1b" is left but was not entered
location 0: event 2, Enter at tick 2: region 7 is undefined
`
	if out != want || !strings.Contains(errs, "has 2 faults") {
		t.Errorf("check prints\n%s%s", out, errs)
	}
}

func TestEveryReportPassesOnATracersWarning(t *testing.T) {
	w, tr := newWorkspace(t), otf2test.New(t)
	_, events := tr.Thread()
	tr.Description = "3 launches were not recorded"
	otf2test.Must(t, events.Enter(1, tr.Region("open")), tr.Close())
	for _, format := range []string{"table", "markdown", "json", "csv", "perfetto -o trace.pftrace"} {
		stdout, stderr := w.profile(exitOK, "report --format "+format, tr.Anchor)
		w.wantAll(stdout+stderr, tr.Description)
	}
	_, stderr := w.profile(exitError, "report --regions", tr.Anchor)
	w.wantAll(stderr, tr.Description, "never left; without --regions")
}

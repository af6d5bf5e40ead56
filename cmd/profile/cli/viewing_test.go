package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

// TestViewingManual runs the commands of docs/viewing.md.
func TestViewingManual(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/viewing.md")
	otf2test.Must(t, err)
	w := newWorkspace(t)
	w.profile(exitOK, quickRun+"--rounds 1 --matrix uniform:6x2 --expr A[::2] --out run1")
	w.profile(exitOK, "merge run1 --out run2")
	ran := 0
	for line := range strings.Lines(string(manual)) {
		command, ok := strings.CutPrefix(line, "    profile ")
		if !ok {
			continue
		}
		ran++
		w.profile(exitOK, command)
		file := w.read(strings.TrimSpace(command[strings.LastIndexByte(command, ' '):]))
		if isPage := strings.HasPrefix(file, "<!doctype html>"); isPage != strings.Contains(command, "--format html") || !isPage && !strings.Contains(file, "A[::2]") {
			t.Errorf("%s wrote %.40q", line, file)
		}
	}
	if ran == 0 {
		t.Error("the manual has no commands")
	}

	w.profile(exitOK, "report run1/results.json --format html")
	w.profile(exitError, "report run1/results.json --format perfetto")
	w.profile(exitUsage, "report run1 --regions --format perfetto")
	w.profile(exitError, "compare run1 run2 --format html -o run1/results.json")

	// A trace that turns out to be damaged leaves the earlier file, and no other.
	before, _ := filepath.Glob("*")
	otf2test.Must(t, os.Truncate("run1/traces/0.evt", 30))
	for format, name := range map[string]string{"html": "run1.html", "perfetto": "run1.pftrace"} {
		earlier := w.read(name)
		w.profile(exitError, "report run1 --format "+format+" -o "+name)
		if after, _ := filepath.Glob("*"); w.read(name) != earlier || len(after) != len(before) {
			t.Errorf("%s has changed, or files were left among %q", name, after)
		}
	}
}

func TestViewingOtherToolsTraces(t *testing.T) {
	for name, anchor := range otf2test.Samples(t, "../../../../shared/data/otf2") {
		for _, format := range []string{"table", "html", "perfetto"} {
			if out, _ := (workspace{T: t}).profile(exitOK, "report --format "+format, anchor); out == "" {
				t.Errorf("%s has an empty %s form", name, format)
			}
		}
	}
}

func TestViewingFormatsStayOffATerminal(t *testing.T) {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skipf("no terminal can be made: %v", err)
	}
	defer master.Close()
	for _, line := range []string{"report run1 --format html", "report run1 --format perfetto", "compare a b --format html"} {
		var errs strings.Builder
		status := (&app{ctx: t.Context(), stdout: master, stderr: &errs}).main(strings.Fields(line))
		if status != exitUsage || !strings.Contains(errs.String(), "not for a terminal") {
			t.Errorf("profile %s: status %d, %s", line, status, &errs)
		}
	}
}

func TestTheOutputsExtensionChoosesTheFormat(t *testing.T) {
	w := newWorkspace(t)
	w.profile(exitOK, quickRun+"--rounds 1 --matrix uniform:6x2 --expr A[::2] --out run1")
	for _, command := range []string{"report run1", "compare run1 run1"} {
		for file, format := range map[string]string{"a.md": "markdown", "a.csv": "csv", "a.json": "json", "a.html": "html", "a.txt": "table"} {
			want, _ := w.profile(exitOK, command+" --format "+format)
			if w.profile(exitOK, command+" -o "+file); w.read(file) != want {
				t.Errorf("%s -o %s wrote %.40q", command, file, w.read(file))
			}
		}
		want, _ := w.profile(exitOK, command)
		if w.profile(exitOK, command+" --format table -o a.json"); w.read("a.json") != want {
			t.Errorf("%s did not keep to --format", command)
		}
	}
	w.profile(exitUsage, "report run1 --regions -o a.pftrace")
}

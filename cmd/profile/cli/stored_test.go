package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

// TestStoredRuns opens runs as releases have left them, and these are never to be written again.
// The first release wrote first. split has two tasks, a plan, receipts and saved rounds.
func TestStoredRuns(t *testing.T) {
	stored, err := filepath.Abs("testdata/stored")
	w := newWorkspace(t)
	otf2test.Must(t, err, os.CopyFS(".", os.DirFS(stored)))
	report := func(path string) string {
		text, _ := w.profile(exitOK, "report --format csv "+path)
		return text
	}
	for run, rounds := range map[string]string{"first": "2", "split": "1"} {
		w.profile(exitOK, "check "+run)
		w.profile(exitOK, "merge "+run+"/shards --out "+run+"-again")
		// The stored results are what that release read from the trace.
		want := report(run + "/results.json")
		for _, path := range []string{run, run + "-again", run + "-again/results.json"} {
			if got := report(path); got != want {
				t.Errorf("%s gives:\n%s\nwant:\n%s", path, got, want)
			}
		}
		w.wantRounds(run, rounds)
	}

	comparison, _ := w.profile(exitOK, "compare first split --format csv")
	if got := strings.Count(comparison, "inconclusive"); got != 4 {
		t.Errorf("so few rounds settle nothing:\n%s", comparison)
	}
	w.profile(exitOK, "merge first split first-again --out both")
	w.profile(exitOK, "check both")
	w.wantRounds("both", "3")
	w.wantRounds("both/results.json", "3")

	before := w.read("split/results.json")
	_, refusal := w.profile(exitError, quickRun+"--resume --out split rows")
	w.wantAll(refusal, "the program has been rebuilt", "it began as: profile run row-slice")
	_, refusal = w.profile(exitError, quickRun+"--resume --out first rows")
	if w.wantAll(refusal, "no run to resume"); w.read("split/results.json") != before {
		t.Error("a refusal has changed the run")
	}
}

func (w workspace) wantRounds(path, rounds string) {
	w.Helper()
	rows := w.rows(path)
	if len(rows) != 4 {
		w.Errorf("%s has %d rows", path, len(rows))
	}
	for _, row := range rows {
		if row["rounds"] != rounds || row["partial"] != "false" || row["verified"] != "true" {
			w.Errorf("%s has %v", path, row)
		}
	}
}

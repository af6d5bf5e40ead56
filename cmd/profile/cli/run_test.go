package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
	"github.com/sparsetrace/sparsetrace/workloads"
	"github.com/sparsetrace/sparsetrace/workloads/matrixfile"
)

// tableModes returns the mode of each location's mapping tables that change an id.
func (w workspace) tableModes(anchor string) map[string][]otf2.IDMapMode {
	r, err := otf2.Open(anchor)
	if err != nil {
		w.Fatal(err)
	}
	modes := map[string][]otf2.IDMapMode{}
	for ref, location := range r.Locations.All() {
		local, err := r.LocalDefinitions(ref)
		if err != nil {
			w.Fatal(err)
		}
		for _, table := range local.Mappings {
			if slices.ContainsFunc(table.Pairs, func(p otf2.IDPair) bool { return p.Local != p.Global }) {
				name := r.LocationGroups.At(location.Group).Name
				modes[name] = slices.Compact(append(modes[name], table.Mode))
			}
		}
	}
	return modes
}

func TestRun(t *testing.T) {
	w := newWorkspace(t)
	printed, _ := w.profile(exitOK, quickRun+"rows columns host bad/skip --dtype float32,int64 --rounds 2 --out run1")
	w.wantAll(printed, "uniform:6x4, int64 on cpu", "shape 64x64", "no map", "few rounds", "Copy rate", "Tracing adds", "skipped: bad/skip on uniform:6x4, float32: too small")

	if strings.Contains(printed, "PARTIAL") {
		t.Error("a whole run is called partial")
	}

	t.Run("every case is measured", func(t *testing.T) {
		w := workspace{t, w.catalogue, w.journal}
		rows := w.rows("run1")
		if len(rows) != (3*2+2)*2 {
			t.Errorf("%d rows", len(rows))
		}
		for _, row := range rows {
			want := "ok true 2 4 " + strconv.FormatBool(row["workload"] != "rows")
			if row["workload"] == "bad/skip" {
				want = "skipped false 0 0 false"
			}
			if got := strings.Join([]string{row["status"], row["verified"], row["rounds"], row["samples"], row["uses_map"]}, " "); got != want {
				t.Errorf("got %s, want %s in %v", got, want, row)
			}
			if row["workload"] == "host" && row["table_bytes"] != map[string]string{"dense": "8", "sparse": "16"}[row["idmap"]] {
				t.Errorf("a host workload ran in the wrong mode: %v", row)
			}
		}
	})

	t.Run("nothing slow is done twice", func(t *testing.T) {
		const workers, dtypes, modes = 4, 2, 2
		journal := w.read(w.journal)
		for what, want := range map[string]int{"load uniform": 1, "operands": dtypes, "upload int64": workers, "upload float32": workers, "check rows": dtypes * modes} {
			if got := strings.Count(journal, what); got != want {
				t.Errorf("%s: %d times, want %d", what, got, want)
			}
		}
	})

	t.Run("report reproduces it", func(t *testing.T) {
		w := workspace{t, w.catalogue, w.journal}
		if err := os.Mkdir("digest", 0o777); err != nil {
			t.Fatal(err)
		}
		w.write("digest/results.json", w.read("run1/results.json"))
		for _, path := range []string{"run1", "run1/traces.otf2", "run1/results.json", "digest"} {
			if got, _ := w.profile(exitOK, "report "+path); got != printed {
				t.Errorf("report %s:\n%s\nwant:\n%s", path, got, printed)
			}
			if w.profile(exitOK, "report --format json -o out.json "+path); w.read("out.json") != w.read("run1/results.json") {
				t.Errorf("the JSON of %s is not results.json", path)
			}
		}
		regions, _ := w.profile(exitOK, "report run1 --regions --format csv")
		w.wantAll(regions, "\nworker,4,", "\ncolumns,32,") // a first run, a warm-up and two samples, in 8 rounds
	})

	t.Run("the trace is sound", func(t *testing.T) {
		otf2test.Check(t, "run1/traces.otf2")
		modes := workspace{T: t}.tableModes("run1/traces.otf2")
		for name, mode := range map[string]otf2.IDMapMode{
			"Process 2 (round 1, sparse)": otf2.Sparse, "Process 3 (round 2, sparse)": otf2.Sparse, "Process 4 (round 2, dense)": otf2.Dense,
		} {
			if !slices.Equal(modes[name], []otf2.IDMapMode{mode}) {
				t.Errorf("%s has no %v tables that change ids: %v", name, mode, modes)
			}
		}
	})

	t.Run("dense and sparse tables give the same events", func(t *testing.T) {
		w := workspace{t, w.catalogue, w.journal}
		for _, mode := range []otf2.IDMapMode{otf2.Dense, otf2.Sparse} {
			out := strings.ToLower(mode.String())
			w.profile(exitOK, fmt.Sprintf("merge run1/shards --idmap %s --out %[1]s", out))
			modes := w.tableModes(out + "/traces.otf2")
			for name, got := range modes {
				if !slices.Equal(got, []otf2.IDMapMode{mode}) {
					t.Errorf("%s: %s has %v tables", out, name, got)
				}
			}
			if len(modes) == 0 || w.read(out+"/results.json") != w.read("run1/results.json") {
				t.Errorf("%s: other results, or no tables", out)
			}
		}
		if otf2test.Print(t, "dense/traces.otf2") != otf2test.Print(t, "sparse/traces.otf2") {
			t.Error("otf2-print shows different events")
		}
	})

	t.Run("merging pools rounds, each once", func(t *testing.T) {
		w := workspace{t, w.catalogue, w.journal}
		w.profile(exitOK, quickRun+"rows --rounds 1 --idmap dense --out run2")
		w.profile(exitOK, quickRun+"rows --rounds 1 --idmap dense --cache cold --out cold")
		w.profile(exitOK, "merge run1 run2 dense cold --trace-only --out all")
		if _, err := os.Stat("all/results.json"); err == nil {
			t.Error("--trace-only wrote results")
		}
		var rounds []string
		for _, row := range w.rows("all") {
			if row["workload"] == "rows" && row["dtype"] == "float32" {
				rounds = append(rounds, row["idmap"]+" "+row["cache"]+" "+row["rounds"])
			}
		}
		if want := []string{"dense warm 3", "dense cold 1", "sparse warm 2"}; !slices.Equal(rounds, want) {
			t.Errorf("got %q, want %q", rounds, want)
		}
	})

	t.Run("the shards of a killed run can be merged", func(t *testing.T) {
		w := workspace{t, w.catalogue, w.journal}
		if err := errors.Join(os.CopyFS("killed/shards", os.DirFS("run1/shards")), os.Remove("killed/shards/0004-round2-dense/traces.otf2")); err != nil {
			t.Fatal(err)
		}
		_, stderr := w.profile(exitOK, "merge killed --out saved")
		stdout, _ := w.profile(exitOK, "report saved")
		w.wantAll(stderr+stdout, "left out killed/shards/0004-round2-dense", "1 to 2 rounds", "PARTIAL")
	})

	t.Run("nothing overwrites it", func(t *testing.T) {
		w := workspace{t, w.catalogue, w.journal}
		for _, line := range []string{quickRun + "rows --out run1", "merge run1 --out run1", "report run1 -o run1/results.json", "report run1 -o run1/traces.otf2"} {
			w.profile(exitError, line)
		}
		if got, _ := w.profile(exitOK, "report run1"); got != printed {
			t.Error("the run has changed")
		}
	})
}

// workers returns the processes in which bad workloads were prepared.
func (w workspace) workers() (pids []int) {
	journal, _ := os.ReadFile(w.journal)
	for _, match := range regexp.MustCompile(`prepare \w+ (\d+)\n`).FindAllSubmatch(journal, -1) {
		pid, _ := strconv.Atoi(string(match[1]))
		pids = append(pids, pid)
	}
	return pids
}

func alive(pid int) bool {
	// An orphan that has ended stays a zombie until init gets to it.
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestAMisfortuneCostsOneCase(t *testing.T) {
	w := newWorkspace(t)
	printed, _ := w.profile(exitWrong, quickRun+"rows columns bad/wrong bad/error bad/panic bad/killed --idmap sparse --rounds 2 --out run")
	w.wantAll(printed, "1 gave a wrong result and 3 failed", "WRONG: bad/wrong on uniform:6x4, float32, sparse: 3 is not 4")
	want := map[string]string{
		"rows": "ok 2 ", "columns": "ok 2 ", "bad/wrong": "wrong 0 3 is not 4", "bad/error": "failed 0 illegal address",
		"bad/panic": "failed 0 worker crashed: panic: out of range", "bad/killed": "failed 0 worker ended: signal: killed",
	}
	for _, row := range w.rows("run") {
		if got := row["status"] + " " + row["rounds"] + " " + row["reason"]; !strings.HasPrefix(got, want[row["workload"]]) || row["partial"] != "false" || (row["wall_ns"] == "") == (row["status"] == "ok") {
			t.Errorf("%s: got %q and a time of %q", row["workload"], got, row["wall_ns"])
		}
	}
	pids := w.workers()
	if slices.Sort(pids); len(slices.Compact(pids)) != 4 || slices.ContainsFunc(pids, alive) {
		t.Errorf("four cases should have ended four workers: %v", w.workers())
	}
	if logs, _ := os.ReadDir("run/logs"); len(logs) != 1 {
		t.Errorf("logs: %v", logs)
	}
	otf2test.Check(t, "run/traces.otf2")
}

func TestAHungCaseTimesOut(t *testing.T) {
	w := newWorkspace(t)
	printed, _ := w.profile(exitError, quickRun+"bad/hang --idmap dense --timeout 2s --out run")
	w.wantAll(printed, "FAILED: bad/hang on uniform:6x4, float32, dense: no result after 2s")
	if logs, _ := filepath.Glob("run/logs/*"); len(logs) != 1 {
		t.Errorf("logs: %v", logs)
	} else if text, _ := os.ReadFile(logs[0]); !strings.Contains(string(text), "time.Sleep") {
		t.Errorf("no stack in:\n%s", text)
	}
	if slices.ContainsFunc(w.workers(), alive) {
		t.Error("the worker lives on")
	}
}

func (w workspace) waitFor(what string, condition func() bool) {
	w.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatal("gave up waiting for", what)
		}
	}
}

func TestASignalLeavesNoWorker(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorkspace(t)
			var stdout strings.Builder
			cmd := exec.CommandContext(t.Context(), self, strings.Fields(quickRun+"bad/hang --out run")...)
			cmd.Env, cmd.Stdout = append(os.Environ(), asProgramVariable+"=1"), &stdout
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			w.waitFor("the case to start", func() bool { return len(w.workers()) > 0 })
			if err := errors.Join(cmd.Process.Signal(signal), cmd.Wait()); err == nil {
				t.Error("the run claims success")
			}
			w.waitFor("the worker to end", func() bool { return !alive(w.workers()[0]) })
			if signal != syscall.SIGKILL {
				w.wantAll(stdout.String(), "PARTIAL", "Copy rate")
				if err := otf2.Validate("run/traces.otf2"); err != nil || cmd.ProcessState.ExitCode() != exitError {
					t.Errorf("%v, %v", cmd.ProcessState, err)
				}
			}
		})
	}
}

func TestExpressionsAndDefaultFolders(t *testing.T) {
	w := newWorkspace(t)
	for range 2 {
		w.profile(exitOK, quickRun+"--rounds 1 --idmap dense --check none", "--expr", "A[1, 2]", "--expr", "A[1, 2]", "--expr", "A[:, [3,0]]")
	}
	runs, _ := os.ReadDir("runs")
	if len(runs) != 2 {
		t.Fatalf("two runs left %v", runs)
	}
	var got []string
	for _, row := range w.rows("runs/" + runs[0].Name()) {
		got = append(got, row["workload"], row["verified"])
	}
	if want := []string{"A[1, 2]", "false", "A[:, [3,0]]", "false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnExpressionIsKnownByItsFiles(t *testing.T) {
	w := newCaptureWorkspace(t)
	for out, rows := range map[string][]int64{"run1": {1, 2}, "run2": {1, 3}} {
		otf2test.Must(t, os.RemoveAll("rows.npy"), matrixfile.SaveDense(t.Context(), "rows.npy", tensor.Of(rows)))
		w.profile(exitOK, quickRun+"--rounds 1 --idmap dense --matrix uniform:6x2 --expr A[@rows.npy] --out "+out)
	}
	report, _ := w.profile(exitOK, "compare run1 run2")
	w.wantAll(report, "operand differs")
	w.profile(exitOK, "merge run1 run2 --out both")
	if rows := w.rows("both"); len(rows) != 2 || rows[0]["workload"] == rows[1]["workload"] {
		t.Errorf("the merge has %v", rows)
	}
}

func TestTheWholeCatalogueOnAFile(t *testing.T) {
	w := newWorkspace(t)
	t.Setenv(journalVariable, "")
	w.catalogue = workloads.Catalogue
	const header = "%%MatrixMarket matrix coordinate real general\n3 4 6\n1 1 1\n1 3 2\n2 3 3\n3 1 4\n3 2 5\n"
	w.write("bad.mtx", header+"3 5 6\n")
	_, stderr := w.profile(exitError, quickRun+"--matrix bad.mtx --out run")
	w.wantAll(stderr, "bad.mtx:8")

	w.write("complex.mtx", "%%MatrixMarket matrix coordinate complex general\n1 1 1\n1 1 2 3\n")
	_, stderr = w.profile(exitOK, quickRun+"get-scalar --rounds 1 --matrix complex.mtx")
	w.wantAll(stderr, "without its imaginary parts; pass --dtype complex128")

	// On a GPU, where there is one.
	w.write("a,b.mtx", header+"3 4 6\n")
	printed, _ := w.profile(exitOK, "run * --max-samples 2 --budget 1us --rounds 1 --matrix a,b.mtx --expr A[::2,[3,0]] --out run")
	w.wantAll(printed, "shape 3x4, 6 entries, longest row 3 (1.50x the mean)", "A[::2,[3,0]]", "idmap/empty-call")
	for _, row := range w.rows("run") {
		if row["status"] != "skipped" && row["verified"] != "true" {
			t.Errorf("unchecked: %v", row)
		}
	}
	for line := range strings.Lines(printed) {
		if len([]rune(line)) > 121 {
			t.Errorf("too wide: %s", line)
		}
	}
	otf2test.Check(t, "run/traces.otf2")
}

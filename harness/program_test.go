package harness_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sparsetrace/sparsetrace/cmd/profile/cli"
	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
	"github.com/sparsetrace/sparsetrace/reports"
)

// These tests run the test binary as profile, with workloads that variables steer.
const (
	journalVariable = "TEST_JOURNAL" // a file that gets a line for each case prepared
	casesVariable   = "TEST_CASES"   // the number of variants of the workload "many"
	pauseVariable   = "TEST_PAUSE"   // how long each of them takes
	stallVariable   = "TEST_STALL"   // the journal's length at which a worker hangs
	lagVariable     = "TEST_LAG"     // if set, a signal that kills a worker is on its way to the runner
	wrongVariable   = "TEST_WRONG"   // a mode in which all results are wrong
	oomVariable     = "TEST_OOM"     // if set, a worker that is killed was killed for its memory
)

func TestMain(m *testing.M) {
	if os.Getenv(journalVariable) != "" {
		harness.SkimpOnCalibration()
		if os.Getenv(oomVariable) != "" {
			harness.BlameMemory()
		}
		if os.Getenv(lagVariable) != "" {
			harness.AwaitSignals()
		}
		cli.Main(testWorkloads()...)
	}
	os.Exit(m.Run())
}

func testWorkloads() []harness.Definition {
	nothing := func() error { return nil }
	workload := func(name string, variants []string, prepare func() error) harness.Workload {
		return harness.Workload{Name: name, Variants: variants, Prepare: func(env *harness.Env) (*harness.Operation, error) {
			file, err := os.OpenFile(os.Getenv(journalVariable), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
			if err != nil {
				return nil, err
			}
			fmt.Fprintln(file, os.Getpid(), name, env.Variant)
			check := nothing
			if os.Getenv(wrongVariable) == map[bool]string{false: layout.Dense, true: layout.Sparse}[env.SparseMap] {
				check = func() error { return harness.Wrongf("a race") }
			}
			return &harness.Operation{Run: nothing, Reset: nothing, Check: check}, cmp.Or(file.Close(), prepare())
		}}
	}
	cases, _ := strconv.Atoi(cmp.Or(os.Getenv(casesVariable), "6"))
	variants := make([]string, cases)
	for i := range variants {
		variants[i] = fmt.Sprint("v", i)
	}
	one := []string{"one"}
	return []harness.Definition{
		workload("many", variants, func() error {
			if stall, err := strconv.Atoi(os.Getenv(stallVariable)); err == nil && len(readJournal(os.Getenv(journalVariable))) >= stall {
				time.Sleep(time.Hour)
			}
			pause, _ := time.ParseDuration(os.Getenv(pauseVariable))
			time.Sleep(pause)
			return nil
		}),
		workload("matrix", nil, nothing),
		workload("uncompilable", variants, func() error { return errors.New("syntax error") }),
		workload("killed", one, func() error { return syscall.Kill(os.Getpid(), syscall.SIGKILL) }),
		workload("greedy", one, func() error {
			// The kernel might grant any amount that is not used.
			err := syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: 1 << 36, Max: 1 << 36})
			if err == nil {
				runtime.KeepAlive(make([]byte, 1<<37))
			}
			return err
		}),
	}
}

func readJournal(path string) []string {
	text, _ := os.ReadFile(path)
	return slices.Collect(strings.Lines(string(text)))
}

// A site is an empty folder in which the program runs.
type site struct {
	*testing.T
	dir string
	env []string
}

func newSite(t *testing.T, env ...string) site {
	otf2test.NeedLibrary(t)
	s := site{t, t.TempDir(), nil}
	return s.with(journalVariable + "=" + s.path("journal")).with(env...)
}

func (s site) with(env ...string) site { s.env = slices.Concat(s.env, env); return s }
func (s site) path(name string) string { return filepath.Join(s.dir, name) }
func (s site) journal() []string       { return readJournal(s.path("journal")) }

// quick starts the command line of a run that takes as few samples as it can.
const quick = "run --max-samples 1 --budget 1us --out run "

// A launch is the program, running.
type launch struct {
	site
	*exec.Cmd
	output strings.Builder
}

var self = func() string { path, _ := filepath.Abs(os.Args[0]); return path }()

// start starts a command line. wrapper, if given, is a command that is to run the program.
func (s site) start(line string, wrapper ...string) *launch {
	s.Helper()
	if strings.HasPrefix(line, "run ") && !strings.Contains(line, "--device") {
		line += " --device cpu"
	}
	args := slices.Concat(wrapper, []string{self}, strings.Fields(line))
	l := &launch{site: s, Cmd: exec.CommandContext(s.Context(), args[0], args[1:]...)}
	outside := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "SLURM_") || strings.HasPrefix(v, "CUDA_VISIBLE_DEVICES=")
	})
	l.Dir, l.Env, l.Stdout, l.Stderr = s.dir, append(outside, s.env...), &l.output, &l.output
	otf2test.Must(s, l.Start())
	return l
}

// end waits for the program, and checks its exit status and what it printed.
func (l *launch) end(status int, want ...string) string {
	l.Helper()
	if _ = l.Wait(); l.ProcessState.ExitCode() != status {
		l.Fatalf("%v: %v, want status %d\n%s", l.Args[1:], l.ProcessState, status, &l.output)
	}
	l.wantAll(l.output.String(), want...)
	return l.output.String()
}

func (l *launch) kill() {
	_ = l.Process.Kill() // it may have ended
	_ = l.Wait()
}

func (s site) wantAll(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func (s site) waitFor(what string, condition func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatal("gave up waiting for", what)
		}
	}
}

// stall starts a run, and returns once its worker hangs in the nth case from now.
func (s site) stall(n int, line string, wrapper ...string) *launch {
	s.Helper()
	n += len(s.journal())
	l := s.with(fmt.Sprint(stallVariable, "=", n)).start(line, wrapper...)
	s.waitFor("the worker to hang", func() bool { return len(s.journal()) >= n })
	return l
}

// workers returns the processes that have prepared a case.
func (s site) workers() (pids []int) {
	for _, line := range s.journal() {
		pid, _ := strconv.Atoi(strings.Fields(line)[0])
		pids = append(pids, pid)
	}
	return slices.Compact(pids)
}

func (s site) wantNoWorker() {
	s.Helper()
	s.waitFor("the workers to end", func() bool {
		return !slices.ContainsFunc(s.workers(), func(pid int) bool {
			// An orphan that has ended is a zombie, with no folder, until init gets to it.
			dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
			return dir == s.dir
		})
	})
}

// results validates the trace of a run, and returns what its events say.
func (s site) results(run string) *reports.Results {
	s.Helper()
	anchor := filepath.Join(s.path(run), layout.AnchorFile)
	results, err := reports.ReadTrace(anchor)
	otf2test.Must(s, otf2.Validate(anchor), err)
	var fromEvents strings.Builder
	saved, err := os.ReadFile(filepath.Join(s.path(run), layout.ResultsFile))
	if otf2test.Must(s, err, reports.WriteJSON(&fromEvents, results)); fromEvents.String() != string(saved) {
		s.Fatalf("results.json is not what the trace says:\n%s\nwant:\n%s", saved, &fromEvents)
	}
	return results
}

// wantWhole checks that a run has so many cases, each with every round once, from one device.
func (s site) wantWhole(run string, cases, rounds int) *reports.Results {
	s.Helper()
	results := s.results(run)
	if results.Partial || len(results.Cases) != cases {
		s.Fatalf("%d cases, want %d; partial: %v", len(results.Cases), cases, results.Partial)
	}
	nodes := map[string]layout.Node{}
	for _, c := range results.Cases {
		var got []int
		for _, round := range c.Rounds {
			node := results.Runs[round.Run].Node
			if other, ok := nodes[c.Subject()]; ok && other != node {
				s.Errorf("%s has rounds from %v and %v", c.Subject(), other, node)
			}
			got, nodes[c.Subject()] = append(got, round.Round), node
		}
		if slices.Sort(got); len(got) != rounds || len(slices.Compact(got)) != rounds || !c.Verified {
			s.Fatalf("%s, %s: %s %s, with rounds %v", c.Subject(), c.Mode, c.Status, c.Reason, c.Rounds)
		}
	}
	return results
}

func (s site) shards() []string {
	dirs, _ := filepath.Glob(s.path("run/shards/*"))
	return dirs
}

// count returns how often a region is entered in the trace of the run, and its locations.
func (s site) count(region string) (entered, locations int) {
	s.Helper()
	r, err := otf2.Open(s.path("run/" + layout.AnchorFile))
	otf2test.Must(s, err)
	for location := range r.Locations.All() {
		for event, err := range r.Events(location) {
			otf2test.Must(s, err)
			if enter, ok := event.Record.(otf2.Enter); ok && r.Regions.At(enter.Region).Name == region {
				entered++
			}
		}
	}
	return entered, r.Locations.Len()
}

package harness_test

import (
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
	"github.com/sparsetrace/sparsetrace/reports"
)

// A memoryWatch notes the memory of the runner and of its worker at every thousandth case.
type memoryWatch struct {
	site
	heap, runner, worker []int
}

func (*memoryWatch) Note(string) {}

func (m *memoryWatch) Progress(done, total int, _ string) {
	if done != 1000*len(m.heap)+500 {
		return
	}
	resident := func(p procfs.Proc, err error) int {
		stat, statErr := p.Stat()
		if err != nil || statErr != nil {
			m.Error(err, statErr)
		}
		return stat.ResidentMemory() >> 10
	}
	workers := m.workers()
	var stats runtime.MemStats
	debug.FreeOSMemory()
	runtime.ReadMemStats(&stats)
	m.heap, m.runner = append(m.heap, int(stats.HeapAlloc>>10)), append(m.runner, resident(procfs.Self()))
	m.worker = append(m.worker, resident(procfs.NewProc(workers[len(workers)-1])))
}

func TestTenThousandCasesInFlatMemory(t *testing.T) {
	const variants, rounds = 5000, 2 // in two modes
	s := newSite(t)
	t.Setenv(journalVariable, s.path("journal"))
	t.Setenv(casesVariable, strconv.Itoa(variants))
	watch := &memoryWatch{site: s}
	_, err := harness.Run(t.Context(), harness.Catalogue{}, harness.Options{
		Workloads: []harness.Workload{testWorkloads()[0].(harness.Workload)}, Modes: []string{layout.Dense, layout.Sparse},
		Device: harness.DeviceChoice{Kind: layout.CPU}, Rounds: rounds, Check: harness.CheckFirst,
		Budget: time.Microsecond, MaxSamples: 1, Timeout: time.Minute, Out: s.path("run"), Observer: watch,
		AfterMerge: func(dir string, _ []string) error { _, err := reports.Digest(dir); return err },
	})
	if err != nil {
		t.Fatal(err)
	}
	s.wantWhole("run", 2*variants, rounds)
	if _, locations := s.count(""); locations != 2*rounds {
		t.Errorf("%d locations", locations)
	}
	for _, series := range []struct {
		name  string
		kib   []int
		bound int
	}{{"runner's heap", watch.heap, 4 << 10}, {"runner", watch.runner, 24 << 10}, {"worker", watch.worker, 24 << 10}} {
		t.Logf("%s, KiB: %v", series.name, series.kib)
		if growth := slices.Max(series.kib) - series.kib[0]; len(series.kib) != 2*variants*rounds/1000 || growth > series.bound {
			t.Errorf("the %s grew by %d KiB", series.name, growth)
		}
	}
}

func TestTheEndOfALargeRunNeedsLittleMoreThanItsResults(t *testing.T) {
	t.Parallel()
	const line = quick + "many --rounds 6 --resume"
	s := newSite(t, casesVariable+"=5000")
	s.start(line).end(0)
	// Resuming a whole run does nothing but end it again. What the kernel tells a parent of
	// the peak would include this process's own memory, and the program's code.
	l, peak := s.start(line), uint64(0)
	process, err := procfs.NewProc(l.Process.Pid)
	otf2test.Must(t, err)
	s.waitFor("the run to end", func() bool {
		status, _ := process.NewStatus()
		peak = max(peak, status.RssAnon)
		stat, _ := process.Stat()
		return stat.State == "Z"
	})
	l.end(0, "0 of 60,000 rounds")
	// 60,000 rounds take 14 MB as results, and 20 MB as JSON.
	if t.Log("peak:", peak>>20, "MiB"); peak > 80<<20 {
		t.Errorf("the end took %d MiB", peak>>20)
	}
}

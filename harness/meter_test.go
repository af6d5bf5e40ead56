package harness

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sparsetrace/sparsetrace/harness/activity"
	"github.com/sparsetrace/sparsetrace/harness/clock"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/record"
	"github.com/sparsetrace/sparsetrace/harness/sample"
	"github.com/sparsetrace/sparsetrace/harness/telemetry"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/testneed"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
	"github.com/sparsetrace/sparsetrace/reports"
)

// A fakeGPU is an activity source whose launches last as long as they are told
// to, and whose clock is a millisecond fast.
type fakeGPU struct {
	records  []activity.Record
	launched int

	loseAt int  // the launch whose record is lost, from 1
	silent bool // about having lost it
	lost   bool
}

func (g *fakeGPU) launch(r activity.Record, duration time.Duration) {
	start := clock.Now()
	for clock.Now() < start+int64(duration) {
	}
	r.Stream, r.Start = 7, start+int64(time.Millisecond)
	r.End = r.Start + int64(duration)
	if g.launched++; g.launched == g.loseAt {
		g.lost = !g.silent
		return
	}
	g.records = append(g.records, r)
}

func (*fakeGPU) Timer() string { return layout.TimerCUPTI }
func (*fakeGPU) Close() error  { return nil }

func (g *fakeGPU) Drain() (records []activity.Record, err error) {
	if g.lost {
		err = activity.ErrDropped
	}
	records, g.records, g.lost = g.records, nil, false
	return records, err
}

// operation keeps the GPU busy for 35 µs in three launches, and for longer in its Reset.
func (g *fakeGPU) operation() *Operation {
	scan := activity.Record{Symbol: "_Z4scanIiEvPT_", Blocks: 30, Threads: 256, Registers: 40, StaticShared: 1024, DynamicShared: 64}
	g.launch(activity.Record{Kind: activity.CopyToDevice, Bytes: 4096}, 50*time.Microsecond)
	return &Operation{
		Run: func() error {
			g.launch(scan, 10*time.Microsecond)
			g.launch(activity.Record{Symbol: "gather", Blocks: 1, Threads: 32}, 20*time.Microsecond)
			g.launch(activity.Record{Kind: activity.CopyToHost, Bytes: 8}, 5*time.Microsecond)
			return nil
		},
		Reset: func() error { g.launch(scan, 100*time.Microsecond); return nil },
		Check: func() error { g.launch(activity.Record{Kind: activity.Fill, Bytes: 64}, time.Microsecond); return nil },
		Work:  func() Work { return Work{Entries: 1000, Bytes: 8000} },
	}
}

func openCPU(t testing.TB) *Device {
	device, err := OpenDevice(DeviceChoice{Kind: layout.CPU})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = device.Close() })
	return device
}

// traceOf measures g's operation, and returns the anchor of its shard and the results in it.
func traceOf(t *testing.T, g *fakeGPU) (*record.Case, string, *reports.Results) {
	otf2test.NeedLibrary(t)
	dir, start := t.TempDir(), clock.Now()
	shard, err := record.Create(dir, record.Origin{
		Worker: layout.Worker{Version: layout.Version, Round: 1, Mode: layout.Dense}, Number: 1, Start: start,
		GPU: &driver.Info{Name: "Fake", UUID: "0123", PCIBusID: "0000:01:00.0"},
	})
	if err != nil {
		t.Fatal(err)
	}
	c, err := Meter{Device: openCPU(t), Limits: sample.Limits{Budget: time.Hour, MaxSamples: 9}, Launches: g}.Measure(g.operation(), true)
	if err != nil {
		t.Fatal(err)
	}
	c.Workload, c.Device, c.Conditions = "gather", "cuda:0", layout.Conditions{Throttling: "heat", ClockMHz: 1200}
	c.Readings = []telemetry.Reading{{Sensor: telemetry.Power, Time: start, Value: 70_000}, {Sensor: telemetry.SMClock, Time: start + 1, Value: 1980}}
	if err := errors.Join(shard.Write(c), shard.Close()); err != nil {
		t.Fatal(err)
	}
	anchor := filepath.Join(dir, layout.AnchorFile)
	results, err := reports.ReadTrace(anchor)
	if err != nil {
		t.Fatal(err)
	}
	return c, anchor, results
}

// draw returns the SVG picture that ViTE makes of a trace.
func draw(t testing.TB, anchor string) string {
	t.Helper()
	// By its full path, since a JavaScript tool goes by the same name.
	vite, err := exec.LookPath("/usr/bin/vite")
	testneed.Missing(t, "otf2-tools", err)
	path := filepath.Join(t.TempDir(), "trace.svg")
	cmd := exec.CommandContext(t.Context(), vite, anchor, "-e", path)
	cmd.Env = append(os.Environ(), "QT_QPA_PLATFORM=offscreen")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("vite: %v\n%s", err, output)
	}
	picture, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(picture)
}

func TestLaunchesReachTheReport(t *testing.T) {
	g := new(fakeGPU)
	c, anchor, results := traceOf(t, g)
	s := results.Cases[0].Summary
	if s.DeviceNS == nil || *s.DeviceNS != 35_000 || *s.Launches != 3 || s.Samples != 9 || s.WallNS != sample.Median(c.Spans) || !results.Cases[0].Verified {
		t.Errorf("got %+v", results.Cases[0].Rounds)
	}
	if got := results.Cases[0]; !slices.Equal(got.Kernels, []reports.Kernel{{Name: "scan<int>", Registers: 40, SharedBytes: 1088}}) || got.Rounds[0].Conditions != c.Conditions {
		t.Errorf("got %+v", got)
	}
	if run := results.Runs[""]; run.GPU != "0123" || run.Host == "" {
		t.Errorf("got %+v", run)
	}
	if len(c.Activity) != g.launched {
		t.Errorf("%d of %d launches were recorded", len(c.Activity), g.launched)
	}
	for _, r := range c.Activity {
		if r.Operation > 0 && (r.Start < c.Spans[r.Operation-1].Start || r.End > c.Spans[r.Operation-1].End) {
			t.Errorf("%+v lies outside %+v", r, c.Spans[r.Operation-1])
		}
	}

	otf2test.Check(t, anchor)
	printed := otf2test.Print(t, anchor, "-A")
	if strings.Contains(printed, "INVALID") {
		t.Error("the trace has an invalid reference or value")
	}
	for _, want := range []string{
		`SYSTEM_TREE_NODE .*"GPU 0".*"CUDA Device"`,
		`SYSTEM_TREE_NODE_DOMAIN .*GPU 0.*ACCELERATOR_DEVICE`,
		`LOCATION_GROUP .*"CUDA Context 1.*Type: ACCELERATOR.*Creator: "Process 1`,
		`LOCATION .*"CUDA\[0:7\]".*ACCELERATOR_STREAM`,
		`REGION .*"scan<int>".*"_Z4scanIiEvPT_".*CUDA.*"CUDA_KERNEL"`,
		`GROUP .*"CUDA_KERNEL".*REGIONS.*2 Members`,
		`"threads per kernel".*Value: 7680`,
		`RMA_GET .*"CUDA_WINDOW".*Master thread.*Bytes: 4096`,
		`RMA_PUT .*Bytes: 8`,
		`METRIC .*"GPU power".*70000`,
	} {
		if !regexp.MustCompile(want).MatchString(printed) {
			t.Errorf("the trace has no %s", want)
		}
	}
	t.Run("ViTE", func(t *testing.T) {
		// It exits with 0 whatever happens, so the picture is the judge.
		picture := draw(t, anchor)
		for _, want := range []string{"GPU 0", "CUDA[0:7]", "NVML GPU 0"} {
			if !strings.Contains(picture, want) {
				t.Errorf("the picture has no %s", want)
			}
		}
	})
	// One on each host span, and one on each of its three launches.
	if got := strings.Count(printed, `Parameter: "callsite id"`); got != 4*len(c.Spans) {
		t.Errorf("%d ids for %d operations", got, len(c.Spans))
	}
}

func TestALostRecordNeverGivesAWrongTime(t *testing.T) {
	const beforeSampling = 6 // the upload, the first run, its check and its reset
	whole := new(fakeGPU)
	traceOf(t, whole)
	for loseAt := 1; loseAt <= whole.launched; loseAt += 3 {
		for _, silent := range []bool{false, true} {
			_, _, results := traceOf(t, &fakeGPU{loseAt: loseAt, silent: silent})
			s := results.Cases[0].Summary
			if loseAt <= beforeSampling {
				if s.DeviceNS == nil || *s.DeviceNS != 35_000 {
					t.Errorf("losing launch %d changed the GPU time", loseAt)
				}
			} else if s.DeviceNS != nil || s.WallNS < 35_000 || len(results.Notes) != 1 {
				t.Errorf("losing launch %d: %+v, notes %q", loseAt, results.Cases[0].Rounds, results.Notes)
			}
		}
	}
}

func TestALaterLayoutIsRefused(t *testing.T) {
	otf2test.NeedLibrary(t)
	dir := t.TempDir()
	shard, err := record.Create(dir, record.Origin{Worker: layout.Worker{Version: layout.Version + 1}, Start: clock.Now()})
	otf2test.Must(t, err)
	otf2test.Must(t, shard.Close())
	_, err = reports.Load(dir)
	otf2test.WantError(t, err, "later release")
}

func TestAWrongResultIsNotTimed(t *testing.T) {
	var calls []string
	step := func(name string, err error) func() error {
		return func() error { calls = append(calls, name); return err }
	}
	op := &Operation{Run: step("run", nil), Check: step("check", Wrongf("off by one")), Reset: step("reset", nil)}
	_, err := Meter{Device: openCPU(t), Limits: sample.Limits{MaxSamples: 3}}.Measure(op, true)
	if !errors.Is(err, ErrWrong) || !slices.Equal(calls, []string{"run", "check", "reset"}) {
		t.Errorf("%v after %v", err, calls)
	}
}

func TestAColdCacheIsFlushedBeforeEveryRun(t *testing.T) {
	device := openCPU(t)
	op := &Operation{Run: func() error { return nil }}
	c, err := Meter{Device: device, Limits: sample.Limits{MaxSamples: 2}, Cold: true}.Measure(op, true)
	if err != nil {
		t.Fatal(err)
	}
	// Each flush counts in the buffer. The first run is for the check.
	if flushes := int(device.flushBuffer[0]); flushes != len(c.Spans)-1 || c.Spans[len(c.Spans)-1].Repeats != 1 || c.Status != layout.Timed {
		t.Errorf("%d flushes for %+v, %s", flushes, c.Spans, c.Status)
	}
}

func openGPU(t testing.TB) *Device {
	device, err := OpenDevice(DeviceChoice{Kind: layout.CUDA})
	if errors.Is(err, driver.ErrNoGPU) {
		testneed.Missing(t, "gpu", err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = device.Close() })
	return device
}

func traceLaunches(t testing.TB, device *Device, timer string) activity.Source {
	source, _, err := device.TraceLaunches(timer)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = source.Close() })
	return source
}

func TestBothTimersOnAGPU(t *testing.T) {
	device := openGPU(t)
	for _, timer := range []string{layout.TimerEvents, layout.TimerCUPTI} {
		t.Run(timer, func(t *testing.T) {
			meter := Meter{Device: device, Limits: sample.Limits{Budget: time.Second, MaxSamples: 20}, Cold: true, Launches: traceLaunches(t, device, timer)}
			op, err := device.CopyOperation()
			if err != nil {
				t.Fatal(err)
			}
			defer op.Close()
			c, err := meter.Measure(op, false)
			if err != nil || c.Timer != timer {
				t.Fatalf("%v; timer %q: %s", err, c.Timer, c.Untimed)
			}
			for _, r := range c.Activity {
				if r.Operation > 0 && (r.End <= r.Start || float64(r.End-r.Start) > c.Spans[r.Operation-1].Nanoseconds()) {
					t.Errorf("%+v does not fit %+v", r, c.Spans[r.Operation-1])
				}
			}
		})
	}
}

// BenchmarkLaunch times a launch and the wait for it: bare, with nothing but the
// source turned on, and traced, with a host span recorded as in sampling. The two
// take turns in short blocks, since the machine drifts by more than they differ.
func BenchmarkLaunch(b *testing.B) {
	const block = 50
	device := openGPU(b)
	op, err := device.launchOperation()
	if err != nil {
		b.Fatal(err)
	}
	defer op.Close()
	bare := func() error { return cmp.Or(op.Run(), op.Reset()) }
	traced := func() error { _, err := sample.Time(op.Run, 1); return cmp.Or(err, op.Reset()) }
	for _, timer := range []string{"none", layout.TimerEvents, layout.TimerCUPTI} {
		b.Run("timer="+timer, func(b *testing.B) {
			var source activity.Source
			if timer != "none" {
				source = traceLaunches(b, device, timer)
			}
			var blocks [2][]sample.Span
			for turn := 0; b.Loop(); turn++ {
				for _, side := range []int{turn % 2, 1 - turn%2} {
					span, err := sample.Time([]func() error{bare, traced}[side], block)
					otf2test.Must(b, err)
					blocks[side] = append(blocks[side], span)
				}
				if source != nil {
					// The first launch after a drain is slow, and belongs to neither side.
					_, err := source.Drain()
					otf2test.Must(b, err, bare())
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(sample.Median(blocks[0]), "bare-ns/launch")
			b.ReportMetric(sample.Median(blocks[1]), "traced-ns/launch")
		})
	}
}

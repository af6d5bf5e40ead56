package harness

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sparsetrace/sparsetrace/harness/activity"
	"github.com/sparsetrace/sparsetrace/harness/clock"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/record"
	"github.com/sparsetrace/sparsetrace/harness/sample"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

func TestLaunchesAreNotReportedUnderCPU(t *testing.T) {
	gpu := new(fakeGPU)
	meter := Meter{Device: openCPU(t), Limits: sample.Limits{MaxSamples: 3}, Launches: gpu}
	op := gpu.operation()
	op.foreign = true
	otf2test.WantError(t, meter.measure(new(record.Case), op, false, true), "mark it OnGPU")
	op = gpu.operation() // whose upload is not part of a run
	op.foreign, op.Run = true, func() error { return nil }
	otf2test.Must(t, meter.measure(new(record.Case), op, false, true))
}

// A queueingGPU returns from a launch at once. Like CUPTI, it loses the records of
// launches that are drained before they end.
type queueingGPU struct {
	fakeGPU
	timer     string
	busyUntil int64
	elsewhere bool // the launches are in a context that sync does not wait for
}

const queuedLaunch = 20 * time.Millisecond

func (g *queueingGPU) Timer() string { return g.timer }

func (g *queueingGPU) queue() error {
	start := max(g.busyUntil, clock.Now())
	g.busyUntil = start + int64(queuedLaunch)
	g.records = append(g.records, activity.Record{Start: start, End: g.busyUntil})
	return nil
}

func (g *queueingGPU) sync() error {
	if !g.elsewhere {
		time.Sleep(time.Duration(g.busyUntil - clock.Now()))
	}
	return nil
}

func (g *queueingGPU) Drain() ([]activity.Record, error) {
	g.lost = clock.Now() < g.busyUntil
	g.records = slices.DeleteFunc(g.records, func(r activity.Record) bool { return r.End > clock.Now() })
	return g.fakeGPU.Drain()
}

func TestLaunchesThatAreNotWaitedFor(t *testing.T) {
	measure := func(gpu *queueingGPU, onHost bool, run, reset func() error) (*record.Case, error) {
		c, device := new(record.Case), openCPU(t)
		device.sync = gpu.sync
		meter := Meter{Device: device, Limits: sample.Limits{MaxSamples: 3}, Launches: gpu}
		return c, meter.measure(c, &Operation{Run: run, Reset: reset, foreign: true}, false, onHost)
	}
	gpu := &queueingGPU{timer: layout.TimerCUPTI}
	_, err := measure(gpu, false, gpu.queue, nil)
	otf2test.WantError(t, err, "synchronise at the end of Run")
	_, err = measure(gpu, true, gpu.queue, nil)
	otf2test.WantError(t, err, "mark it OnGPU")

	c, err := measure(gpu, false, func() error {
		if clock.Now() < gpu.busyUntil {
			return errors.New("a run waits for the launch of Reset")
		}
		return inTurn(gpu.queue, gpu.sync)
	}, gpu.queue)
	if err != nil || c.Timer != layout.TimerCUPTI {
		t.Errorf("with a Reset that does not wait: %v, %q", err, c.Untimed)
	}

	irregular := func() error {
		gpu.launched++
		gpu.records = append(gpu.records, activity.Record{Symbol: strconv.Itoa(gpu.launched)})
		if gpu.launched <= 2 { // only these runs are vetted one by one
			return nil
		}
		return gpu.queue()
	}
	for timer, run := range map[string]func() error{layout.TimerEvents: gpu.queue, layout.TimerCUPTI: irregular} {
		gpu.timer = timer
		c, err := measure(gpu, false, run, nil)
		if wall := time.Duration(sample.Median(c.Spans)); err != nil || c.Timer != "" || wall < queuedLaunch {
			t.Errorf("unvetted under %s: a wall time of %v, timer %q, %v", timer, wall, c.Timer, err)
		}
	}

	gpu = &queueingGPU{timer: layout.TimerCUPTI, elsewhere: true, busyUntil: clock.Now() + int64(time.Hour)}
	_, err = measure(gpu, false, gpu.queue, nil)
	otf2test.WantError(t, err, "another context")
	_, err = measure(gpu, true, gpu.queue, nil)
	otf2test.WantError(t, err, "mark it OnGPU")
}

func TestForeignLaunchesAreVetted(t *testing.T) {
	launch := func(start, end int64, device int) activity.Record {
		return activity.Record{Start: start, End: end, Device: device, Operation: 1}
	}
	for _, test := range []struct {
		timer            string
		launches         []activity.Record
		untimed, failure string
	}{
		{layout.TimerCUPTI, []activity.Record{launch(0, 60_000, 1), launch(10, 100_500, 1), {End: 1e9}}, "", ""},
		{layout.TimerEvents, []activity.Record{launch(0, 10, 0)}, "only CUPTI", ""},
		{layout.TimerCUPTI, []activity.Record{launch(0, 10, 0), launch(0, 10, 1)}, "more than one GPU", ""},
		{layout.TimerCUPTI, []activity.Record{launch(0, 10, 1), launch(0, 200_000, 0)}, "", "synchronise"},
		{layout.TimerCUPTI, []activity.Record{launch(0, 10, 1), launch(200_000, 200_010, 0)}, "more than one GPU", ""},
		{"", []activity.Record{launch(0, 10, 0)}, "", "launches on GPU 0"},
		{layout.TimerCUPTI, []activity.Record{{End: 10}}, "", "must set OnHost"},
		{layout.TimerCUPTI, []activity.Record{launch(0, 60_000, 1), launch(60_000, 120_000, 1)}, "", "synchronise"},
		{layout.TimerCUPTI, []activity.Record{launch(0, 10, 0)}, "", "launches on GPU 0, but this run measures GPU 1"},
	} {
		c := &record.Case{Case: layout.Case{Timer: test.timer}, Spans: []sample.Span{{End: 100_000}}, Activity: test.launches}
		if err := vetForeign(c, 1); test.failure != "" {
			otf2test.WantError(t, err, test.failure)
		} else if err != nil || !strings.Contains(c.Untimed, test.untimed) || (c.Timer == "") != (test.untimed != "") {
			t.Errorf("%+v: timer %q, %q, %v", test, c.Timer, c.Untimed, err)
		}
	}
}

package harness

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/sparsetrace/sparsetrace/harness/activity"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/record"
	"github.com/sparsetrace/sparsetrace/harness/sample"
)

type countingWindow struct {
	runs    int
	outside time.Duration
}

func (w *countingWindow) Ran() bool { w.runs++; return w.runs < 20 }

func (w *countingWindow) End(outside time.Duration) (layout.Energy, error) {
	w.outside = outside
	return layout.Energy{Runs: w.runs}, nil
}

func TestAnEnergyWindowCountsEveryRunAndKeepsNoLaunch(t *testing.T) {
	const pause = time.Millisecond
	gpu, window := new(fakeGPU), new(countingWindow)
	m := measurement{c: &record.Case{Case: layout.Case{Timer: gpu.Timer()}}, source: gpu, op: sample.Operation{
		Run:   func() error { gpu.launch(activity.Record{}, time.Microsecond); return nil },
		Reset: func() error { time.Sleep(pause); return nil },
	}}
	if err := m.measureEnergy(func() (energyWindow, error) { return window, nil }); err != nil {
		t.Fatal(err)
	}
	if c := m.c; c.Runs != gpu.launched || c.Runs == 0 || len(c.Activity)+len(gpu.records) > 0 || c.Sustained.End <= c.Sustained.Start {
		t.Errorf("%d runs of %d, and %d launches kept", c.Runs, gpu.launched, len(c.Activity)+len(gpu.records))
	}
	if window.outside < time.Duration(window.runs)*pause {
		t.Errorf("%d runs and their Resets spent %v outside the operation", window.runs, window.outside)
	}
}

func TestEnergyThatIsNotTheOperationsAloneIsLeftOut(t *testing.T) {
	const firstReset = 5 // after the upload and a run
	for cause, gpu := range map[string]*fakeGPU{"restoring": {}, "not all accounted for": {loseAt: firstReset}} {
		op := gpu.operation()
		m := measurement{c: new(record.Case), source: gpu, op: sample.Operation{Run: op.Run, Reset: op.Reset}}
		m.drain(0)
		err := m.sampleLaunches(sample.Limits{Budget: time.Second, MaxSamples: 3})
		err = errors.Join(err, m.measureEnergy(func() (energyWindow, error) { return new(countingWindow), nil }))
		if err != nil || m.c.Runs != 0 || !strings.Contains(m.c.NoEnergy, cause) {
			t.Errorf("%s: %+v, %v", cause, m.c.Energy, err)
		}
	}
}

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
	outside float64
}

func (w *countingWindow) Ran() { w.runs++ }

func (w *countingWindow) End(outside float64) (layout.Energy, error) {
	w.outside = outside
	return layout.Energy{Runs: w.runs}, nil
}

func TestAnEnergyWindowCountsEveryRunAndKeepsNoLaunch(t *testing.T) {
	const pause = time.Millisecond
	gpu, window := new(fakeGPU), new(countingWindow)
	m := measurement{c: new(record.Case), source: gpu, op: sample.Operation{
		Run:   func() error { gpu.launch(activity.Record{}, time.Microsecond); return nil },
		Reset: func() error { time.Sleep(pause); return nil },
	}}
	if err := m.measureEnergy(time.Millisecond, func() (energyWindow, error) { return window, nil }); err != nil {
		t.Fatal(err)
	}
	if c := m.c; c.Runs != gpu.launched || c.Runs == 0 || len(c.Activity)+len(gpu.records) > 0 || c.Sustained.End <= c.Sustained.Start {
		t.Errorf("%d runs of %d, and %d launches kept", c.Runs, gpu.launched, len(c.Activity)+len(gpu.records))
	}
	if window.outside != 1 {
		t.Errorf("a window that was mostly spent in Reset has %g of it outside the operation", window.outside)
	}
}

func TestEnergyThatIsNotTheOperationsAloneIsLeftOut(t *testing.T) {
	gpu := new(fakeGPU)
	op := gpu.operation()
	m := measurement{c: new(record.Case), source: gpu, op: sample.Operation{Run: op.Run, Reset: op.Reset}}
	err := m.sampleLaunches(sample.Limits{Budget: time.Second, MaxSamples: 3})
	err = errors.Join(err, m.measureEnergy(time.Hour, func() (energyWindow, error) { return new(countingWindow), nil }))
	if err != nil || m.c.Runs != 0 || !strings.Contains(m.c.NoEnergy, "restoring") {
		t.Errorf("%+v, %v", m.c.Energy, err)
	}
}

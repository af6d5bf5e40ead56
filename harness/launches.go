package harness

import (
	"cmp"
	"errors"
	"slices"

	"github.com/sparsetrace/sparsetrace/harness/activity"
	"github.com/sparsetrace/sparsetrace/harness/activity/cupti"
	"github.com/sparsetrace/sparsetrace/harness/clock"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/kernels/cuda"
)

// TraceLaunches starts to record the GPU's launches, until the source is closed.
// On the CPU the source is nil.
//
// timer is layout.TimerCUPTI or layout.TimerEvents. Any other value takes CUPTI
// if it can be had and event pairs if not; fallback then says why.
//
// CUPTI stays attached to a process once it has been used, so take untraced
// times first.
func (d *Device) TraceLaunches(timer string) (source activity.Source, fallback, err error) {
	if d.GPU == nil {
		return nil, nil, nil
	}
	if timer != layout.TimerEvents {
		if source, err = d.openCUPTI(); err == nil || timer == layout.TimerCUPTI {
			return source, nil, err
		}
	}
	d.GPU.TimeLaunches(true)
	return eventPairs{d.GPU}, err, nil
}

// openCUPTI makes sure of a launch too: a CUPTI that does not suit the GPU can start, and then
// record nothing, which would pass for a time of zero.
func (d *Device) openCUPTI() (activity.Source, error) {
	probe, err := d.cloneOperation(8)
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	source, err := cupti.Open()
	if err != nil {
		return nil, err
	}
	if err = inTurn(probe.Run, probe.Reset); err == nil {
		var records []activity.Record
		if records, err = source.Drain(); slices.ContainsFunc(records, func(r activity.Record) bool { return r.Kind == activity.Kernel }) {
			return source, nil
		}
	}
	_ = source.Close() // what came before says more
	return nil, cmp.Or(err, errors.New("CUPTI did not record a test kernel"))
}

// eventPairs times launches by a CUDA event on either side of each.
type eventPairs struct{ gpu *cuda.GPU }

func (eventPairs) Timer() string { return layout.TimerEvents }

func (e eventPairs) Drain() ([]activity.Record, error) {
	spans, err := e.gpu.Timed()
	records := make([]activity.Record, len(spans))
	for i, s := range spans {
		records[i] = activity.Record{
			Start: clock.Of(s.Start), End: clock.Of(s.End),
			Symbol: s.Symbol, Blocks: s.Grid, Threads: s.Block, Bytes: s.Bytes,
		}
		switch s.Kind {
		case cuda.CopyToDevice:
			records[i].Kind = activity.CopyToDevice
		case cuda.CopyToHost:
			records[i].Kind = activity.CopyToHost
		}
	}
	return records, err
}

func (e eventPairs) Close() error {
	_, err := e.gpu.Timed()
	e.gpu.TimeLaunches(false)
	return err
}

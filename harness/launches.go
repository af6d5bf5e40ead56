package harness

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sparsetrace/sparsetrace/harness/activity"
	"github.com/sparsetrace/sparsetrace/harness/activity/cupti"
	"github.com/sparsetrace/sparsetrace/harness/clock"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/record"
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
		if source, err = cupti.Open(); err == nil || timer == layout.TimerCUPTI {
			return source, nil, err
		}
	}
	d.GPU.TimeLaunches(true)
	return eventPairs{d.GPU}, err, nil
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

// vetForeign takes the device time from a measured case whose launches were made
// by other code than ours, unless they are known to be whole and on the GPU
// with the given ordinal.
func vetForeign(c *record.Case, gpu int) error {
	distrust := func(reason string) { c.Timer, c.Untimed = "", reason }
	own := slices.DeleteFunc(slices.Clone(c.Activity), func(r activity.Record) bool { return r.Operation == 0 })
	switch {
	case c.Timer == "":
	case c.Timer == layout.TimerEvents:
		distrust("only CUPTI sees all the launches of a registered workload, and event pairs were used")
	case len(own) == 0:
		return errors.New("it launched nothing on the GPU; a workload that runs on the host must set OnHost, or lose its OnGPU")
	case slices.ContainsFunc(own, func(r activity.Record) bool { return r.Device != own[0].Device }):
		distrust("the operation uses more than one GPU")
	case own[0].Device != gpu:
		return fmt.Errorf("it launches on GPU %d, but this run measures GPU %d; use the context that is current", own[0].Device, gpu)
	case activity.Outlast(own, c.Spans):
		return errors.New("it returns before its launches have finished; synchronise at the end of Run")
	}
	return nil
}

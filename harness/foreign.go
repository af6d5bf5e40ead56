package harness

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sparsetrace/sparsetrace/harness/activity"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/record"
	"github.com/sparsetrace/sparsetrace/harness/sample"
)

// sampleForeign is sampleLaunches for an operation that may return before its launches end.
// Where nothing can show that it waited, the samples have a wait of ours inside. The others
// are spared that, since even on an idle GPU it would lengthen them.
func (m *measurement) sampleForeign(limits sample.Limits, gpu int) error {
	if errors.Is(m.lost, activity.ErrDropped) {
		return errors.New("it leaves launches running in another context than the run's; use the one that is current")
	}
	waiting, blind := m.settled(m.op.Run), m.source.Timer() == layout.TimerEvents
	if blind {
		m.op.Run = waiting
	}
	if err := m.sampleLaunches(limits); err != nil {
		return err
	}
	if err := vetForeign(m.c, gpu); err != nil || m.c.Timer != "" || blind {
		return err
	}
	for i := range m.c.Spans {
		m.c.Spans[i].WarmUp = true
	}
	m.op.Run = waiting
	err := m.sample(limits)
	m.drain(0)
	return err
}

// vetForeign takes the device time from a measured case whose launches were made
// by other code than ours, unless they are known to be whole and on the GPU
// with the given ordinal.
func vetForeign(c *record.Case, gpu int) error {
	distrust := func(reason string) { c.Timer, c.Untimed = "", reason }
	own := slices.DeleteFunc(slices.Clone(c.Activity), func(r activity.Record) bool { return r.Operation == 0 })
	switch {
	case c.Timer == layout.TimerEvents:
		distrust("only CUPTI sees all the launches of a registered workload, and event pairs were used")
	case activity.Outlast(own, c.Spans):
		return errors.New("it returns before its launches have finished; synchronise at the end of Run")
	case len(own) == 0 && c.Timer == "":
	case len(own) == 0:
		return errors.New("it launched nothing on the GPU; a workload that runs on the host must set OnHost, or lose its OnGPU")
	case slices.ContainsFunc(own, func(r activity.Record) bool { return r.Device != own[0].Device }):
		distrust("the operation uses more than one GPU")
	case own[0].Device != gpu:
		return fmt.Errorf("it launches on GPU %d, but this run measures GPU %d; use the context that is current", own[0].Device, gpu)
	}
	return nil
}

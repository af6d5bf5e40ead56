package html_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness/activity"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/merge"
	"github.com/sparsetrace/sparsetrace/harness/record"
	"github.com/sparsetrace/sparsetrace/harness/sample"
	"github.com/sparsetrace/sparsetrace/harness/telemetry"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
	"github.com/sparsetrace/sparsetrace/reports"
	"github.com/sparsetrace/sparsetrace/reports/html"
)

// A madeUp run has one workload on a made-up GPU, on matrices that double in size.
// Dense is faster on the first, the modes are level on the second, and sparse is faster on the rest.
type madeUp struct {
	name                      string // of the workload, its kernel and much else
	matrices, rounds, samples int
	slowdown                  int64
}

func (m madeUp) side(t testing.TB) html.Side {
	t.Helper()
	otf2test.NeedLibrary(t)
	dir, now := t.TempDir(), int64(1e18)
	var shards []merge.Input
	for round := 1; round <= m.rounds; round++ {
		for _, mode := range []string{layout.Dense, layout.Sparse} {
			origin := record.Origin{Number: len(shards) + 1, Start: now, GPU: &driver.Info{Name: "Made-up GPU", UUID: "GPU-0123"}}
			origin.Version, origin.Run, origin.Round, origin.Mode, origin.Cache = layout.Version, "run", round, mode, layout.Warm
			origin.Command, origin.Commit, origin.SlurmJob = "profile run "+m.name, "abc123", "4711"
			folder := filepath.Join(dir, fmt.Sprint(origin.Number))
			shard, err := record.Create(folder, origin)
			otf2test.Must(t, err)
			copying := m.measure(&now, layout.CalibrateCopy, 1000)
			copying.Bytes = 1e6
			otf2test.Must(t, shard.Write(copying))
			for i := range m.matrices {
				ns := int64(10_000 * (i + 1))
				if mode == layout.Sparse {
					ns = ns * []int64{150, 99 + 2*int64(round%2), 50}[min(i, 2)] / 100
				}
				c := m.measure(&now, m.name, ns*(1+m.slowdown)+int64(round))
				c.Order, c.DType, c.Maps, c.Entries, c.Bytes = i+1, "float32", 1, 1000*(i+1), 1e6*(i+1)
				c.Input = layout.Input{Name: fmt.Sprintf("uniform:%dx8", 10+i), Shape: "9x9", Entries: c.Entries, Rows: 9, Hash: "ab12"}
				c.Millijoules, c.WindowNS, c.Runs, c.ErrorPPM = 300_000, 1e9, 1000, 20_000
				otf2test.Must(t, shard.Write(c))
			}
			otf2test.Must(t, shard.Close())
			shards = append(shards, merge.Input{Anchor: filepath.Join(folder, layout.AnchorFile)})
		}
	}
	otf2test.Must(t, merge.Archives(dir, shards, merge.Options{}))
	results, err := reports.Load(dir)
	otf2test.Must(t, err)
	return html.Side{Results: results, Trace: filepath.Join(dir, layout.AnchorFile)}
}

// measure returns a case whose samples take about ns, and whose kernel takes exactly 80% of it.
func (m madeUp) measure(now *int64, workload string, ns int64) *record.Case {
	c := &record.Case{Readings: []telemetry.Reading{{Sensor: telemetry.Power, Time: *now, Value: 250_000}}}
	c.Workload, c.Device, c.Processor, c.Status, c.Timer = workload, "cuda:0", "Made-up GPU", layout.Verified, layout.TimerCUPTI
	c.Start = *now
	for i := range m.samples {
		start := *now + 100
		*now = start + ns + int64(i*7919%101)
		c.Spans = append(c.Spans, sample.Span{Start: start, End: *now, Repeats: 1})
		c.Activity = append(c.Activity, activity.Record{Start: start + ns/10, End: start + ns/10 + ns*8/10, Operation: i + 1, Symbol: m.name + " kernel", Registers: 32})
	}
	c.End = *now
	return c
}

func pageOf(side html.Side) html.Page {
	return html.Page{Title: "run1", Parts: side.Results.Parts(), Sides: []html.Side{side}}
}

package record_test

import (
	"path/filepath"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness/activity"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/record"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

func TestAClockOffsetMovesEveryLocation(t *testing.T) {
	otf2test.NeedLibrary(t)
	const start, later, offset = 1_800_000_000_000_000_001, 300_000_000_003, -1_234_567
	dir := t.TempDir()
	shard, err := record.Create(dir, record.Origin{Start: start, GPU: new(driver.Info), ClockOffset: offset, ClockError: 50})
	otf2test.Must(t, err)
	otf2test.Must(t, shard.Write(&record.Case{
		Interval: record.Interval{Start: start, End: start + later},
		Activity: []activity.Record{{Symbol: "k", Start: start, End: start + later}},
	}), shard.Close())

	anchor := filepath.Join(dir, layout.AnchorFile)
	otf2test.Check(t, anchor)
	r, err := otf2.Open(anchor)
	otf2test.Must(t, err)
	for ref, location := range r.Locations.All() {
		events := otf2test.Events(t, r, ref)
		if first, last := events[0].Time, events[len(events)-1].Time; first != start+offset || last != start+later+offset {
			t.Errorf("%s runs from %d to %d", location.Name, first, last)
		}
	}
}

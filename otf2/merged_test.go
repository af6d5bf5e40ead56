package otf2_test

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

func openFiles() int {
	entries, _ := os.ReadDir("/proc/self/fd")
	return len(entries)
}

// Most of these locations must close their file and seek back into it. The last two span several chunks.
func TestMergedKeepsFewFilesOpen(t *testing.T) {
	w := otf2test.New(t)
	var want []otf2.LocatedEvent
	for seed := range uint64(40) {
		location, out := w.Thread()
		events := randomEvents(seed, int(seed*31%700))
		if seed >= 38 {
			values := slices.Repeat([]otf2.Value{otf2.Int64(-1)}, 255)
			events = nil
			for i := range uint64(4000) {
				events = append(events, otf2.Event{Time: 200 + i/10, Record: otf2.Metric{Metric: otf2.MetricRef(i), Values: values}})
			}
			events[3000].Record = otf2.ProgramBegin{Arguments: []otf2.StringRef{1, 2}}
		}
		for _, e := range events {
			otf2test.Must(t, out.Write(e))
			e.Time += seed
			want = append(want, otf2.LocatedEvent{Location: location, Event: e})
		}
		otf2test.Must(t, out.Close(), w.SetClockOffsets(location, []otf2.ClockOffset{{Offset: int64(seed)}, {Time: 1, Offset: int64(seed)}}))
	}
	slices.SortStableFunc(want, func(a, b otf2.LocatedEvent) int { return cmp.Compare(a.Time, b.Time) })
	r := w.Finish()
	for _, readAhead := range []int{1, 1 << 20} {
		otf2.SetReadAhead(t, readAhead)
		before, i := openFiles(), 0
		for e, err := range r.Merged() {
			otf2test.Must(t, err)
			if !reflect.DeepEqual(e, want[i]) {
				t.Fatalf("event %d: got %.300s, want %.300s", i, fmt.Sprint(e), fmt.Sprint(want[i]))
			}
			if i++; i%500 == 0 && openFiles() > before+16 {
				t.Fatalf("%d files are open", openFiles()-before)
			}
		}
		wantEqual(t, "events and open files", []int{i, openFiles()}, []int{len(want), before})
	}
	var some []otf2.LocatedEvent
	for e, err := range r.Merged(5, 3, 5) {
		otf2test.Must(t, err)
		some = append(some, e)
	}
	wantEqual(t, "two locations", some, slices.DeleteFunc(want, func(e otf2.LocatedEvent) bool { return e.Location != 3 && e.Location != 5 }))
	for _, err := range r.Merged(3, 99) {
		otf2test.WantError(t, err, "location 99 is undefined")
	}
}

func TestGoroutinesDefineAsTheyWrite(t *testing.T) {
	w := otf2test.New(t)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			var thread otf2.LocationRef
			w.Define(func(d *otf2.Definitions) { thread = d.Locations.Add(otf2.Location{Type: otf2.LocationCPUThread}) })
			out, err := w.Events(thread)
			for i := uint64(0); i < 200 && err == nil; i++ {
				var region otf2.RegionRef
				w.Define(func(d *otf2.Definitions) { region = d.Regions.Intern(otf2.Region{Name: fmt.Sprint(i)}) })
				err = cmp.Or(out.Enter(i, region), out.Leave(i, region))
			}
			if err == nil {
				err = cmp.Or(w.SetClockOffsets(thread, nil), out.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	r := w.Finish()
	for e, err := range r.Merged() {
		otf2test.Must(t, err)
		if enter, ok := e.Record.(otf2.Enter); ok {
			wantEqual(t, "region", r.Regions.At(enter.Region).Name, fmt.Sprint(e.Time))
		}
	}
	found, err := otf2.Inspect(w.Anchor)
	otf2test.Must(t, err)
	wantEqual(t, "findings", found, otf2.Findings{Locations: 8, Events: 8 * 400})
}

func BenchmarkMerged(b *testing.B) {
	const events = 4_000_000
	for _, locations := range []uint64{8, 1000} {
		b.Run(fmt.Sprint("locations=", locations), func(b *testing.B) {
			w := otf2test.New(b)
			for range locations {
				_, out := w.Thread()
				for i := range events / locations {
					_ = out.Enter(i, 0) // Close reports any failure
				}
				otf2test.Must(b, out.Close())
			}
			r := w.Finish()
			for b.Loop() {
				for range r.Merged() {
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*events), "ns/event")
		})
	}
}

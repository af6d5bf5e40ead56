package otf2_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

func wantFiles(t *testing.T, anchor string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(filepath.Dir(anchor))
	otf2test.Must(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	wantEqual(t, "files", got, want)
}

func TestAnEarlierTraceIsNeverTouched(t *testing.T) {
	first, _ := everything(t)
	rival, err := otf2.Create(first.Anchor)
	otf2test.Must(t, err)
	group := rival.LocationGroups.Add(otf2.LocationGroup{Parent: otf2.NoSystemTreeNode, Creator: otf2.NoLocationGroup})
	rival.Locations.Add(otf2.Location{Group: group})
	first.Finish()
	if err := rival.Close(); !errors.Is(err, fs.ErrExist) {
		t.Errorf("the slower of two writers got %v", err)
	}
	if _, err := otf2.Create(first.Anchor); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a later writer got %v", err)
	}
	wantFiles(t, first.Anchor, "traces", "traces.def", "traces.otf2")
	r, err := otf2.Open(first.Anchor)
	otf2test.Must(t, err, otf2.Validate(first.Anchor))
	wantEqual(t, "info", r.Info, first.Info)

	for _, part := range []string{"run", "run.def"} {
		dir := t.TempDir()
		otf2test.Must(t, os.WriteFile(filepath.Join(dir, part), nil, 0o666))
		if _, err := otf2.Create(filepath.Join(dir, "run.otf2")); !errors.Is(err, fs.ErrExist) {
			t.Errorf("beside %s: got %v", part, err)
		}
	}
}

func TestUseAfterTheEnd(t *testing.T) {
	w := otf2test.New(t)
	thread, events := w.Thread()
	otf2test.Must(t, events.Enter(1, 0))
	w.Discard()
	wantFiles(t, w.Anchor)
	_, err := w.Events(thread)
	for _, err := range []error{err, events.Leave(2, 0), w.Close(), w.SetClockOffsets(thread, nil)} {
		otf2test.WantError(t, err, "closed")
	}
	_, err = otf2.Create(filepath.Join(t.TempDir(), "traces"))
	otf2test.WantError(t, err, "NAME.otf2")
}

func TestRefusalsLeaveTheWriterSound(t *testing.T) {
	w := otf2test.New(t)
	thread, events := w.Thread()
	region := w.Region("r")
	attr := otf2.AttributeValue{Attribute: w.Attributes.Intern(otf2.Attribute{Type: otf2.TypeUint64}), Value: otf2.Uint64(1)}
	tooMany := make([]otf2.AttributeValue, 1025)
	for i := range tooMany {
		tooMany[i] = otf2.AttributeValue{Attribute: otf2.AttributeRef(i), Value: otf2.Uint8(0)}
	}
	freed := newIDMap(t, otf2.Dense, 1)
	freed.Free()
	otf2test.Must(t, events.Enter(10, region), w.SetMapping(thread, otf2.MappingRegion, newIDMap(t, otf2.Dense)), w.SetMapping(thread, otf2.MappingString, nil))
	_, undefined := w.Events(9)
	for want, err := range map[string]error{
		"tick 9 is before the previous one at 10": events.Leave(9, region, attr),
		"ID already exists":                       events.Leave(11, region, attr, attr),
		"over 1024 attributes":                    events.Leave(11, region, tooMany...),
		"invalid type 0":                          events.Leave(11, region, attr, otf2.AttributeValue{Attribute: 1}),
		"does not fit":                            events.Leave(11, region, otf2.AttributeValue{Value: otf2.Value{Type: otf2.TypeUint8, Bits: 256}}),
		"0 values":                                events.Metric(11, 0, nil),
		"256 values":                              events.Metric(11, 0, make([]otf2.Value, 256)),
		"invalid type 1":                          events.Metric(11, 0, []otf2.Value{otf2.Uint8(1)}),
		"no record":                               events.Write(otf2.Event{}),
		"location 9 is undefined":                 undefined,
		"mapping of type 3 already":               w.SetMapping(thread, otf2.MappingRegion, newIDMap(t, otf2.Dense, 1)),
		"invalid mapping type":                    w.SetMapping(thread, 99, newIDMap(t, otf2.Dense, 1)),
		"freed":                                   w.SetMapping(thread, otf2.MappingComm, freed),
		"lone clock offset":                       w.SetClockOffsets(thread, []otf2.ClockOffset{{Time: 1}}),
		"must rise":                               w.SetClockOffsets(thread, []otf2.ClockOffset{{Time: 1}, {Time: 1}}),
	} {
		otf2test.WantError(t, err, want)
	}
	otf2test.Must(t, events.Leave(10, region))
	wantEqual(t, "events", otf2test.Events(t, w.Finish(), thread), []otf2.Event{{Time: 10, Record: otf2.Enter{}}, {Time: 10, Record: otf2.Leave{}}})
	otf2test.Check(t, w.Anchor) // they fail on an empty table
}

func TestBadDefinitionsAreNotWritten(t *testing.T) {
	type trace = *otf2test.Trace
	for want, spoil := range map[string]func(trace){
		"no resolution":             func(w trace) { w.Clock.Resolution = 0 },
		"parent 1 is neither":       func(w trace) { w.SystemTree.Add(otf2.SystemTreeNode{Parent: 1}) },
		"creator 5 is neither":      func(w trace) { w.LocationGroups.Add(otf2.LocationGroup{Creator: 5}) },
		"location group 3 is undef": func(w trace) { w.Locations.Add(otf2.Location{Group: 3}) },
		"string 99 is undefined": func(w trace) {
			w.Locations.Add(otf2.Location{Properties: []otf2.Property{{Value: otf2.StringRef(99).Value()}}})
		},
		"invalid type 0":          func(w trace) { w.Locations.Add(otf2.Location{Properties: make([]otf2.Property, 1)}) },
		"region 4 is undefined":   func(w trace) { w.Groups.Add(otf2.Group{Type: otf2.GroupRegions, Members: []uint64{4}}) },
		"rank 0 is not":           func(w trace) { w.Groups.Add(otf2.Group{Type: otf2.GroupCommGroup, Members: []uint64{0}}) },
		"group 0 is undefined":    func(w trace) { w.Comms.Add(otf2.Comm{Parent: otf2.NoComm}) },
		"communicator 0 is undef": func(w trace) { w.RmaWins.Add(otf2.RmaWin{}) },
		"0 members":               func(w trace) { w.Metrics.Add(otf2.MetricClass{}) },
		"not an earlier class":    func(w trace) { w.Metrics.Add(otf2.MetricInstance{}) },
		"neither a MetricClass":   func(w trace) { w.Metrics.Add(nil) },
		"defined twice":           func(w trace) { w.Paradigms = make([]otf2.ParadigmDef, 2) },
		"NUL":                     func(w trace) { w.Region("a\x00b") },
		"not NAMESPACE::NAME":     func(w trace) { w.Properties["lower::case"] = "x" },
		"over the limit":          func(w trace) { w.Properties["A::B"] = strings.Repeat("x", otf2.MaxInfoBytes) },
		"size":                    func(w trace) { w.Region(strings.Repeat("x", 17<<20)) },
		"GroupCommSelf already": func(w trace) {
			w.Groups.Add(otf2.Group{Type: otf2.GroupCommSelf})
			w.Groups.Add(otf2.Group{Type: otf2.GroupCommSelf})
		},
		"definitions of location 0": func(w trace) {
			m, _ := otf2.IDMapFromUint64s(slices.Repeat([]uint64{1 << 62}, 2<<20), false)
			defer m.Free()
			_ = w.SetMapping(0, otf2.MappingLocation, m)
		},
	} {
		t.Run(want, func(t *testing.T) {
			w := otf2test.New(t)
			w.Thread()
			spoil(w)
			otf2test.WantError(t, errors.Unwrap(w.Close()), want)
			w.Discard()
			wantFiles(t, w.Anchor)
		})
	}
	otf2test.WantError(t, otf2test.New(t).Close(), "no locations")
}

func TestASlipInTheDefinitionsCostsNoEvent(t *testing.T) {
	w := otf2test.New(t)
	region := w.Region("a\x00")
	for _, time := range []uint64{0, 100} { // a range of 0 to 0 is a range too
		_, events := w.Thread()
		otf2test.Must(t, events.Enter(time, region), events.Leave(2*time, region))
	}
	w.Properties["app::version"], w.Description, w.Clock = "1", "\x00", otf2.Clock{Resolution: 1}
	otf2test.WantError(t, w.Close(), "NUL")
	w.Regions.Update(region, func(r *otf2.Region) { *r = otf2.Region{Name: "a"} })
	otf2test.WantError(t, w.Close(), "app::version")
	clear(w.Properties)
	otf2test.WantError(t, w.Close(), "NUL")
	w.Description = ""
	otf2test.Must(t, w.Close(), otf2.Validate(w.Anchor))
}

func TestLargeDefinitionsFit(t *testing.T) {
	w := otf2test.New(t)
	thread, _ := w.Thread()
	name := strings.Repeat("x", 1<<20)
	region := w.Region(name)
	w.Properties["A::B"] = name[:otf2.MaxInfoBytes-6]
	m, err := otf2.IDMapFromUint32s(slices.Repeat([]uint32{1 << 31}, 3_000_000), false)
	defer m.Free()
	otf2test.Must(t, err, w.SetMapping(thread, otf2.MappingString, m))
	r := w.Finish()
	local, err := r.LocalDefinitions(thread)
	otf2test.Must(t, err)
	if r.Regions.At(region).Name != name || r.Properties["A::B"] != w.Properties["A::B"] || len(local.Mappings[otf2.MappingString].Pairs) != m.Len() {
		t.Error("something came back short")
	}
}

func TestTheClockGrowsAroundTheEvents(t *testing.T) {
	w := otf2test.New(t)
	w.Clock = otf2.Clock{Resolution: 1000, Offset: 5000, Length: 10, Realtime: time.Unix(100, 0)}
	_, events := w.Thread()
	otf2test.Must(t, events.Enter(3000, 0), events.Leave(9000, 0))
	wantEqual(t, "clock", w.Finish().Clock, otf2.Clock{Resolution: 1000, Offset: 3000, Length: 6000, Realtime: time.Unix(98, 0)})
}

// fillers write about n bytes to one file of an archive.
var fillers = map[string]func(t *testing.T, w *otf2test.Trace, events *otf2.EventWriter, n int){
	"events": func(_ *testing.T, _ *otf2test.Trace, events *otf2.EventWriter, n int) {
		values := slices.Repeat([]otf2.Value{otf2.Int64(-1 << 60)}, 100)
		for range n / 1000 {
			_ = events.Metric(1, 0, values) // a careless caller must still hear of it from Close
		}
	},
	"definitions": func(_ *testing.T, w *otf2test.Trace, _ *otf2.EventWriter, n int) {
		for i := range n / 1000 {
			w.Strings.Add(fmt.Sprintf("%1000d", i))
		}
	},
	"tables": func(t *testing.T, w *otf2test.Trace, _ *otf2.EventWriter, n int) {
		m := newIDMap(t, otf2.Dense, slices.Repeat([]uint64{1 << 62}, n/9/15)...)
		for kind := range otf2.MappingLocationGroup + 1 {
			otf2test.Must(t, w.SetMapping(0, kind, m))
		}
	},
	"anchor": func(_ *testing.T, w *otf2test.Trace, _ *otf2.EventWriter, n int) {
		w.Description = strings.Repeat("x", n)
	},
}

// A limit on file size stands in for a full disk. It binds a whole process, so each case gets its own.
func TestFullDisk(t *testing.T) {
	otf2test.NeedLibrary(t)
	const kib, mib = 1 << 10, 1 << 20
	for _, c := range []struct {
		file        string
		size, limit int
	}{
		{"events", 2 * kib, 0}, {"events", 2 * kib, kib}, {"events", mib, 500 * kib}, {"events", 10 * mib, mib},
		{"events", 10 * mib, 4 * mib}, {"events", 10 * mib, 9 * mib}, {"events", 140 * mib, mib}, // flushed while writing
		{"definitions", 2 * kib, kib}, {"definitions", mib, 300 * kib}, {"definitions", 10 * mib, mib}, {"definitions", 10 * mib, 9 * mib},
		{"tables", 2 * kib, kib}, {"tables", 3 * mib, mib}, {"tables", 10 * mib, mib},
		{"anchor", 2 * kib, kib}, {"anchor", 200 * kib, 100 * kib},
	} {
		t.Run(fmt.Sprintf("%s-%d-%d", c.file, c.size, c.limit), func(t *testing.T) {
			if os.Getenv("OTF2_TEST_CHILD") == "" {
				rerun(t, os.Args[0])
				return
			}
			w := otf2test.New(t)
			_, events := w.Thread()
			var old syscall.Rlimit
			otf2test.Must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &old),
				syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(c.limit), Max: old.Max}))
			fillers[c.file](t, w, events, c.size)
			err := w.Close()
			otf2test.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &old))
			otf2test.WantError(t, err, "too large")
			wantFiles(t, w.Anchor)
		})
	}
}

// rerun runs the current test in a new process, and returns its output.
func rerun(t *testing.T, program string, env ...string) string {
	t.Helper()
	cmd := exec.Command(program, "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	cmd.Env = append(append(os.Environ(), "OTF2_TEST_CHILD=1"), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%.2000s", err, out)
	}
	return string(out)
}

package otf2_test

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

// faulty writes archives that our writer would refuse, through the C API's thin Python wrapper.
// Its arguments are folders, each followed by statements that replace some steps of a sound archive.
const faulty = `
import sys
from _otf2 import *

clock = lambda: GlobalDefWriter_WriteClockProperties(w, 1000, 10, 90, 0)
string = lambda ref: GlobalDefWriter_WriteString(w, ref, "s%d" % ref)
region = lambda ref, name: GlobalDefWriter_WriteRegion(w, ref, name, name, 0, REGION_ROLE_FUNCTION, PARADIGM_USER, REGION_FLAG_NONE, 0, 0, 0)
callpath = lambda ref, parent, region: GlobalDefWriter_WriteCallpath(w, ref, parent, region)
enter = lambda time, region: EvtWriter_Enter(e, None, time, region)
leave = lambda time, region: EvtWriter_Leave(e, None, time, region)
offset = lambda time, by: DefWriter_WriteClockOffset(d, time, by, 0.0)
def table(*ids):
    m = IdMap_Create(ID_MAP_DENSE, 4)
    for pair in enumerate(ids):
        IdMap_AddIdPair(m, *pair)
    DefWriter_WriteMappingTable(d, MAPPING_REGION, m)

for folder, changes in zip(sys.argv[1::2], sys.argv[2::2]):
    steps = dict(head="clock(); string(0); string(1)", regions="region(0, 0); region(1, 1)", local="table(0, 1)",
                 events="enter(20, 0); leave(30, 0)", count=2, kind=LOCATION_TYPE_CPU_THREAD, group=0)
    steps.update(eval("dict(%s)" % changes))
    archive = Archive_Open(folder, "traces", FILEMODE_WRITE, 1 << 18, 1 << 18, SUBSTRATE_POSIX, COMPRESSION_NONE)
    flush = FlushCallbacks(pre_flush=lambda *_: FLUSH, post_flush=None)
    Archive_SetFlushCallbacks(archive, flush, None)
    Archive_SetSerialCollectiveCallbacks(archive)
    Archive_OpenEvtFiles(archive)
    Archive_OpenDefFiles(archive)
    if steps["events"]:
        e = Archive_GetEvtWriter(archive, 7)
        exec(steps["events"])
    if steps["local"]:
        d = Archive_GetDefWriter(archive, 7)
        exec(steps["local"])
    w = Archive_GetGlobalDefWriter(archive)
    exec(steps["head"])
    exec(steps["regions"])
    GlobalDefWriter_WriteLocationGroup(w, 0, 0, LOCATION_GROUP_TYPE_PROCESS, UNDEFINED_SYSTEM_TREE_NODE, UNDEFINED_LOCATION_GROUP)
    GlobalDefWriter_WriteLocation(w, 7, 0, steps["kind"], steps["count"], steps["group"])
    Archive_Close(archive)
`

func TestEachFaultIsFoundAndNamed(t *testing.T) {
	otf2test.NeedLibrary(t)
	cases := []struct{ changes, want string }{
		{``, ""},
		{`count=200002, events="enter(20, 0); EvtWriter_StoreRewindPoint(e, 1); [enter(21, 1) for _ in range(200000)]; EvtWriter_Rewind(e, 1);` +
			`[(enter(22, 1), leave(22, 1)) for _ in range(100000)]; leave(30, 0)"`, ""},
		{`local="offset(20, 30); offset(30, 0)"`, "location 7: event 2, Leave at tick 30: it is before the previous event, at tick 50"},
		{`events=None`, "location 7: stat DIR/traces/7.evt: no such file or directory"},
		{`local="table()"`, "location 7: DIR/traces/7.def: record 1, at byte 18: a mapping table is empty"},
		{`local="offset(5, 0); offset(5, 1)"`, "location 7: DIR/traces/7.def: the clock offset at tick 5 is not after the one at 5"},
		{`head="clock(); string(0); string(1); string(1)"`, "string 1 is defined twice"},
		{`head="clock(); string(0); string(1); clock()"`, "ClockProperties is defined twice"},
		{`regions="region(0, 0); region(2, 1)"`, "region 2 is defined where 1 is due"},
		{`regions="region(0, 9)"`, "region 0: string 9 is undefined"},
		{`regions="region(0, 2); string(2)"`, "region 0: string 2 is used but not yet defined"},
		{`regions="callpath(0, UNDEFINED_CALLPATH, 0); region(0, 0)"`, "call path 0: region 0 is used but not yet defined"},
		{`regions="region(0, 0); callpath(0, UNDEFINED_CALLPATH, 4)"`, "call path 0: region 4 is undefined"},
		{`regions="region(0, 0); callpath(0, 0, 0)"`, "call path 0: its parent 0 is neither an earlier call path nor NoCallpath"},
		{`group=3`, "location 7: location group 3 is undefined\nlocation group 0 has no thread or stream of its own"},
		{`local="table(5)"`, "location 7: event 1, Enter at tick 20: region 5 is undefined (and 1 more like it)"},
		{`count=1, events="EvtWriter_MpiSend(e, None, 20, 0, 3, 0, 0)"`, "location 7: event 1, MpiSend at tick 20: communicator 3 is undefined"},
		{`head="string(0); string(1)"`, "the archive has no clock properties"},
		{`local="table(0); table(0)"`, "location 7: DIR/traces/7.def: a second mapping table has the type Region"},
		{`local=None`, "location 7: stat DIR/traces/7.def: no such file or directory"},
		{`count=3`, "location 7: it has 2 events, not the 3 that its definition counts"},
		{`count=0`, "location 7: it has more events than the 0 that its definition counts: 2"},
		{`events="enter(20, 0); enter(30, 1)"`, `location 7: event 1, Enter at tick 20: region "s0" is entered and never left (and 1 more like it)`},
		{`count=4, events="enter(20, 0); enter(21, 1); leave(22, 0); leave(23, 1)"`, `location 7: event 3, Leave at tick 22: region "s0" is left while "s1" is open`},
		{`kind=LOCATION_TYPE_ACCELERATOR_STREAM`, "location 7 is a stream outside an accelerator group\nlocation group 0 has no thread or stream of its own"},
		{`events="enter(9, 0); leave(100, 0)"`, "location 7: event 1, Enter at tick 9: it is outside the clock's range of 10 to 100"},
		{`count=5, events="leave(101, 1)", head="clock(); string(0); string(0); string(1)"`, `string 0 is defined twice
location 7: event 1, Leave at tick 101: it is outside the clock's range of 10 to 100
location 7: event 1, Leave at tick 101: region "s1" is left but was not entered
location 7: it has 1 events, not the 5 that its definition counts`},
	}
	root, args := t.TempDir(), []string{"-c", faulty}
	for i, c := range cases {
		args = append(args, filepath.Join(root, fmt.Sprint(i)), c.changes)
	}
	otf2test.Python(t, args...)
	for i, c := range cases {
		dir := filepath.Join(root, fmt.Sprint(i))
		found, err := otf2.Inspect(filepath.Join(dir, "traces.otf2"))
		otf2test.Must(t, err)
		var lines []string
		for _, fault := range found.Faults {
			lines = append(lines, strings.ReplaceAll(fault.Error(), dir, "DIR"))
		}
		wantEqual(t, c.changes, strings.Join(lines, "\n"), c.want)
	}
}

func edit(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	content, err := os.ReadFile(path)
	otf2test.Must(t, err, os.WriteFile(path, change(content), 0o666))
}

func TestNewerRecordsAreSkippedAndCounted(t *testing.T) {
	w, events := otf2test.EveryKind(t)
	w.Finish()
	stem := strings.TrimSuffix(w.Anchor, ".otf2")
	const newer = 200 // a kind of record, with a length of 2
	for _, file := range []string{".def", ".marker", "/0.def"} {
		edit(t, stem+file, func(b []byte) []byte { return slices.Insert(b, 18, newer, 2, 7, 7) })
	}
	edit(t, stem+"/0.evt", func(b []byte) []byte {
		b[bytes.Index(b, []byte{11, 1, byte(otf2.MeasurementOff), 5})] = newer
		return b
	})
	edit(t, w.Anchor, func(b []byte) []byte {
		b[38]++   // the number of definitions
		b[10] = 0 // the minor version
		return b
	})
	otf2test.WantError(t, otf2.Validate(w.Anchor), "location 0: 2 records are of kinds that OTF2 3.0, which wrote them, does not have")

	edit(t, w.Anchor, func(b []byte) []byte { return slices.Replace(b, 10, 11, 9) })
	r, err := otf2.Open(w.Anchor)
	otf2test.Must(t, err)
	wantEqual(t, "events", otf2test.Events(t, r, 0), slices.DeleteFunc(slices.Clone(events), func(e otf2.Event) bool {
		return e.Record == otf2.Record(otf2.MeasurementOnOff{Mode: otf2.MeasurementOff})
	}))
	wantEqual(t, "skipped", []uint64{r.SkippedDefinitions, r.SkippedEvents(0)}, []uint64{1, 1})
	found, err := otf2.Inspect(w.Anchor)
	otf2test.Must(t, err)
	wantEqual(t, "findings", found, otf2.Findings{Locations: 2, Events: uint64(len(events)), Skipped: 4})
	otf2test.WantError(t, otf2.Copy(filepath.Join(t.TempDir(), "copy.otf2"), r), "4 of its records are newer")
}

var damageSeed = flag.Uint64("damage-seed", 1, "where TestDamagedFilesAreSurvived strikes")

var parts = []string{".otf2", ".def", ".marker", "/0.def", "/1.def", "/0.evt", "/1.evt"}

// survive reads an archive in every way. Whatever passes as sound must have all its events.
func survive(t *testing.T, anchor string, events uint64, what string) (sound bool) {
	t.Helper()
	found, err := otf2.Inspect(anchor)
	sound = err == nil && len(found.Faults) == 0
	r, err := otf2.Open(anchor)
	var merged uint64
	if err == nil {
		for _, failure := range r.Merged() {
			merged, err = merged+1, cmp.Or(err, failure)
		}
		for location := range r.Locations.All() {
			for _, failure := range r.Transitions(location) {
				err = cmp.Or(err, failure)
			}
		}
	}
	if sound && (err != nil || merged != events || found.Events != events) {
		t.Fatalf("%s: it passes with %d events, and reads as %d and %v; want %d", what, found.Events, merged, err, events)
	}
	return sound
}

// Each cut is tried as it is, and with the end mark put after it, as a cut in the wrong place would have.
func TestCutFilesAreErrors(t *testing.T) {
	w, _ := withLocalDefinitions(t)
	events := w.Finish().Locations.At(0).Events
	rng := rand.New(rand.NewPCG(1, 2))
	for _, part := range parts {
		path := strings.TrimSuffix(w.Anchor, ".otf2") + part
		whole, err := os.ReadFile(path)
		otf2test.Must(t, err)
		for _, size := range append(rng.Perm(len(whole))[:min(len(whole), 60)], 0, len(whole)-1) {
			otf2test.Must(t, os.WriteFile(path, whole[:size], 0o666))
			if what := fmt.Sprint(part, " cut to ", size); survive(t, w.Anchor, events, what) {
				t.Fatalf("%s passes", what)
			}
			otf2test.Must(t, os.WriteFile(path, append(whole[:size:size], 2, 1), 0o666))
			survive(t, w.Anchor, events, fmt.Sprint(part, " ended at ", size))
		}
		otf2test.Must(t, os.WriteFile(path, whole, 0o666))
	}
}

// OTF2 has no checksums, so not all damage can be found. None may crash, hang or lose events.
func TestDamagedFilesAreSurvived(t *testing.T) {
	w, _ := withLocalDefinitions(t)
	w.Properties["A::B"] = "c"
	events := w.Finish().Locations.At(0).Events
	rng := rand.New(rand.NewPCG(*damageSeed, 4))
	for _, part := range parts {
		path := strings.TrimSuffix(w.Anchor, ".otf2") + part
		whole, err := os.ReadFile(path)
		otf2test.Must(t, err)
		for range min(len(whole)*3, 300) {
			damaged, at := slices.Clone(whole), rng.IntN(len(whole))
			for i := at; i < min(at+1+rng.IntN(2)*rng.IntN(8), len(whole)); i++ {
				damaged[i] = []byte{0, 0xff, byte(rng.IntN(9)), byte(rng.Uint32()), whole[i] ^ 1<<rng.IntN(8)}[rng.IntN(5)]
			}
			otf2test.Must(t, os.WriteFile(path, damaged, 0o666))
			survive(t, w.Anchor, events, fmt.Sprint(part, " damaged at ", at))
		}
		otf2test.Must(t, os.WriteFile(path, whole, 0o666))
	}
}

// The headers and ends of later chunks are read only in long files, and by seeking.
func TestDamageBetweenChunksIsSurvived(t *testing.T) {
	const chunk, events = 4 << 20, 3500
	w := otf2test.New(t)
	_, out := w.Thread()
	member := w.MetricMembers.Add(otf2.MetricMember{ValueType: otf2.TypeUint64})
	metric := w.Metrics.Add(otf2.MetricClass{Members: slices.Repeat([]otf2.MetricMemberRef{member}, 255)})
	for i := range uint64(events) {
		otf2test.Must(t, out.Metric(i, metric, slices.Repeat([]otf2.Value{otf2.Uint64(1 << 60)}, 255)))
	}
	if w.Finish(); !survive(t, w.Anchor, events, "whole") {
		t.Fatal(otf2.Validate(w.Anchor))
	}
	path := strings.TrimSuffix(w.Anchor, ".otf2") + "/0.evt"
	for _, at := range []int{0, 1, 2, 10, 17, 18, 27, 28, 30, 36} {
		for _, start := range []int{chunk, 2 * chunk} {
			flip := func(b []byte) []byte {
				b[start+at] ^= 0x85
				return b
			}
			edit(t, path, flip)
			if what := fmt.Sprint("damaged at ", start+at); survive(t, w.Anchor, events, what) {
				t.Errorf("%s, it passes", what)
			}
			edit(t, path, flip)
		}
	}
}

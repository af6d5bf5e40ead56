package otf2_test

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// everything writes each kind of definition and event, and returns the events by location.
func everything(t *testing.T) (*otf2test.Trace, [][]otf2.Event) {
	w := otf2test.New(t)
	w.Info = otf2.Info{Creator: "maker", Description: "all kinds", Machine: "cluster", Properties: map[string]string{"A::B": "x y", "A::C_2::D": "true"}}
	w.Clock = otf2.Clock{Resolution: 1e6, Offset: 100, Length: 900, Realtime: time.Unix(1700000000, 5)}
	w.Paradigms = []otf2.ParadigmDef{{
		Paradigm: otf2.ParadigmCUDA, Name: "CUDA", Class: otf2.ParadigmClassAccelerator,
		Properties: []otf2.ParadigmProperty{{Key: otf2.PropertyRmaOnly, Value: otf2.Uint8(1)}},
	}}
	card := w.SystemTree.Intern(otf2.SystemTreeNode{
		Name: "GPU 0", Class: "CUDA Device", Parent: w.Host, Domains: []otf2.SystemTreeDomain{otf2.DomainAcceleratorDevice},
		Properties: []otf2.Property{{Name: "PCI Bus ID", Value: w.StringValue("0000:3b")}, {Name: "GHz", Value: otf2.Double(1.75)}},
	})
	context := w.LocationGroups.Add(otf2.LocationGroup{
		Name: "Context", Type: otf2.LocationGroupAccelerator, Parent: card, Creator: w.Process,
		Properties: []otf2.Property{{Name: "priority", Value: otf2.Int64(-3)}},
	})
	thread, _ := w.Thread()
	stream, _ := w.Location(otf2.Location{
		Name: "CUDA[0:7]", Type: otf2.LocationAcceleratorStream, Group: context,
		Properties: []otf2.Property{{Name: "CUDA_NULL_STREAM", Value: w.StringValue("yes")}},
	})
	recorder := w.Locations.Add(otf2.Location{Name: "NVML", Type: otf2.LocationMetric, Group: w.Process})
	w.Locations.Add(otf2.Location{Name: "Idle", Type: otf2.LocationCPUThread, Group: w.Process})
	host := w.Region("größe")
	kernel := w.Regions.Intern(otf2.Region{
		Name: "gather", CanonicalName: "_Z6gatherv", Description: "rows", Role: otf2.RoleFunction,
		Paradigm: otf2.ParadigmCUDA, Flags: otf2.RegionFlagPhase, File: "gather.cu", BeginLine: 11, EndLine: 22,
	})
	w.Groups.Add(otf2.Group{Name: "Kernels", Type: otf2.GroupRegions, Members: []uint64{uint64(kernel)}})
	w.Groups.Add(otf2.Group{Type: otf2.GroupCommLocations, Paradigm: otf2.ParadigmCUDA, Members: []uint64{uint64(stream), uint64(thread)}})
	ranks := w.Groups.Add(otf2.Group{Type: otf2.GroupCommGroup, Paradigm: otf2.ParadigmCUDA, Members: []uint64{0, 1}})
	win := w.RmaWins.Add(otf2.RmaWin{Name: "CUDA_WINDOW", Comm: w.Comms.Add(otf2.Comm{Name: "all", Group: ranks, Parent: otf2.NoComm})})
	class := w.Metrics.Intern(otf2.MetricClass{Occurrence: otf2.MetricAsynchronous, Recorder: otf2.RecorderAbstract, Members: []otf2.MetricMemberRef{
		w.MetricMembers.Intern(otf2.MetricMember{Name: "power", Description: "board", Mode: otf2.MetricAbsolutePoint, ValueType: otf2.TypeUint64, Base: otf2.BaseDecimal, Exponent: -3, Unit: "W"}),
		w.MetricMembers.Intern(otf2.MetricMember{Name: "heat", Type: otf2.MetricTypeUser, Mode: otf2.MetricAbsoluteNext, ValueType: otf2.TypeDouble, Unit: "C"}),
	}})
	instance := w.Metrics.Intern(otf2.MetricInstance{Class: class, Recorder: recorder, ScopeType: otf2.ScopeSystemTreeNode, Scope: uint64(card)})
	w.Groups.Add(otf2.Group{Name: "Telemetry", Type: otf2.GroupMetric, Members: []uint64{uint64(class)}})
	var attrs []otf2.AttributeValue
	for i, v := range []otf2.Value{
		otf2.Uint8(200), {Type: otf2.TypeInt16, Bits: math.MaxUint64}, {Type: otf2.TypeFloat, Bits: uint64(math.Float32bits(0.5))},
		otf2.Double(-2.25), w.StringValue("warm-up"), stream.Value(),
	} {
		attrs = append(attrs, otf2.AttributeValue{Attribute: w.Attributes.Intern(otf2.Attribute{Name: fmt.Sprint("a", i), Type: v.Type}), Value: v})
	}
	parameter := func(name string, t otf2.ParameterType) otf2.ParameterRef {
		return w.Parameters.Intern(otf2.Parameter{Name: name, Type: t})
	}
	events := [][]otf2.Event{{
		{Time: 100, Record: otf2.Enter{Region: host}, Attributes: attrs},
		{Time: 100, Record: otf2.ParameterString{Parameter: parameter("matrix", otf2.ParameterTypeString), Value: w.Strings.Intern("road.mtx")}},
		{Time: 101, Record: otf2.ParameterInt{Parameter: parameter("step", otf2.ParameterTypeInt64), Value: -1 << 40}},
		{Time: 102, Record: otf2.ParameterUnsignedInt{Parameter: parameter("nnz", otf2.ParameterTypeUint64), Value: 1 << 63}},
		{Time: 900, Record: otf2.Leave{Region: host}, Attributes: attrs[:1]},
	}, {
		{Time: 200, Record: otf2.RmaGet{Win: win, Remote: 1, Bytes: 1 << 33, Matching: 42}, Attributes: attrs[3:4]},
		{Time: 210, Record: otf2.RmaOpCompleteBlocking{Win: win, Matching: 42}},
		{Time: 300, Record: otf2.Enter{Region: kernel}},
		{Time: 400, Record: otf2.Leave{Region: kernel}},
		{Time: 500, Record: otf2.RmaPut{Win: win, Remote: 1, Bytes: 8, Matching: 43}},
		{Time: 510, Record: otf2.RmaOpCompleteBlocking{Win: win, Matching: 43}},
	}, {
		{Time: 600, Record: otf2.Metric{Metric: instance, Values: []otf2.Value{otf2.Uint64(350000), otf2.Double(61.5)}}, Attributes: attrs[4:5]},
	}, nil}
	for location, list := range events[:3] {
		writer, err := w.Events(otf2.LocationRef(location))
		otf2test.Must(t, err)
		for _, e := range list {
			otf2test.Must(t, writer.Write(e))
		}
	}
	return w, events
}

func wantEqual(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %.2000s\nwant %.2000s", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

// contents returns the exported fields of d, with each table as a map.
func contents(d *otf2.Definitions) map[string]any {
	all := map[string]any{}
	for field, v := range reflect.ValueOf(d).Elem().Fields() {
		if !field.IsExported() {
			continue
		}
		all[field.Name] = v.Interface()
		if each := v.Addr().MethodByName("All"); each.IsValid() {
			defs := map[uint64]any{}
			for ref, def := range each.Call(nil)[0].Seq2() {
				defs[ref.Uint()] = def.Interface()
			}
			all[field.Name] = defs
		}
	}
	return all
}

func TestRoundTrip(t *testing.T) {
	otf2.WithEachCollector(t, func(t *testing.T) {
		w, events := everything(t)
		r := w.Finish()
		wantEqual(t, "info", r.Info, w.Info)
		wantEqual(t, "definitions", contents(&r.Definitions), contents(&w.Definitions))
		for location, want := range events {
			wantEqual(t, "events", otf2test.Events(t, r, otf2.LocationRef(location)), want)
		}
	})
}

func TestOtherReadersSeeWhatWasWritten(t *testing.T) {
	w, _ := everything(t)
	w.Finish()
	t.Setenv("TZ", "UTC")
	var got strings.Builder
	for line := range strings.Lines(otf2test.Print(t, w.Anchor, "-G") + otf2test.Print(t, w.Anchor)) {
		if regexp.MustCompile(`^ *[A-Z_]{4}`).MatchString(line) && !strings.HasPrefix(line, "STRING ") {
			fmt.Fprintln(&got, strings.Join(strings.Fields(line), " "))
		}
	}
	const golden = "testdata/everything.golden"
	if *update {
		otf2test.Must(t, os.WriteFile(golden, []byte(got.String()), 0o666))
	}
	want, err := os.ReadFile(golden)
	otf2test.Must(t, err)
	if got.String() != string(want) {
		t.Errorf("otf2-print shows\n%s\nwant\n%s", &got, want)
	}

	otf2test.Check(t, w.Anchor)
	wantEqual(t, "python3-otf2", otf2test.Python(t, "-c", `
import otf2, sys
with otf2.reader.open(sys.argv[1]) as trace:
    events = [e for _, e in trace.events]
    print(len(events), [getattr(v, "name", v) for v in events[0].attributes.values()], events[3].value, events[4].bytes, events[10].values)
`, w.Anchor), "12 [200, -1, 0.5, -2.25, 'warm-up', 'CUDA[0:7]'] 9223372036854775808 8589934592 [350000, 61.5]\n")
}

// randomEvents includes the largest event there can be, at all places in a batch.
func randomEvents(seed uint64, n int) (events []otf2.Event) {
	rng := rand.New(rand.NewPCG(seed, 0))
	var now uint64
	for range n {
		now += rng.Uint64N(3)
		attrs, values := rng.IntN(8)/3, 1+rng.IntN(3)
		if rng.IntN(200) == 0 {
			attrs, values = 1024, 255
		}
		metric := otf2.Metric{Metric: otf2.MetricRef(rng.Uint32())}
		for range values {
			metric.Values = append(metric.Values, otf2.Int64(rng.Int64()))
		}
		e := otf2.Event{Time: now, Record: []otf2.Record{
			otf2.Enter{Region: otf2.RegionRef(rng.Uint32())}, otf2.Leave{Region: otf2.RegionRef(rng.Uint32())}, metric,
			otf2.RmaPut{Win: otf2.RmaWinRef(rng.Uint32()), Remote: rng.Uint32(), Bytes: rng.Uint64(), Matching: rng.Uint64()},
		}[rng.IntN(4)]}
		for i := range attrs {
			e.Attributes = append(e.Attributes, otf2.AttributeValue{Attribute: otf2.AttributeRef(i), Value: otf2.Uint64(rng.Uint64())})
		}
		events = append(events, e)
	}
	return events
}

func TestRandomEventsFromSeveralGoroutines(t *testing.T) {
	w := otf2test.New(t)
	var wg sync.WaitGroup
	var all [][]otf2.Event
	for seed, n := range []int{1, 2047, 2048, 2049, 20_000} {
		events := randomEvents(uint64(seed), n)
		all = append(all, events)
		_, writer := w.Thread()
		wg.Go(func() {
			for _, e := range events {
				if err := writer.Write(e); err != nil {
					t.Error(err)
				}
			}
			if err := writer.Close(); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	r := w.Finish()
	otf2.WithEachCollector(t, func(t *testing.T) {
		for location, events := range all {
			t.Run(fmt.Sprint(location), func(t *testing.T) {
				t.Parallel()
				wantEqual(t, "events", otf2test.Events(t, r, otf2.LocationRef(location)), events)
				var got, want []otf2.Transition
				for _, e := range events {
					switch record := e.Record.(type) {
					case otf2.Enter:
						want = append(want, otf2.Transition{Time: e.Time, Region: record.Region})
					case otf2.Leave:
						want = append(want, otf2.Transition{Time: e.Time, Region: record.Region, Leave: true})
					}
				}
				for batch, err := range r.Transitions(otf2.LocationRef(location)) {
					otf2test.Must(t, err)
					got = append(got, batch...)
				}
				wantEqual(t, "transitions", got, want)
			})
		}
	})
}

func TestMappingsAndClockOffsetsAreApplied(t *testing.T) {
	for _, mode := range []otf2.IDMapMode{otf2.Dense, otf2.Sparse} {
		w := otf2test.New(t)
		a, b := w.Region("a"), w.Region("b")
		thread, events := w.Thread()
		swap := newIDMap(t, mode, 1, 0)
		offsets := []otf2.ClockOffset{{Time: 100, Offset: -50, Deviation: 0.5}, {Time: 200, Offset: 50, Deviation: 1.5}}
		otf2test.Must(t, w.SetMapping(thread, otf2.MappingRegion, swap), w.SetClockOffsets(thread, offsets),
			events.Enter(90, a), events.Leave(300, a))
		swap.Free()
		r := w.Finish()
		for range 2 { // libotf2 refuses to read a table twice
			wantEqual(t, "events", otf2test.Events(t, r, thread), []otf2.Event{{Time: 30, Record: otf2.Enter{Region: b}}, {Time: 450, Record: otf2.Leave{Region: b}}})
			local, err := r.LocalDefinitions(thread)
			otf2test.Must(t, err)
			wantEqual(t, "local definitions", local, otf2.LocalDefinitions{
				Mappings:     map[otf2.MappingType]otf2.Mapping{otf2.MappingRegion: {Mode: mode, Pairs: []otf2.IDPair{{Local: 0, Global: 1}, {Local: 1, Global: 0}}}},
				ClockOffsets: offsets,
			})
		}
		wantEqual(t, "clock", r.Clock, otf2.Clock{Resolution: 1e9, Offset: 30, Length: 420})
		otf2test.Check(t, w.Anchor)
	}
}

func TestInterning(t *testing.T) {
	var d otf2.Definitions
	group := func(members ...uint64) otf2.GroupRef { return d.Groups.Intern(otf2.Group{Name: "g", Members: members}) }
	refs := []otf2.GroupRef{group(1, 2), group(12), group(1, 2), group(), group([]uint64{}...), d.Groups.Add(otf2.Group{Name: "g"})}
	d.Groups.Update(0, func(g *otf2.Group) { g.Members = []uint64{7} })
	refs = append(refs, group(7), group(1, 2))
	if want := []otf2.GroupRef{0, 1, 0, 2, 2, 3, 0, 4}; !slices.Equal(refs, want) {
		t.Errorf("got %v, want %v", refs, want)
	}
}

func TestHotCallsDoNotAllocate(t *testing.T) {
	_, events := otf2test.New(t).Thread()
	m := newIDMap(t, otf2.Sparse, 4, 5)
	wantEqual(t, "allocations", testing.AllocsPerRun(1000, func() {
		_ = events.Enter(1, 0, otf2.AttributeValue{Value: otf2.Uint64(1)})
		m.Lookup(9)
	}), 0.0)
}

func BenchmarkEvents(b *testing.B) {
	const n = 1_000_000
	write := func(b *testing.B) *otf2.Reader {
		w := otf2test.New(b)
		_, events := w.Thread()
		for i := range uint64(n / 2) {
			if err := cmp.Or(events.Enter(2*i, 300), events.Leave(2*i+1, 300)); err != nil {
				b.Fatal(err)
			}
		}
		return w.Finish()
	}
	r := write(b)
	for name, pass := range map[string]func(*testing.B){
		"write": func(b *testing.B) { write(b) },
		"read": func(*testing.B) {
			for range r.Events(0) {
			}
		},
		"transitions": func(*testing.B) {
			for range r.Transitions(0) {
			}
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				pass(b)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/event")
		})
	}
}

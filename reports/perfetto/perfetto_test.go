package perfetto

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

func convert(t *testing.T, anchor string) loaded {
	t.Helper()
	var file bytes.Buffer
	otf2test.Must(t, Write(&file, anchor))
	return load(t, file.Bytes())
}

func want(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// A program is a trace whose last process has a thread and two streams.
type program struct {
	*otf2test.Trace
	t                     testing.TB
	thread, first, second *otf2.EventWriter
}

func newProgram(t testing.TB, creator string) *program {
	p := &program{Trace: otf2test.New(t), t: t}
	p.Creator = creator
	p.addLocations()
	return p
}

func (p *program) addLocations() {
	context := p.LocationGroups.Add(otf2.LocationGroup{Name: "Context", Type: otf2.LocationGroupAccelerator, Parent: p.Host, Creator: p.Process})
	_, p.thread = p.Thread()
	_, p.first = p.Location(otf2.Location{Name: "First", Type: otf2.LocationAcceleratorStream, Group: context})
	_, p.second = p.Location(otf2.Location{Name: "Second", Type: otf2.LocationAcceleratorStream, Group: context})
}

func (p *program) span(w *otf2.EventWriter, name string, start, end, site uint64) {
	region, parameter := p.Region(name), p.Parameters.Intern(otf2.Parameter{Name: layout.ParamOperation, Type: otf2.ParameterTypeUint64})
	otf2test.Must(p.t, w.Enter(1000+start, region), w.ParameterUnsignedInt(1000+start, parameter, site), w.Leave(1000+end, region))
}

func TestOperationsLeadThroughTheirLaunches(t *testing.T) {
	p := newProgram(t, "sparsetrace profile")
	p.span(p.thread, "gather", 0, 50, 7)
	p.span(p.first, "scan", 10, 20, 7)
	p.span(p.second, "emit", 30, 40, 7)
	member := p.MetricMembers.Intern(otf2.MetricMember{Name: "power", Unit: "mW", ValueType: otf2.TypeUint64, Mode: otf2.MetricAbsolutePoint})
	power := p.Metrics.Intern(otf2.MetricClass{Members: []otf2.MetricMemberRef{member}, Occurrence: otf2.MetricAsynchronous})
	otf2test.Must(t, p.thread.Metric(1060, power, []otf2.Value{otf2.Uint64(350)}))
	// A run that was merged in has the same ids.
	p.Process = p.LocationGroups.Add(otf2.LocationGroup{Name: "Other", Type: otf2.LocationGroupProcess, Parent: p.Host, Creator: otf2.NoLocationGroup})
	p.addLocations()
	p.span(p.thread, "gather", 100, 150, 7)
	p.span(p.first, "scan", 110, 120, 7)
	p.Finish()

	l := convert(t, p.Anchor)
	want(t, l.slices,
		"Process/First: scan@10-20 callsite id=7", "Process/Second: emit@30-40 callsite id=7", "Process/Thread: gather@0-50 callsite id=7",
		"Other/First: scan@110-120 callsite id=7", "Other/Thread: gather@100-150 callsite id=7")
	want(t, l.flows, "gather@0 -> scan@10", "scan@10 -> emit@30", "gather@100 -> scan@110")
	want(t, l.readings, "Process/power, Thread in mW: 350@60")
}

func TestCallSitesAreLinkedOnlyWhereTheOrderIsSure(t *testing.T) {
	p := newProgram(t, "Score-P")
	for i, site := range []uint64{1, 1, 2, 2, 3, 3} {
		p.span(p.thread, "launch", uint64(i), uint64(i+1), site)
	}
	p.span(p.first, "in order", 10, 20, 1)
	p.span(p.first, "in order", 20, 30, 1)
	p.span(p.first, "on two streams", 40, 50, 2)
	p.span(p.second, "on two streams", 30, 40, 2)
	p.span(p.first, "one was lost", 50, 60, 3)
	p.Finish()
	want(t, convert(t, p.Anchor).flows, "launch@0 -> in order@10", "launch@1 -> in order@20")
}

func TestSamples(t *testing.T) {
	for name, anchor := range otf2test.Samples(t, "../../../shared/data/otf2") {
		t.Run(name, func(t *testing.T) {
			l, printed := convert(t, anchor), otf2test.Print(t, anchor)
			count := func(record string) int { return strings.Count(printed, "\n"+record+" ") }
			if want := count("ENTER") + count("RMA_GET") + count("RMA_PUT"); len(l.slices) != want {
				t.Errorf("%d slices, want %d", len(l.slices), want)
			}
			if name == "scorep9-hip-mi300" && (len(l.flows) != 2 || !strings.HasPrefix(l.flows[0], "hipLaunchKernel@") || len(l.readings) != count("METRIC")) {
				t.Errorf("%d readings, and the flows %q", len(l.readings), l.flows)
			}
		})
	}
}

func launches(t testing.TB, n uint64) string {
	p := newProgram(t, "sparsetrace profile")
	for i := range n {
		p.span(p.thread, "gather", 10*i, 10*i+9, i+1)
		p.span(p.first, "scan", 10*i+2, 10*i+7, i+1)
	}
	p.Finish()
	return p.Anchor
}

func TestAFailedWriteIsReported(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	for _, n := range []uint64{1, 10_000} {
		if err := Write(w, launches(t, n)); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%d launches: %v", n, err)
		}
	}
}

func BenchmarkMillionEvents(b *testing.B) {
	anchor := launches(b, 1_000_000/6)
	for b.Loop() {
		otf2test.Must(b, Write(io.Discard, anchor))
	}
}

package otf2_test

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

// printed returns the start of what otf2-print shows for a record, after location and time.
func printed(r *otf2.Reader, record otf2.Record) (kind, fields string) {
	named := func(label, name string, ref any) string { return fmt.Sprintf(`%s: "%s" <%d>`, label, name, ref) }
	parameter := func(ref otf2.ParameterRef) string { return named("Parameter", r.Parameters.At(ref).Name, ref) }
	window := func(ref otf2.RmaWinRef) string { return named("Window", r.RmaWins.At(ref).Name, ref) }
	transfer := func(e otf2.RmaPut) string {
		return fmt.Sprintf("%s, Remote: %d, Bytes: %d, Matching: %d", window(e.Win), e.Remote, e.Bytes, e.Matching)
	}
	switch e := record.(type) {
	case otf2.Enter:
		return "ENTER", named("Region", r.Regions.At(e.Region).Name, e.Region)
	case otf2.Leave:
		return "LEAVE", named("Region", r.Regions.At(e.Region).Name, e.Region)
	case otf2.ParameterString:
		return "PARAMETER_STRING", parameter(e.Parameter) + ", " + named("Value", r.Strings.At(e.Value), e.Value)
	case otf2.ParameterInt:
		return "PARAMETER_INT64", fmt.Sprint(parameter(e.Parameter), ", Value: ", e.Value)
	case otf2.ParameterUnsignedInt:
		return "PARAMETER_UINT64", fmt.Sprint(parameter(e.Parameter), ", Value: ", e.Value)
	case otf2.RmaPut:
		return "RMA_PUT", transfer(e)
	case otf2.RmaGet:
		return "RMA_GET", transfer(otf2.RmaPut(e))
	case otf2.RmaOpCompleteBlocking:
		return "RMA_OP_COMPLETE_BLOCKING", fmt.Sprint(window(e.Win), ", Matching: ", e.Matching)
	case otf2.Metric:
		fields = fmt.Sprint("Metric: ", e.Metric)
		for _, v := range e.Values {
			if v.Type == otf2.TypeDouble {
				fields += fmt.Sprintf(" %.6g", v.Float())
			} else {
				fields += fmt.Sprintf(" %d", v.Bits)
			}
		}
	}
	return "METRIC", fields
}

var (
	knownKinds  = strings.Fields("ENTER LEAVE METRIC PARAMETER_STRING PARAMETER_INT64 PARAMETER_UINT64 RMA_PUT RMA_GET RMA_OP_COMPLETE_BLOCKING")
	rankName    = regexp.MustCompile(` \(".*>\), Bytes`)
	metricValue = regexp.MustCompile(`(, \d+ Values?:|,) \(".*?; \w+; (.*?)\)`)
)

// listing returns otf2-print's events by location, and how many are of other kinds.
func listing(t *testing.T, anchor string) (lines map[otf2.LocationRef][]string, others map[otf2.LocationRef]uint64) {
	lines, others = map[otf2.LocationRef][]string{}, map[otf2.LocationRef]uint64{}
	var last *string
	for line := range strings.Lines(otf2test.Print(t, anchor)) {
		words := strings.Fields(line)
		if len(words) < 3 {
			continue
		}
		id, err := strconv.ParseUint(words[1], 10, 64)
		location, text := otf2.LocationRef(id), strings.Join(words, " ")
		switch {
		case words[0] == "ADDITIONAL" && last != nil:
			*last += fmt.Sprint(" +", strings.Count(line, `("`))
		case err != nil:
		case !slices.Contains(knownKinds, words[0]):
			others[location]++
			last = nil
		default:
			if words[0] == "METRIC" {
				text = metricValue.ReplaceAllString(text, " $2")
			} else if strings.HasPrefix(words[0], "RMA") {
				text = rankName.ReplaceAllString(text, ", Bytes")
			}
			lines[location] = append(lines[location], text)
			last = &lines[location][len(lines[location])-1]
		}
	}
	return lines, others
}

func TestScorePArchivesReadAsOtf2PrintShowsThem(t *testing.T) {
	for name, anchor := range otf2test.Samples(t, "../../shared/data/otf2") {
		t.Run(name, func(t *testing.T) {
			want, others := listing(t, anchor)
			otf2.WithEachCollector(t, func(t *testing.T) {
				r, err := otf2.Open(anchor)
				otf2test.Must(t, err)
				for location := range r.Locations.All() {
					events := otf2test.Events(t, r, location)
					if len(events) != len(want[location]) || r.SkippedEvents(location) != others[location] {
						t.Fatalf("location %d: read %d and skipped %d, want %d and %d",
							location, len(events), r.SkippedEvents(location), len(want[location]), others[location])
					}
					for i, e := range events {
						kind, fields := printed(r, e.Record)
						got := fmt.Sprint(kind, " ", location, " ", e.Time, " ", fields)
						if n := len(e.Attributes); n > 0 {
							got += fmt.Sprint(" +", n)
						}
						if got != want[location][i] {
							t.Fatalf("\n got %s\nwant %s", got, want[location][i])
						}
					}
				}
			})
			if err := otf2.Validate(anchor); name == "scorep3-stencil-32" {
				otf2test.WantError(t, err, `"TRACER_Loop" is left while`) // its hand-placed regions overlap
			} else {
				otf2test.Must(t, err)
			}
		})
	}
}

// Samplers write calling contexts, which libotf2 can present as Enter and Leave.
func TestCallingContextsReadAsSpans(t *testing.T) {
	otf2test.NeedLibrary(t)
	dir := t.TempDir()
	otf2test.Python(t, "-c", `
import otf2, sys
with otf2.writer.open(sys.argv[1]) as trace:
    defs = trace.definitions
    group = defs.location_group("p", system_tree_parent=defs.system_tree_node("n"))
    defs.region("unused")
    context = defs.calling_context(defs.region("f"), None, None)
    events = trace.event_writer("t", group=group)
    events.calling_context_enter(1, context, 2)
    events.calling_context_leave(5, context)
`, dir)
	r, err := otf2.Open(filepath.Join(dir, "traces.otf2"))
	otf2test.Must(t, err)
	wantEqual(t, "events", otf2test.Events(t, r, 0), []otf2.Event{{Time: 1, Record: otf2.Enter{Region: 1}}, {Time: 5, Record: otf2.Leave{Region: 1}}})
	wantEqual(t, "skipped definitions", r.SkippedDefinitions, uint64(1))
}

// readAll returns the first error of each way to read an archive.
func readAll(anchor string) (viaEvents, viaTransitions error) {
	r, err := otf2.Open(anchor)
	if err != nil {
		return err, err
	}
	for location := range r.Locations.All() {
		for _, err := range r.Events(location) {
			viaEvents = cmp.Or(viaEvents, err)
		}
		for _, err := range r.Transitions(location) {
			viaTransitions = cmp.Or(viaTransitions, err)
		}
	}
	return viaEvents, viaTransitions
}

func wantUnreadable(t *testing.T, anchor, what string) {
	t.Helper()
	if a, b := readAll(anchor); a == nil || b == nil {
		t.Fatalf("%s: got errors %v and %v", what, a, b)
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	w, _ := everything(t)
	otf2test.Must(t, w.SetMapping(0, otf2.MappingRegion, newIDMap(t, otf2.Dense, 0, 1)))
	w.Finish()
	for _, file := range []string{".otf2", ".def", "/0.def", "/0.evt", "/3.evt"} {
		path := strings.TrimSuffix(w.Anchor, ".otf2") + file
		whole, err := os.ReadFile(path)
		otf2test.Must(t, err)
		for size := len(whole) - 1; size >= 0; size-- {
			otf2test.Must(t, os.Truncate(path, int64(size)))
			wantUnreadable(t, w.Anchor, fmt.Sprint(file, " cut to ", size))
		}
		otf2test.Must(t, os.Remove(path))
		wantUnreadable(t, w.Anchor, file+" missing")
		otf2test.Must(t, os.WriteFile(path, whole, 0o666))
	}
}

// A cut can fall just after bytes that look like the end mark, as they do all through this file.
func TestTruncationAtAFalseEndMark(t *testing.T) {
	w := otf2test.New(t)
	_, events := w.Thread()
	for i := range uint64(800_000) {
		otf2test.Must(t, events.Enter(1000+i, 0x0102))
	}
	w.Finish()
	path := filepath.Join(filepath.Dir(w.Anchor), "traces", "0.evt")
	whole, err := os.ReadFile(path)
	otf2test.Must(t, err)
	for _, near := range []int{len(whole) - 2, 9 << 20, 8<<20 + 40, 8 << 20, 5 << 20, 100} {
		size := bytes.LastIndex(whole[:near], []byte{2, 1}) + 2
		otf2test.Must(t, os.Truncate(path, int64(size)))
		wantUnreadable(t, w.Anchor, fmt.Sprint("cut to ", size))
	}
}

func TestLeavingALoopEarlyClosesItsFiles(t *testing.T) {
	w, _ := everything(t)
	r := w.Finish()
	before, _ := os.ReadDir("/proc/self/fd")
	for range 20 {
		for range r.Events(0) {
			break
		}
		for range r.Transitions(1) {
			break
		}
	}
	after, _ := os.ReadDir("/proc/self/fd")
	wantEqual(t, "open files", len(after), len(before))
}

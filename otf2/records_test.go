package otf2_test

import (
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

const samplesDir = "../../shared/data/otf2"

// kindOf names a record as the C API does, in capitals.
func kindOf(record any) string {
	return strings.ToUpper(strings.TrimSuffix(reflect.TypeOf(record).Name(), "Record"))
}

// leaves returns the numbers and texts in v, in the order of its fields.
func leaves(v any) (all []any) {
	switch r := reflect.ValueOf(v); {
	case r.Type() == reflect.TypeFor[otf2.Value]():
		return []any{v.(otf2.Value).Type, number(v.(otf2.Value))}
	case r.Kind() == reflect.Struct:
		for _, field := range r.Fields() {
			all = append(all, leaves(field.Interface())...)
		}
	case r.Kind() == reflect.Slice:
		for _, element := range r.Seq2() {
			all = append(all, leaves(element.Interface())...)
		}
	default:
		return []any{v}
	}
	return all
}

func number(v otf2.Value) any {
	switch {
	case v.Type == otf2.TypeFloat || v.Type == otf2.TypeDouble:
		return v.Float()
	case otf2.TypeInt8 <= v.Type && v.Type <= otf2.TypeInt64:
		return int64(v.Bits)
	}
	return v.Bits
}

func TestEveryKindRoundTrips(t *testing.T) {
	otf2.WithEachCollector(t, func(t *testing.T) {
		w, events := otf2test.EveryKind(t)
		r := w.Finish()
		markers, err := r.Markers()
		otf2test.Must(t, err, otf2.Validate(w.Anchor))
		wantEqual(t, "definitions", contents(&r.Definitions), contents(&w.Definitions))
		wantEqual(t, "events", otf2test.Events(t, r, 0), events)
		wantEqual(t, "markers", markers, w.Markers)

		kinds := map[reflect.Type]bool{}
		for _, e := range events {
			kinds[reflect.TypeOf(e.Record)] = true
		}
		for _, record := range otf2.Records(&r.Definitions) {
			kinds[reflect.TypeOf(record)] = true
		}
		wantEqual(t, "kinds", len(kinds), otf2.RecordKinds)
	})
}

func TestMarkersAsOtf2MarkerShowsThem(t *testing.T) {
	w, _ := otf2test.EveryKind(t)
	r := w.Finish()
	_, err := exec.LookPath("otf2-marker")
	otf2test.Missing(t, "otf2-tools", err)
	out, err := exec.Command("otf2-marker", w.Anchor).Output()
	otf2test.Must(t, err, exec.Command("otf2-marker", "--add", "tuning", "note", "1099511627780+3", "COMM:2", "added", w.Anchor).Run())
	wantEqual(t, "otf2-marker", strings.Join(strings.Fields(string(out)), " "),
		`MARKER_DEF Group: "tuning", Category: "note", Severity: LOW MARKER Time: 1099511627778, Duration 7, Scope: GLOBAL, Text: "warm" `+
			`MARKER_DEF Group: "tuning", Category: "warning", Severity: HIGH MARKER Time: 1099511627785, Duration 5, Scope: LOCATION:1, Text: "idle"`)
	markers, err := r.Markers()
	otf2test.Must(t, err)
	if added := (otf2.Marker{Time: 1<<40 + 4, Duration: 3, ScopeType: otf2.MarkerScopeComm, Scope: 2, Text: "added"}); !slices.Contains(markers.List, added) {
		t.Errorf("no %v in %v", added, markers.List)
	}
}

// printedKinds are those that otf2-print names otherwise than the C API.
var printedKinds = map[string]string{"PARAMETERINT64": "PARAMETERINT", "PARAMETERUINT64": "PARAMETERUNSIGNEDINT", "IOCHANGEFLAGS": "IOCHANGESTATUSFLAGS"}

// simplifications leave of a line of otf2-print the values of its record.
var simplifications = []struct {
	from *regexp.Regexp
	to   string
}{
	{regexp.MustCompile(`(?:"[^"]*"|INVALID) <(\d+)>`), "<$1>"},
	{regexp.MustCompile(`BOOLEAN, Value: TRUE`), "UINT8 1"},
	{regexp.MustCompile(`(\d) \(<\d+>\)`), "$1"}, // the location of a rank
	{regexp.MustCompile(`\d+ (Member|Value|Argument|Dimension|Propert)[a-z]*:?|ADDITIONAL ATTRIBUTES:|Aka\.`), ""},
	{regexp.MustCompile(`(#|I/O|[A-Za-z][a-z])[A-Za-z. ]*:|[<>(),;+]`), " "},
}

var flagSet = regexp.MustCompile(`\{.*?\}`)

func printedValues(text string) []string {
	text = flagSet.ReplaceAllStringFunc(text, strings.NewReplacer("{", "", "}", "", ", ", "|").Replace)
	for _, s := range simplifications {
		text = s.from.ReplaceAllString(text, s.to)
	}
	return strings.Fields(strings.ReplaceAll(text, "_", ""))
}

// shows reports whether otf2-print may show a value as word.
func shows(word string, value any) bool {
	v := reflect.ValueOf(value)
	if name, ok := value.(fmt.Stringer); ok && strings.EqualFold(name.String(), strings.Replace(word, "2", "TO", 1)) || strings.EqualFold(fmt.Sprint(value), word) {
		return true
	}
	switch {
	case v.CanFloat():
		return word == fmt.Sprintf("%.6g", value)
	case word == "UNDEFINED" || word == "NONE":
		return value == any(int64(math.MinInt64)) || v.CanUint() && v.Uint() == 1<<v.Type().Bits()-1
	}
	return word == fmt.Sprintf("%d", value)
}

// inPrintedOrder returns the values of a record as otf2-print lists them.
func inPrintedOrder(r *otf2.Reader, record any) []any {
	v := leaves(record)
	switch kindOf(record) {
	case "PARADIGM":
		return slices.Insert(v, 0, v[0])
	case "RMACOLLECTIVEEND":
		v[1], v[2] = v[2], v[1]
	case "METRICCLASS":
		return slices.Concat(v[:1], v[len(v)-2:], v[1:len(v)-2])
	case "METRIC":
		class, _ := r.MetricClassOf(v[0].(otf2.MetricRef))
		for i, member := range class.Members {
			v = slices.Insert(v, 1+3*i, any(member))
		}
	}
	return v
}

var printedRecord = regexp.MustCompile(`(?m)^([A-Z_0-9]{4,}) +(.*(?:\n +ADDITIONAL.*)?)`)

// wantPrinted compares each record that otf2-print lists with what next returns for it.
func wantPrinted(t *testing.T, listing string, count int, next func(i int) (record any, values []any)) {
	t.Helper()
	lines := printedRecord.FindAllStringSubmatch(listing, -1)
	if len(lines) != count {
		t.Fatalf("read %d records, and otf2-print shows %d", count, len(lines))
	}
	for i, line := range lines {
		record, values := next(i)
		kind := strings.ReplaceAll(line[1], "_", "")
		same := kindOf(record) == kind || kindOf(record) == printedKinds[kind]
		if kind == "STRING" {
			id, text, _ := strings.Cut(line[2], "  ")
			same = same && id == fmt.Sprint(values[0]) && text == fmt.Sprintf(`"%s"`, values[1])
		} else {
			same = same && slices.EqualFunc(printedValues(line[2]), values, shows)
		}
		if !same {
			t.Fatalf("record %d: read %T%+v, and otf2-print shows\n%s", i, record, values, line[0])
		}
	}
}

func wantAsPrinted(t *testing.T, anchor string) {
	r, err := otf2.Open(anchor)
	otf2test.Must(t, err)
	records := otf2.Records(&r.Definitions)
	t.Setenv("TZ", "UTC")
	listing := strings.Replace(otf2test.Print(t, anchor, "-G"), "Date: "+r.Clock.Realtime.UTC().Format("2006-01-02 15:04:05.000000000 -0700"), fmt.Sprint("Date: ", r.Clock.Realtime.UnixNano()), 1)
	wantPrinted(t, listing, len(records), func(i int) (any, []any) { return records[i], inPrintedOrder(r, records[i]) })

	var events []otf2.LocatedEvent
	for e, err := range r.Merged() {
		otf2test.Must(t, err)
		events = append(events, e)
	}
	wantPrinted(t, otf2test.Print(t, anchor), len(events), func(i int) (any, []any) {
		e := events[i]
		return e.Record, slices.Concat([]any{e.Location, e.Time}, inPrintedOrder(r, e.Record), leaves(e.Attributes))
	})

	var tables []string
	for location := range r.Locations.All() {
		local, err := r.LocalDefinitions(location)
		otf2test.Must(t, err)
		for kind, m := range local.Mappings {
			var entries []string
			for _, p := range m.Pairs {
				entries = append(entries, fmt.Sprintf([]string{"%[2]d", "%d=>%d"}[m.Mode], p.Local, p.Global))
			}
			tables = append(tables, fmt.Sprintf("MAPPINGTABLE %d Type: %s, "+[]string{"[%s]", "{%s}"}[m.Mode], location, strings.ToUpper(kind.String()), strings.Join(entries, ",")))
		}
		for _, o := range local.ClockOffsets {
			tables = append(tables, fmt.Sprintf("CLOCKOFFSET %d Time: %d, Offset: %+d, StdDev: %.6g", location, o.Time, o.Offset, o.Deviation))
		}
	}
	var printed []string
	for _, line := range printedRecord.FindAllString(otf2test.Print(t, anchor, "-M", "-C"), -1) {
		printed = append(printed, strings.Join(strings.Fields(strings.ReplaceAll(line, "_", "")), " "))
	}
	wantEqual(t, "local definitions", slices.Sorted(slices.Values(tables)), slices.Sorted(slices.Values(printed)))
}

// anchorFacts are what a new archive has of its own, and the properties, which are compared apart: their order is not kept.
var anchorFacts = regexp.MustCompile(`(?m)^(Version|Chunk size|Trace identifier|Number of properties|Property (name|value)) .*\n`)

func wantSameCopy(t *testing.T, anchor string) {
	r, err := otf2.Open(anchor)
	otf2test.Must(t, err)
	twin := filepath.Join(t.TempDir(), "copy.otf2")
	otf2test.Must(t, otf2.Copy(twin, r))
	listing := func(anchor string) []string {
		return strings.Split(anchorFacts.ReplaceAllString(otf2test.Print(t, anchor, "-A", "-M", "-C"), ""), "\n")
	}
	got, want := listing(twin), listing(anchor)
	for i := range want {
		if i >= len(got) || got[i] != want[i] || len(got) > len(want) {
			t.Fatalf("the copy prints\n%s\nand the original\n%s", got[min(i, len(got)-1)], want[i])
		}
	}
	copied, err := otf2.Open(twin)
	otf2test.Must(t, err)
	wantEqual(t, "info", copied.Info, r.Info)
	original, err := otf2.Inspect(anchor)
	otf2test.Must(t, err)
	found, err := otf2.Inspect(twin)
	otf2test.Must(t, err)
	wantEqual(t, "faults", fmt.Sprint(found.Faults), fmt.Sprint(original.Faults))
	before, _ := r.Markers()
	after, _ := copied.Markers()
	wantEqual(t, "markers", after, before)
}

// withLocalDefinitions gives location 1 of EveryKind a table of each type, clock offsets, and every kind that can be local.
func withLocalDefinitions(t *testing.T) (*otf2test.Trace, otf2.LocalDefinitions) {
	w, _ := otf2test.EveryKind(t)
	others := w.Clone()
	others.Clock, others.Paradigms, others.IOParadigms = otf2.Clock{}, nil, otf2.Table[otf2.IOParadigmRef, otf2.IOParadigm]{}
	local := otf2.LocalDefinitions{
		Mappings:     map[otf2.MappingType]otf2.Mapping{},
		ClockOffsets: []otf2.ClockOffset{{Time: 1, Offset: -5, Deviation: 0.25}, {Time: 1 << 50, Offset: 1 << 33, Deviation: 1.5}},
		Others:       &others,
	}
	for kind := range otf2.MappingLocationGroup + 1 {
		mode := otf2.IDMapMode(kind % 2)
		local.Mappings[kind] = otf2.Mapping{Mode: mode, Pairs: []otf2.IDPair{{Local: 0, Global: 1}, {Local: 1 + 7*uint64(mode), Global: 0}}}
	}
	otf2test.Must(t, w.SetLocalDefinitions(1, local))
	return w, local
}

func TestLocalDefinitionsRoundTrip(t *testing.T) {
	w, want := withLocalDefinitions(t)
	got, err := w.Finish().LocalDefinitions(1)
	otf2test.Must(t, err)
	gotOthers, wantOthers := contents(got.Others), contents(want.Others)
	delete(gotOthers, "Strings") // writing adds to them
	delete(wantOthers, "Strings")
	wantEqual(t, "other definitions", gotOthers, wantOthers)
	got.Others, want.Others = nil, nil
	wantEqual(t, "tables and offsets", got, want)

	w, _ = otf2test.EveryKind(t)
	otf2test.WantError(t, w.SetLocalDefinitions(1, otf2.LocalDefinitions{Others: &w.Definitions}), "cannot be local")
}

func TestEveryKindAsOtf2PrintShowsIt(t *testing.T) {
	w, _ := withLocalDefinitions(t)
	w.Finish()
	otf2.WithEachCollector(t, func(t *testing.T) { wantAsPrinted(t, w.Anchor) })
	wantSameCopy(t, w.Anchor)
}

func TestScorePArchives(t *testing.T) {
	for name, anchor := range otf2test.Samples(t, samplesDir) {
		t.Run(name, func(t *testing.T) {
			wantAsPrinted(t, anchor)
			wantSameCopy(t, anchor)
			if err := otf2.Validate(anchor); name == "scorep3-stencil-32" {
				// Its program starts a timer twice and never stops it, and stops another too early.
				otf2test.WantError(t, err, `region "TRACER_WallTime_InLoop" is entered and never left (and 1 more like it)`)
				otf2test.WantError(t, err, `"TRACER_Loop" is left while`)
			} else {
				otf2test.Must(t, err)
			}
		})
	}
}

func TestChangedDefinitionsAreWrittenChanged(t *testing.T) {
	source, _ := otf2test.EveryKind(t)
	r := source.Finish()
	w := otf2test.New(t)
	w.Definitions = r.Clone()
	otf2test.Must(t, w.LinkEvents(0, r, 0))
	w.Regions.Update(1, func(region *otf2.Region) { region.Name = "renamed" })
	w.Locations.Put(1<<32, otf2.Location{Type: otf2.LocationCPUThread})
	changed := w.Finish()
	wantEqual(t, "names", []string{changed.Regions.At(1).Name, r.Regions.At(1).Name}, []string{"renamed", "solve"})
	wantEqual(t, "locations", []int{changed.Locations.Len(), r.Locations.Len()}, []int{3, 2})
	otf2test.Must(t, otf2.Validate(w.Anchor))
}

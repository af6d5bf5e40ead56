package harness

import (
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness/activity"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/record"
	"github.com/sparsetrace/sparsetrace/harness/sample"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

func TestRegister(t *testing.T) {
	named := func(name string) Workload {
		return Workload{Name: name, Prepare: func(*Env) (*Operation, error) { return nil, nil }}
	}
	changed := func(change func(*Workload)) Workload {
		w := named("a")
		change(&w)
		return w
	}
	c := Catalogue{Workloads: []Workload{named("built-in")}}
	for _, name := range []string{"", "-x", "a b", "a*", "a[0]", "a/", "a//b", "/a", "a\n", "a\x1b", "a\xff", "=1+1"} {
		otf2test.WantError(t, c.Register(named(name)), "a name has letters")
	}
	for want, definitions := range map[string][]Definition{
		"registered twice":     {named("a"), named("a")},
		"a built-in workload":  {named("built-in")},
		"the harness's own":    {named(layout.CalibrateCopy)},
		"at most 200 bytes":    {named(strings.Repeat("a", 201))},
		"definition 2 is nil":  {named("a"), nil},
		"no Prepare":           {Workload{Name: "a"}},
		"distinct":             {changed(func(w *Workload) { w.Variants = []string{"x", "y", "x"} })},
		"no Recipe":            {changed(func(w *Workload) { w.Recipe = new(Recipe) })},
		`its companion, "who"`: {changed(func(w *Workload) { w.Companion = "who" })},
	} {
		otf2test.WantError(t, c.Register(definitions...), want)
	}
	if got := c.Defaults(); !slices.Equal(got, []string{"*"}) {
		t.Errorf("with nothing registered, the defaults are %q", got)
	}

	otf2test.Must(t, c.Register(named("größe/k=-0.5"), named("a")))
	chosen, err := c.Select(c.Defaults())
	if otf2test.Must(t, err); len(chosen) != 2 || chosen[0].Name != "größe/k=-0.5" || len(c.Workloads) != 3 {
		t.Fatalf("the defaults are %v, of %v", chosen, c.Workloads)
	}
	_, err = chosen[0].Prepare(new(Env))
	otf2test.WantError(t, err, "prepared no operation")
}

func TestLaunchesAreNotReportedUnderCPU(t *testing.T) {
	gpu := new(fakeGPU)
	meter := Meter{Device: openCPU(t), Limits: sample.Limits{MaxSamples: 3}, Launches: gpu}
	op := gpu.operation()
	op.foreign = true
	otf2test.WantError(t, meter.measure(new(record.Case), op, false, true), "mark it OnGPU")
	op = gpu.operation() // whose upload is not part of a run
	op.foreign, op.Run = true, func() error { return nil }
	otf2test.Must(t, meter.measure(new(record.Case), op, false, true))
}

func TestForeignLaunchesAreVetted(t *testing.T) {
	launch := func(start, end int64, device int) activity.Record {
		return activity.Record{Start: start, End: end, Device: device, Operation: 1}
	}
	for _, test := range []struct {
		timer            string
		launches         []activity.Record
		untimed, failure string
	}{
		{layout.TimerCUPTI, []activity.Record{launch(0, 60_000, 1), launch(10, 100_500, 1), {End: 1e9}}, "", ""},
		{layout.TimerEvents, []activity.Record{launch(0, 10, 0)}, "only CUPTI", ""},
		{layout.TimerCUPTI, []activity.Record{launch(0, 10, 0), launch(0, 10, 1)}, "more than one GPU", ""},
		{layout.TimerCUPTI, []activity.Record{{End: 10}}, "", "must set OnHost"},
		{layout.TimerCUPTI, []activity.Record{launch(0, 60_000, 1), launch(60_000, 120_000, 1)}, "", "synchronise"},
		{layout.TimerCUPTI, []activity.Record{launch(0, 10, 0)}, "", "launches on GPU 0, but this run measures GPU 1"},
	} {
		c := &record.Case{Case: layout.Case{Timer: test.timer}, Spans: []sample.Span{{End: 100_000}}, Activity: test.launches}
		if err := vetForeign(c, 1); test.failure != "" {
			otf2test.WantError(t, err, test.failure)
		} else if err != nil || !strings.Contains(c.Untimed, test.untimed) || (c.Timer == "") != (test.untimed != "") {
			t.Errorf("%+v: timer %q, %q, %v", test, c.Timer, c.Untimed, err)
		}
	}
}

package harness

import (
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness/layout"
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

package harness

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sparsetrace/sparsetrace/harness/layout"
)

// A Definition gives workloads for [Catalogue.Register]. A [Workload] is one, and
// package workloads/bind makes one of a plain function.
type Definition interface {
	Workloads() ([]Workload, error)
}

// Workloads returns w alone.
func (w Workload) Workloads() ([]Workload, error) { return []Workload{w}, nil }

const maxNameBytes = 200

// A name is typed on command lines, where it must be neither a flag nor a glob.
var validName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.,:=+-]*(/[\pL\pN_.,:=+-]+)*$`)

// Register puts a program's own workloads before the others, and makes them the
// [Catalogue.Defaults]. After an error the catalogue is unchanged.
//
// They may launch on the GPU in any way, so only CUPTI gives them a device time.
func (c *Catalogue) Register(definitions ...Definition) error {
	taken := map[string]string{}
	for _, w := range c.Workloads {
		taken[w.Name] = "is that of a built-in workload"
	}
	var own []Workload
	for i, d := range definitions {
		if d == nil {
			return fmt.Errorf("definition %d is nil", i+1)
		}
		workloads, err := d.Workloads()
		if err != nil {
			return err
		}
		for _, w := range workloads {
			if fault := faultOf(w, taken[w.Name]); fault != "" {
				return fmt.Errorf("workload %.200q: %s", w.Name, fault)
			}
			taken[w.Name] = "is registered twice"
			own = append(own, registered(w))
		}
	}
	for _, w := range own {
		if w.Companion != "" && taken[w.Companion] == "" {
			return fmt.Errorf("workload %q: no workload has the name of its companion, %q", w.Name, w.Companion)
		}
	}
	c.Workloads = append(own, c.Workloads...)
	return nil
}

// faultOf says what is wrong with w, if anything. taken says why its name is in use, if it is.
func faultOf(w Workload, taken string) string {
	switch {
	case !validName.MatchString(w.Name):
		return "a name has letters, digits and _.,:=+- in parts that / separates, and starts with a letter, a digit or _"
	case len(w.Name) > maxNameBytes:
		return fmt.Sprintf("a name has at most %d bytes", maxNameBytes)
	case (&layout.Case{Workload: w.Name}).IsCalibration():
		return "the name is kept for the harness's own cases"
	case taken != "":
		return "the name " + taken
	case w.Prepare == nil:
		return "it has no Prepare"
	case w.Recipe != nil:
		return "a registered workload takes no Recipe"
	case slices.Contains(w.Variants, "") || len(slices.Compact(slices.Sorted(slices.Values(w.Variants)))) < len(w.Variants):
		return "its variants must be distinct and not empty"
	}
	return ""
}

func registered(w Workload) Workload {
	prepare := w.Prepare
	w.registered, w.Doc = true, strings.Join(strings.Fields(w.Doc), " ")
	w.Prepare = func(env *Env) (*Operation, error) {
		op, err := prepare(env)
		if err != nil {
			return nil, err
		}
		if op == nil || op.Run == nil {
			return nil, fmt.Errorf("%s prepared no operation with a Run", w.Name)
		}
		op.foreign = true
		return op, nil
	}
	return w
}

// Defaults returns the patterns that select what a run measures when it names nothing:
// the registered workloads or, if there are none, all.
func (c *Catalogue) Defaults() []string {
	var names []string
	for _, w := range c.Workloads {
		if w.registered {
			names = append(names, w.Name)
		}
	}
	if names == nil {
		return []string{"*"}
	}
	return names
}

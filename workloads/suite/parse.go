package suite

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// version is that of the format. A file that names none is of version 1.
const version = 1

// settings are what an operation takes from the top of the file, unless it has its own.
type settings struct {
	source           text
	include, options []text
	defines          map[string]text
	axes             []axis
	lets             map[string]text
	arrays           map[string]arraySpec
	checks           map[string]text // by array
	rtol, atol       *float64
	bytes, entries   text
}

type axis struct {
	place
	name   string
	values []any
}

// The keys that give an array its kind.
const (
	kindRandom  = "random"
	kindFile    = "file"
	kindOutput  = "output"
	kindScratch = "scratch"
)

type arraySpec struct {
	kind               string
	source             text // the shape, or the file
	dtype, below, fill text
	err                error // fails only the operations that use the array
}

// An operation is some launches, swept over axes.
type operation struct {
	place
	settings
	name, doc string
	launches  []launchSpec
	writes    []text
	when      text
	own       settings // the part that it did not inherit
	err       error
}

var (
	operationName = regexp.MustCompile(`^\w[\w.+-]*$`)
	identifier    = regexp.MustCompile(`\b[A-Za-z_]\w*`)
)

func (s *Suite) parse() error {
	root, err := readTOML(s.Path, s.Text)
	if err != nil {
		return err
	}
	var r reader
	// A later version may have any keys, so this comes first.
	if n := root.children["version"]; n != nil && n.value != int64(version) {
		return n.errorf("this release reads suites of version = %d only, written without quotes", version)
	}
	var shared settings
	var operations *node
	known := shared.fields(&r)
	maps.Copy(known, fields{
		"version":     func(*node) {},
		"op":          func(n *node) { operations = n },
		"matrices":    func(n *node) { s.matrices = r.texts(n) },
		"workloads":   func(n *node) { s.workloads = r.texts(n) },
		"expressions": func(n *node) { s.expressions = r.texts(n) },
		"idmap": func(n *node) {
			if s.IDMap = r.text(n).string; !slices.Contains([]string{"both", layout.Dense, layout.Sparse}, s.IDMap) {
				r.fail(n, "idmap must be both, dense or sparse")
			}
		},
		"timeout": func(n *node) {
			text, _ := n.value.(string)
			if s.Timeout, _ = time.ParseDuration(text); s.Timeout <= 0 {
				r.fail(n, `timeout must be a time, such as "30s"`)
			}
		},
	})
	r.fields(root, known)
	s.takeDTypes(&r, &shared)
	if operations != nil {
		if _, isList := operations.value.([]any); isList {
			r.fail(operations, "write an operation as [op.NAME], not [[op]]")
		}
		r.table(operations, func(name string, n *node) {
			if !operationName.MatchString(name) {
				r.fail(n, "the name %q may have only letters, digits and _ . + -", name)
			} else if (&layout.Case{Workload: name + "/"}).IsCalibration() {
				r.fail(n, "the name %s is kept for the harness's own cases", name)
			}
			s.operations = append(s.operations, parseOperation(name, n, shared))
		})
	}
	if len(s.operations)+len(s.workloads)+len(s.expressions) == 0 {
		r.fail(root, "there is nothing to run: add an [op.NAME] with a launch, or workloads, or expressions")
	}
	for _, a := range shared.axes {
		if !slices.ContainsFunc(s.operations, func(op *operation) bool { return op.err != nil || op.axis(a.name) != nil }) {
			r.err = cmp.Or(r.err, a.unused("any operation"))
		}
	}
	return r.err
}

// takeDTypes removes the one axis that the harness sweeps itself.
func (s *Suite) takeDTypes(r *reader, shared *settings) {
	shared.axes = slices.DeleteFunc(shared.axes, func(a axis) bool {
		if a.name != "dtype" {
			return false
		}
		for _, value := range a.values {
			if _, err := tensor.ParseDType(spell(value)); err != nil {
				r.err = cmp.Or(r.err, a.errorf("%w", err))
			}
			s.DTypes = append(s.DTypes, spell(value))
		}
		return true
	})
}

func (s *settings) fields(r *reader) fields {
	named := func(n *node, take func(name string, value *node)) {
		r.table(n, func(name string, value *node) {
			if identifier.FindString(name) != name || name == "" {
				r.fail(value, "%q is no name: use letters, digits and _", name)
			}
			take(name, value)
		})
	}
	formulas := func(to *map[string]text) func(*node) {
		*to = map[string]text{}
		return func(n *node) { named(n, func(name string, value *node) { (*to)[name] = r.formula(value) }) }
	}
	s.arrays = map[string]arraySpec{}
	return fields{
		"source":  func(n *node) { s.source = r.text(n) },
		"include": func(n *node) { s.include = r.texts(n) },
		"options": func(n *node) { s.options = r.texts(n) },
		"defines": formulas(&s.defines),
		"let":     formulas(&s.lets),
		"check":   formulas(&s.checks),
		"rtol":    func(n *node) { s.rtol = r.tolerance(n) },
		"atol":    func(n *node) { s.atol = r.tolerance(n) },
		"bytes":   func(n *node) { s.bytes = r.formula(n) },
		"entries": func(n *node) { s.entries = r.formula(n) },
		"sweep": func(n *node) {
			named(n, func(name string, value *node) { s.axes = append(s.axes, parseAxis(r, name, value)) })
		},
		"arrays": func(n *node) {
			named(n, func(name string, value *node) {
				// What follows [arrays] in TOML is part of it, and a setting must not be lost there.
				if _, isTable := value.value.(map[string]any); !isTable {
					r.fail(value, `%s must be a table, such as { random = "cols" }; if it is no array, move it above [%s]`, value.key, n.key)
				}
				s.arrays[name] = parseArray(value)
			})
		},
	}
}

func parseAxis(r *reader, name string, n *node) axis {
	a := axis{place: n.place, name: name}
	seen := map[string]bool{}
	for _, item := range items(n) {
		value, spelt := item.value, r.formula(item).string
		switch v := value.(type) {
		case int64:
			value = int(v)
		case string:
			value = spelt
		}
		if seen[spelt] || strings.ContainsFunc(spelt, unicode.IsControl) {
			r.fail(item, "%s has %q twice, or over several lines", n.key, spelt)
		}
		a.values, seen[spelt] = append(a.values, value), true
	}
	if len(a.values) == 0 {
		r.fail(n, "%s has no values", n.key)
	}
	return a
}

func parseArray(n *node) (a arraySpec) {
	var r reader
	known := fields{
		"dtype": func(n *node) { a.dtype = r.text(n) },
		"below": func(n *node) { a.below = r.formula(n) },
		"fill":  func(n *node) { a.fill = r.formula(n) },
	}
	for _, kind := range []string{kindRandom, kindFile, kindOutput, kindScratch} {
		known[kind] = func(value *node) {
			if a.kind != "" {
				r.fail(value, "%s cannot be both %s and %s", n.key, a.kind, kind)
			}
			var extents []string
			for _, item := range items(value) {
				extents = append(extents, r.formula(item).string)
			}
			a.kind, a.source = kind, text{value.place, strings.Join(extents, ", ")}
		}
	}
	r.fields(n, known)
	switch {
	case a.source.string == "":
		r.fail(n, "%s needs one of random, output or scratch with its shape, or file", n.key)
	case a.below.string != "" && a.kind != kindRandom:
		r.fail(n, "%s: below is for random arrays", n.key)
	case a.fill.string != "" && a.kind != kindOutput && a.kind != kindScratch:
		r.fail(n, "%s: fill is for output and scratch arrays", n.key)
	}
	a.err = r.err
	return a
}

func parseOperation(name string, n *node, shared settings) *operation {
	var r reader
	op := &operation{place: n.place, name: name}
	known := op.own.fields(&r)
	maps.Copy(known, fields{
		"doc":    func(n *node) { op.doc = r.text(n).string },
		"writes": func(n *node) { op.writes = r.texts(n) },
		"when":   func(n *node) { op.when = r.formula(n) },
		"launch": func(n *node) {
			for _, item := range items(n) {
				l, err := parseLaunch(r.text(item))
				if op.launches = append(op.launches, l); err != nil {
					r.fail(item, "%w", err)
				}
			}
		},
	})
	r.fields(n, known)
	op.settings = op.own.over(shared)
	if len(op.launches) == 0 {
		r.fail(n, `%s needs a launch, such as "kernel<<<blocks, threads>>>(arguments)"`, n.key)
	} else if op.source.string == "" {
		r.fail(n, "%s needs a source: a .cu, .ptx or .cubin file", n.key)
	}
	if op.err = r.err; op.err == nil {
		op.err = op.settle()
	}
	return op
}

// over returns s, with what it lacks taken from shared. Tables are merged by key.
func (s settings) over(shared settings) settings {
	if s.rtol == nil && s.atol == nil {
		s.rtol, s.atol = shared.rtol, shared.atol
	}
	for own, other := range map[*text]text{&s.source: shared.source, &s.bytes: shared.bytes, &s.entries: shared.entries} {
		if own.string == "" {
			*own = other
		}
	}
	s.include, s.options = slices.Concat(s.include, shared.include), slices.Concat(shared.options, s.options)
	s.defines, s.lets, s.checks = merged(shared.defines, s.defines), merged(shared.lets, s.lets), merged(shared.checks, s.checks)
	s.arrays = merged(shared.arrays, s.arrays)
	s.axes = append(slices.DeleteFunc(slices.Clone(shared.axes), func(a axis) bool { return s.axis(a.name) != nil }), s.axes...)
	return s
}

func merged[V any](under, over map[string]V) map[string]V {
	all := maps.Clone(under)
	maps.Copy(all, over)
	return all
}

func (s *settings) axis(name string) *axis {
	if i := slices.IndexFunc(s.axes, func(a axis) bool { return a.name == name }); i >= 0 {
		return &s.axes[i]
	}
	return nil
}

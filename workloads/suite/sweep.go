package suite

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sparsetrace/sparsetrace/harness/params"
)

// maxPoints is the most workloads that a suite may have.
const maxPoints = 10_000

// A point is an operation with a value on each of its axes.
type point struct {
	*operation
	values []any
}

// placeholder stands in a file's name for the matrix, the dtype, an axis or a let.
var placeholder = regexp.MustCompile(`\{\w+\}`)

// settle checks op's names, and drops the shared axes that make no difference to it.
func (op *operation) settle() error {
	if err := op.checkNames(); err != nil {
		return err
	}
	used := op.usedNames()
	for _, a := range op.own.axes {
		if a.name == "dtype" {
			return a.errorf("sweep.dtype belongs at the top of the file, since it holds for every operation")
		} else if !used[a.name] {
			return a.unused(op.name)
		}
	}
	op.axes = slices.DeleteFunc(op.axes, func(a axis) bool { return !used[a.name] })
	count := 1
	for _, a := range op.axes {
		if count *= len(a.values); count > maxPoints {
			return a.errorf("%s has over %d points", op.name, maxPoints)
		}
	}
	return nil
}

func (a axis) unused(where string) error {
	return a.errorf("nothing in %s uses the axis %s; to make it a macro, add defines.%[2]s = %[2]q", where, a.name)
}

// checkNames refuses a name with two meanings.
func (op *operation) checkNames() (err error) {
	meanings := map[string]string{}
	for _, name := range builtinNames {
		meanings[name] = "built in"
	}
	declare := func(at place, name, meaning string) {
		if other := meanings[name]; other != "" && err == nil {
			err = at.errorf("%s is %s, and cannot also be %s", name, other, meaning)
		}
		meanings[name] = meaning
	}
	for _, a := range op.axes {
		declare(a.place, a.name, "an axis")
	}
	for _, name := range sortedKeys(op.lets) {
		declare(op.lets[name].place, name, "a let")
	}
	for _, name := range sortedKeys(op.arrays) {
		if a := op.arrays[name]; a.err == nil {
			declare(a.source.place, name, "an array")
		}
	}
	return err
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// usedNames returns every name on which op depends, and perhaps other words.
func (op *operation) usedNames() map[string]bool {
	queue := []string{op.bytes.string, op.entries.string, op.when.string}
	for _, l := range op.launches {
		queue = append(queue, l.template, l.config, l.arguments)
	}
	if languageOf(op.source.string) == params.CUDA {
		for _, define := range op.defines {
			queue = append(queue, define.string)
		}
		for _, option := range op.options {
			_, value, _ := strings.Cut(option.string, "=")
			queue = append(queue, value)
		}
	}
	inFile := func(name string) string { return strings.Join(placeholder.FindAllString(name, -1), "") }
	used := map[string]bool{}
	for i := 0; i < len(queue); i++ {
		for _, name := range identifier.FindAllString(queue[i], -1) {
			if used[name] {
				continue
			}
			used[name] = true
			array, check := op.arrays[name], op.checks[name].string
			if array.kind == kindFile {
				array.source.string = inFile(array.source.string)
			}
			if !onMatrix.MatchString(check) {
				check = inFile(check)
			}
			queue = append(queue, op.lets[name].string, array.source.string, array.dtype.string, array.below.string, array.fill.string, check)
		}
	}
	return used
}

// points returns op's points, the last axis changing fastest. A faulty operation has one.
func (op *operation) points() []point {
	all := []point{{operation: op}}
	if op.err != nil {
		return all
	}
	for _, a := range op.axes {
		var longer []point
		for _, p := range all {
			for _, value := range a.values {
				longer = append(longer, point{op, append(slices.Clip(p.values), value)})
			}
		}
		all = longer
	}
	return all
}

func (p point) axisValues() (settings []params.Setting) {
	for i, value := range p.values {
		settings = append(settings, params.Setting{Name: p.axes[i].name, Value: spell(value)})
	}
	return settings
}

// workloadName is such as spmv/block=128,lanes=4. With one slash, a glob can span the axes.
func (p point) workloadName() string {
	name, separator := p.name, "/"
	for _, s := range p.axisValues() {
		name, separator = name+separator+s.Name+"="+s.Value, ","
	}
	return name
}

func (p point) value(axis string) (any, bool) {
	for i, value := range p.values {
		if p.axes[i].name == axis {
			return value, true
		}
	}
	return nil, false
}

// nearest returns the point of op that has p's values where op sweeps them, and otherwise its first.
func (op *operation) nearest(p point) point {
	near := point{operation: op}
	for _, a := range op.axes {
		value, _ := p.value(a.name)
		near.values = append(near.values, a.values[max(slices.Index(a.values, value), 0)])
	}
	return near
}

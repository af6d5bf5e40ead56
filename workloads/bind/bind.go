// Package bind makes workloads of plain Go functions, for cli.Main.
//
// [Func] takes a function and an [Arg] for each of its parameters, which says what
// the parameter gets: an array of the matrix, a seeded vector, an output, a value of
// an axis. The signature is inspected once, before anything is measured, and the
// timed call uses no reflection. docs/go.md is the manual.
package bind

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

const (
	// maxPoints is well past any sweep that could be measured.
	maxPoints = 10_000
	// noInput is the only variant of a function that takes nothing of a matrix.
	noInput = "none"
)

// A Function is the definition of a workload or, with axes, of one for each
// combination of their values. Its methods return a changed copy.
type Function struct {
	name, doc              string
	timed, reference, work *use
	tolerance              *tolerance
	onGPU                  bool
}

// A use is a function and its arguments, as the user gave them.
type use struct {
	fn   any
	args []*Arg
}

// Func defines the workload that times fn, which must take one parameter for each Arg.
//
// fn may return an error, a result, or a result and an error. A result is a number,
// a slice of numbers, a [tensor.Tensor], a *[tensor.Sparse], or a value of package
// kernels, which is freed outside the timed span.
//
// If fn returns a *[harness.Operation] it is a set-up, and that operation is timed
// instead. Its Check, if it has one, is called before the outputs are compared, and
// may fill them. The call that is checked is not the first, so each must give the answer.
//
// The time is the host's unless fn takes a value of package kernels, which is on the
// run's device, or [Function.OnGPU] says otherwise.
func Func(name string, fn any, args ...*Arg) Function {
	return Function{name: name, timed: &use{fn, args}}
}

// Doc sets the line that "profile list" shows.
func (f Function) Doc(line string) Function {
	f.doc = line
	return f
}

// OnGPU says that the function launches on the run's GPU by means of its own, such as
// gorgonia.org/cu, and waits for its launches. A run on the CPU skips it.
func (f Function) OnGPU() Function {
	f.onGPU = true
	return f
}

// Check sets what the function's answers must equal. They are its [Output] and [InOut]
// arguments in order, and then its result. reference is one of these:
//
//   - a function with as many answers, which takes args or else those of the timed function;
//   - "spmv", for the product of the matrix and the function's only [Vector];
//   - an indexing expression, such as "A[::2, :]".
func (f Function) Check(reference any, args ...*Arg) Function {
	f.reference = f.companion(reference, args)
	return f
}

// Tolerance lets an element of a dense floating-point answer differ from that of a
// reference function by absolute + relative*|want|. The default is an estimate of what
// another order of summation would change.
func (f Function) Tolerance(relative, absolute float64) Function {
	f.tolerance = &tolerance{relative, absolute}
	return f
}

// Work sets the function that gives the size of one call, as a [harness.Work]. It takes
// args or else those of the timed function. By default the entries are those of the
// matrix if it takes them, or else of its longest slice, and the bytes are known only for "spmv".
func (f Function) Work(work any, args ...*Arg) Function {
	f.work = f.companion(work, args)
	return f
}

func (f Function) companion(fn any, args []*Arg) *use {
	if t := reflect.TypeOf(fn); len(args) == 0 && f.timed != nil && t != nil && t.Kind() == reflect.Func && t.NumIn() > 0 {
		args = f.timed.args
	}
	return &use{fn, args}
}

// Workloads inspects the functions, and returns a workload for each point of the
// sweep, named like "spmv/block=128".
func (f Function) Workloads() ([]harness.Workload, error) {
	workloads, err := f.workloads()
	if err != nil {
		return nil, fmt.Errorf("workload %q: %w", f.name, err)
	}
	return workloads, nil
}

// A plan is a Function that has been found sound.
type plan struct {
	timed, work *signature
	layout      *callLayout // nil for a set-up
	check       checker     // nil if there is none
	args        []*Arg      // all that are used, directly or not
	onGPU       bool
	onHost      bool
	isProduct   bool // it is checked as "spmv"
}

func (f Function) workloads() ([]harness.Workload, error) {
	p, err := f.plan()
	if err != nil {
		return nil, err
	}
	points, err := sweep(f.name, p.args)
	if err != nil {
		return nil, err
	}
	w := harness.Workload{Doc: f.doc, OnHost: p.onHost, NoIDMap: !p.timed.onDevice() && !slices.Contains(p.args, Env)}
	if w.Doc == "" {
		w.Doc = runtime.FuncForPC(p.timed.fn.Pointer()).Name()
	}
	if !slices.ContainsFunc(p.args, func(a *Arg) bool { return a.ofInput }) {
		w.Variants = []string{noInput}
	}
	if w.DTypes, err = p.timed.valueTypes(); err != nil {
		return nil, err
	}
	var workloads []harness.Workload
	for _, point := range points {
		w.Name = point.name
		w.Prepare = func(env *harness.Env) (*harness.Operation, error) { return p.prepare(env, point) }
		workloads = append(workloads, w)
	}
	return workloads, nil
}

func (f Function) plan() (_ *plan, err error) {
	if f.timed == nil {
		return nil, errors.New("it was not made by bind.Func")
	}
	p := &plan{onGPU: f.onGPU}
	if p.timed, err = p.inspect(f.timed); err != nil {
		return nil, err
	}
	p.onHost = !f.onGPU && !p.timed.onDevice()
	if !p.timed.isSetUp() {
		if p.layout, err = layOut(p.timed); err != nil {
			return nil, err
		}
	}
	if f.work != nil {
		if p.work, err = p.inspectCompanion(f.work); err != nil {
			return nil, fmt.Errorf("work: %w", err)
		}
		if p.work.result != reflect.TypeFor[harness.Work]() {
			return nil, errors.New("the function given to Work must return a harness.Work")
		}
	}
	if f.reference != nil {
		if p.check, err = p.checker(f.reference, f.tolerance); err != nil {
			return nil, fmt.Errorf("reference: %w", err)
		}
	} else if f.tolerance != nil {
		return nil, errors.New("it has a Tolerance, but no Check")
	}
	return p, nil
}

// valueTypes returns the dtype that s takes the matrix's values in, if it fixes one.
func (s *signature) valueTypes() (dtypes []tensor.DType, _ error) {
	for i, a := range s.args {
		if a.source() != Values {
			continue
		}
		dtype := elementType(s.fn.Type().In(i))
		if !slices.Contains(tensor.KernelTypes(), dtype) || dtypes != nil && dtype != dtypes[0] {
			return nil, fmt.Errorf("parameter %d: the matrix's values have one of the types %v", i+1, tensor.KernelTypes())
		}
		dtypes = []tensor.DType{dtype}
	}
	return dtypes, nil
}

// A point is a value for each axis.
type point struct {
	name   string
	values map[*Arg]reflect.Value
}

// sweep returns all points of the axes among args, the last axis varying fastest.
func sweep(name string, args []*Arg) ([]point, error) {
	points, named := []point{{name, map[*Arg]reflect.Value{}}}, map[string]bool{}
	for _, a := range args {
		if a.axis == "" {
			continue
		}
		if named[a.axis] {
			return nil, fmt.Errorf("two axes are named %q; to use one twice, keep it in a variable", a.axis)
		}
		if named[a.axis] = true; len(points)*len(a.choices) > maxPoints {
			return nil, fmt.Errorf("its axes have more than %d combinations", maxPoints)
		}
		var next []point
		for _, p := range points {
			for _, value := range a.choices {
				values := maps.Clone(p.values)
				values[a] = value
				next = append(next, point{fmt.Sprintf("%s/%s=%v", p.name, a.axis, value), values})
			}
		}
		points = next
	}
	return points, nil
}

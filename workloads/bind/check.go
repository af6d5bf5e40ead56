package bind

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels/cpu"
	"github.com/sparsetrace/sparsetrace/kernels/expr"
	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/reference"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/workloads"
)

// A checker judges the answers that the timed function gave with the arguments b.
// Each is a tensor.Tensor or a tensor.Sparse.
type checker func(b *binding, answers []any) error

func (p *plan) checker(u *use, allowed *tolerance) (checker, error) {
	if p.timed.answers() == 0 {
		return nil, errors.New("the timed function has nothing to check: no result, no Output and no InOut")
	}
	name, builtIn := u.fn.(string)
	if !builtIn {
		return p.functionChecker(u, allowed)
	}
	if len(u.args) > 0 || allowed != nil || p.timed.answers() > 1 {
		return nil, fmt.Errorf("%q takes no arguments and no tolerance, and gives one answer", name)
	}
	if err := p.include(Matrix); err != nil {
		return nil, err
	}
	if name == "spmv" {
		return p.productChecker()
	}
	if !strings.HasPrefix(strings.TrimSpace(name), "A") {
		return nil, fmt.Errorf(`%q is neither "spmv" nor an expression such as "A[::2, :]"`, name)
	}
	return expressionChecker(name)
}

func (p *plan) functionChecker(u *use, allowed *tolerance) (checker, error) {
	s, err := p.inspect(u)
	switch {
	case err != nil:
		return nil, err
	case s.result != nil && (s.isSetUp() || s.result != sparseType && connectorFor(s.result) == nil):
		return nil, fmt.Errorf("its result, a %v, cannot be compared", s.result)
	case s.answers() != p.timed.answers():
		return nil, fmt.Errorf("it has %s, and the timed function has %d", english.Plural(s.answers(), "answer", ""), p.timed.answers())
	case allowed != nil && !(allowed.relative >= 0 && allowed.relative < 1 && allowed.absolute >= 0 && allowed.absolute <= math.MaxFloat64):
		return nil, errors.New("the relative tolerance must be from 0 up to 1, and the absolute one finite and not negative")
	}
	return func(b *binding, got []any) error {
		own, err := p.bind(s, b.env, b.point)
		if err != nil {
			return err
		}
		defer own.free()
		result, err := s.call(own.values)
		defer own.release(result)
		if err != nil {
			return fmt.Errorf("reference: %w", err)
		}
		want, err := own.answers(result)
		if err != nil {
			return fmt.Errorf("reference: %v", err) //nolint:errorlint // a faulty reference must not pass for a wrong result
		}
		for i := range got {
			if err := b.compare(got[i], want[i], allowed); err != nil {
				return harness.Wrongf("answer %d: %v", i+1, err)
			}
		}
		return nil
	}, nil
}

func expressionChecker(source string) (checker, error) {
	e, err := expr.Parse(source)
	if err == nil {
		e, err = e.Load(workloads.ReadOperand)
	}
	if err != nil {
		return nil, err
	}
	if e.Value != nil {
		return nil, errors.New("an assignment cannot be a reference")
	}
	return func(b *binding, got []any) error {
		device := cpu.New(0)
		defer device.Close()
		problem := workloads.Problem{Builtin: params.Builtin{Action: params.Get, Input: b.env.Input.Sparse, Expr: e}}
		want, err := problem.Solve(device)
		if err != nil {
			return fmt.Errorf("reference: %w", err)
		}
		if err := b.compare(got[0], want, new(tolerance)); err != nil {
			return harness.Wrongf("%v", err)
		}
		return nil
	}, nil
}

// answers returns the arrays that a function has written, and then its result if it has one.
func (b *binding) answers(result reflect.Value) (answers []any, err error) {
	for _, array := range b.arrays {
		if array.arg.role != input {
			answers = append(answers, array.now)
		}
	}
	if !result.IsValid() {
		return answers, nil
	}
	answer := result.Interface()
	if value := deviceValue(result); value != nil {
		answer, err = workloads.Download(value)
	} else if kind := result.Kind(); kind == reflect.Pointer || kind == reflect.Interface {
		if result.IsNil() {
			return nil, harness.Wrongf("the result is nil")
		}
		answer = result.Elem().Interface()
	} else if kind != reflect.Struct {
		answer, err = tensor.From(answer)
	}
	return append(answers, answer), err
}

// A tolerance is the error allowed in each element: absolute + relative*|want|.
type tolerance struct{ relative, absolute float64 }

// compare returns an error that names a difference. Only dense floats may differ at
// all: by the tolerance or, with none, as rounding could make them.
func (b *binding) compare(got, want any, allowed *tolerance) error {
	g, gotDense := got.(tensor.Tensor)
	w, wantDense := want.(tensor.Tensor)
	if !gotDense || !wantDense || g.DType() == 0 || w.DType() == 0 {
		return plain.Diff(got, want)
	}
	if len(g.Shape()) > 1 && len(w.Shape()) > 1 && !slices.Equal(g.Shape(), w.Shape()) {
		return fmt.Errorf("has the shape %v, want %v", g.Shape(), w.Shape())
	}
	alike, err := w.Convert(g.DType())
	if err != nil {
		return err
	}
	var bound tensor.Tensor
	switch {
	case g.DType() < tensor.Float32:
	case allowed != nil:
		bound = reference.Within(alike, allowed.relative, allowed.absolute)
	case w.DType() == tensor.Float32 || w.DType() == tensor.Complex64: // it may be the less precise
		bound = reference.Estimate(w, b.matrix())
	default:
		bound = reference.Estimate(alike, b.matrix())
	}
	return reference.Compare(g, alike, bound)
}

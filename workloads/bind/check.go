package bind

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"reflect"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels/cpu"
	"github.com/sparsetrace/sparsetrace/kernels/expr"
	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/workloads"
)

// A checker judges the answers that the timed function gave with the arguments b.
// Each is a tensor.Tensor or a tensor.Sparse.
type checker func(b *binding, answers []any) error

func (p *plan) checker(reference *use, tolerance *float64) (checker, error) {
	if p.timed.answers() == 0 {
		return nil, errors.New("the timed function has nothing to check: no result, no Output and no InOut")
	}
	name, builtIn := reference.fn.(string)
	if !builtIn {
		return p.functionChecker(reference, tolerance)
	}
	if len(reference.args) > 0 || tolerance != nil || p.timed.answers() > 1 {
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

func (p *plan) functionChecker(u *use, tolerance *float64) (checker, error) {
	s, err := p.inspect(u)
	switch {
	case err != nil:
		return nil, err
	case s.result != nil && (s.isSetUp() || s.result != sparseType && connectorFor(s.result) == nil):
		return nil, fmt.Errorf("its result, a %v, cannot be compared", s.result)
	case s.answers() != p.timed.answers():
		return nil, fmt.Errorf("it has %s, and the timed function has %d", english.Plural(s.answers(), "answer", ""), p.timed.answers())
	case tolerance != nil && !(*tolerance >= 0 && *tolerance < 1):
		return nil, fmt.Errorf("the tolerance %v is not from 0 up to 1", *tolerance)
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
			if err := compare(got[i], want[i], tolerance); err != nil && len(got) > 1 {
				return harness.Wrongf("answer %d: %v", i+1, err)
			} else if err != nil {
				return harness.Wrongf("%v", err)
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
		if err := compare(got[0], want, new(0.0)); err != nil {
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

// compare returns an error that names a difference. Only dense floats may differ at all.
func compare(got, want any, tolerance *float64) error {
	g, gotDense := got.(tensor.Tensor)
	w, wantDense := want.(tensor.Tensor)
	if !gotDense || !wantDense || g.DType() == 0 || w.DType() == 0 {
		return plain.Diff(got, want)
	}
	if len(g.Shape()) > 1 && len(w.Shape()) > 1 && !slices.Equal(g.Shape(), w.Shape()) {
		return fmt.Errorf("shape is %v, want %v", g.Shape(), w.Shape())
	}
	if epsilon(g.DType()) == 0 {
		return compareExactly(g, w)
	}
	relative := 1e-10
	if tolerance != nil {
		relative = *tolerance
	} else if max(epsilon(g.DType()), epsilon(w.DType())) == epsilon(tensor.Float32) {
		relative = 1e-4
	}
	// An element that comes of cancellation errs as much as its neighbours do. The median
	// stands for them, since one huge element must not excuse the rest.
	expected := widened(w)
	slack := make([]float64, len(expected))
	for i, v := range expected {
		slack[i] = cmplx.Abs(v)
	}
	var typical float64
	if sizes := slices.DeleteFunc(slices.Clone(slack), func(v float64) bool { return !(v > 0 && v <= math.MaxFloat64) }); len(sizes) > 0 {
		slices.Sort(sizes)
		typical = sizes[(len(sizes)-1)/2]
	}
	for i := range slack {
		slack[i] = relative * (slack[i] + typical)
	}
	return compareWithin(g, w, slack)
}

func compareExactly(got, want tensor.Tensor) error {
	if got.Len() != want.Len() {
		return lengthError(got, want)
	}
	same, err := want.Convert(got.DType())
	if err != nil {
		return err
	}
	return plain.Diff(got.Span(0, got.Len()), same.Span(0, same.Len()))
}

// compareWithin lets each element of got differ from want's by its slack.
func compareWithin(got, want tensor.Tensor, slack []float64) error {
	if got.Len() != want.Len() {
		return lengthError(got, want)
	}
	exact, rounded := widened(want), widened(want.Cast(got.DType()))
	for i, g := range widened(got) {
		w := exact[i]
		if g == w || g == rounded[i] && imag(g) == imag(w) || cmplx.IsNaN(g) && cmplx.IsNaN(w) || !cmplx.IsInf(w) && cmplx.Abs(g-w) <= slack[i] {
			continue
		}
		return fmt.Errorf("element %d is %v, want %v within %.2g", i, element(got, i), element(want, i), slack[i])
	}
	return nil
}

func lengthError(got, want tensor.Tensor) error {
	return fmt.Errorf("there are %d elements, want %d", got.Len(), want.Len())
}

func element(t tensor.Tensor, i int) any { return reflect.ValueOf(t.Span(i, i+1).Nested()).Index(0) }

func widened(t tensor.Tensor) []complex128 { return tensor.Data[complex128](t.Cast(tensor.Complex128)) }

// epsilon returns the gap between 1 and the next number of a type, or zero for an exact type.
func epsilon(dtype tensor.DType) float64 {
	return map[tensor.DType]float64{tensor.Float32: 0x1p-23, tensor.Complex64: 0x1p-23, tensor.Float64: 0x1p-52, tensor.Complex128: 0x1p-52}[dtype]
}

package bind

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/harness"
)

// A signature is a function whose parameters fit its Args.
type signature struct {
	fn     reflect.Value
	args   []*Arg
	result reflect.Type // nil if it returns none but an error
	fails  bool         // it returns an error, last
}

// inspect checks u, and adds its Args to p's.
func (p *plan) inspect(u *use) (*signature, error) {
	s := &signature{fn: reflect.ValueOf(u.fn), args: u.args}
	if s.fn.Kind() != reflect.Func {
		return nil, fmt.Errorf("a value of type %T is not a function", u.fn)
	}
	if s.fn.IsNil() {
		return nil, errors.New("the function is nil")
	}
	t := s.fn.Type()
	if t.IsVariadic() {
		return nil, fmt.Errorf("%v is variadic", t)
	}
	if t.NumIn() != len(u.args) {
		return nil, fmt.Errorf("%v has %s, but is given %s", t, english.Plural(t.NumIn(), "parameter", ""), english.Plural(len(u.args), "argument", ""))
	}
	for i, a := range u.args {
		if a == nil {
			return nil, fmt.Errorf("argument %d is nil", i+1)
		}
		if err := p.include(a); err != nil {
			return nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
		if is := a.fits(t.In(i)); is != "" {
			return nil, fmt.Errorf("parameter %d has type %v, but bind.%s is %s", i+1, t.In(i), a.name, is)
		}
	}
	results := slices.Collect(t.Outs())
	if last := len(results) - 1; last >= 0 && results[last] == reflect.TypeFor[error]() {
		s.fails, results = true, results[:last]
	}
	if len(results) > 1 {
		return nil, fmt.Errorf("%v returns more than one result and an error", t)
	}
	if len(results) == 1 {
		s.result = results[0]
	}
	return s, nil
}

// inspectCompanion is inspect for a reference or a work function, which would
// describe another problem if it had random numbers of its own.
func (p *plan) inspectCompanion(u *use) (*signature, error) {
	s, err := p.inspect(u)
	if err != nil {
		return nil, err
	}
	for i, a := range s.args {
		a = a.source()
		if a.array != nil && a.role == input && !a.ofInput && p.timed.parameterOf(a) < 0 {
			return nil, fmt.Errorf("argument %d: this bind.%s is not the timed function's; to use one twice, keep it in a variable", i+1, a.name)
		}
	}
	return s, nil
}

// parameterOf returns the index of the first parameter that starts with a's contents, or -1.
func (s *signature) parameterOf(a *Arg) int {
	return slices.IndexFunc(s.args, func(other *Arg) bool { return other.source() == a })
}

// include adds a, and what it is made from, to p's Args.
func (p *plan) include(a *Arg) error {
	if a.fault != nil {
		return fmt.Errorf("bind.%s: %w", a.name, a.fault)
	}
	if !slices.Contains(p.args, a) {
		p.args = append(p.args, a)
	}
	for _, part := range a.parts {
		if err := p.include(part); err != nil {
			return err
		}
	}
	return nil
}

func (s *signature) isSetUp() bool { return s.result == reflect.TypeFor[*harness.Operation]() }

// onDevice reports whether s takes a value that is on the run's device.
func (s *signature) onDevice() bool {
	for t := range s.fn.Type().Ins() {
		if t == matrixType || t == denseType {
			return true
		}
	}
	return false
}

// answers counts what a check compares.
func (s *signature) answers() (n int) {
	for _, a := range s.args {
		if a.role != input {
			n++
		}
	}
	if s.result != nil && !s.isSetUp() {
		n++
	}
	return n
}

// call calls s through reflection, and so not in a timed span.
func (s *signature) call(args []reflect.Value) (result reflect.Value, err error) {
	out := s.fn.Call(args)
	if s.result != nil {
		result = out[0]
	}
	if s.fails {
		err, _ = reflect.TypeAssert[error](out[len(out)-1])
	}
	return result, err
}

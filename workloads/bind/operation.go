package bind

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// prepare returns the operation of one case.
func (p *plan) prepare(env *harness.Env, at point) (*harness.Operation, error) {
	if err := p.admit(env); err != nil {
		return nil, err
	}
	b, err := p.bind(p.timed, env, at)
	if err != nil {
		return nil, err
	}
	var op *harness.Operation
	var result reflect.Value
	work, err := b.measureWork()
	if err == nil && p.timed.isSetUp() {
		op, err = b.setUp()
	} else if err == nil {
		op, result, err = b.direct()
	}
	if err != nil {
		b.free()
		return nil, err
	}

	if op.Work == nil || p.work != nil {
		op.Work = func() harness.Work { return work }
	}
	if p.check != nil {
		op.Check = then(op.Check, func() error {
			got, err := b.answers(result)
			if err != nil {
				return err
			}
			return p.check(b, got)
		})
	}
	if slices.ContainsFunc(p.timed.args, func(a *Arg) bool { return a.role == inOut }) {
		reset := op.Reset
		op.Reset = then(func() error { b.restore(inOut); return nil }, reset)
	}
	if p.check != nil && slices.ContainsFunc(b.arrays, hostArray.isFlags) {
		reset := op.Reset
		if p.onGPU {
			reset = then(reset, env.GPU.Sync) // it need not wait for its launches
		}
		op.Check = then(op.Check, b.fromFalse(then(then(reset, op.Run), op.Check)))
	}
	closeOwn := op.Close
	op.Close = func() {
		if closeOwn != nil {
			closeOwn()
		}
		b.free()
	}
	// A call ahead of the others shows whether it changes what it should not, in every round.
	if err := then(then(op.Run, op.Reset), b.checkInputs)(); err != nil {
		op.Close()
		return nil, err
	}
	b.restore(output)
	return op, nil
}

// fromFalse returns a function that calls check with the Outputs of bools cleared. Their
// poison is true, which may well be the answer, so one call cannot show that they are written.
func (b *binding) fromFalse(check func() error) func() error {
	return func() error {
		b.restore(output)
		for _, array := range b.arrays {
			if array.isFlags() {
				clear(array.now.Bytes())
			}
		}
		b.flagsCleared = true
		defer func() { b.flagsCleared = false }()
		return check()
	}
}

// then returns a function that calls first and second, either of which may be nil.
func then(first, second func() error) func() error {
	if first == nil {
		return second
	} else if second == nil {
		return first
	}
	return func() error {
		if err := first(); err != nil {
			return err
		}
		return second()
	}
}

// admit returns an error if the case cannot be run.
func (p *plan) admit(env *harness.Env) error {
	if p.onGPU && !env.OnGPU {
		return harness.Skipf("needs a GPU")
	}
	if env.Input == nil {
		return nil
	}
	if env.Input.Format != tensor.CSR && slices.ContainsFunc(p.args, func(a *Arg) bool { return a.ofInput && a != Env }) {
		return harness.Skipf("needs a matrix in CSR form, and this input can only be %v", env.Input.Format)
	}
	if dtypes, _ := p.timed.valueTypes(); dtypes != nil && dtypes[0] != env.Input.Values.DType() {
		return harness.Skipf("takes only %v", dtypes[0])
	}
	return nil
}

func (b *binding) setUp() (*harness.Operation, error) {
	result, err := b.timed.call(b.values)
	op, _ := reflect.TypeAssert[*harness.Operation](result)
	if err == nil && (op == nil || op.Run == nil) {
		err = errors.New("the function returned no operation with a Run")
	}
	if err != nil {
		if op != nil && op.Close != nil {
			op.Close()
		}
		return nil, err
	}
	b.keepChanges()
	return new(*op), nil // the function may return the same one again
}

// direct returns the operation that calls the timed function, and the place of its result.
func (b *binding) direct() (*harness.Operation, reflect.Value, error) {
	call, err := b.layout.bind(b.values)
	if err != nil {
		return nil, reflect.Value{}, err
	}
	release := func() error {
		b.release(call.result)
		return nil
	}
	op := &harness.Operation{Run: call.run, Close: func() {
		_ = release()
		runtime.KeepAlive(call.args)
	}}
	if t := b.timed.result; t != nil && t.Implements(reflect.TypeFor[kernels.Value]()) {
		op.Reset = release
	}
	return op, call.result, nil
}

// release frees a result that is on the device, unless it is one of the arguments.
func (b *binding) release(result reflect.Value) {
	if value := deviceValue(result); value != nil && !slices.Contains(b.onDevice, value) {
		value.Free()
	}
}

// deviceValue returns the value of package kernels that v holds, or nil.
func deviceValue(v reflect.Value) kernels.Value {
	if !v.IsValid() {
		return nil
	}
	value, ok := reflect.TypeAssert[kernels.Value](v)
	if !ok || reflect.ValueOf(value).IsNil() {
		return nil
	}
	return value
}

func (b *binding) measureWork() (work harness.Work, _ error) {
	if b.work != nil {
		own, err := b.bind(b.work, b.env, b.point)
		if err != nil {
			return work, err
		}
		defer own.free()
		result, err := b.work.call(own.values)
		if work, _ = reflect.TypeAssert[harness.Work](result); work.Entries < 0 || work.Bytes < 0 {
			return work, fmt.Errorf("its work is negative: %d entries, %d bytes", work.Entries, work.Bytes)
		}
		return work, err
	}
	work.Entries = b.terms().Stored()
	if b.isProduct {
		work.Bytes = b.productBytes()
	}
	return work, nil
}

package workloads

import (
	"cmp"
	"errors"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/cpu"
	"github.com/sparsetrace/sparsetrace/kernels/expr"
	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A Problem is an operation and its operands, all on the host.
type Problem struct {
	params.Builtin

	// form names Input among the forms of one array, so that each is uploaded once.
	form string
	work func(*Case) harness.Work
}

func newProblem(action params.Action, input tensor.Sparse, form string, work func(*Case) harness.Work) *Problem {
	return &Problem{Builtin: params.Builtin{Action: action, Input: input}, form: form, work: work}
}

// with returns p, with an index.
func (p *Problem) with(index ...kernels.Index) *Problem {
	p.Index = index
	return p
}

// A Case is a problem whose operands are on a device.
type Case struct {
	harness.Operation

	problem  *Problem
	device   *kernels.Device
	input    kernels.Value // shared with other cases; nil for Transfer
	operands expr.Expr
	solve    func() (any, error) // gives the right answer, if the case can be checked

	// The result is in one of these. For Set, value is also the matrix assigned to.
	value    kernels.Value
	scalar   tensor.Tensor
	returned tensor.Sparse
}

// Prepare moves p's operands to env's device.
func (p *Problem) Prepare(env *harness.Env) (_ *Case, err error) {
	c := &Case{problem: p, device: env.Device}
	c.Operation = harness.Operation{Run: c.run, Reset: c.reset, Close: c.close, Work: func() harness.Work { return p.work(c) }}
	switch {
	case env.OnGPU:
		c.solve, c.Check = p.SolveOnCPU, c.check
	case p.Input.Stored() <= plain.MaxEntries:
		c.solve, c.Check = p.solvePlainly, c.check
	}
	if p.Action == params.At {
		c.Reset = nil
	}
	if p.Action != params.Transfer {
		c.input, err = harness.Resident(env.Input, p.form, func() (kernels.Value, error) { return env.Device.Sparse(p.Input) })
		if err != nil {
			return nil, err
		}
	}
	if c.operands, err = p.Expr.To(env.Device, p.Input.Values.DType()); err != nil {
		return nil, err
	}
	if err := c.reset(); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// asValue keeps the nil pointer of a failed call out of the interface.
func asValue[V kernels.Value](v V, err error) (kernels.Value, error) {
	if err != nil {
		return nil, err
	}
	return v, nil
}

func (c *Case) run() (err error) {
	switch p := c.problem; p.Action {
	case params.Get:
		c.value, err = c.operands.Eval(c.input)
	case params.At:
		c.scalar, err = c.input.(*kernels.Matrix).At(p.Index[0].(int), p.Index[1].(int))
	case params.Set:
		_, err = c.operands.Eval(c.value)
	case params.Convert:
		c.value, err = convert(c.input, p.To)
	case params.Canonicalise:
		c.value, err = asValue(c.input.(*kernels.COO).SumDuplicates())
	case params.Transfer:
		if c.value, err = c.device.Sparse(p.Input); err == nil {
			c.returned, err = c.value.(*kernels.COO).Host()
		}
	}
	return err
}

// convert returns a copy of a matrix, or of a COO array, in another format.
func convert(a kernels.Value, to tensor.Format) (kernels.Value, error) {
	if to == tensor.COO {
		return asValue(a.(*kernels.Matrix).ToCOO())
	}
	from := a.(interface {
		ToCSR() (*kernels.Matrix, error)
		ToCSC() (*kernels.Matrix, error)
	})
	if to == tensor.CSC {
		return asValue(from.ToCSC())
	}
	return asValue(from.ToCSR())
}

func (c *Case) reset() (err error) {
	c.freeResult()
	if c.problem.Action == params.Set {
		c.value, err = asValue(c.input.(*kernels.Matrix).Clone())
	}
	return err
}

func (c *Case) freeResult() {
	if c.value != nil {
		c.value.Free()
	}
	c.value, c.returned = nil, tensor.Sparse{}
}

func (c *Case) close() {
	c.freeResult()
	c.operands.Free()
}

// Result returns the last run's result on the host: a [tensor.Tensor] or a [tensor.Sparse].
func (c *Case) Result() (any, error) {
	switch c.problem.Action {
	case params.At:
		return c.scalar, nil
	case params.Transfer:
		return c.returned, nil
	}
	return Download(c.value)
}

// Download copies v to the host, as a [tensor.Tensor] or a [tensor.Sparse].
func Download(v kernels.Value) (any, error) {
	switch v := v.(type) {
	case *kernels.Matrix:
		return v.Host()
	case *kernels.COO:
		return v.Host()
	}
	return v.(*kernels.Dense).Host()
}

// Sizes returns the bytes on the device of the operands, the input among them,
// and of the last run's result.
func (c *Case) Sizes() (operands, result int) {
	operands = c.arrayBytes()
	if c.input != nil {
		operands += c.input.Bytes()
	}
	if c.value != nil {
		result = c.value.Bytes()
	}
	return operands, result
}

// arrayBytes returns the size of the index arrays and assigned values.
func (c *Case) arrayBytes() (size int) {
	for _, operand := range append([]any{c.operands.Value}, c.operands.Index...) {
		if v, ok := operand.(kernels.Value); ok {
			size += v.Bytes()
		}
	}
	return size
}

func (c *Case) check() error {
	got, err := c.Result()
	want, solveErr := c.solve()
	if errors.Is(solveErr, plain.ErrTooLarge) {
		return harness.Skipf("%v; time it unchecked with --check none", solveErr)
	}
	if err := cmp.Or(err, solveErr); err != nil {
		return err
	}
	if err := plain.Diff(got, want); err != nil {
		return harness.Wrongf("%v", err)
	}
	return c.CheckForm(got)
}

// CheckForm checks the format and the order of a result. Comparisons of entries ignore
// both, yet a conversion changes nothing else.
func (c *Case) CheckForm(result any) error {
	p := c.problem
	got, _ := result.(tensor.Sparse)
	converts := p.Action == params.Convert
	sorts := p.Action == params.Set || p.Action == params.Canonicalise || converts && p.To != tensor.COO
	switch {
	case converts && got.Format != p.To:
		return harness.Wrongf("the format is %v, want %v", got.Format, p.To)
	case !sorts || isCanonical(got):
		return nil
	case converts && p.Input.Format != tensor.COO && !isCanonical(p.Input):
		return nil // one compressed form keeps the duplicates of another
	}
	return harness.Wrongf("the entries are out of order, or repeated")
}

func isCanonical(a tensor.Sparse) bool {
	canonical, _ := a.Check()
	return canonical
}

// solvePlainly answers p without any of the code under test.
func (p *Problem) solvePlainly() (any, error) {
	switch {
	case p.Action == params.Get || p.Action == params.At:
		return plain.Get(p.Input, p.Index...)
	case p.Action == params.Set:
		return plain.Set(p.Input, p.Value, p.Index...)
	case p.Action == params.Transfer:
		return p.Input, nil
	case p.Action == params.Convert && p.To == tensor.COO:
		return plain.Triplets(p.Input), nil
	}
	return plain.Summed(p.Input, p.To), nil
}

// SolveOnCPU answers p on the CPU back end, since package plain would take
// minutes over a matrix that fills a GPU.
func (p *Problem) SolveOnCPU() (any, error) {
	if p.Action == params.Transfer {
		return p.Input, nil
	}
	device := cpu.New(0)
	defer device.Close()
	return p.Solve(device)
}

// Solve runs p once on a device and returns its [Case.Result].
func (p *Problem) Solve(device *kernels.Device) (any, error) {
	input := new(harness.Input)
	defer input.Free()
	c, err := p.Prepare(&harness.Env{Device: device, Input: input})
	if err != nil {
		return nil, err
	}
	defer c.Close()
	if err := c.Run(); err != nil {
		return nil, err
	}
	return c.Result()
}

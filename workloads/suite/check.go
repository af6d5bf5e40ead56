package suite

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sparsetrace/sparsetrace/harness/capture"
	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels/cpu"
	"github.com/sparsetrace/sparsetrace/kernels/expr"
	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/reference"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/workloads"
	"github.com/sparsetrace/sparsetrace/workloads/suite/execute"
)

// An answer works out what an array should hold. The bound is absent if no error is allowed.
type answer func() (want, bound tensor.Tensor, err error)

var (
	onMatrix    = regexp.MustCompile(`^\(?A(\.T)?\s*[@\[]`)
	productForm = regexp.MustCompile(`^A(\.T)?\s*@\s*(\w+)$`)
	indexForm   = regexp.MustCompile(`^\(?(A\s*\[.*?)(?:\.(indptr|indices|data))?$`)
)

func isArrayFile(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".npy")
}

// planChecks finds what faults it can in the point's checks at little cost, and returns a
// function that gives k's buffers their answers. That is nil if nothing is checked.
func (r *resolver) planChecks(k *params.Kernels) (func() error, error) {
	var steps []func() error
	var unchecked string
	for i := range k.Buffers {
		b := &k.Buffers[i]
		check := r.checks[b.Name]
		// The operation that all are checked against is not checked by being equal to itself.
		if check.string == "" || check.string == r.name {
			if b.Role == params.Output {
				unchecked = b.Name
			}
			continue
		}
		fault := func(err error) error {
			if err == nil {
				return nil
			}
			return check.errorf("check.%s: %w", b.Name, err)
		}
		solve, err := r.planCheck(r.known[b.Name].(*array), check.string)
		if err != nil {
			return nil, fault(err)
		}
		b.Want = tensor.New(b.DType, 0) // until it is needed
		steps = append(steps, func() (err error) {
			if b.Want, b.Bound, err = solve(); err == nil && (r.rtol != nil || r.atol != nil) {
				b.Bound = reference.Within(b.Want, *cmp.Or(r.rtol, new(0.0)), *cmp.Or(r.atol, new(0.0)))
			}
			return fault(err)
		})
	}
	if err := r.strayCheck(); err != nil || len(steps) == 0 {
		return nil, err
	} else if unchecked != "" {
		return nil, r.errorf("%s checks some outputs but not %s; add check.%[2]s, or make it scratch", r.name, unchecked)
	}
	return sync.OnceValue(func() error {
		for _, step := range steps {
			if err := step(); err != nil {
				return err
			}
		}
		return nil
	}), nil
}

// strayCheck finds a shared check whose name is a slip, which would leave all unchecked.
func (r *resolver) strayCheck() error {
	for _, name := range sortedKeys(r.checks) {
		if !slices.Contains(matrixArrays, name) && !slices.ContainsFunc(r.suite.operations, func(op *operation) bool {
			_, ok := op.arrays[name]
			return ok
		}) {
			return r.checks[name].errorf("check.%s: there is no such array; %s", name, suggest(name, append(sortedKeys(r.arrays), matrixArrays...)))
		}
	}
	return nil
}

func (r *resolver) planCheck(out *array, check string) (answer, error) {
	if parts := productForm.FindStringSubmatch(check); parts != nil {
		return r.planProduct(out, parts[1] != "", parts[2])
	} else if parts := indexForm.FindStringSubmatch(check); parts != nil {
		return r.planIndexing(out, parts[1], parts[2])
	} else if isArrayFile(check) {
		return r.planFile(out, check)
	}
	var names []string
	for _, op := range r.suite.operations {
		if op.name == check {
			return r.planOperation(out, op)
		}
		names = append(names, op.name)
	}
	return nil, fmt.Errorf(`%q is not "A @ x", "A.T @ x", "A[...]", a .npy file or an operation; %s`, check, suggest(check, names))
}

func (r *resolver) input(name string) (*array, error) {
	value, err := r.lookup(name)
	if a, ok := value.(*array); err == nil && ok && a.load != nil {
		return a, nil
	}
	return nil, cmp.Or(err, fmt.Errorf("%s is not an input array", name))
}

func (r *resolver) planProduct(out *array, transposed bool, operand string) (answer, error) {
	x, err := r.input(operand)
	if err != nil {
		return nil, err
	}
	a := r.env.Input.Sparse
	if transposed {
		a.Shape, a.Format = []int{a.Shape[1], a.Shape[0]}, tensor.CSR+tensor.CSC-a.Format
	}
	if err := reference.CheckProduct(a, x.shape, x.dtype, out.dtype); err != nil {
		return nil, err
	}
	shape := append([]int{a.Shape[0]}, x.shape[1:]...)
	if n, _ := tensor.Count(shape); n != out.length() {
		return nil, fmt.Errorf("the product has shape %v, and %s has %v", shape, out.name, out.shape)
	}
	return func() (want, bound tensor.Tensor, err error) {
		data, err := x.load()
		if err != nil {
			return want, bound, err
		}
		return reference.Product(a, data, out.dtype, x.randomSigns)
	}, nil
}

// planIndexing answers with the cells of A[...] or, if part is set, with that array of it.
func (r *resolver) planIndexing(out *array, source, part string) (answer, error) {
	source, err := r.substitute(source)
	if err != nil {
		return nil, err
	}
	if part != "" {
		source = strings.TrimSuffix(source, ")") // of (A[...] = x).data
	}
	e, err := expr.Parse(word.ReplaceAllStringFunc(source, func(name string) string {
		if _, ok := r.arrays[name]; ok {
			return "@" + name
		}
		return name
	}))
	if err != nil {
		return nil, err
	}
	open := func(name string) (any, error) {
		a, err := r.input(name)
		if err != nil {
			return nil, err
		}
		return a.load()
	}
	return func() (want, bound tensor.Tensor, err error) {
		problem := workloads.Problem{Builtin: params.Builtin{Action: params.Get, Input: r.env.Input.Sparse}}
		if problem.Expr, err = e.Load(open); err != nil {
			return want, bound, err
		} else if e.Value != nil {
			problem.Action = params.Set
		}
		device := cpu.New(0)
		defer device.Close()
		result, err := problem.Solve(device)
		if err == nil {
			want, err = partOf(result, part)
		}
		if err != nil {
			return want, bound, err
		}
		// How many entries a result has is not known beforehand, so there may be room to spare.
		want, err = fit(want, out, part == "indices" || part == "data")
		return want, bound, err
	}, nil
}

func partOf(result any, part string) (tensor.Tensor, error) {
	a, isSparse := result.(tensor.Sparse)
	switch {
	case part == "" && isSparse:
		return plain.ToDense(a)
	case part == "":
		return result.(tensor.Tensor), nil
	case !isSparse || a.Format == tensor.COO:
		return tensor.Tensor{}, fmt.Errorf("the result is not a compressed matrix, and has no %s", part)
	}
	if canonical, _ := a.Check(); !canonical {
		a = plain.Sorted(a, a.Format)
	}
	return matrixArray(part, a).load()
}

// fit gives an answer the type of the array that it is for.
func fit(want tensor.Tensor, out *array, spare bool) (tensor.Tensor, error) {
	if want.Len() > out.length() || want.Len() < out.length() && !spare {
		return want, fmt.Errorf("the answer has %d elements, and %s has %d", want.Len(), out.name, out.length())
	}
	return want.Convert(out.dtype)
}

func (r *resolver) planFile(out *array, name string) (answer, error) {
	stored, err := r.file(name)
	if err != nil {
		return nil, err
	}
	want, err := fit(stored, out, false)
	// The bound is for the lower of the two precisions.
	rough := want
	if dtype := stored.DType(); dtype == tensor.Float32 || dtype == tensor.Complex64 {
		rough = stored
	}
	return func() (_, _ tensor.Tensor, _ error) { return want, r.estimate(rough, out), nil }, err
}

func (r *resolver) estimate(want tensor.Tensor, out *array) tensor.Tensor {
	if out.dtype < tensor.Float32 {
		return tensor.Tensor{}
	}
	if shaped, err := want.Reshape(out.shape...); err == nil {
		want = shaped
	}
	return reference.Estimate(want, r.env.Input.Sparse)
}

// planOperation answers with what another operation leaves in its array of the same name.
func (r *resolver) planOperation(out *array, op *operation) (answer, error) {
	other := &resolver{suite: r.suite, point: op.nearest(r.point), env: r.env, gpu: r.gpu}
	k, err := other.resolve()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", op.name, err)
	}
	which := slices.IndexFunc(capture.Outputs(k), func(b *params.Buffer) bool { return b.Name == out.name })
	if which < 0 {
		return nil, fmt.Errorf("%s has no output %s", op.name, out.name)
	}
	return func() (want, bound tensor.Tensor, err error) {
		if want, err = other.runOnce(k, which); err != nil {
			return want, bound, fmt.Errorf("%s: %w", other.workloadName(), err)
		}
		if want, err = fit(want, out, false); err != nil {
			return want, bound, err
		}
		return want, r.estimate(want, out), nil
	}, nil
}

// runOnce returns one of k's outputs.
func (r *resolver) runOnce(k *params.Kernels, which int) (t tensor.Tensor, _ error) {
	op, read, err := r.execute(k)
	if err != nil {
		return t, err
	}
	defer op.Close()
	if err := op.Run(); err != nil {
		return t, err
	}
	outputs, err := read()
	if err != nil {
		return t, err
	}
	// Two kernels that leave the same poison behind must not vouch for each other.
	t = outputs[which]
	for i, x := range tensor.Data[float64](t.Cast(tensor.Float64)) {
		if math.IsNaN(x) || t.DType().Size() >= 4 && execute.Poisoned(t, i) {
			return t, fmt.Errorf("it leaves element %d unwritten or NaN, so it is no answer; an output that is added to or written in part needs a fill", i)
		}
	}
	return t, nil
}

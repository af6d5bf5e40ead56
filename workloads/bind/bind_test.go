package bind_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/record"
	"github.com/sparsetrace/sparsetrace/harness/sample"
	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
	"github.com/sparsetrace/sparsetrace/workloads"
	"github.com/sparsetrace/sparsetrace/workloads/bind"
)

// measure runs the first point of f as a worker would, on a matrix with skewed rows.
func measure(t *testing.T, f bind.Function) (*record.Case, error) {
	t.Helper()
	all, err := f.Workloads()
	otf2test.Must(t, err)
	device, err := harness.OpenDevice(harness.DeviceChoice{Kind: layout.CPU})
	otf2test.Must(t, err)
	defer func() {
		if used, _ := device.MemoryUsage(); used > 0 {
			t.Errorf("%d bytes are left on the device", used)
		}
		otf2test.Must(t, device.Close())
	}()
	w, env := all[0], &harness.Env{Device: device.Device, Seed: 1}
	if len(w.Variants) == 0 {
		a, err := workloads.Load("rmat:8x8")
		otf2test.Must(t, err)
		a.Values = a.Values.Cast(append(w.DTypes, tensor.Float32)[0])
		env.Input = &harness.Input{Sparse: a}
	}
	op, err := w.Prepare(env)
	if err != nil {
		return nil, err
	}
	defer op.Close()
	return harness.Meter{Device: device, Limits: sample.Limits{Budget: time.Millisecond, MaxSamples: 3}}.Measure(op, true)
}

type number interface {
	int32 | float32 | float64 | complex64
}

// spmv sums backwards, unlike any reference.
func spmv[I int32 | uint16 | int, T number](offsets, columns []I, values, x, y []T) {
	for row := range y {
		y[row] = 0
		for k := offsets[row+1]; k > offsets[row]; k-- {
			y[row] += values[k-1] * x[columns[k-1]]
		}
	}
}

func product(fn any, more ...*bind.Arg) bind.Function {
	return bind.Func("f", fn, append([]*bind.Arg{bind.Offsets, bind.Indices, bind.Values, bind.Vector(bind.Cols), bind.Output(bind.Rows)}, more...)...)
}

// spoilt is a product whose result is then changed.
func spoilt(change func(y []float32)) bind.Function {
	return product(func(offsets, columns []int32, values, x, y []float32) {
		spmv(offsets, columns, values, x, y)
		change(y)
	})
}

func everyOtherRow(a *kernels.Matrix) (kernels.Value, error) {
	return a.Get(kernels.All.By(2), kernels.All)
}

func sum[T number](x []T) (total T) {
	for _, v := range x {
		total += v
	}
	return total
}

// addProduct is right only if y starts as zeros.
func addProduct(offsets, columns []int32, values, x, y []float32) {
	for row := range y {
		for k := offsets[row]; k < offsets[row+1]; k++ {
			y[row] += values[k] * x[columns[k]]
		}
	}
}

// above copies the elements of x that exceed the first to the start of y, and counts them.
func above[T int32 | float32 | float64](x, y []T) (n int) {
	for _, v := range x {
		if v > x[0] {
			y[n], n = v, n+1
		}
	}
	return n
}

func operation(run func()) *harness.Operation {
	return &harness.Operation{Run: func() error { run(); return nil }}
}

func TestOutcomes(t *testing.T) {
	vector, ids := bind.Vector(bind.Const(1000)), bind.IDs(bind.Const(50), bind.Rows)
	nudge := func(y []float32) { y[slices.IndexFunc(y, func(v float32) bool { return v != 0 })] *= 1.001 }
	type label string
	room, buffer := bind.Output(bind.Const(1000)), make([]int, 1)
	fill := func(value int) func() []int { return func() []int { buffer[0] = value; return buffer } }
	mark := func(ids []int, m []bool) {
		for _, id := range ids {
			m[id] = true
		}
	}
	flags := func(fn func([]int, []bool)) bind.Function {
		return bind.Func("f", fn, ids, bind.Output(bind.Rows)).Check(mark)
	}
	for name, test := range map[string]struct {
		f    bind.Function
		kind error // nil for a failure, if there is a message
		want string
	}{
		"spmv":             {f: product(spmv[int32, float32]).Check("spmv")},
		"spmv in float64":  {f: product(spmv[int, float64]).Check("spmv")},
		"spmv in integers": {f: product(spmv[uint16, int32]).Check("spmv")},
		"spmv in complex":  {f: product(spmv[int, complex64]).Check("spmv")},
		"finer reference":  {f: product(spmv[int32, float32]).Check(spmv[int, float64])},
		"tolerance":        {f: spoilt(nudge).Check(spmv[int, float64]).Tolerance(0.01, 0)},
		"scalar":           {f: bind.Func("f", sum[float32], vector).Check(sum[float64])},
		"same integers":    {f: bind.Func("f", sum[int32], vector).Check(sum[float64])},
		"in place":         {f: bind.Func("f", slices.Sort[[]int], bind.InOut(ids)).Check(func(x []int) []int { return slices.Sorted(slices.Values(x)) }, ids)},
		"expression":       {f: bind.Func("f", everyOtherRow, bind.Matrix).Check("A[::2, :]")},
		"own argument":     {f: bind.Func("f", func(a *kernels.Matrix) *kernels.Matrix { return a }, bind.Matrix).Check("A")},
		"host reference":   {f: bind.Func("f", (*kernels.Matrix).ToCSC, bind.Matrix).Check(plain.Transpose)},
		"device ids": {f: bind.Func("f", func(a *kernels.Matrix, rows *kernels.Dense) (kernels.Value, error) { return a.Get(rows, kernels.All) }, bind.Matrix, ids).
			Check(func(a tensor.Sparse, rows []int) (tensor.Sparse, error) {
				block, err := plain.Get(a, rows, kernels.All)
				return block.(tensor.Sparse), err
			})},
		"scalars": {f: bind.Func("f", func(a uint8, b float32, c label, d bool, rows int32, env *harness.Env) bool {
			return a == 200 && b == 3 && c == "x" && d && rows == 256 && env.Seed == 1 && env.Device == nil
		}, bind.Axis("a", 200), bind.Const(3), bind.Axis("c", "x"), bind.Const(true), bind.Rows, bind.Env).Check(func() bool { return true })},
		"set-up": {f: product(func(offsets, columns []int32, values, x, y []float32) *harness.Operation {
			own := make([]float32, len(y))
			return &harness.Operation{
				Run:   func() error { spmv(offsets, columns, values, x, own); return nil },
				Check: func() error { copy(y, own); return nil },
			}
		}).Check("spmv")},

		"long sum":            {f: bind.Func("f", sum[float32], bind.Vector(bind.Const(1_000_000))).Check(sum[float64])},
		"reference adds to y": {f: product(spmv[int32, float32]).Check(addProduct)},
		"partly written":      {f: bind.Func("f", above[float32], vector, room).Check(above[float64])},
		"partly written ints": {f: bind.Func("f", above[int32], vector, room).Check(above[float64])},
		"set-up sorts once": {f: bind.Func("f", func(x, y []float32) *harness.Operation {
			slices.Sort(x)
			return operation(func() { y[0] = x[0] })
		}, vector, bind.Output(bind.Const(1))).Check(slices.Min[[]float32], vector)},

		"flags":           {f: flags(func(ids []int, m []bool) { clear(m); mark(ids, m) })},
		"flags set alike": {f: flags(mark)},
		"dense cells": {f: bind.Func("f", func(a tensor.Sparse, y []float32) {
			cells, _ := plain.ToDense(a)
			copy(y, tensor.Data[float32](cells))
		}, bind.Matrix, bind.Output(bind.Rows, bind.Cols)).Check("A[:, :]")},

		"no flags":          {flags(func([]int, []bool) {}), harness.ErrWrong, "is false, want true"},
		"all flags":         {flags(func(_ []int, m []bool) { copy(m, slices.Repeat([]bool{true}, len(m))) }), harness.ErrWrong, "is true, want false"},
		"other infinity":    {bind.Func("f", func() []float64 { return []float64{1, math.Inf(1)} }).Check(func() []float64 { return []float64{1, math.Inf(-1)} }), harness.ErrWrong, "is +Inf, want -Inf"},
		"both add to y":     {product(addProduct).Check(addProduct), harness.ErrWrong, "element"},
		"idle":              {product(func(_, _ []int32, _, _, _ []float32) {}).Check(addProduct), harness.ErrWrong, "still poison"},
		"skips empty rows":  {spoilt(func(y []float32) { y[slices.Index(y, 0)] = math.Float32frombits(math.MaxUint32) }).Check(spmv[int, float64]), harness.ErrWrong, "still poison"},
		"shares its buffer": {bind.Func("f", fill(3)).Check(fill(2)), harness.ErrWrong, "is 3, want 2"},
		"drops a fraction":  {bind.Func("f", func() int { return 2 }).Check(func() float64 { return 2.5 }), harness.ErrWrong, "is 2, want 2.5"},
		"rounds to equal":   {bind.Func("f", func() int { return 1<<24 + 1 }).Check(func() float32 { return 1 << 24 }), harness.ErrWrong, "16777217"},
		"overflows":         {bind.Func("f", func(x []float64) float64 { return math.Exp(x[0]) }, vector).Check(func(x []float64) float64 { return math.Exp(x[1]) }), nil, "checks nothing"},
		"only set-up works": {product(func(offsets, columns []int32, values, x, y []float32) *harness.Operation {
			spmv(offsets, columns, values, x, y)
			return operation(func() {})
		}).Check("spmv"), harness.ErrWrong, "element 0 is NaN"},
		"operation changes its input": {bind.Func("f", func(x []float32) *harness.Operation { return operation(func() { slices.Sort(x) }) }, vector), nil, "changes its parameter 1"},
		"slightly off":                {spoilt(nudge).Check("spmv"), harness.ErrWrong, "element"},
		"off its reference":           {spoilt(nudge).Check(spmv[int, float64]), harness.ErrWrong, "answer 1: element"},
		"infinite":                    {spoilt(func(y []float32) { y[0] = float32(math.Inf(1)) }).Check("spmv"), harness.ErrWrong, "element 0 is +Inf"},
		"writes nothing":              {product(func(_, _ []int32, _, _, _ []float32) {}).Check("spmv"), harness.ErrWrong, "element 0 is NaN"},
		"writes no integer":           {product(func(_, _, _, _, _ []int32) {}).Check("spmv"), harness.ErrWrong, "element 0"},
		"too short":                   {bind.Func("f", func(x []float32) []float32 { return x[1:] }, vector).Check(slices.Clone[[]float32]), harness.ErrWrong, "has 999 elements"},
		"other rows":                  {bind.Func("f", everyOtherRow, bind.Matrix).Check("A[1::2, :]"), harness.ErrWrong, ""},
		"nil":                         {bind.Func("f", func() *kernels.Matrix { return nil }).Check("A"), harness.ErrWrong, "nil"},
		"changes its input":           {bind.Func("f", slices.Sort[[]float32], bind.Values), nil, "changes its parameter 1, bind.Values"},
		"fails":                       {bind.Func("f", func() (int, error) { return 0, errors.New("broken") }), nil, "broken"},
		"no operation":                {bind.Func("f", func() *harness.Operation { return nil }), nil, "no operation"},
		"skips":                       {bind.Func("f", func() error { return harness.Skipf("not today") }), harness.ErrSkipped, "not today"},
		"narrow size":                 {bind.Func("f", func(int8) {}, bind.Rows), harness.ErrSkipped, "256 does not fit the type int8"},
		"narrow index":                {bind.Func("f", func([]int8) {}, bind.Offsets), harness.ErrSkipped, "bind.Offsets"},
		"huge":                        {bind.Func("f", func([]int8) {}, bind.Output(bind.Const(1<<40), bind.Const(1<<40))), nil, "more memory"},
		"no GPU":                      {bind.Func("f", func() {}).OnGPU(), harness.ErrSkipped, "needs a GPU"},
	} {
		t.Run(name, func(t *testing.T) {
			c, err := measure(t, test.f)
			if test.kind == nil && test.want == "" {
				if err != nil || c.Status != layout.Verified {
					t.Fatalf("not verified: %v", err)
				}
				return
			}
			otf2test.WantError(t, err, test.want)
			for _, kind := range []error{harness.ErrWrong, harness.ErrSkipped} {
				if errors.Is(err, kind) != errors.Is(test.kind, kind) {
					t.Errorf("%v: want the kind %v", err, test.kind)
				}
			}
		})
	}
}

func TestEveryCallGetsTheSameData(t *testing.T) {
	var seen []float64
	c, err := measure(t, bind.Func("f", func(x []float64) { seen, x[0] = append(seen, x[0]), 0 }, bind.InOut(bind.Values)))
	if err != nil || c.Status != layout.Timed || len(seen) < 5 || len(slices.Compact(seen)) != 1 {
		t.Errorf("saw %v: %v", seen, err)
	}
}

func TestWork(t *testing.T) {
	a, err := workloads.Load("rmat:8x8")
	otf2test.Must(t, err)
	nnz := a.Stored()
	for i, test := range []struct {
		f              bind.Function
		entries, bytes int
	}{
		{product(spmv[int32, float64]), nnz, 0},
		{product(spmv[int32, float64]).Check("spmv"), nnz, 4*257 + 12*nnz + 16*256},
		{bind.Func("f", func(offsets, columns []int32, values, x []float32) []float64 {
			y := make([]float32, 256)
			spmv(offsets, columns, values, x, y)
			return tensor.Data[float64](tensor.Of(y).Cast(tensor.Float64))
		}, bind.Offsets, bind.Indices, bind.Values, bind.Vector(bind.Cols)).Check("spmv"), nnz, 4*257 + 8*nnz + 12*256},
		{bind.Func("f", sum[float32], bind.Vector(bind.Cols, bind.Axis("k", 2))), 512, 0},
		{bind.Func("f", func() {}).Work(func(n int) harness.Work { return harness.Work{Entries: n, Bytes: 7} }, bind.Entries), nnz, 7},
	} {
		c, err := measure(t, test.f)
		if otf2test.Must(t, err); c.Entries != test.entries || c.Bytes != test.bytes {
			t.Errorf("%d: %d entries and %d bytes, want %d and %d", i, c.Entries, c.Bytes, test.entries, test.bytes)
		}
	}
}

func TestSweepAndPlacement(t *testing.T) {
	n := bind.Axis("n", 1, 2)
	all, err := bind.Func("f", func([]int, string, int) {}, bind.Vector(n), bind.Axis("mode", "a", "b"), n).Workloads()
	otf2test.Must(t, err)
	var names []string
	for _, w := range all {
		names = append(names, w.Name)
	}
	if got, want := strings.Join(names, " "), "f/n=1/mode=a f/n=1/mode=b f/n=2/mode=a f/n=2/mode=b"; got != want {
		t.Errorf("got %s", got)
	}
	for i, test := range []struct {
		f      bind.Function
		onHost bool
	}{
		{product(spmv[int, float32]), true},
		{bind.Func("f", func(tensor.Sparse, *harness.Env) {}, bind.Matrix, bind.Env), true},
		{bind.Func("f", sum[float32], bind.Values).Check(func(*kernels.Matrix) int { return 0 }, bind.Matrix), true},
		{bind.Func("f", everyOtherRow, bind.Matrix), false},
		{product(spmv[int, float32]).OnGPU(), false},
	} {
		all, err := test.f.Workloads()
		if otf2test.Must(t, err); all[0].OnHost != test.onHost {
			t.Errorf("%d: OnHost is %t", i, all[0].OnHost)
		}
	}
}

func TestMismatches(t *testing.T) {
	one, wide := func(int) int { return 0 }, bind.Axis("wide", make([]int, 200)...)
	for want, f := range map[string]bind.Function{
		"not made by bind.Func":                   {},
		"int is not a function":                   bind.Func("f", 5),
		"<nil> is not a function":                 bind.Func("f", nil),
		"the function is nil":                     bind.Func("f", (func())(nil)),
		"variadic":                                bind.Func("f", func(...int) {}),
		"has 1 parameter, but is given 0":         bind.Func("f", one),
		"argument 1 is nil":                       bind.Func("f", one, nil),
		"not made by this package":                bind.Func("f", one, new(bind.Arg)),
		"type int, but bind.Values is a slice":    bind.Func("f", one, bind.Values),
		"bind.Offsets is a slice of integers":     bind.Func("f", sum[float32], bind.Offsets),
		`bind.Axis("a") is the float64 0.5`:       bind.Func("f", one, bind.Axis("a", 0.5)),
		"is the int 300":                          bind.Func("f", func(uint8) {}, bind.Axis("a", 1, 300)),
		"is the int -1":                           bind.Func("f", func(uint) {}, bind.Const(-1)),
		"is the int 65":                           bind.Func("f", func(string) {}, bind.Const(65)),
		"an axis needs values":                    bind.Func("f", one, bind.Axis[int]("a")),
		`two axes are named "a"`:                  bind.Func("f", func(_, _ int) {}, bind.Axis("a", 1), bind.Axis("a", 1)),
		"more than 10000 combinations":            bind.Func("f", func(_, _ int) {}, wide, bind.Axis("b", make([]int, 200)...)),
		"bind.Vector: it needs sizes":             bind.Func("f", sum[float32], bind.Vector(bind.Const(-1))),
		"bind.InOut: it takes":                    bind.Func("f", one, bind.InOut(bind.Rows)),
		"values have one of the types":            bind.Func("f", func([]int8) {}, bind.Values),
		"more than one result":                    bind.Func("f", func() (a, b int) { return }),
		"cannot return a string":                  bind.Func("f", func() string { return "" }),
		"more than 8 floats":                      bind.Func("f", func(_, _ tensor.Sparse) {}, bind.Matrix, bind.Matrix),
		"nothing to check":                        bind.Func("f", func() {}).Check("spmv"),
		`"spvm" is neither`:                       product(spmv[int, float32]).Check("spvm"),
		"one vector":                              bind.Func("f", one, bind.Rows).Check("spmv"),
		"takes no arguments and no tolerance":     product(spmv[int, float32]).Check("spmv").Tolerance(0.1, 0),
		"an assignment":                           bind.Func("f", one, bind.Rows).Check("A[0, 0] = 1"),
		"has 0 answers, and the timed function":   bind.Func("f", one, bind.Rows).Check(func(int) {}),
		"reference: parameter 1 has type float64": bind.Func("f", one, bind.Rows).Check(math.Sqrt),
		"relative tolerance must":                 bind.Func("f", one, bind.Rows).Check(one).Tolerance(math.NaN(), 0),
		"but no Check":                            bind.Func("f", one, bind.Rows).Tolerance(0.1, 0),
		"bind.Vector is not the timed":            bind.Func("f", sum[float32], bind.Vector(bind.Rows)).Check(sum[float64], bind.Vector(bind.Rows)),
		"work: argument 1: this bind.IDs":         bind.Func("f", one, bind.Rows).Work(func([]int) (w harness.Work) { return }, bind.IDs(bind.Rows, bind.Rows)),
		"must return a harness.Work":              bind.Func("f", one, bind.Rows).Work(one),
	} {
		if _, err := f.Workloads(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASetUpThatFailsIsClosed(t *testing.T) {
	closed := false
	_, err := measure(t, bind.Func("f", func() (*harness.Operation, error) {
		return &harness.Operation{Close: func() { closed = true }}, errors.New("no copy")
	}))
	if otf2test.WantError(t, err, "no copy"); !closed {
		t.Error("the operation was not closed")
	}
}

package bind

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"runtime"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

func directly(t testing.TB, fn any, args ...any) (*directCall, error) {
	s := &signature{fn: reflect.ValueOf(fn)}
	for out := range s.fn.Type().Outs() {
		if out == reflect.TypeFor[error]() {
			s.fails = true
		} else {
			s.result = out
		}
	}
	layout, err := layOut(s)
	if err != nil {
		return nil, err
	}
	var values []reflect.Value
	for _, arg := range args {
		values = append(values, reflect.ValueOf(arg))
	}
	call, err := layout.bind(values)
	if err != nil {
		t.Fatalf("%v: %v", s.fn.Type(), err)
	}
	return call, nil
}

// Package reflect has its own account of the calling convention.
func TestRandomSignaturesAgreeWithReflect(t *testing.T) {
	scalars := []any{true, int8(-3), uint16(60000), int32(-5), 1 << 40, float32(1.5), 2.25, []int32{1, 2}, []complex128{1i}, new(kernels.Matrix)}
	params := append([]any{"text", tensor.Sparse{Shape: []int{2, 3}, Fill: tensor.Scalar(1)}}, scalars...)
	results := append([]any{complex64(1 + 2i), 3 + 4i, tensor.Of([]int{7}), &tensor.Sparse{}}, scalars...)
	random, failure, tried := rand.New(rand.NewPCG(1, 2)), errors.New("failure"), 0
	for range 3000 {
		var args []any
		var in, out []reflect.Type
		var returned []reflect.Value
		for range random.IntN(24) {
			args = append(args, params[random.IntN(len(params))])
			in = append(in, reflect.TypeOf(args[len(args)-1]))
		}
		var wantErr error
		if random.IntN(4) > 0 {
			returned = append(returned, reflect.ValueOf(results[random.IntN(len(results))]))
		}
		if random.IntN(2) > 0 {
			wantErr, returned = failure, append(returned, reflect.ValueOf(&failure).Elem())
		}
		for _, v := range returned {
			out = append(out, v.Type())
		}
		var got []any
		fn := reflect.MakeFunc(reflect.FuncOf(in, out, false), func(values []reflect.Value) []reflect.Value {
			for _, v := range values {
				got = append(got, v.Interface())
			}
			return returned
		})
		call, err := directly(t, fn.Interface(), args...)
		if err != nil {
			continue // too many parameters
		}
		tried++
		if err := call.run(); !errors.Is(err, wantErr) || !reflect.DeepEqual(got, args) || call.result.IsValid() && !identical(call.result, returned[0]) {
			t.Fatalf("%v got %v, and returned %v, %v", fn.Type(), got, call.result, err)
		}
	}
	if tried < 1000 {
		t.Errorf("only %d signatures fit", tried)
	}
}

func TestACompiledFunctionMayGrowItsStackAndCollect(t *testing.T) {
	var deep func(n int) int
	deep = func(n int) int {
		if n == 0 {
			runtime.GC()
			return 0
		}
		return deep(n-1) + 1
	}
	call, _ := directly(t, func(a, b, c, d []int, x float32, small int8, e []int, s string) ([]int, error) {
		return []int{deep(100_000), a[0], b[0], c[0], d[0], int(x), int(small), e[0], len(s)}, nil
	}, []int{1}, []int{2}, []int{3}, []int{4}, float32(5), int8(-6), []int{7}, "12345678")
	done := make(chan error)
	go func() { done <- call.run() }()
	err := <-done
	runtime.GC()
	if want := []int{100_000, 1, 2, 3, 4, 5, -6, 7, 8}; err != nil || !reflect.DeepEqual(call.result.Interface(), want) {
		t.Errorf("got %v, %v", call.result, err)
	}
}

//go:noinline
func first(offsets, columns []int32, values, x, y []float32, block int) float32 { return x[block] }

func TestACallDoesNotAllocate(t *testing.T) {
	call, _ := directly(t, first, []int32{}, []int32{}, []float32{}, []float32{1}, []float32{}, 0)
	if n := testing.AllocsPerRun(100, func() { _ = call.run() }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkCall(b *testing.B) {
	ints, floats := []int32{1}, []float32{1}
	call, _ := directly(b, first, ints, ints, floats, floats, floats, 0)
	time := func(name string, run func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_ = run()
			}
		})
	}
	time("closure", func() error { first(ints, ints, floats, floats, floats, 0); return nil })
	time("direct", call.run)
	time("reflect", func() error { reflect.ValueOf(first).Call(call.args); return nil })
}

package kernels_test

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/cpu"
	"github.com/sparsetrace/sparsetrace/kernels/expr"
	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// Package conformance checks the answers. These tests are for what it cannot reach.

func parse(text string) expr.Expr {
	return must(must(expr.Parse(text)).Load(func(string) (any, error) { return example(), nil }))
}

// cramped is a back end on which every result outgrows 32-bit indices.
type cramped struct{ backend.Backend }

func needWide(a backend.Compressed) {
	if a.Indices.DType == tensor.Int32 {
		backend.Fail(backend.ErrNarrow)
	}
}

func (c cramped) Select(a backend.Compressed, rows, cols backend.IDs, mode backend.IDMap) backend.Compressed {
	needWide(a)
	return c.Backend.Select(a, rows, cols, mode)
}

func (c cramped) Assign(a backend.Compressed, rows, cols backend.IDs, values backend.Array) backend.Compressed {
	needWide(a)
	return c.Backend.Assign(a, rows, cols, values)
}

type sparse interface {
	kernels.Value
	Host() (tensor.Sparse, error)
	IndexType() tensor.DType
}

func TestResultsWiden(t *testing.T) {
	dev := kernels.NewDevice(cramped{cpu.New(1).Backend()})
	check := func(a kernels.Value, text string) {
		e := parse(text)
		want, err := plain.Get(example(), e.Index...)
		if e.Value != nil {
			want, err = plain.Set(example(), e.Value, e.Index...)
		}
		got := must(e.Eval(a)).(sparse)
		if err = errors.Join(err, plain.Diff(must(got.Host()), want)); err != nil || got.IndexType() != tensor.Int64 {
			t.Errorf("%s on a %T: %v, with %v indices", text, a, err, got.IndexType())
		}
		a.Free()
		got.Free()
		if used, _ := dev.MemoryUsage(); used != 0 {
			t.Errorf("%s leaves %d bytes in use", text, used)
		}
	}
	for _, text := range []string{"A[[2,2,0]]", "A[::-1,[3,0,0]]", "A[[[2],[0]],[0,3]]", "A[[[0,1],[2,2]],1:]"} {
		check(must(dev.Matrix(example())), text)
		check(must(dev.COO(example())), text)
	}
	for _, text := range []string{"A[1,1] = 9", "A[0,0] = 9", "A[[2,0,2]] = @a"} {
		check(must(dev.Matrix(example())), text)
	}
}

// faulty is a back end whose transfers to the device fail after a while.
type faulty struct {
	backend.Backend
	left *int
}

var errFault = errors.New("fault")

func (f faulty) Upload(dtype tensor.DType, data []byte) backend.Array {
	if *f.left--; *f.left == -1 {
		backend.Fail(errFault)
	}
	return f.Backend.Upload(dtype, data)
}

func TestFailedAssignmentChangesNothing(t *testing.T) {
	left := -1
	dev := kernels.NewDevice(faulty{cpu.New(1).Backend(), &left})
	for _, text := range []string{"A[[0,1],[0,1]] = 9", "A[[2,0,2]] = @a"} {
		a := must(dev.Matrix(example()))
		before, _ := dev.MemoryUsage()
		for allowed := 0; ; allowed++ {
			left = allowed
			if _, err := parse(text).Eval(a); !errors.Is(err, errFault) {
				if left = -1; err != nil || allowed == 0 {
					t.Errorf("%s: %v after %d faults", text, err, allowed)
				}
				break
			}
			used, _ := dev.MemoryUsage()
			if err := plain.Diff(must(a.Host()), example()); err != nil || used != before {
				t.Errorf("%s, fault %d: %v, and %d more bytes in use", text, allowed, err, used-before)
			}
		}
	}
}

func TestMisuse(t *testing.T) {
	dev, closed := cpu.New(1), cpu.New(1)
	a, orphan := must(dev.Matrix(example())), must(closed.Matrix(example()))
	ids := must(dev.Dense([]int{0, 1}))
	if err := closed.Close(); err != nil {
		t.Fatal(err)
	}
	for want, err := range map[string]error{
		"the device is closed":         failure(orphan.Get()),
		"belongs to another device":    a.Set(orphan),
		"must hold bools":              failure(a.Get(a)),
		"step of a slice":              failure(a.Get(kernels.Slice{Start: 0, Stop: 1})),
		"bad index":                    failure(a.Get(nil)),
		"kernels.Marker":               failure(a.Get([]kernels.Index{kernels.NewAxis, 1})),
		"the limit is 32":              failure(parse("A[" + strings.Repeat("None,", 31) + "]").Eval(a)),
		"out of range for axis 1":      failure(a.At(0, 4)),
		"cannot give 2 elements":       failure(ids.Reshape(3)),
		"it must be a scalar":          failure(ids.ToCOO([]int{0})),
		"scalar has no sparse form":    failure(must(dev.Dense(1)).ToCOO(nil)),
		"cannot hold":                  a.Set(1i, 0, 0),
		"cannot broadcast a value":     a.Set(ids, 0),
		"cannot be broadcast together": failure(a.Get(ids, []int{0, 1, 2})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	orphan.Free()
}

func failure[T any](_ T, err error) error { return err }

func TestConcurrentGets(t *testing.T) {
	a := must(cpu.New(0).Matrix(example()))
	var group sync.WaitGroup
	for col := range 4 {
		group.Go(func() {
			index := []kernels.Index{kernels.All, []int{col, 0}}
			for range 200 {
				got := must(a.Get(index...)).(sparse)
				if err := plain.Diff(must(got.Host()), must(plain.Get(example(), index...))); err != nil {
					t.Error(err)
				}
				got.Free()
			}
		})
	}
	group.Wait()
}

// boundless is a back end whose arrays claim to be larger than any host's memory.
type boundless struct{ backend.Backend }

func (b boundless) Upload(dtype tensor.DType, data []byte) backend.Array {
	array := b.Backend.Upload(dtype, data)
	array.Len = 1 << 50
	return array
}

func TestCopyToAFullHostIsRefused(t *testing.T) {
	dev := kernels.NewDevice(boundless{cpu.New(1).Backend()})
	for _, err := range []error{failure(must(dev.Matrix(example())).Host()), failure(must(dev.Dense([]int32{1})).Host())} {
		if full, ok := errors.AsType[*kernels.MemoryError](err); !ok || full.Need != 4<<50 {
			t.Errorf("got %v, want a MemoryError for 4 PiB", err)
		}
	}
}

func TestHugeAssignmentIsRefusedAsAWhole(t *testing.T) {
	const side = 1 << 20
	a := must(cpu.New(1).Matrix(tensor.Sparse{
		Shape: []int{side, side}, Coords: []tensor.Tensor{tensor.Of([]int32{0}), tensor.Of([]int32{0})}, Values: tensor.Of([]float32{1}),
	}))
	err := a.Set(1)
	if full, ok := errors.AsType[*kernels.MemoryError](err); !ok || full.Need != 12*side*side {
		t.Errorf("got %v, want a MemoryError for a row, a column and a value in each cell", err)
	}
}

func TestMemoryFollowsTheEntries(t *testing.T) {
	const n = 1 << 12
	dev, zeros, all := cpu.New(1), tensor.New(tensor.Int32, n), make([]int32, n)
	for k := range all {
		all[k] = int32(k)
	}
	line := must(dev.COO(tensor.Sparse{Shape: []int{1, n, 1}, Coords: []tensor.Tensor{zeros, tensor.Of(all), zeros}, Values: zeros}))
	if got := must(line.Get(must(zeros.Reshape(n, 1)), []int{5})); got.Stored() != n {
		t.Errorf("%d entries", got.Stored())
	}
	none := zeros.Span(0, 0)
	empty := tensor.Sparse{Shape: []int{1, 1}, Coords: []tensor.Tensor{none, none}, Values: none}
	wide := empty
	wide.Shape = []int{2, 1 << 24}
	if err := must(dev.Matrix(wide)).Set(empty); err != nil {
		t.Error(err)
	}
	if _, peak := dev.MemoryUsage(); peak > 4<<20 {
		t.Errorf("it took %d bytes", peak)
	}
}

func TestANilOperandIsAnError(t *testing.T) {
	a := must(cpu.New(1).Matrix(example()))
	for _, operand := range []any{(*kernels.Dense)(nil), (*kernels.Matrix)(nil), (*kernels.COO)(nil)} {
		_, asIndex := a.Get(operand)
		for _, err := range []error{asIndex, a.Set(operand, 0, 0), a.Set(1, operand)} {
			if err == nil || !strings.Contains(err.Error(), "nil") {
				t.Errorf("%T: %v", operand, err)
			}
		}
	}
}

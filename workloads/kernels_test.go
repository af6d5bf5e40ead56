package workloads

import (
	"errors"
	"slices"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels/cpu"
	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/workloads/generate"
)

func mustLoad(t testing.TB, spec string) tensor.Sparse {
	t.Helper()
	a, err := Load(spec)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func newEnv(t testing.TB, a tensor.Sparse) *harness.Env {
	env := &harness.Env{Device: cpu.New(0), Seed: 1, Input: &harness.Input{Sparse: a}}
	t.Cleanup(func() { env.Device.Close() })
	return env
}

// exercise takes w through the calls that the harness makes, twice over.
func exercise(w harness.Workload, env *harness.Env) (work harness.Work, err error) {
	op, err := w.Prepare(env)
	if err != nil {
		return work, err
	}
	if op.Close != nil {
		defer op.Close()
	}
	for range 2 {
		if err := op.Run(); err != nil {
			return work, err
		}
		work, err = op.Work(), op.Check()
		if err == nil && op.Reset != nil {
			err = op.Reset()
		}
		if err != nil {
			return work, err
		}
	}
	return work, nil
}

func allKernels() []Kernel { return slices.Concat(Reference(), Variations(), cooKernels()) }

func pose(t *testing.T, name string, env *harness.Env) *Problem {
	t.Helper()
	all := allKernels()
	p, err := all[slices.IndexFunc(all, func(k Kernel) bool { return k.Name == name })].Pose(env)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestEveryKernelIsRightAndFreesWhatItTook(t *testing.T) {
	for i, spec := range []string{"uniform:8x8", "rmat:9x4+csc", "banded:7x5+int64", "hub:6x8+csc+int64", "hollow:9x2", "uniform:1x1", "uniform:5x3"} {
		a := mustLoad(t, spec)
		a.Values = a.Values.Cast(tensor.KernelTypes()[i])
		env := newEnv(t, a)
		env.OnGPU = i%2 == 1 // the other way of checking
		for _, k := range allKernels() {
			if work, err := exercise(k.Workload(), env); err != nil || work.Bytes <= 0 && a.Stored() > 2 {
				t.Errorf("%s on %s: %+v, %v", k.Name, spec, work, err)
			}
		}
		env.Input.Free()
		if used, _ := env.Device.MemoryUsage(); used != 0 {
			t.Errorf("%s: %d bytes are still in use", spec, used)
		}
	}
}

func TestAWrongResultIsCaught(t *testing.T) {
	for _, k := range allKernels() {
		env := newEnv(t, mustLoad(t, "uniform:8x8"))
		p, _ := k.Pose(env)
		c, err := p.Prepare(env)
		if err == nil {
			err = c.Run()
		}
		if err != nil {
			t.Fatal(err)
		}
		p.Input.Values = generate.NewSource(7).Values(tensor.Float32, p.Input.Stored())
		if err := c.Check(); !errors.Is(err, harness.ErrWrong) {
			t.Errorf("%s: the check against other values gave %v", k.Name, err)
		}
	}
}

func TestAConversionThatDoesNothingIsCaught(t *testing.T) {
	converters := 0
	for _, k := range allKernels() {
		env := newEnv(t, mustLoad(t, "uniform:8x8"))
		p, _ := k.Pose(env)
		if p.Action != params.Convert && p.Action != params.Canonicalise {
			continue
		}
		converters++
		c, err := p.Prepare(env)
		if err == nil {
			c.value, err = env.Device.Sparse(p.Input)
		}
		if err != nil {
			t.Fatal(err)
		}
		if err := c.Check(); !errors.Is(err, harness.ErrWrong) {
			t.Errorf("%s: the check of a copy of the input gave %v", k.Name, err)
		}
	}
	if converters != 4 {
		t.Errorf("%d conversions", converters)
	}
}

func TestOperandsAreAsDocumented(t *testing.T) {
	a := mustLoad(t, "uniform:13x8")
	env, n, q := newEnv(t, a), a.Shape[0], a.Stored()/32
	index := func(name string, axis int) []int { return ints(pose(t, name, env).Index[axis].(tensor.Tensor)) }
	distinct := func(ids []int) int { return len(slices.Compact(slices.Sorted(slices.Values(ids)))) }

	for name, count := range map[string]int{"col-gather": n / 4, "col-gather-few": 1024, "submatrix": n / 4} {
		if cols := index(name, 1); len(cols) != count || distinct(cols) != count || !slices.IsSorted(cols) || cols[count-1] < n*9/10 {
			t.Errorf("%s does not take %d distinct sorted columns from the whole axis", name, count)
		}
	}
	if !slices.Equal(index("submatrix", 0), index("submatrix", 1)) {
		t.Error("submatrix of a square matrix takes other rows than columns")
	}
	for axis, name := range []string{"row-gather", "col-gather-unsorted"} {
		if ids := index(name, axis); len(ids) != n/4 || distinct(ids) == n/4 || slices.IsSorted(ids) {
			t.Errorf("%s does not take %d unsorted ids with repeats", name, n/4)
		}
	}
	for name, want := range map[string]struct{ points, stored int }{"sample": {2 * q, q}, "assign": {q, q}, "insert": {q, 0}} {
		cells, err := plain.Get(a, pose(t, name, env).Index...)
		if err != nil {
			t.Fatal(err)
		}
		values := tensor.Data[float32](cells.(tensor.Tensor))
		stored := len(slices.DeleteFunc(slices.Clone(values), func(v float32) bool { return v == 0 }))
		if len(values) != want.points || stored < want.stored || stored > want.stored+q/100 || slices.IsSorted(index(name, 0)) {
			t.Errorf("%s has %d points, %d of them stored; want %+v in random order", name, len(values), stored, want)
		}
	}
	shuffled := pose(t, "coo-to-csr", env).Input
	if err := plain.Diff(shuffled, a); err != nil {
		t.Errorf("the shuffled triplets are not the matrix: %v", err)
	}
	rows, near := ints(shuffled.Coords[0]), 0
	for i, row := range rows[1:] {
		if max(row-rows[i], rows[i]-row) < n/100 {
			near++
		}
	}
	if share := float64(near) / float64(len(rows)); share < 0.015 || share > 0.025 {
		t.Errorf("%.3f of the shuffled triplets lie near the one before; chance gives 0.02", share)
	}
}

func TestWorkOfADiagonalMatrix(t *testing.T) {
	const n, entry, whole = 1024, 8, 1025*4 + 1024*8
	env := newEnv(t, mustLoad(t, "banded:10x1"))
	for name, want := range map[string]harness.Work{
		"row-slice":    {Entries: n / 2, Bytes: n/2*(4+entry) + (n/2+1)*4 + n/2*entry},
		"row-gather":   {Entries: n / 4, Bytes: n/4*4 + n/4*(4+entry) + (n/4+1)*4 + n/4*entry},
		"col-gather":   {Entries: n, Bytes: n/4*4 + n*(4+4) + n/4*4 + (n+1)*4 + n/4*entry},
		"csr-to-coo":   {Entries: n, Bytes: whole + n*12},
		"transpose":    {Entries: n, Bytes: 2 * whole},
		"coo/transfer": {Entries: n, Bytes: 2 * n * 12},
	} {
		k := Kernel{Pose: func(*harness.Env) (*Problem, error) { return pose(t, name, env), nil }}
		if got, err := exercise(k.Workload(), env); err != nil || got != want {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, want)
		}
	}
}

func TestPermutationTakesEachValueOnce(t *testing.T) {
	for _, n := range []int{1, 2, 3, 64, 65, 1000} {
		order := make([]int, n)
		fill(order, newPermutation(generate.NewSource(uint64(n)), n).at)
		slices.Sort(order)
		if order[0] != 0 || order[n-1] != n-1 || len(slices.Compact(order)) != n {
			t.Errorf("n = %d: got %v", n, order)
		}
	}
}

func BenchmarkPose(b *testing.B) {
	env := newEnv(b, mustLoad(b, "uniform:19x32"))
	for _, k := range Reference() {
		b.Run(k.Name, func(b *testing.B) {
			for b.Loop() {
				if _, err := k.Pose(env); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

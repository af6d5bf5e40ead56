package replay

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/capture"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels/cpu"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/cudatest"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/workloads"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func onCPU(t testing.TB) *harness.Device {
	device := &harness.Device{Device: cpu.New(0)}
	t.Cleanup(func() { device.Close() })
	return device
}

func envOf(device *harness.Device, name, spec string, dtype tensor.DType) *harness.Env {
	a := must(workloads.Load(spec))
	a.Values = a.Values.Cast(dtype)
	return &harness.Env{
		Device: device.Device, GPU: device.GPU, OnGPU: device.GPU != nil, Seed: 1, Input: &harness.Input{Sparse: a},
		Case: layout.Case{Workload: name, DType: dtype.String()},
	}
}

// captured runs op and saves it, as a worker does. check may be nil.
func captured(t testing.TB, op *harness.Operation, check func() error) *params.Capture {
	t.Helper()
	defer op.Close()
	if err := op.Run(); err != nil {
		t.Fatal(err)
	}
	if check != nil {
		if err := check(); err != nil && !errors.Is(err, harness.ErrWrong) {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "capture")
	if err := op.Capture(path); err != nil {
		t.Fatal(err)
	}
	f := must(capture.Open(path))
	t.Cleanup(func() { f.Close() })
	if err := Validate(f.Capture); err != nil {
		t.Fatal(err)
	}
	return f.Capture
}

func capturedOn(t testing.TB, device *harness.Device, w harness.Workload, spec string, dtype tensor.DType) *params.Capture {
	t.Helper()
	env := envOf(device, w.Name, spec, dtype)
	defer env.Input.Free()
	op := must(w.Prepare(env))
	return captured(t, op, op.Check)
}

func builtins(expressions ...string) []harness.Workload {
	catalogue := workloads.Catalogue()
	all := slices.DeleteFunc(catalogue.Workloads, func(w harness.Workload) bool { return w.OnHost })
	for _, source := range expressions {
		all = append(all, must(catalogue.Expr(source)))
	}
	return all
}

func TestEveryBuiltinReplays(t *testing.T) {
	device := onCPU(t)
	all := builtins("A", "A[0, 0]", "A[::-1, [3,0,0]]", "A[..., None, -1]", "A[[], :]", "A[[0,1],[2,3]] = [1,0]", "A[1:3] = 1")
	for i, spec := range []string{"uniform:6x4", "rmat:7x4+csc", "banded:5x5+int64", "hollow:6x2"} {
		for _, w := range all {
			c := capturedOn(t, device, w, spec, tensor.KernelTypes()[2*i])
			if err := Once(device, c, layout.Sparse); err != nil || c.Status != layout.Verified {
				t.Errorf("%s on %s was %s: %v", w.Name, spec, c.Status, err)
			}
		}
	}
	if used, _ := device.MemoryUsage(); used != 0 {
		t.Errorf("%d bytes are still in use", used)
	}
}

func TestOnceRunsOnce(t *testing.T) {
	c := capturedOn(t, onCPU(t), must(new(workloads.Catalogue()).Select([]string{"col-gather"}))[0], "uniform:6x4", tensor.Float32)
	device := onCPU(t)
	if err := Once(device, c, layout.Dense); err != nil || device.MapsBuilt() != 1 {
		t.Errorf("an operation that builds one id map built %d: %v", device.MapsBuilt(), err)
	}
}

func TestAVersion1CaptureStillMatches(t *testing.T) {
	f := must(capture.Open("testdata/insert-v1.capture"))
	defer f.Close()
	if err := cmp.Or(Validate(f.Capture), Once(onCPU(t), f.Capture, f.Mode)); err != nil {
		t.Error(err)
	}
}

func TestOnTheSimulatedGPU(t *testing.T) { cudatest.Simulate(t, os.Args[0], "^TestGPU") }

func TestGPUAndCPUReplayEachOther(t *testing.T) {
	gpu := cudatest.Open(t)
	devices := []*harness.Device{onCPU(t), {Device: gpu.Device, GPU: gpu}}
	for _, name := range []string{"row-slice", "csr-to-coo"} {
		for from, device := range devices {
			w := must(new(workloads.Catalogue()).Select([]string{name}))[0]
			if err := Once(devices[1-from], capturedOn(t, device, w, "rmat:6x4", tensor.Float32), layout.Dense); err != nil {
				t.Errorf("%s, captured on %s: %v", name, device.Name(), err)
			}
		}
	}
}

func TestACaptureOfAWrongResultHoldsTheRightAnswer(t *testing.T) {
	device := onCPU(t)
	env := envOf(device, "all", "uniform:5x3", tensor.Float32)
	var p *workloads.Problem
	op := must(workloads.Kernel{Pose: func(env *harness.Env) (_ *workloads.Problem, err error) {
		p, err = workloads.Reference()[1].Pose(env)
		return p, err
	}}.Workload().Prepare(env))
	c := captured(t, op, func() error {
		p.Input.Values = tensor.New(tensor.Float32, p.Input.Stored()) // not what the device had
		return op.Check()
	})
	if c.Status != layout.Wrong || c.Answer == "" || c.Answer == c.Digest {
		t.Errorf("captured %+v", c)
	}
	if err := Once(device, c, layout.Dense); err != nil {
		t.Errorf("the right answer gave %v", err)
	}
}

func TestVerdicts(t *testing.T) {
	right, wrong, skipped := func() error { return nil }, func() error { return harness.Wrongf("3 is not 4") }, func() error { return harness.Skipf("too large") }
	for _, test := range []struct {
		status, digest string
		mismatch       error
		check          func() error
		want           string
	}{
		{layout.Verified, "same", nil, nil, ""},
		{layout.Verified, "other", nil, right, ""},
		{layout.Verified, "other", nil, wrong, "the output does not match the capture: 3 is not 4"},
		{layout.Verified, "other", errors.New("differs"), nil, "the output does not match the capture: differs"},
		{layout.Timed, "same", nil, skipped, ""},
		{layout.Timed, "same", nil, wrong, "the output is the captured one, and is wrong: 3 is not 4"},
		{layout.Timed, "other", errors.New("differs"), right, "the output does not match the capture: differs"},
		{layout.Wrong, "same", errors.New("differs"), nil, "the output is the captured one, which was wrong"},
		{layout.Wrong, "other", nil, right, ""},
	} {
		s := subject{&harness.Operation{Check: test.check}, func() (string, error, error) { return test.digest, test.mismatch, nil }}
		err := s.judge(&params.Capture{Status: test.status, Digest: "same"})
		if (err == nil) != (test.want == "") || err != nil && (err.Error() != test.want || !errors.Is(err, harness.ErrWrong)) {
			t.Errorf("%s, %s: got %v, want %q", test.status, test.digest, err, test.want)
		}
	}
}

func TestChangedInputsDoNotMatch(t *testing.T) {
	device := onCPU(t)
	for _, w := range builtins() {
		c := capturedOn(t, device, w, "uniform:6x4", tensor.Float64)
		c.Builtin.Input.Values = tensor.Of(slices.Repeat([]float64{0.125}, c.Builtin.Input.Stored()))
		if err := Once(device, c, layout.Dense); !errors.Is(err, harness.ErrWrong) || !strings.Contains(err.Error(), "its digest is") {
			t.Errorf("%s: got %v", w.Name, err)
		}
	}
}

// A file can have right checksums and still hold anything.
func TestAnyActionOnAnyOperandsEndsWithoutAPanic(t *testing.T) {
	device := onCPU(t)
	refused := 0
	for _, w := range builtins() {
		original := capturedOn(t, device, w, "uniform:4x2", tensor.Float32)
		for _, action := range []params.Action{"", params.Get, params.At, params.Set, params.Convert, params.Canonicalise, params.Transfer} {
			for _, change := range []func(*params.Builtin){
				func(*params.Builtin) {},
				func(b *params.Builtin) { b.To = tensor.COO },
				func(b *params.Builtin) { b.Value = 3 },
				func(b *params.Builtin) { b.Value = tensor.Tensor{} },
				func(b *params.Builtin) { b.Index = []any{nil, tensor.Tensor{}} },
				func(b *params.Builtin) { b.Index = []any{tensor.Sparse{}} },
				func(b *params.Builtin) { b.Index = []any{99, 0} },
				func(b *params.Builtin) { b.Input.Coords = nil },
			} {
				c := *original
				c.Builtin, c.Status = new(*c.Builtin), layout.Timed
				c.Builtin.Action = action
				if change(c.Builtin); Once(device, &c, layout.Dense) != nil {
					refused++
				}
			}
		}
	}
	if refused == 0 {
		t.Error("nothing was refused")
	}
}

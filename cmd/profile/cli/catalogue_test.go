package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/workloads/generate"
)

// journalVariable names a file to which the test catalogue adds a line for each
// thing it does, in whichever process.
const journalVariable = "SPARSETRACE_TEST_JOURNAL"

func journal(format string, args ...any) {
	if file, err := os.OpenFile(os.Getenv(journalVariable), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666); err == nil {
		fmt.Fprintf(file, format+"\n", args...)
		_ = file.Close()
	}
}

// testCatalogue has two real operations, a host workload, and one of every misfortune.
func testCatalogue() harness.Catalogue {
	misbehaving := func(name string, run, check func() error) harness.Workload {
		return harness.Workload{Name: "bad/" + name, Prepare: func(*harness.Env) (*harness.Operation, error) {
			journal("prepare %s %d", name, os.Getpid())
			return &harness.Operation{Run: run, Check: check}, nil
		}}
	}
	nothing := func() error { return nil }
	return harness.Catalogue{
		Workloads: append([]harness.Workload{
			getWorkload("rows", kernels.Range(1, 9)),
			getWorkload("columns", kernels.All, []int{5, 1, 3}),
			{Name: "host", Doc: "does nothing", Variants: []string{"small", "large"}, OnHost: true, Prepare: func(env *harness.Env) (*harness.Operation, error) {
				work := harness.Work{Entries: 1, TableBytes: map[bool]int{false: 8, true: 16}[env.SparseMap], UsesMap: true}
				return &harness.Operation{Run: nothing, Check: nothing, Work: func() harness.Work { return work }}, nil
			}},
			{Name: "bad/skip", Prepare: func(*harness.Env) (*harness.Operation, error) { return nil, harness.Skipf("too small") }},
			misbehaving("wrong", nothing, func() error { return harness.Wrongf("3 is not 4") }),
			misbehaving("error", func() error { return errors.New("illegal address") }, nil),
			misbehaving("panic", func() error { panic("out of range") }, nil),
			misbehaving("killed", func() error { return syscall.Kill(os.Getpid(), syscall.SIGKILL) }, nil),
			misbehaving("hang", func() error { time.Sleep(time.Hour); return nil }, nil),
		}, versionedWorkloads()...),
		Expr: func(source string) (harness.Workload, error) {
			if !strings.HasPrefix(source, "A") {
				return harness.Workload{}, fmt.Errorf("%q does not start with A", source)
			}
			return getWorkload(source, kernels.Range(0, len(source))), nil
		},
		Expand: func(spec string) ([]string, error) { return []string{spec}, nil },
		Load: func(spec string) (tensor.Sparse, error) {
			journal("load %s", spec)
			generator, err := generate.Parse(spec)
			if err != nil {
				return tensor.Sparse{}, err
			}
			return generator.Generate(1, tensor.Float64)
		},
		DefaultInputs: func(int) []string { return []string{"uniform:6x4"} },
	}
}

func getWorkload(name string, index ...kernels.Index) harness.Workload {
	return harness.Workload{Name: name, Doc: "indexes A", Prepare: func(env *harness.Env) (*harness.Operation, error) {
		a, err := harness.Resident(env.Input, "A", func() (*kernels.Matrix, error) {
			journal("upload %v", env.Input.Values.DType())
			return env.Device.Matrix(env.Input.Sparse)
		})
		if err != nil {
			return nil, err
		}
		_, err = env.Operands("ids", func() ([]tensor.Tensor, error) { journal("operands"); return nil, nil })
		var result kernels.Value
		return &harness.Operation{
			Run:   func() (err error) { result, err = a.Get(index...); return err },
			Reset: func() error { result.Free(); return nil },
			Work:  func() harness.Work { return harness.Work{Entries: result.Stored(), Bytes: 2 * result.Bytes()} },
			Check: func() error { journal("check %s", name); return nil },
		}, err
	}}
}

package workloads

import (
	"path/filepath"
	"strings"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/kernels/expr"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/workloads/matrixfile"
)

// ReadOperand reads a file that an expression names: a .npy file as a dense
// array, and any other as a sparse one.
func ReadOperand(path string) (any, error) {
	if filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")) == ".npy" {
		return matrixfile.LoadDense(path)
	}
	return matrixfile.Load(path)
}

func exprWorkload(source string) (harness.Workload, error) {
	e, err := expr.Parse(source)
	if err == nil {
		e, err = e.Load(ReadOperand)
	}
	if err != nil {
		return harness.Workload{}, err
	}
	return Kernel{Name: source, Doc: "an indexing expression", Pose: func(env *harness.Env) (*Problem, error) {
		p := &Problem{Action: Get, Input: env.Input.Sparse, Expr: e, form: formLoaded, work: exprWork}
		if e.Value == nil {
			return p, nil
		}
		if p.Input.Format == tensor.COO {
			return nil, harness.Skipf("an assignment needs a matrix, and %s", whyNoMatrix(p.Input))
		}
		p.Action, p.work = Set, writeWork
		return p, nil
	}}.Workload(), nil
}

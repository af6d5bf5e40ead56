// Package workloads is the catalogue of what profile measures: sparse indexing
// on matrices and N-dimensional arrays, users' expressions, and libotf2's id maps.
//
// A kernel workload is a function from an input to a [Problem], which is plain
// host data. The same Problem is timed on a device, checked against a second
// implementation, and handed to other libraries by package peers.
// docs/workloads.md defines each workload.
package workloads

import (
	"fmt"
	"slices"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/capture"
)

// A Kernel is a workload that operates on a sparse array.
type Kernel struct {
	Name, Doc string
	Pose      func(*harness.Env) (*Problem, error)
}

// Workload returns k as the harness runs it.
func (k Kernel) Workload() harness.Workload {
	return harness.Workload{Name: k.Name, Doc: k.Doc, Prepare: func(env *harness.Env) (*harness.Operation, error) {
		problem, err := k.Pose(env)
		if err != nil {
			return nil, err
		}
		c, err := problem.Prepare(env)
		if err != nil {
			return nil, err
		}
		c.Parameters = problem.Fields()
		capture.Enable(&c.Operation, env, c.describe)
		return &c.Operation, nil
	}}
}

// Catalogue returns every workload, and the functions that load their inputs.
func Catalogue() harness.Catalogue {
	c := harness.Catalogue{Expr: exprWorkload, Expand: Expand, Load: Load, DefaultInputs: defaultInputs}
	c.Builders = map[string]func(string, []byte) (harness.Workload, error){exprKind: rebuildExpr}
	for _, k := range slices.Concat(Reference(), Variations(), cooKernels()) {
		c.Workloads = append(c.Workloads, k.Workload())
	}
	c.Workloads = append(c.Workloads, idMapWorkloads()...)
	return c
}

// defaultInputs gives a GPU matrices several times the size of its cache, and
// the CPU ones on which a whole run takes seconds.
func defaultInputs(gpuBytes int) []string {
	if gpuBytes == 0 {
		return []string{"uniform:14x32", "rmat:15x16"}
	}
	// With complex128 values, for the three resident forms, a result and scratch.
	const bytesPerEntry = 160
	scale := 20
	for scale > 10 && 32<<scale*bytesPerEntry > gpuBytes {
		scale--
	}
	return []string{fmt.Sprintf("uniform:%dx32", scale), fmt.Sprintf("rmat:%dx16", scale)}
}

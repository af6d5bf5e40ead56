package harness

import (
	"fmt"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/cuda"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// An Env is what a workload is given to prepare one case.
type Env struct {
	Device    *kernels.Device // already set to the case's id-map mode
	OnGPU     bool
	GPU       *cuda.GPU // the same device, if it is a GPU
	SparseMap bool      // the id-map mode: sparse if set, else dense

	// Seed is for random operands. It is the same in every round and mode.
	Seed uint64

	Input   *Input // nil for a workload with variants
	Variant string

	// Case has what identifies the case in reports: its workload, input, variant, dtype and device.
	Case layout.Case

	// share keeps operands for later workers. Without it they are built each time.
	share func(name string, build func() ([]tensor.Tensor, error)) ([]tensor.Tensor, error)
}

// Operands returns what build returns, and calls it only if no earlier worker
// of this run has done so for the same name, input, dtype and variant. It is
// for host arrays that are slow to make. Workloads that use one name get the
// same arrays, and must not change them.
func (e *Env) Operands(name string, build func() ([]tensor.Tensor, error)) ([]tensor.Tensor, error) {
	if e.share == nil {
		return build()
	}
	return e.share(name, build)
}

// An Input is a sparse array with values of the case's dtype. Its arrays are
// shared among workers and must not be changed.
type Input struct {
	tensor.Sparse
	Name     string // as the user gave it
	resident map[string]freeable
}

type freeable interface{ Free() }

// Resident returns the device value that build returns, and keeps it under name
// for the following cases on the same input, which saves each of them an
// upload. The value must be neither changed nor freed.
func Resident[V freeable](in *Input, name string, build func() (V, error)) (V, error) {
	if kept, ok := in.resident[name]; ok {
		value, ok := kept.(V)
		if !ok {
			return value, fmt.Errorf("resident value %q is a %T, not a %T", name, kept, value)
		}
		return value, nil
	}
	value, err := build()
	if err != nil {
		return value, err
	}
	if in.resident == nil {
		in.resident = map[string]freeable{}
	}
	in.resident[name] = value
	return value, nil
}

// Free frees the values that Resident kept.
func (in *Input) Free() {
	for _, value := range in.resident {
		value.Free()
	}
	in.resident = nil
}

package capture

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels/reference"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// Enable lets op be captured. Call it once op is otherwise complete.
//
// When the time comes, describe is given a capture that says which case this is
// and whether it was right. It adds the operation and the digest of its output.
func Enable(op *harness.Operation, env *harness.Env, describe func(*params.Capture) error) {
	c := identify(env)
	if check := op.Check; check != nil {
		op.Check = func() error {
			err := check()
			if err == nil {
				c.Status = layout.Verified
			} else if errors.Is(err, harness.ErrWrong) {
				c.Status = layout.Wrong
			}
			return err
		}
	}
	op.Capture = func(path string) error { return save(path, op, &c, describe) }
}

// identify returns a capture that only says which case it is of.
func identify(env *harness.Env) params.Capture {
	c := params.Capture{
		Workload: env.Case.Workload, Input: env.Case.Input, Processor: env.Case.Processor,
		Mode: layout.Dense, Seed: int(env.Seed), Status: layout.Timed,
	}
	c.DType, _ = tensor.ParseDType(env.Case.DType) // the harness spelt it
	if env.SparseMap {
		c.Mode = layout.Sparse
	}
	return c
}

func save(path string, op *harness.Operation, c *params.Capture, describe func(*params.Capture) error) error {
	if op.Work != nil {
		work := op.Work()
		c.Entries, c.Bytes = work.Entries, work.Bytes
	}
	err := describe(c)
	if err == nil {
		err = Write(path, c)
	}
	if err != nil {
		return fmt.Errorf("capture: %w", err)
	}
	return nil
}

// EnableKernels is [Enable] for a user's kernels, and has k recorded in the trace.
// outputs returns what the last run left in the buffers that [Outputs] lists.
func EnableKernels(op *harness.Operation, env *harness.Env, k *params.Kernels, outputs func() ([]tensor.Tensor, error)) {
	op.Parameters = k.Fields()
	op.CaptureFault = func(path string) error {
		return save(path, op, new(identify(env)), func(c *params.Capture) error {
			c.Status, c.Kernels = layout.Failed, k
			return nil
		})
	}
	Enable(op, env, func(c *params.Capture) error {
		got, err := outputs()
		if err != nil {
			return err
		}
		c.Kernels, c.Digest = new(*k), Digest(got...)
		c.Kernels.Buffers = slices.Clone(k.Buffers)
		var matrix tensor.Sparse
		if env.Input != nil {
			matrix = env.Input.Sparse
		}
		for i, buffer := range Outputs(c.Kernels) {
			// A digest cannot tell another order of summation from a fault.
			if buffer.Want.Len() == 0 {
				buffer.Want, buffer.Got, buffer.Bound = tensor.Tensor{}, got[i], reference.Estimate(got[i], matrix)
			}
		}
		return nil
	})
}

// Outputs returns the buffers that hold k's results, in order.
func Outputs(k *params.Kernels) (buffers []*params.Buffer) {
	for i, b := range k.Buffers {
		if b.Role == params.Output || b.Role == params.InOut {
			buffers = append(buffers, &k.Buffers[i])
		}
	}
	return buffers
}

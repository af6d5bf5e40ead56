package workloads

import (
	"errors"
	"fmt"

	"github.com/sparsetrace/sparsetrace/harness/capture"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// describe puts the case and its last result in a capture.
func (c *Case) describe(saved *params.Capture) error {
	result, err := c.Result()
	if err != nil {
		return err
	}
	saved.Builtin, saved.Digest = &c.problem.Builtin, capture.Digest(result)
	if saved.Status != layout.Wrong {
		return nil
	}
	// Where it is replayed, there may be nothing to check so large a case against.
	answer, err := c.solve()
	saved.Answer = capture.Digest(answer)
	return err
}

// Captured returns the problem that a capture holds. Its cases have no Work.
func Captured(b params.Builtin) (*Problem, error) {
	if _, err := b.Input.Check(); err != nil {
		return nil, fmt.Errorf("the captured input: %w", err)
	}
	if !isPosable(b) {
		return nil, errors.New("the captured action does not suit its operands")
	}
	return &Problem{Builtin: b, form: formLoaded}, nil
}

// isPosable reports whether b has what [Case.run] takes for granted. The kernels check the rest.
func isPosable(b params.Builtin) bool {
	isMatrix := b.Input.Format != tensor.COO
	if (b.Value != nil) != (b.Action == params.Set) {
		return false
	}
	switch b.Action {
	case params.Get:
		return true
	case params.At:
		return isMatrix && len(b.Index) == 2 && isInt(b.Index[0]) && isInt(b.Index[1])
	case params.Set:
		return isMatrix
	case params.Convert:
		return isMatrix || b.To != tensor.COO
	case params.Canonicalise, params.Transfer:
		return !isMatrix
	}
	return false
}

func isInt(v any) bool {
	_, ok := v.(int)
	return ok
}

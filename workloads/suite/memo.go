package suite

import (
	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/kernels/hostmem"
	"github.com/sparsetrace/sparsetrace/kernels/reference"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A memo keeps what has been worked out for one input, whose cases run together. An
// answer takes far longer than its kernel, and most points of a sweep have the same.
type memo struct {
	input     *harness.Input
	estimator reference.Estimator
	arrays    map[string][]tensor.Tensor
	bytes     int
}

func (r *resolver) memo() *memo {
	if input := r.env.Input; r.suite.latest.input != input {
		r.suite.latest = memo{input: input, estimator: reference.Estimator{Matrix: input.Sparse}, arrays: map[string][]tensor.Tensor{}}
	}
	return &r.suite.latest
}

func (m *memo) get(key string, build func() ([]tensor.Tensor, error)) ([]tensor.Tensor, error) {
	if kept, ok := m.arrays[key]; ok {
		return kept, nil
	}
	// Points that share nothing must not fill the memory.
	if m.bytes > hostmem.Available()/4 {
		clear(m.arrays)
		m.bytes = 0
	}
	built, err := build()
	if err != nil {
		return nil, err
	}
	m.arrays[key] = built
	for _, t := range built {
		m.bytes += len(t.Bytes())
	}
	return built, nil
}

// sharedArray returns build, but so that it runs once for all the points and rounds of a run.
func (r *resolver) sharedArray(key string, build func() (tensor.Tensor, error)) func() (tensor.Tensor, error) {
	return func() (tensor.Tensor, error) {
		shared, err := r.memo().get(key, func() ([]tensor.Tensor, error) {
			return r.env.Operands("suite "+key, func() ([]tensor.Tensor, error) {
				t, err := build()
				return []tensor.Tensor{t}, err
			})
		})
		if err != nil {
			return tensor.Tensor{}, err
		}
		return shared[0], nil
	}
}

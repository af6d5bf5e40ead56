package harness

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"

	"github.com/sparsetrace/sparsetrace/harness/internal/share"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/kernels/hostmem"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A loaded is an input. It has only a name if it is too big, or the run was stopped first.
type loaded struct {
	layout.Input
	tooBig error
}

// inputNames returns the inputs that the run was asked for. It loads nothing.
func (r *runner) inputNames() ([]string, error) {
	var names []string
	specs := r.Matrices
	switch {
	case len(r.Described) > 0:
		for _, input := range r.Described {
			names = append(names, input.Name)
		}
		return names, nil
	case !slices.ContainsFunc(r.Workloads, func(w Workload) bool { return len(w.Variants) == 0 }):
		return nil, nil
	case len(specs) == 0 && r.manifest != nil && r.manifest.Defaults != nil:
		// The defaults follow the GPU, and the first task's hold for all.
		return r.manifest.Defaults, nil
	case len(specs) == 0:
		specs = r.catalogue.DefaultInputs(r.lanes[0][0].gpu.MemoryBytes)
	}
	for _, spec := range specs {
		more, err := r.catalogue.Expand(spec)
		if err != nil {
			return nil, err
		}
		names = append(names, more...)
	}
	return distinct(names, func(name string) string { return name }), nil
}

// loadInputs loads each input into the store, so that a bad one is found before
// anything is measured, and no worker has to load it again. Being stopped is no error.
func (r *runner) loadInputs(ctx context.Context, names []string) ([]loaded, error) {
	// Memory that workers may need is worth more than the time that sharing saves.
	r.storeLimit = hostmem.Available() / 3 / max(r.Task.Locals, 1)
	store, err := share.Open(r.store, r.storeLimit)
	if err != nil {
		return nil, err
	}
	inputs := make([]loaded, len(names))
	for i, name := range names {
		inputs[i].Name = name
	}
	if len(r.Described) > 0 {
		for i, input := range r.Described {
			inputs[i].Input = input
		}
		return inputs, nil
	} else if len(names) == 0 && len(r.Matrices) > 0 {
		r.note("none of the chosen workloads takes a matrix")
	}
	type result struct {
		input layout.Input
		dtype tensor.DType
		err   error
	}
	for i, name := range names {
		r.progress("loading " + name)
		// A loader cannot be stopped, only left behind.
		results := make(chan result, 1)
		go func() {
			a, err := store.Sparse(inputKey(name), func() (tensor.Sparse, error) { return r.catalogue.Load(name) })
			if err != nil {
				results <- result{err: err}
				return
			}
			results <- result{Describe(name, a), a.Values.DType(), nil}
		}()
		var got result
		select {
		case <-ctx.Done():
			return inputs, nil
		case got = <-results:
		}
		if errors.Is(got.err, hostmem.ErrNoRoom) {
			inputs[i].tooBig = got.err
			continue
		} else if got.err != nil {
			return nil, got.err
		}
		if got.dtype.IsComplex() && !slices.ContainsFunc(r.DTypes, tensor.DType.IsComplex) {
			r.note("%s is complex, and is measured without its imaginary parts; pass --dtype %v to keep them", name, got.dtype)
		}
		inputs[i].Input = got.input
	}
	debug.FreeOSMemory()
	return inputs, nil
}

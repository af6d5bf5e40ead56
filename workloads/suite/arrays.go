package suite

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"sync"

	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels/hostmem"
	"github.com/sparsetrace/sparsetrace/kernels/parallel"
	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/workloads"
	"github.com/sparsetrace/sparsetrace/workloads/generate"
	"github.com/sparsetrace/sparsetrace/workloads/matrixfile"
)

// maxElements is beyond any GPU, and small enough for sizes to be added.
const maxElements = 1 << 44

// An array is what an arraySpec is for one point and input.
type array struct {
	name  string
	role  params.Role
	dtype tensor.DType
	shape []int
	fill  tensor.Tensor

	load        func() (tensor.Tensor, error) // nil unless it is an input
	randomSigns bool
}

func (a *array) String() string { return a.name }

func (a *array) length() int {
	n, _ := tensor.Count(a.shape)
	return n
}

func given(name string, t tensor.Tensor) *array {
	return &array{name: name, role: params.Input, dtype: t.DType(), shape: t.Shape(), load: func() (tensor.Tensor, error) { return t, nil }}
}

func matrixArray(name string, a tensor.Sparse) *array {
	if name == "row_ids" {
		return given(name, plain.Triplets(a).Coords[0].Cast(a.Offsets.DType()))
	}
	return given(name, map[string]tensor.Tensor{"indptr": a.Offsets, "indices": a.Coords[0], "data": a.Values}[name])
}

func (r *resolver) array(name string, spec arraySpec) (*array, error) {
	dtype, err := r.dtype(spec.dtype)
	if err != nil {
		return nil, err
	}
	if spec.kind == kindFile {
		t, err := r.file(spec.source.string)
		if err == nil && dtype != 0 {
			t, err = t.Convert(dtype)
		}
		return given(name, t), err
	}
	input := r.env.Input
	a := &array{name: name, role: params.Output, dtype: cmp.Or(dtype, input.Values.DType())}
	if a.shape, err = r.shape(spec.source.string); err != nil {
		return nil, err
	}
	switch spec.kind {
	case kindScratch:
		a.role = params.Scratch
	case kindRandom:
		if spec.below.string != "" {
			a.dtype = cmp.Or(dtype, input.Offsets.DType())
		}
		return a, r.randomise(a, spec.below)
	}
	if spec.fill.string != "" {
		value, err := r.scope().one(spec.fill.string)
		if err != nil {
			return nil, err
		}
		a.fill, err = cast(value, a.dtype)
		return a, err
	}
	return a, nil
}

func (r *resolver) dtype(name text) (tensor.DType, error) {
	if dtype := typeNames[name.string]; dtype != 0 || name.string == "" {
		return dtype, nil
	}
	value, _ := r.scope().one(name.string)
	if dtype, ok := asType(value); ok {
		return dtype, nil
	}
	return 0, fmt.Errorf("%s is no type; choose from T, I, bool, int8 to int64, uint8 to uint64, float32, float64, complex64, complex128", name.string)
}

func (r *resolver) shape(source string) ([]int, error) {
	extents, _, err := r.scope().list(source)
	if err != nil {
		return nil, err
	}
	shape := make([]int, len(extents))
	for i, extent := range extents {
		if shape[i], err = count(extent); err != nil {
			return nil, err
		}
	}
	if n, ok := tensor.Count(shape); !ok || n > maxElements || len(shape) < 1 || len(shape) > tensor.MaxRank {
		return nil, fmt.Errorf("no GPU holds an array of shape %v", shape)
	}
	return shape, nil
}

// randomise makes a an input whose elements follow from the seed and its name alone,
// so that every operation gets the same.
func (r *resolver) randomise(a *array, below text) error {
	limit, err := r.count(below, 0)
	if err != nil {
		return err
	}
	ids := below.string != ""
	if _, err := cast(limit-1, a.dtype); ids && (err != nil || !a.dtype.IsInteger() || limit == 0 && a.length() > 0) {
		return fmt.Errorf("there are no ids below %d of type %v", limit, a.dtype)
	}
	a.role, a.randomSigns = params.Input, a.dtype >= tensor.Float32
	a.load = sync.OnceValues(func() (tensor.Tensor, error) {
		if err := hostmem.Check(a.length(), a.dtype.Size()); err != nil {
			return tensor.Tensor{}, fmt.Errorf("%s: %w", a.name, err)
		}
		random, t := generate.NewSource(r.env.Seed).Named(a.name), tensor.New(a.dtype, a.shape...)
		switch {
		case ids:
			draw(t, func(i int) int { return random.Below(i, limit) })
		case a.dtype == tensor.Bool:
			draw(t, func(i int) int { return random.Below(i, 2) })
		case a.dtype.IsInteger():
			draw(t, func(i int) int { return 1 + random.Below(i, math.MaxInt8) })
		default:
			draw(t, func(i int) complex64 { return complex(signedFloat(random.At(i)), signedFloat(random.At(i)>>32)) })
		}
		return t, nil
	})
	return nil
}

// signedFloat is from 1 to 2 in size, so that no term of a sum is too small to be missed.
func signedFloat(random uint64) float32 {
	const signAndFraction = 1<<31 | (1<<23 - 1)
	return math.Float32frombits(math.Float32bits(1) | uint32(random)&signAndFraction)
}

func draw[E tensor.Element](t tensor.Tensor, element func(i int) E) {
	const grain = 1 << 12
	parallel.For(t.Len(), grain, func(lo, hi int) {
		block := make([]E, grain)
		for ; lo < hi; lo += len(block) {
			block = block[:min(grain, hi-lo)]
			for i := range block {
				block[i] = element(lo + i)
			}
			tensor.Copy(t.Span(lo, lo+len(block)), tensor.Of(block))
		}
	})
}

// file returns the array in a .npy file, as it was when the suite was opened.
func (r *resolver) file(pattern string) (t tensor.Tensor, err error) {
	name := filepath.Clean(placeholder.ReplaceAllStringFunc(pattern, func(braced string) string {
		switch name := braced[1 : len(braced)-1]; name {
		case "matrix":
			return matrixfile.Name(workloads.Source(r.env.Input.Name))
		case "dtype":
			return r.env.Input.Values.DType().String()
		default:
			value, lookupErr := r.lookup(name)
			err = cmp.Or(err, lookupErr)
			return spell(value)
		}
	}))
	if err != nil {
		return t, err
	}
	file, ok := r.suite.Arrays[name]
	if !ok {
		return t, fmt.Errorf("there is no file %s that can be read", within(filepath.Dir(r.suite.Path), name))
	}
	shared, err := r.env.Operands("suite file "+file.Hash, func() ([]tensor.Tensor, error) {
		t, err := matrixfile.LoadDense(file.Path)
		if hash, _ := hashFile(file.Path); hash != file.Hash {
			err = fmt.Errorf("%s has changed since the run began", file.Path)
		}
		return []tensor.Tensor{t}, err
	})
	if err != nil {
		return t, err
	}
	return shared[0], nil
}

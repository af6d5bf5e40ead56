package suite

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"

	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels/hostmem"
	"github.com/sparsetrace/sparsetrace/kernels/parallel"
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
	key         string                        // equal for inputs that are equal, given the matrix and dtype
	randomSigns bool
}

func (a *array) String() string { return a.name }

func (a *array) length() int {
	n, _ := tensor.Count(a.shape)
	return n
}

func given(name, key string, t tensor.Tensor) *array {
	return &array{name: name, key: key, role: params.Input, dtype: t.DType(), shape: t.Shape(), load: func() (tensor.Tensor, error) { return t, nil }}
}

func compressedPart(name string, a tensor.Sparse) tensor.Tensor {
	return map[string]tensor.Tensor{"indptr": a.Offsets, "indices": a.Coords[0], "data": a.Values}[name]
}

func (r *resolver) matrixArray(name string) *array {
	a := r.env.Input.Sparse
	if name != "row_ids" {
		return given(name, name, compressedPart(name, a))
	}
	ids := given(name, name, a.Coords[0])
	if a.Format == tensor.CSR {
		ids.load = r.sharedArray(name, func() (tensor.Tensor, error) {
			return tensor.Of(a.Coordinates(0, a.Stored())[0]).Cast(ids.dtype), nil
		})
	}
	return ids
}

func (r *resolver) array(name string, spec arraySpec) (*array, error) {
	dtype, err := r.dtype(spec.dtype)
	if err != nil {
		return nil, err
	}
	if spec.kind == kindFile {
		t, key, err := r.file(spec.source.string, dtype)
		return given(name, key, t), err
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
	a.key = fmt.Sprint("random ", a.name, " ", a.dtype, a.shape, limit)
	a.load = r.sharedArray(a.key, func() (tensor.Tensor, error) {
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
			imaginary := random.Named("imaginary")
			draw(t, func(i int) complex128 { return complex(signedFloat(random.At(i)), signedFloat(imaginary.At(i))) })
		}
		return t, nil
	})
	return nil
}

// signedFloat is from 1 to 2 in size, so that no term of a sum is too small to be missed.
// It has all its bits, so that a kernel that takes a double for a float is found out.
func signedFloat(random uint64) float64 {
	const signAndFraction = 1<<63 | (1<<52 - 1)
	return math.Float64frombits(math.Float64bits(1) | random&signAndFraction)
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

// file returns the array in a .npy file as it was when the suite was opened, in dtype if that is set.
func (r *resolver) file(pattern string, dtype tensor.DType) (t tensor.Tensor, key string, err error) {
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
		return t, "", err
	}
	file, ok := r.suite.Arrays[name]
	if !ok {
		return t, "", fmt.Errorf("there is no file %s that can be read", within(filepath.Dir(r.suite.Path), name))
	}
	key = fmt.Sprintf("file %s %d", file.Hash, dtype)
	t, err = r.sharedArray(key, func() (tensor.Tensor, error) {
		t, err := matrixfile.LoadDense(file.Path)
		if hash, _ := hashFile(file.Path); hash != file.Hash {
			return t, fmt.Errorf("%s has changed since the run began", file.Path)
		} else if err != nil || dtype == 0 {
			return t, err
		}
		return t.Convert(dtype)
	})()
	return t, key, err
}

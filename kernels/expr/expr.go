// Package expr reads index expressions that are written as in NumPy, such as
// A[::2, [3,0]] or A[@rows.npy[:,None], @cols.npy] = 7.
//
// An expression passes through three steps, each of which returns a new [Expr]:
// [Parse] reads the text, [Expr.Load] reads the files that it names, and
// [Expr.To] moves its arrays to a device, so that [Expr.Eval] can then be called
// many times with no transfer. docs/indexing.md has the syntax.
package expr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// An Expr is A[Index...], or the assignment A[Index...] = Value.
type Expr struct {
	// Index holds ints, kernels.Slices, kernels.Markers and arrays. An array is a
	// tensor.Tensor, a tensor.Sparse, a [File] before Load, or a kernels.Value after To.
	Index []kernels.Index
	// Value is an array, or nil if nothing is assigned.
	Value any

	moved []kernels.Value // by To
}

// A File is an array that has yet to be read: @Path, or @Path[View...].
type File struct {
	Path string
	View []kernels.Index // whole slices and markers, which add axes as in [:,None]

	crossed bool // it is an argument of ix_, where a mask stands for its positions
}

// Load returns e with each File replaced by its contents. It calls open once
// for each path; open returns a [tensor.Tensor] or a [tensor.Sparse].
func (e Expr) Load(open func(path string) (any, error)) (Expr, error) {
	contents := map[string]any{}
	return e.mapped(func(operand any, _ bool) (any, error) {
		file, ok := operand.(File)
		if !ok {
			return operand, nil
		}
		if contents[file.Path] == nil {
			array, err := open(file.Path)
			if err != nil {
				return nil, err
			}
			contents[file.Path] = array
		}
		array, err := file.view(contents[file.Path])
		if err != nil {
			return nil, fmt.Errorf("%v: %w", file, err)
		}
		return array, nil
	})
}

func (f File) view(array any) (any, error) {
	if f.View == nil {
		return array, nil
	}
	t, ok := array.(tensor.Tensor)
	if !ok {
		return nil, errors.New("axes can be added only to a dense array")
	}
	if f.crossed && len(t.Shape()) != 1 {
		return nil, fmt.Errorf("ix_ takes flat arrays, and this has the shape %v", t.Shape())
	} else if f.crossed && t.DType() == tensor.Bool {
		t = positions(tensor.Data[bool](t))
	}
	shape, err := viewShape(t.Shape(), f.View)
	if err != nil {
		return nil, err
	}
	return t.Reshape(shape...)
}

func positions(mask []bool) tensor.Tensor {
	var places []int
	for k, set := range mask {
		if set {
			places = append(places, k)
		}
	}
	return tensor.Of(places)
}

func isViewItem(item any) bool {
	s, isSlice := item.(kernels.Slice)
	_, isMarker := item.(kernels.Marker)
	return isMarker || isSlice && s == kernels.All
}

// viewShape returns the shape of array[view...].
func viewShape(array []int, view []kernels.Index) (shape []int, err error) {
	counts := map[kernels.Index]int{}
	for _, item := range view {
		counts[item]++
	}
	spare := len(array) - counts[kernels.All]
	switch {
	case spare < 0:
		return nil, fmt.Errorf("%d slices for an array of shape %v", counts[kernels.All], array)
	case counts[kernels.Ellipsis] > 1:
		return nil, errors.New("an index can have only one ellipsis")
	case len(array)+counts[kernels.NewAxis] > tensor.MaxRank:
		return nil, fmt.Errorf("an array may have at most %d axes", tensor.MaxRank)
	}
	for _, item := range view {
		switch item {
		case kernels.NewAxis:
			shape = append(shape, 1)
		case kernels.Ellipsis:
			shape, array = append(shape, array[:spare]...), array[spare:]
		default:
			shape, array = append(shape, array[0]), array[1:]
		}
	}
	return append(shape, array...), nil
}

// To returns the loaded expression e with its arrays on dev and its value in
// the given dtype, that of the matrix it will be assigned to. Call [Expr.Free]
// on the result when it is no longer needed.
func (e Expr) To(dev *kernels.Device, dtype tensor.DType) (Expr, error) {
	var moved []kernels.Value
	out, err := e.mapped(func(operand any, isValue bool) (_ any, err error) {
		if isValue {
			if operand, err = converted(operand, dtype); err != nil {
				return nil, err
			}
		}
		var v kernels.Value
		switch array := operand.(type) {
		case tensor.Tensor:
			v, err = dev.Dense(array)
		case tensor.Sparse:
			v, err = dev.Sparse(array)
		default:
			return operand, nil
		}
		if err == nil {
			moved = append(moved, v)
		}
		return v, err
	})
	if out.moved = moved; err != nil {
		out.Free()
		return Expr{}, err
	}
	return out, nil
}

// converted changes the type of a value ahead of time, where that gives what Set would.
func converted(value any, dtype tensor.DType) (_ any, err error) {
	switch v := value.(type) {
	case tensor.Tensor:
		return v.Convert(dtype)
	case tensor.Sparse:
		// Duplicates must be added up in their own type, so those are left to Set.
		if canonical, _ := v.Check(); canonical && !v.HasFill() {
			v.Values, err = v.Values.Convert(dtype)
			v.Fill = tensor.Tensor{}
			return v, err
		}
	}
	return value, nil
}

// Free releases the arrays that [Expr.To] moved to a device.
func (e Expr) Free() {
	for _, v := range e.moved {
		v.Free()
	}
}

// Eval applies the loaded expression e to a *[kernels.Matrix] or a *[kernels.COO].
// It returns a new value, except that an assignment changes a and returns a itself.
func (e Expr) Eval(a kernels.Value) (kernels.Value, error) {
	if e.Value == nil {
		if a, ok := a.(interface {
			Get(...kernels.Index) (kernels.Value, error)
		}); ok {
			return a.Get(e.Index...)
		}
		return nil, errors.New("only a sparse array can be indexed")
	}
	matrix, ok := a.(*kernels.Matrix)
	if !ok {
		return nil, errors.New("only a CSR or CSC matrix can be assigned to")
	}
	if err := matrix.Set(e.Value, e.Index...); err != nil {
		return nil, err
	}
	return a, nil
}

// mapped returns e with f applied to each item of its index and to its value.
func (e Expr) mapped(f func(operand any, isValue bool) (any, error)) (_ Expr, err error) {
	e.Index = slices.Clone(e.Index)
	for k, item := range e.Index {
		if e.Index[k], err = f(item, false); err != nil {
			return Expr{}, err
		}
	}
	if e.Value != nil {
		if e.Value, err = f(e.Value, true); err != nil {
			return Expr{}, err
		}
	}
	return e, nil
}

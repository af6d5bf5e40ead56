package suite

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/signature"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/workloads/suite/execute"
)

// A launchSpec is the parts of name<template><<<config>>>(arguments).
type launchSpec struct {
	place
	name, template, config, arguments string
}

var launchSyntax = regexp.MustCompile(`^([\w:$]+)\s*(<[^;#"]*>)?\s*<<<(.*)>>>\s*\((.*)\)\s*;?$`)

func parseLaunch(t text) (launchSpec, error) {
	parts := launchSyntax.FindStringSubmatch(strings.Join(strings.Fields(t.string), " "))
	if parts == nil {
		return launchSpec{}, errors.New("write a launch as in CUDA C++: kernel<<<blocks, threads>>>(arguments)")
	}
	return launchSpec{t.place, parts[1], parts[2], parts[3], parts[4]}, nil
}

func (op *operation) kernelNames() (names []string) {
	for _, l := range op.launches {
		names = append(names, l.name)
	}
	return slices.Compact(names)
}

// launch evaluates a launch of the kernel.
func (r *resolver) launch(spec launchSpec, name string, kernel signature.Kernel) (params.Launch, error) {
	l := params.Launch{Kernel: name}
	config, _, err := r.scope().list(spec.config)
	if err != nil {
		return l, err
	} else if len(config) < 2 || len(config) > 3 {
		return l, errors.New("between <<< and >>> go the grid, the block and, if any, the bytes of shared memory")
	}
	var gridErr, blockErr, sharedErr error
	l.Grid, gridErr = dim3(config[0])
	l.Block, blockErr = dim3(config[1])
	l.SharedBytes, sharedErr = count(append(config, 0)[2])
	if err := cmp.Or(gridErr, blockErr, sharedErr, execute.Shape(l).Check()); err != nil {
		return l, err
	}
	values, written, err := r.scope().list(spec.arguments)
	if err != nil {
		return l, err
	} else if len(values) != len(kernel.Params) {
		return l, fmt.Errorf("%d arguments for the %d parameters of %v", len(values), len(kernel.Params), kernel)
	}
	for i, value := range values {
		argument, err := bind(value, kernel.Params[i])
		if err != nil {
			return l, fmt.Errorf("argument %d, %s: %w", i+1, written[i], err)
		}
		l.Arguments = append(l.Arguments, argument)
	}
	return l, nil
}

func dim3(value any) (d params.Dim3, err error) {
	extents, ok := value.([]any)
	if !ok {
		extents = []any{value}
	} else if len(extents) < 1 || len(extents) > 3 {
		return d, errors.New("a grid or a block has one to three extents")
	}
	extents = slices.Concat(extents, []any{1, 1})
	for i, extent := range []*int{&d.X, &d.Y, &d.Z} {
		if *extent, err = count(extents[i]); err != nil {
			return d, err
		}
	}
	return d, nil
}

// bind makes an argument of a value, if nothing that is known of the parameter is against it.
func bind(value any, p signature.Param) (params.Argument, error) {
	value, err := giveType(value, p)
	if err != nil {
		return params.Argument{}, err
	}
	kind, what := signature.Pointer, "a pointer"
	switch v := value.(type) {
	case *array:
		if what = "an array of " + v.dtype.String(); !pointsTo(p.DType, v.dtype) {
			kind = 0
		}
	case []any:
		kind, what = signature.Struct, "a struct"
	case tensor.Tensor:
		if kind, what = signature.Float, "of type "+v.DType().String(); v.DType() <= tensor.Uint64 {
			kind = signature.Integer
		} else if v.DType().IsComplex() {
			kind = signature.Struct
		}
	}
	var argument params.Argument
	if _, err := pack(&argument, value); err != nil {
		return argument, err
	}
	if p.Kinds&kind == 0 {
		return argument, fmt.Errorf("it is %s, and the parameter is %v", what, p)
	} else if len(argument.Data) != p.Size {
		return argument, fmt.Errorf("it is %s and has %d bytes, and the parameter has %d", what, len(argument.Data), p.Size)
	}
	argument.Text = spell(value)
	return argument, nil
}

// giveType casts a plain number to the parameter's type, as far as that loses nothing.
func giveType(value any, p signature.Param) (any, error) {
	floats := map[int]tensor.DType{4: tensor.Float32, 8: tensor.Float64}
	integers := map[int]tensor.DType{1: tensor.Int8, 2: tensor.Int16, 4: tensor.Int32, 8: tensor.Int64}
	_, isFraction := value.(float64)
	switch value.(type) {
	case int, bool, float64:
	default:
		return value, nil
	}
	switch {
	case p.Kinds&signature.Float != 0 && floats[p.Size] != 0 && (isFraction || p.Kinds == signature.Float):
		return cast(value, floats[p.Size])
	case isFraction:
		return nil, fmt.Errorf("it is the fraction %s, and the parameter is %v", spell(value), p)
	case p.Kinds&signature.Integer == 0 || integers[p.Size] == 0:
		return nil, fmt.Errorf("it is a number, and the parameter is %v", p)
	}
	// Where the sign is unknown, a number that only the unsigned type holds needs a cast.
	return cast(value, cmp.Or(p.DType, integers[p.Size]))
}

// pointsTo reports whether a pointer to the one type may be given an array of the other.
func pointsTo(target, element tensor.DType) bool {
	switch {
	case target == 0 || target == element || target == tensor.Int8 || target == tensor.Uint8: // any memory is bytes
		return true
	case element.IsComplex():
		return !target.IsInteger() && 2*target.Size() == element.Size()
	}
	return target <= tensor.Uint64 && element <= tensor.Uint64 && target.Size() == element.Size()
}

// pack adds a value to the end of an argument as C lays out a struct, and returns its alignment.
func pack(to *params.Argument, value any) (alignment int, _ error) {
	var member params.Argument
	switch v := value.(type) {
	case nil:
		member.Data, alignment = make([]byte, 8), 8
	case *array:
		member.Data, member.Pointers, alignment = make([]byte, 8), []params.Pointer{{Buffer: v.name}}, 8
	case tensor.Tensor:
		member.Data, alignment = v.Bytes(), v.DType().Size()
	case []any:
		alignment = 1
		for _, item := range v {
			own, err := pack(&member, item)
			if err != nil {
				return 0, err
			}
			alignment = max(alignment, own)
		}
		member.Data = pad(member.Data, alignment)
	case int, float64, bool:
		return 0, fmt.Errorf("a struct's members need their types, as in int(%s) or float(%[1]s)", spell(v))
	default:
		return 0, fmt.Errorf("%s is neither a number nor an array", spell(v))
	}
	to.Data = pad(to.Data, alignment)
	for _, pointer := range member.Pointers {
		pointer.At += len(to.Data)
		to.Pointers = append(to.Pointers, pointer)
	}
	to.Data = append(to.Data, member.Data...)
	return alignment, nil
}

func pad(data []byte, alignment int) []byte {
	return append(data, make([]byte, -len(data)&(alignment-1))...)
}

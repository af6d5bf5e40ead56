package suite

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

var cppTypes = map[tensor.DType]string{
	tensor.Bool: "bool", tensor.Int8: "signed char", tensor.Int16: "short", tensor.Int32: "int", tensor.Int64: "long long",
	tensor.Uint8: "unsigned char", tensor.Uint16: "unsigned short", tensor.Uint32: "unsigned", tensor.Uint64: "unsigned long long",
	tensor.Float32: "float", tensor.Float64: "double", tensor.Complex64: "float2", tensor.Complex128: "double2",
}

// typeNames has NumPy's names and C's.
var typeNames = func() map[string]tensor.DType {
	names := map[string]tensor.DType{"char": tensor.Int8, "long": tensor.Int64, "size_t": tensor.Uint64}
	for dtype, cpp := range cppTypes {
		names[dtype.String()], names[cpp] = dtype, dtype
		if dtype.IsInteger() {
			names[dtype.String()+"_t"] = dtype
		}
	}
	return names
}()

// asType takes a type, or the name that an axis gives one.
func asType(value any) (tensor.DType, bool) {
	if name, ok := value.(string); ok {
		return typeNames[name], typeNames[name] != 0
	}
	dtype, ok := value.(tensor.DType)
	return dtype, ok
}

type function struct {
	least, most int // arguments
	apply       func(args []any) (any, error)
}

var functions = map[string]function{
	"dim3":   {1, 3, func(args []any) (any, error) { return args, nil }},
	"cdiv":   {2, 2, ceilDivide},
	"min":    {2, maxFormula, extreme("<")},
	"max":    {2, maxFormula, extreme(">")},
	"ceil":   {1, 1, whole(math.Ceil)},
	"floor":  {1, 1, whole(math.Floor)},
	"len":    {1, 1, length},
	"sizeof": {1, 1, sizeOf},
}

func (s scope) call(name string, nodes []ast.Node) (any, error) {
	f, known := functions[name]
	if !known {
		value, _ := s(name)
		dtype, isType := asType(value)
		if !isType {
			return nil, fmt.Errorf("unknown function %s; %s, or cast to a type", name, suggest(name, sortedKeys(functions)))
		}
		f = function{1, 1, func(args []any) (any, error) { return cast(args[0], dtype) }}
	}
	if len(nodes) < f.least || len(nodes) > f.most {
		return nil, fmt.Errorf("%s cannot take %d arguments", name, len(nodes))
	}
	args, err := s.each(nodes)
	if err != nil {
		return nil, err
	}
	value, err := f.apply(args)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return value, nil
}

func ceilDivide(args []any) (any, error) {
	a, aErr := count(args[0])
	b, bErr := count(args[1])
	switch {
	case aErr != nil:
		return nil, aErr
	case bErr != nil:
		return nil, bErr
	case b == 0:
		return nil, errors.New("division by zero")
	}
	return a/b + min(a%b, 1), nil
}

func extreme(operator string) func([]any) (any, error) {
	return func(args []any) (any, error) {
		best := untyped(args[0])
		for _, arg := range args[1:] {
			if better, err := operate(operator, untyped(arg), best); err != nil {
				return nil, err
			} else if better == true {
				best = untyped(arg)
			}
		}
		return best, nil
	}
}

// whole refuses an integer, since ceil(rows / block) has already been rounded down.
func whole(round func(float64) float64) func([]any) (any, error) {
	return func(args []any) (any, error) {
		x, ok := untyped(args[0]).(float64)
		if !ok {
			return nil, errors.New("takes a fraction, and a / b of integers rounds down as in C; use cdiv(a, b) to round up")
		}
		n, err := cast(round(x), tensor.Int64)
		if err != nil {
			return nil, err
		}
		return untyped(n), nil
	}
}

func length(args []any) (any, error) {
	if a, ok := args[0].(*array); ok {
		return a.length(), nil
	}
	return nil, fmt.Errorf("%s is not an array", spell(args[0]))
}

func sizeOf(args []any) (any, error) {
	if dtype, ok := asType(args[0]); ok {
		return dtype.Size(), nil
	} else if a, ok := args[0].(*array); ok {
		return a.length() * a.dtype.Size(), nil
	}
	return nil, fmt.Errorf("%s is neither a type nor an array", spell(args[0]))
}

// cast refuses a number that the type cannot hold, though it drops a fraction as C does.
func cast(value any, to tensor.DType) (tensor.Tensor, error) {
	var number tensor.Tensor
	switch v := untyped(value).(type) {
	case int:
		number = tensor.Scalar(v)
	case bool:
		number = tensor.Scalar(v)
	case float64:
		if to.IsInteger() {
			v = math.Trunc(v)
		}
		number = tensor.Scalar(v)
	default:
		return number, fmt.Errorf("%s is not a number", spell(value))
	}
	if converted, err := number.Convert(to); err == nil {
		if x, _ := untyped(converted).(float64); !math.IsInf(x, 0) {
			return converted, nil
		}
	}
	return number, fmt.Errorf("%s does not fit %s", spell(value), to)
}

// The names that every suite has, besides those of types.
var (
	sizeNames    = []string{"rows", "cols", "nnz", "longest_row", "sms"}
	matrixArrays = []string{"indptr", "indices", "data", "row_ids"}
	builtinNames = slices.Concat(sizeNames, matrixArrays, []string{"A", "T", "I", "nullptr"})
)

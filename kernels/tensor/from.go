package tensor

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/sparsetrace/sparsetrace/kernels/hostmem"
)

var errTooDeep = fmt.Errorf("slices are nested more than %d deep", MaxRank)

// From makes a tensor of v: a Tensor, a bool or a number, or slices and arrays
// of those nested to an even depth and length. Mixed elements, as in []any, get
// their common type by NumPy's rules, which is Float64 if there are none.
//
// A Tensor or a flat slice shares its memory with the result.
func From(v any) (Tensor, error) {
	if t, ok := fromFlat(v); ok {
		return t, nil
	}
	root := reflect.ValueOf(v)
	if t, ok := leaf(root); ok {
		if t.dtype == 0 {
			return Tensor{}, errors.New("the tensor is absent")
		}
		return t, nil
	}
	shape, dtype, err := firstShape(root)
	if err != nil {
		return Tensor{}, err
	}
	// Rows may share memory, so the input's size does not bound the result's.
	if err := checkRoom(shape, max(dtype.Size(), 1)); err != nil {
		return Tensor{}, err
	}
	if err := walk(root, shape, nil, func(t Tensor) { dtype = promote(dtype, t.dtype) }); err != nil {
		return Tensor{}, err
	}
	dtype = cmp.Or(dtype, Float64)
	if err := checkRoom(shape, dtype.Size()); err != nil {
		return Tensor{}, err
	}
	out, filled := New(dtype, shape...), 0
	return out, walk(root, shape, nil, func(t Tensor) {
		Copy(out.Span(filled, filled+t.Len()), t)
		filled += t.Len()
	})
}

func checkRoom(shape []int, size int) error {
	n, ok := Count(shape)
	if !ok {
		return fmt.Errorf("shape %v has more than 2^63 cells", shape)
	}
	if err := hostmem.Check(n, size); err != nil {
		return fmt.Errorf("shape %v %w", shape, err)
	}
	return nil
}

func fromFlat(v any) (Tensor, bool) {
	switch v := v.(type) {
	case Tensor:
		return v, v.dtype != 0
	case []bool:
		return Of(v), true
	case []int:
		return Of(v), true
	case []int8:
		return Of(v), true
	case []int16:
		return Of(v), true
	case []int32:
		return Of(v), true
	case []int64:
		return Of(v), true
	case []uint:
		return Of(v), true
	case []uint8:
		return Of(v), true
	case []uint16:
		return Of(v), true
	case []uint32:
		return Of(v), true
	case []uint64:
		return Of(v), true
	case []float32:
		return Of(v), true
	case []float64:
		return Of(v), true
	case []complex64:
		return Of(v), true
	case []complex128:
		return Of(v), true
	}
	return Tensor{}, false
}

var kindTypes = [reflect.UnsafePointer + 1]DType{
	reflect.Bool: Bool,
	reflect.Int:  Int64, reflect.Int8: Int8, reflect.Int16: Int16, reflect.Int32: Int32, reflect.Int64: Int64,
	reflect.Uint: Uint64, reflect.Uint8: Uint8, reflect.Uint16: Uint16, reflect.Uint32: Uint32, reflect.Uint64: Uint64,
	reflect.Float32: Float32, reflect.Float64: Float64,
	reflect.Complex64: Complex64, reflect.Complex128: Complex128,
}

func isList(kind reflect.Kind) bool { return kind == reflect.Slice || kind == reflect.Array }

// leaf views v as a tensor if its elements lie side by side in memory.
func leaf(v reflect.Value) (Tensor, bool) {
	var t Tensor
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		return reflect.TypeAssert[Tensor](v)
	case isList(kind):
		t.dtype, t.shape = kindTypes[v.Type().Elem().Kind()], []int{v.Len()}
	default:
		t.dtype = kindTypes[kind]
	}
	if t.dtype == 0 {
		return Tensor{}, false
	}
	if v.Kind() != reflect.Slice { // only a copy is sure to have an address
		copied := reflect.New(v.Type())
		copied.Elem().Set(v)
		v = copied
	}
	n, _ := Count(t.shape)
	t.data = unsafe.Slice((*byte)(v.UnsafePointer()), n*t.dtype.Size())
	return t, true
}

func item(list reflect.Value, i int) reflect.Value {
	v := list.Index(i)
	if v.Kind() == reflect.Interface {
		return v.Elem()
	}
	return v
}

// firstShape follows first elements down to find the shape that all must have,
// and the first element's type if it has one.
func firstShape(v reflect.Value) (shape []int, dtype DType, err error) {
	for len(shape) <= MaxRank {
		if t, ok := leaf(v); ok {
			shape, dtype = append(shape, t.shape...), t.dtype
			break
		}
		if !isList(v.Kind()) {
			break // walk reports it
		}
		if v.Len() == 0 {
			return emptyShape(shape, v.Type())
		}
		shape, v = append(shape, v.Len()), item(v, 0)
	}
	if len(shape) > MaxRank {
		return nil, 0, errTooDeep
	}
	return shape, dtype, nil
}

// emptyShape extends shape by the axes of an empty list of type t, which only
// the type can tell.
func emptyShape(shape []int, t reflect.Type) ([]int, DType, error) {
	for ; isList(t.Kind()); t = t.Elem() {
		if len(shape) == MaxRank {
			return nil, 0, errTooDeep
		}
		extent := 0
		if t.Kind() == reflect.Array {
			extent = t.Len()
		}
		shape = append(shape, extent)
	}
	dtype := kindTypes[t.Kind()]
	if dtype == 0 && t.Kind() != reflect.Interface && t != reflect.TypeFor[Tensor]() {
		return nil, 0, fmt.Errorf("elements of type %v are not bools or numbers", t)
	}
	return shape, dtype, nil
}

// walk checks that v, found at path, has the given shape, and visits its
// leaves in row-major order.
func walk(v reflect.Value, shape, path []int, visit func(Tensor)) error {
	t, isLeaf := leaf(v)
	switch {
	case isLeaf && t.dtype == 0:
		return fmt.Errorf("%s is an absent tensor", describe(path))
	case isLeaf && !slices.Equal(t.shape, shape):
		return fmt.Errorf("ragged input: %s has shape %v, not %v", describe(path), t.shape, shape)
	case isLeaf:
		visit(t)
		return nil
	case !v.IsValid():
		return fmt.Errorf("%s is nil", describe(path))
	case !isList(v.Kind()):
		return fmt.Errorf("%s has type %v, and is not a bool, a number or a slice of them", describe(path), v.Type())
	case len(shape) == 0:
		return fmt.Errorf("ragged input: %s is a list, not a scalar", describe(path))
	case v.Len() != shape[0]:
		return fmt.Errorf("ragged input: %s has length %d, not %d", describe(path), v.Len(), shape[0])
	}
	path = append(path, 0)
	for i := range v.Len() {
		path[len(path)-1] = i
		if err := walk(item(v, i), shape[1:], path, visit); err != nil {
			return err
		}
	}
	return nil
}

func describe(path []int) string {
	if len(path) == 0 {
		return "the value"
	}
	return "the element at " + strings.ReplaceAll(fmt.Sprint(path), " ", "][")
}

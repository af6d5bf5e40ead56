package bind

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// An Arg says what a parameter gets. One Arg stands for the same contents wherever it
// is used: in the timed function, in its reference, and as a size.
//
// Arrays are the case's own copies. A function that changes one must bind it with
// [InOut] or [Output].
type Arg struct {
	name  string
	form  form
	fault error

	ofInput bool   // it depends on the matrix
	role    role   // of an array
	parts   []*Arg // what it is made from

	number  func(tensor.Sparse) int                             // of a size of the matrix
	array   func(*binding, tensor.DType) (tensor.Tensor, error) // not yet a copy, nor always of that type
	axis    string
	choices []reflect.Value // of an axis or a constant
}

// A form is the set of types that an Arg can be given as.
type form uint8

const (
	sizeForm form = iota + 1
	choiceForm
	indexForm
	sliceForm
	vectorForm
	matrixForm
	envForm
)

type role uint8

const (
	input role = iota
	output
	inOut
)

// The matrix, in CSR form with sorted rows and no duplicates.
var (
	// Offsets and Indices are where each row starts, and each entry's column. They bind
	// to slices of any integer type. A matrix too large for the type is skipped.
	Offsets = ofCSR("Offsets", indexForm, func(a tensor.Sparse) tensor.Tensor { return a.Offsets })
	Indices = ofCSR("Indices", indexForm, func(a tensor.Sparse) tensor.Tensor { return a.Coords[0] })

	// Values binds to a slice, whose type is the dtype of the workload's cases.
	Values = ofCSR("Values", sliceForm, func(a tensor.Sparse) tensor.Tensor { return a.Values })

	// Rows, Cols and Entries bind to integers, and serve as sizes.
	Rows    = &Arg{name: "Rows", form: sizeForm, ofInput: true, number: func(a tensor.Sparse) int { return a.Shape[0] }}
	Cols    = &Arg{name: "Cols", form: sizeForm, ofInput: true, number: func(a tensor.Sparse) int { return a.Shape[1] }}
	Entries = &Arg{name: "Entries", form: sizeForm, ofInput: true, number: tensor.Sparse.Stored}

	// Matrix binds to a *[kernels.Matrix] on the run's device, or to a [tensor.Sparse].
	// It must not be changed.
	Matrix = &Arg{name: "Matrix", form: matrixForm, ofInput: true}
)

// Env binds to a *[harness.Env]. For a function that is timed on the host it has no
// Device and no GPU.
var Env = &Arg{name: "Env", form: envForm, ofInput: true}

func ofCSR(name string, form form, array func(tensor.Sparse) tensor.Tensor) *Arg {
	return &Arg{name: name, form: form, ofInput: true, array: func(b *binding, _ tensor.DType) (tensor.Tensor, error) {
		return array(b.env.Input.Sparse), nil
	}}
}

// A Scalar is a type that the values of an axis can have.
type Scalar interface {
	~bool | ~string | ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Axis is swept: each of its values makes a workload. An integer binds to any type of
// number that holds it, and serves as a size.
func Axis[T Scalar](name string, values ...T) *Arg {
	a := &Arg{name: fmt.Sprintf("Axis(%q)", name), form: choiceForm, axis: name}
	if name == "" || strings.ContainsAny(name, "/=") || len(values) == 0 {
		a.fault = errors.New("an axis needs values, and a name with no / or =")
	}
	for _, value := range values {
		a.choices = append(a.choices, reflect.ValueOf(value))
	}
	return a
}

// Const is like an axis of one value that is left out of the workload's name.
func Const[T Scalar](value T) *Arg {
	return &Arg{name: fmt.Sprintf("Const(%v)", value), form: choiceForm, choices: []reflect.Value{reflect.ValueOf(value)}}
}

// Vector is random values that follow the run's seed, as many as the product of the
// sizes. It binds to a slice, or to a *[kernels.Dense] of the case's dtype.
func Vector(sizes ...*Arg) *Arg {
	a := sized("Vector", vectorForm, sizes)
	a.array = func(b *binding, _ tensor.DType) (tensor.Tensor, error) {
		// A reference gets the numbers that the timed function does, whatever its own type.
		dtype := cmp.Or(elementType(b.timed.fn.Type().In(b.timed.parameterOf(a))), b.dtype())
		n, err := b.length(dtype, sizes...)
		values := b.random(a).Values(dtype.KernelType(), n)
		if b.isProduct {
			flipSigns(values, b.random(a).Named("signs"))
		}
		return values, err
	}
	return a
}

// IDs is count random integers below limit that follow the run's seed, with repeats.
// It binds to a slice of integers, or to a *[kernels.Dense].
func IDs(count, limit *Arg) *Arg {
	a := sized("IDs", indexForm, []*Arg{count, limit})
	a.array = func(b *binding, _ tensor.DType) (tensor.Tensor, error) {
		n, err := b.length(tensor.Int64, count)
		ids, random, below := make([]int, n), b.random(a), b.size(limit)
		if n > 0 && below == 0 {
			return tensor.Tensor{}, harness.Skipf("there are no ids below 0")
		}
		for i := range ids {
			ids[i] = random.Below(i, below)
		}
		return tensor.Of(ids), err
	}
	return a
}

// Output is a slice for the function to fill, as long as the product of the sizes.
// Before the call that is checked it is poisoned: with NaN, if it holds floats.
func Output(sizes ...*Arg) *Arg {
	a := sized("Output", sliceForm, sizes)
	a.role = output
	a.array = func(b *binding, dtype tensor.DType) (tensor.Tensor, error) {
		n, err := b.length(dtype, sizes...)
		return poisoned(dtype, n), err
	}
	return a
}

// InOut is a slice that starts as array does, and that the function changes. It is
// restored after every call, outside the timed span.
func InOut(array *Arg) *Arg {
	if array == nil || array.array == nil || array.role != input {
		return &Arg{name: "InOut", fault: errors.New("it takes Offsets, Indices, Values, a Vector or IDs")}
	}
	return &Arg{name: "InOut(" + array.name + ")", form: array.form, role: inOut, parts: []*Arg{array}, array: array.array}
}

// source returns the Arg whose contents a starts with.
func (a *Arg) source() *Arg {
	if a.role == inOut {
		return a.parts[0]
	}
	return a
}

func sized(name string, form form, sizes []*Arg) *Arg {
	a := &Arg{name: name, form: form, parts: sizes}
	if len(sizes) == 0 || slices.ContainsFunc(sizes, func(size *Arg) bool { return size == nil || !size.isSize() }) {
		a.fault = errors.New("it needs sizes: Rows, Cols, Entries, or an Axis or Const of integers that are not negative")
	}
	return a
}

func (a *Arg) isSize() bool {
	return a.form == sizeForm || a.form == choiceForm && a.fits(reflect.TypeFor[uint]())+a.fits(reflect.TypeFor[int]()) == ""
}

var (
	matrixType = reflect.TypeFor[*kernels.Matrix]()
	denseType  = reflect.TypeFor[*kernels.Dense]()
	sparseType = reflect.TypeFor[tensor.Sparse]()
)

// fits returns nothing if a can be given to a parameter of type t, and otherwise what it is.
func (a *Arg) fits(t reflect.Type) (is string) {
	unless := func(ok bool, is string) string {
		if ok {
			return ""
		}
		return is
	}
	dense := t == denseType && a.role == input && !a.ofInput
	switch a.form {
	case sizeForm:
		return unless(dtypes[t.Kind()].IsInteger(), "an integer")
	case indexForm:
		return unless(elementType(t).IsInteger() || dense, "a slice of integers")
	case sliceForm:
		return unless(elementType(t) != 0, "a slice of numbers")
	case vectorForm:
		return unless(elementType(t) != 0 || dense, "a slice of numbers")
	case matrixForm:
		return unless(t == matrixType || t == sparseType, "a *kernels.Matrix or a tensor.Sparse")
	case envForm:
		return unless(t == reflect.TypeFor[*harness.Env](), "a *harness.Env")
	case choiceForm:
		for _, value := range a.choices {
			if _, ok := convert(value, t); !ok {
				return fmt.Sprintf("the %v %#v", value.Type(), value)
			}
		}
		return ""
	}
	return "not made by this package"
}

// convert returns a scalar as type t, unless that changes its kind or its value.
// An integer may become a float, and a float may be rounded.
func convert(v reflect.Value, t reflect.Type) (reflect.Value, bool) {
	to := reflect.Zero(t)
	switch integer := v.CanInt() || v.CanUint(); {
	case v.Kind() == t.Kind(), integer && to.CanFloat(), v.CanFloat() && to.CanFloat() && !to.OverflowFloat(v.Float()):
		return v.Convert(t), true
	case integer && (to.CanInt() || to.CanUint()):
		to = v.Convert(t)
		negative := func(v reflect.Value) bool { return v.CanInt() && v.Int() < 0 }
		return to, to.Convert(v.Type()).Equal(v) && negative(to) == negative(v)
	}
	return to, false
}

var dtypes = map[reflect.Kind]tensor.DType{
	reflect.Bool: tensor.Bool,
	reflect.Int:  tensor.Int64, reflect.Int8: tensor.Int8, reflect.Int16: tensor.Int16, reflect.Int32: tensor.Int32, reflect.Int64: tensor.Int64,
	reflect.Uint: tensor.Uint64, reflect.Uint8: tensor.Uint8, reflect.Uint16: tensor.Uint16, reflect.Uint32: tensor.Uint32, reflect.Uint64: tensor.Uint64,
	reflect.Float32: tensor.Float32, reflect.Float64: tensor.Float64, reflect.Complex64: tensor.Complex64, reflect.Complex128: tensor.Complex128,
}

// elementType returns the dtype of a slice type, or zero if t is no slice of numbers.
func elementType(t reflect.Type) tensor.DType {
	if t.Kind() != reflect.Slice {
		return 0
	}
	return dtypes[t.Elem().Kind()]
}

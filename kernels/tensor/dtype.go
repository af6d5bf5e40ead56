package tensor

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A DType is the type of a tensor's elements. The zero DType is invalid.
type DType uint8

// The element types, named as in NumPy.
const (
	Bool DType = iota + 1
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	Complex64
	Complex128
)

// Element is the set of Go types that have a DType.
type Element interface {
	bool | int8 | int16 | int32 | int64 | int | uint8 | uint16 | uint32 | uint64 | uint |
		float32 | float64 | complex64 | complex128
}

var dtypes = [...]struct {
	name   string
	size   int
	kernel DType
	goType reflect.Type
}{
	0:          {"invalid", 0, 0, nil},
	Bool:       {"bool", 1, Bool, reflect.TypeFor[bool]()},
	Int8:       {"int8", 1, Int32, reflect.TypeFor[int8]()},
	Int16:      {"int16", 2, Int32, reflect.TypeFor[int16]()},
	Int32:      {"int32", 4, Int32, reflect.TypeFor[int32]()},
	Int64:      {"int64", 8, Int64, reflect.TypeFor[int64]()},
	Uint8:      {"uint8", 1, Int32, reflect.TypeFor[uint8]()},
	Uint16:     {"uint16", 2, Int32, reflect.TypeFor[uint16]()},
	Uint32:     {"uint32", 4, Int64, reflect.TypeFor[uint32]()},
	Uint64:     {"uint64", 8, Int64, reflect.TypeFor[uint64]()},
	Float32:    {"float32", 4, Float32, reflect.TypeFor[float32]()},
	Float64:    {"float64", 8, Float64, reflect.TypeFor[float64]()},
	Complex64:  {"complex64", 8, Complex64, reflect.TypeFor[complex64]()},
	Complex128: {"complex128", 16, Complex128, reflect.TypeFor[complex128]()},
}

// KernelTypes returns the types that kernels compute with.
func KernelTypes() []DType {
	return []DType{Bool, Int32, Int64, Float32, Float64, Complex64, Complex128}
}

// ParseDType returns the kernel type with the given name.
func ParseDType(name string) (DType, error) {
	var names []string
	for _, d := range KernelTypes() {
		names = append(names, d.String())
	}
	if i := slices.Index(names, strings.ToLower(name)); i >= 0 {
		return KernelTypes()[i], nil
	}
	return 0, fmt.Errorf("unknown dtype %q; choose from %s", name, strings.Join(names, ", "))
}

// DTypeOf returns the DType of T. Go's int and uint are 64 bits wide on every
// supported platform.
func DTypeOf[T Element]() DType {
	switch any(*new(T)).(type) {
	case bool:
		return Bool
	case int8:
		return Int8
	case int16:
		return Int16
	case int32:
		return Int32
	case int64, int:
		return Int64
	case uint8:
		return Uint8
	case uint16:
		return Uint16
	case uint32:
		return Uint32
	case uint64, uint:
		return Uint64
	case float32:
		return Float32
	case float64:
		return Float64
	case complex64:
		return Complex64
	default:
		return Complex128
	}
}

// IndexType returns the narrower of Int32 and Int64 that holds all the counts.
func IndexType(counts ...int) DType {
	for _, n := range counts {
		if int(int32(n)) != n {
			return Int64
		}
	}
	return Int32
}

func (d DType) String() string { return dtypes[d].name }

// Size returns the bytes in one element.
func (d DType) Size() int { return dtypes[d].size }

// KernelType returns the type that d is widened to on its way to a device.
func (d DType) KernelType() DType { return dtypes[d].kernel }

// IsInteger reports whether d is a signed or unsigned integer type.
func (d DType) IsInteger() bool { return Int8 <= d && d <= Uint64 }

// IsComplex reports whether d is a complex type.
func (d DType) IsComplex() bool { return d == Complex64 || d == Complex128 }

func (d DType) isUnsigned() bool { return Uint8 <= d && d <= Uint64 }

// promote returns the type that NumPy gives a mix of a and b.
// The zero DType yields to any other.
func promote(a, b DType) DType {
	a, b = min(a, b), max(a, b)
	switch {
	case a <= Bool || a == b:
		return b
	case b.IsInteger():
		if a.isUnsigned() == b.isUnsigned() {
			return b
		}
		if b == Uint64 {
			return Float64
		}
		return max(a, Int16+(b-Uint8)) // the signed type twice as wide as b
	case a.IsInteger() && a.Size() <= 2 || a == Float32:
		return b
	case b.IsComplex():
		return Complex128
	default:
		return Float64
	}
}

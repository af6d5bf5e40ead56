package otf2

import (
	"fmt"
	"math"
)

// A Value is a typed number or reference, as attributes, properties and metrics hold them.
type Value struct {
	Type Type
	Bits uint64 // the integer, sign-extended; the float's bits; or the reference
}

// Uint8 returns a Value of TypeUint8.
func Uint8(v uint8) Value { return Value{TypeUint8, uint64(v)} }

// Uint16 returns a Value of TypeUint16.
func Uint16(v uint16) Value { return Value{TypeUint16, uint64(v)} }

// Uint32 returns a Value of TypeUint32.
func Uint32(v uint32) Value { return Value{TypeUint32, uint64(v)} }

// Uint64 returns a Value of TypeUint64.
func Uint64(v uint64) Value { return Value{TypeUint64, v} }

// Int8 returns a Value of TypeInt8.
func Int8(v int8) Value { return Value{TypeInt8, uint64(v)} }

// Int16 returns a Value of TypeInt16.
func Int16(v int16) Value { return Value{TypeInt16, uint64(v)} }

// Int32 returns a Value of TypeInt32.
func Int32(v int32) Value { return Value{TypeInt32, uint64(v)} }

// Int64 returns a Value of TypeInt64.
func Int64(v int64) Value { return Value{TypeInt64, uint64(v)} }

// Float returns a Value of TypeFloat.
func Float(v float32) Value { return Value{TypeFloat, uint64(math.Float32bits(v))} }

// Double returns a Value of TypeDouble.
func Double(v float64) Value { return Value{TypeDouble, math.Float64bits(v)} }

// Float returns a number of any type as a float64, and NaN for a reference.
func (v Value) Float() float64 {
	switch v.Type {
	case TypeUint8, TypeUint16, TypeUint32, TypeUint64:
		return float64(v.Bits)
	case TypeInt8, TypeInt16, TypeInt32, TypeInt64:
		return float64(int64(v.Bits))
	case TypeFloat:
		return float64(math.Float32frombits(uint32(v.Bits)))
	case TypeDouble:
		return math.Float64frombits(v.Bits)
	}
	return math.NaN()
}

// Mapping returns the kind of definition that a value of type t refers to, if any.
func (t Type) Mapping() (MappingType, bool) {
	return MappingType(t - TypeString), TypeString <= t && t <= TypeLocationGroup
}

// fromUnion reads a C union, in which the bytes beyond the type's width are arbitrary.
func fromUnion(t Type, bits uint64) Value {
	switch t {
	case TypeUint64, TypeInt64, TypeDouble, TypeLocation:
	case TypeUint8:
		bits = uint64(uint8(bits))
	case TypeUint16:
		bits = uint64(uint16(bits))
	case TypeInt8:
		bits = uint64(int8(bits))
	case TypeInt16:
		bits = uint64(int16(bits))
	case TypeInt32:
		bits = uint64(int32(bits))
	default:
		bits = uint64(uint32(bits))
	}
	return Value{t, bits}
}

// check refuses a value that libotf2 would cut short or choke on.
func (v Value) check() error {
	if v.Type == TypeNone || v.Type > TypeLocationGroup {
		return fmt.Errorf("a value has the invalid type %d", v.Type)
	}
	if fromUnion(v.Type, v.Bits) != v {
		return fmt.Errorf("the value %#x does not fit its type %d", v.Bits, v.Type)
	}
	return nil
}

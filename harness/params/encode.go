package params

import (
	"fmt"
	"math"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// An encoder has a method for each type in the definitions.
type encoder struct {
	budget
	b     *flatbuffers.Builder
	place func(tensor.Tensor) int
}

func newEncoder(place func(tensor.Tensor) int) *encoder {
	return &encoder{b: flatbuffers.NewBuilder(0), place: place}
}

func (e *encoder) finish(root slot) []byte {
	e.b.FinishWithFileIdentifier(flatbuffers.UOffsetT(root.bits), []byte(Identifier))
	return e.b.FinishedBytes()
}

// A slot is a value that is ready to go into a table or a vector.
type slot struct {
	size   int // 1 or 8 for a number, and 4 for a reference
	bits   uint64
	needed bool // it is not what an absent field stands for
}

func reference(to flatbuffers.UOffsetT, needed bool) slot { return slot{4, uint64(to), needed} }

func number(size int, bits uint64) slot { return slot{size, bits, bits != 0} }

// kept returns s, to be written even if it is zero.
func (s slot) kept() slot {
	s.needed = true
	return s
}

func (e *encoder) prepend(s slot) {
	switch s.size {
	case 1:
		e.b.PrependByte(byte(s.bits))
	case 4:
		e.b.PrependUOffsetT(flatbuffers.UOffsetT(s.bits))
	case 8:
		e.b.PrependUint64(s.bits)
	}
}

func (e *encoder) int(v int) slot       { return number(8, uint64(v)) }
func (e *encoder) float(v float64) slot { return number(8, math.Float64bits(v)) }

func (e *encoder) bool(v bool) slot {
	if v {
		return number(1, 1)
	}
	return number(1, 0)
}

func (e *encoder) string(v string) slot {
	if !e.spend(1, len(v)) {
		return slot{}
	}
	return reference(e.b.CreateString(v), v != "")
}

func (e *encoder) bytes(v []byte) slot {
	if !e.spend(1, len(v)) {
		return slot{}
	}
	return reference(e.b.CreateByteVector(v), len(v) > 0)
}

// table takes the fields by their ids.
func (e *encoder) table(fields []slot) slot {
	if !e.spend(1, 0) {
		return slot{}
	}
	needed := false
	e.b.StartObject(len(fields))
	for id, s := range fields {
		if s.needed {
			needed = true
			e.prepend(s)
			e.b.Slot(id)
		}
	}
	return reference(e.b.EndObject(), needed)
}

// none encodes a value that is of none of the types that its table allows, as only nil may be.
func (e *encoder) none(v any) slot {
	if v != nil {
		e.fail(fmt.Errorf("a %T cannot be saved", v))
	}
	return e.table(nil)
}

func encodeEnum[T comparable](e *encoder, v T, values []T) slot {
	n := slices.Index(values[1:], v) + 1
	if n == 0 && v != values[0] {
		e.fail(fmt.Errorf("%#v is no %[1]T", v))
	}
	return number(1, uint64(n))
}

func encodeOptional[T any](v *T, encode func(T) slot) slot {
	if v == nil {
		return slot{}
	}
	return encode(*v).kept()
}

func encodeList[T any](e *encoder, list []T, encode func(T) slot) slot {
	if len(list) == 0 || !e.spend(len(list), 0) {
		return slot{}
	}
	elements := make([]slot, len(list))
	for i, v := range list {
		elements[i] = encode(v)
	}
	if e.err != nil {
		return slot{}
	}
	e.b.StartVector(elements[0].size, len(list), elements[0].size)
	for _, s := range slices.Backward(elements) {
		e.prepend(s)
	}
	return reference(e.b.EndVector(len(list)), true)
}

func (e *encoder) asArray(t tensor.Tensor) slot {
	if t.DType() == 0 {
		return e.table(nil)
	}
	return e.Array(Array{DType: t.DType(), Shape: t.Shape(), Offset: e.place(t)})
}

func (e *encoder) asScalar(t tensor.Tensor) slot {
	s := Scalar{DType: t.DType()}
	switch {
	case s.DType == 0:
	case t.Len() != 1:
		e.fail(fmt.Errorf("an array of shape %v is no scalar", t.Shape()))
	case s.DType < tensor.Float32:
		s.Integer = tensor.Data[int](t.Cast(tensor.Int64))[0]
	default:
		v := tensor.Data[complex128](t.Cast(tensor.Complex128))[0]
		s.Real, s.Imaginary = real(v), imag(v)
	}
	return e.Scalar(s)
}

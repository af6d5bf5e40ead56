package params

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A decoder has a method for each type in the definitions, which takes the
// position of a field or of a vector's element. After an error they return zeros.
//
// The FlatBuffers library for Go has no verifier, and trusts every offset.
type decoder struct {
	budget
	buffer []byte
	load   func(Array) (tensor.Tensor, error)
}

// absent is the position of a field that a table lacks.
const absent = math.MinInt

func (d *decoder) span(at, size int) []byte {
	if at == absent || d.err != nil {
		return nil
	}
	if at < 0 || size > len(d.buffer)-at {
		d.fail(errors.New("an offset leads outside the parameters"))
		return nil
	}
	return d.buffer[at : at+size]
}

func (d *decoder) number(at, size int) uint64 {
	var word [8]byte
	copy(word[:], d.span(at, size))
	return binary.LittleEndian.Uint64(word[:])
}

func (d *decoder) int(at int) int       { return int(d.number(at, 8)) }
func (d *decoder) float(at int) float64 { return math.Float64frombits(d.number(at, 8)) }
func (d *decoder) bool(at int) bool     { return d.number(at, 1) != 0 }
func (d *decoder) string(at int) string { return string(d.text(at)) }
func (d *decoder) bytes(at int) []byte  { return bytes.Clone(d.text(at)) }

func (d *decoder) text(at int) []byte {
	text := d.span(d.vector(at, 1))
	if at == absent || !d.spend(1, len(text)) {
		return nil
	}
	return text
}

// vector returns where the elements start, and their number.
func (d *decoder) vector(at, elementSize int) (start, n int) {
	if at == absent {
		return absent, 0
	}
	at += int(d.number(at, 4))
	start, n = at+4, int(d.number(at, 4))
	if d.span(start, n*elementSize) == nil {
		return absent, 0
	}
	return start, n
}

// table returns the function from a field's id to its position.
func (d *decoder) table(at int) (field func(id int) int) {
	if at == absent || !d.spend(1, 0) {
		return func(int) int { return absent }
	}
	start := at + int(d.number(at, 4))
	vtable := start - int(int32(d.number(start, 4)))
	vtableSize := int(d.number(vtable, 2))
	return func(id int) int {
		if entry := 4 + 2*id; entry < vtableSize {
			if offset := int(d.number(vtable+entry, 2)); offset != 0 {
				return start + offset
			}
		}
		return absent
	}
}

func decodeEnum[T any](d *decoder, at int, values []T) T {
	n := int(d.number(at, 1))
	if n >= len(values) {
		d.fail(fmt.Errorf("this release knows no %T with the number %d", values[0], n))
		n = 0
	}
	return values[n]
}

func decodeOptional[T any](at int, decode func(int) T) *T {
	if at == absent {
		return nil
	}
	return new(decode(at))
}

func decodeList[T any](d *decoder, at, elementSize int, decode func(int) T) []T {
	start, n := d.vector(at, elementSize)
	if n == 0 || !d.spend(n, 0) {
		return nil
	}
	list := make([]T, n)
	for i := range list {
		list[i] = decode(start + i*elementSize)
	}
	return list
}

func (d *decoder) asArray(at int) tensor.Tensor {
	a := d.Array(at)
	if a.DType == 0 || d.err != nil {
		return tensor.Tensor{}
	}
	t, err := d.load(a)
	d.fail(err)
	return t
}

func (d *decoder) asScalar(at int) tensor.Tensor {
	switch s := d.Scalar(at); {
	case s.DType == 0:
		return tensor.Tensor{}
	case s.DType < tensor.Float32:
		return tensor.Scalar(s.Integer).Cast(s.DType)
	default:
		return tensor.Scalar(complex(s.Real, s.Imaginary)).Cast(s.DType)
	}
}

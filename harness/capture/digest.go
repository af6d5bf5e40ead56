package capture

import (
	"encoding/binary"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/sparsetrace/sparsetrace/kernels/parallel"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// block is the number of elements hashed at a time.
const block = 1 << 12

// Digest returns a hash of an operation's outputs, each a [tensor.Tensor] or a
// [tensor.Sparse].
//
// It covers shapes, dtypes and every bit of every value, except that all NaNs are
// one. What back ends may do differently has no part in it: a sparse array's
// format, its index type and the order of its entries.
//
// Captures store digests, so they must never change.
func Digest[T any](outputs ...T) string {
	hash := xxh3.New()
	for _, output := range outputs {
		switch a := any(output).(type) {
		case tensor.Tensor:
			fmt.Fprintln(hash, "dense", a.DType(), a.Shape())
			for lo := 0; lo < a.Len(); lo += block {
				_, _ = hash.Write(valueBytes(a.Span(lo, min(lo+block, a.Len())))) // a hash takes all it is given
			}
		case tensor.Sparse:
			if _, err := a.Check(); err != nil {
				fmt.Fprintln(hash, "malformed")
				continue
			}
			fill := a.Fill.Cast(a.Values.DType())
			if fill.Len() == 0 {
				fill = tensor.New(a.Values.DType())
			}
			fmt.Fprintf(hash, "sparse %v %v %d %d %d\n", a.Values.DType(), a.Shape, a.Stored(), valueBytes(fill), sumOfEntries(a))
		}
	}
	return fmt.Sprintf("%x", hash.Sum128().Bytes())
}

// valueBytes returns t's bytes, with one NaN in the place of each.
func valueBytes(t tensor.Tensor) []byte {
	if t.DType() < tensor.Float32 {
		return t.Bytes()
	}
	data, order := append([]byte(nil), t.Bytes()...), binary.LittleEndian
	if t.DType() == tensor.Float32 || t.DType() == tensor.Complex64 {
		for at := 0; at < len(data); at += 4 {
			if math.IsNaN(float64(math.Float32frombits(order.Uint32(data[at:])))) {
				order.PutUint32(data[at:], math.MaxUint32)
			}
		}
		return data
	}
	for at := 0; at < len(data); at += 8 {
		if math.IsNaN(math.Float64frombits(order.Uint64(data[at:]))) {
			order.PutUint64(data[at:], math.MaxUint64)
		}
	}
	return data
}

// sumOfEntries adds up a hash of each entry's coordinates and value.
func sumOfEntries(a tensor.Sparse) uint64 {
	size := a.Values.DType().Size()
	var total atomic.Uint64
	parallel.For((a.Stored()+block-1)/block, 4, func(first, end int) {
		var entry []byte
		var sum uint64
		for lo := first * block; lo < min(end*block, a.Stored()); lo += block {
			hi := min(lo+block, a.Stored())
			axes, values := a.Coordinates(lo, hi), valueBytes(a.Values.Span(lo, hi))
			for k := range hi - lo {
				entry = entry[:0]
				for _, axis := range axes {
					entry = binary.LittleEndian.AppendUint64(entry, uint64(axis[k]))
				}
				entry = append(entry, values[k*size:][:size]...)
				sum += xxh3.Hash(entry)
			}
		}
		total.Add(sum)
	})
	return total.Load()
}

package peers

import (
	"encoding/binary"
	"fmt"
	"sort"
	"sync/atomic"

	"github.com/sparsetrace/sparsetrace/kernels/parallel"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A digest stands for a result, whatever its format and the order of its entries.
// It is exact: one wrong bit changes Sum. A dense result counts as a single row.
type digest struct {
	Rows, Cols, Entries int
	Sum                 int64
}

// contrast says how another digest differs from d.
func (d digest) contrast(other digest) string {
	if other.Sum = d.Sum; other == d {
		return "other values or positions"
	}
	return fmt.Sprintf("%dx%d with %d entries, not %dx%d with %d", other.Rows, other.Cols, other.Entries, d.Rows, d.Cols, d.Entries)
}

// mix keeps to signed arithmetic, since PyTorch has no other.
func mix(x int64) int64 {
	x *= 0x2545f4914f6cdd1d
	return x ^ x>>29
}

// digestOf digests a [tensor.Tensor], or a [tensor.Sparse] of rank 2 or its
// transpose. peer.py does the same.
func digestOf(result any, transpose bool) digest {
	var a tensor.Sparse
	switch result := result.(type) {
	case tensor.Tensor:
		a, transpose = tensor.Sparse{Shape: []int{1, result.Len()}, Values: result}, false
	case tensor.Sparse:
		a = result
	}
	d := digest{Rows: a.Shape[0], Cols: a.Shape[1], Entries: a.Stored()}
	if transpose {
		d.Rows, d.Cols = d.Cols, d.Rows
	}
	var offsets []int
	if a.Format != tensor.COO {
		offsets = tensor.Data[int](a.Offsets.Cast(tensor.Int64))
	}
	var sum atomic.Int64
	parallel.For(a.Stored(), 1<<12, func(lo, hi int) {
		rows, cols := coordinates(a, offsets, lo, hi)
		if transpose != (a.Format == tensor.CSC) {
			rows, cols = cols, rows
		}
		sum.Add(sumOfHashes(rows, cols, a.Values.Span(lo, hi)))
	})
	d.Sum = sum.Load()
	return d
}

// coordinates lists where the entries from lo to hi lie, the compressed axis first.
func coordinates(a tensor.Sparse, offsets []int, lo, hi int) (major, minor []int64) {
	read := func(axis int) []int64 { return tensor.Data[int64](a.Coords[axis].Span(lo, hi).Cast(tensor.Int64)) }
	if len(a.Coords) == 2 {
		return read(0), read(1)
	}
	major = make([]int64, hi-lo)
	if len(a.Coords) == 0 {
		for k := lo; k < hi; k++ {
			minor = append(minor, int64(k))
		}
		return major, minor
	}
	line := sort.SearchInts(offsets, lo+1) - 1
	for k := range major {
		for offsets[line+1] <= lo+k {
			line++
		}
		major[k] = int64(line)
	}
	return major, read(0)
}

func sumOfHashes(rows, cols []int64, values tensor.Tensor) (sum int64) {
	size, data := values.DType().Size(), values.Bytes()
	for k, row := range rows {
		hash := mix(cols[k] + mix(row))
		if size == 1 {
			hash = mix(hash + int64(data[k]))
		}
		for at := k * size; at+4 <= (k+1)*size; at += 4 {
			hash = mix(hash + int64(int32(binary.NativeEndian.Uint32(data[at:]))))
		}
		sum += hash
	}
	return sum
}

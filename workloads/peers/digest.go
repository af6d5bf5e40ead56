package peers

import (
	"encoding/binary"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/sparsetrace/sparsetrace/kernels/parallel"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A digest stands for a result, whatever its format and the order of its entries.
// But for [negativeZero], one wrong bit changes Sum. A dense result counts as a single row.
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
	var sum atomic.Int64
	parallel.For(a.Stored(), 1<<12, func(lo, hi int) {
		rows, cols := coordinates(a, lo, hi)
		if transpose {
			rows, cols = cols, rows
		}
		sum.Add(sumOfHashes(rows, cols, a.Values.Span(lo, hi)))
	})
	d.Sum = sum.Load()
	return d
}

// coordinates lists where the entries from lo to hi lie. Without Coords, a is a dense row.
func coordinates(a tensor.Sparse, lo, hi int) (rows, cols []int64) {
	if len(a.Coords) > 0 {
		axes := a.Coordinates(lo, hi)
		return axes[0], axes[1]
	}
	for k := lo; k < hi; k++ {
		cols = append(cols, int64(k))
	}
	return make([]int64, hi-lo), cols
}

// negativeZero is the leading word of -0. It counts as 0, since SciPy drops the sign of a zero that it samples.
const negativeZero = math.MinInt32

func sumOfHashes(rows, cols []int64, values tensor.Tensor) (sum int64) {
	size, data := values.DType().Size(), values.Bytes()
	for k, row := range rows {
		hash := mix(cols[k] + mix(row))
		if size == 1 {
			hash = mix(hash + int64(data[k]))
		}
		for at := k * size; at+4 <= (k+1)*size; at += 4 {
			word := int32(binary.NativeEndian.Uint32(data[at:]))
			if word == negativeZero {
				word = 0
			}
			hash = mix(hash + int64(word))
		}
		sum += hash
	}
	return sum
}

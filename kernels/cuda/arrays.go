package cuda

import (
	"math"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

var (
	fill       = define("arrays.cu", "transform<Fill<$W>>")
	copyWords  = define("arrays.cu", "transform<Copy<$W>>")
	keepWords  = define("arrays.cu", "emit<Copy<$W>>")
	resolveIDs = define("arrays.cu", "transform<Resolve<$I>>")
	take       = define("arrays.cu", "transform<Take<$I,$W>>")
	repeat     = define("arrays.cu", "transform<Repeat<$W>>")
)

// filled returns n copies of a value, of which missing bytes are zero.
func (g *engine) filled(dtype tensor.DType, n int, value []byte) backend.Array {
	out := g.alloc(dtype, n)
	g.transform(fill, types{value: dtype}, n, out, scalar(value))
	return out
}

func (g *engine) zeros(dtype tensor.DType, n int) backend.Array { return g.filled(dtype, n, nil) }

// keep returns the marked elements of src, of which there are count.
func (g *engine) keep(src backend.Array, m marks, count int) backend.Array {
	out := g.alloc(src.DType, count)
	g.emit(keepWords, types{value: src.DType}, m, out, src)
	return out
}

func (g *engine) Resolve(ids backend.IDs, dtype tensor.DType) backend.Array {
	out := g.alloc(dtype, ids.Count)
	g.transform(resolveIDs, types{index: dtype}, ids.Count, out, g.ids(ids))
	return out
}

func (g *engine) Take(src, at backend.Array) backend.Array {
	out := g.alloc(src.DType, at.Len)
	g.transform(take, types{index: at.DType, value: src.DType}, at.Len, out, src, at)
	return out
}

func (g *engine) Repeat(src backend.Array, block, times int) backend.Array {
	out := g.alloc(src.DType, cells(src.Len, times))
	g.transform(repeat, types{value: src.DType}, out.Len, out, src, block, times)
	return out
}

// cells returns the product of extents, or a count that no memory holds.
func cells(extents ...int) int {
	if n, ok := tensor.Count(extents); ok {
		return n
	}
	return math.MaxInt
}

func (g *engine) Concat(parts ...backend.Array) backend.Array {
	total := 0
	for _, part := range parts {
		total += part.Len
	}
	out := g.alloc(parts[0].DType, total)
	to := driver.Ptr(out.Addr)
	for _, part := range parts {
		word := part.DType
		if (uint64(to)|part.Addr|uint64(part.Size()))%16 == 0 {
			word = tensor.Complex128
		}
		g.transform(copyWords, types{value: word}, part.Size()/word.Size(), to, part)
		to += driver.Ptr(part.Size())
	}
	return out
}

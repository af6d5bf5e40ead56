package cpu

import (
	"math/bits"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

func (h *host) Resolve(ids backend.IDs, dtype tensor.DType) backend.Array {
	if dtype == tensor.Int32 {
		return resolve[int32](h, ids)
	}
	return resolve[int64](h, ids)
}

func resolve[I index](h *host, ids backend.IDs) backend.Array {
	a, dst := newIndices[I](h, ids.Count)
	switch {
	case ids.IsRange():
		h.each(ids.Count, func(from, to int) { sequence(dst[from:to], ids.Start+from*ids.Step, ids.Step) })
	case ids.Array.DType == tensor.Int32:
		resolveArray(h, dst, view[int32](ids.Array), ids)
	default:
		resolveArray(h, dst, view[int64](ids.Array), ids)
	}
	return a
}

func resolveArray[I, J index](h *host, dst []I, src []J, ids backend.IDs) {
	parts := h.parts(len(src))
	bad := h.tally(len(src), parts, func(_, from, to int) int {
		return one(!wrap(dst[from:to], src[from:to], ids.Extent))
	})
	if bad[parts] > 0 {
		first := slices.IndexFunc(src, func(id J) bool { return int(id) < -ids.Extent || int(id) >= ids.Extent })
		backend.Fail(ids.OutOfRange(int(src[first])))
	}
}

// wrap copies ids, counting negative ones from the end, and reports whether
// all lie on the axis.
//
//go:noinline
func wrap[I, J index](dst []I, src []J, extent int) bool {
	dst = dst[:len(src)]
	for k, given := range src {
		id := int(given)
		id += extent & (id >> 63)
		if uint(id) >= uint(extent) {
			return false
		}
		dst[k] = I(id)
	}
	return true
}

// positions returns ids as checked, non-negative numbers, which must not be changed.
func positions[I index](h *host, ids backend.IDs) []I {
	if !ids.IsRange() && ids.Array.DType.Size() == sizeOf[I]() {
		given, parts := view[I](ids.Array), h.parts(ids.Count)
		strays := h.tally(len(given), parts, func(_, from, to int) int { return one(!onAxis(given[from:to], ids.Extent)) })
		if strays[parts] == 0 {
			return given
		}
	}
	return view[I](resolve[I](h, ids))
}

//go:noinline
func onAxis[I index](ids []I, extent int) bool {
	inside := func(id I) bool { return uint(id) < uint(extent) }
	for len(ids) >= 4 && inside(ids[0]) && inside(ids[1]) && inside(ids[2]) && inside(ids[3]) {
		ids = ids[4:]
	}
	for len(ids) > 0 && inside(ids[0]) {
		ids = ids[1:]
	}
	return len(ids) == 0
}

// ascends reports whether ids strictly ascend.
func ascends[I index](ids []I) bool {
	for k := 1; k < len(ids); k++ {
		if ids[k] <= ids[k-1] {
			return false
		}
	}
	return true
}

// A stride finds the place of ids in a range without dividing. Multiplying by
// the inverse of the step's odd factor, and rotating its factors of two away,
// takes the range to 0..count-1 and, being one to one, all else beyond that.
type stride struct {
	start, count, inverse uint64
	twos                  int
}

func newStride(ids backend.IDs) stride {
	twos := bits.TrailingZeros64(uint64(ids.Step))
	odd := uint64(ids.Step >> twos)
	inverse := odd // right in three bits, and each of Newton's steps doubles that
	for range 5 {
		inverse *= 2 - odd*inverse
	}
	return stride{uint64(ids.Start), uint64(ids.Count), inverse, twos}
}

// place returns where id is in the range, or at least count if it is not.
func (s stride) place(id int) uint64 {
	return bits.RotateLeft64((uint64(id)-s.start)*s.inverse, -s.twos)
}

func (s stride) consecutive() bool { return s.inverse == 1 && s.twos == 0 }

func (s stride) has(id int) bool { return s.place(id) < s.count }

package kernels

import (
	"fmt"
	"math"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// An Index is one item between NumPy's brackets:
//
//   - an integer, negative to count from the end;
//   - a [Slice], [Ellipsis] or [NewAxis];
//   - an array of integers: a Go slice (nested for more axes), a [tensor.Tensor] or a *[Dense];
//   - a mask: such an array of bools, or a *[Matrix], *[COO] or [tensor.Sparse]
//     of bools. It covers as many axes as it has.
//
// Arrays are broadcast against each other, and axes without an index are taken
// whole. Floats and a lone bool are refused: NumPy and SciPy disagree on them.
type Index = any

// A Slice is start:stop:step. Bounds beyond the axis are clipped.
type Slice struct{ Start, Stop, Step int }

// Open is a bound of a [Slice] that was left out.
const Open = math.MinInt

// All is the slice ":".
var All = Slice{Open, Open, 1}

// Range returns the slice start:stop.
func Range(start, stop int) Slice { return Slice{start, stop, 1} }

// By returns s with another step. All.By(-1) reverses an axis.
func (s Slice) By(step int) Slice { return Slice{s.Start, s.Stop, step} }

// A Marker is an index that picks nothing itself.
type Marker string

// The markers.
const (
	Ellipsis Marker = "..."  // as many whole axes as are left over
	NewAxis  Marker = "None" // an axis of extent 1
)

func failIndex(format string, args ...any) {
	backend.Fail(fmt.Errorf("%w: %s", ErrIndex, fmt.Sprintf(format, args...)))
}

// on returns the positions that s picks from an axis.
func (s Slice) on(extent int) backend.IDs {
	if s.Step == 0 {
		failIndex("the step of a slice cannot be zero")
	}
	first, last := 0, extent // the bounds that an open slice has
	if s.Step < 0 {
		first, last = extent-1, -1
	}
	clip := func(bound, open int) int {
		if bound == Open {
			return open
		}
		if bound < 0 {
			bound += extent
		}
		return min(max(bound, min(first, last)), max(first, last))
	}
	start, stop := clip(s.Start, first), clip(s.Stop, last)
	ids := backend.IDs{Extent: extent, Step: 1}
	if s.Step > 0 && start < stop {
		ids.Start, ids.Count = start, (stop-start-1)/s.Step+1
	} else if s.Step < 0 && start > stop {
		ids.Start, ids.Count = start, (stop-start+1)/s.Step+1
	}
	if ids.Count > 1 {
		ids.Step = s.Step
	}
	return ids
}

// position checks a single index and resolves it if it is negative.
func position(index, axis, extent int) int {
	if index < -extent || index >= extent {
		backend.Fail(&backend.RangeError{Index: index, Axis: axis, Extent: extent})
	}
	if index < 0 {
		return index + extent
	}
	return index
}

// A mask is an index of bools, as the coordinates of its true cells.
type mask struct {
	shape  []int
	coords []backend.Array
}

// classify reduces an index to a Marker, a Slice, an int, a *Dense of integers
// or a mask.
func (o op) classify(index Index) any {
	switch index := index.(type) {
	case Marker, Slice, int:
		return index
	case tensor.Sparse:
		return o.sparseMask(o.uploadCOO(index))
	case *Matrix:
		o.use(index)
		return o.sparseMask(o.expand(index))
	case *COO:
		o.use(index)
		return o.sparseMask(index)
	case *Dense:
		o.use(index)
		return o.classifyDense(index)
	}
	t, err := tensor.From(index)
	if err == nil && t.DType().IsInteger() {
		t, err = t.Convert(t.DType().KernelType())
	}
	if err != nil {
		failIndex("%v", err)
	}
	if len(t.Shape()) == 0 && t.DType().IsInteger() {
		return tensor.Data[int](t.Cast(tensor.Int64))[0]
	}
	return o.classifyDense(o.uploadDense(t, t.DType()))
}

func (o op) classifyDense(x *Dense) any {
	switch {
	case x.DType().IsInteger() && len(x.shape) == 0:
		return o.classify(o.download(x.cells))
	case x.DType().IsInteger():
		return x
	case x.DType() == tensor.Bool && len(x.shape) > 0:
		return mask{x.shape, o.nonzero(x.cells, x.shape...)}
	case x.DType() == tensor.Bool:
		failIndex("a lone bool is ambiguous; use an integer or a mask")
	case x.cells.Len > 0:
		failIndex("an index must hold integers or bools, not %v", x.DType())
	}
	// An empty list has no type of its own.
	return &Dense{o.device, x.shape, o.Memory().Alloc(tensor.Int32, 0)}
}

func (o op) sparseMask(x *COO) any {
	if x.DType() != tensor.Bool {
		failIndex("a sparse index must hold bools, not %v", x.DType())
	}
	if !x.fillIsZero() {
		return o.classifyDense(o.densify(x))
	}
	e := o.canonicalEntries(x.entries)
	return mask{e.Shape, o.takeAll(e.Coords, o.nonzero(e.Values, e.Values.Len)[0])}
}

package tensor

import (
	"fmt"
	"reflect"
	"strings"
	"unsafe"
)

// Nested returns t as a Go value: a scalar, or slices nested as deep as t's
// rank, such as [][]float32. The innermost slices share t's memory.
// An absent tensor gives nil.
func (t Tensor) Nested() any {
	if t.dtype == 0 {
		return nil
	}
	if len(t.shape) == 0 {
		return t.element(0)
	}
	level := t.flat()
	for axis := len(t.shape) - 1; axis > 0; axis-- {
		n, _ := Count(t.shape[:axis])
		extent := t.shape[axis]
		lists := reflect.MakeSlice(reflect.SliceOf(level.Type()), n, n)
		for i := range n {
			lists.Index(i).Set(level.Slice3(i*extent, (i+1)*extent, (i+1)*extent))
		}
		level = lists
	}
	return level.Interface()
}

func (t Tensor) flat() reflect.Value {
	if t.Len() == 0 {
		return reflect.MakeSlice(reflect.SliceOf(dtypes[t.dtype].goType), 0, 0)
	}
	return reflect.SliceAt(dtypes[t.dtype].goType, unsafe.Pointer(unsafe.SliceData(t.data)), t.Len())
}

func (t Tensor) element(i int) any { return t.flat().Index(i).Interface() }

// String shows at most shownElements elements, and of a larger tensor only
// shownAtEnds at each end of an axis.
const (
	shownElements = 200
	shownAtEnds   = 3
)

// String returns t's type and elements on one line, as in int32[[1 2] [3 4]]
// or float64(0.5). A large or empty tensor is abridged and shows its shape.
func (t Tensor) String() string {
	switch {
	case t.dtype == 0:
		return "absent"
	case len(t.shape) == 0:
		return fmt.Sprintf("%v(%s)", t.dtype, strings.Trim(fmt.Sprint(t.element(0)), "()"))
	case t.Len() == 0:
		return fmt.Sprintf("%v[] of shape %v", t.dtype, t.shape)
	case t.Len() <= shownElements:
		return fmt.Sprintf("%v%v", t.dtype, t.Nested())
	}
	budget := shownElements
	return fmt.Sprintf("%v%s of shape %v", t.dtype, t.abridged(0, 0, &budget), t.shape)
}

// abridged spells the block'th of the subarrays that begin at axis.
func (t Tensor) abridged(axis, block int, budget *int) string {
	if axis == len(t.shape) {
		*budget--
		return fmt.Sprint(t.element(block))
	}
	var parts []string
	extent := t.shape[axis]
	for i := 0; i < extent; i++ {
		if *budget == 0 {
			parts = append(parts, "...")
			break
		}
		if i == shownAtEnds && extent > 2*shownAtEnds {
			parts, i = append(parts, "..."), extent-shownAtEnds
		}
		parts = append(parts, t.abridged(axis+1, block*extent+i, budget))
	}
	return "[" + strings.Join(parts, " ") + "]"
}

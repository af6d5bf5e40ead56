package tensor

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/sparsetrace/sparsetrace/kernels/parallel"
)

// Check returns an error unless s is well formed. It also reports whether s is
// canonical: its entries ascend strictly within each row (CSR) or column (CSC),
// or in row-major order (COO), so that none is repeated.
//
// Offsets and coordinates may have any integer types.
func (s Sparse) Check() (canonical bool, err error) {
	if err := s.checkLayout(); err != nil {
		return false, err
	}
	if s.Format == COO {
		for axis, coords := range s.Coords {
			if err := checkRange(coords, s.Shape[axis], fmt.Sprint("axis ", axis, " coordinate")); err != nil {
				return false, err
			}
		}
		return s.ascends(nil), nil
	}
	major, minorName := 0, "column"
	if s.Format == CSC {
		major, minorName = 1, "row"
	}
	offsets, err := s.checkOffsets(s.Shape[major])
	if err != nil {
		return false, err
	}
	if err := checkRange(s.Coords[0], s.Shape[1-major], minorName); err != nil {
		return false, err
	}
	return s.ascends(offsets), nil
}

// checkLayout checks everything but the values of offsets and coordinates.
func (s Sparse) checkLayout() error {
	wantCoords := 1
	if s.Format == COO {
		wantCoords = len(s.Shape)
	}
	switch {
	case s.Format > CSC:
		return fmt.Errorf("unknown sparse format %d", uint8(s.Format))
	case s.Format != COO && len(s.Shape) != 2:
		return fmt.Errorf("%v needs 2 axes, not %d", s.Format, len(s.Shape))
	case len(s.Shape) == 0 || len(s.Shape) > MaxRank:
		return fmt.Errorf("a sparse array has 1 to %d axes, not %d", MaxRank, len(s.Shape))
	case slices.Min(s.Shape) < 0:
		return fmt.Errorf("shape %v has a negative extent", s.Shape)
	case s.Values.dtype == 0:
		return errors.New("the values are absent")
	case len(s.Values.shape) != 1:
		return fmt.Errorf("the values have rank %d, not 1", len(s.Values.shape))
	case len(s.Coords) != wantCoords:
		return fmt.Errorf("%v of shape %v needs %d arrays of coordinates, not %d", s.Format, s.Shape, wantCoords, len(s.Coords))
	case s.Format == COO && s.Offsets.dtype != 0:
		return errors.New("coo takes no offsets")
	case len(s.Fill.shape) != 0:
		return fmt.Errorf("the fill value has shape %v, and is not a scalar", s.Fill.shape)
	case s.Format != COO && s.HasFill():
		return fmt.Errorf("%v cannot have the fill value %v; only coo can", s.Format, s.Fill.element(0))
	}
	if _, err := s.Fill.Convert(s.Values.dtype); err != nil {
		return fmt.Errorf("fill value: %w", err)
	}
	for _, coords := range s.Coords {
		if err := checkIndexArray(coords, "coordinates"); err != nil {
			return err
		}
		if coords.Len() != s.Stored() {
			return fmt.Errorf("there are %d coordinates for %d values", coords.Len(), s.Stored())
		}
	}
	return nil
}

func checkIndexArray(t Tensor, name string) error {
	switch {
	case t.dtype == 0:
		return fmt.Errorf("the %s are absent", name)
	case !t.dtype.IsInteger():
		return fmt.Errorf("the %s are %v, not integers", name, t.dtype)
	case len(t.shape) != 1:
		return fmt.Errorf("the %s have rank %d, not 1", name, len(t.shape))
	}
	return nil
}

func checkRange(coords Tensor, extent int, name string) error {
	return parallel.Try(coords.Len(), grain, func(lo, hi int) error {
		i := 0
		if extent > 0 {
			i = firstOutside(coords.Span(lo, hi), 0, uint64(extent-1))
		}
		if i < 0 {
			return nil
		}
		return fmt.Errorf("entry %d: %s %v is outside an axis of length %d", lo+i, name, coords.element(lo+i), extent)
	})
}

// checkOffsets returns s's offsets if they divide its entries into n groups.
func (s Sparse) checkOffsets(n int) ([]int64, error) {
	if err := checkIndexArray(s.Offsets, "offsets"); err != nil {
		return nil, err
	}
	if s.Offsets.Len()-1 != n {
		return nil, fmt.Errorf("%v of shape %v needs %d offsets, not %d", s.Format, s.Shape, uint64(n)+1, s.Offsets.Len())
	}
	offsets := Data[int64](s.Offsets.Cast(Int64))
	if offsets[0] != 0 || offsets[n] != int64(s.Stored()) {
		return nil, fmt.Errorf("the offsets run from %v to %v, not from 0 to %d, the number of values",
			s.Offsets.element(0), s.Offsets.element(n), s.Stored())
	}
	return offsets, parallel.Try(n, grain, func(lo, hi int) error {
		for i := lo + 1; i <= hi; i++ {
			if offsets[i] < offsets[i-1] {
				return fmt.Errorf("offset %d is %v, and does not follow on %v", i, s.Offsets.element(i), s.Offsets.element(i-1))
			}
		}
		return nil
	})
}

// ascends reports whether each entry's coordinates are greater than those of
// the entry before it, except where offsets say that a group starts.
func (s Sparse) ascends(offsets []int64) bool {
	var disordered atomic.Bool
	narrow := !slices.ContainsFunc(s.Coords, func(t Tensor) bool { return t.dtype != Int32 })
	parallel.For(s.Stored()-1, grain, func(lo, hi int) {
		if disordered.Load() {
			return
		}
		check := ascendsBetween[int64]
		if narrow {
			check = ascendsBetween[int32]
		}
		if !check(s.Coords, offsets, lo, hi+1) {
			disordered.Store(true)
		}
	})
	return !disordered.Load()
}

func ascendsBetween[I int32 | int64](coords []Tensor, offsets []int64, lo, hi int) bool {
	axes := make([][]I, len(coords))
	for axis, t := range coords {
		axes[axis] = widened[I](t.Span(lo, hi))
	}
	offsets = offsets[sort.Search(len(offsets), func(i int) bool { return offsets[i] > int64(lo) }):]
	first := axes[0]
	for i := 1; i < len(first); i++ {
		if first[i-1] < first[i] {
			continue
		}
		for len(offsets) > 0 && offsets[0] < int64(lo+i) {
			offsets = offsets[1:]
		}
		if len(offsets) > 0 && offsets[0] == int64(lo+i) {
			continue
		}
		differs := slices.IndexFunc(axes, func(axis []I) bool { return axis[i-1] != axis[i] })
		if differs < 0 || axes[differs][i-1] > axes[differs][i] {
			return false
		}
	}
	return true
}

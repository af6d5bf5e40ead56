package tensor

import (
	"slices"
	"sort"
)

// Coordinates returns where the entries from lo up to hi lie, a slice for each
// axis, whatever s's format. The caller must not change them.
func (s Sparse) Coordinates(lo, hi int) (axes [][]int64) {
	for _, coords := range s.Coords {
		axes = append(axes, widened[int64](coords.Span(lo, hi)))
	}
	if s.Format == COO {
		return axes
	}
	// lineOf is the row or column of an entry.
	lineOf := func(entry int) int {
		return sort.Search(s.Offsets.Len(), func(i int) bool { return widened[int64](s.Offsets.Span(i, i+1))[0] > int64(entry) }) - 1
	}
	first, lines := lineOf(lo), make([]int64, hi-lo)
	offsets := widened[int64](s.Offsets.Span(first, min(lineOf(max(lo, hi-1))+2, s.Offsets.Len())))
	line := 0
	for k := range lines {
		for offsets[line+1] <= int64(lo+k) {
			line++
		}
		lines[k] = int64(first + line)
	}
	if s.Format == CSR {
		return slices.Insert(axes, 0, lines)
	}
	return append(axes, lines)
}

package harness

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// Describe returns what reports say about the input a.
func Describe(name string, a tensor.Sparse) layout.Input {
	extents := make([]string, len(a.Shape))
	for i, extent := range a.Shape {
		extents[i] = strconv.Itoa(extent)
	}
	in := layout.Input{Name: name, Shape: strings.Join(extents, "x"), Entries: a.Stored(), Hash: contentHash(a)}
	if len(a.Shape) > 0 {
		in.Rows, in.LongestRow = a.Shape[0], longestRow(a)
	}
	return in
}

// contentHash tells apart inputs that share a name. It is no defence against forgery.
func contentHash(a tensor.Sparse) string {
	hash := xxh3.New()
	fmt.Fprint(hash, a.Format, a.Shape)
	for _, t := range append([]tensor.Tensor{a.Offsets, a.Values, a.Fill}, a.Coords...) {
		fmt.Fprint(hash, t.DType(), t.Len())
		_, _ = hash.Write(t.Bytes()) // a hash takes all it is given
	}
	return fmt.Sprintf("%016x", hash.Sum64())
}

// longestRow returns the most entries that share a first coordinate.
func longestRow(a tensor.Sparse) int {
	if a.Stored() == 0 {
		return 0
	}
	longest := 0
	if a.Format == tensor.CSR {
		offsets := tensor.Data[int](a.Offsets.Cast(tensor.Int64))
		for i, end := range offsets[1:] {
			longest = max(longest, end-offsets[i])
		}
		return longest
	}
	rows := tensor.Data[int](a.Coords[0].Cast(tensor.Int64))
	if a.Shape[0] <= len(rows) {
		lengths := make([]int, a.Shape[0])
		for _, row := range rows {
			lengths[row]++
		}
		return slices.Max(lengths)
	}
	// There may be far more rows than memory could hold a counter for.
	rows = slices.Clone(rows)
	slices.Sort(rows)
	start := 0
	for i, row := range rows {
		if row != rows[start] {
			start = i
		}
		longest = max(longest, i+1-start)
	}
	return longest
}

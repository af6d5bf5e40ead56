package matrixfile

import (
	"fmt"
	"math"
	"math/cmplx"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// cell is a position in an array of up to four axes.
type cell [4]int

// cellsOf returns m's entries with duplicates summed.
func cellsOf(m tensor.Sparse) map[cell]complex128 {
	var axes [][]int
	for _, coords := range m.Coords {
		axes = append(axes, tensor.Data[int](coords.Cast(tensor.Int64)))
	}
	if m.Format != tensor.COO {
		var major []int
		for i, end := range tensor.Data[int](m.Offsets.Cast(tensor.Int64))[1:] {
			major = append(major, slices.Repeat([]int{i}, end-len(major))...)
		}
		if axes = append(axes, major); m.Format == tensor.CSR {
			slices.Reverse(axes)
		}
	}
	cells := map[cell]complex128{}
	for i, value := range tensor.Data[complex128](m.Values.Cast(tensor.Complex128)) {
		var c cell
		for axis := range axes {
			c[axis] = axes[axis][i]
		}
		cells[c] += value
	}
	return cells
}

func TestPublicMatrices(t *testing.T) {
	const folder = "../../../shared/data/matrices"
	table, err := os.ReadFile(filepath.Join(folder, "expected.tsv"))
	if err != nil {
		t.Skipf("needs the public matrices: %v", err)
	}
	var files []string
	for line := range strings.Lines(string(table)) {
		want := strings.Fields(line)
		if line[0] == '#' || want[0] == "file" {
			continue
		}
		file := filepath.Join(folder, want[0])
		files = append(files, file)
		m, err := Load(file)
		if err == nil {
			_, err = m.Check()
		}
		if err != nil {
			t.Errorf("%s: %v", want[0], err)
			continue
		}
		cells, fill := cellsOf(m), any(0)
		if m.HasFill() {
			fill = m.Fill.Nested()
		}
		shape := strings.ReplaceAll(strings.Trim(fmt.Sprint(m.Shape), "[]"), " ", "x")
		if got := fmt.Sprintf("%s %d %v %v", shape, len(cells), m.Values.DType(), fill); got != strings.Join(want[1:4], " ")+" "+want[8] {
			t.Errorf("%s is %s, want %v", want[0], got, want[1:])
		}
		var sums [4]float64
		for c, v := range cells {
			row := float64(c[0] + 1)
			sums[0] += real(v)
			sums[1] += cmplx.Abs(v) * row * float64(c[1]+1) * float64(c[2]+1) * float64(c[3]+1)
			sums[2] += real(v) * row
			sums[3] += imag(v) * row
		}
		for i, got := range sums {
			if sum, _ := strconv.ParseFloat(want[4+i], 64); math.Abs(got-sum) > 1e-12*sums[1] {
				t.Errorf("%s: sum %d is %v, want %v", want[0], i, got, sum)
			}
		}
	}
	slices.Sort(files)
	if listed, err := List(folder); err != nil || !slices.Equal(listed, files) {
		t.Errorf("List gives %v, %v; want %v", listed, err, files)
	}
}

package matrixfile

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"

	"github.com/sparsetrace/sparsetrace/kernels/parallel"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// marketShape writes a vector as a column and a scalar as one cell.
func marketShape(shape []int) (rows, columns int, err error) {
	if len(shape) > 2 {
		return 0, 0, fmt.Errorf("a .mtx file holds at most 2 axes, not %d; save as .npz", len(shape))
	}
	padded := slices.Concat(shape, []int{1, 1})
	return padded[0], padded[1], nil
}

// marketField returns the field that holds every value of a type exactly.
func marketField(dtype tensor.DType) string {
	switch {
	case dtype == tensor.Uint64:
		return "unsigned-integer"
	case dtype == tensor.Bool || dtype.IsInteger():
		return "integer"
	case dtype.IsComplex():
		return "complex"
	}
	return "real"
}

// valueAppender returns a function that appends the i'th value and a newline.
// Floats get the fewest digits that read back as the same float64.
func valueAppender(values tensor.Tensor) func(text []byte, i int) []byte {
	float := func(text []byte, value float64, after byte) []byte {
		return append(strconv.AppendFloat(text, value, 'g', -1, 64), after)
	}
	f := fields[marketField(values.DType())]
	switch values = values.Cast(f.dtype); f {
	case unsignedField:
		data := tensor.Data[uint64](values)
		return func(text []byte, i int) []byte { return append(strconv.AppendUint(text, data[i], 10), '\n') }
	case integerField:
		data := tensor.Data[int64](values)
		return func(text []byte, i int) []byte { return append(strconv.AppendInt(text, data[i], 10), '\n') }
	case complexField:
		data := tensor.Data[complex128](values)
		return func(text []byte, i int) []byte { return float(float(text, real(data[i]), ' '), imag(data[i]), '\n') }
	}
	data := tensor.Data[float64](values)
	return func(text []byte, i int) []byte { return float(text, data[i], '\n') }
}

func writeMarketCoordinates(w io.Writer, m tensor.Sparse) error {
	rows, columns, err := marketShape(m.Shape)
	if err != nil {
		return err
	}
	if m.HasFill() {
		return errors.New("a .mtx file has no place for a fill value; save as .npz")
	}
	header := fmt.Sprintf("%%%%MatrixMarket matrix coordinate %s general\n%d %d %d\n", marketField(m.Values.DType()), rows, columns, m.Stored())
	var offsets []int
	if m.Format != tensor.COO {
		offsets = tensor.Data[int](m.Offsets.Cast(tensor.Int64))
	}
	return writeLines(w, header, m.Stored(), func(text []byte, lo, hi int) []byte {
		axes := [2][]int{1: make([]int, hi-lo)}
		for axis, coords := range m.Coords {
			axes[axis] = tensor.Data[int](coords.Span(lo, hi).Cast(tensor.Int64))
		}
		if m.Format != tensor.COO {
			next, _ := slices.BinarySearch(offsets, lo+1)
			for i := lo; i < hi; i++ {
				for offsets[next] <= i {
					next++
				}
				axes[1][i-lo] = next - 1
			}
		}
		if m.Format == tensor.CSR {
			axes[0], axes[1] = axes[1], axes[0]
		}
		appendValue := valueAppender(m.Values.Span(lo, hi))
		for i := range hi - lo {
			for _, axis := range axes {
				text = append(strconv.AppendInt(text, int64(axis[i])+1, 10), ' ')
			}
			text = appendValue(text, i)
		}
		return text
	})
}

func writeMarketArray(w io.Writer, t tensor.Tensor) error {
	rows, columns, err := marketShape(t.Shape())
	if err != nil {
		return err
	}
	header := fmt.Sprintf("%%%%MatrixMarket matrix array %s general\n%d %d\n", marketField(t.DType()), rows, columns)
	appendValue := valueAppender(t)
	return writeLines(w, header, t.Len(), func(text []byte, lo, hi int) []byte {
		for i := lo; i < hi; i++ {
			text = appendValue(text, i%rows*columns+i/rows)
		}
		return text
	})
}

// writeLines writes a header and n lines, which it formats on all processors.
func writeLines(w io.Writer, header string, n int, appendLines func(text []byte, lo, hi int) []byte) error {
	const grain = 1 << 14
	if _, err := io.WriteString(w, header); err != nil {
		return err
	}
	texts := make([][]byte, runtime.GOMAXPROCS(0))
	for start := 0; start < n; start += len(texts) * grain {
		count := min(len(texts)*grain, n-start)
		parallel.For(count, grain, func(lo, hi int) {
			texts[lo/grain] = appendLines(texts[lo/grain][:0], start+lo, start+hi)
		})
		for _, text := range texts[:(count+grain-1)/grain] {
			if _, err := w.Write(text); err != nil {
				return err
			}
		}
	}
	return nil
}

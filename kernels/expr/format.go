package expr

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// String returns e on one line, in a form that [Parse] reads back as e. Arrays
// that no literal can spell, sparse ones and those on a device, are described
// between angle brackets instead.
func (e Expr) String() string {
	switch {
	case e.Value != nil:
		return "A" + formatIndex(e.Index) + " = " + format(e.Value)
	case len(e.Index) > 0:
		return "A" + formatIndex(e.Index)
	}
	return "A"
}

func (f File) String() string {
	path := f.Path
	if path == "" || strings.TrimFunc(path, inBarePath) != "" {
		path = strconv.Quote(path)
	}
	if f.View == nil {
		return "@" + path
	}
	return "@" + path + formatIndex(f.View)
}

func formatIndex(index []kernels.Index) string {
	if len(index) == 0 {
		return "[()]"
	}
	if slices.ContainsFunc(index, func(item kernels.Index) bool { f, _ := item.(File); return f.crossed }) {
		return "[np.ix_(" + formatCrossed(index) + ")]"
	}
	var items []string
	for _, item := range index {
		items = append(items, format(item))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// formatCrossed returns the arguments of the ix_ that gave an index.
func formatCrossed(index []kernels.Index) string {
	items := make([]string, len(index))
	for k, item := range index {
		switch v := item.(type) {
		case File:
			items[k] = File{Path: v.Path}.String()
		case tensor.Tensor:
			flat, _ := v.Reshape(v.Len())
			items[k] = format(flat)
		}
	}
	return strings.Join(items, ", ")
}

func format(operand any) string {
	switch v := operand.(type) {
	case kernels.Slice:
		if v.Step == 1 {
			return formatBound(v.Start) + ":" + formatBound(v.Stop)
		}
		return formatBound(v.Start) + ":" + formatBound(v.Stop) + ":" + strconv.Itoa(v.Step)
	case tensor.Tensor:
		return formatTensor(v)
	case tensor.Sparse:
		return fmt.Sprintf("<%v %v %v>", v.Format, v.Values.DType(), v.Shape)
	case kernels.Value:
		return fmt.Sprintf("<%s %v %v>", v.Device().Name(), v.DType(), v.Shape())
	}
	return fmt.Sprint(operand)
}

func formatBound(bound int) string {
	if bound == kernels.Open {
		return ""
	}
	return strconv.Itoa(bound)
}

func formatTensor(t tensor.Tensor) string {
	shape := t.Shape()
	if zero := slices.Index(shape, 0); zero >= 0 && zero < len(shape)-1 {
		// Nested lists end at the first empty axis; only axes of extent 1 can follow.
		if slices.ContainsFunc(shape[zero+1:], func(extent int) bool { return extent != 1 }) {
			return fmt.Sprintf("<%v %v>", t.DType(), shape)
		}
		return formatTensor(tensor.New(t.DType(), shape[:zero+1]...)) + "[..." + strings.Repeat(", None", len(shape)-zero-1) + "]"
	}
	items := formatElements(t)
	for axis, extent := range slices.Backward(shape) {
		n, _ := tensor.Count(shape[:axis])
		lists := make([]string, n)
		for k := range lists {
			lists[k] = "[" + strings.Join(items[k*extent:][:extent], ",") + "]"
		}
		items = lists
	}
	return items[0]
}

func formatElements(t tensor.Tensor) (items []string) {
	switch dtype := t.DType(); {
	case dtype == tensor.Bool:
		for _, b := range tensor.Data[bool](t) {
			if b {
				items = append(items, "True")
			} else {
				items = append(items, "False")
			}
		}
	case dtype.IsInteger():
		for _, n := range tensor.Data[int](t.Cast(tensor.Int64)) {
			items = append(items, strconv.Itoa(n))
		}
	default:
		for _, z := range tensor.Data[complex128](t.Cast(tensor.Complex128)) {
			item := formatFloat(real(z))
			if dtype.IsComplex() {
				im := formatFloat(imag(z))
				if im[0] != '-' {
					item += "+"
				}
				item += im + "j"
			}
			items = append(items, item)
		}
	}
	return items
}

// formatFloat writes x so that it cannot be taken for an integer.
func formatFloat(x float64) string {
	text := strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(x, 'g', -1, 64), "+"))
	if x == math.Trunc(x) && !strings.ContainsAny(text, "ei") {
		text += ".0"
	}
	return text
}

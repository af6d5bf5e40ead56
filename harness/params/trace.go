package params

import (
	"fmt"
	"strings"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/expr"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A recorder collects the parameters of a trace, which are counts or text.
type recorder []layout.Field

func (r *recorder) add(name string, value any) {
	if n, ok := value.(int); ok && n >= 0 {
		*r = append(*r, layout.Field{Name: name, Number: &n})
	} else {
		*r = append(*r, layout.Field{Name: name, Text: new(describe(value))})
	}
}

// numbered returns the prefix of the parameters of a list's element, such as "launch 1 ".
func numbered(name string, i int) string { return fmt.Sprintf("%s %d ", name, i+1) }

func describeAll[T any](list []T) string {
	items := make([]string, len(list))
	for i, v := range list {
		items[i] = describe(v)
	}
	return strings.Join(items, ", ")
}

// describe gives an array's type and shape, and anything else in full.
func describe(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case tensor.Tensor:
		if len(v.Shape()) > 0 {
			return fmt.Sprintf("%v%v", v.DType(), v.Shape())
		}
	case tensor.Sparse:
		return fmt.Sprintf("%v %v%v", v.Format, v.Values.DType(), v.Shape)
	case kernels.Slice, kernels.Marker:
		return strings.Trim(expr.Expr{Index: []kernels.Index{v}}.String(), "A[]")
	}
	return fmt.Sprint(value)
}

func (d Dim3) String() string     { return fmt.Sprintf("%dx%dx%d", d.X, d.Y, d.Z) }
func (s Setting) String() string  { return s.Name + "=" + s.Value }
func (a Argument) String() string { return a.Text }

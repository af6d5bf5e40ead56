package suite

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// Expressions are parsed by package expr, and given C's meaning here, since users copy
// them from C: a quotient of integers is an integer. Unlike C, overflow is an error.
//
// A value is an int, a float64, a bool, a string from an axis, a tensor.DType, an *array,
// a tensor.Tensor for a number that was cast, a []any for braces or dim3, or nil for nullptr.

// maxFormula also bounds how deeply an expression nests.
const maxFormula = 4096

var (
	floatSuffix = regexp.MustCompile(`\b(\d+\.\d*|\d+(?:\.\d*)?[eE][-+]?\d+)[fF]\b`)
	braces      = strings.NewReplacer("{", "[", "}", "]")
)

// A scope gives names their values.
type scope func(name string) (any, error)

// list evaluates expressions that are separated by commas. It also returns how each is written.
func (s scope) list(source string) (values []any, written []string, _ error) {
	if len(source) > maxFormula {
		return nil, nil, fmt.Errorf("an expression is over %d characters long", maxFormula)
	}
	tree, err := parser.Parse("[" + braces.Replace(floatSuffix.ReplaceAllString(source, "$1")) + "\n]")
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		return nil, nil, fmt.Errorf("cannot read %q: %s", source, strings.Replace(syntax.Message, `token Bracket("]")`, "end", 1))
	} else if err != nil {
		return nil, nil, err
	}
	all, ok := tree.Node.(*ast.ArrayNode)
	if !ok {
		return nil, nil, fmt.Errorf("cannot read %q: its brackets do not match", source)
	}
	for _, n := range all.Nodes {
		written = append(written, n.String())
	}
	values, err = s.each(all.Nodes)
	return values, written, err
}

// one evaluates a single expression.
func (s scope) one(source string) (any, error) {
	values, _, err := s.list(source)
	if err != nil {
		return nil, err
	} else if len(values) != 1 {
		return nil, fmt.Errorf("%q must be one value", source)
	}
	return values[0], nil
}

func (s scope) each(nodes []ast.Node) (values []any, _ error) {
	for _, n := range nodes {
		value, err := s.eval(n)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func (s scope) eval(n ast.Node) (any, error) {
	switch n := n.(type) {
	case *ast.IntegerNode:
		return n.Value, nil
	case *ast.FloatNode:
		return n.Value, nil
	case *ast.BoolNode:
		return n.Value, nil
	case *ast.StringNode:
		return n.Value, nil
	case *ast.IdentifierNode:
		return s(n.Value)
	case *ast.ArrayNode:
		return s.each(n.Nodes)
	case *ast.BuiltinNode:
		return s.call(n.Name, n.Arguments)
	case *ast.CallNode:
		return s.call(n.Callee.String(), n.Arguments)
	case *ast.ConditionalNode:
		return s.choose(n.Cond, n.Exp1, n.Exp2)
	case *ast.UnaryNode:
		if n.Operator == "-" || n.Operator == "+" {
			return s.eval(&ast.BinaryNode{Operator: n.Operator, Left: &ast.IntegerNode{}, Right: n.Node})
		}
		return s.choose(n.Node, &ast.BoolNode{}, &ast.BoolNode{Value: true})
	case *ast.BinaryNode:
		switch n.Operator {
		case "&&", "and":
			return s.choose(n.Left, n.Right, &ast.BoolNode{})
		case "||", "or":
			return s.choose(n.Left, &ast.BoolNode{Value: true}, n.Right)
		}
		operands, err := s.each([]ast.Node{n.Left, n.Right})
		if err != nil {
			return nil, err
		}
		value, err := operate(n.Operator, untyped(operands[0]), untyped(operands[1]))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", n, err)
		}
		return value, nil
	}
	return nil, fmt.Errorf("%s has no meaning in a suite", n)
}

func (s scope) choose(condition, yes, no ast.Node) (any, error) {
	value, err := s.eval(condition)
	if err != nil {
		return nil, err
	}
	switch untyped(value) {
	case true:
		return s.eval(yes)
	case false:
		return s.eval(no)
	}
	return nil, fmt.Errorf("%s is neither true nor false", condition)
}

// untyped returns a value that can be compared with ==, and a number without its cast.
func untyped(value any) any {
	switch v := value.(type) {
	case []any:
		return &v
	case tensor.Tensor:
		switch {
		case v.DType() == tensor.Bool:
			return tensor.Data[bool](v)[0]
		case v.DType().IsInteger():
			return tensor.Data[int](v.Cast(tensor.Int64))[0]
		case v.DType().IsComplex():
			return &v
		}
		return tensor.Data[float64](v.Cast(tensor.Float64))[0]
	}
	return value
}

func asFloat(value any) (float64, bool) {
	if whole, ok := value.(int); ok {
		return float64(whole), true
	}
	x, ok := value.(float64)
	return x, ok
}

func operate(operator string, a, b any) (any, error) {
	x, aIsNumber := asFloat(a)
	y, bIsNumber := asFloat(b)
	if !aIsNumber || !bIsNumber {
		if operator == "==" || operator == "!=" {
			return (spell(a) == spell(b)) == (operator == "=="), nil
		}
		return nil, fmt.Errorf("%s takes numbers", operator)
	}
	i, aIsWhole := a.(int)
	j, bIsWhole := b.(int)
	order := cmp.Compare(x, y)
	if aIsWhole && bIsWhole {
		order = cmp.Compare(i, j)
	}
	if truth, ok := map[string]bool{"==": order == 0, "!=": order != 0, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0}[operator]; ok {
		return truth, nil
	}
	result, ok := map[string]float64{"+": x + y, "-": x - y, "*": x * y, "/": x / y, "%": math.Mod(x, y), "**": math.Pow(x, y)}[operator]
	switch {
	case !ok:
		return nil, errors.New("the operators are + - * / % ** and those that compare")
	case y == 0 && (operator == "/" || operator == "%"):
		return nil, errors.New("division by zero")
	case math.IsInf(result, 0) || math.IsNaN(result):
		return nil, errors.New("the result is not a finite number")
	case !aIsWhole || !bIsWhole || operator == "**" && j < 0:
		return result, nil
	}
	// A finite result has at most 1,024 bits, so this is quick.
	exact := new(big.Int)
	map[string]func(x, y *big.Int) *big.Int{"+": exact.Add, "-": exact.Sub, "*": exact.Mul, "/": exact.Quo, "%": exact.Rem,
		"**": func(x, y *big.Int) *big.Int { return exact.Exp(x, y, nil) }}[operator](big.NewInt(int64(i)), big.NewInt(int64(j)))
	if !exact.IsInt64() {
		return nil, errors.New("the result overflows 64 bits")
	}
	return int(exact.Int64()), nil
}

// spell writes a value as C++ would.
func spell(value any) string {
	switch v := value.(type) {
	case float64:
		text := strconv.FormatFloat(v, 'g', -1, 64)
		if !strings.ContainsAny(text, ".eIN") {
			text += ".0"
		}
		return text
	case tensor.DType:
		return cppTypes[v]
	case *array:
		return v.name
	case tensor.Tensor:
		if !v.DType().IsComplex() {
			return spell(untyped(v))
		}
	case nil:
		return "nullptr"
	}
	return fmt.Sprint(value)
}

// count returns a value that must be a whole number, and not negative.
func count(value any) (int, error) {
	n, ok := untyped(value).(int)
	if !ok || n < 0 {
		return 0, fmt.Errorf("%s is not a whole number from 0 up", spell(value))
	}
	return n, nil
}

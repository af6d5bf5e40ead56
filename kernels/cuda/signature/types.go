package signature

import (
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// longestName is 64 KiB. A short symbol can stand for a name of any length.
var longestName = demangle.MaxLength(16)

var numbers = map[string]tensor.DType{
	"bool": tensor.Bool, "char": tensor.Int8, "signed char": tensor.Int8, "unsigned char": tensor.Uint8,
	"short": tensor.Int16, "unsigned short": tensor.Uint16, "int": tensor.Int32, "unsigned int": tensor.Uint32,
	"long": tensor.Int64, "unsigned long": tensor.Uint64, "long long": tensor.Int64, "unsigned long long": tensor.Uint64,
	"float": tensor.Float32, "double": tensor.Float64,
}

// Learn takes the types of k's parameters from a mangled name that ends in their list:
// k's own, or that of a template of its type. Any other name tells it nothing.
func (k *Kernel) Learn(mangled string) {
	text, err := demangle.ToString(mangled, longestName)
	if err != nil {
		return
	}
	if types := lastList(text); len(types) == len(k.Params) {
		for i, name := range types {
			k.Params[i].learn(name)
		}
	}
}

// lastList returns the items between the last parentheses of text.
func lastList(text string) (items []string) {
	depth, end := 0, strings.LastIndexByte(text, ')')
	for i := end - 1; i >= 0; i-- {
		switch c := text[i]; {
		case depth == 0 && (c == ',' || c == '('):
			items, end = append(items, strings.TrimSpace(text[i+1:end])), i
			if c == '(' {
				slices.Reverse(items)
				return items
			}
		case c == ')' || c == '>':
			depth++
		case c == '(' || c == '<':
			depth--
		}
	}
	return nil
}

func (p *Param) learn(name string) {
	p.Type = name
	unqualified := func(name string) string {
		for _, qualifier := range []string{" restrict", " volatile", " const", " volatile"} {
			name = strings.TrimSuffix(name, qualifier)
		}
		return name
	}
	name = unqualified(name)
	if target, ok := strings.CutSuffix(name, "*"); ok {
		bare := unqualified(target)
		p.Kinds, p.DType, p.Const = Pointer, numbers[bare], strings.Contains(target[len(bare):], "const")
		if isHalf(bare) {
			p.DType = tensor.Uint16 // their bits
		}
		return
	}
	// Any other name may be a struct, an enum, or an alias that depends on a template's arguments.
	if dtype := numbers[name]; dtype != 0 && dtype.Size() == p.Size {
		p.Kinds, p.DType = Integer, dtype
		if dtype == tensor.Float32 || dtype == tensor.Float64 {
			p.Kinds = Float
		}
	} else if isHalf(name) {
		p.Kinds = Struct
	} else if !strings.Contains(name, "::") {
		p.Kinds &= Integer | Struct
	}
}

func isHalf(name string) bool { return name == "__half" || name == "__nv_bfloat16" }

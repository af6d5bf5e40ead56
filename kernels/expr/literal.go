package expr

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A number is a scalar literal. Bools and integers are held in both fields,
// since a list takes the widest type among its members.
type number struct {
	dtype   tensor.DType // Bool, Int64, Float64 or Complex128
	integer int64
	value   complex128
}

func integer(dtype tensor.DType, n int64) number { return number{dtype, n, complex(float64(n), 0)} }

// number reads True, False, a real or imaginary number, or the sum of those two.
func (p *parser) number() number {
	switch {
	case p.acceptName("True", "True_"):
		return integer(tensor.Bool, 1)
	case p.acceptName("False", "False_"):
		return integer(tensor.Bool, 0)
	}
	first := p.signed()
	if first.dtype == tensor.Complex128 || !p.sees("+") && !p.sees("-") {
		return first
	}
	start := p.at
	second := p.signed()
	if second.dtype != tensor.Complex128 {
		p.failAt(start, "arithmetic is not supported; write the result")
	}
	return number{dtype: tensor.Complex128, value: complex(real(first.value), imag(second.value))}
}

func (p *parser) signed() number {
	start, sign := p.at, ""
	if p.accept("-") {
		sign = "-"
	} else {
		p.accept("+")
	}
	word := p.word()
	lower := strings.ToLower(unqualified(word))
	if word == "" || !strings.ContainsAny(lower[:1], ".0123456789") && !slices.Contains([]string{"nan", "inf", "nanj", "infj"}, lower) {
		p.unexpected("a number, a list or @file")
	}
	p.at += len(word)
	based := len(lower) > 1 && lower[0] == '0' && strings.ContainsAny(lower[1:2], "box")
	if !based && strings.HasSuffix(lower, "e") && (p.sees("+") || p.sees("-")) {
		lower += p.rest()[:1]
		p.at++
		exponent := p.word()
		lower += strings.ToLower(exponent)
		p.at += len(exponent)
	}
	n, err := parseNumber(sign, lower, based)
	if errors.Is(err, strconv.ErrRange) {
		p.failAt(start, "%.40q does not fit 64 bits", p.text[start:p.at])
	} else if err != nil {
		p.failAt(start, "%.40q is not a number", p.text[start:p.at])
	}
	p.skip(0)
	return n
}

// parseNumber converts a lower-case Python literal. Go's differ only in reading
// a leading 0 as octal and in having hexadecimal floats.
func parseNumber(sign, digits string, based bool) (number, error) {
	if whole := strings.Trim(digits, "0123456789_") == ""; whole || based {
		if whole && digits[0] == '0' && strings.Trim(digits, "0_") != "" {
			return number{}, strconv.ErrSyntax
		}
		n, err := strconv.ParseInt(sign+digits, 0, 64)
		return integer(tensor.Int64, n), err
	}
	digits, imaginary := strings.CutSuffix(digits, "j")
	x, err := strconv.ParseFloat(digits, 64)
	if sign == "-" && !math.IsNaN(x) {
		x = -x
	}
	if imaginary {
		return number{dtype: tensor.Complex128, value: complex(0, x)}, err
	}
	return number{dtype: tensor.Float64, value: complex(x, 0)}, err
}

// A literal is a number or a nested list of them, flattened.
type literal struct {
	shape   []int
	numbers []number
}

// stack makes a list of the nodes, which must be literals of one shape.
func (p *parser) stack(nodes []node) literal {
	list := literal{shape: []int{len(nodes)}}
	for k, n := range nodes {
		member := p.literal(n)
		if k == 0 {
			list.shape = append(list.shape, member.shape...)
		} else if !slices.Equal(member.shape, list.shape[1:]) {
			p.failAt(n.at, "ragged list: this item has shape %v and the first has %v", member.shape, list.shape[1:])
		}
		if len(list.shape) > tensor.MaxRank {
			p.failAt(n.at, "an array may have at most %d axes", tensor.MaxRank)
		}
		list.numbers = append(list.numbers, member.numbers...)
	}
	return list
}

// literal returns the array that n spells out.
func (p *parser) literal(n node) literal {
	if members, ok := n.value.(tuple); ok {
		return p.stack(members)
	}
	l, ok := n.value.(literal)
	if !ok {
		p.failAt(n.at, "expected a number or a list")
	}
	return l
}

// tensor returns l with the type that NumPy infers, except that an empty list
// holds integers, so that it can be an index.
func (l literal) tensor() tensor.Tensor {
	dtype := tensor.Bool
	if len(l.numbers) == 0 {
		dtype = tensor.Int64
	}
	for _, n := range l.numbers {
		dtype = max(dtype, n.dtype)
	}
	t := tensor.New(dtype, l.shape...)
	for k, n := range l.numbers {
		switch dtype {
		case tensor.Bool:
			tensor.Data[bool](t)[k] = n.integer != 0
		case tensor.Int64:
			tensor.Data[int64](t)[k] = n.integer
		case tensor.Float64:
			tensor.Data[float64](t)[k] = real(n.value)
		default:
			tensor.Data[complex128](t)[k] = n.value
		}
	}
	return t
}

// positions returns the places of a flat mask's true members, and any other list as it is.
func (l literal) positions() literal {
	if slices.ContainsFunc(l.numbers, func(n number) bool { return n.dtype != tensor.Bool }) {
		return l
	}
	var places []number
	for k, n := range l.numbers {
		if n.integer != 0 {
			places = append(places, integer(tensor.Int64, int64(k)))
		}
	}
	return literal{[]int{len(places)}, places}
}

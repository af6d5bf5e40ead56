package expr

import (
	"fmt"
	"math"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

const (
	maxLength = 1 << 20 // bytes; longer arrays belong in files
	maxDepth  = 2 * tensor.MaxRank
)

// Parse reads an expression. An error in it is a *[SyntaxError].
func Parse(text string) (e Expr, err error) {
	if len(text) > maxLength {
		return Expr{}, fmt.Errorf("the expression has %d bytes and the limit is %d; put long arrays in files, as in A[@rows.npy]", len(text), maxLength)
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *SyntaxError:
			e, err = Expr{}, r
		default:
			panic(r)
		}
	}()
	p := &parser{text: text}
	p.skip(0)
	if !p.acceptName("A") {
		p.unexpected(`"A", the name of the matrix`)
	}
	want := `"[" or the end`
	if p.sees("[") {
		for _, n := range p.subscript() {
			e.Index = append(e.Index, p.index(n))
		}
		want = `"=" or the end`
		if p.accept("=") {
			e.Value, want = p.array(p.operand()), "the end"
		}
	}
	if p.rest() != "" {
		p.unexpected(want)
	}
	return e, nil
}

// A node is a literal, a tuple, a File, a kernels.Marker or a kernels.Slice,
// and the byte at which it starts.
type node struct {
	at    int
	value any
}

// A tuple is a whole index when it stands alone, and a list anywhere else.
type tuple []node

// subscript reads the items between square brackets.
func (p *parser) subscript() (items []node) {
	start := p.at
	comma := p.items("[", "]", func() { items = append(items, p.item()) })
	if len(items) == 0 {
		p.failAt(start, "the index is empty; write [()] for the whole array")
	}
	if all, ok := items[0].value.(tuple); ok && !comma {
		return all
	}
	return items
}

// item reads a slice or an operand.
func (p *parser) item() node {
	start := p.at
	var parts []node
	for len(parts) == 0 || len(parts) < 3 && p.accept(":") {
		if p.sees(":") || len(parts) > 0 && (p.sees(",") || p.sees("]") || p.rest() == "") {
			parts = append(parts, node{p.at, kernels.NewAxis}) // a missing bound is None
		} else {
			parts = append(parts, p.operand())
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	s := kernels.Range(p.bound(parts[0]), p.bound(parts[1]))
	if len(parts) == 3 {
		if step := p.bound(parts[2]); step == 0 {
			p.failAt(parts[2].at, "the step of a slice cannot be zero")
		} else if step != kernels.Open {
			s.Step = step
		}
	}
	return node{start, s}
}

func (p *parser) bound(n node) int {
	if marker, ok := n.value.(kernels.Marker); ok && marker == kernels.NewAxis {
		return kernels.Open
	}
	l, ok := n.value.(literal)
	if !ok || len(l.shape) > 0 || l.numbers[0].dtype != tensor.Int64 {
		p.failAt(n.at, "the parts of a slice must be integers or None")
	}
	// The least integer stands for Open, and the next is as far beyond every axis.
	return max(int(l.numbers[0].integer), -math.MaxInt)
}

func (p *parser) operand() node {
	n := node{at: p.at}
	switch {
	case p.accept("..."), p.acceptName("Ellipsis"):
		return node{n.at, kernels.Ellipsis}
	case p.acceptName("None", "newaxis"):
		return node{n.at, kernels.NewAxis}
	case p.acceptName("ix_"):
		return node{n.at, p.crossed()}
	case p.accept("@"):
		n.value = File{Path: p.path()}
	case p.acceptName("array", "asarray"):
		arguments, _ := p.operands("(", ")")
		if len(arguments) != 1 {
			p.failAt(n.at, "array takes one list")
		}
		n.value = p.literal(arguments[0])
	case p.sees("["):
		members, _ := p.operands("[", "]")
		n.value = p.stack(members)
	case p.sees("("):
		members, comma := p.operands("(", ")")
		if len(members) == 1 && !comma {
			return members[0]
		}
		return node{n.at, tuple(members)}
	default:
		return node{n.at, literal{numbers: []number{p.number()}}}
	}
	if start := p.at; p.sees("[") {
		var view []kernels.Index
		for _, item := range p.subscript() {
			if !isViewItem(item.value) {
				p.failAt(item.at, `only ":", "None" and "..." can be applied to an operand`)
			}
			view = append(view, item.value)
		}
		n = p.viewed(node{start, n.value}, view)
	}
	return n
}

func (p *parser) operands(opening, closing string) (members []node, comma bool) {
	comma = p.items(opening, closing, func() { members = append(members, p.operand()) })
	return members, comma
}

// crossed reads the arguments of ix_, and lays each along an axis of its own.
func (p *parser) crossed() tuple {
	lists, _ := p.operands("(", ")")
	for axis, n := range lists {
		if len(lists) > tensor.MaxRank {
			p.failAt(n.at, "ix_ takes at most %d lists", tensor.MaxRank)
		}
		if file, isFile := n.value.(File); isFile && file.View != nil || !isFile && len(p.literal(n).shape) != 1 {
			p.failAt(n.at, "ix_ takes flat lists")
		}
		view := slices.Repeat([]kernels.Index{kernels.NewAxis}, len(lists))
		view[axis] = kernels.All
		switch v := n.value.(type) {
		case literal:
			n.value = v.positions()
		case File:
			n.value = File{Path: v.Path, crossed: true}
		}
		lists[axis] = p.viewed(n, view)
	}
	return lists
}

func (p *parser) viewed(n node, view []kernels.Index) node {
	if file, ok := n.value.(File); ok {
		return node{n.at, File{file.Path, view, file.crossed}}
	}
	l := p.literal(n)
	shape, err := viewShape(l.shape, view)
	if err != nil {
		p.failAt(n.at, "%v", err)
	}
	return node{n.at, literal{shape, l.numbers}}
}

// array returns n as a File or a tensor.Tensor.
func (p *parser) array(n node) any {
	if file, ok := n.value.(File); ok {
		return file
	}
	return p.literal(n).tensor()
}

func (p *parser) index(n node) kernels.Index {
	switch n.value.(type) {
	case kernels.Marker, kernels.Slice, File:
		return n.value
	}
	t := p.literal(n).tensor()
	switch scalar := len(t.Shape()) == 0; {
	case t.DType() == tensor.Int64 && scalar:
		return tensor.Data[int](t)[0]
	case t.DType() == tensor.Bool && scalar:
		p.failAt(n.at, "a lone bool is ambiguous; use an integer or a mask")
	case t.DType() != tensor.Int64 && t.DType() != tensor.Bool:
		p.failAt(n.at, "an index must hold integers or bools, not %v", t.DType())
	}
	return t
}

package conformance

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/expr"
	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

func floats(shape []int, values []float64, coords ...[]int) tensor.Sparse {
	return triplets(shape, coords, tensor.Of(values))
}

func filled(a tensor.Sparse, fill float64) tensor.Sparse {
	a.Fill = tensor.Scalar(fill)
	return a
}

// The arrays of the fixed cases, by the names that they have there.
var named = map[string]tensor.Sparse{
	// [[1,0,2,0], [0,0,3,0], [4,5,0,6]]
	"A":   floats([]int{3, 4}, []float64{1, 2, 3, 4, 5, 6}, []int{0, 0, 1, 2, 2, 2}, []int{0, 2, 2, 0, 1, 3}),
	"A>0": triplets([]int{3, 4}, [][]int{{0, 0, 1, 2, 2, 2}, {0, 2, 2, 0, 1, 3}}, tensor.Of(slices.Repeat([]bool{true}, 6))),
	// [[2,0,5,0]], unsorted and with a duplicate
	"U":     floats([]int{1, 4}, []float64{1, 2, 4}, []int{0, 0, 0}, []int{2, 0, 2}),
	"E":     floats([]int{0, 4}, nil, nil, nil),
	"X":     filled(floats([]int{2, 3, 2}, []float64{1, 2, 3}, []int{0, 1, 1}, []int{1, 0, 2}, []int{0, 1, 1}), 7),
	"half":  filled(floats([]int{2, 2}, []float64{1}, []int{0}, []int{1}), 0.5),
	"nan":   filled(floats([]int{2, 2}, []float64{1}, []int{0}, []int{1}), math.NaN()),
	"wide":  floats([]int{1, 1<<31 + 2}, []float64{5}, []int{0}, []int{1<<31 + 1}),
	"vast":  filled(floats([]int{1 << 40, 1 << 40, 1 << 40}, []float64{1, 2}, []int{1 << 39, 0}, []int{7, 0}, []int{1<<40 - 1, 0}), 7),
	"seven": floats([]int{1, 1}, []float64{7}, []int{0}, []int{0}),
	"empty": floats([]int{2, 2}, nil, nil, nil),
	"twice": floats([]int{2, 2}, []float64{1, 2}, []int{0, 0}, []int{1, 1}),
}

const (
	badIndex = "bad index"
	badValue = "bad value"
	dense    = -1 // in place of a count of entries
)

// An answer is what SciPy's sparse arrays give, or NumPy where they differ.
type answer struct {
	array, expression string
	want              any // a literal, badIndex, badValue, or the shape of a result without cells
	stored            int
}

var answers = []answer{
	// Ids are checked at their full width, and never wrapped.
	{"A", "A[[3],:]", badIndex, 0},
	{"A", "A[:,[-5]]", badIndex, 0},
	{"A", "A[[3],[0]] = 9", badIndex, 0},
	{"A", "A[[4294967297],:]", badIndex, 0},
	{"A", "A[[0],[4]]", badIndex, 0},
	{"A", "A[[5],0:0]", badIndex, 0},
	{"A", "A[3,0]", badIndex, 0},
	{"E", "A[[0],:]", badIndex, 0},
	{"A", "A[[-3],[-1]]", "[0]", dense},

	// Masks fit their axes exactly.
	{"A", "A[[True,False]]", badIndex, 0},
	{"A", "A[[True,False,False,True]]", badIndex, 0},
	{"A", "A[[[True,False],[False,True]]]", badIndex, 0},
	{"A", "A[[True,2]]", "[[0,0,3,0],[4,5,0,6]]", 4},
	{"A", "A[@A>0]", "[1,2,3,4,5,6]", dense},

	// Shapes are NumPy's.
	{"A", "A[...,...]", badIndex, 0},
	{"A", "A[0,...,...]", badIndex, 0},
	{"A", "A[0,0,0]", badIndex, 0},
	{"A", "A[[0,1],[0,1,2]]", badIndex, 0},
	{"A", "A[()]", "[[1,0,2,0],[0,0,3,0],[4,5,0,6]]", 6},
	{"A", "A[None,1]", "[[0,0,3,0]]", 1},
	{"A", "A[1,:]", "[0,0,3,0]", 1},
	{"A", "A[1,[[0,2],[2,3]]]", "[[0,3],[3,0]]", dense},
	{"A", "A[[0,2],[0,3]]", "[1,6]", dense},
	{"A", "A[[[0],[2]],[0,3]]", "[[1,0],[4,6]]", 3},
	{"A", "A[[],[]]", []int{0}, dense},
	{"A", "A[:,[3,0,0]]", "[[0,1,1],[0,0,0],[6,4,4]]", 5},
	{"X", "A[[]]", []int{0, 3, 2}, 0},
	{"X", "A[[1,0],:,[1,0]]", "[[2,7,3],[7,1,7]]", 3},
	{"X", "A[:,[1,0,2],...,[0,1,1]]", "[[1,7],[7,2],[7,3]]", 3},

	// Slices are clipped, and may run backwards.
	{"A", "A[[2,0],::2]", "[[4,0],[1,2]]", 3},
	{"A", "A[[2,0],::-1]", "[[6,0,5,4],[0,2,0,1]]", 5},
	{"A", "A[2:1,:]", []int{0, 4}, 0},
	{"A", "A[5:9,:]", []int{0, 4}, 0},
	{"A", "A[:,3:1]", []int{3, 0}, 0},
	{"A", "A[2,::-1]", "[6,0,5,4]", 3},
	{"A", "A[2,3:0:-2]", "[6,5]", 2},
	{"A", "A[2,-9::-1]", []int{0}, 0},

	// Values, fills and ids keep their types.
	{"half", "A[[0,1],[1,1]]", "[1,0.5]", dense},
	{"nan", "A[[0,1],[1,1]]", "[1,nan]", dense},
	{"A>0", "A[0,2]", "True", dense},
	{"wide", "A[0,-1]", "5", dense},
	{"wide", "A[[0],[-1]]", "[5]", dense},
	{"wide", "A[:,2147483648:]", "[[0,5]]", 1},
	{"vast", "A[[549755813888,0,1],[7,0,1],[-1,0,1]]", "[1,2,7]", dense},
	{"vast", "A[::549755813888,7,-2:]", "[[7,7],[7,1]]", 1},

	// Duplicates add up when read, stay in slices, and are merged by a write.
	{"U", "A[0,2]", "5", dense},
	{"U", "A[:,1:3]", "[[0,5]]", 2},
	{"U", "A[0,2] = 9", "[[2,0,9,0]]", 2},
	{"U", "A[0,1] = 9", "[[2,9,5,0]]", 3},

	// The last write wins, and a dense zero is stored.
	{"A", "A[:,0] = [7,8,9]", "[[7,0,2,0],[8,0,3,0],[9,5,0,6]]", 7},
	{"A", "A[:,0] = [[7],[8],[9]]", "[[7,0,2,0],[8,0,3,0],[9,5,0,6]]", 7},
	{"A", "A[[0,0,1,1],[0,0,1,1]] = [7,8,9,10]", "[[8,0,2,0],[0,10,3,0],[4,5,0,6]]", 7},
	{"A", "A[[1,-2],[1,-3]] = [7,8]", "[[1,0,2,0],[0,8,3,0],[4,5,0,6]]", 7},
	{"A", "A[0,1] = 0", "[[1,0,2,0],[0,0,3,0],[4,5,0,6]]", 7},
	{"A", "A[0:2,0:2] = 0", "[[0,0,2,0],[0,0,3,0],[4,5,0,6]]", 9},
	{"A", "A[:,0] = [7,8]", badValue, 0},
	{"A", "A[0,:] = @twice", badValue, 0},

	// A sparse value clears the cells in which it has no entry.
	{"A", "A[0,0] = @seven", "[[7,0,2,0],[0,0,3,0],[4,5,0,6]]", 6},
	{"A", "A[0:2,0:2] = @empty", "[[0,0,2,0],[0,0,3,0],[4,5,0,6]]", 6},
	{"A", "A[0:2,0:2] = @twice", "[[0,3,2,0],[0,0,3,0],[4,5,0,6]]", 7},
	{"A", "A[[0,0],0:2] = @twice", "[[0,0,2,0],[0,0,3,0],[4,5,0,6]]", 6},
}

func parse(text string) expr.Expr {
	return must(must(expr.Parse(text)).Load(func(name string) (any, error) { return named[name], nil }))
}

// trials returns the case for each format that can hold its array.
func (c answer) trials() (trials []trial) {
	a, e := named[c.array], parse(c.expression)
	for _, format := range []tensor.Format{tensor.CSR, tensor.CSC, tensor.COO} {
		t := trial{a: a, Expr: e, onDevice: format == tensor.CSC}
		if format == tensor.COO && e.Value != nil || format != tensor.COO && a.HasFill() || format == tensor.CSC && a.Shape[1] > maxTable {
			continue
		}
		if t.a = grouped(a, format); tensor.IndexType(a.Shape...) == tensor.Int32 {
			t.a = narrowed(t.a)
		}
		trials = append(trials, t)
	}
	return trials
}

// verify requires an outcome to be the answer.
func (c answer) verify(got any, err error) {
	dtype := named[c.array].Values.DType()
	var want tensor.Tensor
	if shape, ok := c.want.([]int); ok {
		want = tensor.New(dtype, shape...)
	} else if c.want == badIndex || c.want == badValue {
		require(err != nil && errors.Is(err, kernels.ErrIndex) == (c.want == badIndex), "the error is %v, want a %s", err, c.want)
		return
	} else {
		want = parse(fmt.Sprint("A[()] = ", c.want)).Value.(tensor.Tensor).Cast(dtype)
	}
	agree("the known answer", must(got, err), want)
	stored := dense
	if a, ok := got.(tensor.Sparse); ok {
		stored = a.Stored()
		agree("the fill", plain.Triplets(a).Fill, plain.Triplets(named[c.array]).Fill)
	}
	require(stored == c.stored, "%d entries are stored, want %d", stored, c.stored)
}

func (s *suite) known() {
	for _, c := range answers {
		for _, t := range c.trials() {
			s.try(c.array, func() { c.verify(s.check(t)) })
		}
	}
	// SciPy takes these for integers. NumPy refuses them or means something else.
	for _, index := range [][]kernels.Index{{[]float64{1.7}, kernels.All}, {1.0, 2}, {true}} {
		s.try("floats and lone bools", func() {
			_, err := s.check(trial{a: grouped(named["A"], tensor.CSR), Expr: get(index...)})
			require(errors.Is(err, kernels.ErrIndex), "the error is %v", err)
		})
	}
	s.try("kinds of result", s.kinds)
}

func (s *suite) kinds() {
	a := s.upload(grouped(named["A"], tensor.CSR))
	for kind, expressions := range map[string][]string{
		"*kernels.Matrix": {"A", "A[1:2]", "A[None,1]", "A[:,1,None]", "A[[0,1]]", "A[[[0],[1]],[2]]", "A[[[0]],[2]]"},
		"*kernels.COO":    {"A[1]", "A[:,1]", "A[None]", "A[[[0,1],[1,2]]]", "A[[0,1],[[2],[3]]]"},
		"*kernels.Dense":  {"A[1,2]", "A[1,[2]]", "A[[0],[2]]", "A[None,1,2]"},
	} {
		for _, text := range expressions {
			got := fmt.Sprintf("%T", hold(s, must(parse(text).Eval(a))))
			require(got == kind, "%s is a %s, want a %s", text, got, kind)
		}
	}
}

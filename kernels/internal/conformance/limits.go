package conformance

import (
	"errors"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/expr"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

func (s *suite) ownership() {
	host := narrowed(grouped(named["A"], tensor.CSR))
	for _, text := range []string{"A", "A[0:2]", "A[:,:]"} {
		s.try(text+" is a copy", func() {
			a := s.upload(host)
			b := hold(s, must(parse(text).Eval(a)))
			must(parse("A[0,0] = 9").Eval(b))
			same(a, host)
		})
	}
	s.try("a matrix is assigned to itself", func() {
		a := s.upload(host)
		t := trial{a: host, Expr: expr.Expr{Index: []kernels.Index{kernels.All.By(-1)}, Value: host}}
		same(must(expr.Expr{Index: t.Index, Value: a}.Eval(a)), must(t.answer()))
	})
	s.try("a freed operand is refused", func() {
		a, ids := s.upload(host), must(s.dev.Dense([]int{0}))
		ids.Free()
		_, err := get(ids).Eval(a)
		require(err != nil, "a freed index was used")
		a.Free()
		_, err = get().Eval(a)
		require(err != nil, "a freed matrix was used")
	})
}

// fullRow returns a 1 x n matrix of true with 32-bit indices.
func (s *suite) fullRow(n int) *kernels.Matrix {
	row := triplets([]int{1, n}, [][]int{make([]int, n), sequence(n)}, tensor.Of(slices.Repeat([]bool{true}, n)))
	return s.upload(narrowed(grouped(row, tensor.CSR))).(*kernels.Matrix)
}

func refused(_ kernels.Value, err error) {
	_, ok := errors.AsType[*kernels.MemoryError](err)
	require(ok, "the error is %v, want a MemoryError", err)
}

func (s *suite) limits() {
	// 2^38 entries are 0 in 32 bits, and 2.5 TB.
	s.try("a gather that no machine can hold", func() {
		refused(s.fullRow(1 << 19).Get(make([]int32, 1<<19)))
	})
	s.try("a dense array that no machine can hold", func() {
		refused(s.upload(named["vast"]).ToDense())
	})
	s.try("an assignment that no machine can hold", func() {
		host := grouped(floats([]int{2, 1 << 50}, []float64{1}, []int{1}, []int{3}), tensor.CSR)
		a := s.upload(host)
		refused(parse("A[:,:] = 1").Eval(a))
		same(a, host)
	})
	for _, format := range []tensor.Format{tensor.CSR, tensor.CSC} {
		s.try("a sparse value is never made dense", func() {
			shape, old, fresh := []int{2, 1 << 50}, [][]int{{1}, {3}}, [][]int{{0}, {1 << 49}}
			if format == tensor.CSC {
				slices.Reverse(shape)
				slices.Reverse(old)
				slices.Reverse(fresh)
			}
			for _, all := range []kernels.Slice{kernels.All, kernels.All.By(-1)} {
				e := expr.Expr{Index: []kernels.Index{all, all}, Value: floats(shape, []float64{2}, fresh...)}
				must(s.check(trial{a: grouped(floats(shape, []float64{1}, old...), format), Expr: e}))
			}
		})
	}
	if s.options.Widen {
		s.try("a gather of 2^32 entries", s.widen)
	}
}

func (s *suite) widen() {
	const n = 1 << 16
	result, err := s.fullRow(n).Get(make([]int32, n))
	if _, full := errors.AsType[*kernels.MemoryError](err); full {
		s.t.Logf("the gather of 2^32 entries was refused: %v", err)
		return
	}
	wide := hold(s, must(result, err)).(*kernels.Matrix)
	require(wide.Stored() == n*n && wide.IndexType() == tensor.Int64, "%d entries with %v indices", wide.Stored(), wide.IndexType())
	want := download(s.fullRow(n))
	for _, row := range []int{0, n/2 - 1, n / 2, n - 1} {
		same(hold(s, must(wide.Row(row))), want)
	}
}

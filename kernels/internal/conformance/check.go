package conformance

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/expr"
	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A trial is an expression and the array that it is applied to.
type trial struct {
	a tensor.Sparse
	expr.Expr
	onDevice bool // the expression's arrays are moved to the device first
}

func (t trial) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "\nA is %s", describe(t.a))
	if t.Index != nil || t.Value != nil {
		fmt.Fprintf(&b, "\n%.2000s\nwith its arrays on the device: %v", t.Expr, t.onDevice)
	}
	for _, operand := range t.operands() {
		if sparse, ok := operand.(tensor.Sparse); ok {
			fmt.Fprintf(&b, "\nand %s", describe(sparse))
		}
	}
	return b.String()
}

func describe(a tensor.Sparse) string {
	return fmt.Sprintf("%v %v, offsets %v, coords %v, values %v, fill %v", a.Format, a.Shape, a.Offsets, a.Coords, a.Values, a.Fill)
}

func (t trial) operands() []any { return append(slices.Clip(t.Index), t.Value) }

// answer returns what package plain makes of t.
func (t trial) answer() (any, error) {
	if t.Value != nil {
		return plain.Set(t.a, t.Value, t.Index...)
	}
	return plain.Get(t.a, t.Index...)
}

// maxTable is the longest axis for which a dense id map is forced.
const maxTable = 1 << 26

// check holds the device to package plain's answer or error, which it returns.
func (s *suite) check(t trial) (any, error) {
	s.about = t
	given := fingerprint(append(t.operands(), t.a)...)
	want, wantErr := t.answer()
	require(!errors.Is(wantErr, plain.ErrTooLarge), "%v", wantErr)
	name := s.name
	for _, mode := range []kernels.IDMap{kernels.AutoMap, kernels.SparseMap, kernels.DenseMap} {
		if mode == kernels.DenseMap && slices.Max(t.a.Shape) > maxTable {
			break
		}
		s.name = fmt.Sprintf("%s, %v id map", name, mode)
		s.dev.SetIDMap(mode)
		built := s.dev.MapsBuilt()
		s.checkOnce(t, want, wantErr)
		if s.dev.MapsBuilt() == built {
			break
		}
	}
	s.name = name
	require(fingerprint(append(t.operands(), t.a)...) == given, "an operand on the host was changed")
	return want, wantErr
}

func (s *suite) checkOnce(t trial, want any, wantErr error) {
	a, e := s.upload(t.a), t.Expr
	defer a.Free()
	if t.onDevice {
		e = hold(s, must(e.To(s.dev, a.DType())))
	}
	operands := trial{Expr: e}.operands()
	if t.Value == nil || wantErr != nil {
		operands = append(operands, a)
	}
	before, index := fingerprint(operands...), indexType(a)
	keepsOrder := a.(sparse).Canonical() && !slices.ContainsFunc(t.Index, func(item any) bool {
		s, isSlice := item.(kernels.Slice)
		return !isSlice || s.Step < 0
	})

	got, err := e.Eval(a)
	if err == nil {
		defer got.Free()
	}
	require(fingerprint(operands...) == before, "an operand was changed")
	if wantErr != nil {
		require(err != nil && errors.Is(err, kernels.ErrIndex) == errors.Is(wantErr, kernels.ErrIndex),
			"the error is %v, want one like: %v", err, wantErr)
		return
	}
	require(err == nil, "%v", err)
	if t.Value == nil {
		a.Free() // the result must not depend on it
	}
	same(got, want)
	require(indexType(got) == 0 || indexType(got) == index, "the index type is %v, want %v", indexType(got), index)
	require(!keepsOrder || got.(sparse).Canonical(), "slices of a canonical array are not marked canonical")
	if matrix, ok := got.(*kernels.Matrix); ok {
		require(matrix.Format() == t.a.Format, "the format is %v, want %v", matrix.Format(), t.a.Format)
		require(t.Value == nil || matrix.Canonical(), "the matrix is not canonical after an assignment")
	}
}

func (s *suite) upload(a tensor.Sparse) kernels.Value {
	if a.Format == tensor.COO {
		return hold(s, must(s.dev.COO(a)))
	}
	return hold(s, must(s.dev.Matrix(a)))
}

// sparse is what *kernels.Matrix and *kernels.COO have in common.
type sparse interface {
	kernels.Value
	Host() (tensor.Sparse, error)
	Canonical() bool
	IndexType() tensor.DType
	ToCSR() (*kernels.Matrix, error)
	ToCSC() (*kernels.Matrix, error)
}

// indexType returns zero for a dense value.
func indexType(v kernels.Value) tensor.DType {
	if v, ok := v.(sparse); ok {
		return v.IndexType()
	}
	return 0
}

// download returns v on the host, having checked that it is what it claims to be.
func download(v kernels.Value) any {
	if dense, ok := v.(*kernels.Dense); ok {
		return must(dense.Host())
	}
	host := must(v.(sparse).Host())
	canonical := must(host.Check())
	require(canonical || !v.(sparse).Canonical(), "marked canonical and is not: %s", describe(host))
	require(v.Stored() == host.Stored(), "Stored returns %d for %d entries", v.Stored(), host.Stored())
	return host
}

// same requires got to be the host value want, and dense only if that is.
func same(got kernels.Value, want any) {
	_, gotDense := got.(*kernels.Dense)
	_, wantDense := want.(tensor.Tensor)
	require(gotDense == wantDense, "the result is a %T where a %T is wanted", got, want)
	agree("the result", download(got), want)
}

func agree(what string, got, want any) {
	err := plain.Diff(got, want)
	require(err == nil, "%s: %v", what, err)
}

// fingerprint hashes the exact contents of arrays on the host or a device.
func fingerprint(operands ...any) uint64 {
	hash := xxh3.New()
	for _, operand := range operands {
		if v, ok := operand.(kernels.Value); ok {
			operand = download(v)
		}
		var parts []tensor.Tensor
		switch v := operand.(type) {
		case tensor.Tensor:
			parts = append(parts, v)
		case tensor.Sparse:
			parts = append([]tensor.Tensor{v.Offsets, v.Values, v.Fill}, v.Coords...)
		}
		for _, part := range parts {
			must(hash.Write(part.Bytes()))
		}
	}
	return hash.Sum64()
}

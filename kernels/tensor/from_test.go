package tensor

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

// outcome returns the error's text, or else the tensor's.
func outcome(t Tensor, err error) string {
	if err != nil {
		return err.Error()
	}
	return t.String()
}

func TestFrom(t *testing.T) {
	type id uint16
	type endless []endless
	cycle := []any{nil}
	cycle[0] = cycle
	lateCycle := []any{[]int{1, 2}, nil}
	lateCycle[1] = lateCycle
	var huge any = []int{1, 2, 3}
	for range 31 {
		huge = []any{huge, huge, huge}
	}
	for i, test := range []struct {
		v    any
		want string
	}{
		{3, "int64(3)"},
		{id(3), "uint16(3)"},
		{1 + 2i, "complex128(1+2i)"},
		{[]id{1, 2}, "uint16[1 2]"},
		{[2][2]float32{{1, 2}, {3, 4}}, "float32[[1 2] [3 4]]"},
		{[]any{true, false}, "bool[true false]"},
		{[]any{true, 2}, "int64[1 2]"},
		{[]any{[]int{1, 2}, []any{true, 0.5}}, "float64[[1 2] [1 0.5]]"},
		{[]any{float32(1), 2i}, "complex128[(1+0i) (0+2i)]"},
		{[]any{int8(-1), uint8(255)}, "int16[-1 255]"},
		{[]Tensor{Of([]int32{1}), Of([]float32{2})}, "float64[[1] [2]]"},
		{[]any{}, "float64[] of shape [0]"},
		{[]int32(nil), "int32[] of shape [0]"},
		{[]any{[]any{}, []int{}}, "int64[] of shape [2 0]"},
		{[][3]bool{}, "bool[] of shape [0 3]"},
		{make([]int8, 1000), "int8[0 0 0 ... 0 0 0] of shape [1000]"},
		{[][][]int{{{1}, {2}}, {{3}, {4, 5}}}, "ragged input: the element at [1][1] has shape [2], not [1]"},
		{[][]any{{1}, {}}, "ragged input: the element at [1] has length 0, not 1"},
		{[]any{1, []any{2}}, "ragged input: the element at [1] is a list, not a scalar"},
		{[]any{[]int{1}, 2}, "ragged input: the element at [1] has shape [], not [1]"},
		{nil, "the value is nil"},
		{Tensor{}, "the tensor is absent"},
		{[]any{1, "2"}, "the element at [1] has type string"},
		{[]string{}, "elements of type string"},
		{new(int), "the value has type *int"},
		{cycle, "slices are nested more than 32 deep"},
		{endless{}, "slices are nested more than 32 deep"},
		{lateCycle, "ragged input: the element at [1][0]"},
		{huge, "shape [3 3 3"},
	} {
		if got := outcome(From(test.v)); !strings.HasPrefix(got, test.want) {
			t.Errorf("case %d: got %s, want %s", i, got, test.want)
		}
	}
}

func TestFromSharesFlatSlices(t *testing.T) {
	flat := []float32{1, 2}
	got, _ := From(flat)
	if &Data[float32](got)[0] != &flat[0] {
		t.Error("the slice was copied")
	}
}

func TestNestedUndoesFrom(t *testing.T) {
	for _, v := range []any{true, 2.5, []int64{}, [][]uint8{{}, {}}, [][]int32{}, [][][]complex64{{{1, 2}}, {{3i, 4}}}} {
		got, err := From(v)
		if err != nil || !reflect.DeepEqual(got.Nested(), v) {
			t.Errorf("%#v came back as %#v, %v", v, got.Nested(), err)
		}
	}
}

func TestStringStaysShort(t *testing.T) {
	if text := New(Bool, slices.Repeat([]int{2}, 20)...).String(); len(text) > 4000 {
		t.Errorf("%d bytes", len(text))
	}
}

// The table is numpy.promote_types for the types in the order of their DTypes.
func TestPromote(t *testing.T) {
	for a, row := range strings.Fields(`
		?bhilBHILfdFD bbhilhildfdFD hhhilhildfdFD iiiiliildddDD lllllllldddDD BhhilBHILfdFD HiiilHHILfdFD
		IllllIIILddDD LddddLLLLddDD fffddffddfdFD dddddddddddDD FFFDDFFDDFDFD DDDDDDDDDDDDD`) {
		for b, letter := range row {
			got := promote(DType(a+1), DType(b+1))
			if want := DType(strings.IndexRune("?bhilBHILfdFD", letter) + 1); got != want {
				t.Errorf("%v with %v is %v, want %v", DType(a+1), DType(b+1), got, want)
			}
		}
	}
}

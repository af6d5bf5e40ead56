package tensor

import (
	"reflect"
	"testing"
)

func TestView(t *testing.T) {
	data := Of([]int32{1, 2, 3, 4, 5}).Bytes()
	v, err := View(Int32, data, 2, 2)
	data[0] = 9
	if err != nil || !reflect.DeepEqual(Data[int32](v), []int32{9, 2, 3, 4}) {
		t.Errorf("got %v, %v", v, err)
	}
	for _, shape := range [][]int{{6}, {-1}, {1 << 62}, make([]int, MaxRank+1)} {
		if _, err := View(Int32, data, shape...); err == nil {
			t.Errorf("the shape %v was accepted", shape)
		}
	}
	if _, err := View(Int32, data[1:], 1); err == nil {
		t.Error("unaligned bytes were accepted")
	}
}

func TestCoordinatesOfEverySpan(t *testing.T) {
	lines, others := []int64{1, 1, 4, 5}, []int64{0, 2, 1, 1}
	for format, want := range map[Format][][]int64{CSR: {lines, others}, CSC: {others, lines}} {
		s := Sparse{Format: format, Offsets: Of([]int32{0, 0, 2, 2, 2, 3, 4, 4}), Coords: []Tensor{Of(others).Cast(Int32)}}
		for hi := range len(lines) + 1 {
			for lo := range hi + 1 {
				if got := s.Coordinates(lo, hi); !reflect.DeepEqual(got, [][]int64{want[0][lo:hi], want[1][lo:hi]}) {
					t.Errorf("%v from %d to %d: got %v", format, lo, hi, got)
				}
			}
		}
	}
}

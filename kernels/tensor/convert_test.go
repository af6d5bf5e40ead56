package tensor

import (
	"math"
	"math/big"
	"reflect"
	"testing"
)

func TestConvert(t *testing.T) {
	long := make([]int64, 3*grain)
	long[grain+1], long[2*grain] = -1, -2
	for _, test := range []struct {
		v    any
		to   DType
		want string
	}{
		{[]float64{1.9, -1.9, -0.5}, Int8, "int8[1 -1 0]"},
		{[]float32{-0.5, 255.5}, Uint8, "uint8[0 255]"},
		{[]float64{0, math.Copysign(0, -1), 0.1, math.NaN()}, Bool, "bool[false false true true]"},
		{[]complex64{0, 1i}, Bool, "bool[false true]"},
		{[]complex128{2.5}, Float32, "float32[2.5]"},
		{[]complex128{1 + 2i}, Complex64, "complex64[(1+2i)]"},
		{[]bool{true, false}, Complex64, "complex64[(1+0i) (0+0i)]"},
		{-0x1p63, Int64, "int64(-9223372036854775808)"},
		{1e300, Float32, "float32(+Inf)"},
		{0x1p63, Int64, "int64 cannot hold 9.223372036854776e+18"},
		{0x1p64, Uint64, "uint64 cannot hold 1.8446744073709552e+19"},
		{math.NaN(), Int32, "int32 cannot hold NaN"},
		{complex(1e10, 0), Int32, "int32 cannot hold (1e+10+0i)"},
		{[][]complex64{{1, 2}, {3i, 4}}, Float64, "float64 cannot hold (0+3i), the element at [1][0]"},
		{long, Uint64, "uint64 cannot hold -1, the element at [65537]"},
	} {
		from, _ := From(test.v)
		if got := outcome(from.Convert(test.to)); got != test.want {
			t.Errorf("%v to %v: got %s, want %s", from, test.to, got, test.want)
		}
	}
}

// Between integers, Convert must succeed just where Cast keeps the value.
func TestConvertAtIntegerLimits(t *testing.T) {
	exact := func(t Tensor) *big.Int {
		v := reflect.ValueOf(t.Nested())
		if v.CanInt() {
			return big.NewInt(v.Int())
		}
		return new(big.Int).SetUint64(v.Uint())
	}
	for bit := range 64 {
		for _, pattern := range []uint64{1<<bit - 1, 1 << bit, -(1 << bit), -(1 << bit) - 1} {
			for from := Int8; from <= Uint64; from++ {
				v := Scalar(pattern).Cast(from)
				for to := Int8; to <= Uint64; to++ {
					if _, err := v.Convert(to); (err == nil) != (exact(v).Cmp(exact(v.Cast(to))) == 0) {
						t.Errorf("%v to %v: %v", v, to, err)
					}
				}
			}
		}
	}
}

func TestCastBetweenAllTypes(t *testing.T) {
	want := make([]int32, 2*grain+5)
	for i := range want {
		want[i] = int32(i % 101)
	}
	for a := Int8; a <= Complex128; a++ {
		from := Of(want).Cast(a)
		if &from.Cast(a).Bytes()[0] != &from.Bytes()[0] {
			t.Errorf("a cast from %v to itself copies", a)
		}
		for b := Int8; b <= Complex128; b++ {
			if got := from.Cast(b); got.DType() != b || !reflect.DeepEqual(got.Cast(Int32), Of(want)) {
				t.Errorf("%v to %v gives %v", a, b, got)
			}
		}
	}
}

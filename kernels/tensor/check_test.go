package tensor

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestCheckRefuses(t *testing.T) {
	for want, spoil := range map[string]func(*Sparse){
		"unknown sparse format 9":                          func(s *Sparse) { s.Format = 9 },
		"csr needs 2 axes, not 1":                          func(s *Sparse) { s.Shape = []int{2} },
		"1 to 32 axes, not 0":                              func(s *Sparse) { *s = Sparse{} },
		"negative extent":                                  func(s *Sparse) { s.Shape[1] = -3 },
		"values are absent":                                func(s *Sparse) { s.Values = Tensor{} },
		"values have rank 2":                               func(s *Sparse) { s.Values = New(Bool, 3, 1) },
		"needs 1 arrays of coordinates, not 0":             func(s *Sparse) { s.Coords = nil },
		"coordinates are float32":                          func(s *Sparse) { s.Coords[0] = New(Float32, 3) },
		"2 coordinates for 3 values":                       func(s *Sparse) { s.Coords[0] = New(Int8, 2) },
		"offsets are absent":                               func(s *Sparse) { s.Offsets = Tensor{} },
		"needs 4 offsets, not 3":                           func(s *Sparse) { s.Format = CSC },
		"run from 1 to 3":                                  func(s *Sparse) { s.Offsets = Of([]int{1, 2, 3}) },
		"run from 0 to 2":                                  func(s *Sparse) { s.Offsets = Of([]int{0, 2, 2}) },
		"offset 2 is 3, and does not follow on 4":          func(s *Sparse) { s.Offsets = Of([]int{0, 4, 3}) },
		"entry 1: column 3 is outside an axis of length 3": func(s *Sparse) { s.Coords[0] = Of([]int32{0, 3, 1}) },
		"entry 2: column -1":                               func(s *Sparse) { s.Coords[0] = Of([]int8{0, 1, -1}) },
		"column 18446744073709551615":                      func(s *Sparse) { s.Coords[0] = Of([]uint64{0, 1, math.MaxUint64}) },
		"axis of length 0":                                 func(s *Sparse) { s.Shape[1] = 0 },
		"csr cannot have the fill value NaN":               func(s *Sparse) { s.Fill = Scalar(math.NaN()) },
		"is not a scalar":                                  func(s *Sparse) { s.Fill = New(Int32, 1) },
		"coo takes no offsets":                             func(s *Sparse) { s.Format, s.Shape = COO, []int{3} },
		"fill value: int32 cannot hold NaN": func(s *Sparse) {
			s.Format, s.Shape, s.Offsets, s.Fill = COO, []int{3}, Tensor{}, Scalar(math.NaN())
		},
	} {
		s := Sparse{CSR, []int{2, 3}, Of([]uint8{0, 2, 3}), []Tensor{Of([]int16{0, 2, 1})}, New(Int32, 3), Scalar(0)}
		if canonical, err := s.Check(); !canonical || err != nil {
			t.Fatalf("the sound matrix gives %v, %v", canonical, err)
		}
		spoil(&s)
		if _, err := s.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// One repeated entry must be found wherever it lies, at the seams between
// goroutines too, and the start of a row must never be taken for one.
func TestCheckCanonical(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	offsets := []int{0}
	var rows, columns []int
	for len(columns) < 2*grain+10 {
		for column := range random.IntN(5) {
			rows, columns = append(rows, len(offsets)-1), append(columns, column)
		}
		offsets = append(offsets, len(columns))
	}
	n := len(offsets) - 1
	expect := func(want bool) {
		t.Helper()
		for _, dtype := range []DType{Int32, Int64, Uint32} {
			r, c, values := Of(rows).Cast(dtype), Of(columns).Cast(dtype), New(Bool, len(rows))
			for _, s := range []Sparse{
				{Format: CSR, Shape: []int{n, 5}, Offsets: Of(offsets), Coords: []Tensor{c}, Values: values},
				{Format: CSC, Shape: []int{5, n}, Offsets: Of(offsets), Coords: []Tensor{c}, Values: values},
				{Format: COO, Shape: []int{n, 5}, Coords: []Tensor{r, c}, Values: values},
			} {
				if got, err := s.Check(); got != want || err != nil {
					t.Errorf("%v with %v: got %v, %v; want %v", s.Format, dtype, got, err, want)
				}
			}
		}
	}
	expect(true)
	for _, seam := range []int{4, grain, 2 * grain, len(rows) - 3} {
		for i := seam - 3; i < seam+3; i++ {
			old := columns[i]
			columns[i] = columns[i-1]
			expect(rows[i] != rows[i-1] && (i+1 == len(rows) || rows[i+1] != rows[i] || columns[i] < columns[i+1]))
			columns[i] = old
		}
	}
}

package harness

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

var testWorkloads = []Workload{
	{Name: "row-slice"}, {Name: "row-gather"}, {Name: "sample"},
	{Name: "idmap/empty-call", Variants: []string{"one"}},
	{Name: "idmap/lookup", Variants: []string{"small", "large"}, Companion: "idmap/empty-call"},
}

func TestSelect(t *testing.T) {
	catalogue := Catalogue{Workloads: testWorkloads}
	for patterns, want := range map[string]string{
		"*":                       "row-slice row-gather sample idmap/empty-call idmap/lookup",
		"sample row-* row-gather": "row-slice row-gather sample",
		"idmap":                   "idmap/empty-call idmap/lookup",
		"idmap/l*":                "idmap/empty-call idmap/lookup",
		"sample row":              `no workload matches "row"`,
		"[":                       `workload "[": syntax error in pattern`,
	} {
		workloads, err := catalogue.Select(strings.Fields(patterns))
		var got []string
		for _, w := range workloads {
			got = append(got, w.Name)
		}
		if err != nil {
			got = append(got, err.Error())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %s", patterns, got, want)
		}
	}
}

func TestRoundsShuffleEveryTaskAndKeepInputsTogether(t *testing.T) {
	all := batches(testWorkloads, []loaded{{Input: layout.Input{Name: "a"}}, {Input: layout.Input{Name: "b"}}}, []tensor.DType{tensor.Float32, tensor.Int64})
	planned := slices.Concat(all...)
	if len(planned) != 3*2*2+3 {
		t.Fatalf("%d tasks", len(planned))
	}
	for round := range 20 {
		tasks := shuffled(all, 1, round)
		if !slices.Equal(tasks, shuffled(all, 1, round)) || slices.Equal(tasks, shuffled(all, 1, round+1)) || slices.Equal(tasks, shuffled(all, 2, round)) {
			t.Errorf("round %d: the order does not follow from the seed and the round", round)
		}
		if loads := slices.CompactFunc(slices.Clone(tasks), func(a, b task) bool { return a.Input == b.Input && a.DType == b.DType }); len(loads) != len(all) {
			t.Errorf("round %d changes its input %d times", round, len(loads))
		}
		if slices.SortFunc(tasks, func(a, b task) int { return cmp.Compare(a.Order, b.Order) }); !slices.Equal(tasks, planned) {
			t.Errorf("round %d has other tasks than were planned", round)
		}
	}
}

func TestDescribe(t *testing.T) {
	ints := func(v ...int32) tensor.Tensor { return tensor.Of(v) }
	values := tensor.Of([]float64{1, 2, 3, 4, 5, 6})
	rows, cols := ints(2, 0, 2, 1, 0, 2), ints(0, 0, 1, 2, 2, 3)
	hashes := map[string]bool{}
	for _, test := range []struct {
		a       tensor.Sparse
		shape   string
		longest int
	}{
		{tensor.Sparse{Format: tensor.CSR, Shape: []int{3, 4}, Offsets: ints(0, 2, 3, 6), Coords: []tensor.Tensor{cols}, Values: values}, "3x4", 3},
		{tensor.Sparse{Format: tensor.CSC, Shape: []int{3, 4}, Offsets: ints(0, 2, 3, 5, 6), Coords: []tensor.Tensor{rows}, Values: values}, "3x4", 3},
		{tensor.Sparse{Shape: []int{3, 4}, Coords: []tensor.Tensor{rows, cols}, Values: values}, "3x4", 3},
		{tensor.Sparse{Shape: []int{3, 4}, Coords: []tensor.Tensor{rows, cols}, Values: values, Fill: tensor.Scalar(7.0)}, "3x4", 3},
		{tensor.Sparse{Shape: []int{1 << 60, 4, 3}, Coords: []tensor.Tensor{rows, cols, rows}, Values: values}, "1152921504606846976x4x3", 3},
		{tensor.Sparse{Shape: []int{0, 4}, Coords: []tensor.Tensor{ints(), ints()}, Values: ints()}, "0x4", 0},
	} {
		got := Describe("a", test.a)
		if got.Shape != test.shape || got.LongestRow != test.longest || got.Entries != test.a.Stored() || hashes[got.Hash] {
			t.Errorf("%v: got %+v", test.a, got)
		}
		hashes[got.Hash] = true
	}
	if !slices.Equal(tensor.Data[int32](rows), []int32{2, 0, 2, 1, 0, 2}) {
		t.Error("an input was changed")
	}
}

func TestDeviceChoice(t *testing.T) {
	for text, want := range map[string]DeviceChoice{"auto": {}, "cpu": {Kind: "cpu"}, "cuda": {Kind: "cuda"}, "cuda:3": {"cuda", 3}} {
		var got DeviceChoice
		if err := got.UnmarshalText([]byte(text)); err != nil || got != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "gpu", "3", "cuda:", "cuda:-1", "cuda:99999999999", "cpu:0"} {
		if new(DeviceChoice).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

package harness

import (
	"fmt"
	"slices"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

func TestAChangedRecipeChangesThePlan(t *testing.T) {
	describe := func(source string) *manifest {
		recipe := &Recipe{Kind: "suite", Data: []byte(source)}
		m, err := (&runner{lanes: []lane{{{}}}}).describe([]Workload{{Name: "a", Recipe: recipe}, {Name: "b"}, {Name: "c", Recipe: recipe}}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return m
	}
	was := describe("x")
	if got := fmt.Sprint(was.changes(describe("x")), was.changes(describe("y"))); got != "[] [workload a has changed workload c has changed]" {
		t.Error(got)
	}
}

func TestARecipeIsSentOnce(t *testing.T) {
	p, a, b := &process{recipes: map[*Recipe]int{}}, new(Recipe), new(Recipe)
	for i, step := range []struct {
		recipe, sent *Recipe
		id           int
	}{{a, a, 1}, {nil, nil, 0}, {b, b, 2}, {a, nil, 1}, {b, nil, 2}} {
		if got := p.abridge(task{Recipe: step.recipe}); got.Recipe != step.sent || got.RecipeID != step.id {
			t.Errorf("step %d: %+v", i, got)
		}
	}
}

func TestDealingIsEvenAndKeepsCompanionsTogether(t *testing.T) {
	for n := 1; n <= 16; n++ {
		all := batches(testWorkloads, make([]loaded, 5), []tensor.DType{tensor.Float32})
		if hands := deal(all, n); hands != 3*5+1 {
			t.Fatalf("%d hands", hands)
		}
		last := all[len(all)-1]
		if slices.ContainsFunc(last, func(t task) bool { return t.share != last[0].share }) {
			t.Errorf("%d shares part companions: %v", n, last)
		}
		counts := make([]int, n)
		for _, t := range append(slices.Concat(all[:len(all)-1]...), last[0]) {
			counts[t.share-1]++
		}
		if slices.Max(counts) > slices.Min(counts)+1 {
			t.Errorf("shares of %v", counts)
		}
	}
}

func TestWorkloadsGetOnlyTheirDTypesAndModes(t *testing.T) {
	var got []string
	for _, t := range slices.Concat(batches([]Workload{
		{Name: "any"}, {Name: "some", DTypes: []tensor.DType{tensor.Bool, tensor.Int64}, NoIDMap: true}, {Name: "none", DTypes: []tensor.DType{tensor.Float64, tensor.Bool}},
	}, make([]loaded, 1), []tensor.DType{tensor.Float32, tensor.Int64})...) {
		got = append(got, fmt.Sprint(t.Workload, " ", t.DType, len(t.modes([]string{"dense", "sparse"}))))
	}
	if want := []string{"any float32 2", "any int64 2", "some int64 1", "none float64 2"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestDevices(t *testing.T) {
	for text, want := range map[string]string{
		"auto": "auto", "cpu": "cpu", "cuda": "cuda:0", "cuda:3": "cuda:3", "cuda:all": "cuda:all", "cuda:2,0": "cuda:2,0", "cuda:0,cuda:1": "cuda:0,1",
		"cuda:": "", "cuda:1,": "", "cuda:1,1": "", "cuda:all,1": "", "cpu:0": "",
	} {
		var d Devices
		if err := d.UnmarshalText([]byte(text)); (err != nil) != (want == "") || err == nil && d.String() != want {
			t.Errorf("%s: %v, %v", text, d, err)
		}
	}
}

package reports

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness/layout"
)

func workerOf(w layout.Worker, cases ...caseRound) workerTrace {
	p := newPacker()
	for _, c := range cases {
		p.round(&c, c.Fields())
	}
	return workerTrace{Worker: w, packed: p.data}
}

// gpuWorker measured a copy of 1,000 bytes, and one case of as many that took 100 ns.
// The GPU called other is of another model.
func gpuWorker(plan, gpu string, order int, copyNS float64) workerTrace {
	round := func(workload string, ns float64) caseRound {
		return caseRound{
			Case:    layout.Case{Workload: workload, Order: order, Device: "cuda:0", Processor: fmt.Sprint("model ", gpu == "other"), Status: layout.Verified, Bytes: 1000},
			samples: 1, quartilesNS: [5]float64{2: ns},
		}
	}
	return workerOf(layout.Worker{Run: plan + "/" + gpu, Plan: plan, Round: 1, PlannedRounds: 1, Node: layout.Node{GPU: gpu}},
		round(layout.CalibrateCopy, copyNS), round(fmt.Sprint("w", order), 100))
}

func TestACaseHasTheCopyRateOfItsOwnGPU(t *testing.T) {
	r := (&traceRounds{workers: []workerTrace{gpuWorker("p", "a", 1, 10), gpuWorker("p", "b", 2, 10), gpuWorker("p", "c", 3, 50), gpuWorker("p", "other", 4, 25)}}).results()
	decoded, err := Decode(strings.NewReader(render(t, r, JSON)))
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range []*Results{r, decoded} {
		var got []float64
		for _, c := range r.Cases {
			got = append(got, *r.CopyRate(c.Key)/1e9, *c.Summary.ShareOfCopy)
		}
		if want := []float64{100, 0.1, 100, 0.1, 20, 0.5, 40, 0.25}; !slices.Equal(got, want) || r.Notes != nil {
			t.Errorf("got %v and %q, want %v", got, r.Notes, want)
		}
		if table := strings.Join(strings.Fields(render(t, r, Table)), " "); !strings.Contains(table, "Copy rates 20.0 to 100 GB/s") || !strings.Contains(table, "Copy rate 40.0 GB/s") {
			t.Errorf("the shares are of rates that are not shown:\n%s", table)
		}
	}
}

func TestAMergeSaysWhatItHasPooled(t *testing.T) {
	a, b := gpuWorker("p", "a", 1, 10), gpuWorker("q", "b", 1, 10)
	a.Commit, b.Commit, a.Host, b.Host, a.Driver = "1", "2", "node", "node", "known to one"
	r := (&traceRounds{workers: []workerTrace{a, b, a, gpuWorker("p", "c", 2, 10)}}).results()
	want := []string{"1 case pools rounds from different GPUs", "1 case pools rounds from different commits"}
	if !slices.Equal(r.Notes, want) || len(r.Cases[0].Rounds) != 2 {
		t.Errorf("%d rounds; notes: %q", len(r.Cases[0].Rounds), r.Notes)
	}
}

func TestCopiesOfARunThatWereResumedInOnePlaceBothCount(t *testing.T) {
	a, b := gpuWorker("p", "a", 1, 10), gpuWorker("p", "a", 1, 20)
	a.start, b.start = 1, 2
	for _, workers := range [][]workerTrace{{a, b, a}, {b, a, b}} {
		rounds := (&traceRounds{workers: workers}).results().Calibrations[0].Rounds
		if len(rounds) != 2 || rounds[0].WallNS != 10 || rounds[1].WallNS != 20 {
			t.Errorf("rounds %+v", rounds)
		}
	}
}

func TestOtherWorkIsNotPooledIntoAThroughput(t *testing.T) {
	worker := func(run, hash string, entries int) workerTrace {
		return workerOf(layout.Worker{Run: run, Round: 1}, caseRound{
			Case:    layout.Case{Workload: "A[@i.npy]", OperandHash: hash, Status: layout.Verified, Entries: entries},
			samples: 1, quartilesNS: [5]float64{2: 1e9},
		})
	}
	for want, workers := range map[string][]workerTrace{
		"A[@i.npy] 2 5;": {worker("p", "x", 5), worker("q", "", 5)},
		"A[@i.npy] 3 -;": {worker("p", "", 5), worker("q", "", 7), worker("r", "", 7)},

		"A[@i.npy] (operands x) 2 5;A[@i.npy] (operands y) 1 7;": {worker("p", "x", 5), worker("q", "y", 7), worker("r", "x", 5)},
	} {
		r, got := (&traceRounds{workers: workers}).results(), ""
		for _, c := range r.Cases {
			got += fmt.Sprintf("%s %d %s;", c.Workload, len(c.Rounds), optional(c.Summary.EntriesPerSecond, func(rate float64) string { return fmt.Sprint(rate) }))
		}
		if got != want || (len(r.Notes) > 0) != strings.HasSuffix(want, "-;") {
			t.Errorf("got %s with %q, want %s", got, r.Notes, want)
		}
	}
}

func TestCopiesOfARunThatWereResumedElsewhereAreToldApart(t *testing.T) {
	a, b := gpuWorker("p", "a", 1, 10), gpuWorker("p", "b", 1, 10)
	a.Run, b.Run = "p/resume1", "p/resume1"
	r := (&traceRounds{workers: []workerTrace{b, a}}).results()
	if rounds := r.Cases[0].Rounds; len(rounds) != 2 || r.Runs[rounds[0].Run].GPU != "a" || len(r.Notes) != 1 {
		t.Errorf("rounds %+v of %+v; notes: %q", rounds, r.Runs, r.Notes)
	}
}

func TestPackingKeepsEveryValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string { return []string{"", "a", "\xff\x00", fmt.Sprint(random.Int())}[random.IntN(4)] }
	number := func() int { return []int{0, 1, -1, math.MinInt, random.Int()}[random.IntN(5)] }
	fill := func(fields []layout.Field) {
		for _, f := range fields {
			if f.Text != nil {
				*f.Text = text()
			} else {
				*f.Number = number()
			}
		}
	}
	cases := make([]caseRound, 200)
	for i := range cases {
		c := &cases[i]
		fill(c.Fields())
		c.samples, c.firstSample, c.quartilesNS[i%5], c.deviceNS, c.launches = number(), number(), random.Float64(), random.NormFloat64(), random.Float64()
		for range i % 3 {
			c.kernels = append(c.kernels, Kernel{text(), number(), number()})
		}
	}
	want, got := &traceRounds{number(), []workerTrace{workerOf(layout.Worker{}, cases...)}}, new(traceRounds)
	fill(want.workers[0].Fields())
	p := newPacker()
	p.trace(want)
	(&packer{data: p.data, unpacking: true}).trace(got)
	var unpacked []caseRound
	for c := range got.workers[0].cases() {
		unpacked = append(unpacked, *c)
	}
	if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(unpacked, cases) {
		t.Error("the rounds have changed")
	}
}

func FuzzUnpacking(f *testing.F) {
	p := newPacker()
	p.trace(&traceRounds{workers: []workerTrace{gpuWorker("p", "a", 1, 10)}})
	f.Add(p.data)
	f.Fuzz(func(_ *testing.T, data []byte) {
		t := new(traceRounds)
		if (&packer{data: data, unpacking: true}).trace(t); len(t.workers) > 0 {
			t.results()
		}
	})
}

func TestStreamedJSONIsWhatTheLibraryWrites(t *testing.T) {
	r := load(t)
	r.Notes = append(r.Notes, "\n \"cases\": [")
	var want strings.Builder
	encoder := json.NewEncoder(&want)
	encoder.SetIndent("", " ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(r); err != nil || render(t, r, JSON) != want.String() {
		t.Errorf("%v; got:\n%s", err, render(t, r, JSON))
	}
}

// Package gatetest makes up results for tests of the gate.
package gatetest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/reports"
	"github.com/sparsetrace/sparsetrace/reports/change"
	"github.com/sparsetrace/sparsetrace/reports/gate"
)

// Sides are a base and a head that a test may change before it compares them.
type Sides struct{ Base, Head *reports.Results }

// New returns pairs of runs on a calm GPU, with one case for each ratio of the
// head's time to the base's. Its rounds lie within 0.5% of 100 µs times that.
func New(pairs int, ratios ...float64) Sides {
	random := rand.New(rand.NewPCG(1, 2))
	order := change.Order(pairs, random)
	side := func(isHead bool) *reports.Results {
		r := &reports.Results{Format: "sparsetrace-results", Version: 1, Runs: map[string]reports.Run{}}
		for i, ratio := range ratios {
			if !isHead {
				ratio = 1
			}
			c := &reports.Case{
				Key: reports.Key{
					Workload: fmt.Sprint("op", i), Input: layout.Input{Name: "web.mtx", Hash: "ab12"}, DType: "float32",
					Device: "cuda:0", Processor: "Made-up GPU", Cache: layout.Warm, Seed: 1, Mode: layout.Dense,
				},
				Status: reports.OK, Verified: true, Kernels: []reports.Kernel{{Name: "scan<int>", Registers: 32}},
			}
			for pair, headFirst := range order {
				run, ns := fmt.Sprintf("%04d-%t", pair, headFirst != isHead), 1e5*ratio*(0.995+0.01*random.Float64())
				r.Runs[run] = reports.Run{Node: layout.Node{Host: "node1", GPU: "0123", CUDA: 13000, Driver: "580.1"}, BudgetNS: 5e7, MaxSamples: 50}
				c.Rounds = append(c.Rounds, reports.Round{
					Run: run, Round: 1, Samples: 10, WallNS: ns, AtNS: 1e9 * float64(pair), Timer: layout.TimerCUPTI, DeviceNS: 0.9 * ns, Launches: 2,
					Conditions: layout.Conditions{Throttling: layout.NotThrottled, ClockMHz: 1980, Processes: 1},
				})
			}
			r.Cases = append(r.Cases, c)
		}
		return r
	}
	return Sides{side(false), side(true)}
}

// Compare compares the sides as they would be read from their results files.
func (s Sides) Compare(t testing.TB) *gate.Comparison {
	t.Helper()
	side := func(name string, r *reports.Results) gate.Side {
		var file bytes.Buffer
		if err := r.Write(&file, reports.JSON); err != nil {
			t.Fatal(err)
		}
		read, err := reports.Decode(&file)
		if err != nil {
			t.Fatal(err)
		}
		return gate.Side{Name: name, Trace: name + "/" + layout.AnchorFile, Results: read}
	}
	return gate.Compare(side("old", s.Base), side("new", s.Head), gate.Options{Threshold: 0.03})
}

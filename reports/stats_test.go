package reports

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness/layout"
)

func caseOf(mode string, wallNS ...float64) *Case {
	c := &Case{Key: Key{Workload: "w", Device: layout.CPU, Mode: mode}, Status: OK, UsesMap: true, Entries: 1000, Bytes: 8000}
	for i, ns := range wallNS {
		c.Rounds = append(c.Rounds, Round{Round: i + 1, Samples: 10, WallNS: ns})
	}
	return c
}

func summaryOf(cases ...*Case) *Summary {
	(&Results{Cases: cases}).summarise()
	return cases[0].Summary
}

func TestEachRoundCountsOnce(t *testing.T) {
	c := caseOf(layout.Dense, 90, 100, 110, 100, 100, 100, 100, 5000)
	c.Rounds[7].Samples = 1_000_000
	s := summaryOf(c)
	if s.WallNS != 100 || *s.EntriesPerSecond != 1e10 || *s.BytesPerSecond != 8e10 || *s.DeviceNS != 100 || *s.Spread > 0.05 {
		t.Errorf("got %+v", s)
	}
	if s := summaryOf(caseOf(layout.Dense, 0)); s.Spread != nil || s.EntriesPerSecond != nil {
		t.Errorf("one round of no time gave %+v", s)
	}
}

func TestGPUTimesAreNeitherMixedNorMadeUp(t *testing.T) {
	c := caseOf(layout.Dense, 100, 100, 100, 100)
	c.Device = "cuda:0"
	if s := summaryOf(c); s.DeviceNS != nil {
		t.Errorf("a GPU time of %v from no launches", *s.DeviceNS)
	}
	for i, timer := range []string{layout.TimerEvents, layout.TimerCUPTI, layout.TimerEvents} {
		c.Rounds[i].Timer, c.Rounds[i].DeviceNS = timer, map[string]float64{layout.TimerCUPTI: 40, layout.TimerEvents: 46}[timer]
	}
	if s := summaryOf(c); *s.DeviceNS != 40 || s.Timer != layout.TimerCUPTI {
		t.Errorf("got %v from %s", *s.DeviceNS, s.Timer)
	}
}

// TestRatiosNeedEvidence simulates six rounds on a machine that drifts from round
// to round, and in which each process has an offset of its own.
func TestRatiosNeedEvidence(t *testing.T) {
	const tables = 3000
	random := rand.New(rand.NewPCG(3, 4))
	for _, test := range []struct {
		slowdown    float64 // of the sparse mode
		faster      string
		least, most float64 // share of the tables that must name a faster mode
	}{
		{1, "", 0, 0.015},
		{1.3, layout.Dense, 0.95, 1},
		{1 / 1.3, layout.Sparse, 0.95, 1},
	} {
		named := 0.0
		for range tables {
			var dense, sparse []float64
			for range 6 {
				machine := 1000 * math.Exp(0.3*random.NormFloat64())
				dense = append(dense, machine*math.Exp(0.05*random.NormFloat64()))
				sparse = append(sparse, machine*test.slowdown*math.Exp(0.05*random.NormFloat64()))
			}
			if s := summaryOf(caseOf(layout.Dense, dense...), caseOf(layout.Sparse, sparse...)); s.Ratio != nil {
				named++
				if *s.Ratio <= 1 || test.faster != "" && s.Faster != test.faster {
					t.Fatalf("slowdown %v: %s by %v", test.slowdown, s.Faster, *s.Ratio)
				}
			}
		}
		if share := named / tables; share < test.least || share > test.most {
			t.Errorf("slowdown %v: a ratio in %.1f%% of tables", test.slowdown, 100*share)
		}
	}
}

func TestNoRatioWithoutAMapOrRounds(t *testing.T) {
	dense, sparse := caseOf(layout.Dense, 10, 10, 10), caseOf(layout.Sparse, 30, 30, 30)
	if s := summaryOf(dense, sparse); s.Faster != layout.Dense || *s.Ratio != 3 {
		t.Errorf("got %+v", s)
	}
	sparse.Rounds[2].Run = "another run"
	if s := summaryOf(dense, sparse); s.Faster != fewRounds || s.Ratio != nil {
		t.Errorf("two pairs gave %+v", s)
	}
	dense.UsesMap, sparse.UsesMap = false, false
	if s := summaryOf(dense, sparse); s.Faster != noMap || s.Ratio != nil {
		t.Errorf("no map gave %+v", s)
	}
}

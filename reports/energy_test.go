package reports

import (
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness/layout"
)

func TestEnergyIsReportedWithItsUncertaintyOrItsReason(t *testing.T) {
	round := func(e layout.Energy) Round {
		return Round{Samples: 1, WallNS: 1e3, Energy: e, Conditions: layout.Conditions{WatchedNS: 100, ThrottledNS: 7}}
	}
	window := layout.Energy{Millijoules: 800_000, WindowNS: 2e9, Runs: 4000, ErrorPPM: 15_000}
	shared := layout.Energy{NoEnergy: "other processes were on the GPU"}
	r := &Results{Cases: []*Case{
		{Key: Key{Workload: "spmv", Device: "cuda:0"}, Status: OK, Entries: 1e8, Rounds: []Round{round(window), round(window), round(shared)}},
		{Key: Key{Workload: "spmm", Device: "cuda:0"}, Status: OK, Rounds: []Round{round(shared), {Samples: 1, WallNS: 1e3}}},
	}}
	r.summarise()
	first, second := r.Cases[0].Summary, r.Cases[1].Summary
	if e := first.Energy; math.Abs(e.Joules-0.2) > 1e-12 || e.Uncertainty != 0.015 || math.Abs(e.SustainedWatts-400) > 1e-9 || second.Energy != nil {
		t.Errorf("%+v and %+v", e, second.Energy)
	}
	if *first.ThrottledNS != 21 || second.ThrottledNS != nil {
		t.Errorf("throttled for %v and %v", *first.ThrottledNS, second.ThrottledNS)
	}
	for format, wants := range map[string][]string{
		Markdown: {"200mJ ±2% | 2.00nJ | 400W | from 2 of 3 rounds: other processes", "- | - | - | other processes", "did not show whether"},
		CSV:      {",21,0.2,0.015,400\n", ",,,,\n"},
		Benchfmt: {" 0.2 J/op"},
	} {
		var text strings.Builder
		if err := r.Write(&text, format); err != nil {
			t.Fatal(err)
		}
		got := regexp.MustCompile(`[ \x{a0}]+`).ReplaceAllString(text.String(), " ")
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("no %q in\n%s", want, got)
			}
		}
	}
}

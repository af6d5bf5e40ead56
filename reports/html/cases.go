package html

import (
	"fmt"
	"strings"

	"github.com/sparsetrace/sparsetrace/reports"
)

// A caseView is a measured case of one side.
type caseView struct {
	Side     int              `json:"side"`
	Mode     string           `json:"mode"`
	Workload string           `json:"workload"`
	Subject  string           `json:"subject"`
	Bytes    int              `json:"bytes"`
	Summary  *reports.Summary `json:"summary"`
	Rounds   []roundView      `json:"rounds"`
}

type roundView struct {
	Samples     int        `json:"samples"`
	WallNS      float64    `json:"wall_ns"`
	QuartilesNS [5]float64 `json:"quartiles_ns,omitzero"`
	DeviceNS    float64    `json:"device_ns,omitempty"`
	AtNS        float64    `json:"at_ns"`
	ClockMHz    int        `json:"clock_mhz,omitempty"`
	Disturbed   string     `json:"disturbed,omitempty"`
}

// A caseIndex numbers the measured cases of all sides.
type caseIndex struct {
	sides  []Side
	cases  []*reports.Case
	views  []caseView
	number map[*reports.Case]int

	byModel   func(reports.Key) reports.Key
	manySeeds bool // whether any side has
}

func newCaseIndex(sides []Side) *caseIndex {
	x := &caseIndex{sides: sides, views: []caseView{}, number: map[*reports.Case]int{}}
	var runs []*reports.Results
	for i, side := range sides {
		if side.Results == nil {
			continue
		}
		runs = append(runs, side.Results)
		for _, c := range side.Results.Cases {
			x.manySeeds = x.manySeeds || c.Seed != side.Results.Cases[0].Seed
			if c.Summary != nil {
				x.number[c] = len(x.cases)
				x.cases, x.views = append(x.cases, c), append(x.views, newCaseView(c, i))
			}
		}
	}
	x.byModel = reports.ByModel(runs...)
	return x
}

// numbers leaves out the cases that were not measured.
func (x *caseIndex) numbers(cases []*reports.Case) (numbers []int) {
	for _, c := range cases {
		if n, ok := x.number[c]; ok {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

func newCaseView(c *reports.Case, side int) caseView {
	v := caseView{
		Side: side, Mode: reports.Printable(c.Mode), Workload: reports.Printable(c.Workload), Subject: reports.Printable(c.Subject()),
		Bytes: c.Bytes, Summary: c.Summary,
	}
	for _, r := range c.Rounds {
		var disturbed []string
		if r.Throttled() {
			disturbed = append(disturbed, fmt.Sprintf("throttled (%s)", reports.Printable(r.Throttling)))
		}
		if r.ThrottledNS > r.WatchedNS/100 { // a card that merely boosts counts a few microseconds
			disturbed = append(disturbed, "clocks held down for "+reports.Duration(float64(r.ThrottledNS)))
		}
		if r.Shared() {
			disturbed = append(disturbed, "other processes on the GPU")
		}
		v.Rounds = append(v.Rounds, roundView{r.Samples, r.WallNS, r.QuartilesNS, r.DeviceNS, r.AtNS, r.ClockMHz, strings.Join(disturbed, "; ")})
	}
	return v
}

package gate

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/sparsetrace/sparsetrace/reports"
	"github.com/sparsetrace/sparsetrace/reports/change"
)

const (
	calibrationTables = 200
	// DetectionRate is the share of tables in which a detectable slowdown is called slower.
	DetectionRate = 0.9
)

// A Calibration is how the gate behaves on one node when nothing has changed.
type Calibration struct {
	Format    string  `json:"format"`
	Version   int     `json:"version"`
	Threshold float64 `json:"threshold"`
	Pairs     int     `json:"pairs"`

	Tables      int `json:"tables"`
	FalseAlarms int `json:"false_alarms"` // tables with a slower or faster row

	Rows  []Sensitivity `json:"rows"`
	Notes []string      `json:"notes,omitempty"`
}

// A Sensitivity is what the gate can see in one row.
type Sensitivity struct {
	reports.Key
	WallNS float64 `json:"wall_ns"`
	// Detectable is the smallest slowdown, as a fraction, that DetectionRate of the
	// tables would call slower. It is nil if they have too few pairs for any.
	Detectable *float64 `json:"detectable"`
	Node       *Node    `json:"node,omitempty"`
}

// Calibrate takes the comparison of a program with itself. Which runs were the
// base's was then a matter of chance alone, so it deals them out again in other
// orders that ab could have chosen, and compares each deal as ab would have.
func Calibrate(c *Comparison, random *rand.Rand) (*Calibration, error) {
	base, head := c.Base.Results, c.Head.Results
	partners := pairRuns(base, head)
	if len(partners) == 0 {
		return nil, errors.New("the runs were not made in pairs")
	}
	runs := slices.Concat(slices.Collect(maps.Keys(partners)), slices.Collect(maps.Values(partners)))
	slices.Sort(runs)
	pool := slices.DeleteFunc(match(base, head), func(m casePair) bool { return !m.measured() })

	out := &Calibration{
		Format: "sparsetrace-calibration", Version: 1, Threshold: c.Threshold, Pairs: c.Pairs, Tables: calibrationTables, Notes: c.Notes,
	}
	detectable := map[reports.Key][]float64{}
	for range calibrationTables {
		inHead := map[string]bool{}
		for i, headFirst := range change.Order(c.Pairs, random) {
			inHead[runs[2*i]], inHead[runs[2*i+1]] = headFirst, !headFirst
		}
		table := Compare(deal(pool, inHead, false), deal(pool, inHead, true), c.Options)
		if table.Count(change.Slower)+table.Count(change.Faster) > 0 {
			out.FalseAlarms++
		}
		for _, r := range table.Rows {
			if r.Low != nil {
				// A slowdown multiplies every ratio, and so the interval's ends.
				detectable[r.Key] = append(detectable[r.Key], (1+c.Threshold)/(1+*r.Low)-1)
			}
		}
	}
	nodes := map[reports.Key]*Node{}
	for _, r := range c.Rows {
		nodes[r.Key] = r.Node
	}
	for _, m := range pool {
		row := Sensitivity{Key: m.head.Key, WallNS: m.head.Summary.WallNS, Node: nodes[m.head.Key]}
		if all := detectable[row.Key]; len(all) == calibrationTables {
			slices.Sort(all)
			row.Detectable = new(stat.Quantile(DetectionRate, stat.Empirical, all, nil))
		}
		out.Rows = append(out.Rows, row)
	}
	return out, nil
}

// deal returns the side that has the pool's runs for which inHead is asHead. Its
// summaries are not its own, but no verdict rests on those.
func deal(pool []casePair, inHead map[string]bool, asHead bool) Side {
	results := new(reports.Results)
	for _, m := range pool {
		c := *m.head
		c.Rounds = slices.DeleteFunc(slices.Concat(m.base.Rounds, m.head.Rounds), func(r reports.Round) bool { return inHead[r.Run] != asHead })
		results.Cases = append(results.Cases, &c)
	}
	return Side{Results: results}
}

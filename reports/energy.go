package reports

import (
	"fmt"
	"math"
	"slices"
)

// An Energy is what the whole GPU uses for one run of an operation that is
// repeated without a pause.
type Energy struct {
	Joules float64 `json:"joules"`
	// Uncertainty is a fraction of Joules: the most by which a round's window may be
	// off, plus the rounds' spread. The sensor's own error is unknown, and not in it.
	Uncertainty float64 `json:"uncertainty"`
	// SustainedWatts is the mean over a window. One launch by itself has no power reading.
	SustainedWatts float64 `json:"sustained_watts"`
	Rounds         int     `json:"rounds"`
}

// energyOf returns the medians of those rounds that have an energy, or nil if none has.
func energyOf(rounds []Round) *Energy {
	var joules, watts []float64
	var e Energy
	for _, r := range rounds {
		if r.Millijoules > 0 && r.Runs > 0 && r.WindowNS > 0 {
			used := float64(r.Millijoules) / 1e3
			joules, watts = append(joules, used/float64(r.Runs)), append(watts, used/float64(r.WindowNS)*1e9)
			e.Uncertainty = max(e.Uncertainty, float64(r.ErrorPPM)/1e6)
		}
	}
	if len(joules) == 0 {
		return nil
	}
	e.Joules, e.SustainedWatts, e.Rounds = median(joules), median(watts), len(joules)
	if spread := spread(joules); spread != nil {
		e.Uncertainty += *spread
	}
	return &e
}

// figures returns the columns of the CSV. e may be nil.
func (e *Energy) figures() (joules, uncertainty, watts *float64) {
	if e == nil {
		return nil, nil, nil
	}
	return &e.Joules, &e.Uncertainty, &e.SustainedWatts
}

// energySection has a row for each case whose energy was asked for, or no table.
func (r *Results) energySection() section {
	t := &table{names: 2, remarks: true, header: []string{"case", "id map", "each run", "each entry", "sustained", ""}}
	lines := []string{"Of the whole GPU, idle power included, while the case is repeated. ± leaves out the sensor's own error."}
	unseen := false
	for _, c := range r.Cases {
		row := []string{c.Subject(), c.Mode, absent, absent, absent, ""}
		if i := slices.IndexFunc(c.Rounds, func(r Round) bool { return r.NoEnergy != "" }); i >= 0 {
			row[5] = c.Rounds[i].NoEnergy
		}
		if c.Summary != nil && c.Summary.Energy != nil {
			e := c.Summary.Energy
			row[2], row[4] = fmt.Sprintf("%s ±%.0f%%", joules(e.Joules), math.Ceil(100*e.Uncertainty)), digits(e.SustainedWatts)+"W"
			unseen = unseen || Observe(c.Rounds).SharingUnknown > 0
			if c.Entries > 0 {
				row[3] = joules(e.Joules / float64(c.Entries))
			}
			if row[5] != "" {
				row[5] = fmt.Sprintf("from %d of %d rounds: %s", e.Rounds, len(c.Rounds), row[5])
			}
		} else if row[5] == "" {
			continue
		}
		t.rows, t.cases = append(t.rows, row), append(t.cases, []*Case{c})
	}
	if len(t.rows) == 0 {
		return section{}
	}
	if unseen {
		lines = append(lines, "The driver did not show whether other processes were on the GPU. If any were, their energy is counted.")
	}
	return section{title: "Energy", table: t, lines: lines}
}

func joules(j float64) string { return scaled(j*1e12, "pJ", "nJ", "µJ", "mJ", "J") }

package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/harness/layout"
)

// An Observation sums up the conditions of some rounds. Its counts are of rounds.
type Observation struct {
	Rounds int `json:"rounds"`

	Throttled         int      `json:"throttled"`
	Causes            []string `json:"throttle_causes,omitempty"`
	ThrottlingUnknown int      `json:"throttling_unknown"`

	Shared         int `json:"shared"`
	SharingUnknown int `json:"sharing_unknown"`

	ClockMHz float64 `json:"clock_mhz,omitempty"` // the median, or zero if it is unknown
}

// Observe sums up the conditions of rounds.
func Observe(rounds []Round) Observation {
	o := Observation{Rounds: len(rounds)}
	var clocks []float64
	for _, r := range rounds {
		if r.Throttled() {
			o.Throttled++
			o.Causes = append(o.Causes, strings.Split(r.Throttling, layout.CauseSeparator)...)
		} else if r.Throttling == "" {
			o.ThrottlingUnknown++
		}
		if r.Shared() {
			o.Shared++
		} else if r.Processes <= 0 {
			o.SharingUnknown++
		}
		if r.ClockMHz > 0 {
			clocks = append(clocks, float64(r.ClockMHz))
		}
	}
	slices.Sort(o.Causes)
	o.Causes = slices.Compact(o.Causes)
	if len(clocks) > 0 {
		o.ClockMHz = median(clocks)
	}
	return o
}

// throttledTime is unknown unless the counters were read in every round.
func throttledTime(rounds []Round) *float64 {
	ns := 0.0
	for _, r := range rounds {
		if r.WatchedNS <= 0 {
			return nil
		}
		ns += float64(r.ThrottledNS)
	}
	return &ns
}

// Disturbances describes what was seen that can lengthen a time.
func (o Observation) Disturbances() (seen []string) {
	rounds := english.Plural(o.Rounds, "round", "")
	if o.Throttled > 0 {
		seen = append(seen, fmt.Sprintf("throttled (%s) in %d of %s", strings.Join(o.Causes, layout.CauseSeparator), o.Throttled, rounds))
	}
	if o.Shared > 0 {
		seen = append(seen, fmt.Sprintf("other processes on the GPU in %d of %s", o.Shared, rounds))
	}
	return seen
}

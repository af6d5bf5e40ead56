package reports

import (
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"
	"golang.org/x/perf/benchmath"

	"github.com/sparsetrace/sparsetrace/harness/layout"
)

const (
	// ratioConfidence is high because a report holds dozens of ratios: at 95%
	// most reports would show a gap that is not there.
	ratioConfidence = 0.99
	minPairs        = 3
)

// A Summary is a case's figures over all its rounds. One that is unknown or has
// no meaning is nil.
type Summary struct {
	Samples int     `json:"samples"`
	WallNS  float64 `json:"wall_ns"`
	// Spread is half the interquartile range of the rounds, as a fraction of WallNS.
	Spread *float64 `json:"spread"`

	DeviceNS *float64 `json:"device_ns"`
	Timer    string   `json:"timer,omitempty"`
	Launches *float64 `json:"launches"`

	EntriesPerSecond *float64 `json:"entries_per_s"`
	BytesPerSecond   *float64 `json:"bytes_per_s"`
	ShareOfCopy      *float64 `json:"share_of_copy"`

	// The rounds in which the GPU was seen to be throttled, and to have other processes.
	ThrottledRounds *float64 `json:"throttled_rounds"`
	SharedRounds    *float64 `json:"shared_rounds"`

	// ClockMHz is the median of the rounds' lowest SM clocks, and ThrottledNS the time
	// for which the driver's counters show the clocks held down during their samples.
	ClockMHz    *float64 `json:"clock_mhz"`
	ThrottledNS *float64 `json:"throttled_ns"`

	Energy *Energy `json:"energy,omitempty"`

	// Faster is the mode that is faster, by Ratio, or else why neither is said to be.
	Faster string   `json:"faster,omitempty"`
	Ratio  *float64 `json:"ratio"`
}

// Reasons for giving no ratio.
const (
	noMap     = "no map"
	noGap     = "unclear"
	fewRounds = "few rounds"
)

func (r *Results) summarise() {
	for _, c := range slices.Concat(r.Calibrations, r.Cases) {
		c.Summary = nil
		if c.Status == OK {
			c.Summary = summarise(c)
		}
	}
	r.findCopyRates()
	byKey := map[Key]*Case{}
	for _, c := range r.Cases {
		if c.Mode == layout.Sparse {
			byKey[c.Key] = c
		}
	}
	for _, c := range r.Cases {
		if c.Summary == nil {
			continue
		}
		if rate := r.CopyRate(c.Key); rate != nil && c.Summary.BytesPerSecond != nil && c.Variant == "" {
			c.Summary.ShareOfCopy = new(*c.Summary.BytesPerSecond / *rate)
		}
		key := c.Key
		key.Mode = layout.Sparse
		if sparse := byKey[key]; c.Mode == layout.Dense && sparse != nil && sparse.Summary != nil {
			c.Summary.Faster, c.Summary.Ratio = compareModes(c, sparse)
			sparse.Summary.Faster, sparse.Summary.Ratio = c.Summary.Faster, c.Summary.Ratio
		}
	}
}

func summarise(c *Case) *Summary {
	s := new(Summary)
	var wall []float64
	for _, round := range c.Rounds {
		s.Samples += round.Samples
		wall = append(wall, round.WallNS)
		// The two timers read differently, so they are never mixed.
		if s.Timer == "" || round.Timer == layout.TimerCUPTI {
			s.Timer = round.Timer
		}
	}
	s.WallNS = median(wall)
	s.Spread = spread(wall)
	seen := Observe(c.Rounds)
	if seen.Throttled > 0 || seen.ThrottlingUnknown == 0 {
		s.ThrottledRounds = new(float64(seen.Throttled))
	}
	if seen.Shared > 0 || seen.SharingUnknown == 0 {
		s.SharedRounds = new(float64(seen.Shared))
	}
	if seen.ClockMHz > 0 {
		s.ClockMHz = &seen.ClockMHz
	}
	s.ThrottledNS, s.Energy = throttledTime(c.Rounds), energyOf(c.Rounds)
	s.EntriesPerSecond, s.BytesPerSecond = rate(c.Entries, s.WallNS), rate(c.Bytes, s.WallNS)
	if s.Timer != "" {
		var busy, launches []float64
		for _, round := range c.Rounds {
			if round.Timer == s.Timer {
				busy, launches = append(busy, round.DeviceNS), append(launches, round.Launches)
			}
		}
		s.DeviceNS, s.Launches = new(median(busy)), new(median(launches))
	} else if !c.OnGPU() {
		s.DeviceNS = new(s.WallNS) // the host is the device
	}
	return s
}

func rate(count int, ns float64) *float64 {
	if count <= 0 || ns <= 0 {
		return nil
	}
	return new(float64(count) / ns * 1e9)
}

// median sorts values, of which there must be some.
func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// quartiles returns the least of the values, their three quartiles and the most.
func quartiles(values []float64) [5]float64 {
	middle, sample := median(values), stats.Sample{Xs: values, Sorted: true}
	return [5]float64{values[0], sample.Quantile(0.25), middle, sample.Quantile(0.75), values[len(values)-1]}
}

func spread(values []float64) *float64 {
	center := median(values)
	if len(values) < 2 || center == 0 {
		return nil
	}
	// Quartiles, so that one disturbed round, which does not move the median, does not swamp this.
	return new(stats.Sample{Xs: values, Sorted: true}.IQR() / 2 / center)
}

// compareModes says which mode is faster and by how much, or why that cannot be said.
// The two workers of a round run back to back, so rounds are compared in pairs.
func compareModes(dense, sparse *Case) (faster string, ratio *float64) {
	if !dense.UsesMap && !sparse.UsesMap {
		return noMap, nil
	}
	type id struct {
		run   string
		round int
	}
	denseNS := map[id]float64{}
	for _, round := range dense.Rounds {
		denseNS[id{round.Run, round.Round}] = round.WallNS
	}
	var logRatios []float64
	for _, round := range sparse.Rounds {
		if ns := denseNS[id{round.Run, round.Round}]; ns > 0 && round.WallNS > 0 {
			logRatios = append(logRatios, math.Log(round.WallNS/ns))
		}
	}
	if len(logRatios) < minPairs || dense.Summary.WallNS == 0 || sparse.Summary.WallNS == 0 {
		return fewRounds, nil
	}
	interval := benchmath.AssumeNormal.Summary(benchmath.NewSample(logRatios, &benchmath.DefaultThresholds), ratioConfidence)
	// The ratio shown is that of the times shown, and must point the same way.
	switch shown := sparse.Summary.WallNS / dense.Summary.WallNS; {
	case interval.Lo > 0 && shown > 1:
		return layout.Dense, new(shown)
	case interval.Hi < 0 && shown < 1:
		return layout.Sparse, new(1 / shown)
	}
	return noGap, nil
}

// calibration returns the named calibration of the device that key ran on, or nil.
func (r *Results) calibration(name string, key Key) *Case {
	for _, c := range r.Calibrations {
		if c.Workload == name && c.Device == key.Device && c.Processor == key.Processor && c.Summary != nil {
			return c
		}
	}
	return nil
}

// CopyRate returns the bytes that a plain copy reads and writes in a second on key's device.
// For the key of a case in a split run, that is the very card or host which measured the case.
func (r *Results) CopyRate(key Key) *float64 {
	if own, ok := r.copyRates[key]; ok {
		return own
	}
	if c := r.calibration(layout.CalibrateCopy, key); c != nil {
		return copyRate(c, c.Summary)
	}
	return nil
}

// CopyRates returns the least and the greatest of the rates that the cases have shares
// of, or the only one, or none.
func (r *Results) CopyRates(cases []*Case) (rates []float64) {
	for _, c := range cases {
		if c.Summary == nil || c.Summary.ShareOfCopy == nil {
			continue
		} else if rate := r.CopyRate(c.Key); rate != nil {
			rates = append(rates, *rate)
		}
	}
	if rates == nil {
		return nil
	}
	return slices.Compact([]float64{slices.Min(rates), slices.Max(rates)})
}

func copyRate(c *Case, s *Summary) *float64 {
	if s.DeviceNS != nil {
		return rate(c.Bytes, *s.DeviceNS)
	}
	return s.BytesPerSecond
}

// findCopyRates tells apart the devices that share a calibration, as the cuda:0 of all tasks do.
func (r *Results) findCopyRates() {
	type place struct{ device, processor, host, gpu string }
	placeOf := func(c *Case, round Round) place {
		p := place{c.Device, c.Processor, r.Runs[round.Run].Host, ""}
		if c.OnGPU() {
			p.gpu = r.Runs[round.Run].GPU
		}
		return p
	}
	rates, shared := map[place]*float64{}, false
	for _, c := range r.Calibrations {
		if c.Workload != layout.CalibrateCopy {
			continue
		}
		rounds := map[place][]Round{}
		for _, round := range c.Rounds {
			p := placeOf(c, round)
			rounds[p] = append(rounds[p], round)
		}
		shared = shared || len(rounds) > 1
		for p, own := range rounds {
			part := *c
			part.Rounds = own
			rates[p] = copyRate(c, summarise(&part))
		}
	}
	r.copyRates = nil
	if !shared {
		return
	}
	r.copyRates = map[Key]*float64{}
	for _, c := range r.Cases {
		if len(c.Rounds) == 0 {
			continue
		}
		if p := placeOf(c, c.Rounds[0]); !slices.ContainsFunc(c.Rounds, func(round Round) bool { return placeOf(c, round) != p }) {
			r.copyRates[c.Key] = rates[p]
		}
	}
}

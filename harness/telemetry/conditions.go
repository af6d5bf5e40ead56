package telemetry

import (
	"cmp"
	"strings"

	"github.com/sparsetrace/sparsetrace/harness/clock"
	"github.com/sparsetrace/sparsetrace/harness/layout"
)

// throttles are the bits of ThrottleReasons that are faults. The others say that
// the GPU is idle, or that its clocks were set.
var throttles = []struct {
	mask  uint64
	cause string
}{
	{0x4, "power cap"},
	{0x8, "hardware slowdown"},
	{0x10, "sync boost"},
	{0x20 | 0x40, "heat"},
	{0x80, "power brake"},
}

// WatchThrottling reads the driver's counters of throttled time, which miss nothing
// between two polls. The function that it returns reads them again, and gives the
// time between and the longest that any one cause held the clocks down in it.
// Both are zero if the driver has no such counters.
func (m *Monitor) WatchThrottling() func() (watchedNS, throttledNS int) {
	start, before := clock.Now(), m.gpu.throttled()
	return func() (watchedNS, throttledNS int) {
		for cause, after := range m.gpu.throttled() {
			if before, ok := before[cause]; ok && after >= before {
				watchedNS, throttledNS = int(clock.Now()-start), max(throttledNS, int(after-before))
			}
		}
		// A counter that moves in steps can bring in time from before the first reading.
		return watchedNS, min(throttledNS, watchedNS)
	}
}

// Summarise returns the worst that the readings show from the time start on.
func Summarise(readings []Reading, start int64) layout.Conditions {
	var c layout.Conditions
	var reasons uint64
	for _, r := range readings {
		if r.Time < start {
			continue
		}
		switch value := int(r.Value); r.Sensor {
		case ThrottleReasons:
			c.Throttling, reasons = layout.NotThrottled, reasons|r.Value
		case SMClock:
			c.ClockMHz = min(cmp.Or(c.ClockMHz, value), value)
		case Processes:
			c.Processes = max(c.Processes, value)
		}
	}
	var causes []string
	for _, t := range throttles {
		if reasons&t.mask != 0 {
			causes = append(causes, t.cause)
		}
	}
	c.Throttling = cmp.Or(strings.Join(causes, layout.CauseSeparator), c.Throttling)
	return c
}

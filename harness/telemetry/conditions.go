package telemetry

import (
	"cmp"
	"strings"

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

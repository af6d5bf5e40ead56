package otf2

import (
	"math"
	"math/bits"
	"time"
)

// A Clock gives the unit and range of an archive's timestamps.
type Clock struct {
	Resolution uint64    // ticks per second
	Offset     uint64    // no event is earlier
	Length     uint64    // no event is later than Offset+Length
	Realtime   time.Time // the date at Offset; zero if unknown
}

// Duration converts ticks, rounding down. It reports false if they do not fit.
func (c Clock) Duration(ticks uint64) (time.Duration, bool) {
	hi, lo := bits.Mul64(ticks, uint64(time.Second))
	if hi >= c.Resolution {
		return 0, false
	}
	ns, _ := bits.Div64(hi, lo, c.Resolution)
	return time.Duration(ns), ns <= math.MaxInt64
}

// Covering returns c with its range widened to hold first and last.
// A clock with neither Offset nor Realtime nor Length has no range yet.
func (c Clock) Covering(first, last uint64) Clock {
	if c.Offset == 0 && c.Length == 0 && c.Realtime.IsZero() {
		c.Offset = first
	}
	end := max(c.Offset+c.Length, last)
	if first < c.Offset {
		if earlier, ok := c.Duration(c.Offset - first); ok && !c.Realtime.IsZero() {
			c.Realtime = c.Realtime.Add(-earlier)
		}
		c.Offset = first
	}
	c.Length = end - c.Offset
	return c
}

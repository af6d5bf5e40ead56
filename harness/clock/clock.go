// Package clock is the time base of traces.
//
// A time is nanoseconds since the Unix epoch, so that the traces of different
// processes line up. The wall clock is read only once, at start-up; after that
// time advances with the monotonic clock, and never steps.
package clock

import "time"

var (
	origin     = time.Now()
	originUnix = origin.UnixNano()
)

// Now returns the present time, at the cost of one read of the monotonic clock.
func Now() int64 { return originUnix + int64(time.Since(origin)) }

// Of converts a time derived from time.Now in this process.
func Of(t time.Time) int64 { return originUnix + int64(t.Sub(origin)) }

package layout

import "strings"

// A Field binds a trace parameter to a variable. Either Text or Number is set.
// A parameter with the zero value is not written.
//
// The types that have Fields are generated from harness/params/definitions.toml.
type Field struct {
	Name   string
	Text   *string
	Number *int
}

// Throttled reports whether the GPU was seen to hold its clocks down.
func (c Conditions) Throttled() bool { return c.Throttling != "" && c.Throttling != NotThrottled }

// Shared reports whether another process was seen on the GPU.
func (c Conditions) Shared() bool { return c.Processes > 1 }

// IsCalibration reports whether c is one of the harness's own cases.
func (c *Case) IsCalibration() bool { return strings.HasPrefix(c.Workload, calibrationPrefix) }

// Measured reports whether a case with this status has samples.
func Measured(status string) bool { return status == Verified || status == Timed }

package record

import (
	"github.com/sparsetrace/sparsetrace/harness/activity"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/sample"
	"github.com/sparsetrace/sparsetrace/harness/telemetry"
)

// An Interval is a stretch of time. The zero Interval stands for a step not taken.
type Interval struct{ Start, End int64 }

// A Case is everything that happened in one round of one case.
type Case struct {
	layout.Case
	Interval

	Parameters []layout.Field // the operation's own

	Prepare   Interval
	Check     Interval // follows the first span
	Spans     []sample.Span
	Sustained Interval // follows the last span: the window in which energy was measured

	Activity []activity.Record
	Readings []telemetry.Reading
}

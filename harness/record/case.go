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

	Prepare Interval
	Check   Interval // follows the first span
	Spans   []sample.Span

	Activity []activity.Record
	Readings []telemetry.Reading
}

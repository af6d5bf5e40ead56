package telemetry

import (
	"testing"

	"github.com/sparsetrace/sparsetrace/harness/layout"
)

func TestSummarise(t *testing.T) {
	const idle, setClocks, display = 0x1, 0x2, 0x100
	for _, test := range []struct {
		readings []Reading
		want     layout.Conditions
	}{
		{nil, layout.Conditions{}},
		{[]Reading{{ThrottleReasons, 9, 0x4}, {SMClock, 9, 300}}, layout.Conditions{}},
		{[]Reading{{ThrottleReasons, 10, idle | setClocks | display}, {Processes, 10, 1}}, layout.Conditions{Throttling: layout.NotThrottled, Processes: 1}},
		{
			[]Reading{{ThrottleReasons, 10, 0x40}, {SMClock, 10, 1400}, {ThrottleReasons, 20, 0x4}, {ThrottleReasons, 30, 0}, {SMClock, 30, 1980}},
			layout.Conditions{Throttling: "power cap, heat", ClockMHz: 1400},
		},
	} {
		if got := Summarise(test.readings, 10); got != test.want {
			t.Errorf("%v: got %+v, want %+v", test.readings, got, test.want)
		}
	}
}

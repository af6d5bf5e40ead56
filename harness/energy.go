package harness

import (
	"errors"
	"time"

	"github.com/sparsetrace/sparsetrace/harness/clock"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/record"
	"github.com/sparsetrace/sparsetrace/harness/telemetry"
)

// discardEvery keeps the launches of an energy window from piling up.
const discardEvery = 50 * time.Millisecond

// An energyWindow is a [telemetry.EnergyWindow].
type energyWindow interface {
	Ran()
	End(outside float64) (layout.Energy, error)
}

// measureEnergy repeats the operation for the given time, and gives the case the
// energy of that or the reason why it has none. The launches are not recorded:
// there can be a million of them.
func (m *measurement) measureEnergy(length time.Duration, begin func() (energyWindow, error)) error {
	window, refusal := energyWindow(nil), errors.New("restoring the operands after each run also uses the GPU")
	if !m.resetLaunches {
		window, refusal = begin()
	}
	if refusal != nil {
		m.c.NoEnergy = refusal.Error()
		return nil
	}
	start := clock.Now()
	inside, err := m.sustain(start+int64(telemetry.Settling+length), window)
	m.c.Sustained = record.Interval{Start: start, End: clock.Now()}
	// The share is of the time that counts, which all of the rest may have fallen in.
	outside := min(1, float64(m.c.Sustained.End-start-inside)/float64(length))
	if m.c.Energy, refusal = window.End(outside); refusal != nil {
		m.c.NoEnergy = refusal.Error()
	}
	return err
}

// sustain runs the operation until the time end, and returns the time spent in it.
func (m *measurement) sustain(end int64, window energyWindow) (inside int64, err error) {
	// What is lost of launches that are thrown away does not matter.
	defer m.source.Drain() //nolint:errcheck
	for now, discard := clock.Now(), int64(0); now < end; now = clock.Now() {
		if err := m.op.Run(); err != nil {
			return 0, err
		}
		inside += clock.Now() - now
		window.Ran()
		if m.op.Reset != nil {
			if err := m.op.Reset(); err != nil {
				return 0, err
			}
		}
		if now >= discard {
			_, _ = m.source.Drain()
			discard = now + int64(discardEvery)
		}
	}
	return inside, nil
}

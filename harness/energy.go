package harness

import (
	"errors"
	"time"

	"github.com/sparsetrace/sparsetrace/harness/clock"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/record"
)

// discardEvery keeps the launches of an energy window from piling up.
const discardEvery = 50 * time.Millisecond

// An energyWindow is an EnergyWindow of package telemetry.
type energyWindow interface {
	Ran() (more bool)
	End(outside time.Duration) (layout.Energy, error)
}

// measureEnergy repeats the operation through a window, and gives the case the
// energy of that or the reason why it has none. The launches are not recorded:
// there can be a million of them.
func (m *measurement) measureEnergy(begin func() (energyWindow, error)) error {
	var window energyWindow
	var refusal error
	switch {
	case m.resetLaunches:
		refusal = errors.New("restoring the operands after each run also uses the GPU")
	case m.c.Timer == "":
		// Reset may launch unseen, or Run may use another GPU, or none.
		refusal = errors.New("its launches are not all accounted for")
	default:
		window, refusal = begin()
	}
	if refusal != nil {
		m.c.NoEnergy = refusal.Error()
		return nil
	}
	start := clock.Now()
	inside, err := m.sustain(window)
	m.c.Sustained = record.Interval{Start: start, End: clock.Now()}
	if energy, refusal := window.End(time.Duration(m.c.Sustained.End - start - inside)); refusal != nil {
		m.c.NoEnergy = refusal.Error()
	} else if err == nil {
		m.c.Energy = energy
	}
	return err
}

// sustain runs the operation for as long as the window needs, and returns the time spent in it.
func (m *measurement) sustain(window energyWindow) (inside int64, err error) {
	defer m.source.Drain() //nolint:errcheck // the launches are thrown away, so none can be lost
	for more, discard := true, int64(0); more; {
		now := clock.Now()
		if err := m.op.Run(); err != nil {
			return 0, err
		}
		inside += clock.Now() - now
		more = window.Ran()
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

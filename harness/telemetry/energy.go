package telemetry

import (
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sparsetrace/sparsetrace/harness/clock"
	"github.com/sparsetrace/sparsetrace/harness/layout"
)

const (
	// Settling is how long a load runs before its energy counts. A step of the
	// counter can hold energy from before the step, so this is several of them.
	Settling = 300 * time.Millisecond

	// powerLag is the time over which recent cards average their power readings.
	powerLag = time.Second

	// maxDisagreement is the share by which the counter and the power readings may differ.
	maxDisagreement = 0.2

	// maxOutside is the share of a window that may be spent between runs.
	maxOutside = 0.25

	counterPause = time.Millisecond
)

// ErrShared is why a GPU that served others too gives no energy.
var ErrShared = errors.New("other processes were on the GPU")

// A moment is a time, and how many runs of the operation had ended by then.
type moment struct{ time, runs int64 }

// A count is one reading of the energy counter, taken between two moments.
type count struct {
	before, after moment
	millijoules   uint64
}

// An EnergyWindow follows the GPU's energy counter while an operation is repeated.
//
// The counter moves in steps, about ten times a second. So only the stretch from
// one step to a later one has a known energy, and the steps are found by polling.
type EnergyWindow struct {
	runs       atomic.Int64
	start      int64
	stop, done chan struct{}

	counts []count
	watts  []float64 // of this load alone
	shared bool
}

// BeginEnergy opens a window, which must be ended. The error says why this GPU
// can give no energy.
func (m *Monitor) BeginEnergy() (*EnergyWindow, error) {
	if _, err := m.gpu.energy(); err != nil {
		return nil, err
	}
	w := &EnergyWindow{start: clock.Now(), stop: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(w.done)
		for next := w.start; ; {
			c := count{before: w.now()}
			value, err := m.gpu.energy()
			if c.after, c.millijoules = w.now(), value; err == nil {
				w.counts = append(w.counts, c)
			}
			if c.after.time >= next {
				w.observe(m.gpu, c.after.time)
				next = c.after.time + int64(period)
			}
			select {
			case <-time.After(counterPause):
			case <-w.stop:
				return
			}
		}
	}()
	return w, nil
}

// observe reads what may show the counter to be wrong, or not this process's alone.
func (w *EnergyWindow) observe(gpu sensors, now int64) {
	if processes, ok := gpu.read(Processes); ok && processes > 1 {
		w.shared = true
	}
	if milliwatts, ok := gpu.read(Power); ok && now >= w.start+int64(powerLag) {
		w.watts = append(w.watts, float64(milliwatts)/1000)
	}
}

func (w *EnergyWindow) now() moment { return moment{clock.Now(), w.runs.Load()} }

// Ran counts one more run of the operation.
func (w *EnergyWindow) Ran() { w.runs.Add(1) }

// End returns the energy of the window. outside is the time in it that was not
// spent in the operation. The error says why there is no figure.
func (w *EnergyWindow) End(outside time.Duration) (layout.Energy, error) {
	end := clock.Now()
	close(w.stop)
	<-w.done
	if w.shared {
		return layout.Energy{}, ErrShared
	}
	counts := slices.DeleteFunc(w.counts, func(c count) bool {
		return c.before.time < w.start+int64(Settling) || c.after.time > end
	})
	energy, err := cutAtSteps(counts, outside)
	if err != nil || len(w.watts) == 0 {
		return energy, err
	}
	slices.Sort(w.watts)
	read, counted := w.watts[len(w.watts)/2], float64(energy.Millijoules)/float64(energy.WindowNS)*1e6
	if math.Abs(read-counted) > maxDisagreement*read {
		return layout.Energy{}, errors.New("the GPU's energy counter disagrees with its power readings")
	}
	return energy, nil
}

// cutAtSteps returns the energy from the first step of the counter to the last.
func cutAtSteps(counts []count, outside time.Duration) (layout.Energy, error) {
	// A step came after one reading began, and before the next ended.
	var steps []count
	for i := 1; i < len(counts); i++ {
		if last, next := counts[i-1], counts[i]; next.millijoules < last.millijoules {
			return layout.Energy{}, errors.New("the GPU's energy counter went back")
		} else if next.millijoules > last.millijoules {
			steps = append(steps, count{last.before, next.after, next.millijoules})
		}
	}
	if len(steps) < 2 {
		return layout.Energy{}, errors.New("the GPU's energy counter hardly moved; lengthen --energy-window")
	}
	first, last := steps[0], steps[len(steps)-1]
	// Each end also cuts through a run.
	fewest, most := last.before.runs-first.after.runs-1, last.after.runs-first.before.runs+1
	runs := (fewest + most) / 2
	if 2*fewest < most {
		return layout.Energy{}, errors.New("too few runs fit between the steps of the energy counter; lengthen --energy-window")
	}
	// All the time outside the operation may have fallen between the two steps.
	share := float64(outside) / float64(last.before.time-first.after.time)
	if share > maxOutside {
		return layout.Energy{}, errors.New("too much of the window is spent between runs")
	}
	millijoules := last.millijoules - first.millijoules
	// Outside the operation the GPU idles, and so uses no more than its share.
	high := float64(runs) / float64(fewest) * (1 + 1/float64(millijoules))
	low := float64(runs) / float64(most) * (1 - 1/float64(millijoules)) * (1 - share)
	return layout.Energy{
		Millijoules: int(millijoules),
		WindowNS:    int(last.before.time-first.before.time+last.after.time-first.after.time) / 2,
		Runs:        int(runs),
		ErrorPPM:    int(math.Ceil(1e6 * max(high-1, 1-low))),
	}, nil
}

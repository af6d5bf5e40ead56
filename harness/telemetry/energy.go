package telemetry

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sparsetrace/sparsetrace/harness/clock"
	"github.com/sparsetrace/sparsetrace/harness/layout"
)

const (
	// settling is how long a load runs before its energy counts. A step of the
	// counter can hold energy from before the step, so this is several of them.
	settling = 300 * time.Millisecond

	// longestStep is how long a step of the counter is waited for.
	longestStep = time.Second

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
// The counter moves in steps, about ten times a second, and only the stretch from one step
// to a later one has a known energy. It is polled for those two steps alone, since with
// some drivers each reading makes it miss about 10 ms.
type EnergyWindow struct {
	gpu        sensors
	runs       atomic.Int64
	start      int64
	stop, done chan struct{}

	first, last count // the steps
	err         error
	watts       []float64 // of this load alone
	shared      bool
}

// BeginEnergy opens a window of at least the given length, which must be ended. The error
// says why this GPU can give no energy.
func (m *Monitor) BeginEnergy(length time.Duration) (*EnergyWindow, error) {
	if _, err := m.gpu.energy(); err != nil {
		return nil, err
	}
	w := &EnergyWindow{gpu: m.gpu, start: clock.Now(), stop: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(w.done)
		if w.first, w.err = w.stepAfter(settling); w.err == nil {
			w.last, w.err = w.stepAfter(length)
		}
	}()
	return w, nil
}

// stepAfter leaves the counter alone for a time, and then returns its next step.
func (w *EnergyWindow) stepAfter(quiet time.Duration) (count, error) {
	for end := clock.Now() + int64(quiet); clock.Now() < end && w.sleep(period); {
		w.observe()
	}
	last, err := w.count()
	for end := last.after.time + int64(longestStep); err == nil && last.after.time < end && w.sleep(counterPause); {
		var next count
		if next, err = w.count(); err == nil && next.millijoules != last.millijoules {
			// The step came after one reading began, and before the next ended.
			return count{last.before, next.after, next.millijoules}, nil
		}
		last = next
	}
	return count{}, cmp.Or(err, errors.New("the GPU's energy counter hardly moved"))
}

// sleep reports whether the window is still open after a time.
func (w *EnergyWindow) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-w.stop:
		return false
	}
}

func (w *EnergyWindow) count() (count, error) {
	before := w.now()
	millijoules, err := w.gpu.energy()
	return count{before, w.now(), millijoules}, err
}

// observe reads what may show the counter to be wrong, or not this process's alone.
func (w *EnergyWindow) observe() {
	if processes, ok := w.gpu.read(Processes); ok && processes > 1 {
		w.shared = true
	}
	if milliwatts, ok := w.gpu.read(Power); ok && clock.Now() >= w.start+int64(powerLag) {
		w.watts = append(w.watts, float64(milliwatts)/1000)
	}
}

func (w *EnergyWindow) now() moment { return moment{clock.Now(), w.runs.Load()} }

// Ran counts one more run of the operation, and reports whether the window needs another.
func (w *EnergyWindow) Ran() (more bool) {
	w.runs.Add(1)
	select {
	case <-w.done:
		return false
	default:
		return true
	}
}

// End returns the energy of the window. outside is the time in it that was not
// spent in the operation. The error says why there is no figure.
func (w *EnergyWindow) End(outside time.Duration) (layout.Energy, error) {
	close(w.stop)
	<-w.done
	if w.shared {
		return layout.Energy{}, ErrShared
	} else if w.err != nil {
		return layout.Energy{}, w.err
	}
	energy, err := between(w.first, w.last, outside)
	if err != nil || len(w.watts) == 0 {
		return energy, err
	}
	slices.Sort(w.watts)
	read, counted := w.watts[len(w.watts)/2], float64(energy.Millijoules)/float64(energy.WindowNS)*1e6
	if math.Abs(read-counted) > maxDisagreement*read {
		return layout.Energy{}, errors.New("the GPU's energy counter disagrees with its power readings")
	}
	// Either may be the one that is right.
	energy.ErrorPPM += int(math.Ceil(1e6 * math.Abs(read/counted-1)))
	return energy, nil
}

// between returns the energy from one step of the counter to a later one.
func between(first, last count, outside time.Duration) (layout.Energy, error) {
	if last.millijoules <= first.millijoules {
		return layout.Energy{}, errors.New("the GPU's energy counter went back")
	}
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

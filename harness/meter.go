package harness

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/sparsetrace/sparsetrace/harness/activity"
	"github.com/sparsetrace/sparsetrace/harness/clock"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/record"
	"github.com/sparsetrace/sparsetrace/harness/sample"
	"github.com/sparsetrace/sparsetrace/harness/telemetry"
)

// A Meter measures operations on one device.
type Meter struct {
	Device *Device
	Limits sample.Limits
	Cold   bool // flush the cache before each sample

	// Launches, if set, is where the GPU's launches come from: see [Device.TraceLaunches].
	Launches activity.Source

	capture string             // a file to save the case to, if any
	monitor *telemetry.Monitor // nil without NVML
	energy  time.Duration      // the length of the energy window, if any
}

// Measure runs op once, checks the result if asked to, warms op up and samples it.
// It does not close op. On an error it returns what had happened until then.
func (m Meter) Measure(op *Operation, check bool) (*record.Case, error) {
	c := new(record.Case)
	c.Start = clock.Now()
	err := m.measure(c, op, check, false)
	c.End = clock.Now()
	return c, err
}

// measure adds to c. onHost says that op does not use the device.
func (m Meter) measure(c *record.Case, op *Operation, check, onHost bool) error {
	run := measurement{c: c, source: m.Launches, op: sample.Operation{Run: op.Run, Reset: op.Reset}}
	if m.Cold {
		run.op.Flush = func() error { return m.Device.flushCache(onHost) }
	}
	if op.foreign && m.Device.sync != nil {
		if run.settle = m.Device.sync; !onHost {
			run.op.Reset = run.settled(op.Reset)
		}
	}
	if _, err := run.untimed(run.settle); err != nil { // the launches of Prepare
		return err
	}

	built := m.Device.MapsBuilt()
	if launches, err := run.warmUp(); err != nil {
		return m.saveFault(op, err)
	} else if onHost && op.foreign && (len(launches) > 0 || errors.Is(run.lost, activity.ErrDropped)) {
		return errors.New("it launches on the GPU, but would be reported under cpu; mark it OnGPU, or unset OnHost")
	}
	c.Maps = m.Device.MapsBuilt() - built
	if op.Work != nil {
		work := op.Work()
		c.Entries, c.Bytes, c.TableBytes = work.Entries, work.Bytes, work.TableBytes
		if work.UsesMap {
			c.Maps = max(c.Maps, 1)
		}
	}
	c.Status, c.Parameters = layout.Timed, op.Parameters
	var wrong error
	if check && op.Check != nil {
		if !op.OnlyRepeats {
			c.Status = layout.Verified
		}
		c.Check.Start = clock.Now()
		wrong = op.Check()
		c.Check.End = clock.Now()
	}
	if wrong != nil && !errors.Is(wrong, ErrWrong) && !errors.Is(wrong, ErrSkipped) { // a check may run op again
		return m.saveFault(op, wrong)
	}
	// A wrong result is captured too: that is when a capture is wanted most.
	unsaved := m.save(op)
	_, err := run.untimed(run.op.Reset)
	if err := cmp.Or(wrong, unsaved, err); err != nil {
		return err
	}
	if onHost || m.Launches == nil {
		return run.sample(m.Limits)
	}
	return m.measureOnGPU(&run, op)
}

func (m Meter) measureOnGPU(run *measurement, op *Operation) error {
	sampleLaunches := func() error {
		if op.foreign {
			return run.sampleForeign(m.Limits, m.Device.Choice().Ordinal)
		}
		return run.sampleLaunches(m.Limits)
	}
	if m.monitor == nil {
		if m.energy > 0 {
			run.c.NoEnergy = "there is no GPU telemetry"
		}
		return sampleLaunches()
	}
	c, throttling := run.c, m.monitor.WatchThrottling()
	if err := sampleLaunches(); err != nil {
		return err
	}
	watched, throttled := throttling()
	first := slices.IndexFunc(c.Spans, func(s sample.Span) bool { return !s.WarmUp })
	c.Readings = m.monitor.Drain()
	c.Conditions = telemetry.Summarise(c.Readings, c.Spans[first].Start)
	c.WatchedNS, c.ThrottledNS = watched, throttled
	if m.energy == 0 {
		return nil
	}
	if op.Repeatable || op.Reset == nil {
		run.op.Reset, run.resetLaunches = nil, false
	}
	// The conditions are those of the samples: a sustained load may well be throttled.
	err := run.measureEnergy(func() (energyWindow, error) { return m.monitor.BeginEnergy(m.energy) })
	later := m.monitor.Drain()
	c.Readings = append(c.Readings, later...)
	if c.Shared() || telemetry.Summarise(later, 0).Shared() {
		c.Energy = layout.Energy{NoEnergy: telemetry.ErrShared.Error()}
	}
	return err
}

func (m Meter) save(op *Operation) error {
	if m.capture == "" {
		return nil
	}
	if op.Capture == nil {
		return errors.New("this workload cannot be captured")
	}
	return op.Capture(m.capture)
}

// saveFault captures an operation that has left no output, and returns the fault.
func (m Meter) saveFault(op *Operation, fault error) error {
	if m.capture == "" || op.CaptureFault == nil {
		return fault
	}
	return errors.Join(fault, op.CaptureFault(m.capture))
}

// A measurement is a case in the making.
type measurement struct {
	c      *record.Case
	op     sample.Operation
	source activity.Source
	// settle, if set, waits for what a foreign operation has left running. That would lose its
	// records in a drain, and hold up the next sample.
	settle func() error

	window sample.Span // between the last two drains
	lost   error       // why launches are missing

	resetLaunches bool // whether Reset uses the GPU
}

// drain adds the launches since the last drain to the case, as belonging to the
// given operation, and returns them.
func (m *measurement) drain(operation int) []activity.Record {
	if m.source == nil {
		return nil
	}
	records, err := m.source.Drain()
	m.lost = cmp.Or(m.lost, err)
	for i := range records {
		records[i].Operation = operation
	}
	m.window = sample.Span{Start: max(m.window.End, m.c.Start), End: clock.Now()}
	activity.Align(records, m.c.Spans, m.window)
	start := len(m.c.Activity)
	m.c.Activity = append(m.c.Activity, records...)
	return m.c.Activity[start:]
}

// warmUp runs the operation once, and returns its launches.
func (m *measurement) warmUp() ([]activity.Record, error) {
	span, err := sample.Time(m.op.Run, 1)
	if err != nil {
		return nil, err
	}
	span.WarmUp = true
	m.c.Spans = append(m.c.Spans, span)
	if err := inTurn(m.settle); err != nil {
		return nil, err
	}
	return m.drain(len(m.c.Spans)), nil
}

// untimed calls step, which may be nil, and returns its launches.
func (m *measurement) untimed(step func() error) ([]activity.Record, error) {
	if err := inTurn(step); err != nil {
		return nil, err
	}
	return m.drain(0), nil
}

// settled returns step, which may be nil, followed by a wait for its launches.
func (m *measurement) settled(step func() error) func() error {
	return func() error { return inTurn(step, m.settle) }
}

// inTurn calls the steps that are not nil, up to the first error.
func inTurn(steps ...func() error) (err error) {
	for _, step := range steps {
		if step != nil && err == nil {
			err = step()
		}
	}
	return err
}

func (m *measurement) sample(limits sample.Limits) error {
	spans, err := sample.Measure(m.op, limits)
	m.c.Spans = append(m.c.Spans, spans...)
	return err
}

// sampleLaunches is sample for an operation whose launches are traced. Unless
// every launch of every sample is accounted for, the case gets no device time.
func (m *measurement) sampleLaunches(limits sample.Limits) (err error) {
	m.lost = nil // what was lost before now changes no figure
	var pattern activity.Pattern
	if pattern.Before, err = m.untimed(m.op.Flush); err != nil {
		return err
	}
	if pattern.Run, err = m.warmUp(); err != nil {
		return err
	}
	if pattern.After, err = m.untimed(m.op.Reset); err != nil {
		return err
	}
	m.resetLaunches = len(pattern.After) > 0
	first := len(m.c.Spans)
	if err := m.sample(limits); err != nil {
		return err
	}
	records := m.drain(0)
	if m.lost == nil {
		m.lost = pattern.Attribute(records, m.c.Spans, first)
	}
	if m.lost != nil {
		m.c.Untimed = m.lost.Error()
		return nil
	}
	m.c.Timer = m.source.Timer()
	activity.Align(records, m.c.Spans, m.window)
	return nil
}

// setOutcome records err, which ended a case, as its status.
func setOutcome(c *layout.Case, err error) {
	c.Reason = err.Error()
	switch {
	case errors.Is(err, ErrSkipped):
		c.Status = layout.Skipped
	case errors.Is(err, ErrWrong):
		c.Status = layout.Wrong
	default:
		c.Status = layout.Failed
	}
}

package telemetry

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sparsetrace/sparsetrace/harness/layout"
)

// A steppingGPU draws idle watts until its load begins and watts after that. Its
// counter shows what it had used at the last step, and takes a while to read.
type steppingGPU struct {
	sensors
	firstStep, load time.Time
	step, latency   time.Duration
	idle, watts     float64
	misread         float64 // its power readings are this many times the truth
	refusal         error
	pause           time.Duration // between two runs in the middle, at the load's power
	visit           time.Duration // when, into the load, another process comes for 200 ms
	blind           time.Duration // for how long each reading keeps the counter from counting
	readings        []time.Time
}

func (g *steppingGPU) energy() (uint64, error) {
	time.Sleep(g.latency / 3)
	at := g.firstStep.Add(time.Since(g.firstStep).Truncate(g.step))
	time.Sleep(g.latency - g.latency/3)
	joules := g.idle*at.Sub(g.firstStep).Seconds() + (g.watts-g.idle)*max(0, at.Sub(g.load).Seconds())
	g.readings = append(g.readings, time.Now())
	for i, reading := range g.readings[:len(g.readings)-1] {
		joules -= g.watts * max(0, min(g.blind, g.readings[i+1].Sub(reading), at.Sub(reading))).Seconds()
	}
	return uint64(1000 * joules), g.refusal
}

func (g *steppingGPU) read(sensor Sensor) (uint64, bool) {
	if sensor == Power {
		return uint64(1000 * g.watts * g.misread), true
	}
	if since := time.Since(g.load) - g.visit; g.visit > 0 && since >= 0 && since < 200*time.Millisecond {
		return 2, true
	}
	return 1, true
}

// window repeats an operation that takes the given time.
func (g *steppingGPU) window(t *testing.T, operation, length time.Duration) (energy layout.Energy, err error) {
	synctest.Test(t, func(*testing.T) {
		g.firstStep = time.Now()
		time.Sleep(time.Second + operation) // which shifts the load against the steps
		g.load = time.Now().Add(g.latency)  // when the window has opened
		var w *EnergyWindow
		if w, err = (&Monitor{gpu: g}).BeginEnergy(length); err != nil {
			return
		}
		var outside time.Duration
		for more := true; more; {
			time.Sleep(operation)
			more = w.Ran()
			if outside == 0 && time.Since(g.load) > settling+length/2 {
				time.Sleep(g.pause)
				outside = g.pause
			}
		}
		energy, err = w.End(outside)
	})
	return energy, err
}

func TestTheTrueEnergyLiesWithinTheUncertainty(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		g := &steppingGPU{
			step: time.Duration(20+random.IntN(100)) * time.Millisecond, latency: time.Duration(1+random.IntN(5000)) * time.Microsecond,
			idle: 70, watts: 100 + 600*random.Float64(), misread: 1,
		}
		operation := time.Duration(3e5 * math.Pow(300, random.Float64()))
		e, err := g.window(t, operation, 2*time.Second)
		if err != nil {
			t.Fatalf("%+v, %v a run: %v", g, operation, err)
		}
		got, want, bound := float64(e.Millijoules)/1000/float64(e.Runs), g.watts*operation.Seconds(), float64(e.ErrorPPM)/1e6
		if math.Abs(want/got-1) > bound || operation < 5*time.Millisecond && bound > 0.025 {
			t.Errorf("%+v, %v a run: %g J ±%.2f%%, want %g J", g, operation, got, 100*bound, want)
		}
		if watts := float64(e.Millijoules) / float64(e.WindowNS) * 1e6; math.Abs(watts/g.watts-1) > 0.01 {
			t.Errorf("%+v: %g W", g, watts)
		}
	}
}

func TestACounterThatSuffersFromBeingRead(t *testing.T) {
	for shift := range 10 {
		operation := time.Duration(1000+777*shift) * time.Microsecond
		g := &steppingGPU{step: time.Duration(100+shift) * time.Millisecond, latency: 4 * time.Millisecond, idle: 70, watts: 400, misread: 1, blind: 4 * time.Millisecond}
		e, err := g.window(t, operation, 2*time.Second)
		got, want := float64(e.Millijoules)/1000/float64(e.Runs), g.watts*operation.Seconds()
		if bound := float64(e.ErrorPPM) / 1e6; err != nil || math.Abs(want/got-1) > bound || bound > 0.07 {
			t.Errorf("%g J ±%.2f%%, want %g J: %v", got, 100*bound, want, err)
		}
	}
}

func TestAPauseBetweenRunsIsWithinTheUncertainty(t *testing.T) {
	const operation = 100 * time.Microsecond
	g := &steppingGPU{step: 190 * time.Millisecond, latency: time.Microsecond, watts: 400, misread: 1, pause: 150 * time.Millisecond}
	e, err := g.window(t, operation, time.Second)
	got, want := float64(e.Millijoules)/1000/float64(e.Runs), g.watts*operation.Seconds()
	if bound := float64(e.ErrorPPM) / 1e6; err != nil || 1-want/got > bound || 1-want/got < 0.12 {
		t.Errorf("%g J ±%.2f%%, want %g J: %v", got, 100*bound, want, err)
	}
}

func TestNoEnergyIsBetterThanAWrongOne(t *testing.T) {
	for cause, test := range map[string]struct {
		change    func(*steppingGPU)
		operation time.Duration
	}{
		"hardly moved":    {func(g *steppingGPU) { g.step = time.Minute }, time.Millisecond},
		"went back":       {func(g *steppingGPU) { g.idle, g.watts = 1e6, -100 }, time.Millisecond},
		"disagrees":       {func(g *steppingGPU) { g.misread = 1.7 }, time.Millisecond},
		"too few runs":    {func(*steppingGPU) {}, time.Second},
		"between runs":    {func(g *steppingGPU) { g.pause = 600 * time.Millisecond }, time.Millisecond},
		"other processes": {func(g *steppingGPU) { g.visit = time.Second }, time.Millisecond},
		"no counter":      {func(g *steppingGPU) { g.refusal = errors.New("no counter") }, time.Millisecond},
	} {
		g := &steppingGPU{step: 100 * time.Millisecond, latency: 4 * time.Millisecond, idle: 70, watts: 400, misread: 1}
		test.change(g)
		if e, err := g.window(t, test.operation, 2*time.Second); err == nil || !strings.Contains(err.Error(), cause) || e != (layout.Energy{}) {
			t.Errorf("%s: %+v, %v", cause, e, err)
		}
	}
}

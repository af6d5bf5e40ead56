// Package telemetry polls a GPU's sensors through NVML, away from the measuring
// thread. A build without cgo has no NVML, and Start says so.
package telemetry

import (
	"sync"
	"time"

	"github.com/sparsetrace/sparsetrace/harness/clock"
)

// period is half the time for which the driver holds a power reading.
const period = 50 * time.Millisecond

// A Sensor is one quantity that a GPU reports.
type Sensor int

// The sensors.
const (
	Power Sensor = iota
	SMClock
	Temperature
	Memory
	ThrottleReasons
	// Processes is read only by Drain: it is compared with Memory, which must hold still.
	Processes
	sensorCount
)

// A Description is how a sensor is defined in a trace.
type Description struct{ Name, Doc, Unit string }

// Describe returns the sensor's name and unit.
func (s Sensor) Describe() Description {
	return [sensorCount]Description{
		Power:           {"GPU power", "Power draw of the whole card, averaged by the driver", "mW"},
		SMClock:         {"GPU SM clock", "Clock of the multiprocessors", "MHz"},
		Temperature:     {"GPU temperature", "Temperature of the die", "degrees C"},
		Memory:          {"GPU memory", "Memory in use by all processes", "bytes"},
		ThrottleReasons: {"GPU throttle reasons", "NVML's bit mask of clock event reasons", "mask"},
		Processes:       {"GPU processes", "Processes with a compute context, this one among them", "processes"},
	}[s]
}

// A Reading is a sensor's value at a time of package clock.
type Reading struct {
	Sensor Sensor
	Time   int64
	Value  uint64
}

// sensors is one GPU's.
type sensors interface {
	// read reports false if the GPU has no such sensor or will not say.
	read(Sensor) (uint64, bool)
	// energy returns the millijoules used so far, or why they say nothing of this process.
	energy() (uint64, error)
	// throttled returns the nanoseconds so far for each cause that the driver counts.
	throttled() map[uint32]uint64
	driver() string
	close()
}

// A Monitor polls one GPU until it is closed.
type Monitor struct {
	gpu        sensors
	stop, done chan struct{}

	mu       sync.Mutex
	readings []Reading
}

// Start begins to poll the GPU with the UUID that CUDA gives it. An index would
// not do: NVML's ignore CUDA_VISIBLE_DEVICES.
func Start(uuid string) (*Monitor, error) {
	gpu, err := openSensors(uuid)
	if err != nil {
		return nil, err
	}
	return watch(gpu), nil
}

func watch(gpu sensors) *Monitor {
	m := &Monitor{gpu: gpu, stop: make(chan struct{}), done: make(chan struct{})}
	m.poll(Processes)
	go func() {
		defer close(m.done)
		defer gpu.close()
		ticker := time.NewTicker(period)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				m.poll(Processes)
			case <-m.stop:
				return
			}
		}
	}()
	return m
}

// poll reads the sensors that come before end.
func (m *Monitor) poll(end Sensor) {
	for sensor := range end {
		if value, ok := m.gpu.read(sensor); ok {
			m.mu.Lock()
			m.readings = append(m.readings, Reading{sensor, clock.Now(), value})
			m.mu.Unlock()
		}
	}
}

// Driver returns the version of the NVIDIA driver, or nothing if it is unknown.
func (m *Monitor) Driver() string { return m.gpu.driver() }

// Drain returns the readings since the last call, in order of time. It reads every
// sensor once more, so that a case shorter than the period has readings too.
func (m *Monitor) Drain() []Reading {
	m.poll(sensorCount)
	m.mu.Lock()
	defer m.mu.Unlock()
	readings := m.readings
	m.readings = nil
	return readings
}

// Close stops the polling and waits for it to end.
func (m *Monitor) Close() {
	close(m.stop)
	<-m.done
}

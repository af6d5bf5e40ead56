package kernels

import (
	"errors"
	"sync"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
)

// An IDMap says how a selection of columns maps old ids to new ones.
type IDMap = backend.IDMap

// The id-map modes. They give the same results at different costs.
const (
	AutoMap   = backend.AutoMap   // whichever should be faster; the default
	DenseMap  = backend.DenseMap  // a table over all ids
	SparseMap = backend.SparseMap // a structure whose size follows the selection
)

// ErrIndex is matched by every error in an index.
var ErrIndex = backend.ErrIndex

// A MemoryError reports an array that was refused for its size.
type MemoryError = backend.MemoryError

// A Device is a processor and its memory.
type Device struct {
	backend backend.Backend

	mu        sync.Mutex
	closed    bool
	idMap     IDMap
	mapsBuilt int
}

// NewDevice is for the back ends; programs call cpu.New or cuda.Open.
func NewDevice(b backend.Backend) *Device { return &Device{backend: b} }

// Name returns "cpu" or "cuda:N".
func (d *Device) Name() string { return d.backend.Name() }

// SetIDMap sets the id-map mode of later operations.
func (d *Device) SetIDMap(mode IDMap) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.idMap = mode
}

// MapsBuilt returns how many id maps the device has built. The mode has no
// effect on an operation that leaves the count as it was.
func (d *Device) MapsBuilt() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.mapsBuilt
}

// MemoryUsage returns the bytes that live values hold, and the most that was in
// use, scratch included, since the previous call.
func (d *Device) MemoryUsage() (used, peak int) { return d.backend.Memory().Usage() }

// Close releases the device and all values on it.
func (d *Device) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return nil
	}
	d.closed = true
	return d.backend.Close()
}

// An op is one public call in progress. Its methods report errors through
// [backend.Fail], and the arrays that they allocate last until the call ends.
type op struct {
	backend.Backend
	device *Device
}

// run carries out f on the operand, if there is one. The arrays that f returns
// outlive it.
func (d *Device) run(operand Value, f func(op) []backend.Array) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return errors.New("the device is closed")
	}
	var kept []backend.Array
	var failed error
	err := d.backend.Do(func() {
		failed = d.backend.Memory().Scope(func() []backend.Array {
			o := op{d.backend, d}
			if operand != nil {
				o.use(operand)
			}
			kept = f(o)
			return kept
		})
	})
	if err != nil {
		backend.Free(kept...)
	}
	if failed != nil {
		return failed
	}
	return err
}

// produce is run for a call whose result stays on the device.
func produce[V Value](d *Device, operand Value, f func(op) V) (V, error) {
	var result V
	err := d.run(operand, func(o op) []backend.Array {
		result = f(o)
		return result.arrays()
	})
	if err != nil {
		return *new(V), err
	}
	return result, nil
}

// inspect is run for a call whose result is on the host.
func inspect[T any](operand Value, f func(op) T) (T, error) {
	var result T
	err := operand.Device().run(operand, func(o op) []backend.Array {
		result = f(o)
		return nil
	})
	if err != nil {
		return *new(T), err
	}
	return result, nil
}

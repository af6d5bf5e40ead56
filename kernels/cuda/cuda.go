// Package cuda runs the operations of package kernels on an NVIDIA GPU.
//
// The kernels are CUDA C++, embedded in the binary. NVRTC compiles each one for
// the card at hand when it is first used, and the result is cached on disk.
// Building needs no CUDA toolkit; running needs the driver and NVRTC.
//
// To run kernels of your own, see [GPU.Load], [GPU.NewBuffer] and [GPU.Run].
package cuda

import (
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/nvrtc"
	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A GPU is a device, with what a profiler needs beyond its operations.
type GPU struct {
	*kernels.Device
	engine *engine
}

// Open opens the GPU with the given CUDA ordinal. If the machine has none, the
// error matches [driver.ErrNoGPU].
func Open(ordinal int) (*GPU, error) {
	d, err := driver.Open(ordinal)
	if err != nil {
		return nil, err
	}
	compiler, err := nvrtc.New(sources, d.Info().Arch)
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return open(d, compiler)
}

func open(d driver.Driver, compiler driver.Compiler) (*GPU, error) {
	g := &engine{driver: d, compiler: compiler, info: d.Info(), functions: map[instance]*function{}}
	g.memory = backend.NewMemory(g)
	if err := g.bound(g.openMailbox); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return &GPU{kernels.NewDevice(g), g}, nil
}

// Info describes the GPU.
func (gpu *GPU) Info() driver.Info { return gpu.engine.info }

// Sync waits for all work in the GPU's primary context, including that which other code queued.
func (gpu *GPU) Sync() error {
	g := gpu.engine
	return g.bound(func() { backend.Check(g.driver.SyncContext()) })
}

// FlushCache overwrites the L2 cache, and waits for that.
func (gpu *GPU) FlushCache() error {
	g := gpu.engine
	return g.Do(func() {
		backend.Check(g.memory.Scope(func() []backend.Array {
			// Twice the size, because eviction is not strictly by age.
			g.zeros(tensor.Complex128, 2*g.info.L2Bytes/tensor.Complex128.Size())
			return nil
		}))
	})
}

// An engine is the back end. Launches are queued on one stream, so memory that
// is freed while a launch still uses it can be lent to the next at once.
type engine struct {
	driver   driver.Driver
	compiler driver.Compiler
	info     driver.Info
	memory   *backend.Memory

	mu        sync.Mutex
	closed    bool
	functions map[instance]*function
	params    []uint64 // reused from launch to launch
	busy      bool     // work has been queued since the last wait
	mailbox   mailbox
	chain     chain
	staging   staging
	timer     timer
}

func (g *engine) Name() string { return fmt.Sprint("cuda:", g.info.Ordinal) }

func (g *engine) Memory() *backend.Memory { return g.memory }

// bound runs f with the GPU's context current on its thread.
func (g *engine) bound(f func()) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return errors.New("the device is closed")
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := g.driver.Bind(); err != nil {
		return err
	}
	return backend.Catch(f)
}

func (g *engine) Do(f func()) error {
	return g.bound(func() {
		f()
		g.wait()
	})
}

func (g *engine) Close() error {
	return g.bound(func() {
		g.closed = true
		backend.Check(g.driver.Close())
	})
}

// Reserve and Release make the engine the source of its own pool.
func (g *engine) Reserve(size int) (backend.Region, error) {
	address, err := driver.Ptr(0), driver.ErrOutOfMemory
	if size < g.info.MemoryBytes {
		address, err = g.driver.Alloc(size)
	}
	if errors.Is(err, driver.ErrOutOfMemory) {
		var free int
		if free, err = g.driver.FreeMemory(); err == nil {
			err = &backend.MemoryError{Need: float64(size), Available: float64(free)}
		}
	}
	return backend.Region{Addr: uint64(address)}, err
}

func (g *engine) Release(region backend.Region) {
	// Both fail only in a broken context, which the next call reports.
	_ = g.driver.Sync()
	_ = g.driver.Free(driver.Ptr(region.Addr))
}

func (g *engine) alloc(dtype tensor.DType, n int) backend.Array { return g.memory.Alloc(dtype, n) }

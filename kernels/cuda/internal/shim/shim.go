// Package shim runs CUDA kernels on the host, so that tests can check them with no GPU.
//
// It builds the kernels' own sources with the host's C++ compiler and runs the
// threads of a block as fibers. It is stricter than a GPU: fresh memory holds junk,
// and a stray access or a barrier that only some threads reach fails the launch.
// It cannot show races between blocks, and its times mean nothing. Only tests may
// import it.
//
// [New] gives a driver in this process. [Install] gives libraries that stand in for
// CUDA's own, so that any program can be tested whole.
package shim

import (
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
)

// New returns a simulated device and the compiler for it. It fails if the host has
// no working C++ compiler.
func New(sources fs.FS) (driver.Driver, driver.Compiler, error) {
	launch, err := scheduler()
	if err != nil {
		return nil, nil, err
	}
	return &device{launch: launch}, compiler{sources}, nil
}

// launching guards the scheduler's state and the kernels' shared memory, which
// all devices have in common.
var launching sync.Mutex

type function struct {
	name     string
	entry    uintptr
	launches uintptr
}

type transfer struct{ dst, src []byte }

type device struct {
	launch         uintptr
	memory, pinned heap
	functions      []function
	events         []time.Time
	// queued holds copies back for as long as a stream may, which exposes a
	// caller that touches pinned memory without waiting.
	queued []transfer
}

func (*device) Info() driver.Info {
	return driver.Info{Name: "simulated GPU", Multiprocessors: 2, L2Bytes: 1 << 16, MemoryBytes: memoryLimit}
}

func (*device) Bind() error { return nil }

func (d *device) Close() error {
	d.queued = nil
	return errors.Join(d.memory.freeAll(), d.pinned.freeAll())
}

func (d *device) Alloc(size int) (driver.Ptr, error) {
	data, err := d.memory.alloc(size)
	return address(data), err
}

func (d *device) Free(p driver.Ptr) error {
	d.drain()
	return d.memory.free(p)
}

func (d *device) FreeMemory() (int, error) { return memoryLimit - d.memory.used, nil }

func (d *device) AllocPinned(size int) ([]byte, driver.Ptr, error) {
	data, err := d.pinned.alloc(size)
	return data, address(data), err
}

func (d *device) CopyToDevice(dst driver.Ptr, pinned []byte) error {
	remote, err := d.counterpart(pinned, dst)
	d.queued = append(d.queued, transfer{remote, pinned})
	return err
}

func (d *device) CopyToHost(pinned []byte, src driver.Ptr) error {
	remote, err := d.counterpart(pinned, src)
	d.queued = append(d.queued, transfer{pinned, remote})
	return err
}

// counterpart checks both ends of a copy and returns the device's.
func (d *device) counterpart(pinned []byte, p driver.Ptr) ([]byte, error) {
	if len(pinned) == 0 {
		return nil, nil
	}
	if _, err := d.pinned.bytes(address(pinned), len(pinned)); err != nil {
		return nil, fmt.Errorf("shim: copy: pinned memory: %w", err)
	}
	remote, err := d.memory.bytes(p, len(pinned))
	if err != nil {
		return nil, fmt.Errorf("shim: copy: device memory: %w", err)
	}
	return remote, nil
}

func (d *device) drain() {
	for _, t := range d.queued {
		copy(t.dst, t.src)
	}
	d.queued = d.queued[:0]
}

func (d *device) Load(image driver.Image) (driver.Function, error) {
	entry, err := load(image.Code, "shim_kernel")
	if err != nil {
		return 0, fmt.Errorf("shim: load %s: %w", image.Symbol, err)
	}
	d.functions = append(d.functions, function{name: image.Symbol, entry: entry})
	return driver.Function(len(d.functions)), nil
}

func (d *device) Launch(l driver.Launch) error {
	if err := l.Check(); err != nil {
		return err
	}
	d.drain()
	f := &d.functions[l.Function-1]
	f.launches++
	launching.Lock()
	defer launching.Unlock()
	failure, _, _ := purego.SyscallN(d.launch, f.entry, uintptr(l.Grid), uintptr(l.Block),
		uintptr(unsafe.Pointer(&l.Params[0])), uintptr(8*len(l.Params)), f.launches)
	if failure != 0 {
		return fmt.Errorf("shim: %s: %s", f.name, unix.BytePtrToString(*(**byte)(unsafe.Pointer(&failure))))
	}
	return nil
}

func (d *device) Sync() error {
	d.drain()
	return nil
}

func (d *device) SyncContext() error { return d.Sync() }

func (d *device) NewEvent() (driver.Event, error) {
	d.events = append(d.events, time.Time{})
	return driver.Event(len(d.events)), nil
}

func (d *device) Record(e driver.Event) error {
	d.events[e-1] = time.Now()
	return nil
}

func (d *device) Wait(driver.Event) error { return d.Sync() }

func (d *device) Elapsed(start, end driver.Event) (time.Duration, error) {
	from, to := d.events[start-1], d.events[end-1]
	if from.IsZero() || to.IsZero() {
		return 0, errors.New("shim: elapsed time of an event that was never recorded")
	}
	return to.Sub(from), nil
}

// Package driver is the thin layer between Go and the CUDA driver API.
//
// By default libcuda is loaded at run time, so a binary builds without a toolkit
// and starts without a GPU. The build tag "gorgonia" routes the same calls
// through gorgonia.org/cu.
package driver

import (
	"errors"
	"fmt"
	"math"
	"time"
)

// ErrNoGPU is matched by the error of Open on a machine that has no NVIDIA GPU
// for this process. A GPU that is present but unusable gives another error.
var ErrNoGPU = errors.New("no CUDA GPU")

// ErrOutOfMemory is matched by the error of a refused allocation.
var ErrOutOfMemory = errors.New("out of GPU memory")

// Handles of the driver's objects.
type (
	Ptr      uint64 // an address on the device
	Function uintptr
	Event    uintptr
)

// Info describes a GPU.
type Info struct {
	Ordinal         int
	Name            string
	UUID            string // as NVML writes it, without the "GPU-" or "MIG-" prefix
	PCIBusID        string
	Arch            int // compute capability times ten: 90 for an H100
	Multiprocessors int
	L2Bytes         int
	MemoryBytes     int
	DriverVersion   int // 13000 for CUDA 13.0
}

// A Launch is one run of a kernel on a one-dimensional grid.
type Launch struct {
	Function    Function
	Grid, Block int
	// Params is the kernel's only parameter: a struct of 8-byte fields.
	Params []uint64
}

// CUDA's limits on a launch.
const (
	maxBlock  = 1024
	maxParams = 4096 / 8
)

// Check refuses a launch that no GPU accepts, before a size is cut to 32 bits.
func (l Launch) Check() error {
	if l.Function == 0 {
		return errors.New("cannot launch a kernel that was not loaded")
	}
	if l.Grid < 1 || l.Grid > math.MaxInt32 || l.Block < 1 || l.Block > maxBlock || len(l.Params) < 1 || len(l.Params) > maxParams {
		return fmt.Errorf("cannot launch %d blocks of %d threads with %d parameters", l.Grid, l.Block, len(l.Params))
	}
	return nil
}

// A Driver is one stream in the primary context of one GPU.
//
// A context belongs to an OS thread: lock the goroutine to its thread and call
// Bind before any other method but Info. Copies, launches and event records are
// queued on the stream and run in order. It serves one goroutine at a time.
type Driver interface {
	Info() Info
	Bind() error
	// Close frees everything that was allocated or loaded through the Driver.
	Close() error

	Alloc(size int) (Ptr, error)
	Free(Ptr) error
	FreeMemory() (int, error)
	// AllocPinned returns host memory that kernels can reach at the given address.
	AllocPinned(size int) ([]byte, Ptr, error)
	// CopyToDevice and CopyToHost take a part of what AllocPinned returned.
	CopyToDevice(dst Ptr, pinned []byte) error
	CopyToHost(pinned []byte, src Ptr) error

	Load(Image) (Function, error)
	Launch(Launch) error
	// Sync waits until the stream is idle.
	Sync() error
	// SyncContext waits until every stream of the context is, whoever made it.
	SyncContext() error

	NewEvent() (Event, error)
	Record(Event) error
	Wait(Event) error
	Elapsed(start, end Event) (time.Duration, error)
}

// An Image is one compiled kernel.
type Image struct {
	Code   []byte
	Symbol string // the kernel's mangled name
}

// A Compiler turns a kernel of a fixed set of source files into an image that
// its Driver can load.
type Compiler interface {
	// Compile instantiates kernel, a C++ name such as "scan<Lengths<int>>", in file.
	Compile(file, kernel string) (Image, error)
}

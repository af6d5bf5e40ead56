package driver

import (
	"cmp"
	"math"
	"runtime"
	"time"
	"unsafe"
)

// A gpu is the Driver that calls libcuda through purego.
type gpu struct {
	info            Info
	device          int32
	context, stream uintptr

	// What Close must release.
	allocations             map[Ptr]struct{}
	pinned, modules, events []uintptr

	// Arguments live here so that queueing and waiting allocate nothing.
	args      [11]uintptr
	params    [maxParams]uint64
	paramList [1]*uint64
	started   *Call
}

// quick is p.call without its allocation. No argument may point to Go memory outside g.
func (g *gpu) quick(p *proc, args ...uintptr) error {
	return p.call(g.args[:copy(g.args[:], args)]...)
}

func (g *gpu) Info() Info { return g.info }

func (g *gpu) Bind() error { return g.quick(cuCtxSetCurrent, g.context) }

// Close goes on past errors, since after a kernel has faulted every call fails.
func (g *gpu) Close() error {
	if g.context == 0 {
		return nil
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := cmp.Or(g.Bind(), g.Sync())
	release := func(p *proc, handles ...uintptr) {
		for _, h := range handles {
			err = cmp.Or(err, p.call(h))
		}
	}
	for p := range g.allocations {
		release(cuMemFree, uintptr(p))
	}
	release(cuMemFreeHost, g.pinned...)
	release(cuEventDestroy, g.events...)
	release(cuModuleUnload, g.modules...)
	release(cuStreamDestroy, g.stream)
	release(cuDevicePrimaryCtxRelease, uintptr(g.device))
	g.context, g.stream = 0, 0
	return err
}

func (g *gpu) Alloc(size int) (Ptr, error) {
	var p Ptr
	if err := cuMemAlloc.call(uintptr(unsafe.Pointer(&p)), uintptr(size)); err != nil {
		return 0, err
	}
	g.allocations[p] = struct{}{}
	return p, nil
}

func (g *gpu) Free(p Ptr) error {
	delete(g.allocations, p)
	return g.quick(cuMemFree, uintptr(p))
}

func (g *gpu) FreeMemory() (int, error) {
	var free, total int
	err := cuMemGetInfo.call(uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	return free, err
}

func (g *gpu) AllocPinned(size int) ([]byte, Ptr, error) {
	var host *byte
	if err := cuMemHostAlloc.call(uintptr(unsafe.Pointer(&host)), uintptr(size), hostAllocDeviceMap); err != nil {
		return nil, 0, err
	}
	g.pinned = append(g.pinned, uintptr(unsafe.Pointer(host)))
	var p Ptr
	if err := cuMemHostGetDevicePointer.call(uintptr(unsafe.Pointer(&p)), uintptr(unsafe.Pointer(host)), 0); err != nil {
		return nil, 0, err
	}
	return unsafe.Slice(host, size), p, nil
}

func start(b []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(b)) }

func (g *gpu) CopyToDevice(dst Ptr, pinned []byte) error {
	return g.quick(cuMemcpyHtoDAsync, uintptr(dst), uintptr(start(pinned)), uintptr(len(pinned)), g.stream)
}

func (g *gpu) CopyToHost(pinned []byte, src Ptr) error {
	return g.quick(cuMemcpyDtoHAsync, uintptr(start(pinned)), uintptr(src), uintptr(len(pinned)), g.stream)
}

func (g *gpu) Load(image Image) (Function, error) {
	var module uintptr
	if err := cuModuleLoadData.call(uintptr(unsafe.Pointer(&module)), uintptr(start(image.Code))); err != nil {
		return 0, err
	}
	g.modules = append(g.modules, module)
	var f Function
	symbol := []byte(image.Symbol + "\x00")
	err := cuModuleGetFunction.call(uintptr(unsafe.Pointer(&f)), module, uintptr(unsafe.Pointer(&symbol[0])))
	return f, err
}

func (g *gpu) Launch(l Launch) error {
	if err := l.Check(); err != nil {
		return err
	}
	copy(g.params[:], l.Params)
	g.paramList[0] = &g.params[0]
	const sharedBytes, extra = 0, 0
	return g.quick(cuLaunchKernel, uintptr(l.Function), uintptr(l.Grid), 1, 1, uintptr(l.Block), 1, 1,
		sharedBytes, g.stream, uintptr(unsafe.Pointer(&g.paramList)), extra)
}

func (g *gpu) Sync() error { return g.quick(cuStreamSynchronize, g.stream) }

func (g *gpu) SyncContext() error { return g.quick(cuCtxSynchronize) }

func (g *gpu) NewEvent() (Event, error) {
	var e uintptr
	if err := cuEventCreate.call(uintptr(unsafe.Pointer(&e)), 0); err != nil {
		return 0, err
	}
	g.events = append(g.events, e)
	return Event(e), nil
}

func (g *gpu) Record(e Event) error { return g.quick(cuEventRecord, uintptr(e), g.stream) }

func (g *gpu) Wait(e Event) error { return g.quick(cuEventSynchronize, uintptr(e)) }

func (g *gpu) Elapsed(start, end Event) (time.Duration, error) {
	var ms float32
	err := cuEventElapsedTime.call(uintptr(unsafe.Pointer(&ms)), uintptr(start), uintptr(end))
	return milliseconds(float64(ms)), err
}

func milliseconds(ms float64) time.Duration {
	return time.Duration(math.Round(ms * float64(time.Millisecond)))
}

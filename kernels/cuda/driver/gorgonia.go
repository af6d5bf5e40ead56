//go:build gorgonia

package driver

import (
	"reflect"
	"time"
	"unsafe"

	"gorgonia.org/cu"
)

// Name says which of the two drivers is built in.
const Name = "gorgonia"

// A gorgonia sends memory, copies, modules, launches and events through
// gorgonia.org/cu. It leaves to the embedded gpu what cu does not wrap (pinned
// memory, the attributes of a function, the log of a failed load), and opening and closing.
type gorgonia struct {
	*gpu
	queue cu.Stream
	words [maxParams]unsafe.Pointer // the address of each of gpu.params
}

func route(g *gpu) Driver {
	d := &gorgonia{gpu: g, queue: wrap[cu.Stream](g.stream)}
	for i := range d.words {
		d.words[i] = unsafe.Pointer(&g.params[i])
	}
	return d
}

// A handle is a type of cu that holds just the driver's handle, in a private field.
type handle interface {
	cu.CUContext | cu.Stream | cu.Module | cu.Function | cu.Event
}

func wrap[H handle](h uintptr) H   { return *(*H)(unsafe.Pointer(&h)) }
func unwrap[H handle](h H) uintptr { return *(*uintptr)(unsafe.Pointer(&h)) }

// translate recovers the CUresult from cu's private error type, so that both drivers fail alike.
func (p *proc) translate(err error) error {
	if code := reflect.ValueOf(err); code.CanInt() {
		return p.check(int32(code.Int()))
	}
	return err
}

func (d *gorgonia) Bind() error {
	return cuCtxSetCurrent.translate(cu.SetCurrentContext(wrap[cu.CUContext](d.context)))
}

func (d *gorgonia) Alloc(size int) (Ptr, error) {
	p, err := cu.MemAlloc(int64(size))
	if err != nil {
		return 0, cuMemAlloc.translate(err)
	}
	d.allocations[Ptr(p)] = struct{}{}
	return Ptr(p), nil
}

func (d *gorgonia) Free(p Ptr) error {
	delete(d.allocations, p)
	return cuMemFree.translate(cu.MemFree(cu.DevicePtr(p)))
}

func (d *gorgonia) FreeMemory() (int, error) {
	free, _, err := cu.MemInfo()
	return int(free), cuMemGetInfo.translate(err)
}

func (d *gorgonia) CopyToDevice(dst Ptr, pinned []byte) error {
	return cuMemcpyHtoDAsync.translate(cu.MemcpyHtoDAsync(cu.DevicePtr(dst), start(pinned), int64(len(pinned)), d.queue))
}

func (d *gorgonia) CopyToHost(pinned []byte, src Ptr) error {
	return cuMemcpyDtoHAsync.translate(cu.MemcpyDtoHAsync(start(pinned), cu.DevicePtr(src), int64(len(pinned)), d.queue))
}

func (d *gorgonia) Load(image Image) (Function, error) {
	module, err := cu.LoadData(string(image.Code))
	if err != nil {
		return 0, cuModuleLoadData.translate(err)
	}
	d.modules = append(d.modules, unwrap(module))
	f, err := module.Function(image.Symbol)
	return Function(unwrap(f)), cuModuleGetFunction.translate(err)
}

// Launch passes the struct as one argument for each word. cu copies 8 bytes from
// each into one array, and the driver reads the whole struct from the first's address.
func (d *gorgonia) Launch(l Launch) error {
	if err := l.Check(); err != nil {
		return err
	}
	words := d.words[:copy(d.params[:], l.Params)]
	return cuLaunchKernel.translate(wrap[cu.Function](uintptr(l.Function)).Launch(l.Grid, 1, 1, l.Block, 1, 1, 0, d.queue, words))
}

// Start leaves to the embedded gpu a call with an argument that cu would cut to 8 bytes.
func (d *gorgonia) Start(c *Call) error {
	if c.wide {
		return d.gpu.Start(c)
	}
	return cuLaunchKernel.translate(wrap[cu.Function](uintptr(c.function)).Launch(
		c.Grid[0], c.Grid[1], c.Grid[2], c.Block[0], c.Block[1], c.Block[2], c.SharedBytes, d.queue, c.args))
}

func (d *gorgonia) Sync() error { return cuStreamSynchronize.translate(d.queue.Synchronize()) }

func (d *gorgonia) SyncContext() error { return cuCtxSynchronize.translate(cu.Synchronize()) }

func (d *gorgonia) NewEvent() (Event, error) {
	e, err := cu.MakeEvent(cu.DefaultEvent)
	if err != nil {
		return 0, cuEventCreate.translate(err)
	}
	d.events = append(d.events, unwrap(e))
	return Event(unwrap(e)), nil
}

func (e Event) cu() cu.Event { return wrap[cu.Event](uintptr(e)) }

func (d *gorgonia) Record(e Event) error { return cuEventRecord.translate(e.cu().Record(d.queue)) }

func (d *gorgonia) Wait(e Event) error { return cuEventSynchronize.translate(e.cu().Synchronize()) }

func (d *gorgonia) Elapsed(start, end Event) (time.Duration, error) {
	ms, err := start.cu().Elapsed(end.cu())
	return milliseconds(ms), cuEventElapsedTime.translate(err)
}

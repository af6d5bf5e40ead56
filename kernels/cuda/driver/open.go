package driver

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Open opens the GPU with the given ordinal among those visible to the process.
func Open(ordinal int) (Driver, error) {
	count, err := Count()
	if err != nil {
		return nil, err
	}
	if ordinal < 0 || ordinal >= count {
		return nil, fmt.Errorf("there is no GPU %d: this process sees %d, numbered from 0", ordinal, count)
	}
	g := &gpu{allocations: map[Ptr]struct{}{}}
	if err := g.open(ordinal); err != nil {
		return nil, fmt.Errorf("GPU %d: %w", ordinal, explain(err))
	}
	return route(g), nil
}

// Version returns the newest CUDA release that the installed driver supports, as
// in [Info], or 0 if there is no driver. It starts no GPU.
func Version() int {
	var version int32
	if loadLibcuda() != nil || cuDriverGetVersion.call(uintptr(unsafe.Pointer(&version))) != nil {
		return 0
	}
	return int(version)
}

// deviceFiles matches the files through which a process reaches NVIDIA GPUs.
var deviceFiles = "/dev/nvidia[0-9]*"

// absent words the lack of a real libcuda, which is a fault only where there is a GPU.
func absent(cause error, remedy string) error {
	if files, _ := filepath.Glob(deviceFiles); len(files) > 0 {
		return fmt.Errorf("%s exists but cannot be used: %w; %s", files[0], cause, remedy)
	}
	return fmt.Errorf("%w: %w", ErrNoGPU, cause)
}

// explain adds the remedy to an error met while opening a GPU.
func explain(err error) error {
	remedy := "check that nvidia-smi works and that the nvidia_uvm module is loaded"
	if failed, ok := errors.AsType[*callError](err); ok {
		switch failed.code {
		case errorNoDevice:
			return fmt.Errorf("%w: %w", ErrNoGPU, err)
		case errorStubLibrary:
			return absent(fmt.Errorf("%s is the toolkit's stub", libcudaName), "take the stubs folder out of LD_LIBRARY_PATH")
		case errorOutOfMemory, errorDeviceUnavailable:
			remedy = "see in nvidia-smi whether another process holds the GPU"
		case errorSystemNotReady:
			remedy = "the nvidia-fabricmanager service must be running"
		case errorDriverMismatch, errorCompatUnsupported:
			remedy = "libcuda does not match the kernel module: take any compat folder out of LD_LIBRARY_PATH, or reboot after a driver update"
		}
	}
	return fmt.Errorf("%w; %s", err, remedy)
}

func (g *gpu) open(ordinal int) (err error) {
	if err := cuDeviceGet.call(uintptr(unsafe.Pointer(&g.device)), uintptr(ordinal)); err != nil {
		return err
	}
	if g.info, err = describe(ordinal, uintptr(g.device)); err != nil {
		return err
	}
	if err := cuDevicePrimaryCtxRetain.call(uintptr(unsafe.Pointer(&g.context)), uintptr(g.device)); err != nil {
		return err
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err = g.Bind(); err == nil {
		err = cuStreamCreate.call(uintptr(unsafe.Pointer(&g.stream)), streamNonBlocking)
	}
	if err != nil {
		_ = cuDevicePrimaryCtxRelease.call(uintptr(g.device))
	}
	return err
}

func describe(ordinal int, device uintptr) (Info, error) {
	var (
		name, bus                         [256]byte
		id                                [16]byte
		memory                            int
		major, minor, multiprocessors, l2 int32
	)
	attribute := func(value *int32, which uintptr) error {
		return cuDeviceGetAttribute.call(uintptr(unsafe.Pointer(value)), which, device)
	}
	err := cmp.Or(
		cuDeviceGetName.call(uintptr(unsafe.Pointer(&name)), uintptr(len(name)), device),
		cuDeviceGetPCIBusID.call(uintptr(unsafe.Pointer(&bus)), uintptr(len(bus)), device),
		cuDeviceGetUUID.call(uintptr(unsafe.Pointer(&id)), device),
		cuDeviceTotalMem.call(uintptr(unsafe.Pointer(&memory)), device),
		attribute(&major, attributeArchMajor),
		attribute(&minor, attributeArchMinor),
		attribute(&multiprocessors, attributeMultiprocessors),
		attribute(&l2, attributeL2Bytes),
	)
	return Info{
		Ordinal:         ordinal,
		Name:            unix.ByteSliceToString(name[:]),
		UUID:            fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]),
		PCIBusID:        unix.ByteSliceToString(bus[:]),
		Arch:            int(10*major + minor),
		Multiprocessors: int(multiprocessors),
		L2Bytes:         int(l2),
		MemoryBytes:     memory,
		DriverVersion:   Version(),
	}, err
}

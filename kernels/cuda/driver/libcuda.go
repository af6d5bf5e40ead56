package driver

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// A proc is a function of libcuda that returns a CUresult.
type proc struct {
	name string
	addr uintptr
}

var procs []*proc

func declare(name string) *proc {
	p := &proc{name: name}
	procs = append(procs, p)
	return p
}

// Each symbol is the one that cuda.h selects in CUDA 12.0, except that
// cuDeviceGetUuid_v2 is needed to tell MIG instances apart. Later drivers keep them all.
var (
	cuInit                    = declare("cuInit")
	cuGetErrorName            = declare("cuGetErrorName")
	cuGetErrorString          = declare("cuGetErrorString")
	cuDriverGetVersion        = declare("cuDriverGetVersion")
	cuDeviceGetCount          = declare("cuDeviceGetCount")
	cuDeviceGet               = declare("cuDeviceGet")
	cuDeviceGetName           = declare("cuDeviceGetName")
	cuDeviceGetUUID           = declare("cuDeviceGetUuid_v2")
	cuDeviceGetPCIBusID       = declare("cuDeviceGetPCIBusId")
	cuDeviceGetAttribute      = declare("cuDeviceGetAttribute")
	cuDeviceTotalMem          = declare("cuDeviceTotalMem_v2")
	cuDevicePrimaryCtxRetain  = declare("cuDevicePrimaryCtxRetain")
	cuDevicePrimaryCtxRelease = declare("cuDevicePrimaryCtxRelease_v2")
	cuCtxSetCurrent           = declare("cuCtxSetCurrent")
	cuCtxSynchronize          = declare("cuCtxSynchronize")
	cuStreamCreate            = declare("cuStreamCreate")
	cuStreamDestroy           = declare("cuStreamDestroy_v2")
	cuStreamSynchronize       = declare("cuStreamSynchronize")
	cuMemAlloc                = declare("cuMemAlloc_v2")
	cuMemFree                 = declare("cuMemFree_v2")
	cuMemGetInfo              = declare("cuMemGetInfo_v2")
	cuMemHostAlloc            = declare("cuMemHostAlloc")
	cuMemHostGetDevicePointer = declare("cuMemHostGetDevicePointer_v2")
	cuMemFreeHost             = declare("cuMemFreeHost")
	cuMemcpyHtoDAsync         = declare("cuMemcpyHtoDAsync_v2")
	cuMemcpyDtoHAsync         = declare("cuMemcpyDtoHAsync_v2")
	cuModuleLoadData          = declare("cuModuleLoadData")
	cuModuleGetFunction       = declare("cuModuleGetFunction")
	cuModuleUnload            = declare("cuModuleUnload")
	cuLaunchKernel            = declare("cuLaunchKernel")
	cuEventCreate             = declare("cuEventCreate")
	cuEventDestroy            = declare("cuEventDestroy_v2")
	cuEventRecord             = declare("cuEventRecord")
	cuEventSynchronize        = declare("cuEventSynchronize")
	cuEventElapsedTime        = declare("cuEventElapsedTime")
)

// Values from cuda.h.
const (
	streamNonBlocking  = 1
	hostAllocDeviceMap = 2

	attributeMultiprocessors = 16
	attributeL2Bytes         = 38
	attributeArchMajor       = 75
	attributeArchMinor       = 76

	errorOutOfMemory       = 2
	errorStubLibrary       = 34
	errorDeviceUnavailable = 46
	errorNoDevice          = 100
	errorSystemNotReady    = 802
	errorDriverMismatch    = 803
	errorCompatUnsupported = 804
)

const libcudaName = "libcuda.so.1"

var libcuda uintptr

var loadLibcuda = sync.OnceValue(func() (err error) {
	if libcuda, err = purego.Dlopen(libcudaName, purego.RTLD_NOW|purego.RTLD_LOCAL); err != nil {
		return absent(err, "install the NVIDIA driver's libraries, or start the container with GPU support")
	}
	return find(procs...)
})

func find(procs ...*proc) (err error) {
	for _, p := range procs {
		if p.addr, err = purego.Dlsym(libcuda, p.name); err != nil {
			return fmt.Errorf("%s lacks %s; install an NVIDIA driver for CUDA 12 or later", libcudaName, p.name)
		}
	}
	return nil
}

// call calls p. A Go pointer must be converted to uintptr in the argument list itself.
//
//go:uintptrescapes
func (p *proc) call(args ...uintptr) error {
	result, _, _ := purego.SyscallN(p.addr, args...)
	return p.check(int32(result))
}

func (p *proc) check(result int32) error {
	if result == 0 {
		return nil
	}
	return &callError{p, result}
}

// A callError is a CUresult other than success.
type callError struct {
	proc *proc
	code int32
}

func (e *callError) Error() string {
	var name, text *byte
	if cuGetErrorName.call(uintptr(e.code), uintptr(unsafe.Pointer(&name))) != nil ||
		cuGetErrorString.call(uintptr(e.code), uintptr(unsafe.Pointer(&text))) != nil {
		return fmt.Sprintf("%s: CUDA error %d", e.proc.name, e.code)
	}
	return fmt.Sprintf("%s: %s (%s)", e.proc.name, unix.BytePtrToString(text), unix.BytePtrToString(name))
}

func (e *callError) Is(target error) bool {
	return target == ErrOutOfMemory && e.code == errorOutOfMemory
}

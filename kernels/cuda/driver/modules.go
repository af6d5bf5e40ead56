package driver

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Module is a loaded cubin or PTX file. Its kernels share its global variables.
type Module uintptr

// Modules is the part of a [Driver] that runs kernels of any signature and shape.
// Every Driver that [Open] returns has it.
type Modules interface {
	// LoadModule takes a cubin or the text of PTX.
	LoadModule(code []byte) (Module, error)
	UnloadModule(Module) error
	// NewCall checks c against the GPU and the kernel, and readies it for Start.
	NewCall(m Module, symbol string, c Config) (*Call, error)
	// Start queues the call on the stream.
	Start(*Call) error
}

// A Config is what stands between <<< and >>> in CUDA C++, and the arguments.
type Config struct {
	Grid, Block [3]int
	SharedBytes int      // of dynamic shared memory
	Args        [][]byte // the bytes of each parameter
}

// Check refuses a shape that no GPU accepts. A grid may be empty.
func (c Config) Check() error {
	const maxGridYZ, maxBlockZ = 65535, 64
	for axis, name := range "xyz" {
		if most := [...]int{math.MaxInt32, maxGridYZ, maxGridYZ}[axis]; c.Grid[axis] < 0 || c.Grid[axis] > most {
			return fmt.Errorf("the grid has %d blocks along %c; CUDA allows up to %d", c.Grid[axis], name, most)
		}
		if most := [...]int{maxBlock, maxBlock, maxBlockZ}[axis]; c.Block[axis] < 1 || c.Block[axis] > most {
			return fmt.Errorf("a block has %d threads along %c; CUDA allows 1 to %d", c.Block[axis], name, most)
		}
	}
	if c.Threads() > maxBlock {
		return fmt.Errorf("a block has %d threads; CUDA allows up to %d", c.Threads(), maxBlock)
	}
	if c.SharedBytes < 0 || c.SharedBytes > math.MaxInt32 {
		return fmt.Errorf("a block cannot have %d bytes of shared memory", c.SharedBytes)
	}
	return nil
}

// Blocks returns the number of blocks in the grid.
func (c Config) Blocks() int { return c.Grid[0] * c.Grid[1] * c.Grid[2] }

// Threads returns the number of threads in a block.
func (c Config) Threads() int { return c.Block[0] * c.Block[1] * c.Block[2] }

// A Call is a launch that can be queued any number of times without allocating.
type Call struct {
	Config
	function Function
	args     []unsafe.Pointer // each to a copy that is padded to whole words
	wide     bool             // an argument has more than one word
}

// These are looked up on first use, so that nothing else depends on them.
var (
	cuModuleLoadDataEx = &proc{name: "cuModuleLoadDataEx"}
	cuFuncGetAttribute = &proc{name: "cuFuncGetAttribute"}
	cuFuncSetAttribute = &proc{name: "cuFuncSetAttribute"}

	findModuleProcs = sync.OnceValue(func() error { return find(cuModuleLoadDataEx, cuFuncGetAttribute, cuFuncSetAttribute) })
)

// Values from cuda.h.
const (
	jitErrorLog     = 5
	jitErrorLogSize = 6

	functionMaxThreads       = 0
	functionStaticShared     = 1
	functionMaxDynamicShared = 8

	attributeMaxSharedOptIn = 97
)

func (g *gpu) LoadModule(code []byte) (Module, error) {
	if err := findModuleProcs(); err != nil {
		return 0, err
	}
	var module uintptr
	var log [4096]byte
	code = append(slices.Clip(code), 0) // PTX is a C string
	options := [...]int32{jitErrorLog, jitErrorLogSize}
	values := struct {
		log  *byte
		size uintptr
	}{&log[0], uintptr(len(log))}
	if err := cuModuleLoadDataEx.call(uintptr(unsafe.Pointer(&module)), uintptr(unsafe.Pointer(&code[0])),
		uintptr(len(options)), uintptr(unsafe.Pointer(&options)), uintptr(unsafe.Pointer(&values))); err != nil {
		if first, _, _ := strings.Cut(unix.ByteSliceToString(log[:]), "\n"); first != "" {
			err = fmt.Errorf("%s; %w", first, err)
		}
		return 0, err
	}
	g.modules = append(g.modules, module)
	return Module(module), nil
}

func (g *gpu) UnloadModule(m Module) error {
	g.modules = slices.DeleteFunc(g.modules, func(h uintptr) bool { return h == uintptr(m) })
	return cuModuleUnload.call(uintptr(m))
}

func (g *gpu) NewCall(m Module, symbol string, config Config) (*Call, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	c := &Call{Config: config}
	name := []byte(symbol + "\x00")
	if err := cuModuleGetFunction.call(uintptr(unsafe.Pointer(&c.function)), uintptr(m), uintptr(unsafe.Pointer(&name[0]))); err != nil {
		return nil, err
	}
	for _, arg := range config.Args {
		words := make([]uint64, len(arg)/8+1)
		copy(unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), len(arg)), arg)
		c.args, c.wide = append(c.args, unsafe.Pointer(&words[0])), c.wide || len(arg) > 8
	}
	return c, g.admit(c)
}

// admit says why the kernel cannot have c's threads or shared memory, which a failed
// launch would not, and opts in to shared memory beyond the usual 48 KiB.
func (g *gpu) admit(c *Call) error {
	var threads, static, dynamic, most int32
	attribute := func(value *int32, which uintptr) error {
		return cuFuncGetAttribute.call(uintptr(unsafe.Pointer(value)), which, uintptr(c.function))
	}
	switch err := cmp.Or(attribute(&threads, functionMaxThreads), attribute(&static, functionStaticShared), attribute(&dynamic, functionMaxDynamicShared)); {
	case err != nil:
		return err
	case c.Threads() > int(threads):
		return fmt.Errorf("a block has %d threads, and the kernel's registers or __launch_bounds__ allow %d", c.Threads(), threads)
	case c.SharedBytes <= int(dynamic):
		return nil
	}
	if err := cuDeviceGetAttribute.call(uintptr(unsafe.Pointer(&most)), attributeMaxSharedOptIn, uintptr(g.device)); err != nil {
		return err
	}
	if total := c.SharedBytes + int(static); total > int(most) {
		return fmt.Errorf("a block needs %d bytes of shared memory, and this GPU allows %d", total, most)
	}
	return cuFuncSetAttribute.call(uintptr(c.function), functionMaxDynamicShared, uintptr(c.SharedBytes))
}

func (g *gpu) Start(c *Call) error {
	const extra = 0
	g.started = c // which keeps its arguments on the heap, and alive
	return g.quick(cuLaunchKernel, uintptr(c.function), uintptr(c.Grid[0]), uintptr(c.Grid[1]), uintptr(c.Grid[2]),
		uintptr(c.Block[0]), uintptr(c.Block[1]), uintptr(c.Block[2]),
		uintptr(c.SharedBytes), g.stream, uintptr(unsafe.Pointer(unsafe.SliceData(c.args))), extra)
}

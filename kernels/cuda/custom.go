package cuda

import (
	"errors"
	"fmt"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A Buffer is memory on a GPU, for kernels of the caller's own. Its methods return
// when their work is done, and panic if a range lies outside it.
type Buffer struct {
	engine       *engine
	block        *backend.Block
	offset, size int
}

// SetExactMemory gives each later array and buffer an allocation of its own, of just its size.
// That is slow, but a memory checker knows no other bounds.
func (gpu *GPU) SetExactMemory() { gpu.engine.memory.Exact = true }

// ExactMemory reports whether [GPU.SetExactMemory] was called.
func (gpu *GPU) ExactMemory() bool { return gpu.engine.memory.Exact }

// NewBuffer returns size bytes with undefined contents, aligned to 256.
func (gpu *GPU) NewBuffer(size int) (Buffer, error) {
	b := Buffer{engine: gpu.engine, size: size}
	err := b.engine.Do(func() {
		backend.Check(b.engine.memory.Scope(func() []backend.Array {
			array := b.engine.alloc(tensor.Uint8, size)
			b.block = array.Block
			return []backend.Array{array}
		}))
	})
	return b, err
}

// Address returns what a kernel takes for a pointer to b.
func (b Buffer) Address() driver.Ptr { return driver.Ptr(b.block.Addr) + driver.Ptr(b.offset) }

// Size returns the number of bytes.
func (b Buffer) Size() int { return b.size }

// Slice returns a view of the bytes from lo up to hi.
func (b Buffer) Slice(lo, hi int) Buffer {
	if lo < 0 || lo > hi || hi > b.size {
		panic(fmt.Sprintf("cuda: bytes %d to %d of a buffer of %d", lo, hi, b.size))
	}
	b.offset, b.size = b.offset+lo, hi-lo
	return b
}

// Free frees the memory that b is, or is a view of.
func (b Buffer) Free() { b.block.Free() }

func (b Buffer) do(f func(*engine)) error {
	if b.block.Freed() {
		return errors.New("the buffer has been freed")
	}
	return b.engine.Do(func() { f(b.engine) })
}

// Write copies data to the start of b.
func (b Buffer) Write(data []byte) error {
	to := b.Slice(0, len(data))
	return b.do(func(g *engine) { g.upload(to.Address(), data) })
}

// Read fills data from the start of b.
func (b Buffer) Read(data []byte) error {
	from := b.Slice(0, len(data))
	return b.do(func(g *engine) { g.download(data, from.Address()) })
}

// Fill repeats a pattern of 1, 4, 8 or 16 bytes over b, whose place and size
// must be multiples of its length.
func (b Buffer) Fill(pattern []byte) error {
	word, ok := wordTypes[len(pattern)]
	if !ok || (b.offset|b.size)%len(pattern) != 0 {
		return fmt.Errorf("cannot fill %d bytes with a pattern of %d", b.size, len(pattern))
	}
	return b.do(func(g *engine) {
		g.transform(fill, types{value: word}, b.size/word.Size(), b.Address(), scalar(pattern))
	})
}

var wordTypes = map[int]tensor.DType{1: tensor.Bool, 4: tensor.Int32, 8: tensor.Int64, 16: tensor.Complex128}

// CopyFrom copies src to the start of b. They must not overlap.
func (b Buffer) CopyFrom(src Buffer) error {
	to, size := b.Slice(0, src.size), 16
	for size > 1 && (size == 2 || (b.offset|src.offset|src.size)%size != 0) {
		size /= 2
	}
	return b.do(func(g *engine) {
		g.transform(copyWords, types{value: wordTypes[size]}, src.size/size, to.Address(), src.Address())
	})
}

// A Module is a cubin or PTX file that has been loaded on a GPU.
type Module struct {
	engine *engine
	driver driver.Modules
	handle driver.Module
	closed bool
}

// Load loads a cubin, such as [nvrtc.Build] makes, or the text of PTX.
func (gpu *GPU) Load(code []byte) (*Module, error) {
	m := &Module{engine: gpu.engine, driver: gpu.engine.driver.(driver.Modules)}
	if err := m.engine.bound(func() { m.handle = backend.Must(m.driver.LoadModule(code)) }); err != nil {
		return nil, err
	}
	return m, nil
}

var errUnloaded = errors.New("the module is closed")

// Close unloads m, after which its launches cannot be run.
func (m *Module) Close() error {
	return m.engine.bound(func() {
		if !m.closed {
			m.closed = true
			backend.Check(m.driver.UnloadModule(m.handle))
		}
	})
}

// A Launch is a kernel with its grid and arguments, ready to be run any number of times.
type Launch struct {
	module *Module
	call   *driver.Call
	span   Span
}

// Launch prepares a launch of the kernel with the given symbol. Nothing here can tell
// whether the arguments suit the kernel: see package signature.
func (m *Module) Launch(symbol string, c driver.Config) (*Launch, error) {
	l := &Launch{module: m, span: Span{Kind: Kernel, Name: symbol, Symbol: symbol, Grid: c.Blocks(), Block: c.Threads()}}
	err := m.engine.bound(func() {
		if m.closed {
			backend.Fail(errUnloaded)
		}
		l.call = backend.Must(m.driver.NewCall(m.handle, symbol, c))
	})
	if err != nil {
		return nil, err
	}
	return l, nil
}

// Run queues the launches in order, and waits for the last. One with an empty grid does nothing.
func (gpu *GPU) Run(launches ...*Launch) error {
	g := gpu.engine
	return g.Do(func() {
		for _, l := range launches {
			if l.module.closed {
				backend.Fail(errUnloaded)
			}
			if l.span.Grid > 0 {
				g.queue(l.span, func() error { return l.module.driver.Start(l.call) })
			}
		}
	})
}

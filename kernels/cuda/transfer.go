package cuda

import (
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/parallel"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

const stageBytes = 8 << 20

// staging is two pinned buffers: the host works on one while the other crosses
// the bus. Go's own memory cannot be handed to a copy that outlasts the call.
type staging struct {
	stages [2]stage
	turn   int
}

type stage struct {
	pinned []byte
	idle   driver.Event
}

// nextStage returns the buffer that was used longer ago, once it is free.
func (g *engine) nextStage() *stage {
	g.staging.turn ^= 1
	s := &g.staging.stages[g.staging.turn]
	if s.pinned != nil {
		backend.Check(g.driver.Wait(s.idle))
		return s
	}
	s.idle = backend.Must(g.driver.NewEvent())
	pinned, _, err := g.driver.AllocPinned(stageBytes)
	backend.Check(err)
	s.pinned = pinned
	return s
}

// copyHost uses several cores, since one is slower than the bus.
func copyHost(dst, src []byte) {
	parallel.For(len(src), 512<<10, func(lo, hi int) { copy(dst[lo:hi], src[lo:hi]) })
}

func (g *engine) Upload(dtype tensor.DType, data []byte) backend.Array {
	out := g.alloc(dtype, len(data)/dtype.Size())
	g.upload(driver.Ptr(out.Addr), data)
	return out
}

func (g *engine) upload(to driver.Ptr, data []byte) {
	for part := range slices.Chunk(data, stageBytes) {
		s := g.nextStage()
		pinned := s.pinned[:len(part)]
		copyHost(pinned, part)
		g.queue(Span{Kind: CopyToDevice, Bytes: len(part)}, func() error { return g.driver.CopyToDevice(to, pinned) })
		backend.Check(g.driver.Record(s.idle))
		to += stageBytes
	}
}

func (g *engine) Download(dst []byte, src backend.Array) { g.download(dst, driver.Ptr(src.Addr)) }

func (g *engine) download(dst []byte, from driver.Ptr) {
	collect := func() {}
	for part := range slices.Chunk(dst, stageBytes) {
		s := g.nextStage()
		pinned := s.pinned[:len(part)]
		g.queue(Span{Kind: CopyToHost, Bytes: len(part)}, func() error { return g.driver.CopyToHost(pinned, from) })
		backend.Check(g.driver.Record(s.idle))
		from += stageBytes
		collect()
		collect = func() {
			backend.Check(g.driver.Wait(s.idle))
			copyHost(part, pinned)
		}
	}
	collect()
}

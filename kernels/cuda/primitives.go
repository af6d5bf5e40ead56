package cuda

import (
	"fmt"
	"math/bits"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// The shapes of the primitives' blocks, as in the .cuh files.
const (
	warp          = 32
	threads       = 256
	transformTile = threads * 8
	expandTile    = threads * 8
	emitTile      = threads * warp
	markThreads   = 512
	markStride    = warp * 8
)

func (g *engine) forEach(k *kernel, t types, count int, op ...any) {
	g.launch(k, t, blocksFor(count, threads), threads, count, op)
}

func (g *engine) transform(k *kernel, t types, count int, op ...any) {
	g.launch(k, t, blocksFor(count, transformTile), threads, count, op)
}

// scanKernels are one scan with one item a thread, which is quickest until that
// fills the GPU, and with several.
type scanKernels struct{ short, long *kernel }

const longScanItems = 4

func defineScan(file, op string) scanKernels {
	return scanKernels{define(file, "scan<"+op+",1>"), define(file, fmt.Sprintf("scan<%s,%d>", op, longScanItems))}
}

// scan leaves its sum for [engine.total].
func (g *engine) scan(kernels scanKernels, t types, count int, op ...any) {
	k, grid := kernels.short, blocksFor(count+1, threads)
	if grid > 4*g.info.Multiprocessors {
		k, grid = kernels.long, blocksFor(count+1, threads*longScanItems)
	}
	g.launch(k, t, grid, threads, count, g.links(grid), slot(g.mailbox, &g.mailbox.total), op)
}

// expand visits the positions 0..count-1 of the segments that offsets delimit.
func (g *engine) expand(k *kernel, t types, offsets backend.Array, count int, op ...any) {
	g.launch(k, t, blocksFor(count, expandTile), threads, offsets, offsets.Len-1, count, op)
}

// marks say which of count items are kept.
type marks struct {
	bits, chunkStarts backend.Array
	chunkShift, count int
}

// noMarks is a Marks that is absent.
var noMarks = make(words, 4)

func (m marks) fields() words {
	return words{m.bits.Addr, m.chunkStarts.Addr, uint64(m.chunkShift), uint64(m.count)}
}

func (m marks) free() { backend.Free(m.bits, m.chunkStarts) }

// mark leaves the number of items that pass the test for [engine.total].
func (g *engine) mark(k *kernel, t types, count int, test ...any) marks {
	// A block has a fixed cost, in its look-back and its copy of a bit set, but
	// the grid needs several waves for the last one not to matter.
	const warps, blocksPerSM = markThreads / warp, 8
	chunk := max(markStride, blocksFor(count+1, warps*blocksPerSM*g.info.Multiprocessors))
	m := marks{chunkShift: bits.Len(uint(chunk - 1)), count: count}
	grid := blocksFor(count+1, warps<<m.chunkShift)
	m.bits, m.chunkStarts = g.alloc(tensor.Int64, count/warp+1), g.alloc(tensor.Int64, grid*warps)
	g.launch(k, t, grid, markThreads, m.fields(), g.links(grid), slot(g.mailbox, &g.mailbox.total), test)
	return m
}

func (g *engine) emit(k *kernel, t types, m marks, op ...any) {
	g.launch(k, t, blocksFor(m.count, emitTile), threads, m.fields(), op)
}

// A chain is the memory through which the blocks of a launch pass on their sums.
type chain struct {
	region   backend.Region
	capacity int
	stamp    uint64
}

// maxStamp is the largest that fits a link; see Chain in scan.cuh.
const maxStamp = 1<<22 - 1

// links returns the fields of a Chain with n links that no launch has stamped
// as this one will.
func (g *engine) links(n int) words {
	c := &g.chain
	if n > c.capacity {
		if c.capacity > 0 {
			g.Release(c.region)
		}
		*c = chain{}
		capacity := max(2*n, 1<<12)
		region, err := g.Reserve(8 * capacity)
		if err != nil {
			g.memory.Trim()
			region = backend.Must(g.Reserve(8 * capacity))
		}
		*c = chain{region, capacity, maxStamp}
	}
	if c.stamp == maxStamp {
		g.transform(fill, types{value: tensor.Int64}, c.capacity, words{c.region.Addr}, scalar(nil))
		c.stamp = 0
	}
	c.stamp++
	return words{c.region.Addr, c.stamp}
}

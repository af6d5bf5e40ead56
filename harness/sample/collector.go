package sample

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/sparsetrace/sparsetrace/kernels/hostmem"
)

// garbageLimit is how many bytes may be allocated between two collections.
const garbageLimit = 16 << 20

// A collector stands in for automatic garbage collection, whose background
// workers would take processors from an operation in the middle of a span.
type collector struct {
	percent   int
	limit     int64
	allocated [1]metrics.Sample
	last      uint64
}

// holdCollector waits for a running collection, and lets no other start unless a span's
// garbage takes half of the memory that is left.
func holdCollector() *collector {
	c := &collector{percent: debug.SetGCPercent(-1), limit: debug.SetMemoryLimit(-1)}
	held := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(held)
	debug.SetMemoryLimit(min(c.limit, int64(held[0].Value.Uint64()-held[1].Value.Uint64())+int64(hostmem.Available()/2)))
	c.allocated[0].Name = "/gc/heap/allocs:bytes"
	c.last = c.total()
	return c
}

func (c *collector) total() uint64 {
	metrics.Read(c.allocated[:])
	return c.allocated[0].Value.Uint64()
}

func (c *collector) collectIfDue() {
	if total := c.total(); total-c.last >= garbageLimit {
		runtime.GC()
		c.last = total
	}
}

func (c *collector) release() {
	debug.SetGCPercent(c.percent)
	debug.SetMemoryLimit(c.limit)
}

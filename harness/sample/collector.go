package sample

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// garbageLimit is how many bytes may be allocated between two collections.
const garbageLimit = 16 << 20

// A collector stands in for automatic garbage collection, whose background
// workers would take processors from an operation in the middle of a span.
type collector struct {
	percent   int
	allocated [1]metrics.Sample
	last      uint64
}

// holdCollector waits for a running collection and lets no other start.
func holdCollector() *collector {
	c := &collector{percent: debug.SetGCPercent(-1)}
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

func (c *collector) release() { debug.SetGCPercent(c.percent) }

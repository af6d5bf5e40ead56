package harness

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// assumedCacheBytes stands in where the kernel does not describe the caches, and
// is the least that is ever assumed.
const assumedCacheBytes = 32 << 20

// hostCacheBytes returns the combined size of the last-level caches of the CPUs
// that this process may run on.
var hostCacheBytes = sync.OnceValue(func() int {
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil {
		return assumedCacheBytes
	}
	sizes := map[string]int{} // by the list of CPUs that share the cache
	for cpu := range int(unsafe.Sizeof(allowed)) * 8 {
		if !allowed.IsSet(cpu) {
			continue
		}
		read := func(index int, name string) string {
			text, _ := os.ReadFile(fmt.Sprintf("/sys/devices/system/cpu/cpu%d/cache/index%d/%s", cpu, index, name))
			return strings.TrimSpace(string(text))
		}
		for index := 4; index >= 0; index-- {
			if kibibytes, err := strconv.Atoi(strings.TrimSuffix(read(index, "size"), "K")); err == nil {
				sizes[read(index, "shared_cpu_list")] = kibibytes << 10
				break
			}
		}
	}
	total := 0
	for _, size := range sizes {
		total += size
	}
	return max(total, assumedCacheBytes)
})

// flushCache evicts the operands from the GPU's L2 cache. With onHost, or on the
// CPU, it evicts them from the caches of all the host's cores instead.
func (d *Device) flushCache(onHost bool) error {
	if d.GPU != nil && !onHost {
		return d.GPU.FlushCache()
	}
	if d.flushBuffer == nil {
		d.flushBuffer = make([]byte, 2*hostCacheBytes())
	}
	const cacheLine = 64
	var group sync.WaitGroup
	cores := runtime.GOMAXPROCS(0)
	size := len(d.flushBuffer) / cores
	for core := range cores {
		part := d.flushBuffer[core*size:][:size]
		group.Go(func() {
			// Not clear, whose large stores go round the cache.
			for i := 0; i < len(part); i += cacheLine {
				part[i]++
			}
		})
	}
	group.Wait()
	return nil
}

package cupti

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// bufferBytes holds some 19,000 kernels, more than a case launches by
	// default, so that CUPTI seldom asks for a buffer in the middle of a sample.
	bufferBytes = 4 << 20
	// maxBuffers bounds the memory for one Drain. Past it, records are dropped.
	maxBuffers = 256
)

// buffers lends CUPTI zeroed memory outside the Go heap. CUPTI calls request and
// complete from any thread, its own included.
type buffers struct {
	mu     sync.Mutex
	made   int
	free   [][]byte
	filled [][]byte // each cut to its valid length
	lost   int      // filled ones that were lent again unread
}

func (b *buffers) request(address, size, maxRecords *uintptr) {
	b.mu.Lock()
	defer b.mu.Unlock()
	*address, *size, *maxRecords = 0, 0, 0
	// Before release 12.9, CUPTI crashes if it is refused a buffer.
	if b.grow(1, maxBuffers); len(b.free) == 0 && len(b.filled) > 0 {
		b.free, b.filled, b.lost = append(b.free, emptied(b.filled[0])), b.filled[1:], b.lost+1
	}
	b.grow(1, b.made+1) // all may be in the hands of a reader
	if last := len(b.free) - 1; last >= 0 {
		*address, *size = uintptr(unsafe.Pointer(&b.free[last][0])), bufferBytes
		b.free = b.free[:last]
	}
}

// stock makes buffers ahead of need, until n are free.
func (b *buffers) stock(n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.grow(n, maxBuffers)
}

func (b *buffers) grow(free, most int) {
	for len(b.free) < free && b.made < most {
		// Populated, so that no launch pays for a page fault.
		buffer, err := unix.Mmap(-1, 0, bufferBytes, unix.PROT_READ|unix.PROT_WRITE,
			unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_POPULATE)
		if err != nil {
			return
		}
		b.made++
		b.free = append(b.free, buffer)
	}
}

func (b *buffers) complete(_ uintptr, _ uint32, address *byte, size, valid uintptr) {
	if address == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.filled = append(b.filled, unsafe.Slice(address, size)[:valid])
}

func (b *buffers) takeFilled() (filled [][]byte, lost int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	filled, lost = b.filled, b.lost
	b.filled, b.lost = nil, 0
	return filled, lost
}

// lent returns the number of buffers that CUPTI has.
func (b *buffers) lent() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.made - len(b.free) - len(b.filled)
}

func emptied(buffer []byte) []byte {
	buffer = buffer[:cap(buffer)]
	clear(buffer)
	return buffer
}

func (b *buffers) recycle(buffer []byte) {
	buffer = emptied(buffer)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.free = append(b.free, buffer)
}

package shim

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
)

const (
	memoryLimit = 2 << 30
	alignment   = 256 // what cuMemAlloc promises
	junk        = 0xA5
)

// An allocation ends as near to a forbidden page as alignment allows, and another
// such page lies before it. The bytes in between must still be junk when it is freed.
type allocation struct {
	mapping       []byte
	before, after []byte
	data          []byte
}

func address(b []byte) driver.Ptr { return driver.Ptr(uintptr(unsafe.Pointer(unsafe.SliceData(b)))) }

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// A heap is a set of allocations, ordered by address.
type heap struct {
	allocations []allocation
	used        int
}

func (h *heap) search(p driver.Ptr) (int, bool) {
	return slices.BinarySearchFunc(h.allocations, p, func(a allocation, p driver.Ptr) int {
		return cmp.Compare(address(a.data), p)
	})
}

func (h *heap) alloc(size int) ([]byte, error) {
	if size <= 0 {
		return nil, fmt.Errorf("shim: cannot allocate %d bytes", size)
	}
	if size > memoryLimit-h.used {
		return nil, fmt.Errorf("shim: allocate %d bytes: %w", size, driver.ErrOutOfMemory)
	}
	page := os.Getpagesize()
	mapping, err := unix.Mmap(-1, 0, roundUp(size, page)+2*page, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("shim: mmap: %w", err)
	}
	usable := mapping[page : len(mapping)-page]
	if err := unix.Mprotect(usable, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		return nil, errors.Join(fmt.Errorf("shim: mprotect: %w", err), unix.Munmap(mapping))
	}
	usable[0] = junk
	for n := 1; n < len(usable); n *= 2 {
		copy(usable[n:], usable[:n])
	}
	start := len(usable) - roundUp(size, alignment)
	end := start + size
	a := allocation{mapping: mapping, before: usable[:start], data: usable[start:end:end], after: usable[end:]}
	i, _ := h.search(address(a.data))
	h.allocations = slices.Insert(h.allocations, i, a)
	h.used += size
	return a.data, nil
}

func (h *heap) free(p driver.Ptr) error {
	i, found := h.search(p)
	if !found {
		return fmt.Errorf("shim: free %#x: not allocated", p)
	}
	a := h.allocations[i]
	h.allocations = slices.Delete(h.allocations, i, i+1)
	h.used -= len(a.data)
	var overrun error
	if bytes.Count(a.before, []byte{junk})+bytes.Count(a.after, []byte{junk}) != len(a.before)+len(a.after) {
		overrun = fmt.Errorf("shim: a kernel wrote outside an allocation of %d bytes", len(a.data))
	}
	return errors.Join(overrun, unix.Munmap(a.mapping))
}

func (h *heap) freeAll() (err error) {
	for n := len(h.allocations); n > 0; n-- {
		err = errors.Join(err, h.free(address(h.allocations[n-1].data)))
	}
	return err
}

// bytes returns the size bytes at p, which must lie in one allocation.
func (h *heap) bytes(p driver.Ptr, size int) ([]byte, error) {
	i, found := h.search(p)
	if !found {
		i--
	}
	if i >= 0 {
		data := h.allocations[i].data
		if offset := p - address(data); offset <= driver.Ptr(len(data)) && size <= len(data)-int(offset) {
			return data[offset:][:size], nil
		}
	}
	return nil, fmt.Errorf("%d bytes at %#x are not in one allocation", size, p)
}

package trace

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"log"
	"os"
	"slices"
	"sync"
)

// A spool is a nameless file that holds what has been recorded until Close. libotf2
// would keep up to 128 MiB of each location in memory.
//
// It holds chains of blocks. A block is its length, the offset of the next, and data.
// After a failed write it takes nothing more, and keeps what it has.
type spool struct {
	mu   sync.Mutex
	file *os.File
	size int64
	data []byte

	writeErr, readErr error
}

const blockHeader = 16

// A chain is one sequence of blocks. The zero chain is empty.
type chain struct {
	first, last int64
	blocks      int
}

// newSpool takes the trace's own folder, since the system's temporary one is often memory.
func newSpool(dir string) (*spool, error) {
	file, err := os.CreateTemp(dir, ".spool-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &spool{file: file}, nil
}

// append adds whole rows of varints to c.
func (s *spool) append(c *chain, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writeErr != nil {
		return
	}
	order := binary.NativeEndian
	s.data = append(order.AppendUint64(order.AppendUint64(s.data[:0], uint64(len(data))), 0), data...)
	_, err := s.file.WriteAt(s.data, s.size)
	if c.blocks == 0 {
		c.first = s.size
	} else if err == nil {
		_, err = s.file.WriteAt(order.AppendUint64(s.data[:0], uint64(s.size)), c.last+blockHeader/2)
	}
	if err != nil {
		s.writeErr = fmt.Errorf("the recording stops early: %w", err)
		log.Print("trace: ", s.writeErr) // Close may be hours away
		return
	}
	c.last, c.blocks = s.size, c.blocks+1
	s.size += blockHeader + int64(len(data))
}

// rows returns the rows of c, each of width numbers and valid until the next. Nothing
// may be appended meanwhile.
func (s *spool) rows(c chain, width int) iter.Seq[[]int64] {
	return func(yield func([]int64) bool) {
		row, offset := make([]int64, width), c.first
		for range c.blocks {
			header := s.read(offset, blockHeader)
			if header == nil {
				return
			}
			size, next := binary.NativeEndian.Uint64(header), binary.NativeEndian.Uint64(header[blockHeader/2:])
			for data := s.read(offset+blockHeader, int(size)); len(data) > 0; {
				for i := range row {
					var n int
					row[i], n = binary.Varint(data)
					data = data[n:]
				}
				if !yield(row) {
					return
				}
			}
			offset = int64(next)
		}
	}
}

// read returns nil after an error.
func (s *spool) read(offset int64, size int) []byte {
	s.data = slices.Grow(s.data[:0], size)[:size]
	_, err := s.file.ReadAt(s.data, offset)
	if s.readErr = cmp.Or(s.readErr, err); s.readErr != nil {
		return nil
	}
	return s.data
}

func (s *spool) close() { _ = s.file.Close() }

// Package frames finds where the records of an OTF2 file begin and end, without
// decoding them.
//
// libotf2 trusts its input. It does not notice a short read and goes on with
// whatever its buffer held, and it follows a damaged length out of that buffer.
// So each chunk is walked here first, and libotf2 is asked for no more records
// than were found whole.
package frames

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
)

// A Kind is a kind of chunked file.
type Kind uint8

// The kinds of chunked file.
const (
	Events Kind = iota
	GlobalDefinitions
	LocalDefinitions
	Markers
)

// MaxAttributes is the most that an event may carry.
const MaxAttributes = 1024

// A chunk starts with a header: its mark, the byte order, and the numbers of its first and last event.
const (
	headerMark   = 3
	littleEndian = 0x42
	bigEndian    = 0x23
	headerSize   = 18
)

// endMark closes every file.
var endMark = []byte{2, 1}

// A File is a walk through a chunked file. It keeps the file open only during a call.
type File struct {
	Records uint64 // found whole so far
	Ended   bool

	// Misnumbered is set if a header miscounts its chunk's events, which matters only to seeking.
	Misnumbered error

	path                string
	kind                Kind
	chunk, size, offset int64
}

// Open starts a walk. It refuses at once a file that lacks the end mark.
func Open(path string, kind Kind, chunk uint64) (*File, error) {
	size, err := sizeOf(path)
	if err != nil {
		return nil, err
	}
	tail := make([]byte, len(endMark))
	if size >= headerSize+int64(len(tail)) {
		if err := readAt(path, tail, size-int64(len(tail))); err != nil {
			return nil, err
		}
	}
	if !bytes.Equal(tail, endMark) {
		return nil, errTruncated(path)
	}
	return &File{path: path, kind: kind, chunk: int64(chunk), size: size}, nil
}

// Count walks a whole file and returns the number of its records.
func Count(path string, kind Kind, chunk uint64) (uint64, error) {
	f, err := Open(path, kind, chunk)
	if err != nil {
		return 0, err
	}
	err = f.Finish()
	return f.Records, err
}

// Finish walks the chunks that are left.
func (f *File) Finish() error {
	for !f.Ended {
		if err := f.Next(); err != nil {
			return err
		}
	}
	return nil
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// slack follows a chunk in memory, so that a timestamp, a type and a length can be read before the end is looked for.
const slack = 32

// Next walks one chunk.
func (f *File) Next() error {
	n := int(min(f.chunk, f.size-f.offset))
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	if cap(*buffer) < n+slack {
		*buffer = make([]byte, n+slack)
	}
	b := (*buffer)[:n+slack]
	clear(b[n:])
	if err := readAt(f.path, b[:n], f.offset); err != nil {
		return err
	}
	order, ok := byteOrder(b)
	if !ok || n <= headerSize {
		return fmt.Errorf("%s is damaged: no chunk starts at byte %d", f.path, f.offset)
	}
	before := f.Records
	if at, err := f.walk(b, n, order); err != nil {
		return fmt.Errorf("%s: record %d, at byte %d: %w", f.path, f.Records+1, f.offset+int64(at), err)
	}
	if first, last := order.Uint64(b[2:]), order.Uint64(b[10:]); f.kind == Events && f.Misnumbered == nil && (first != before+1 || last != f.Records) {
		f.Misnumbered = fmt.Errorf("%s: the chunk at byte %d holds the records %d to %d, and its header says %d to %d", f.path, f.offset, before+1, f.Records, first, last)
	}
	f.offset += int64(n)
	return nil
}

func byteOrder(header []byte) (binary.ByteOrder, bool) {
	if header[0] == headerMark && header[1] == bigEndian {
		return binary.BigEndian, true
	}
	return binary.LittleEndian, header[0] == headerMark && header[1] == littleEndian
}

// CheckAnchor refuses an anchor file that is cut short, or counts more properties than it can hold.
func CheckAnchor(path string) error {
	const (
		formatAt = 7  // after the header and the magic word
		textsAt  = 46 // where the machine, the creator and the description follow the numbers
	)
	size, err := sizeOf(path)
	if err != nil {
		return err
	}
	if size <= textsAt || size > maxAnchor {
		return errTruncated(path)
	}
	b := make([]byte, size)
	if err := readAt(path, b, 0); err != nil {
		return err
	}
	order, ok := byteOrder(b)
	if !ok || !bytes.HasSuffix(b[:size-1], endMark) { // it has a spare byte
		return errTruncated(path)
	}
	texts := bytes.SplitN(b[textsAt:], []byte{0}, 4)
	rest := texts[len(texts)-1]
	if b[formatAt] == 0 || b[formatAt] > 1 && (len(rest) < 4 || int(order.Uint32(rest)) > len(rest)/2) {
		return fmt.Errorf("%s is damaged", path)
	}
	return nil
}

// maxAnchor is far above the one chunk in which libotf2 writes an anchor file.
const maxAnchor = 16 << 20

func errTruncated(path string) error {
	return fmt.Errorf("%s is truncated or is not an OTF2 file", path)
}

// sizeOf refuses what is not a file: opening a pipe would wait for ever.
func sizeOf(path string) (int64, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return 0, err
	case !info.Mode().IsRegular():
		return 0, fmt.Errorf("%s is not a file", path)
	case info.Size() == 0:
		return 0, fmt.Errorf("%s is empty", path)
	}
	return info.Size(), nil
}

func readAt(path string, b []byte, offset int64) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err = f.ReadAt(b, offset); errors.Is(err, io.EOF) {
		return errTruncated(path)
	}
	return err
}

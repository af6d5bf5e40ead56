// Package capture saves a case as one file, from which it can be run again anywhere.
//
// A workload calls [Enable] or [EnableKernels] on its operation. [Open] reads what
// that saves. docs/captures.md describes the format.
package capture

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"

	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A header starts the file. The parameters follow it, and then the arrays.
//
// Its first two fields are those of a FlatBuffer, so flatc takes the file as it
// is. Every version keeps them, Version and HeaderSum where they are, so that a
// later file can be told from a damaged one.
type header struct {
	Root          uint32
	Identifier    [4]byte
	Version       uint32
	ParametersEnd uint32
	Size          uint64
	BodySum       uint64 // of all that follows the header, padding included
	_             [24]byte
	HeaderSum     uint64 // of all before it
}

const (
	headerSize = 64
	summedSize = headerSize - 8
)

// bytes returns h with its HeaderSum.
func (h header) bytes() []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, h) // h has a fixed size
	return binary.LittleEndian.AppendUint64(data[:summedSize], xxh3.Hash(data[:summedSize]))
}

func aligned(offset int) int {
	return (offset + params.Alignment - 1) / params.Alignment * params.Alignment
}

// encode returns c's parameters and the parts that follow them, arrays and padding.
func encode(c *params.Capture) (parameters []byte, rest [][]byte, err error) {
	// The length of the parameters does not depend on the offsets in them.
	parameters, err = params.Encode(c, func(tensor.Tensor) int { return params.Alignment })
	if err != nil {
		return nil, nil, err
	}
	padding := make([]byte, params.Alignment)
	end := headerSize + len(parameters)
	parameters, err = params.Encode(c, func(t tensor.Tensor) int {
		start := aligned(end)
		rest = append(rest, padding[:start-end], t.Bytes())
		end = start + len(t.Bytes())
		return start
	})
	return parameters, rest, err
}

// Write saves c in a file that is new or empty. If it fails, no part of c keeps that name.
func Write(path string, c *params.Capture) error {
	parameters, rest, err := encode(c)
	if err != nil {
		return err
	}
	h := header{
		Root:       headerSize + binary.LittleEndian.Uint32(parameters),
		Identifier: [4]byte([]byte(params.Identifier)), Version: params.Version,
		ParametersEnd: uint32(headerSize + len(parameters)), Size: headerSize,
	}
	body, sum := append([][]byte{parameters}, rest...), xxh3.New()
	for _, part := range body {
		_, _ = sum.Write(part) // a hash takes all it is given
		h.Size += uint64(len(part))
	}
	h.BodySum = sum.Sum64()

	flags := os.O_WRONLY | os.O_CREATE | os.O_EXCL
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		flags = os.O_WRONLY
	}
	file, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return err
	}
	for _, part := range append([][]byte{h.bytes()}, body...) {
		if err == nil {
			_, err = file.Write(part)
		}
	}
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		_ = os.Remove(path) // the first error says more
	}
	return err
}

// A File is an open capture. Its arrays are mapped: they are read-only, and gone after Close.
type File struct {
	*params.Capture
	Sum uint64 // tells captures apart

	mapped []byte
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("the capture is damaged: "+format, args...)
}

// Open checks every byte of a capture, and maps it.
func Open(path string) (*File, error) {
	// Without O_NONBLOCK, a named pipe would hang here rather than be refused.
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	f, err := open(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func open(file *os.File) (*File, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("a capture must be a regular file")
	}
	h, err := verify(file, info.Size())
	if err != nil {
		return nil, err
	}
	f := &File{Sum: h.BodySum}
	if f.mapped, err = unix.Mmap(int(file.Fd()), 0, int(h.Size), unix.PROT_READ, unix.MAP_PRIVATE); err != nil {
		return nil, fmt.Errorf("map: %w", err)
	}
	if f.Capture, err = decode(f.mapped, int(h.ParametersEnd)); err != nil {
		return nil, cmp.Or(err, f.Close())
	}
	return f, nil
}

// Close unmaps the arrays.
func (f *File) Close() error { return unix.Munmap(f.mapped) }

// verify reads a file through. Reading the mapping would turn a disk's error into a crash.
func verify(r io.Reader, size int64) (h header, err error) {
	start := make([]byte, headerSize)
	if _, err := io.ReadFull(r, start[:min(size, headerSize)]); err != nil {
		return h, err
	}
	_, _ = binary.Decode(start, binary.LittleEndian, &h) // the sizes agree
	switch {
	case string(h.Identifier[:]) != params.Identifier:
		return h, errors.New(`this is not a capture, or its start is damaged; "profile run --capture" makes one`)
	case size < headerSize:
		return h, damaged("it ends within its header")
	case xxh3.Hash(start[:summedSize]) != h.HeaderSum:
		return h, damaged("its header does not match its checksum")
	case h.Version > params.Version:
		return h, fmt.Errorf("its format, version %d, needs a later release of profile; this one reads up to %d", h.Version, params.Version)
	case h.Size != uint64(size):
		return h, damaged("it has %d bytes, and was written with %d", size, h.Size)
	case h.Version == 0 || h.ParametersEnd < headerSize || uint64(h.ParametersEnd) > h.Size:
		return h, damaged("its header is malformed")
	}
	sum := xxh3.New()
	if _, err := io.CopyBuffer(sum, io.LimitReader(r, size), make([]byte, min(size, 1<<20))); err != nil {
		return h, err
	}
	if sum.Sum64() != h.BodySum {
		return h, damaged("its contents do not match their checksum")
	}
	return h, nil
}

func decode(file []byte, parametersEnd int) (*params.Capture, error) {
	c, err := params.Decode(file[:parametersEnd], func(a params.Array) (tensor.Tensor, error) {
		if a.Offset < parametersEnd || a.Offset > len(file) || a.Offset%params.Alignment != 0 {
			return tensor.Tensor{}, fmt.Errorf("no array can start at byte %d", a.Offset)
		}
		return tensor.View(a.DType, file[a.Offset:], a.Shape...)
	})
	if err != nil {
		return nil, fmt.Errorf("read parameters: %w", err)
	}
	return c, nil
}

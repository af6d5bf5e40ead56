package matrixfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/sparsetrace/sparsetrace/kernels/hostmem"
	"github.com/sparsetrace/sparsetrace/kernels/parallel"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// Package npy parses headers here, and no more: it decodes an element at a time,
// takes a short file for zeros, and writes few shapes.

// typeCodes are NumPy's names for the types, without the byte order.
var typeCodes = [...]string{
	tensor.Bool: "b1",
	tensor.Int8: "i1", tensor.Int16: "i2", tensor.Int32: "i4", tensor.Int64: "i8",
	tensor.Uint8: "u1", tensor.Uint16: "u2", tensor.Uint32: "u4", tensor.Uint64: "u8",
	tensor.Float32: "f4", tensor.Float64: "f8",
	tensor.Complex64: "c8", tensor.Complex128: "c16",
}

const halfCode = "f2"

// An npyHeader describes the data that follows it.
type npyHeader struct {
	code               string
	bigEndian, fortran bool
	shape              []int
}

// readNPYHeader leaves in at the first byte of the data.
func readNPYHeader(in *input) (h npyHeader, err error) {
	buffered := bufio.NewReader(in.Reader)
	in.Reader = buffered
	start, _ := buffered.Peek(12)
	if !bytes.HasPrefix(start, npy.Magic[:]) {
		return h, errors.New("this is not a NumPy .npy file")
	}
	if len(start) == 12 && start[6] == 2 && binary.LittleEndian.Uint32(start[8:]) > math.MaxUint16 {
		return h, errors.New("the header is longer than 64 KiB")
	}
	defer func() {
		if recover() != nil { // package npy slices the header without looking
			err = errors.New("the header is malformed or cut short")
		}
	}()
	r, err := npy.NewReader(buffered)
	if err != nil {
		return h, err
	}
	descr := r.Header.Descr
	code := strings.Trim(descr.Type, `'"`)
	return npyHeader{strings.TrimLeft(code, "<>|="), strings.HasPrefix(code, ">"), descr.Fortran, descr.Shape}, nil
}

func readNPY(in input) (tensor.Tensor, error) {
	h, err := readNPYHeader(&in)
	if err != nil {
		return tensor.Tensor{}, err
	}
	dtype := tensor.DType(max(slices.Index(typeCodes[:], h.code), 0))
	if h.code == halfCode {
		dtype = tensor.Uint16
	}
	cells, ok := tensor.Count(h.shape)
	switch {
	case dtype == 0:
		return tensor.Tensor{}, fmt.Errorf("dtype %s is not supported; save bools, integers, or floats of up to 64 bits", quote(h.code))
	case len(h.shape) > tensor.MaxRank:
		return tensor.Tensor{}, fmt.Errorf("the array has %d axes, more than %d", len(h.shape), tensor.MaxRank)
	case !ok || cells > in.maxSize/dtype.Size():
		return tensor.Tensor{}, fmt.Errorf("the header promises shape %v, which the file cannot hold", h.shape)
	}
	peak := dtype.Size()
	if h.fortran {
		peak += dtype.Size()
	}
	if h.code == halfCode {
		peak += tensor.Float32.Size()
	}
	if err := hostmem.Check(cells, peak); err != nil {
		return tensor.Tensor{}, fmt.Errorf("shape %v %w", h.shape, err)
	}
	t := tensor.New(dtype, h.shape...)
	if _, err := io.ReadFull(in, t.Bytes()); err != nil {
		return tensor.Tensor{}, err
	}
	// Reading to the end also verifies a compressed file's checksum.
	if _, err := io.ReadFull(in, make([]byte, 1)); err == nil {
		return tensor.Tensor{}, fmt.Errorf("there is more data than shape %v holds", h.shape)
	} else if !errors.Is(err, io.EOF) {
		return tensor.Tensor{}, err
	}
	return h.toNative(t), nil
}

func readNPYAsSparse(in input) (tensor.Sparse, error) {
	dense, err := readNPY(in)
	if err != nil {
		return tensor.Sparse{}, err
	}
	return nonZeros(dense)
}

// toNative turns the bytes of a file into the elements of a tensor.
func (h npyHeader) toNative(t tensor.Tensor) tensor.Tensor {
	data, size := t.Bytes(), t.DType().Size()
	if t.DType().IsComplex() {
		size /= 2
	}
	if h.bigEndian {
		for number := range slices.Chunk(data, size) {
			slices.Reverse(number)
		}
	}
	if t.DType() == tensor.Bool {
		for i, b := range data {
			data[i] = min(b, 1)
		}
	}
	if h.fortran && len(h.shape) > 1 {
		t = fromColumnMajor(t)
	}
	if h.code == halfCode {
		halves := tensor.Data[uint16](t)
		t = tensor.New(tensor.Float32, h.shape...)
		floats := tensor.Data[float32](t)
		for i, half := range halves {
			floats[i] = fromHalf(half)
		}
	}
	return t
}

func fromHalf(half uint16) float32 {
	sign, rest := uint32(half>>15)<<31, uint32(half&0x7fff)<<13
	if half&0x7c00 == 0x7c00 { // infinity or NaN
		return math.Float32frombits(sign | 0x7f800000 | rest)
	}
	return math.Float32frombits(sign|rest) * 0x1p112 // the difference of the exponents' biases
}

// fromColumnMajor reorders elements that were stored with the first axis fastest.
func fromColumnMajor(t tensor.Tensor) tensor.Tensor {
	shape, size := t.Shape(), t.DType().Size()
	out := tensor.New(t.DType(), shape...)
	from, to := t.Bytes(), out.Bytes()
	parallel.For(t.Len(), 1<<16, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			rest, source := i, 0
			for _, extent := range slices.Backward(shape) {
				source = source*extent + rest%extent
				rest /= extent
			}
			copy(to[i*size:][:size], from[source*size:])
		}
	})
	return out
}

// An npyArray is the content of a .npy file to be written.
type npyArray struct {
	descr string
	shape []int
	parts [][]byte
}

func toNPY(t tensor.Tensor) npyArray {
	return npyArray{"<" + typeCodes[t.DType()], t.Shape(), [][]byte{t.Bytes()}}
}

func (a npyArray) write(w io.Writer) error {
	const version, prefixSize, alignment = "\x01\x00", 10, 64
	var shape strings.Builder
	for _, extent := range a.shape {
		fmt.Fprintf(&shape, "%d,", extent)
	}
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", a.descr, &shape)
	header += strings.Repeat(" ", alignment-1-(prefixSize+len(header))%alignment) + "\n"
	prefix := binary.LittleEndian.AppendUint16(slices.Concat(npy.Magic[:], []byte(version)), uint16(len(header)))
	for _, part := range append([][]byte{prefix, []byte(header)}, a.parts...) {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

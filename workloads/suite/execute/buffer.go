package execute

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels/cuda"
	"github.com/sparsetrace/sparsetrace/kernels/hostmem"
	"github.com/sparsetrace/sparsetrace/kernels/reference"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// guardBytes of poison lie on either side of a buffer. The size keeps the buffer as
// aligned as an allocation of its own.
const guardBytes = 4096

// poison is a NaN in every floating-point format, and as an index is far out of range.
var poison = bytes.Repeat([]byte{0xF5, 0x7F}, guardBytes/2)

type buffer struct {
	*params.Buffer
	whole, body cuda.Buffer // with and without the guards
	pristine    cuda.Buffer // the Data of an InOut buffer
	writable    bool        // some kernel takes it without const
}

func (b *buffer) validate() error {
	has := func(t tensor.Tensor) bool { return t.DType() != 0 }
	switch hasData := b.Role == params.Input || b.Role == params.InOut; {
	case b.DType < tensor.Bool || b.DType > tensor.Complex128 || b.Length < 0 || b.Length > 1<<50:
		return errors.New("its type or its length is impossible")
	case !hasData && b.Role != params.Output && b.Role != params.Scratch:
		return fmt.Errorf("unknown role %q", b.Role)
	case hasData && (b.Data.DType() != b.DType || b.Data.Len() != b.Length):
		return errors.New("its data has another type or length")
	case has(b.Fill) && (b.Fill.DType() != b.DType || b.Fill.Len() != 1):
		return errors.New("its fill is not one element of its type")
	}
	return nil
}

func (b *buffer) allocate(gpu *cuda.GPU) (err error) {
	if err := b.validate(); err != nil {
		return err
	}
	size := b.Length * b.DType.Size()
	if b.whole, err = gpu.NewBuffer(size + 2*guardBytes); err != nil {
		return err
	}
	b.body = b.whole.Slice(guardBytes, guardBytes+size)
	before, after := b.guards()
	if err := cmp.Or(before.Write(poison), after.Write(poison)); err != nil {
		return err
	}
	switch b.Role {
	case params.Input:
		return b.body.Write(b.Data.Bytes())
	case params.InOut:
		if b.pristine, err = gpu.NewBuffer(size); err != nil {
			return err
		}
		return b.pristine.Write(b.Data.Bytes())
	}
	return nil
}

func (b *buffer) guards() (before, after cuda.Buffer) {
	return b.whole.Slice(0, guardBytes), b.whole.Slice(b.whole.Size()-guardBytes, b.whole.Size())
}

// restore gives the buffer what a run must find in it.
func (b *buffer) restore() error {
	switch b.Role {
	case params.Input:
		return nil
	case params.InOut:
		return b.body.CopyFrom(b.pristine)
	}
	const wordBytes = 16
	word := poison[:wordBytes]
	if element := b.Fill.Bytes(); len(element) > 0 {
		word = bytes.Repeat(element, wordBytes/len(element))
	}
	size, tail := b.body.Size(), b.body.Size()%wordBytes
	return cmp.Or(b.body.Slice(0, size-tail).Fill(word), b.body.Slice(size-tail, size).Write(word[:tail]))
}

func (b *buffer) read() (tensor.Tensor, error) {
	if err := hostmem.Check(b.Length, b.DType.Size()); err != nil {
		return tensor.Tensor{}, err
	}
	data := tensor.New(b.DType, b.Length)
	return data, b.body.Read(data.Bytes())
}

// firstChange returns the first byte at which remote is not want, or -1.
func firstChange(remote cuda.Buffer, want []byte) (int, error) {
	part := make([]byte, min(len(want), 32<<20))
	for at := 0; at < len(want); at += len(part) {
		part = part[:min(len(part), len(want)-at)]
		if err := remote.Slice(at, len(want)).Read(part); err != nil {
			return -1, err
		}
		if bytes.Equal(part, want[at:][:len(part)]) {
			continue
		}
		for i := range part {
			if part[i] != want[at+i] {
				return at + i, nil
			}
		}
	}
	return -1, nil
}

func (b *buffer) inspect(thorough bool) error {
	before, after := b.guards()
	size := b.DType.Size()
	for side, guard := range []cuda.Buffer{after, before} {
		if at, err := firstChange(guard, poison); err != nil {
			return err
		} else if first := []int{b.Length, -guardBytes / size}[side]; at >= 0 {
			return harness.Wrongf("a kernel wrote to %s[%d], outside its %d elements", b.Name, first+at/size, b.Length)
		}
	}
	if b.Role != params.Input || !thorough && !b.writable {
		return nil
	}
	at, err := firstChange(b.body, b.Data.Bytes())
	if at >= 0 {
		return harness.Wrongf("a kernel changed %s[%d], which is an input; if it may, name %[1]s in the operation's writes", b.Name, at/size)
	}
	return err
}

func (b *buffer) check() error {
	if b.Want.DType() == 0 {
		return nil
	}
	if b.Want.Len() > b.Length || b.Want.DType() != b.DType {
		return fmt.Errorf("%s has %d elements of %v, and the answer %d of %v", b.Name, b.Length, b.DType, b.Want.Len(), b.Want.DType())
	}
	got, err := b.read()
	if err != nil {
		return err
	}
	got = got.Span(0, b.Want.Len())
	first, unwritten := 0, 0
	for i := got.Len() - 1; i >= 0; i-- {
		if Poisoned(got, i) && !Poisoned(b.Want, i) {
			first, unwritten = i, unwritten+1
		}
	}
	// Arithmetic on poison gives either the same NaN or another.
	const hint = "; an output that is added to needs fill = 0"
	if unwritten > 0 {
		return harness.Wrongf("%s: element %d was never written (%d of %d were not)%s", b.Name, first, unwritten, got.Len(), hint)
	}
	switch err = reference.Compare(got, b.Want, b.Bound); {
	case err == nil:
		return nil
	case b.Role == params.Output && b.Fill.DType() == 0 && strings.Contains(err.Error(), "NaN"):
		return harness.Wrongf("%s: %v%s", b.Name, err, hint)
	}
	return harness.Wrongf("%s: %v", b.Name, err)
}

// Poisoned reports whether element i of an output is as it was before the kernels ran.
func Poisoned(t tensor.Tensor, i int) bool {
	size := t.DType().Size()
	return bytes.Equal(t.Bytes()[i*size:][:size], poison[i*size%2:][:size])
}

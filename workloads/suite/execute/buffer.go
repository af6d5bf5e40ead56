package execute

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels/cuda"
	"github.com/sparsetrace/sparsetrace/kernels/hostmem"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// guardBytes of poison lie on either side of a buffer. The size keeps the buffer as
// aligned as an allocation of its own.
const guardBytes = 4096

// poison is a NaN in every floating-point format, and as an index is far out of range.
var poison = bytes.Repeat([]byte{0xF5, 0x7F}, guardBytes/2)

// A guarded is the memory of an array, with its guards.
type guarded struct {
	cuda.Buffer
	loaded bool // the guards and the data of an input are in place
}

type buffer struct {
	*params.Buffer
	whole    *guarded
	resident bool        // whole belongs to the case's input, and outlasts the case
	body     cuda.Buffer // whole without the guards
	restored cuda.Buffer // the start of body, as far as runs change it
	pristine cuda.Buffer // the Data of an InOut buffer
	writable bool        // some kernel takes it without const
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

func (b *buffer) allocate(env *harness.Env) (err error) {
	if err := b.validate(); err != nil {
		return err
	}
	size, guard := b.Length*b.DType.Size(), guardBytes
	if env.GPU.ExactMemory() {
		guard = 0 // a memory checker would take it for a part of the buffer
	}
	reserve := func() (*guarded, error) {
		memory, err := env.GPU.NewBuffer(size + 2*guard)
		return &guarded{Buffer: memory}, err
	}
	// The points of a sweep share one upload of the matrix.
	if b.resident = b.Role == params.Input && isPartOf(env.Input, b.Data); b.resident {
		b.whole, err = harness.Resident(env.Input, fmt.Sprintf("guarded %p", b.Data.Bytes()), reserve)
	} else {
		b.whole, err = reserve()
	}
	if err != nil {
		return err
	}
	b.body = b.whole.Slice(guard, guard+size)
	if b.restored = b.body; b.whole.loaded {
		return nil
	}
	before, after := b.guards()
	err = cmp.Or(before.Write(poison[:guard]), after.Write(poison[:guard]))
	if err == nil && b.Role == params.Input {
		err = b.body.Write(b.Data.Bytes())
	} else if err == nil && b.Role == params.InOut {
		if b.pristine, err = env.GPU.NewBuffer(size); err == nil {
			err = b.pristine.Write(b.Data.Bytes())
		}
	}
	b.whole.loaded = err == nil
	return err
}

func isPartOf(input *harness.Input, t tensor.Tensor) bool {
	return input != nil && t.Len() > 0 && slices.ContainsFunc(append([]tensor.Tensor{input.Offsets, input.Values}, input.Coords...), func(part tensor.Tensor) bool {
		return len(part.Bytes()) == len(t.Bytes()) && &part.Bytes()[0] == &t.Bytes()[0]
	})
}

func (b *buffer) free() {
	if b.whole != nil && !b.resident {
		b.whole.Free()
	}
	b.pristine.Free()
}

func (b *buffer) guards() (before, after cuda.Buffer) {
	guard := (b.whole.Size() - b.body.Size()) / 2
	return b.whole.Slice(0, guard), b.whole.Slice(b.whole.Size()-guard, b.whole.Size())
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
	size, tail := b.restored.Size(), b.restored.Size()%wordBytes
	return cmp.Or(b.restored.Slice(0, size-tail).Fill(word), b.restored.Slice(size-tail, size).Write(word[:tail]))
}

// spareUnused leaves out of later poisoning the end of the buffer that the first run did
// not write. Poisoning that would push out of the cache what a warm run should find there.
func (b *buffer) spareUnused() error {
	if b.Role != params.Output && b.Role != params.Scratch || b.Fill.DType() != 0 {
		return nil
	}
	const mostPages = 1 << 12
	end := b.body.Size() / guardBytes * guardBytes
	if at, err := firstChange(b.body.Slice(end, b.body.Size()), poison[:b.body.Size()-end]); at >= 0 || err != nil {
		return err
	}
	for pages := 1; end > 0; pages = min(2*pages, mostPages) {
		part := make([]byte, min(end, pages*guardBytes))
		start := end - len(part)
		if err := b.body.Slice(start, end).Read(part); err != nil {
			return err
		}
		for end > start && bytes.Equal(part[end-start-guardBytes:end-start], poison) {
			end -= guardBytes
		}
		if end > start {
			break
		}
	}
	b.restored = b.body.Slice(0, end)
	return nil
}

func (b *buffer) read() (tensor.Tensor, error) {
	if err := hostmem.Check(b.Length, b.DType.Size()); err != nil {
		return tensor.Tensor{}, err
	}
	data := tensor.New(b.DType, b.Length)
	return data, b.body.Read(data.Bytes())
}

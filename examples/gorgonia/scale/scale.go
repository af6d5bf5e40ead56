// Package scale doubles a vector on the GPU through gorgonia.org/cu. It stands for
// code that exists already, and knows nothing of sparsetrace.
package scale

import (
	_ "embed"
	"errors"
	"unsafe"

	"gorgonia.org/cu"
)

//go:embed scale.ptx
var ptx string

// A Vector is floats in the calling thread's context.
type Vector struct {
	module cu.Module
	kernel cu.Function
	data   cu.DevicePtr
	n      int
}

// New returns room for n floats.
func New(n int) (v *Vector, err error) {
	v = &Vector{n: n}
	if v.module, err = cu.LoadData(ptx); err != nil {
		return nil, err
	}
	if v.kernel, err = v.module.Function("scale"); err == nil {
		v.data, err = cu.MemAlloc(v.bytes())
	}
	if err != nil {
		return nil, errors.Join(err, v.module.Unload())
	}
	return v, nil
}

func (v *Vector) bytes() int64 { return 4 * int64(v.n) }

// Set copies x to the GPU.
func (v *Vector) Set(x []float32) error {
	return errors.Join(cu.MemcpyHtoD(v.data, unsafe.Pointer(&x[0]), v.bytes()), cu.Synchronize())
}

// Get copies the vector to x.
func (v *Vector) Get(x []float32) error {
	return cu.MemcpyDtoH(unsafe.Pointer(&x[0]), v.data, v.bytes())
}

// Double doubles every element, in blocks of the given size, and waits for it.
func (v *Vector) Double(block int) error {
	args := []unsafe.Pointer{unsafe.Pointer(&v.data), unsafe.Pointer(&v.n)}
	if err := v.kernel.Launch((v.n+block-1)/block, 1, 1, block, 1, 1, 0, cu.NoStream, args); err != nil {
		return err
	}
	return cu.Synchronize()
}

// Free gives the GPU's memory back.
func (v *Vector) Free() { _, _ = cu.MemFree(v.data), v.module.Unload() }

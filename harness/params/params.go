// Package params holds the parameters of operations: the built-in ones, and
// launches of users' kernels. It converts them to and from FlatBuffers, and gives
// them the form in which a trace records them.
//
// The types, here and in package layout, are generated from definitions.toml.
package params

import (
	_ "embed"
	"errors"
	"fmt"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

//go:generate go run ./internal/generate

// Schema is the FlatBuffers schema of a [Capture].
//
//go:embed capture.fbs
var Schema string

// Limits on a Capture, apart from its arrays.
const (
	MaxBytes  = 256 << 20
	maxValues = 1 << 20 // tables, strings and the elements of lists
)

var errTooLarge = fmt.Errorf("the parameters are beyond the limit of %d MiB or %d values", MaxBytes>>20, maxValues)

// Encode returns c as a FlatBuffer. That leaves out the elements of arrays: it
// calls place for each one, and records the offset that this returns.
func Encode(c *Capture, place func(tensor.Tensor) int) ([]byte, error) {
	e := newEncoder(place)
	root := e.Capture(*c)
	if e.err != nil {
		return nil, e.err
	}
	return e.finish(root), nil
}

// Decode is the reverse of [Encode], with load in the place of place. It takes
// any bytes, and keeps no reference to them.
func Decode(buffer []byte, load func(Array) (tensor.Tensor, error)) (*Capture, error) {
	if len(buffer) < 8 || string(buffer[4:8]) != Identifier {
		return nil, errors.New("these are not the parameters of a capture")
	}
	d := decoder{buffer: buffer, load: load}
	c := d.Capture(0)
	if d.err != nil {
		return nil, d.err
	}
	return &c, nil
}

// A budget keeps parameters within the limits. Nothing else bounds what a small
// FlatBuffer decodes to, since many references can lead to one value.
type budget struct {
	usedBytes, usedValues int
	err                   error // the first
}

func (b *budget) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

// spend reports whether to go on.
func (b *budget) spend(values, bytes int) bool {
	// No value takes more than this, besides its text.
	const overhead = 128
	b.usedValues += values
	b.usedBytes += bytes + values*overhead
	if b.usedValues > maxValues || b.usedBytes > MaxBytes {
		b.fail(errTooLarge)
	}
	return b.err == nil
}

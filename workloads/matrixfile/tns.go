package matrixfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// readFROSTT reads lines of coordinates and a value. The format has no header:
// the first record gives the rank, and the largest coordinates the shape.
func readFROSTT(in input) (tensor.Sparse, error) {
	text := newTextReader(in)
	var first []byte
	var words []string
	for len(words) == 0 { // comments too are split, since a carriage return in one may hide records
		var err error
		if first, err = text.nextLine(); errors.Is(err, io.EOF) {
			return tensor.Sparse{}, errors.New("the file has no entries, so it has no shape")
		} else if err != nil {
			return tensor.Sparse{}, err
		}
		if words, err = splitLine(first); err != nil {
			return tensor.Sparse{}, atLine(text.line, err)
		}
	}
	rank := len(words) - 1
	if rank < 1 || rank > tensor.MaxRank {
		return tensor.Sparse{}, atLine(text.line, fmt.Errorf("expected 1 to %d coordinates and a value, found %s", tensor.MaxRank, quote(first)))
	}
	text = &textReader{bufio.NewReader(io.MultiReader(bytes.NewReader(append(first, '\n')), text)), text.line - 1}

	records := layout{extents: slices.Repeat([]int{math.MaxInt}, rank), field: realField}
	shape, entries := make([]int, rank), pile{dtype: realField.dtype}
	err := text.readBody(body{
		separators: "\n",
		parse: func(b *batch, limit int) error {
			err := records.parse(b, limit)
			b.largest = b.largest[:0]
			for _, coords := range b.coords {
				if len(coords) > 0 {
					b.largest = append(b.largest, slices.Max(coords))
				}
			}
			return err
		},
		claim: func(b *batch) (func(), error) {
			for axis, coord := range b.largest {
				shape[axis] = max(shape[axis], int(coord)+1)
			}
			return entries.add(b, shape)
		},
	})
	if err != nil {
		return tensor.Sparse{}, err
	}
	return entries.join(shape)
}

package matrixfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/sparsetrace/sparsetrace/kernels/hostmem"
	"github.com/sparsetrace/sparsetrace/kernels/parallel"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// dlmcSeparators may stand between the numbers of a DLMC file.
const dlmcSeparators = " \t\r\n,"

// readDLMC reads a line of sizes, then CSR's row offsets and its columns.
func readDLMC(in input) (tensor.Sparse, error) {
	text := newTextReader(in)
	line, err := text.nextRecord()
	if errors.Is(err, io.EOF) {
		return tensor.Sparse{}, errors.New("the file is empty")
	}
	if err != nil {
		return tensor.Sparse{}, err
	}
	m, err := newDLMC(line, in)
	if err != nil {
		return tensor.Sparse{}, atLine(text.line, err)
	}
	d := dlmcReader{m: m}
	if err := text.readBody(body{dlmcSeparators, parseIntegers, d.claim}); err != nil {
		return tensor.Sparse{}, err
	}
	if d.offsets < m.Offsets.Len() || d.columns < m.Stored() {
		return tensor.Sparse{}, atLine(text.line+1, fmt.Errorf("the file ends after %d of %d row offsets and %d of %d columns",
			d.offsets, m.Offsets.Len(), d.columns, m.Stored()))
	}
	values := tensor.Data[float64](m.Values)
	parallel.For(len(values), 1<<16, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			values[i] = 1
		}
	})
	return m, nil
}

// newDLMC allocates the matrix that a line of sizes describes.
func newDLMC(line []byte, in input) (tensor.Sparse, error) {
	words, err := splitLine(bytes.ReplaceAll(line, []byte(","), []byte(" ")))
	if err != nil {
		return tensor.Sparse{}, err
	}
	sizes, err := parseCounts(words, "rows", "columns", "entries")
	if err != nil {
		return tensor.Sparse{}, err
	}
	rows, stored, indexType := sizes[0], sizes[2], tensor.IndexType(sizes...)
	if rows > in.maxSize/2 {
		return tensor.Sparse{}, fmt.Errorf("the header promises %d rows, more than the file can hold", rows)
	}
	if err := checkPromise(stored, 1, in); err != nil {
		return tensor.Sparse{}, err
	}
	if err := hostmem.Check(rows/2+stored, indexType.Size()+tensor.Float64.Size()); err != nil {
		return tensor.Sparse{}, fmt.Errorf("the matrix %w", err)
	}
	return tensor.Sparse{
		Format:  tensor.CSR,
		Shape:   sizes[:2:2],
		Offsets: tensor.New(indexType, rows+1),
		Coords:  []tensor.Tensor{tensor.New(indexType, stored)},
		Values:  tensor.New(tensor.Float64, stored),
	}, nil
}

// parseIntegers takes every number for a record, whatever its line; see [body].
func parseIntegers(b *batch, limit int) error {
	b.reset(1)
	var separates [256]bool
	for _, c := range dlmcSeparators {
		separates[c] = true
	}
	text := b.text
	for at := 0; at < len(text)-len(padding); {
		if separates[text[at]] {
			if text[at] == '\n' {
				b.lines++
			}
			at++
			continue
		}
		if b.records == limit {
			break
		}
		bits, end, ok := scanInteger(text, at)
		value := int64(bits)
		if !ok || !separates[text[end]] {
			end = at + bytes.IndexAny(text[at:], dlmcSeparators)
			var err error
			if value, err = parseInteger(string(text[at:end])); err != nil {
				return err
			}
		}
		b.coords[0] = append(b.coords[0], value)
		b.records++
		at = end
	}
	return nil
}

// A dlmcReader deals a stream of numbers out to a matrix's offsets and columns.
type dlmcReader struct {
	m                tensor.Sparse
	offsets, columns int // read so far
	lastOffset       int64
}

func (d *dlmcReader) claim(b *batch) (func(), error) {
	split := min(b.records, d.m.Offsets.Len()-d.offsets)
	offsets, columns := b.coords[0][:split], b.coords[0][split:]
	for i, offset := range offsets {
		row, low, high := d.offsets+i, d.lastOffset, int64(d.m.Stored())
		if row == d.m.Shape[0] {
			low = high
		}
		if row == 0 && offset != 0 {
			return nil, recordError{i, fmt.Errorf("the first row offset is %d, not 0", offset)}
		}
		if offset < low || offset > high {
			return nil, recordError{i, fmt.Errorf("row offset %d is %d, outside %d..%d", row, offset, low, high)}
		}
		d.lastOffset = offset
	}
	if room := d.m.Stored() - d.columns; len(columns) > room {
		return nil, recordError{split + room, fmt.Errorf("there are more entries than the %d that the header promises", d.m.Stored())}
	}
	for i, column := range columns {
		if uint64(column) >= uint64(d.m.Shape[1]) {
			return nil, recordError{split + i, fmt.Errorf("column %d is outside 0..%d", column, d.m.Shape[1]-1)}
		}
	}
	toOffsets := d.m.Offsets.Span(d.offsets, d.offsets+len(offsets))
	toColumns := d.m.Coords[0].Span(d.columns, d.columns+len(columns))
	d.offsets += len(offsets)
	d.columns += len(columns)
	return func() {
		tensor.Copy(toOffsets, tensor.Of(offsets))
		tensor.Copy(toColumns, tensor.Of(columns))
	}, nil
}

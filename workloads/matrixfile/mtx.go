package matrixfile

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

var (
	fields = map[string]field{
		"real": realField, "double": realField, "complex": complexField, "pattern": patternField,
		"integer": integerField, "unsigned-integer": unsignedField,
	}
	symmetries = map[string]symmetry{
		"general": general, "symmetric": symmetric, "skew-symmetric": skewSymmetric, "hermitian": hermitian,
	}
)

// A marketHeader is what a Matrix Market file says before its records.
type marketHeader struct {
	isVector, isArray bool
	field             field
	symmetry          symmetry
	shape             []int
	records           int
	line              int // of the sizes
}

// readMatrixMarket reads a vector as a matrix of one column.
func readMatrixMarket(in input) (tensor.Sparse, error) {
	text := newTextReader(in)
	h, err := readMarketHeader(text)
	if err != nil {
		return tensor.Sparse{}, err
	}
	numbers := h.field.numbers
	if !h.isArray {
		numbers += len(h.shape)
	}
	if err := checkPromise(h.records, numbers, in); err != nil {
		return tensor.Sparse{}, atLine(h.line, err)
	}
	if h.isArray {
		return h.readArray(text)
	}
	return h.readEntries(text, &layout{h.shape, h.field, h.symmetry}, nil)
}

// checkPromise refuses more entries, of so many numbers each, than a text can hold.
func checkPromise(entries, numbers int, in input) error {
	if entries > in.maxSize/(2*numbers) { // a digit and a separator each
		return fmt.Errorf("the header promises %d entries, more than the file can hold", entries)
	}
	return nil
}

func readMarketHeader(text *textReader) (h marketHeader, err error) {
	line, err := text.nextLine()
	if errors.Is(err, io.EOF) {
		return h, errors.New("the file is empty")
	}
	if err != nil {
		return h, err
	}
	if err := h.parseBanner(line); err != nil {
		return h, atLine(text.line, err)
	}
	if line, err = text.nextRecord(); err != nil {
		return h, atLine(text.line+1, err)
	}
	h.line = text.line
	if err := h.parseSizes(line); err != nil {
		return h, atLine(h.line, err)
	}
	return h, nil
}

func (h *marketHeader) parseBanner(line []byte) error {
	if _, err := splitLine(line); err != nil && line[0] == '%' {
		return err
	}
	words := strings.Fields(strings.ToLower(strings.TrimLeft(string(line), "%")))
	if len(words) == 0 || words[0] != "matrixmarket" {
		return fmt.Errorf("expected %%%%MatrixMarket, found %s; other formats are named .tar.gz, .npz, .npy, .tns or .smtx", quote(line))
	}
	if len(words) != 5 {
		return errors.New("the banner needs four words, as in %%MatrixMarket matrix coordinate real general")
	}
	var knownField, knownSymmetry bool
	h.isVector, h.isArray = words[1] == "vector", words[2] == "array"
	h.field, knownField = fields[words[3]]
	h.symmetry, knownSymmetry = symmetries[words[4]]
	switch {
	case !h.isVector && words[1] != "matrix":
		return fmt.Errorf("the object is %s, not matrix or vector", quote(words[1]))
	case !h.isArray && words[2] != "coordinate":
		return fmt.Errorf("the format is %s, not coordinate or array", quote(words[2]))
	case !knownField:
		return fmt.Errorf("the field is %s, not real, complex, integer, unsigned-integer or pattern", quote(words[3]))
	case !knownSymmetry:
		return fmt.Errorf("the symmetry is %s, not general, symmetric, skew-symmetric or hermitian", quote(words[4]))
	case h.isArray && h.field == patternField:
		return errors.New("an array cannot be a pattern")
	case h.isVector && h.symmetry != general:
		return fmt.Errorf("a vector cannot be %s", words[4])
	case h.field == unsignedField && h.symmetry == skewSymmetric:
		return errors.New("unsigned integers cannot be skew-symmetric")
	}
	return nil
}

func (h *marketHeader) parseSizes(line []byte) error {
	names := []string{"rows", "columns"}
	if h.isVector {
		names = names[:1]
	}
	rank := len(names)
	if !h.isArray {
		names = append(names, "entries")
	}
	words, err := splitLine(line)
	if err != nil {
		return err
	}
	sizes, err := parseCounts(words, names...)
	if err != nil {
		return err
	}
	h.shape = sizes[:rank:rank]
	if h.symmetry != general && h.shape[0] != h.shape[1] {
		return fmt.Errorf("a matrix with symmetry must be square, not %d by %d", h.shape[0], h.shape[1])
	}
	if !h.isArray {
		h.records = sizes[rank]
		return nil
	}
	cells, ok := tensor.Count(h.shape)
	if !ok {
		return errors.New("the array has more than 2^63 cells")
	}
	switch belowDiagonal := (cells - h.shape[0]) / 2; h.symmetry {
	case general:
		h.records = cells
	case skewSymmetric:
		h.records = belowDiagonal
	default:
		h.records = belowDiagonal + h.shape[0]
	}
	return nil
}

func (h *marketHeader) matrixShape() []int { return append(slices.Clone(h.shape), 1)[:2] }

// readRecords passes exactly as many records as the header promises to claim.
func (h *marketHeader) readRecords(text *textReader, l *layout, claim func(*batch) (func(), error)) error {
	missing := h.records
	err := text.readBody(body{"\n", l.parse, func(b *batch) (func(), error) {
		if b.records > missing {
			return nil, recordError{missing, fmt.Errorf("there are more entries than the %d that line %d promises", h.records, h.line)}
		}
		missing -= b.records
		return claim(b)
	}})
	if err == nil && missing > 0 {
		return atLine(text.line, fmt.Errorf("the file ends after %d of the %d entries that line %d promises", h.records-missing, h.records, h.line))
	}
	return err
}

// readEntries reads records of the given layout, which place turns into entries
// unless they have coordinates of their own.
func (h *marketHeader) readEntries(text *textReader, l *layout, place func(*batch) error) (tensor.Sparse, error) {
	room := h.records // what zeros and the diagonal leave unused is never touched
	if h.symmetry != general {
		room = 2 * min(room, math.MaxInt/2)
	}
	m, err := newCOO(h.matrixShape(), h.field.dtype, room)
	if err != nil {
		return tensor.Sparse{}, atLine(h.line, err)
	}
	stored := 0
	err = h.readRecords(text, l, func(b *batch) (func(), error) {
		if place != nil {
			if err := place(b); err != nil {
				return nil, err
			}
		}
		at := stored
		stored += b.stored()
		return func() { b.copyTo(m, at) }, nil
	})
	return truncated(m, stored), err
}

// readArray keeps the values that are not zero. They come column by column,
// and from the diagonal down if there is symmetry.
func (h *marketHeader) readArray(text *textReader) (tensor.Sparse, error) {
	shape, words := h.matrixShape(), h.field.words()
	firstRow := func(column int64) int64 {
		switch h.symmetry {
		case general:
			return 0
		case skewSymmetric:
			return column + 1
		}
		return column
	}
	magnitude := uint64(math.MaxInt64) // the bits that tell a value from zero
	if h.field.dtype.IsInteger() {
		magnitude = math.MaxUint64
	}
	var (
		cells = layout{shape, h.field, h.symmetry}
		kept  batch
		r     record
	)
	row, column := &r.coords[0], &r.coords[1]
	*row = firstRow(0)
	return h.readEntries(text, &layout{field: h.field}, func(b *batch) error {
		kept.reset(2)
		for i := range b.records {
			first, last := b.values[i*words], b.values[(i+1)*words-1]
			if (first|last)&magnitude != 0 {
				r.value[0], r.value[1] = first, last
				if err := cells.add(&kept, &r); err != nil {
					return recordError{i, err}
				}
			}
			if *row++; *row == int64(shape[0]) {
				*column++
				*row = firstRow(*column)
			}
		}
		b.coords, kept.coords = kept.coords, b.coords
		b.values, kept.values = kept.values, b.values
		return nil
	})
}

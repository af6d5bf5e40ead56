package matrixfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A field is the kind of value in a record, by Matrix Market's names.
type field struct {
	dtype   tensor.DType
	numbers int // that spell one value
}

var (
	patternField  = field{tensor.Float64, 0}
	realField     = field{tensor.Float64, 1}
	complexField  = field{tensor.Complex128, 2}
	integerField  = field{tensor.Int64, 1}
	unsignedField = field{tensor.Uint64, 1}
)

// words returns how many of a batch's values make up one value.
func (f field) words() int { return f.dtype.Size() / 8 }

// A symmetry says what an entry implies across the diagonal.
type symmetry uint8

const (
	general symmetry = iota
	symmetric
	skewSymmetric
	hermitian
)

// A layout describes lines that each hold a record: coordinates counted from
// one, and then a value.
type layout struct {
	extents  []int // one for each coordinate in a record
	field    field
	symmetry symmetry
}

// A record is a parsed line.
type record struct {
	coords [tensor.MaxRank]int64 // counted from zero
	value  [2]uint64
}

// parse turns a batch's lines into entries; see [body].
func (l *layout) parse(b *batch, limit int) error {
	b.reset(len(l.extents))
	powers := powersOfTen()
	r := record{value: [2]uint64{math.Float64bits(1)}}
	text, end := b.text, len(b.text)-len(padding)
	for at := 0; at < end; {
		newline, isRecord := l.scanLine(text, at, powers, &r)
		if !isRecord {
			newline = at + bytes.IndexByte(text[at:], '\n')
			var err error
			if isRecord, err = l.parseLine(text[at:newline], &r); err != nil {
				return err
			}
		}
		if isRecord {
			if b.records == limit {
				return nil
			}
			b.records++
			if err := l.add(b, &r); err != nil {
				return err
			}
		}
		b.lines++
		at = newline + 1
	}
	return nil
}

// add appends r to b's entries, and what symmetry makes of it.
func (l *layout) add(b *batch, r *record) error {
	for axis := range b.coords {
		b.coords[axis] = append(b.coords[axis], r.coords[axis])
	}
	b.addValue(r.value[0], r.value[1], l.field)
	if l.symmetry == general || r.coords[0] == r.coords[1] {
		return nil
	}
	const sign = 1 << 63
	value := r.value
	switch {
	case l.symmetry == skewSymmetric && l.field == integerField:
		if value[0] == sign {
			return errors.New("the negative of -9223372036854775808 does not fit in 64 bits")
		}
		value[0] = -value[0]
	case l.symmetry == skewSymmetric:
		value[0] ^= sign
		value[1] ^= sign
	case l.symmetry == hermitian:
		value[1] ^= sign
	}
	b.coords[0] = append(b.coords[0], r.coords[1])
	b.coords[1] = append(b.coords[1], r.coords[0])
	b.addValue(value[0], value[1], l.field)
	return nil
}

// addValue takes the words apart because loading both at once would have to wait
// for the stores that have just written them.
func (b *batch) addValue(first, second uint64, f field) {
	b.values = append(b.values, first)
	if f.dtype == tensor.Complex128 {
		b.values = append(b.values, second)
	}
}

// scanLine reads a plainly spelled, valid record and returns where its line ends.
func (l *layout) scanLine(text []byte, at int, powers *powerTable, r *record) (newline int, ok bool) {
	for axis, extent := range l.extents {
		start := skipBlanks(text, at)
		var coord uint64
		coord, at = scanDigits(text, start, 0)
		if coord-1 >= uint64(extent) || at-start > maxDigits || text[at] > ' ' {
			return 0, false
		}
		r.coords[axis] = int64(coord - 1)
	}
	for i := range l.field.numbers {
		at = skipBlanks(text, at)
		switch l.field {
		case integerField:
			r.value[i], at, ok = scanInteger(text, at)
		case unsignedField:
			unsigned := text[at] != '-'
			r.value[i], at, ok = scanInteger(text, at)
			ok = ok && unsigned
		default:
			r.value[i], at, ok = powers.scanFloat(text, at)
		}
		if !ok || text[at] > ' ' {
			return 0, false
		}
	}
	at = skipBlanks(text, at)
	if text[at] == '\r' {
		at++
	}
	return at, text[at] == '\n'
}

// splitLine returns the words of a line, up to any comment.
func splitLine(line []byte) ([]string, error) {
	if bytes.IndexByte(bytes.TrimSpace(line), '\r') >= 0 {
		return nil, errors.New("a carriage return is inside the line; lines must end with LF or CRLF")
	}
	if comment := bytes.IndexAny(line, "%#"); comment == 0 || comment > 0 && isBlank(line[comment-1]) {
		line = line[:comment]
	}
	return strings.Fields(string(line)), nil
}

// parseLine reads any line, and reports whether it holds a record.
func (l *layout) parseLine(line []byte, r *record) (isRecord bool, err error) {
	words, err := splitLine(line)
	if len(words) == 0 {
		return false, err
	}
	if want := len(l.extents) + l.field.numbers; len(words) != want {
		return false, fmt.Errorf("%s has %s, not %d", quote(bytes.TrimSpace(line)), english.Plural(len(words), "field", ""), want)
	}
	for axis, extent := range l.extents {
		coord, err := parseInteger(words[axis])
		switch {
		case err != nil:
			return false, fmt.Errorf("%s %w", l.axisName(axis), err)
		case coord == 0:
			return false, fmt.Errorf("%s 0 is out of range; this format counts from 1", l.axisName(axis))
		case coord < 0 || coord > int64(extent):
			return false, fmt.Errorf("%s %d is outside 1..%d", l.axisName(axis), coord, extent)
		}
		r.coords[axis] = coord - 1
	}
	for i, word := range words[len(l.extents):] {
		if r.value[i], err = l.field.parse(word); err != nil {
			return false, fmt.Errorf("value %w", err)
		}
	}
	return true, nil
}

func (l *layout) axisName(axis int) string {
	if len(l.extents) == 2 {
		return [...]string{"row", "column"}[axis]
	}
	return "coordinate"
}

// parse returns the bits of one of a value's numbers.
func (f field) parse(word string) (uint64, error) {
	if !f.dtype.IsInteger() {
		value, err := parseFloat(word)
		return math.Float64bits(value), err
	}
	if f == unsignedField {
		if value, err := strconv.ParseUint(word, 10, 64); err == nil {
			return value, nil
		}
	}
	value, err := parseInteger(word)
	if f == unsignedField && value < 0 {
		err = fmt.Errorf("%d is negative, and the file's values are unsigned", value)
	}
	return uint64(value), err
}

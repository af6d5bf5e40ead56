package frames

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// A shape says how to find the end of a record from its first byte.
type shape uint8

const (
	sized      shape = iota // a length follows, as in all records of later versions
	number                  // one number follows
	endOfChunk              // the rest of the chunk is padding
	endOfFile

	// These are sized, and hold a count that could lead libotf2 far astray.
	attributes
	program
	group
	mapping
)

const (
	timestampMark = 5
	enterMark     = 12 // Leave is next
)

var shapes = [...][256]shape{
	Events: {
		0: endOfChunk, 2: endOfFile, 6: attributes, 83: program,
		12: number, 13: number, 16: number, 17: number, 20: number, 21: number, 24: number, 28: number, 29: number, 30: number,
	},
	GlobalDefinitions: {0: endOfChunk, 2: endOfFile, 18: group},
	LocalDefinitions:  {0: endOfChunk, 2: endOfFile, 18: group, 5: mapping},
	Markers:           {0: endOfChunk, 2: endOfFile},
}

var (
	errDamaged = errors.New("the file is truncated or damaged")
	errEmpty   = errors.New("a mapping table is empty")
)

// walk counts the records in b[:n]. With an error, it returns where the bad one starts.
func (f *File) walk(b []byte, n int, order binary.ByteOrder) (int, error) {
	shapes, timed := &shapes[f.kind], f.kind == Events
	attributed := f.Records - 1 // the last event that had attributes
	for i := headerSize; ; {
		if timed {
			var spans uint64
			i, spans = skipSpans(b[:n], i)
			f.Records += spans
		}
		at := i
		if timed && b[i] == timestampMark {
			i += 9
		}
		s := shapes[b[i]]
		switch s {
		case number:
			i += 1 + int(numberSizes[b[i+1]])
		case endOfChunk, endOfFile:
			left := f.size - f.offset
			if f.Ended = s == endOfFile && left == int64(i+len(endMark)); !f.Ended && (s == endOfFile || left == int64(n) || i >= n) {
				return at, errDamaged
			}
			return 0, nil
		default:
			length := uint64(b[i+1])
			if i += 2; length == 0xff {
				length, i = order.Uint64(b[i:]), i+8
			}
			if i >= n || length >= uint64(n-i) || s == attributes && attributed == f.Records {
				return at, errDamaged
			}
			if s != sized {
				if err := checkCount(s, body{b[i : i+int(length)], order}); err != nil {
					return at, err
				}
			}
			if i += int(length); s == attributes {
				attributed = f.Records
				continue
			}
		}
		if i >= n {
			return at, errDamaged
		}
		f.Records++
	}
}

// skipSpans passes the Enter and Leave events at b[i:] that have a timestamp, as most events do.
func skipSpans(b []byte, i int) (next int, count uint64) {
	const longest = 9 + 2 + 4 // the timestamp, the type and size, and the region
	size := byte(0)
	for ; i < len(b)-longest; count++ {
		event := (*[longest]byte)(b[i:])
		if event[0] != timestampMark || event[9]&^1 != enterMark {
			break
		}
		// Guessing that the size repeats lets the processor run ahead of the load.
		if event[10] != size {
			if size = event[10]; size > 4 {
				break
			}
		}
		i += 11 + int(size)
	}
	return i, count
}

// numberSizes gives the bytes of a number from its first, which counts the others or stands for all ones.
var numberSizes = func() (sizes [256]int32) {
	for first := range sizes {
		sizes[first] = 1 << 30 // past the end of any chunk
	}
	for others := range int32(9) {
		sizes[others] = 1 + others
	}
	sizes[0xff] = 1
	return sizes
}()

// A body is what is left of a record. It is nil once a field has overrun it.
type body struct {
	rest  []byte
	order binary.ByteOrder
}

func (b *body) take(n int) (field []byte) {
	if n > len(b.rest) {
		b.rest = nil
		return nil
	}
	field, b.rest = b.rest[:n], b.rest[n:]
	return field
}

func (b *body) number() uint64 {
	if len(b.rest) == 0 || b.rest[0] == 0xff {
		b.take(1)
		return math.MaxUint64
	}
	var word [8]byte
	if field := b.take(int(numberSizes[b.rest[0]])); field != nil && b.order == binary.BigEndian {
		copy(word[9-len(field):], field[1:])
		return binary.BigEndian.Uint64(word[:])
	} else if field != nil {
		copy(word[:], field[1:])
	}
	return binary.LittleEndian.Uint64(word[:])
}

// checkCount makes sure that a record holds as many numbers as it claims.
func checkCount(s shape, b body) error {
	var count uint64
	switch s {
	case attributes:
		if b.number() > MaxAttributes {
			return fmt.Errorf("an event has over %d attributes", MaxAttributes)
		}
	case program:
		b.number() // the name
		count = b.number()
	case group:
		b.number() // the reference
		b.number() // the name
		b.take(1)  // the type
		count = b.number()
	case mapping:
		b.take(1) // the type
		count = min(b.number(), math.MaxUint32)
		if mode := b.take(1); mode != nil && count == 0 {
			return errEmpty
		} else if mode != nil && mode[0] != 0 {
			count *= 2 // a sparse table holds pairs
		}
	}
	for ; count > 0 && b.rest != nil; count-- {
		b.number()
	}
	if b.rest == nil {
		return errDamaged
	}
	return nil
}

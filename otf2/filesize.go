package otf2

import (
	"math/bits"
	"reflect"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
)

// recordOverhead bounds a record's type, length and fields kept for old readers.
const recordOverhead = 16

// recordSize bounds the bytes of a record, where a number takes a byte more than its significant ones.
func recordSize(args []any) int {
	size := recordOverhead
	for _, arg := range args {
		switch v := reflect.ValueOf(arg); {
		case v.Kind() == reflect.String:
			size += v.Len() + 1
		case v.Kind() == reflect.Slice:
			size += 9 * v.Len()
		case v.CanUint():
			size += 1 + (bits.Len64(v.Uint())+7)/8
		default:
			size += 9
		}
	}
	return size
}

// fileSize bounds the size of a definition file and of its largest record.
type fileSize struct{ total, largest int }

func (s *fileSize) add(record int) { s.total, s.largest = s.total+record, max(s.largest, record) }

// chunk returns the smallest chunk size that suits the file, since libotf2
// clears a whole chunk for each location. It refuses a record that fits none.
func (s fileSize) chunk() int {
	size := capi.MinChunk
	for size < capi.MaxChunk && size < s.largest+1024 {
		size *= 2
	}
	// A chunk is padded by less than the record that did not fit in it.
	if 2*s.total+size >= safeChunk {
		return max(size, safeChunk)
	}
	return size
}

func sizeOf(records []defRecord) (size fileSize) {
	for _, r := range records {
		size.add(recordSize(r.args()))
	}
	return size
}

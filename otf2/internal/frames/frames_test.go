package frames

import (
	"encoding/binary"
	"slices"
	"testing"
)

func walk(kind Kind, order binary.ByteOrder, records []byte) (uint64, error) {
	b := slices.Concat(make([]byte, headerSize), records, endMark)
	f := File{kind: kind, size: int64(len(b))}
	_, err := f.walk(append(b, make([]byte, slack)...), len(b), order)
	return f.Records, err
}

func TestWalk(t *testing.T) {
	little, big := binary.LittleEndian, binary.BigEndian
	for name, c := range map[string]struct {
		kind    Kind
		order   binary.ByteOrder
		records []byte
		want    int // -1 for an error
	}{
		"enter and leave":      {Events, little, []byte{5, 1, 0, 0, 0, 0, 0, 0, 0, 12, 1, 9, 13, 0xff}, 2},
		"attributes":           {Events, little, []byte{6, 1, 0, 12, 0}, 1},
		"attributes twice":     {Events, little, []byte{6, 1, 0, 6, 1, 0, 12, 0}, -1},
		"too many attributes":  {Events, little, []byte{6, 3, 2, 1, 4, 12, 0}, -1},
		"a number of 9 bytes":  {Events, little, []byte{12, 9, 0, 0, 0, 0, 0, 0, 0, 0, 0}, -1},
		"an early end":         {Events, little, []byte{2, 12, 0}, -1},
		"padding in the last":  {Events, little, []byte{12, 0, 0}, -1},
		"arguments":            {Events, little, []byte{83, 5, 0, 1, 2, 0, 0}, 1},
		"too many arguments":   {Events, little, []byte{83, 5, 0, 1, 3, 0, 0}, -1},
		"a long record":        {GlobalDefinitions, big, []byte{10, 0xff, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0}, 1},
		"an endless record":    {GlobalDefinitions, little, []byte{10, 0xff, 0, 0, 0, 0, 0, 0, 0, 0xff}, -1},
		"members, big-endian":  {GlobalDefinitions, big, []byte{18, 7, 0, 0, 1, 2, 0, 1, 0}, 1},
		"members, and too few": {GlobalDefinitions, little, []byte{18, 7, 0, 0, 1, 2, 0, 1, 0}, -1},
		"half a pair":          {LocalDefinitions, little, []byte{5, 5, 3, 1, 1, 1, 0}, -1},
	} {
		if n, err := walk(c.kind, c.order, c.records); (err != nil) != (c.want < 0) || err == nil && int(n) != c.want {
			t.Errorf("%s: got %d, %v; want %d", name, n, err, c.want)
		}
	}
}

func FuzzWalk(f *testing.F) {
	f.Add(uint8(Events), []byte{5, 1, 0, 0, 0, 0, 0, 0, 0, 6, 1, 0, 83, 5, 0, 1, 2, 0, 0})
	f.Add(uint8(LocalDefinitions), []byte{5, 6, 3, 1, 1, 1, 0, 0, 18, 6, 0, 0, 1, 1, 1, 0})
	f.Fuzz(func(t *testing.T, kind uint8, records []byte) {
		if n, _ := walk(Kind(kind%4), binary.BigEndian, records); 2*n > uint64(len(records)+len(endMark)) {
			t.Errorf("%d records in %d bytes", n, len(records))
		}
	})
}

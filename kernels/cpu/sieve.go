package cpu

import (
	"math/bits"
	"unsafe"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
)

// A columnMap takes old column ids to new ones, a block at a time. Most entries
// are usually dropped, so that is decided first, and as cheaply as possible.
type columnMap[I index] struct {
	// sieve sets bit j of masks[k] to whether ids[k][j] may be selected.
	sieve func(masks []uint8, ids [][8]I)
	// rename replaces sieved ids by their names; see [repeat]. It reports whether
	// the sieve is exact; if not, the ids that it was wrong about become -1.
	rename func(ids []I) bool
	// repeats are nil if no old id is selected twice.
	repeats []repeat[I]
	// copies counts each repeat with its later ones. As an array of its own, it stays in cache longer.
	copies []I
}

// octet packs eight flags into a byte.
func octet(a, b, c, d, e, f, g, h uint8) uint8 {
	return uint8(uint(a) + 2*uint(b) + 4*(uint(c)+2*uint(d)) + 16*(uint(e)+2*uint(f)+4*(uint(g)+2*uint(h))))
}

// A rangeMap selects a range, by arithmetic alone.
type rangeMap[I index] struct{ stride }

func newRangeMap[I index](ids backend.IDs) columnMap[I] {
	m := &rangeMap[I]{newStride(ids)}
	return columnMap[I]{sieve: m.sieve, rename: m.rename}
}

func (m *rangeMap[I]) sieve(masks []uint8, ids [][8]I) {
	masks, s := masks[:len(ids)], m.stride
	// The comparison's borrow is shifted straight into the mask.
	push := func(mask, place uint64) uint64 {
		_, inside := bits.Sub64(place, s.count, 0)
		mask, _ = bits.Add64(mask, mask, inside)
		return mask
	}
	if s.consecutive() {
		for k := range ids {
			id, start := &ids[k], s.start
			mask := push(push(push(push(0, uint64(widen(id[7]))-start), uint64(widen(id[6]))-start), uint64(widen(id[5]))-start), uint64(widen(id[4]))-start)
			masks[k] = uint8(push(push(push(push(mask, uint64(widen(id[3]))-start), uint64(widen(id[2]))-start), uint64(widen(id[1]))-start), uint64(widen(id[0]))-start))
		}
		return
	}
	for k := range ids {
		id := &ids[k]
		mask := push(push(push(push(0, s.place(widen(id[7]))), s.place(widen(id[6]))), s.place(widen(id[5]))), s.place(widen(id[4])))
		masks[k] = uint8(push(push(push(push(mask, s.place(widen(id[3]))), s.place(widen(id[2]))), s.place(widen(id[1]))), s.place(widen(id[0]))))
	}
}

func (m *rangeMap[I]) rename(ids []I) bool {
	s := m.stride
	if s.consecutive() {
		add(ids, -I(s.start))
		return true
	}
	for k, id := range ids {
		ids[k] = I(s.place(widen(id)))
	}
	return true
}

// A sifter holds what a map's sieve leaves of one block.
type sifter[I index] struct {
	columnMap[I]
	size   int
	masks  [blockSize/64 + 1]uint64 // a bit for each entry, and then at least one clear bit
	before [blockSize/64 + 1]int    // by mask, the bits that are set in the earlier ones
	list   [blockSize]uint16
	tail   [1][8]I
}

// sift sieves a block of ids, and returns how many are left.
func (s *sifter[I]) sift(ids []I) (n int) {
	s.size = len(ids)
	masks, whole := s.masks[:s.size/64+1], s.size/8
	masks[len(masks)-1] = 0
	octets := cast[uint8](masks) // both supported architectures are little-endian
	s.sieve(octets, cast[[8]I](ids))
	if rest := copy(s.tail[0][:], ids[8*whole:]); rest > 0 {
		s.sieve(octets[whole:], s.tail[:])
		octets[whole] &= 1<<rest - 1
	}
	for word, mask := range masks {
		s.before[word] = n
		n += bits.OnesCount64(mask)
	}
	return n
}

// positions lists where in the block the ids are that are left.
func (s *sifter[I]) positions() []uint16 {
	return listBits(s.list[:], cast[uint8](s.masks[:])[:(s.size+7)/8])
}

// rankEnds sets each end to base plus the bits that are set before the old end.
//
//go:noinline
func (s *sifter[I]) rankEnds(ends, oldEnds []I, from, base int) {
	ends = ends[:len(oldEnds)]
	for row := 0; row < len(ends); row++ {
		k := uint(widen(oldEnds[row]) - from)
		end := I(base + s.before[k/64] + bits.OnesCount64(s.masks[k/64]&(1<<(k%64)-1)))
		ends[row] = end
		for ; startsEmptyRun(oldEnds, row); row += emptyRun {
			run := pieceAt[[emptyRun / 4]quad[I]](ends, row+1)
			run[0], run[1] = quad[I]{end, end, end, end}, quad[I]{end, end, end, end}
		}
	}
}

// setBits has, for each byte, the positions of its set bits in 16 bits each, and their number.
var setBits = func() (table [256]struct {
	positions [2]uint64
	count     int
}) {
	for mask := range table {
		entry := &table[mask]
		for bit := range 8 {
			if mask>>bit&1 != 0 {
				cast[uint16](entry.positions[:])[entry.count] = uint16(bit)
				entry.count++
			}
		}
	}
	return table
}()

// listBits lists the positions of the set bits, a byte at a time and without a
// branch. The list has room for all bits.
//
//go:noinline
func listBits(list []uint16, masks []uint8) []uint16 {
	const eachOfFour = 0x0001_0001_0001_0001
	_ = list[:8*len(masks)]
	n, base := 0, uint64(0)
	for _, mask := range masks {
		entry, dst := &setBits[mask], (*[2]uint64)(unsafe.Pointer(unchecked(list, n)))
		dst[0], dst[1] = entry.positions[0]+base, entry.positions[1]+base
		n += entry.count
		base += 8 * eachOfFour
	}
	return list[:n]
}

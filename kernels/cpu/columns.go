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
	// rename replaces sieved ids by their first new ones. It reports whether the
	// sieve is exact; if not, the ids that it was wrong about become -1.
	rename func(ids []I) bool
	// repeats are by new id, and nil if no old id is selected twice.
	repeats []repeat[I]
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

// pickColumns keeps the entries whose columns are in m. Each part collects its
// own in scratch, so that the operand is read once and the result has its exact size.
func (t typed[I, V]) pickColumns(result *backend.Compressed, a backend.Compressed, picked segments[I], m columnMap[I]) {
	src, base := t.open(a), int(picked.offsets[0])
	var offsets []I
	result.Offsets, offsets = newOffsets[I](t.host, result.Rows)
	indices, indexBlock := scratch[I](t.host, entryCount(picked.offsets))
	values, valueBlock := scratch[V](t.host, len(indices))
	defer indexBlock.Free()
	defer valueBlock.Free()

	parts := t.parts(3 * steps(picked.offsets))
	kept, before := make([]int, parts), make([]int, parts+1)
	t.run(parts, func(part int) {
		whole := cut(picked.offsets, parts, part)
		p := picker[I, V]{columnMap: m, indices: indices[whole.from-base:], values: values[whole.from-base:]}
		for c := range blocks(picked.offsets, whole, blockSize) {
			if picked.adjoin() {
				p.pick(src.indices[c.from:c.to], src.values[c.from:c.to], offsets, picked.offsets, c)
				continue
			}
			// The entries are picked in place, from where they are laid out.
			ids, data := p.indices[p.kept:][:c.to-c.from], p.values[p.kept:][:c.to-c.from]
			src.copyStretch(ids, data, &picked, c)
			p.pick(ids, data, offsets, picked.offsets, c)
		}
		kept[part], before[part+1] = p.kept, p.entries
	})

	dst := t.reserve(result, a.Values.DType, accumulate(before)[parts])
	t.run(parts, func(part int) {
		c, from, to := cut(picked.offsets, parts, part), before[part], before[part+1]
		add(offsets[c.row+1:c.endRow+1], I(from))
		ids, data := indices[c.from-base:][:kept[part]], values[c.from-base:]
		if m.repeats == nil {
			copy(dst.indices[from:to], ids)
			copy(dst.values[from:to], data)
		} else {
			multiply(dst.indices[from:to], dst.values[from:to], ids, data, m.repeats)
		}
	})
}

// A picker collects one part's entries.
type picker[I index, V word] struct {
	columnMap[I]
	indices []I // the first new id of each entry
	values  []V
	kept    int
	entries int // what the kept ones come to, with their repeats

	masks   [blockSize/64 + 1]uint64 // a bit for each entry of the block
	before  [blockSize/64 + 1]int    // by mask, the bits that are set in the earlier ones
	list    [blockSize]uint16
	tail    [1][8]I
	through []I // by sieved entry, the entries that those before it come to
}

// pick adds the block c, and writes the ends of its rows to offsets.
func (p *picker[I, V]) pick(ids []I, values []V, offsets, oldOffsets []I, c stretch) {
	masks := p.mask(ids)
	n := 0
	for word, mask := range masks {
		p.before[word] = n
		n += bits.OnesCount64(mask)
	}
	if n == len(ids) {
		copy(p.indices[p.kept:], ids)
		copy(p.values[p.kept:], values)
	} else if n > 0 {
		compact(p.indices[p.kept:], p.values[p.kept:], ids, values, listBits(p.list[:], cast[uint8](masks)[:(len(ids)+7)/8]))
	}
	ids, values = p.indices[p.kept:][:n], p.values[p.kept:][:n]
	ends, oldEnds := offsets[c.row+1:c.endRow+1], oldOffsets[c.row+1:c.endRow+1]
	exact := p.rename(ids)
	if exact && p.repeats == nil {
		p.rankEnds(ends, oldEnds, c.from, p.entries)
		p.kept, p.entries = p.kept+n, p.entries+n
		return
	}
	if len(p.through) <= n {
		p.through = make([]I, min(2*n, blockSize)+1)
	}
	p.entries = weigh(p.through, ids, p.repeats, p.entries)
	p.rankEnds(ends, oldEnds, c.from, 0)
	gather(ends, p.through, ends)
	if !exact {
		n = dropMisses(ids, values)
	}
	p.kept += n
}

// mask returns a bit for each id, and at least one clear bit after those.
func (p *picker[I, V]) mask(ids []I) []uint64 {
	masks, whole := p.masks[:len(ids)/64+1], len(ids)/8
	masks[len(masks)-1] = 0
	octets := cast[uint8](masks) // both supported architectures are little-endian
	p.sieve(octets, cast[[8]I](ids))
	if rest := copy(p.tail[0][:], ids[8*whole:]); rest > 0 {
		p.sieve(octets[whole:], p.tail[:])
		octets[whole] &= 1<<rest - 1
	}
	return masks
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

// compact copies the entries at some valid, ascending positions. The
// destination may start where the entries do.
//
//go:noinline
func compact[I index, V word](dstIDs []I, dstValues []V, ids []I, values []V, at []uint16) {
	dstIDs, dstValues = dstIDs[:len(at)], dstValues[:len(at)]
	for n, k := range at {
		dstIDs[n], dstValues[n] = *unchecked(ids, int(k)), *unchecked(values, int(k))
	}
}

// rankEnds sets each end to base plus the bits that are set before the old end.
//
//go:noinline
func (p *picker[I, V]) rankEnds(ends, oldEnds []I, from, base int) {
	ends = ends[:len(oldEnds)]
	for row := 0; row < len(ends); row++ {
		k := uint(widen(oldEnds[row]) - from)
		end := I(base + p.before[k/64] + bits.OnesCount64(p.masks[k/64]&(1<<(k%64)-1)))
		ends[row] = end
		for last := skipEmpty(oldEnds, row); row < last; row += emptyRun {
			run := chunkAt(ends, row+1)
			run.a, run.b = quad[I]{end, end, end, end}, quad[I]{end, end, end, end}
		}
	}
}

// weigh adds to total the entries that ids come to, noting each sum on the way.
//
//go:noinline
func weigh[I index](through, ids []I, repeats []repeat[I], total int) int {
	through = through[:len(ids)+1]
	for k, id := range ids {
		through[k] = I(total)
		if repeats == nil {
			total += one(id >= 0)
		} else {
			total += int(repeats[id&^sign(id)].copies &^ sign(id))
		}
	}
	through[len(ids)] = I(total)
	return min(total, tooMany)
}

// dropMisses removes the entries with negative ids, and returns how many are left.
//
//go:noinline
func dropMisses[I index, V word](ids []I, values []V) (n int) {
	values = values[:len(ids)]
	for k, id := range ids {
		ids[n], values[n] = id, values[k]
		n += one(id >= 0)
	}
	return n
}

// multiply writes each entry once for each of its new ids.
//
//go:noinline
func multiply[I index, V word](indices []I, values []V, ids []I, src []V, repeats []repeat[I]) {
	n := 0
	for k, id := range ids {
		for ; id >= 0; id = repeats[id].next {
			indices[n], values[n] = id, src[k]
			n++
		}
	}
}

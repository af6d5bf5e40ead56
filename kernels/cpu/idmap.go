package cpu

import (
	"math/bits"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A repeat links the new ids of one old id, in ascending order.
type repeat[I index] struct {
	next   I // or -1
	copies I // this one and those after it
}

// denseFactor is how many flags can be cleared for the cost of hashing one id.
const denseFactor = 16

// newIDMap maps ids, which are below extent, for so many lookups.
func newIDMap[I index](h *host, ids []I, ascending bool, extent, lookups int, mode backend.IDMap) (m columnMap[I]) {
	// insert makes id the first new id of old, and returns the previous one or -1.
	var insert func(old, id I) I
	if mode == backend.SparseMap || mode == backend.AutoMap && extent > lookups/2+denseFactor*len(ids) {
		sparse := newSparseMap[I](h, len(ids))
		m.sieve, m.rename, insert = sparse.sieve, sparse.rename, sparse.insert
	} else if ascending && extent > h.table {
		ranked := newRankMap(h, ids, extent)
		return columnMap[I]{sieve: ranked.sieve, rename: ranked.rename}
	} else {
		dense := newDenseMap[I](h, extent)
		m.sieve, m.rename, insert = dense.sieve, dense.rename, dense.insert
		if ascending {
			h.eachCosting(len(ids), 3, func(from, to int) { dense.insertDistinct(ids[from:to], from) })
			return m
		}
	}
	for id := len(ids) - 1; id >= 0; id-- {
		next := insert(ids[id], I(id))
		if next < 0 {
			continue
		}
		if m.repeats == nil {
			m.repeats, _ = scratch[repeat[I]](h, len(ids))
			fill(m.repeats, repeat[I]{-1, 1})
		}
		m.repeats[id] = repeat[I]{next, m.repeats[next].copies + 1}
	}
	return m
}

// newFlags returns n zeros. A byte for each flag is quicker to test than a bit.
func newFlags(h *host, n int) []uint8 {
	_, flags := newArray[uint8](h, tensor.Uint8, n)
	h.split(n, h.parts(n/entryBytes), func(_, from, to int) { clear(flags[from:to]) })
	return flags
}

// A denseMap has tables over all old ids.
type denseMap[I index] struct {
	flags []uint8
	first []I // undefined where the flag is 0
}

func newDenseMap[I index](h *host, extent int) *denseMap[I] {
	_, first := newIndices[I](h, extent)
	return &denseMap[I]{newFlags(h, extent), first}
}

func (m *denseMap[I]) insert(old, id I) I {
	previous := m.first[old] | (I(m.flags[old]) - 1)
	m.flags[old], m.first[old] = 1, id
	return previous
}

func (m *denseMap[I]) insertDistinct(ids []I, base int) {
	flags, first := m.flags, m.first
	for k, old := range ids {
		flags[old], first[old] = 1, I(base+k)
	}
}

func (m *denseMap[I]) sieve(masks []uint8, ids [][8]I) {
	flags, masks := m.flags, masks[:len(ids)]
	flag := func(id I) uint8 { return *unchecked(flags, widen(id)) } // a matrix's indices are valid
	for k := range ids {
		id := &ids[k]
		masks[k] = octet(flag(id[0]), flag(id[1]), flag(id[2]), flag(id[3]), flag(id[4]), flag(id[5]), flag(id[6]), flag(id[7]))
	}
}

func (m *denseMap[I]) rename(ids []I) bool {
	gather(ids, m.first, ids)
	return true
}

// A rankMap is a dense map of ascending ids: a bit for each old id, whose new id is
// the number of bits before it. It stays in cache long after a denseMap has left.
type rankMap[I index] struct {
	words  []uint64
	before []I // by word
}

func newRankMap[I index](h *host, ids []I, extent int) *rankMap[I] {
	m := new(rankMap[I])
	m.words, _ = scratch[uint64](h, (extent-1)/64+1)
	m.before, _ = scratch[I](h, len(m.words))
	h.split(len(m.words), h.parts(len(m.words)+2*len(ids)), func(_, from, to int) {
		first, _ := slices.BinarySearch(ids, I(64*from))
		clear(m.words[from:to])
		for _, id := range ids[first:] {
			word := widen(id) >> 6
			if word >= to {
				break
			}
			m.words[word] |= 1 << (id & 63)
		}
		for word := from; word < to; word++ {
			m.before[word] = I(first)
			first += bits.OnesCount64(m.words[word])
		}
	})
	return m
}

func (m *rankMap[I]) sieve(masks []uint8, ids [][8]I) {
	words, masks := m.words, masks[:len(ids)]
	flag := func(id I) uint8 { return uint8(one(*unchecked(words, widen(id)>>6)&(1<<(id&63)) != 0)) }
	for k := range ids {
		id := &ids[k]
		masks[k] = octet(flag(id[0]), flag(id[1]), flag(id[2]), flag(id[3]), flag(id[4]), flag(id[5]), flag(id[6]), flag(id[7]))
	}
}

func (m *rankMap[I]) rename(ids []I) bool {
	words, before := m.words, m.before
	for k, id := range ids {
		word := widen(id) >> 6
		ids[k] = *unchecked(before, word) + I(bits.OnesCount64(*unchecked(words, word)&(1<<(id&63)-1)))
	}
	return true
}

// A sparseMap is a hash table with linear probing. In front of it stand hashed
// flags, which turn most misses away at the cost of one load.
type sparseMap[I index] struct {
	flags                []uint8
	slots                []slot[I]
	flagShift, slotShift uint
}

// A slot is free if both of its ids are -1.
type slot[I index] struct{ old, first I }

func newSparseMap[I index](h *host, n int) *sparseMap[I] {
	const cachedBits = 15 // so many flags fit the first level of cache
	slotBits := bits.Len(uint(max(n, 1)-1)) + 1
	flagBits := max(slotBits+2, min(slotBits+6, cachedBits))
	slots, _ := scratch[slot[I]](h, 1<<slotBits)
	h.each(len(slots), func(from, to int) { tile(cast[byte](slots[from:to]), []byte{0xff}, 0) })
	return &sparseMap[I]{newFlags(h, 1<<flagBits), slots, uint(64 - flagBits), uint(64 - slotBits)}
}

// hash spreads ids over its high bits, by the golden ratio.
func hash[I index](id I) uint64 { return uint64(widen(id)) * 0x9e3779b97f4a7c15 }

// scramble hashes again, because ids at some strides hash close together. That
// does flags little harm, but would make probes long.
func scramble[I index](id I) uint64 {
	h := hash(id)
	return hash(int64(h ^ h>>32))
}

func (m *sparseMap[I]) insert(old, id I) I {
	m.flags[hash(old)>>(m.flagShift&63)] = 1
	for at := int(scramble(old) >> (m.slotShift & 63)); ; at = (at + 1) & (len(m.slots) - 1) {
		if found := m.slots[at]; found.old == old || found.old < 0 {
			m.slots[at] = slot[I]{old, id}
			return found.first
		}
	}
}

func (m *sparseMap[I]) sieve(masks []uint8, ids [][8]I) {
	flags, shift, masks := m.flags, m.flagShift&63, masks[:len(ids)]
	flag := func(id I) uint8 { return *unchecked(flags, int(hash(id)>>shift)) }
	for k := range ids {
		id := &ids[k]
		masks[k] = octet(flag(id[0]), flag(id[1]), flag(id[2]), flag(id[3]), flag(id[4]), flag(id[5]), flag(id[6]), flag(id[7]))
	}
}

// rename probes for all ids in rounds, which has no branch to mispredict. An
// id stays as it is until its probe ends.
func (m *sparseMap[I]) rename(ids []I) bool {
	var buffer [blockSize]uint16
	active := buffer[:len(ids)]
	for k := range active {
		active[k] = uint16(k)
	}
	for distance := 0; len(active) > 0; distance++ {
		active = m.probe(ids, active, distance)
	}
	return false
}

//go:noinline
func (m *sparseMap[I]) probe(ids []I, active []uint16, distance int) []uint16 {
	slots, shift, n := m.slots, m.slotShift&63, 0
	for _, k := range active {
		id := ids[k]
		found := slots[(int(scramble(id)>>shift)+distance)&(len(slots)-1)]
		goOn := one(found.old != id) & one(found.old >= 0)
		ids[k] = found.first ^ (found.first^id)&I(-goOn)
		active[n] = k
		n += goOn
	}
	return active[:n]
}

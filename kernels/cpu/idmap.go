package cpu

import (
	"math/bits"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
)

// A columnMap takes old column ids to new ones.
type columnMap[I index] interface {
	// sieve lists the positions from..to-1 whose id may be selected, and counts them.
	sieve(kept, ids []I, from, to int) int
	// confirm drops the positions that the sieve should not have kept, and
	// counts the new entries that the rest become. It turns ends, which cut
	// kept into rows, into those of the new entries.
	confirm(kept, ends, ids []I) (confirmed []I, entries int)
	// rename sets dst[k] to the first new id of ids[at[k]].
	rename(dst, ids, at []I)
	// repeats gives each new id the next one of the same old id, or else -1.
	repeats() []I
}

// A rangeMap selects a range, by arithmetic alone.
type rangeMap[I index] struct{ stride }

func (m rangeMap[I]) sieve(kept, ids []I, from, to int) int {
	return sieveRange(kept, ids, from, to, m.stride)
}
func (m rangeMap[I]) confirm(kept, _, _ []I) ([]I, int) { return kept, len(kept) }
func (m rangeMap[I]) rename(dst, ids, at []I)           { gatherPlaces(dst, ids, at, m.stride) }
func (m rangeMap[I]) repeats() []I                      { return nil }

// An idMap selects a list of ids. Most lookups miss, so they first ask a table
// of flags, which is small enough to stay in cache.
//
// A dense map has a flag and a slot for every old id. A sparse map hashes ids
// to flags, which may be wrong about a hit, and to slots with linear probing.
type idMap[I index] struct {
	flags     []uint8
	first     []I // by slot, the first new id
	ascending bool

	keys                 []I // by slot, the old id or -1; nil if dense
	flagShift, slotShift uint

	next, copies []I // by new id; nil if no old id repeats
}

// denseFactor is how many flags can be cleared for the cost of hashing one id.
const denseFactor = 16

// newIDMap maps ids, which are below extent, for so many lookups.
func newIDMap[I index](h *host, ids []I, extent, lookups int, mode backend.IDMap) *idMap[I] {
	m := &idMap[I]{ascending: ascends(ids)}
	// The tables may not outgrow the operands, which bounds the time as well.
	if mode == backend.DenseMap || mode == backend.AutoMap && extent <= lookups+denseFactor*len(ids) {
		_, m.first = newIndices[I](h, extent)
		m.flags, _ = scratch[uint8](h, extent)
	} else {
		size := bits.Len(uint(len(ids))) + 1
		flagSize := max(size+2, min(size+6, 15))
		m.slotShift, m.flagShift = uint(64-size), uint(64-flagSize)
		m.first, _ = scratch[I](h, 1<<size)
		m.keys, _ = scratch[I](h, 1<<size)
		m.flags, _ = scratch[uint8](h, 1<<flagSize)
		h.each(len(m.keys), func(from, to int) { fill(m.keys[from:to], -1) })
	}
	h.split(len(m.flags), h.parts(len(m.flags)/entryBytes), func(_, from, to int) { clear(m.flags[from:to]) })

	if m.keys == nil && m.ascending {
		h.eachCosting(len(ids), 2, func(from, to int) {
			flags, first := m.flags, m.first
			for k := from; k < to; k++ {
				flags[ids[k]], first[ids[k]] = 1, I(k)
			}
		})
		return m
	}
	for k := len(ids) - 1; k >= 0; k-- {
		if later := m.insert(ids[k], I(k)); later >= 0 {
			m.link(h, len(ids), I(k), later)
		}
	}
	return m
}

// insert makes id the first new id of old, and returns the previous one or -1.
func (m *idMap[I]) insert(old, id I) (previous I) {
	slot, flag, taken := int(old), int(old), false
	if m.keys == nil {
		taken = m.flags[flag] != 0
	} else {
		slot, flag = m.probe(old), int(hash(old)>>m.flagShift)
		taken, m.keys[slot] = m.keys[slot] == old, old
	}
	previous = -1
	if taken {
		previous = m.first[slot]
	}
	m.flags[flag], m.first[slot] = 1, id
	return previous
}

// link notes that, of n new ids, id and later come from the same old one.
func (m *idMap[I]) link(h *host, n int, id, later I) {
	if m.next == nil {
		m.next, _ = scratch[I](h, n)
		m.copies, _ = scratch[I](h, n)
		fill(m.next, -1)
		fill(m.copies, 1)
	}
	m.next[id], m.copies[id] = later, m.copies[later]+1
}

// hash spreads ids over its high bits, by the golden ratio.
func hash[I index](id I) uint64 { return uint64(id) * 0x9e3779b97f4a7c15 }

// probe returns the slot of id in a sparse map, or the free one where it belongs.
func (m *idMap[I]) probe(id I) int {
	slot := int(hash(id) >> (m.slotShift & 63))
	for m.keys[slot] != id && m.keys[slot] >= 0 {
		slot = (slot + 1) & (len(m.keys) - 1)
	}
	return slot
}

func (m *idMap[I]) repeats() []I { return m.next }

func (m *idMap[I]) sieve(kept, ids []I, from, to int) (n int) {
	flags := m.flags
	if m.keys == nil {
		for k, id := range ids[from:to] {
			kept[n] = I(from + k)
			n += int(flags[id])
		}
		return n
	}
	shift := m.flagShift & 63
	for k, id := range ids[from:to] {
		kept[n] = I(from + k)
		n += int(flags[hash(id)>>shift])
	}
	return n
}

func (m *idMap[I]) confirm(kept, ends, ids []I) ([]I, int) {
	if m.keys == nil && m.next == nil {
		return kept, len(kept)
	}
	n, entries, row := 0, 0, 0
	for k, position := range kept {
		for ; row < len(ends) && int(ends[row]) == k; row++ {
			ends[row] = I(entries)
		}
		slot := int(ids[position])
		if m.keys != nil {
			if slot = m.probe(I(slot)); m.keys[slot] < 0 {
				continue
			}
		}
		kept[n] = position
		n++
		if m.next == nil {
			entries++
		} else {
			entries = min(entries+int(m.copies[m.first[slot]]), tooMany)
		}
	}
	fill(ends[row:], I(entries))
	return kept[:n], entries
}

func (m *idMap[I]) rename(dst, ids, at []I) {
	first, dst := m.first, dst[:len(at)]
	if m.keys == nil {
		for k, position := range at {
			dst[k] = first[ids[position]]
		}
		return
	}
	for k, position := range at {
		dst[k] = first[m.probe(ids[position])]
	}
}

package cpu

import (
	"math/bits"
	"slices"
)

// A sparseMap is a hash table. In front of it stands a set whose size follows the table's, and
// which turns misses away at the cost of one load. The set is exact if that is as small.
type sparseMap[I index] struct {
	sieve func(masks []uint8, ids [][8]I)
	exact bool
	slots []slot[I]
	shift uint
	cold  bool // whether the slots outgrow a core's cache
}

// A slot is free if both of its fields are -1.
type slot[I index] struct{ old, name I }

func newSparseMap[I index](h *host, ids []I, ascending bool, extent int) *sparseMap[I] {
	const cachedBits = 15 // so many flags fit the first level of cache
	slotBits := bits.Len(uint(max(len(ids), 1)-1)) + 1
	flagBits := max(slotBits+2, min(slotBits+6, cachedBits))
	m := &sparseMap[I]{exact: extent/8 <= 1<<flagBits, shift: uint(64 - slotBits), cold: h.levelOf(2<<slotBits) != ownCache}
	m.slots, _ = scratch[slot[I]](h, 1<<slotBits)
	h.each(len(m.slots), func(from, to int) { tile(cast[byte](m.slots[from:to]), []byte{0xff}, 0) })
	switch {
	case !m.exact:
		m.sieve = newHashedFlags(h, ids, flagBits).sieve
	case extent > min(1<<flagBits, h.table):
		m.sieve = newBitSet(h, ids, ascending, extent).sieve
	default:
		flags := flagSet[I](newFlags(h, extent))
		for _, id := range ids {
			flags[id] = 1
		}
		m.sieve = flags.sieve
	}
	return m
}

// scramble hashes twice, because ids at some strides hash close together. That
// does flags little harm, but would make probes long.
func scramble(id int) uint64 {
	h := hash(id)
	return hash(int(h ^ h>>32))
}

// slotOf returns the slot that holds old, or else the free one where it belongs.
// Flipping the home's low bits, unlike adding to it, tries its whole cache line first.
func (m *sparseMap[I]) slotOf(old I) *slot[I] {
	home := int(scramble(widen(old)) >> (m.shift & 63))
	for round := 0; ; round++ {
		if s := &m.slots[home^round]; !collide(s.old, old) {
			return s
		}
	}
}

// collide reports whether a slot that holds one id is taken, and not by the wanted one.
func collide[I index](held, wanted I) bool { return held^wanted > 0 }

func (m *sparseMap[I]) insert(old, name I) (previous I) {
	s := m.slotOf(old)
	previous, *s = s.name, slot[I]{old, name}
	return previous
}

// expect brings the slots of a batch of ids into cache, many at a time.
func (m *sparseMap[I]) expect(ids []I) {
	if m.cold {
		new(probes[I]).start(m, ids)
	}
}

// rename probes for many ids in rounds, which has no branch to mispredict.
func (m *sparseMap[I]) rename(ids []I) bool {
	const few = 8 // fewer probes cost less than setting up their rounds
	if len(ids) < few {
		for k, id := range ids {
			ids[k] = m.slotOf(id).name
		}
		return m.exact
	}
	var p probes[I]
	for ids := range slices.Chunk(ids, probeBatch) {
		p.start(m, ids)
		for active, round := p.first(ids), 1; len(active) > 0; round++ {
			active = p.next(m.slots, ids, active, round)
		}
	}
	return m.exact
}

const probeBatch = blockSize / 2

// probes are those of one batch. Each round names all of its ids, and the last one rightly.
type probes[I index] struct {
	home   [probeBatch]I
	found  [probeBatch]slot[I] // at home; after the first round, old is the id that is wanted
	active [probeBatch]uint16
}

// start loads the home slots in a loop of their own: the shorter it is, the more misses overlap.
//
//go:noinline
func (p *probes[I]) start(m *sparseMap[I], ids []I) {
	homes, slots, shift := p.home[:len(ids)], m.slots, m.shift&63
	for k, id := range ids {
		homes[k] = I(scramble(widen(id)) >> shift)
	}
	for k, home := range homes {
		p.found[k] = *unchecked(slots, widen(home))
	}
}

//go:noinline
func (p *probes[I]) first(ids []I) []uint16 {
	found, n := p.found[:len(ids)], 0
	for k, id := range ids {
		s := &found[k]
		ids[k], p.active[uint(n)%probeBatch] = s.name, uint16(k)
		n += one(collide(s.old, id))
		s.old = id
	}
	return p.active[:n]
}

//go:noinline
func (p *probes[I]) next(slots []slot[I], ids []I, active []uint16, round int) []uint16 {
	n := 0
	for _, k := range active {
		s := *unchecked(slots, widen(p.home[k%probeBatch])^round)
		*unchecked(ids, int(k)), *unchecked(active, n) = s.name, k
		n += one(collide(s.old, p.found[k%probeBatch].old))
	}
	return active[:n]
}

package cpu

import "math/bits"

// A sparseMap is a hash table with linear probing. In front of it stand hashed flags,
// which turn most misses away at the cost of one load, or a bit set if that is as small.
type sparseMap[I index] struct {
	exact                bitSet[I]
	flags                []uint8
	slots                []slot[I]
	flagShift, slotShift uint
	cold                 bool // whether the slots outgrow a core's cache
}

// A slot is free if both of its fields are -1.
type slot[I index] struct{ old, name I }

func newSparseMap[I index](h *host, ids []I, ascending bool, extent int) *sparseMap[I] {
	const cachedBits = 15 // so many flags fit the first level of cache
	slotBits := bits.Len(uint(max(len(ids), 1)-1)) + 1
	flagBits := max(slotBits+2, min(slotBits+6, cachedBits))
	m := &sparseMap[I]{flagShift: uint(64 - flagBits), slotShift: uint(64 - slotBits), cold: h.levelOf(2<<slotBits) != ownCache}
	m.slots, _ = scratch[slot[I]](h, 1<<slotBits)
	h.each(len(m.slots), func(from, to int) { tile(cast[byte](m.slots[from:to]), []byte{0xff}, 0) })
	if extent/8 <= 1<<flagBits {
		m.exact = newBitSet(h, ids, ascending, extent)
	} else {
		m.flags = newFlags(h, 1<<flagBits)
	}
	return m
}

// hash spreads ids over its high bits, by the golden ratio.
func hash[I index](id I) uint64 { return uint64(widen(id)) * 0x9e3779b97f4a7c15 }

// scramble hashes again, because ids at some strides hash close together. That
// does flags little harm, but would make probes long.
func scramble[I index](id I) uint64 {
	h := hash(id)
	return hash(int64(h ^ h>>32))
}

func (m *sparseMap[I]) insert(old, name I) I {
	if m.flags != nil {
		m.flags[hash(old)>>(m.flagShift&63)] = 1
	}
	for at := int(scramble(old) >> (m.slotShift & 63)); ; at = (at + 1) & (len(m.slots) - 1) {
		if found := m.slots[at]; found.old == old || found.old < 0 {
			m.slots[at] = slot[I]{old, name}
			return found.name
		}
	}
}

func (m *sparseMap[I]) sieve(masks []uint8, ids [][8]I) {
	if m.flags == nil {
		m.exact.sieve(masks, ids)
		return
	}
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
	var p probes[I]
	active := p.start(ids, m.slotShift)
	if m.cold {
		p.touch(m.slots, len(ids))
	}
	for distance := 0; len(active) > 0; distance++ {
		active = p.step(m.slots, ids, active, distance)
	}
	return m.flags == nil
}

// probes are those of one block.
type probes[I index] struct {
	home    [blockSize]int
	active  [blockSize]uint16
	fetched I // keeps the loads that only fetch into cache from being dropped
}

//go:noinline
func (p *probes[I]) start(ids []I, shift uint) []uint16 {
	active := p.active[:len(ids)]
	for k, id := range ids {
		p.home[k], active[k] = int(scramble(id)>>(shift&63)), uint16(k)
	}
	return active
}

//go:noinline
func (p *probes[I]) touch(slots []slot[I], n int) {
	var sum I
	for _, at := range p.home[:n] {
		sum += unchecked(slots, at).old
	}
	p.fetched = sum
}

//go:noinline
func (p *probes[I]) step(slots []slot[I], ids []I, active []uint16, distance int) []uint16 {
	n := 0
	for _, k := range active {
		id := unchecked(ids, int(k))
		found := *unchecked(slots, (p.home[k%blockSize]+distance)&(len(slots)-1))
		goOn := one(found.old != *id) & one(found.old >= 0)
		*id = choose(I(-goOn), *id, found.name)
		*unchecked(active, n) = k
		n += goOn
	}
	return active[:n]
}

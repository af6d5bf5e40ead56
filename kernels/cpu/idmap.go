package cpu

import (
	"math/bits"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
)

// A map gives each old id a name: its new id if it has one, -1 if it has none, and
// otherwise the complement of the place of its first repeat. Only those need the table.
//
// A repeat is one of several new ids, which are linked in ascending order.
type repeat[I index] struct {
	id   I
	rest I // the name of the later ones
}

// copiesOf returns how many new ids a name stands for. The first of the copies is zero.
func copiesOf[I index](copies []I, name I) I {
	return *unchecked(copies, widen(^name&sign(name))) + 1 + sign(name)
}

// denseFactor is how many flags can be cleared for the cost of hashing one id.
const denseFactor = 16

// newIDMap maps ids, which are below extent, for so many lookups.
func newIDMap[I index](h *host, ids []I, ascending bool, extent, lookups int, mode backend.IDMap) (m columnMap[I]) {
	// insert gives old a name, and returns its previous one.
	var insert func(old, name I) I
	expect := func([]I) {}
	if mode == backend.SparseMap || mode == backend.AutoMap && extent > lookups/2+denseFactor*len(ids) {
		sparse := newSparseMap(h, ids, ascending, extent)
		m.sieve, m.rename, insert, expect = sparse.sieve, sparse.rename, sparse.insert, sparse.expect
	} else if extent > h.table {
		ranked := newRankMap(h, ids, ascending, extent)
		if m.sieve, m.rename, insert = ranked.sieve, ranked.rename, ranked.insert; ascending {
			return m
		}
	} else {
		dense := newDenseMap[I](h, extent)
		m.sieve, m.rename, insert = dense.flags.sieve, dense.rename, dense.insert
		if ascending {
			h.eachCosting(len(ids), 3, func(from, to int) { dense.insertDistinct(ids[from:to], from) })
			return m
		}
	}
	for id := len(ids) - 1; id >= 0; id-- {
		if id%probeBatch == probeBatch-1 {
			expect(ids[id+1-probeBatch : id+1])
		}
		rest := insert(ids[id], I(id))
		if rest == -1 {
			continue
		}
		if m.repeats == nil {
			room, _ := scratch[repeat[I]](h, id+2)
			counts, _ := scratch[I](h, id+2)
			m.repeats, m.copies = append(room[:0], repeat[I]{}), append(counts[:0], 0)
		}
		insert(ids[id], ^I(len(m.repeats)))
		m.repeats, m.copies = append(m.repeats, repeat[I]{I(id), rest}), append(m.copies, copiesOf(m.copies, rest)+1)
	}
	return m
}

// A denseMap has tables over all old ids.
type denseMap[I index] struct {
	flags flagSet[I]
	names []I // undefined where the flag is 0
}

func newDenseMap[I index](h *host, extent int) *denseMap[I] {
	_, names := newIndices[I](h, extent)
	return &denseMap[I]{newFlags(h, extent), names}
}

func (m *denseMap[I]) insert(old, name I) I {
	previous := m.names[old] | (I(m.flags[old]) - 1)
	m.flags[old], m.names[old] = 1, name
	return previous
}

func (m *denseMap[I]) insertDistinct(ids []I, base int) {
	flags, names := m.flags, m.names
	for k, old := range ids {
		flags[old], names[old] = 1, I(base+k)
	}
}

func (m *denseMap[I]) rename(ids []I) bool {
	gather(ids, m.names, ids)
	return true
}

// A rankMap is a dense map for many columns. The rank of an old id is the number of bits
// before its own, and if the ids ascend, that is its new id.
type rankMap[I index] struct {
	bitSet[I]
	before []I // by word
	names  []I // by rank; nil if the ids ascend
}

func newRankMap[I index](h *host, ids []I, ascending bool, extent int) *rankMap[I] {
	m := &rankMap[I]{bitSet: newBitSet(h, ids, ascending, extent)}
	m.before, _ = scratch[I](h, len(m.bitSet))
	parts := 1
	if ascending {
		parts = h.parts(2 * len(m.bitSet))
	}
	h.split(len(m.bitSet), parts, func(_, from, to int) {
		rank := firstFrom(ids, 64*from)
		for word := from; word < to; word++ {
			m.before[word] = I(rank)
			rank += bits.OnesCount64(m.bitSet[word])
		}
	})
	if !ascending {
		m.names, _ = scratch[I](h, len(ids))
		fill(m.names, -1)
	}
	return m
}

func rankOf[I index](words []uint64, before []I, id I) I {
	word := widen(id) >> 6
	return *unchecked(before, word) + I(bits.OnesCount64(*unchecked(words, word)&(1<<(id&63)-1)))
}

func (m *rankMap[I]) insert(old, name I) (previous I) {
	rank := rankOf(m.bitSet, m.before, old)
	previous, m.names[rank] = m.names[rank], name
	return previous
}

func (m *rankMap[I]) rename(ids []I) bool {
	words, before := m.bitSet, m.before
	for k, id := range ids {
		ids[k] = rankOf(words, before, id)
	}
	if m.names != nil {
		gather(ids, m.names, ids)
	}
	return true
}

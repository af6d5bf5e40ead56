package cpu

import (
	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
)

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
		p := picker[I, V]{sifter: sifter[I]{columnMap: m}, indices: indices[whole.from-base:], values: values[whole.from-base:]}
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
	sifter[I]
	indices []I // the name of each entry's column
	values  []V
	kept    int
	entries int // what the kept ones come to, with their repeats

	through []I // by sieved entry, the entries that those before it come to
}

// pick adds the block c, and writes the ends of its rows to offsets.
func (p *picker[I, V]) pick(ids []I, values []V, offsets, oldOffsets []I, c stretch) {
	n := p.sift(ids)
	if n == len(ids) {
		copy(p.indices[p.kept:], ids)
		copy(p.values[p.kept:], values)
	} else if n > 0 {
		compact(p.indices[p.kept:], p.values[p.kept:], ids, values, p.positions())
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
	p.entries = weigh(p.through, ids, p.copies, p.entries)
	p.rankEnds(ends, oldEnds, c.from, 0)
	gather(ends, p.through, ends)
	if !exact {
		n = dropMisses(ids, values)
	}
	p.kept += n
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

// weigh adds to total the entries that ids come to, noting each sum on the way.
//
//go:noinline
func weigh[I index](through, ids, copies []I, total int) int {
	through = through[:len(ids)+1]
	if copies == nil {
		copies = make([]I, 1)
	}
	for k, name := range ids {
		through[k] = I(total)
		total += widen(copiesOf(copies, name))
	}
	through[len(ids)] = I(total)
	return min(total, tooMany)
}

// dropMisses removes the entries whose ids are -1, and returns how many are left.
//
//go:noinline
func dropMisses[I index, V word](ids []I, values []V) (n int) {
	values = values[:len(ids)]
	for k, id := range ids {
		ids[n], values[n] = id, values[k]
		n += one(id != -1)
	}
	return n
}

// multiply writes each entry once for each of its new ids.
//
//go:noinline
func multiply[I index, V word](indices []I, values []V, ids []I, src []V, repeats []repeat[I]) {
	n := 0
	for k, name := range ids {
		value := *unchecked(src, k)
		for ; name < 0; name = repeats[^name].rest {
			indices[n], values[n] = repeats[^name].id, value
			n++
		}
		indices[n], values[n] = name, value
		n++
	}
}

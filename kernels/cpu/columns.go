package cpu

import "github.com/sparsetrace/sparsetrace/kernels/internal/backend"

// A columnMap takes old column ids to new ones, a block at a time. Most entries
// are usually dropped, so that is decided first, and as cheaply as possible.
type columnMap[I index] interface {
	// sieve finds the ids that may be selected, and returns their number.
	sieve(s *sieved, ids []I) int
	// rename sets dst[k] to the first new id of ids[at[k]]. If the sieve was
	// wrong about some, it gives them -1 and returns false.
	rename(dst, ids []I, at []uint16) bool
}

// sieved is what a sieve leaves of a block.
type sieved struct {
	kept   [blockSize]uint16     // positions
	before [blockSize + 1]uint16 // by position, how many earlier ones are kept
}

// note keeps position k if hit is 1, given that n are kept so far.
func (s *sieved) note(n, k, hit int) int {
	s.kept[uint(n)%blockSize], s.before[k] = uint16(k), uint16(n)
	return n + hit
}

// A rangeMap selects a range, by arithmetic alone.
type rangeMap[I index] struct{ stride }

func (m rangeMap[I]) sieve(s *sieved, ids []I) (n int) {
	_ = s.before[len(ids)]
	if m.inverse == 1 && m.twos == 0 {
		for k, id := range ids {
			n = s.note(n, k, one(uint64(id)-m.start < m.count))
		}
		return n
	}
	for k, id := range ids {
		n = s.note(n, k, one(m.has(int(id))))
	}
	return n
}

func (m rangeMap[I]) rename(dst, ids []I, at []uint16) bool {
	gatherPlaces(dst, ids, at, m.stride)
	return true
}

// pickColumns keeps the entries whose columns are in m. Each part collects its
// own in scratch, so that the operand is read once and the result has its exact size.
func (t typed[I, V]) pickColumns(result *backend.Compressed, a backend.Compressed, picked segments[I], m columnMap[I], repeats []repeat[I]) {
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
		p := t.newPicker(m, repeats, indices[whole.from-base:whole.to-base], values[whole.from-base:whole.to-base])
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
		if repeats == nil {
			copy(dst.indices[from:to], ids)
			copy(dst.values[from:to], data)
		} else {
			multiply(dst.indices[from:to], dst.values[from:to], ids, data, repeats)
		}
	})
}

// A picker collects one part's entries.
type picker[I index, V word] struct {
	m       columnMap[I]
	repeats []repeat[I]
	indices []I // the first new id of each entry
	values  []V
	kept    int
	entries int // what the kept ones come to, with their repeats
	block   *sieved
	through []I // by sieved entry, the entries that those before it come to
}

func (t typed[I, V]) newPicker(m columnMap[I], repeats []repeat[I], indices []I, values []V) *picker[I, V] {
	return &picker[I, V]{m: m, repeats: repeats, indices: indices, values: values, block: new(sieved)}
}

// pick adds the block c, and writes the ends of its rows to offsets.
func (p *picker[I, V]) pick(ids []I, values []V, offsets, oldOffsets []I, c stretch) {
	n := p.m.sieve(p.block, ids)
	p.block.before[len(ids)] = uint16(n)
	at, dst := p.block.kept[:n], p.indices[p.kept:][:n]
	ends, oldEnds := offsets[c.row+1:c.endRow+1], oldOffsets[c.row+1:c.endRow+1]
	if exact := p.m.rename(dst, ids, at); exact && p.repeats == nil {
		moveEnds(ends, oldEnds, p.block, c.from, I(p.entries))
		p.entries += n
	} else {
		if p.through == nil {
			p.through = make([]I, blockSize+1)
		}
		p.entries = weigh(p.through[:n+1], dst, p.repeats, p.entries)
		moveEnds(ends, oldEnds, p.block, c.from, 0)
		gather(ends, p.through, ends)
		if !exact {
			at = dropMisses(dst, at)
		}
	}
	gather(p.values[p.kept:], values, at)
	p.kept += len(at)
}

//go:noinline
func moveEnds[I index](ends, oldEnds []I, s *sieved, from int, base I) {
	ends = ends[:len(oldEnds)]
	for row, end := range oldEnds {
		ends[row] = base + I(s.before[int(end)-from])
	}
}

// weigh adds to total the entries that ids come to, noting each sum on the way.
//
//go:noinline
func weigh[I index](through, ids []I, repeats []repeat[I], total int) int {
	for k, id := range ids {
		through[k] = I(total)
		if repeats == nil {
			total += one(id >= 0)
		} else {
			total += int(repeats[id&^(id>>(8*sizeOf[I]()-1))].copies &^ (id >> (8*sizeOf[I]() - 1)))
		}
	}
	through[len(ids)] = I(total)
	return min(total, tooMany)
}

// dropMisses removes the negative ids and their positions.
//
//go:noinline
func dropMisses[I index](ids []I, at []uint16) []uint16 {
	n, at := 0, at[:len(ids)]
	for k, id := range ids {
		ids[n], at[n] = id, at[k]
		n += one(id >= 0)
	}
	return at[:n]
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

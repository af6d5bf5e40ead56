package cpu

import "unsafe"

// Chunks and quads are a few elements that move without a call or a branch.
// Writing rows in whole ones spares most of them a misprediction, and the next
// row overwrites the excess.
type (
	chunk[T any] struct{ a, b, c, d quad[T] } //nolint:unused // as an array it is copied more slowly
	quad[T any]  struct{ a, b, c, d T }
)

const (
	chunkSize = 16
	quadSize  = 4
	longRow   = 8 * chunkSize // a longer one is copied by a call
)

// pieceAt returns the chunk or quad that starts at s[k], which must have room for it.
func pieceAt[P, T any](s []T, k int) *P { return (*P)(unsafe.Pointer(unchecked(s, k))) }

// wantsQuads reports whether most rows are too short for a chunk to pay.
func (c stretch) wantsQuads() bool { return c.to-c.from < 3*(c.endRow-c.row) }

// emptyRun is how many empty rows in succession are worth a branch.
const emptyRun = 8

// startsEmptyRun reports whether at least that many rows from row on are empty.
func startsEmptyRun[I index](offsets []I, row int) bool {
	return row+emptyRun < len(offsets) && *unchecked(offsets, row+emptyRun) == *unchecked(offsets, row)
}

// copyStretch copies the entries in a stretch of a's segments.
func (a *csr[I, V]) copyStretch(indices []I, values []V, s *segments[I], c stretch) {
	indices, values = indices[:c.to-c.from], values[:c.to-c.from]
	short, piece := copyShort[chunk[I], chunk[V], I, V], chunkSize
	if c.wantsQuads() {
		short, piece = copyShort[quad[I], quad[V], I, V], quadSize
	}
	if s.uncached && sizeOf[V]() <= 8 { // with wider values it costs more than it saves
		fetchSegments(a.indices, a.values, s.starts[c.row:c.endRow], s.offsets[c.row:], piece)
	}
	for row, at := c.row, c.from; at < c.to; at = int(s.offsets[row]) {
		end, from := min(int(s.offsets[row+1]), c.to), int(s.starts[row]-s.offsets[row])+at
		copy(indices[at-c.from:end-c.from], a.indices[from:])
		copy(values[at-c.from:end-c.from], a.values[from:])
		if row++; row < c.endRow {
			row += short(indices[end-c.from:], values[end-c.from:], a, s.starts[row:], s.offsets[row:c.endRow+1])
		}
	}
}

// fetchSegments reads into cache the lines that copying segments by pieces will need. Far more
// misses overlap here than among the copies' stores. It returns a sum, so that the loads are not dropped.
//
//go:noinline
func fetchSegments[I index, V word](indices []I, values []V, starts, offsets []I, piece int) (sum I) {
	perLine := cacheLine / max(sizeOf[I](), sizeOf[V]())
	for row, start := range starts {
		n := min((widen(*unchecked(offsets, row+1)-*unchecked(offsets, row))+piece-1)&-piece, longRow)
		for at, end := widen(start)&-perLine, min(widen(start)+n, len(indices)); at < end; at += perLine {
			sum += *unchecked(indices, at) + I(*pieceAt[uint8](values, at))
		}
	}
	return sum
}

// copyShort copies segments by pieces, and returns how many. It stops at one
// that is long, or so near an end that its last piece might not fit.
func copyShort[PI, PV any, I index, V word](indices []I, values []V, src *csr[I, V], starts, offsets []I) int {
	piece, srcIndices, srcValues := sizeOf[PI]()/sizeOf[I](), src.indices, src.values
	lastAt, lastFrom := len(indices)-piece, len(srcIndices)-longRow
	row := 0
	for at := 0; row+1 < len(offsets); row++ {
		if startsEmptyRun(offsets, row) {
			row += emptyRun - 1
			continue
		}
		from, n := widen(*unchecked(starts, row)), widen(*unchecked(offsets, row+1)-*unchecked(offsets, row))
		end := at + n
		if n > longRow || end > lastAt || from > lastFrom {
			break
		}
		for {
			*pieceAt[PI](indices, at) = *pieceAt[PI](srcIndices, from)
			*pieceAt[PV](values, at) = *pieceAt[PV](srcValues, from)
			if at, from = at+piece, from+piece; at >= end {
				break
			}
		}
		at = end
	}
	return row
}

// numberRows writes the row of each entry of the stretch c to dst.
func numberRows[I index](dst, offsets []I, c stretch) {
	dst = dst[:c.to-c.from]
	short := numberShort[[8]uint64, I]
	if c.wantsQuads() {
		short = numberShort[[4]uint64, I]
	}
	row := short(dst, offsets[:c.endRow+1], c.row, c.from)
	for at := max(int(offsets[row])-c.from, 0); at < len(dst); row++ {
		for startsEmptyRun(offsets, row) {
			row += emptyRun
		}
		end, r := min(int(offsets[row+1])-c.from, len(dst)), I(row)
		for ; at+4 <= end; at += 4 {
			*pieceAt[quad[I]](dst, at) = quad[I]{r, r, r, r}
		}
		fill(dst[at:end], r)
		at = end
	}
}

// numberShort numbers the entries from position base on by pieces, and returns
// the first row whose last piece might not fit.
//
// Go does not vectorise, so each store holds as many indices as a word does. A moving
// pointer spares each of them the arithmetic that the compiler repeats for an index.
func numberShort[P [4]uint64 | [8]uint64, I index](dst, offsets []I, row, base int) int {
	last, spread := len(dst)-sizeOf[P]()/sizeOf[I](), spread[I]()
	for at := unsafe.Pointer(unsafe.SliceData(dst)); row+1 < len(offsets); row++ {
		next := widen(*unchecked(offsets, row+1)) - base
		if next >= last {
			break
		}
		end, word := unsafe.Pointer(unchecked(dst, next)), uint64(row)*spread
		if startsEmptyRun(offsets, row) {
			row += emptyRun - 1
			continue
		}
		for {
			front := (*[4]uint64)(at)
			front[0], front[1], front[2], front[3] = word, word, word, word
			if unsafe.Sizeof(*new(P)) > unsafe.Sizeof(*front) {
				whole := (*[8]uint64)(at)
				whole[4], whole[5], whole[6], whole[7] = word, word, word, word
			}
			if at = unsafe.Add(at, unsafe.Sizeof(*new(P))); uintptr(at) >= uintptr(end) {
				break
			}
		}
		at = end
	}
	return row
}

package cpu

import (
	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

func (t typed[I, V]) transpose(a backend.Compressed) backend.Compressed {
	src := t.open(a)
	result := t.groupByColumn(source[I, V]{offsets: src.offsets, indices: src.indices, values: src.values, ascending: a.Canonical}, a.Rows, a.Cols, a.Values.DType)
	result.Canonical = a.Canonical
	return result
}

// groupByColumn returns the matrix whose rows are the columns of src, each in the
// order of src. It is a counting sort, which writes to two cache lines for
// each column in use, so if those are too many it takes two steps.
func (t typed[I, V]) groupByColumn(src source[I, V], height, width int, dtype tensor.DType) backend.Compressed {
	result := backend.Compressed{Rows: width, Cols: height}
	result.Offsets, _ = newOffsets[I](t.host, width)
	n := len(src.indices)
	dst := t.reserve(&result, dtype, n)
	const perLine = 16 // entries in a cache line
	// Lines that leave a core's cache cost less while the shared one holds the whole result.
	inUse := min(n/perLine, width)
	if (inUse > 8*t.bucket || inUse > 2*t.bucket && n > 128*t.bucket) && scattered(src.indices) {
		if tensor.IndexType(height, width) == tensor.Int32 {
			transposeInBands[int32](t, dst, src)
		} else {
			transposeInBands[I](t, dst, src)
		}
		return result
	}
	lanes := min(t.lanes(2*n), 1+2*n/(width+1)) // each has a cursor for every column
	cursors, block := tabulate(t.host, dst.offsets, 0, lanes, src.counter(lanes, 0))
	defer block.Free()
	const shortRow = 6 // below this, work for each row and column outweighs sharing
	if lanes > 1 && n > shortRow*max(height, width) && seams(cursors)*4*perLine > n {
		t.scatterAroundSeams(dst, src, cursors)
		return result
	}
	t.run(lanes, func(lane int) { scatterStretch(dst, src, cursors[lane], src.share(lanes, lane)) })
	return result
}

// scattered estimates, from a few windows, whether most ids are far from those
// just before them. In banded matrices and most meshes they are not.
func scattered[I index](ids []I) bool {
	const windows, window, flagBits, near = 8, 2048, 14, 4
	seen, fresh := 0, 0
	for w := range windows {
		from, to := share(len(ids), windows, w)
		var flags [1 << flagBits]uint8
		for _, id := range ids[from:min(from+window, to)] {
			flag := &flags[hash(widen(id/near))>>(64-flagBits)]
			seen, fresh, *flag = seen+1, fresh+1-int(*flag), 1
		}
	}
	return 2*fresh > seen
}

//go:noinline
func countColumns[I index](counts, cols []I, shift uint) {
	count := func(col I) { *unchecked(counts, widen(col)>>(shift&63))++ }
	for ; len(cols) >= 4; cols = cols[4:] {
		count(cols[0])
		count(cols[1])
		count(cols[2])
		count(cols[3])
	}
	for _, col := range cols {
		count(col)
	}
}

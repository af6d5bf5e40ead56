package generate

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/sparsetrace/sparsetrace/kernels/parallel"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A pattern says where a matrix's entries lie, one row at a time.
type pattern struct {
	// degree returns how many columns a row draws.
	degree func(row int) int
	// draw fills columns, which is degree(row) long, and reports whether they
	// already ascend strictly. Otherwise they must be spread about evenly.
	draw func(row int, columns []int32) (ascending bool)
}

// build returns the pattern as canonical CSR. Blocks of rows are drawn where
// they would lie without merging, and are then moved together.
func (p pattern) build(rows, width int) (offsets, columns tensor.Tensor) {
	offsets = tensor.New(tensor.Int64, rows+1)
	starts := tensor.Data[int64](offsets)
	ends := starts[1:]
	parallel.For(rows, grain, func(lo, hi int) {
		for row := lo; row < hi; row++ {
			ends[row] = int64(p.degree(row))
		}
	})
	type block struct{ firstRow, endRow, drawnAt, kept, movedTo int }
	var blocks []block
	drawn := 0
	for row := 0; row < rows; {
		b := block{firstRow: row, drawnAt: drawn}
		for ; row < rows && drawn-b.drawnAt+row-b.firstRow < grain; row++ {
			drawn += int(ends[row])
		}
		b.endRow = row
		blocks = append(blocks, b)
	}

	all := tensor.Data[int32](tensor.New(tensor.Int32, drawn))
	sorters := sync.Pool{New: func() any { return &sorter{width: width} }}
	parallel.For(len(blocks), 1, func(i, _ int) {
		b, s := &blocks[i], sorters.Get().(*sorter)
		defer sorters.Put(s)
		kept := 0
		for row := b.firstRow; row < b.endRow; row++ {
			picks := all[b.drawnAt+kept:][:ends[row]]
			if len(picks) > 0 && !p.draw(row, picks) {
				picks = s.sortDistinct(picks)
			}
			kept += len(picks)
			ends[row] = int64(kept)
		}
		b.kept = kept
	})

	stored := 0
	for i, b := range blocks {
		blocks[i].movedTo = stored
		stored += copy(all[stored:], all[b.drawnAt:][:b.kept])
	}
	parallel.For(len(blocks), 16, func(lo, hi int) {
		for _, b := range blocks[lo:hi] {
			for row := b.firstRow; row < b.endRow; row++ {
				ends[row] += int64(b.movedTo)
			}
		}
	})
	return offsets, tensor.Of(all[:stored:stored])
}

// A sorter sorts columns that are spread evenly over [0, width) in linear time.
type sorter struct {
	width           int
	counts, scratch []int32
}

// sortDistinct sorts columns in place and drops repeats.
func (s *sorter) sortDistinct(columns []int32) []int32 {
	if len(columns) > 4 {
		s.spread(columns)
	}
	for i := 1; i < len(columns); i++ {
		column, j := columns[i], i
		for ; j > 0 && columns[j-1] > column; j-- {
			columns[j] = columns[j-1]
		}
		columns[j] = column
	}
	return slices.Compact(columns)
}

// spread orders columns by their top bits, taking enough of them that most
// columns end up where they belong.
func (s *sorter) spread(columns []int32) {
	shift := max(0, bits.Len(uint(s.width-1))-bits.Len(uint(len(columns)))) & 31
	buckets := (s.width-1)>>shift + 1
	s.counts = slices.Grow(s.counts[:0], buckets)[:buckets]
	s.scratch = append(s.scratch[:0], columns...)
	counts := s.counts
	clear(counts)
	for _, column := range columns {
		counts[column>>shift]++
	}
	var start int32
	for i, count := range counts {
		counts[i] = start
		start += count
	}
	for _, column := range s.scratch {
		next := &counts[column>>shift]
		columns[*next] = column
		*next++
	}
}

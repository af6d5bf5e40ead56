package cuda

import (
	"math/bits"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

var (
	markRange     = define("columns.cu", "mark<InRange<$I>>")
	keepRange     = define("columns.cu", "emit<KeepColumns<$I,$W,RangeMap<$I>>>")
	rankOffsets   = define("columns.cu", "transform<RankOffsets<$I>>")
	rankWords     = define("columns.cu", "transform<RankWords<$I>>")
	keepRanked    = define("columns.cu", "emit<KeepColumns<$I,$W,RankMap<$I>>>")
	repeatEntries = define("rows.cu", "expand<$I,RepeatEntries<$I,$W>>")

	denseMap        = defineMap("DenseMap<$I>")
	sparseMap       = defineMap("SparseMap<$I,false>")
	hashedSparseMap = defineMap("SparseMap<$I,true>")
)

// mapKernels are the kernels for one kind of id map.
type mapKernels struct{ build, mark, markShared, keep, find *kernel }

func defineMap(name string) mapKernels {
	return mapKernels{
		build:      define("columns.cu", "build_map<"+name+">"),
		mark:       define("columns.cu", "mark<InMap<$I,"+name+",false>>"),
		markShared: define("columns.cu", "mark<InMap<$I,"+name+",true>>"),
		keep:       define("columns.cu", "emit<KeepColumns<$I,$W,"+name+">>"),
		find:       define("columns.cu", "transform<FindPlaces<$I,"+name+">>"),
	}
}

// A columnMap takes old column ids to new ones.
type columnMap struct {
	mark, keep, find *kernel
	fields           words
	arrays           []backend.Array
	denseBytes       int // how much of a dense table is in use, in whole sectors
}

// sharedSetBits is the largest bit set that a block copies to shared memory.
const sharedSetBits = 8192 * 32

// sectorBytes is the least that L2 holds of anything.
const sectorBytes = 32

func (g *engine) buildMap(cols backend.IDs, index tensor.DType, mode backend.IDMap) columnMap {
	// False positives stall a whole warp, so a small set is worth many bits an id.
	hashBits := bits.Len(uint(max(128, 16*cols.Count, min(256*cols.Count, sharedSetBits)) - 1))
	exact := cols.Extent <= 1<<hashBits
	if mode == backend.AutoMap && exact {
		mode = backend.DenseMap
	}
	kernels, setBits := sparseMap, cols.Extent
	if mode == backend.DenseMap {
		kernels = denseMap
	} else if !exact {
		kernels, setBits = hashedSparseMap, 1<<hashBits
	}

	// Sizes are in 16-byte units, as the set is cleared and copied.
	const unit = tensor.Complex128
	setUnits := (setBits-1)/128 + 1
	m := columnMap{mark: kernels.mark, keep: kernels.keep, find: kernels.find}
	if setBits <= sharedSetBits {
		m.mark = kernels.markShared
	}
	var table words
	if mode == backend.DenseMap {
		places := g.alloc(index, cols.Extent)
		m.arrays, table = []backend.Array{g.zeros(unit, setUnits), places}, words{places.Addr}
		m.denseBytes = min(places.Size(), sectorBytes*cols.Count)
	} else {
		slotBits := bits.Len(uint(max(cols.Count, 1)*2 - 1))
		both := g.zeros(unit, setUnits+2*index.Size()<<slotBits/unit.Size())
		m.arrays, table = []backend.Array{both}, words{uint64(at(both, setUnits)), uint64(64 - slotBits)}
	}
	m.fields = append(words{m.arrays[0].Addr, uint64(4 * setUnits), uint64(64 - hashBits)}, table...)
	g.forEach(kernels.build, types{index: index}, cols.Count, m.fields, g.ids(cols), slot(g.mailbox, &g.mailbox.unordered))
	return m
}

// rank returns what renames columns as the dense map m does, whose ids ascend.
func (g *engine) rank(m columnMap, extent int, index tensor.DType) columnMap {
	count := blocksFor(extent, warp)
	ranks := g.alloc(index, 2*count)
	g.transform(rankWords, types{index: index}, count, ranks, m.fields)
	return columnMap{keep: keepRanked, fields: words{ranks.Addr}, arrays: []backend.Array{ranks}}
}

func (g *engine) selectColumns(a backend.Compressed, cols backend.IDs, mode backend.IDMap) backend.Compressed {
	t := matrixTypes(a)
	g.mailbox.unordered, g.mailbox.repeated = 0, 0
	m := columnMap{mark: markRange, keep: keepRange, fields: rangeMap(cols)}
	if !cols.IsRange() {
		m = g.buildMap(cols, t.index, mode)
		defer backend.Free(m.arrays...)
	}
	kept := g.mark(m.mark, t, a.Indices.Len, a.Indices, m.fields)
	defer kept.free()
	offsets := g.alloc(t.index, a.Offsets.Len)
	g.transform(rankOffsets, t, offsets.Len, offsets, a.Offsets, kept.fields())
	out := g.newMatrix(a, offsets, g.total())
	// The order of the ids is known by now. The entries that stream through need half of L2.
	if g.mailbox.unordered == 0 && m.denseBytes > g.info.L2Bytes/2 {
		m = g.rank(m, cols.Extent, t.index)
		defer backend.Free(m.arrays...)
	}
	g.emit(m.keep, t, kept, out.Indices, out.Values, a.Indices, a.Values, m.fields)

	out.Cols = cols.Count
	out.Canonical = a.Canonical && g.mailbox.unordered == 0 && (!cols.IsRange() || cols.Step > 0)
	if g.mailbox.repeated == 0 {
		return out
	}
	defer backend.Free(out.Arrays()...)
	standIns := g.alloc(t.index, cols.Count)
	g.transform(m.find, t, cols.Count, standIns, m.fields, g.ids(cols))
	return g.repeatColumns(out, standIns)
}

// repeatColumns returns the matrix whose column k is column standIns[k] of a.
// Each entry gathers its row from a table that lists each column's places.
func (g *engine) repeatColumns(a backend.Compressed, standIns backend.Array) backend.Compressed {
	places := g.sort(backend.Entries{
		Shape:  []int{a.Cols},
		Coords: []backend.Array{standIns},
		Values: g.Resolve(backend.Whole(a.Cols), standIns.DType),
	})
	p := g.planRows(g.rowStarts(places.Coords[0], a.Cols, noMarks, nil), backend.List(a.Indices, a.Cols))
	defer p.free()
	out := g.newMatrix(a, g.Take(p.offsets, a.Offsets), p.entries)
	g.expand(repeatEntries, matrixTypes(a), p.offsets, p.entries, out.Indices, out.Values, places.Values, a.Values, p.shifts, 0)
	return out
}

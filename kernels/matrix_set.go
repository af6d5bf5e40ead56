package kernels

import (
	"fmt"
	"math"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// Set carries out a[index...] = value, after which a is canonical. The last
// write to a cell wins. On an error a is as it was.
//
// The value is broadcast to the shape of a[index...] and converted to a's dtype
// as by [tensor.Tensor.Convert]. A dense one (a *[Dense], or anything that
// [tensor.From] accepts) is stored in every cell, zeros too. A sparse one (a
// *[Matrix], *[COO] or [tensor.Sparse]) is never made dense: its entries are
// stored, and the other entries of a in the chosen cells become stored zeros.
func (a *Matrix) Set(value any, index ...Index) error {
	var result backend.Compressed
	err := a.device.run(a, func(o op) []backend.Array {
		s := o.parse(index, a.Shape())
		target := &Matrix{a.device, a.format, o.canonicalMatrix(a.data)}
		var w writes
		switch value := o.assignable(value, a.DType()).(type) {
		case *Dense:
			w = o.denseWrites(s, value)
		case *COO:
			w = o.sparseWrites(target, s, value.entries)
		}
		major, minor := orient(a.format, w.rows, w.cols)
		result = o.widenFor(target.data, nil, func(data backend.Compressed) backend.Compressed {
			return o.Assign(data, major, minor, w.values)
		})
		return result.Arrays()
	})
	if err == nil {
		a.replace(result)
	}
	return err
}

// writes are the single cells that an assignment comes down to, in order.
type writes struct {
	rows, cols backend.IDs
	values     backend.Array
}

// assignable returns value as a *Dense, or as a canonical *COO with fill zero.
func (o op) assignable(value any, dtype tensor.DType) Value {
	if v, onDevice := value.(Value); onDevice {
		o.use(v)
	}
	var sparse *COO
	switch value := value.(type) {
	case *Dense:
		return &Dense{o.device, value.shape, o.convert(value.cells, dtype)}
	case *COO:
		sparse = value
	case *Matrix:
		sparse = o.expand(value)
	case tensor.Sparse:
		sparse = o.uploadCOO(value)
	default:
		return o.uploadDense(backend.Must(tensor.From(value)), dtype)
	}
	if !sparse.fillIsZero() {
		return o.assignable(o.densify(sparse), dtype)
	}
	e := o.canonicalEntries(sparse.entries)
	e.Values = o.convert(e.Values, dtype)
	return &COO{o.device, e, tensor.New(dtype)}
}

// align gives a value's shape the rank of the selection that it is assigned to.
func align(value, selection []int) []int {
	padded := append(ones(len(selection)), value...)
	extra, aligned := padded[:len(value)], padded[len(value):]
	fits := len(squeeze(extra)) == 0
	for axis, extent := range aligned {
		fits = fits && (extent == 1 || extent == selection[axis])
	}
	if fits {
		return aligned
	}
	// As in SciPy, a column vector may be assigned to a[:, j].
	if !slices.Equal(squeeze(value), squeeze(selection)) {
		backend.Fail(fmt.Errorf("cannot broadcast a value of shape %v to a selection of shape %v", value, selection))
	}
	return selection
}

func squeeze(shape []int) []int {
	return slices.DeleteFunc(slices.Clone(shape), func(extent int) bool { return extent == 1 })
}

// manyCells is the size from which a dense assignment asks for the memory of its
// writes in one piece first. Their arrays may each fit, and filling one only to
// be refused the next would take seconds and all of the memory.
const manyCells = 1 << 28

func (o op) denseWrites(s selection, value *Dense) writes {
	shape := align(value.shape, s.shape)
	if cells := cellsIn(s.shape); cells >= manyCells {
		size := value.DType().Size() + 2*tensor.Int32.Size()
		o.Memory().Alloc(tensor.Uint8, min(cells, math.MaxInt/size)*size).Free()
	}
	values := o.broadcast(value.cells, shape, s.shape)
	return writes{o.spread(s.terms[0], s.shape), o.spread(s.terms[1], s.shape), values}
}

func (o op) sparseWrites(a *Matrix, s selection, value backend.Entries) writes {
	if len(s.shape) == 0 { // entries need an axis
		s.shape = ones(1)
		s.terms = []term{{s.terms[0].ids, s.shape}, {s.terms[1].ids, s.shape}}
	}
	shape := align(value.Shape, s.shape)
	if slices.Contains(s.shape, 0) {
		return o.denseWrites(s, &Dense{o.device, nil, o.zeros(a.DType(), 1)})
	}
	// Aligning adds and drops only axes of extent 1.
	var blocks []block
	from := 0
	for axis, extent := range shape {
		if extent != 1 {
			for value.Shape[from] == 1 {
				from++
			}
			line := ones(len(shape))
			line[axis] = extent
			blocks = append(blocks, block{line, value.Coords[from]})
			from++
		}
	}
	blocks = append(blocks, block{ones(len(shape)), value.Coords[0]})
	value = o.arrange(shape, blocks, value.Values)
	value.Canonical = true

	rows, cols := s.terms[0], s.terms[1]
	if rows.crosses(cols) && len(squeeze(rows.shape)) <= 1 && len(squeeze(cols.shape)) <= 1 {
		return o.blockWrites(a, rows, cols, value)
	}
	return o.pointWrites(a, s, value)
}

// A side is one axis of a block that is assigned to.
type side struct {
	target backend.IDs   // the distinct positions in the matrix
	source backend.IDs   // the position in the value that is written last to each
	coords backend.Array // the value's entries on this axis
}

func (o op) side(t term, value backend.Entries) side {
	s := side{target: t.ids, source: backend.Whole(1)}
	if axis := slices.IndexFunc(t.shape, func(extent int) bool { return extent != 1 }); axis >= 0 {
		s.source, s.coords = backend.Whole(value.Shape[axis]), value.Coords[axis]
	} else {
		s.coords = o.zeros(value.Coords[0].DType, value.Values.Len)
	}
	if t.ids.IsRange() && (s.source.Count == t.ids.Count || value.Values.Len == 0) {
		return s
	}
	source := o.sequence(tensor.Int64, s.source.Count)
	last := o.Sort(backend.Entries{
		Shape:  []int{t.ids.Extent},
		Coords: []backend.Array{o.Resolve(t.ids, tensor.Int64)},
		Values: o.broadcast(source, []int{source.Len}, []int{t.ids.Count}),
	}, backend.KeepLast)
	s.target, s.source = backend.List(last.Coords[0], t.ids.Extent), backend.List(last.Values, source.Len)
	return s
}

// positions turns places among s's targets into positions in the matrix.
func (o op) positions(s side, places ...backend.Array) backend.IDs {
	for k, part := range places {
		places[k] = o.Resolve(backend.List(part, s.target.Count), tensor.Int64)
	}
	at := o.Concat(places...)
	switch target := s.target; {
	case target.IsRange() && target.Start == 0 && target.Step == 1:
	case target.IsRange() && target.Count/sparseRange > at.Len:
		host := o.downloadFlat(at)
		for k, ids := 0, tensor.Data[int](host); k < len(ids); k++ {
			ids[k] = target.Start + ids[k]*target.Step
		}
		at = o.upload(host, tensor.Int64)
	default:
		at = o.Take(o.Resolve(target, tensor.Int64), at)
	}
	return backend.List(at, s.target.Extent)
}

// A range that is sparseRange times as long as a list of places in it is not
// written out, since it may be longer than any memory.
const sparseRange = 64

// blockWrites assigns a sparse value to rows crossed with cols: first a zero for
// each entry that a has there, then the value's entries. Its cost follows those
// entries, not the cells of the block.
func (o op) blockWrites(a *Matrix, rowTerm, colTerm term, value backend.Entries) writes {
	rows, cols := o.side(rowTerm, value), o.side(colTerm, value)
	major, minor := orient(a.format, rows.target, cols.target)
	old := orientEntries(a.format, o.Expand(o.selectBlock(a.data, major, minor)))
	// The value takes a's format, because only a's minor axis can be too long for offsets.
	matrix := o.Compress(orientEntries(a.format, backend.Entries{
		Shape:  []int{rows.source.Extent, cols.source.Extent},
		Coords: []backend.Array{rows.coords, cols.coords},
		Values: value.Values,
	}), backend.KeepAll)
	major, minor = orient(a.format, rows.source, cols.source)
	fresh := orientEntries(a.format, o.Expand(o.selectBlock(matrix, major, minor)))
	return writes{
		rows:   o.positions(rows, old.Coords[0], fresh.Coords[0]),
		cols:   o.positions(cols, old.Coords[1], fresh.Coords[1]),
		values: o.Concat(o.zeros(a.DType(), old.Values.Len), fresh.Values),
	}
}

// pointWrites assigns a sparse value to cells that the index lists one by one.
// Of the last writes to each, it keeps those where a or the value has an entry.
func (o op) pointWrites(a *Matrix, s selection, value backend.Entries) writes {
	cells := backend.Entries{Shape: a.Shape(), Values: o.sequence(tensor.Int64, cellsIn(s.shape))}
	for _, t := range s.terms {
		cells.Coords = append(cells.Coords, o.Resolve(o.spread(t, s.shape), tensor.Int64))
	}
	cells = o.Sort(cells, backend.KeepLast)
	rows, cols := backend.List(cells.Coords[0], cells.Shape[0]), backend.List(cells.Coords[1], cells.Shape[1])

	var sources []backend.IDs
	for axis, extent := range value.Shape {
		coords := o.broadcast(o.positionsAlong(axis, value.Shape, tensor.Int64), value.Shape, s.shape)
		sources = append(sources, backend.List(o.Take(coords, cells.Values), extent))
	}
	values := o.Lookup(value, sources, tensor.New(a.DType()).Bytes())

	stored := tensor.Scalar(true)
	pattern := a.data
	pattern.Values, value.Values = o.constant(stored, a.Stored()), o.constant(stored, value.Values.Len)
	major, minor := orient(a.format, rows, cols)
	kept := o.Concat(
		o.nonzero(o.Sample(pattern, major, minor), values.Len)[0],
		o.nonzero(o.Lookup(value, sources, []byte{0}), values.Len)[0])
	return writes{
		rows:   backend.List(o.Take(rows.Array, kept), rows.Extent),
		cols:   backend.List(o.Take(cols.Array, kept), cols.Extent),
		values: o.Take(values, kept),
	}
}

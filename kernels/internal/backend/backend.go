// Package backend is the contract between package kernels, which parses indices
// and composes operations, and the processors that carry them out.
//
// An operation is a long chain of allocations and launches, any of which can
// fail and none of which can be usefully handled midway. So a back end reports
// failure by calling [Fail], and [Memory.Scope] turns that into an error and
// frees what the operation allocated. No such panic leaves package kernels.
package backend

import "github.com/sparsetrace/sparsetrace/kernels/tensor"

// A Backend computes on arrays in its own memory.
//
// All methods but Name, Memory and Close are called only inside Do, by one
// goroutine at a time. They accept empty arrays and extents of zero. They never
// change or return their operands (Assign apart): every array of a result is
// newly allocated. Values have one of [tensor.KernelTypes]; offsets, indices
// and coordinates are Int32 or Int64, wide enough for every extent and for the
// number of entries, and a result has the index type of its operand.
type Backend interface {
	Name() string
	Memory() *Memory
	// Do runs f with the processor ready for use, and waits for what f started.
	Do(f func()) error
	Close() error

	Arrays
	Matrices
	Coordinates
}

// Arrays are the operations on flat arrays.
type Arrays interface {
	// Upload copies elements from the host.
	Upload(dtype tensor.DType, data []byte) Array
	// Download copies src to the host. dst has exactly its size.
	Download(dst []byte, src Array)
	// Resolve writes ids out as non-negative numbers of the given index type.
	Resolve(ids IDs, dtype tensor.DType) Array
	// Take returns src[at[0]], src[at[1]], ... All positions are valid.
	Take(src, at Array) Array
	// Repeat cuts src into blocks of block > 0 elements and repeats each block
	// in place: (a b c d), 2, 2 gives (a b a b c d c d).
	Repeat(src Array, block, times int) Array
	// Concat joins one or more arrays of one type.
	Concat(parts ...Array) Array
}

// Matrices are the operations on compressed matrices. They speak of rows and
// columns as CSR has them; CSC is the same with the axes exchanged.
//
// Select and Assign fail with [ErrNarrow] if the entries of an Int32 result
// would outgrow that type, before they allocate or change anything of that size.
type Matrices interface {
	// Select returns a[rows[:,None], cols], duplicates kept. If cols is an array
	// it is looked up through an id map of the given mode. The result is marked
	// Canonical if a is and the resolved cols strictly ascend.
	Select(a Compressed, rows, cols IDs, mode IDMap) Compressed
	// At writes a[row, col] to dst, which is zeroed and one element long. The
	// matrix is canonical and the position valid.
	At(dst []byte, a Compressed, row, col int)
	// Sample returns a[rows[k], cols[k]] for each k. The matrix is canonical;
	// rows and cols are arrays of one length.
	Sample(a Compressed, rows, cols IDs) Array
	// Assign sets a[rows[k], cols[k]] = values[k]; the last write to a cell wins.
	// The matrix is canonical; rows, cols and values are arrays of one length.
	// If every cell is already stored it writes to a's values and returns a.
	// If not it returns a new canonical matrix. Then, and on failure, a is unchanged.
	Assign(a Compressed, rows, cols IDs, values Array) Compressed
	// Expand returns a copy of a's entries, in order, as (row, column) coordinates.
	Expand(a Compressed) Entries
	// Compress returns the matrix of the rank-2 entries e, each row sorted.
	// It is marked Canonical unless duplicates are kept.
	Compress(e Entries, duplicates Duplicates) Compressed
	// Transpose returns a's transpose, with sorted rows and duplicates kept in
	// order. It is marked Canonical if a is.
	Transpose(a Compressed) Compressed
}

// Coordinates are the operations on entries of rank 1 to [tensor.MaxRank].
// A shape may have more cells than an int can count, unless it is made dense.
// A fill value is the bytes of one element.
type Coordinates interface {
	// Sort orders e by its coordinates, first axis first, and stably.
	// The result is marked Canonical unless duplicates are kept.
	Sort(e Entries, duplicates Duplicates) Entries
	// Filter keeps, in order, the entries that lie in a range on every axis, and
	// numbers them by their place in it. The result is marked Canonical if e is
	// and no step is negative.
	Filter(e Entries, ranges []IDs) Entries
	// Lookup returns the value at each point, or fill. The entries are
	// canonical; points has an array for each axis, all of one length.
	Lookup(e Entries, points []IDs, fill []byte) Array
	// Densify returns every cell of the canonical entries e in row-major order.
	Densify(e Entries, fill []byte) Array
	// Sparsify returns, as canonical entries with coordinates of the given
	// type, the cells that differ from fill. Here -0 equals 0 and NaN equals NaN.
	Sparsify(cells Array, shape []int, fill []byte, index tensor.DType) Entries
}

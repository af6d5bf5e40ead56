package tensor

// A Format is the layout of a sparse array.
type Format uint8

// The sparse layouts, as in SciPy.
const (
	COO Format = iota // a coordinate on every axis for each entry
	CSR               // entries grouped by row
	CSC               // entries grouped by column
)

func (f Format) String() string { return [...]string{"coo", "csr", "csc"}[f] }

// A Sparse is a sparse array. Its entries may come in any order (within a row
// or column, if compressed), and entries with equal coordinates add up.
type Sparse struct {
	Format Format
	Shape  []int

	// Offsets says where each row (CSR) or column (CSC) starts, and ends with
	// the number of entries. COO has none.
	Offsets Tensor

	// Coords holds zero-based integer coordinates: one tensor for each axis in
	// COO, the columns alone in CSR, and the rows alone in CSC.
	Coords []Tensor

	Values Tensor

	// Fill is the scalar in every cell without an entry; absent means zero.
	// Only COO may have another.
	Fill Tensor
}

// Stored returns the number of entries, zeros and duplicates included.
func (s Sparse) Stored() int { return s.Values.Len() }

// HasFill reports whether the cells without an entry hold something other than zero.
func (s Sparse) HasFill() bool {
	return s.Fill.Len() > 0 && Data[bool](s.Fill.Cast(Bool))[0]
}

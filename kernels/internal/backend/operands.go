package backend

// A Compressed is a matrix in CSR form.
type Compressed struct {
	Rows, Cols int
	Offsets    Array // Rows+1 ascending positions, from 0 to the number of entries
	Indices    Array // each entry's column; the same type as Offsets
	Values     Array
	Canonical  bool // each row is known to ascend strictly
}

// Arrays lists the arrays that make up a.
func (a Compressed) Arrays() []Array { return []Array{a.Offsets, a.Indices, a.Values} }

// Entries are an array in coordinate form. All coordinates are valid.
type Entries struct {
	Shape     []int
	Coords    []Array // one for each axis, all of one type
	Values    Array
	Canonical bool // the coordinates are known to ascend strictly
}

// Arrays lists the arrays that make up e.
func (e Entries) Arrays() []Array { return append([]Array{e.Values}, e.Coords...) }

// IDs are positions on an axis: an array, or else a range.
//
// A range is valid as it stands. An array is the user's: Int32 or Int64,
// whatever the type of the matrix, in any order, with repeats, and unchecked.
// Negative ids count from the end, and one outside -Extent..Extent-1 makes the
// operation fail with [IDs.OutOfRange].
type IDs struct {
	Axis   int // as the user counts them, for messages
	Extent int
	Count  int

	Array       Array
	Start, Step int // Step is not zero
}

// Whole returns the range of all positions on an axis.
func Whole(extent int) IDs { return IDs{Extent: extent, Count: extent, Step: 1} }

// List returns the positions in an array.
func List(array Array, extent int) IDs { return IDs{Extent: extent, Count: array.Len, Array: array} }

// IsRange reports whether ids is a range.
func (ids IDs) IsRange() bool { return ids.Array.Block == nil }

// IsWhole reports whether ids is the range of the whole axis, in order.
func (ids IDs) IsWhole() bool { return ids.IsRange() && ids.Step == 1 && ids.Count == ids.Extent }

// OutOfRange returns the error for an id that is not on the axis.
func (ids IDs) OutOfRange(id int) error {
	return &RangeError{Index: id, Axis: ids.Axis, Extent: ids.Extent}
}

// An IDMap says how old column ids are mapped to new ones.
type IDMap uint8

// The id-map modes.
const (
	AutoMap   IDMap = iota // whichever should be faster
	DenseMap               // a table over all ids
	SparseMap              // a structure whose size follows the selection
)

func (m IDMap) String() string { return [...]string{"auto", "dense", "sparse"}[m] }

// Duplicates says what becomes of entries with equal coordinates.
type Duplicates uint8

// The treatments of duplicates.
const (
	// Sum adds them one by one in their original order, starting from the first,
	// so that all back ends agree bit for bit. Integers wrap; bools are ORed.
	Sum Duplicates = iota
	KeepLast
	KeepAll
)

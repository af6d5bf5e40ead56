package matrixfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/sparsetrace/sparsetrace/kernels/hostmem"
	"github.com/sparsetrace/sparsetrace/kernels/parallel"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// An npzFile is a zip archive of .npy files, by their names without extension.
type npzFile struct {
	members map[string]*zip.File
	size    int
}

// npzLayouts gives each layout's index arrays, which follow shape and data as
// the arguments of its function.
var npzLayouts = map[string]struct {
	indexes []string
	build   func(shape []int, data tensor.Tensor, indexes []tensor.Tensor) (tensor.Sparse, error)
}{
	"csr":    {[]string{"indptr", "indices"}, fromCSR},
	"csc":    {[]string{"indptr", "indices"}, fromCSC},
	"bsr":    {[]string{"indptr", "indices"}, fromBSR},
	"dia":    {[]string{"offsets"}, fromDIA},
	"coo":    {[]string{"row", "col"}, fromRowsAndColumns},
	"coords": {[]string{"coords"}, fromCoords},
	"gcxs":   {[]string{"indptr", "indices", "compressed_axes"}, fromGCXS},
}

func readNPZ(r io.ReaderAt, size int64) (tensor.Sparse, error) {
	archive, err := zip.NewReader(r, size)
	if errors.Is(err, zip.ErrFormat) {
		err = errors.New("this is not a .npz archive, or it is cut short")
	}
	if err != nil {
		return tensor.Sparse{}, err
	}
	z := npzFile{map[string]*zip.File{}, int(size)}
	for _, member := range archive.File {
		z.members[strings.TrimSuffix(member.Name, ".npy")] = member
	}
	name, err := z.layoutName()
	if err != nil {
		return tensor.Sparse{}, err
	}
	layout, known := npzLayouts[name]
	if !known {
		return tensor.Sparse{}, fmt.Errorf("the sparse format %s is not supported", quote(name))
	}
	names := append([]string{"shape", "data"}, layout.indexes...)
	if z.members["fill_value"] != nil {
		names = append(names, "fill_value")
	}
	arrays, err := z.readAll(names)
	if err != nil {
		return tensor.Sparse{}, err
	}
	shape, err := integers(arrays[0], "shape")
	if err != nil {
		return tensor.Sparse{}, err
	}
	if len(shape) == 0 || len(shape) > tensor.MaxRank || slices.Min(shape) < 0 {
		return tensor.Sparse{}, fmt.Errorf("the shape %v is not 1 to %d extents", arrays[0], tensor.MaxRank)
	}
	m, err := layout.build(shape, arrays[1], arrays[2:][:len(layout.indexes)])
	if err != nil {
		return tensor.Sparse{}, err
	}
	if z.members["fill_value"] != nil {
		m.Fill = arrays[len(arrays)-1]
	}
	_, err = m.Check()
	return m, err
}

// layoutName returns a key of npzLayouts. SciPy names its layout in a member,
// and pydata/sparse does not.
func (z npzFile) layoutName() (string, error) {
	switch {
	case z.members["coords"] != nil:
		return "coords", nil
	case z.members["compressed_axes"] != nil:
		return "gcxs", nil
	case z.members["format"] == nil:
		return "", errors.New("the archive holds no sparse array; write it with save_npz of SciPy or pydata/sparse")
	}
	return readMember(z, "format", func(in input) (string, error) {
		if _, err := readNPYHeader(&in); err != nil {
			return "", err
		}
		text, err := io.ReadAll(io.LimitReader(in, 64))
		return strings.ReplaceAll(string(text), "\x00", ""), err // bytes, or UTF-32 in old files
	})
}

func (z npzFile) maxSize(member *zip.File) int {
	return int(min(member.UncompressedSize64, uint64(z.size)*maxInflation))
}

// readAll inflates the named arrays side by side.
func (z npzFile) readAll(names []string) ([]tensor.Tensor, error) {
	total := 0
	for _, name := range names {
		if z.members[name] == nil {
			return nil, fmt.Errorf("the archive has no member %s.npy", name)
		}
		total += z.maxSize(z.members[name])
	}
	if err := hostmem.Check(total, 1); err != nil {
		return nil, fmt.Errorf("the array %w", err)
	}
	arrays := make([]tensor.Tensor, len(names))
	return arrays, parallel.Try(len(names), 1, func(i, _ int) (err error) {
		arrays[i], err = readMember(z, names[i], readNPY)
		return err
	})
}

func readMember[T any](z npzFile, name string, read func(input) (T, error)) (result T, err error) {
	member := z.members[name]
	r, err := member.Open()
	if err == nil {
		defer r.Close()
		result, err = read(input{r, name, z.maxSize(member)})
	}
	if err != nil {
		return result, inMember(member.Name, err)
	}
	return result, nil
}

// integers returns the elements of the named member, which is a list of them.
func integers(t tensor.Tensor, name string) ([]int, error) {
	if !t.DType().IsInteger() || len(t.Shape()) != 1 {
		return nil, fmt.Errorf("%s.npy is %v of shape %v, not a list of integers", name, t.DType(), t.Shape())
	}
	wide, err := t.Convert(tensor.Int64)
	if err != nil {
		return nil, fmt.Errorf("%s.npy: %w", name, err)
	}
	return tensor.Data[int](wide), nil
}

// writeNPZ writes what scipy.sparse.save_npz does, or pydata/sparse's save_npz
// if there is a fill value, which SciPy has no place for.
func writeNPZ(w io.Writer, m tensor.Sparse) error {
	type member struct {
		name  string
		array npyArray
	}
	members := []member{{"shape", toNPY(tensor.Of(m.Shape))}, {"data", toNPY(m.Values)}}
	indexType := tensor.IndexType(append([]int{m.Stored()}, m.Shape...)...)
	if m.HasFill() {
		indexType = tensor.Int64 // pydata/sparse computes in the type it is given
		members = append(members, member{"fill_value", toNPY(m.Fill.Cast(m.Values.DType()))})
	} else {
		members = append(members,
			member{"format", npyArray{descr: "|S3", parts: [][]byte{[]byte(m.Format.String())}}},
			member{"_is_array", toNPY(tensor.Scalar(true))})
	}
	index := func(t tensor.Tensor) npyArray { return toNPY(t.Cast(indexType)) }
	switch {
	case m.Format != tensor.COO:
		members = append(members, member{"indptr", index(m.Offsets)}, member{"indices", index(m.Coords[0])})
	case len(m.Shape) == 2 && !m.HasFill():
		members = append(members, member{"row", index(m.Coords[0])}, member{"col", index(m.Coords[1])})
	default:
		stacked := npyArray{descr: "<" + typeCodes[indexType], shape: []int{len(m.Shape), m.Stored()}}
		for _, coords := range m.Coords {
			stacked.parts = append(stacked.parts, coords.Cast(indexType).Bytes())
		}
		members = append(members, member{"coords", stacked})
	}
	archive := zip.NewWriter(w)
	for _, member := range members {
		file, err := archive.Create(member.name + ".npy")
		if err != nil {
			return err
		}
		if err := member.array.write(file); err != nil {
			return err
		}
	}
	return archive.Close()
}

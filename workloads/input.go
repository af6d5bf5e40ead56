package workloads

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/cpu"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/workloads/generate"
	"github.com/sparsetrace/sparsetrace/workloads/matrixfile"
)

// Suffixes of a spec, as in web.mtx+csc+int64, that choose the input's layout.
const (
	SuffixCSC   = "+csc"
	SuffixInt64 = "+int64"
)

const (
	// matrixSeed is fixed, so that a generator's spec names one matrix for ever.
	matrixSeed = 1
	// spareLines is how many more rows than entries CSR is given. Past that its
	// offsets alone would take gigabytes.
	spareLines = 1 << 28
)

// cutSuffixes takes suffixes off a spec until what is left names a file.
func cutSuffixes(spec string) (source, suffixes string) {
	for source = spec; ; {
		shorter := strings.TrimSuffix(source, SuffixCSC)
		if shorter == source {
			shorter = strings.TrimSuffix(source, SuffixInt64)
		}
		if _, err := os.Stat(source); err == nil || shorter == source || shorter == "" {
			return source, spec[len(source):]
		}
		source = shorter
	}
}

// Source returns the file, folder or generator that a spec names.
func Source(spec string) string {
	source, _ := cutSuffixes(spec)
	return source
}

// Expand returns a spec for each matrix file if spec is a folder, and otherwise spec.
func Expand(spec string) ([]string, error) {
	source, suffixes := cutSuffixes(spec)
	if info, err := os.Stat(source); err != nil || !info.IsDir() {
		return []string{spec}, nil
	}
	specs, err := matrixfile.List(source)
	for i := range specs {
		specs[i] += suffixes
	}
	return specs, err
}

// Load returns the array that a spec names, sorted and with duplicates summed. It
// is CSR, or CSC with [SuffixCSC], if it can be, and otherwise COO. Its indices
// have 64 bits if they must, or with [SuffixInt64].
func Load(spec string) (tensor.Sparse, error) {
	a, suffixes, err := read(spec)
	if err != nil {
		return a, err
	}
	format := compressedFormat(a, tensor.CSR, suffixes)
	if canonical, _ := a.Check(); !canonical || a.Format != format { // read has checked a
		if a, err = canonicalise(a, format); err != nil {
			return a, fmt.Errorf("load %s: %w", spec, err)
		}
	}
	return withIndexType(a, suffixes), nil
}

// Open returns the array that a spec names, on a device. Unlike [Load], it leaves
// a CSR or CSC file as it is: layout, order and duplicates.
func Open(spec string, device *kernels.Device, toAssign bool) (kernels.Value, error) {
	a, suffixes, err := read(spec)
	if err != nil {
		return nil, err
	}
	format := compressedFormat(a, max(a.Format, tensor.CSR), suffixes)
	if toAssign && format == tensor.COO {
		return nil, fmt.Errorf("an assignment needs a matrix, and %s", whyNoMatrix(a))
	}
	stored, err := device.Sparse(withIndexType(a, suffixes))
	if err != nil {
		return nil, fmt.Errorf("load %s: %w", spec, err)
	}
	if a.Format == format {
		return stored, nil
	}
	defer stored.Free()
	return convert(stored, format)
}

func read(spec string) (a tensor.Sparse, suffixes string, err error) {
	source, suffixes := cutSuffixes(spec)
	if _, err := os.Stat(source); err == nil || !generate.IsSpec(source) {
		a, err := matrixfile.Load(source)
		return a, suffixes, err
	}
	generator, err := generate.Parse(source)
	if err == nil {
		a, err = generator.Generate(matrixSeed, tensor.Float32)
	}
	return a, suffixes, err
}

// compressedFormat returns the format that the suffixes ask for, or else the
// usual one, or COO if a cannot have it.
func compressedFormat(a tensor.Sparse, usual tensor.Format, suffixes string) tensor.Format {
	format := usual
	if strings.Contains(suffixes, SuffixCSC) {
		format = tensor.CSC
	}
	if major, _ := orient(format, 0, 1); len(a.Shape) != 2 || a.HasFill() || a.Format != format && a.Shape[major]-a.Stored() > spareLines {
		return tensor.COO
	}
	return format
}

// whyNoMatrix says why compressedFormat chose COO.
func whyNoMatrix(a tensor.Sparse) string {
	switch {
	case len(a.Shape) != 2:
		return fmt.Sprintf("the input has rank %d", len(a.Shape))
	case a.HasFill():
		return fmt.Sprintf("the input has the fill value %v", a.Fill.Nested())
	}
	return fmt.Sprintf("the input cannot be compressed, for the length of an axis (%s chooses which)", SuffixCSC)
}

func canonicalise(a tensor.Sparse, format tensor.Format) (tensor.Sparse, error) {
	device := cpu.New(0)
	defer device.Close()
	x, err := device.COO(a)
	if err != nil {
		return a, err
	}
	var sorted kernels.Value
	if format == tensor.COO {
		sorted, err = x.SumDuplicates()
	} else {
		sorted, err = convert(x, format)
	}
	if err != nil {
		return a, err
	}
	x.Free()
	host, err := Download(sorted)
	if err != nil {
		return a, err
	}
	return host.(tensor.Sparse), nil
}

// withIndexType gives all of a's index arrays one type, whatever its file had.
func withIndexType(a tensor.Sparse, suffixes string) tensor.Sparse {
	index := tensor.IndexType(append([]int{a.Stored()}, a.Shape...)...)
	if strings.Contains(suffixes, SuffixInt64) {
		index = tensor.Int64
	}
	a.Offsets, a.Coords = a.Offsets.Cast(index), slices.Clone(a.Coords)
	for axis, coords := range a.Coords {
		a.Coords[axis] = coords.Cast(index)
	}
	return a
}

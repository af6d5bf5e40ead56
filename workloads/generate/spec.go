// Package generate makes random sparse matrices and operands from a seed.
//
// The same [Spec] and seed give the same matrix on any machine and with any
// number of threads: every random number is a function of its position, and
// only integer arithmetic is used to place entries.
package generate

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sparsetrace/sparsetrace/kernels/hostmem"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// MaxScale is the largest scale. It keeps column numbers within 32 bits.
const MaxScale = 30

// A Spec describes a generated matrix. It is written KIND:SxK, as in rmat:22x16.
type Spec struct {
	Kind   string // one of Kinds
	Scale  int    // S: there are 2^S rows
	Degree int    // K: entries in the average row, before duplicates are merged
}

var kinds = map[string]func(Spec, Source) pattern{
	"uniform": uniform,
	"rmat":    rmat,
	"banded":  banded,
	"hub":     hub,
	"hollow":  hollow,
}

// Kinds returns the names of the generators, sorted.
func Kinds() []string { return slices.Sorted(maps.Keys(kinds)) }

var specSyntax = regexp.MustCompile(`^([a-z]+):([0-9]+)x([0-9]+)$`)

// IsSpec reports whether text is meant as a generator rather than a file name:
// it has a generator's form, or begins with the name of one and a colon.
// [Parse] may still refuse it.
func IsSpec(text string) bool {
	text = strings.ToLower(text)
	kind, _, hasColon := strings.Cut(text, ":")
	return hasColon && kinds[kind] != nil || specSyntax.MatchString(text)
}

// Parse reads a spec such as uniform:20x16.
func Parse(text string) (Spec, error) {
	parts := specSyntax.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return Spec{}, fmt.Errorf("generator %q: write KIND:SxK for 2^S rows of K entries, as in uniform:20x16", text)
	}
	scale, _ := strconv.Atoi(parts[2]) // too many digits give MaxInt, which check refuses
	degree, _ := strconv.Atoi(parts[3])
	spec := Spec{parts[1], scale, degree}
	if err := spec.check(); err != nil {
		return Spec{}, fmt.Errorf("generator %q: %w", text, err)
	}
	return spec, nil
}

func (s Spec) check() error {
	switch {
	case kinds[s.Kind] == nil:
		return fmt.Errorf("unknown kind; choose from %s", strings.Join(Kinds(), ", "))
	case s.Scale < 1 || s.Scale > MaxScale:
		return fmt.Errorf("the scale S must be from 1 to %d, since the matrix has 2^S rows", MaxScale)
	case s.Degree < 1 || s.Degree > maxDegree:
		return fmt.Errorf("the degree K must be from 1 to %d", maxDegree)
	case s.Shape()[1] > math.MaxInt32:
		return errors.New("its K*2^S columns must be fewer than 2^31")
	}
	return nil
}

const maxDegree = 1 << 20

func (s Spec) String() string { return fmt.Sprintf("%s:%dx%d", s.Kind, s.Scale, s.Degree) }

// Shape returns the matrix's rows and columns.
func (s Spec) Shape() []int {
	if s.Kind == "hub" {
		return []int{s.rows(), s.draws()}
	}
	return []int{s.rows(), s.rows()}
}

func (s Spec) rows() int  { return 1 << s.Scale }
func (s Spec) draws() int { return s.Degree << s.Scale }

// Generate returns the matrix as canonical CSR, with [Source.Values] of the
// given type. Where the entries lie does not depend on that type. A matrix that
// would not fit in memory is refused.
func (s Spec) Generate(seed uint64, dtype tensor.DType) (tensor.Sparse, error) {
	err := s.check()
	if err == nil {
		err = hostmem.Check(s.peakBytes(dtype), 1)
	}
	if err != nil {
		return tensor.Sparse{}, fmt.Errorf("generate %v: %w", s, err)
	}
	source := NewSource(seed).Named(s.Kind)
	offsets, columns := kinds[s.Kind](s, source).build(s.rows(), s.Shape()[1])
	indexType := tensor.IndexType(columns.Len())
	return tensor.Sparse{
		Format:  tensor.CSR,
		Shape:   s.Shape(),
		Offsets: offsets.Cast(indexType),
		Coords:  []tensor.Tensor{columns.Cast(indexType)},
		Values:  source.Named("values").Values(dtype, columns.Len()),
	}, nil
}

// peakBytes bounds the memory that Generate takes.
func (s Spec) peakBytes(dtype tensor.DType) int {
	const perRow = 40 // offsets before and after merging, and rmat's degrees and ids
	perEntry := 4 + dtype.Size()
	if tensor.IndexType(s.draws()) == tensor.Int64 {
		perEntry += 8
	}
	if s.Degree >= grain || s.Scale < 8 { // rows so long or so few that the space to sort them counts
		perEntry += 12
	}
	return s.rows()*perRow + s.draws()*perEntry
}

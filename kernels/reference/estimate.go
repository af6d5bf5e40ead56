package reference

import (
	"math"
	"slices"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// Estimate returns a bound for want when nothing is known of how it was computed but
// the matrix a, which may be absent. Integers get none.
//
// If want's first axis matches the rows or columns of a, each element is taken for a sum
// over its line. Otherwise each is taken for a sum over an equal share of a's entries, or
// of 256 terms if that is more, none of which is much larger than a typical element. That
// bound is widened where want's size suggests a result for each entry, or several for each line.
func Estimate(want tensor.Tensor, a tensor.Sparse) tensor.Tensor {
	return (&Estimator{Matrix: a}).Estimate(want)
}

// An Estimator reads its matrix once for any number of estimates.
type Estimator struct {
	Matrix tensor.Sparse
	lines  [2]lines
}

// Estimate is [Estimate] for the estimator's matrix.
func (m *Estimator) Estimate(want tensor.Tensor) tensor.Tensor {
	a := m.Matrix
	if unit(want.DType()) == 0 || want.Len() == 0 {
		return tensor.Tensor{}
	}
	e := estimate{unit(want.DType()), magnitudes(want), make([]float64, want.Len())}
	shape, isMatrix := want.Shape(), len(a.Shape) == 2
	if isMatrix && len(shape) > 0 && slices.Contains(a.Shape, shape[0]) {
		e.allowLines(m.linesOf(shape[0]), false)
		return tensor.Of(e.bounds)
	}
	terms, typical := max(256, float64(a.Stored()/want.Len())), median(e.sizes)
	for i := range e.sizes {
		e.allow(i, terms, typical)
	}
	if want.Len() == a.Stored() {
		e.allowEntries(terms, magnitudes(a.Values))
	} else if isMatrix {
		e.allowLikeliestLines(m)
	}
	return tensor.Of(e.bounds)
}

type estimate struct {
	unit          float64
	sizes, bounds []float64
}

// allow widens element i's bound to that of a sum whose partial sums are of the given scale.
func (e estimate) allow(i int, terms, scale float64) {
	// Both sides of the comparison have been rounded.
	e.bounds[i] = max(e.bounds[i], spread*e.unit*math.Sqrt(terms+1)*max(scale, e.sizes[i])+flushed(e.unit))
}

// allowEntries takes each element for a sum times its entry, as in SDDMM.
func (e estimate) allowEntries(terms float64, entries []float64) {
	ratios := make([]float64, len(entries))
	for i, entry := range entries {
		if entry > 0 {
			ratios[i] = e.sizes[i] / entry
		}
	}
	typical, largest := median(ratios), slices.Max(e.sizes)
	for i, entry := range entries {
		if entry > 0 {
			e.allow(i, terms, min(largest, typical*entry))
		}
	}
}

// allowLikeliestLines takes the layout in which the sizes follow the norms most closely.
func (e estimate) allowLikeliestLines(m *Estimator) {
	var best lines
	least, byColumns := math.Inf(1), false
	for _, count := range m.Matrix.Shape {
		if count == 0 || len(e.sizes)%count != 0 {
			continue
		}
		l := m.linesOf(count)
		for _, columnMajor := range []bool{false, true} {
			if gain := e.gain(l, columnMajor); gain < least {
				best, least, byColumns = l, gain, columnMajor
			}
		}
	}
	if best.norms != nil {
		e.allowLines(best, byColumns)
	}
}

// allowLines counts an element whose terms happen to cancel as uncertain as others of its line's norm.
func (e estimate) allowLines(l lines, columnMajor bool) {
	gain, largest := e.gain(l, columnMajor), slices.Max(e.sizes)
	for i := range e.sizes {
		line, scale := e.lineOf(i, l, columnMajor), 0.0
		if l.norms[line] > 0 {
			scale = min(largest, gain*l.norms[line]/2)
		}
		e.allow(i, l.terms[line], scale)
	}
}

// gain returns the largest ratio of an element to the norm of its line.
func (e estimate) gain(l lines, columnMajor bool) (gain float64) {
	for i, size := range e.sizes {
		if norm := l.norms[e.lineOf(i, l, columnMajor)]; norm > 0 {
			gain = max(gain, size/norm)
		}
	}
	return gain
}

func (e estimate) lineOf(i int, l lines, columnMajor bool) int {
	if columnMajor {
		return i % len(l.norms)
	}
	return i / (len(e.sizes) / len(l.norms))
}

// lines are the length and the norm of each row or column of a matrix.
type lines struct{ terms, norms []float64 }

// linesOf measures along the axis that has count lines, or takes the larger of the two if both do.
func (m *Estimator) linesOf(count int) lines {
	a := m.Matrix
	first := slices.Index(a.Shape, count)
	if m.lines[first].norms != nil {
		return m.lines[first]
	}
	var axes [2]lines
	for axis, extent := range a.Shape {
		if extent == count {
			axes[axis] = lines{make([]float64, count), make([]float64, count)}
		}
	}
	for lo := 0; lo < a.Stored(); lo += block {
		hi := min(lo+block, a.Stored())
		sizes := magnitudes(a.Values.Span(lo, hi))
		for axis, coordinates := range a.Coordinates(lo, hi) {
			for k := 0; axes[axis].norms != nil && k < len(sizes); k++ {
				l, line := axes[axis], coordinates[k]
				l.terms[line]++
				l.norms[line] = math.Hypot(l.norms[line], sizes[k])
			}
		}
	}
	l := axes[first]
	for line := range axes[1].norms {
		l.terms[line], l.norms[line] = max(l.terms[line], axes[1].terms[line]), max(l.norms[line], axes[1].norms[line])
	}
	m.lines[first] = l
	return l
}

// median is that of a sample of the sizes that are not zero.
func median(sizes []float64) float64 {
	var sample []float64
	for i := 0; i < len(sizes); i += len(sizes)>>16 | 1 {
		if sizes[i] > 0 {
			sample = append(sample, sizes[i])
		}
	}
	if len(sample) == 0 {
		return 0
	}
	slices.Sort(sample)
	return sample[len(sample)/2]
}

package workloads

import (
	"slices"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

const fewColumns = 1024

// Reference returns the workloads on which libraries are compared.
func Reference() []Kernel {
	return []Kernel{
		{"get-scalar", "A[i, j] at a stored entry, returned to the host", onMatrix(getScalar)},
		{"row-slice", "A[m/4:3m/4, :]", onMatrix(func(d *drawing) *Problem {
			return d.block(middleHalf(d.Shape[0]), kernels.All)
		})},
		{"row-step", "A[::2, :]", onMatrix(func(d *drawing) *Problem {
			return d.block(kernels.All.By(2), kernels.All)
		})},
		{"col-slice", "A[:, n/4:3n/4]", onMatrix(func(d *drawing) *Problem {
			return d.block(kernels.All, middleHalf(d.Shape[1]))
		})},
		{"row-gather", "A[rows, :], m/4 random rows with repeats", onMatrix(func(d *drawing) *Problem {
			return d.block(d.anyIDs(quarter(d.Shape[0]), d.Shape[0]), kernels.All)
		})},
		{"col-gather", "A[:, cols], n/4 distinct sorted columns", onMatrix(func(d *drawing) *Problem {
			return d.block(kernels.All, d.sortedIDs(quarter(d.Shape[1]), d.Shape[1]))
		})},
		{"col-gather-few", "A[:, cols], 1,024 distinct sorted columns", onMatrix(func(d *drawing) *Problem {
			return d.block(kernels.All, d.sortedIDs(min(fewColumns, d.Shape[1]), d.Shape[1]))
		})},
		{"submatrix", "A[rows[:,None], cols], a distinct sorted quarter of each axis", onMatrix(submatrix)},
		{"sample", "A[i, j] at nnz/16 points in random order, half of them stored", onMatrix(sample)},
		{"assign", "A[i, j] = x at nnz/32 stored points", onMatrix(func(d *drawing) *Problem {
			return d.assignment(d.points(d.batch(), 0))
		})},
		{"insert", "A[i, j] = x at nnz/32 random points", onMatrix(func(d *drawing) *Problem {
			return d.assignment(d.points(0, d.batch()))
		})},
		{"csr-to-coo", "A to triplets", onMatrix(func(d *drawing) *Problem {
			return conversion(d.Sparse, formLoaded, tensor.COO)
		})},
		{"coo-to-csr", "A from its shuffled triplets, summing duplicates", onMatrix(func(d *drawing) *Problem {
			return conversion(d.shuffled(), formShuffled, d.Format)
		})},
		{"transpose", "CSR to CSC", onMatrix(transpose)},
	}
}

// Variations returns the matrix workloads that probe for cliffs beside the reference ones.
func Variations() []Kernel {
	return []Kernel{
		{"col-gather-unsorted", "A[:, cols], n/4 random columns with repeats", onMatrix(func(d *drawing) *Problem {
			return d.block(kernels.All, d.anyIDs(quarter(d.Shape[1]), d.Shape[1]))
		})},
	}
}

func cooKernels() []Kernel {
	return []Kernel{
		{"coo/transfer", "X, the input as N-d COO, to the device and back", onArray(func(d *drawing) *Problem {
			return newProblem(params.Transfer, d.triplets(), formTriplets, transferWork)
		})},
		{"coo/slice", "X[a/4:3a/4, ..., z/4:3z/4], the middle half of the first and last axes", onArray(cooSlice)},
		{"coo/sample", "X[i, j, ...] at nnz/16 points in random order, half of them stored", onArray(func(d *drawing) *Problem {
			p := sample(d)
			p.Input, p.form = d.triplets(), formTriplets
			return p
		})},
		{"coo/canonicalise", "X from its shuffled entries: sort, and sum duplicates", onArray(func(d *drawing) *Problem {
			return newProblem(params.Canonicalise, d.shuffled(), formShuffled, conversionWork)
		})},
	}
}

// The forms of an input.
const (
	formLoaded   = "loaded"
	formTriplets = "triplets"
	formShuffled = "shuffled"
)

// onArray makes a workload of pose, for any input that has a cell.
func onArray(pose func(*drawing) *Problem) func(*harness.Env) (*Problem, error) {
	return func(env *harness.Env) (*Problem, error) {
		if slices.Contains(env.Input.Shape, 0) {
			return nil, harness.Skipf("the shape %v has no cells", env.Input.Shape)
		}
		d := newDrawing(env)
		p := pose(d)
		if d.err != nil {
			return nil, d.err
		}
		return p, nil
	}
}

// onMatrix is onArray for a workload that needs CSR or CSC.
func onMatrix(pose func(*drawing) *Problem) func(*harness.Env) (*Problem, error) {
	return func(env *harness.Env) (*Problem, error) {
		if env.Input.Format == tensor.COO {
			return nil, harness.Skipf("needs a matrix, and %s; the coo/* workloads take it", whyNoMatrix(env.Input.Sparse))
		}
		return onArray(pose)(env)
	}
}

func quarter(extent int) int { return max(extent/4, 1) }

func middleHalf(extent int) kernels.Slice {
	return kernels.Range(extent/4, extent/4+max(extent/2, 1))
}

// batch returns the number of points that an assignment writes.
func (d *drawing) batch() int { return max(d.Stored()/32, 1) }

func (d *drawing) block(rows, cols kernels.Index) *Problem {
	return newProblem(params.Get, d.Sparse, formLoaded, blockWork).with(rows, cols)
}

func submatrix(d *drawing) *Problem {
	rows, cols := d.sortedIDs(quarter(d.Shape[0]), d.Shape[0]), d.sortedIDs(quarter(d.Shape[1]), d.Shape[1])
	column, _ := rows.Reshape(rows.Len(), 1) // as many elements
	return d.block(column, cols)
}

func getScalar(d *drawing) *Problem {
	p := newProblem(params.At, d.Sparse, formLoaded, scalarWork)
	for _, coordinate := range d.points(1, 0) {
		p.Index = append(p.Index, ints(coordinate.(tensor.Tensor))[0])
	}
	return p
}

func sample(d *drawing) *Problem {
	return newProblem(params.Get, d.Sparse, formLoaded, sampleWork).with(d.points(d.batch(), d.batch())...)
}

func (d *drawing) assignment(points []kernels.Index) *Problem {
	p := newProblem(params.Set, d.Sparse, formLoaded, assignWork).with(points...)
	p.Value = d.random.Named("assigned").Values(d.Values.DType(), d.batch())
	return p
}

func conversion(a tensor.Sparse, form string, to tensor.Format) *Problem {
	p := newProblem(params.Convert, a, form, conversionWork)
	p.To = to
	return p
}

func transpose(d *drawing) *Problem {
	other, _ := orient(d.Format, tensor.CSC, tensor.CSR)
	if compressedFormat(d.Sparse, other, "") != other {
		d.err = harness.Skipf("the offsets of its result would dwarf the matrix's %d entries", d.Stored())
	}
	return conversion(d.Sparse, formLoaded, other)
}

func cooSlice(d *drawing) *Problem {
	index := slices.Repeat([]kernels.Index{kernels.All}, len(d.Shape))
	for _, axis := range []int{0, len(index) - 1} {
		index[axis] = middleHalf(d.Shape[axis])
	}
	work := func(c *Case) harness.Work { return harness.Work{Entries: c.input.Stored(), Bytes: exprWork(c).Bytes} }
	return newProblem(params.Get, d.triplets(), formTriplets, work).with(index...)
}

// orient puts first what belongs to the axis by which a format groups its entries.
func orient[T any](format tensor.Format, ofRows, ofCols T) (major, minor T) {
	if format == tensor.CSC {
		return ofCols, ofRows
	}
	return ofRows, ofCols
}

func ints(t tensor.Tensor) []int { return tensor.Data[int](t.Cast(tensor.Int64)) }

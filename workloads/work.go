package workloads

import (
	"math"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// The functions here count the entries and compulsory bytes of a case that has
// just run. docs/workloads.md gives the same formulas.

// sector is the least that a GPU reads from memory. A CPU reads more.
const sector = 32

// scattered returns the bytes that reading some random elements of t brings in:
// the expected number of distinct sectors, and never more than t.
func scattered(points int, t tensor.Tensor) int {
	size := float64(len(t.Bytes()))
	if size == 0 {
		return 0
	}
	return int(size * -math.Expm1(-float64(points)*sector/size))
}

// lookupBytes is what finding points in a takes, of which some have a value to read or write.
func lookupBytes(a tensor.Sparse, points, stored int) int {
	return scattered(points, a.Offsets) + scattered(points, a.Coords[len(a.Coords)-1]) + scattered(stored, a.Values)
}

func scalarWork(c *Case) harness.Work {
	return harness.Work{Entries: 1, Bytes: lookupBytes(c.problem.Input, 1, 1)}
}

func sampleWork(c *Case) harness.Work {
	points := c.value.Stored()
	return harness.Work{Entries: points, Bytes: c.arrayBytes() + lookupBytes(c.problem.Input, points, points/2) + c.value.Bytes()}
}

func assignWork(c *Case) harness.Work {
	points := c.problem.Value.(tensor.Tensor).Len()
	if c.value.Stored() == c.input.Stored() {
		return harness.Work{Entries: points, Bytes: c.arrayBytes() + lookupBytes(c.problem.Input, points, points)}
	}
	return harness.Work{Entries: points, Bytes: c.arrayBytes() + c.input.Bytes() + c.value.Bytes()}
}

func conversionWork(c *Case) harness.Work {
	return harness.Work{Entries: c.input.Stored(), Bytes: c.input.Bytes() + c.value.Bytes()}
}

func transferWork(c *Case) harness.Work {
	return harness.Work{Entries: c.value.Stored(), Bytes: 2 * c.value.Bytes()}
}

// blockWork is for rows crossed with columns.
func blockWork(c *Case) harness.Work {
	a := c.problem.Input
	major, minor := orient(a.Format, c.problem.Index[0], c.problem.Index[1])
	lines, entries := chosenLines(a.Offsets, major)
	kept := min(c.value.Stored(), entries)
	indices := kept // a slice of a sorted line can be found without reading the rest
	if _, isArray := minor.(tensor.Tensor); isArray {
		indices = entries
	}
	read := (lines+indices)*a.Offsets.DType().Size() + kept*a.Values.DType().Size()
	return harness.Work{Entries: entries, Bytes: c.arrayBytes() + min(read, c.input.Bytes()) + c.value.Bytes()}
}

// chosenLines counts the rows of CSR, or columns of CSC, that an index picks, and
// their entries. The index is an array or a rising slice, with no negative number.
func chosenLines(offsets tensor.Tensor, index kernels.Index) (lines, entries int) {
	offset := reader(offsets)
	count := func(line int) {
		lines++
		entries += offset(line+1) - offset(line)
	}
	switch index := index.(type) {
	case tensor.Tensor:
		for _, line := range ints(index) {
			count(line)
		}
	case kernels.Slice:
		if index.Stop == kernels.Open {
			index.Stop = offsets.Len() - 1
		}
		for line := max(index.Start, 0); line < index.Stop; line += index.Step {
			count(line)
		}
	}
	return lines, entries
}

// exprWork counts only what holds of any expression that reads.
func exprWork(c *Case) harness.Work {
	work := harness.Work{Entries: c.value.Stored(), Bytes: c.arrayBytes() + c.value.Bytes()}
	if _, isDense := c.value.(*kernels.Dense); !isDense {
		work.Bytes += min(c.value.Bytes(), c.input.Bytes())
	}
	return work
}

// writeWork counts only what holds of any expression that assigns.
func writeWork(c *Case) harness.Work {
	shape, _ := plain.Shape(c.input.Shape(), c.problem.Index...) // the index has just been used
	writes, _ := tensor.Count(shape)
	if value, ok := c.problem.Value.(tensor.Sparse); ok && !value.HasFill() {
		copies := 1.0 // its block may have more cells than an int can count
		for _, extent := range shape {
			copies *= float64(extent)
		}
		for _, extent := range value.Shape {
			copies /= float64(max(extent, 1))
		}
		writes = value.Stored() * int(math.Round(copies))
	}
	changed := c.input.Bytes() + c.value.Bytes()
	if c.value.Stored() == c.input.Stored() {
		changed = min(writes, c.input.Stored()) * c.value.DType().Size()
	}
	return harness.Work{Entries: writes, Bytes: c.arrayBytes() + changed}
}

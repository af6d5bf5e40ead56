package conformance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/cpu"
	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/kernels/testneed"
)

var (
	peerCases = flag.Int("cases", 6000, "expressions to compare with NumPy and SciPy")
	pydata    = flag.Bool("pydata", false, "compare with pydata/sparse too, which is slow")
)

type wireTensor struct {
	DType string
	Shape []int
	Data  []byte
}

type wireSparse struct {
	Format                string
	Shape                 []int
	Offsets, Values, Fill wireTensor
	Coords                []wireTensor
}

// A question is a Python statement, and the arrays that it names.
type question struct {
	Expression string
	Arrays     map[string]any
	// SciPy has no fill values. And in 1.17.1 a step near 2^63 makes
	// csr_row_slice write outside its arrays.
	NotForSciPy bool
}

type reply struct {
	Error  string
	Stored int // -1 for a dense result
	Cells  wireTensor
}

func wire(t tensor.Tensor) wireTensor { return wireTensor{t.DType().String(), t.Shape(), t.Bytes()} }

func (w wireTensor) tensor() tensor.Tensor {
	t := tensor.New(must(tensor.ParseDType(w.DType)), w.Shape...)
	copy(t.Bytes(), w.Data)
	return t
}

func ask(t trial) question {
	q := question{Arrays: map[string]any{}}
	name := func(label string, operand any) any {
		switch v := operand.(type) {
		case tensor.Tensor:
			q.Arrays[label] = wire(v)
		case tensor.Sparse:
			w := wireSparse{v.Format.String(), v.Shape, wire(v.Offsets), wire(v.Values), wire(plain.Triplets(v).Fill), nil}
			for _, coords := range v.Coords {
				w.Coords = append(w.Coords, wire(coords))
			}
			q.Arrays[label], q.NotForSciPy = w, q.NotForSciPy || v.HasFill()
		default:
			return operand
		}
		return label
	}
	name("A", t.a)
	t.Index, t.Value = slices.Clone(t.Index), name("value", t.Value)
	for k, item := range t.Index {
		if s, ok := item.(kernels.Slice); ok && tensor.IndexType(s.Step) != tensor.Int32 {
			q.NotForSciPy = true
		}
		t.Index[k] = name(fmt.Sprint("i", k), item)
	}
	q.Expression = t.Expr.String()
	return q
}

// tamed replaces a trial's values by small integers, whose sums are the same in any order.
func (g generator) tamed(t trial) trial {
	tame := func(values tensor.Tensor) tensor.Tensor {
		small := tensor.New(tensor.Int64, values.Shape()...)
		for k := range small.Len() {
			tensor.Data[int](small)[k] = g.IntN(10)
		}
		return small.Cast(values.DType())
	}
	tameSparse := func(a tensor.Sparse) tensor.Sparse {
		if a.Values = tame(a.Values); !a.HasFill() {
			a.Fill = tensor.Tensor{} // not -0
		}
		return a
	}
	t.a = tameSparse(t.a)
	switch v := t.Value.(type) {
	case tensor.Tensor:
		t.Value = tame(v)
	case tensor.Sparse:
		t.Value = tameSparse(v)
	}
	return t
}

func TestAgainstSciPy(t *testing.T) {
	python := cmp.Or(os.Getenv("SPARSETRACE_PYTHON"), "python3")
	// Sparse arrays have had NumPy's shapes since 1.15.
	const probe = "import scipy; assert tuple(map(int, scipy.__version__.split('.')[:2])) >= (1, 15)"
	if err := exec.Command(python, "-c", probe).Run(); err != nil {
		testneed.Missing(t, "scipy", fmt.Errorf("%s has no SciPy 1.15 or later; set SPARSETRACE_PYTHON: %w", python, err))
	}

	var trials []trial
	var questions bytes.Buffer
	for number := 0; len(trials) < *peerCases; number++ {
		g := newGenerator(3, number)
		if c := g.trial(); slices.Max(c.a.Shape) <= maxModel {
			if g.oneIn(20) {
				g.spoil(&c)
			}
			c = g.tamed(c)
			trials = append(trials, c)
			questions.Write(append(must(json.Marshal(ask(c))), '\n'))
		}
	}
	command := exec.Command(python, "testdata/peers.py")
	if *pydata {
		command.Args = append(command.Args, "--pydata")
	}
	command.Stdin, command.Stderr = &questions, t.Output()
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}

	s := &suite{t: t, dev: cpu.New(0)}
	decoder, tally := json.NewDecoder(bytes.NewReader(output)), map[string]int{}
	for number, c := range trials {
		var replies map[string]reply
		if err := decoder.Decode(&replies); err != nil {
			t.Fatal(err)
		}
		s.try(fmt.Sprint("case ", number), func() {
			ours, err := s.check(c)
			for peer := range replies {
				tally[peer+": "+compare(c, ours, err, peer, replies)]++
			}
		})
	}
	for _, outcome := range slices.Sorted(maps.Keys(tally)) {
		t.Logf("%6d  %s", tally[outcome], outcome)
	}
	if n := tally["SciPy: "+agreed+", stored entries too"]; n < len(trials)/4 {
		t.Errorf("SciPy answered only %d of %d cases in full", n, len(trials))
	}
}

// compare holds our outcome to NumPy's reply, and to a sparse library's wherever
// that agrees with NumPy. It returns a name for what happened.
func compare(c trial, ours any, err error, peer string, replies map[string]reply) string {
	theirs, numpy := replies[peer], replies["NumPy"]
	switch {
	case err != nil:
		require(numpy.Error != "", "NumPy accepts what we refuse: %v", err)
		return "refuses as we do"
	case numpy.Error != "":
		// We allow a value to have extents of 1 that NumPy does not.
		require(c.Value != nil && slices.Contains(newModel(c.Value).shape, 1), "NumPy refuses: %s", numpy.Error)
		return "not compared: NumPy refuses the value's shape"
	case theirs.Error != "":
		return "refuses what NumPy accepts"
	case plain.Diff(theirs.Cells.tensor(), numpy.Cells.tensor()) != nil:
		return "differs from NumPy"
	}
	agree(peer, ours, theirs.Cells.tensor())
	a, isSparse := ours.(tensor.Sparse)
	if !isSparse || theirs.Stored < 0 || peer != "SciPy" {
		return agreed
	}
	if reason := countsDiffer(c); reason != "" && a.Stored() != theirs.Stored {
		return "stores other zeros or duplicates: " + reason
	}
	require(a.Stored() == theirs.Stored, "%d entries are stored, and SciPy has %d", a.Stored(), theirs.Stored)
	return agreed + ", stored entries too"
}

const agreed = "agrees"

// countsDiffer says why SciPy may store another number of entries, if it may.
func countsDiffer(c trial) string {
	var arrays [][]int
	for _, item := range spelledOut(c.Index, len(c.a.Shape)) {
		if ids, ok := item.(tensor.Tensor); ok && len(ids.Shape()) > 0 {
			arrays = append(arrays, ids.Shape())
		}
	}
	_, cells := newModel(c.a).sources(c.Index)
	slices.Sort(cells)
	value, sparseValue := c.Value.(tensor.Sparse)
	switch {
	case sparseValue && (len(value.Shape) != 2 || len(cells) == 1):
		return "it makes a value dense unless that is a matrix of several cells"
	case sparseValue && len(slices.Compact(cells)) < len(cells):
		return "it stores entries of a value that are overwritten"
	case c.Value != nil && len(arrays) == 1 && len(arrays[0]) > 1:
		return "it assigns to fewer cells through a slice and an array of several axes"
	case c.Value == nil && c.a.Format != tensor.COO && len(arrays) == 2 &&
		(len(arrays[0]) != 2 || arrays[0][1] != 1 || len(arrays[1]) != 1 || arrays[1][0] == 1):
		return "it samples crossed arrays, apart from A[rows[:,None], cols]"
	}
	return ""
}

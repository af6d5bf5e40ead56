package peers

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/workloads"
	"github.com/sparsetrace/sparsetrace/workloads/matrixfile"
)

// A request is a problem as peer.py takes it. Arrays are the paths of .npy files.
type request struct {
	Kind   string `json:"kind"`
	Matrix struct {
		Format string   `json:"format"`
		Shape  [2]int   `json:"shape"`
		Arrays []string `json:"arrays"` // offsets or rows, columns, values
	} `json:"matrix"`
	Index   [2]any  `json:"index"` // each an integer, an array or [start, stop, step]
	Values  string  `json:"values"`
	Seconds float64 `json:"seconds"`
}

// isTransposed reports whether p is about a CSC matrix. Peers get the same problem
// on the CSR form of its transpose: the same arrays, and the same work.
func isTransposed(p *workloads.Problem) bool {
	return p.Input.Format == tensor.CSC || p.Input.Format == tensor.COO && p.To == tensor.CSC
}

// An exchange is a folder through which peers get the arrays of one input.
type exchange struct {
	folder string
	// written keeps each array alive, so that no other can come to have its address.
	written map[*byte]string
	count   int
}

// newExchange prefers memory to a disk, if there is room for size bytes.
func newExchange(size int) (*exchange, error) {
	const memory = "/dev/shm"
	parent := ""
	var space unix.Statfs_t
	if unix.Access(memory, unix.W_OK) == nil && unix.Statfs(memory, &space) == nil && int(space.Bavail)*int(space.Bsize) > 2*size {
		parent = memory
	}
	folder, err := os.MkdirTemp(parent, "sparsetrace-bench-")
	return &exchange{folder: folder, written: map[*byte]string{}}, err
}

func (e *exchange) close() { _ = os.RemoveAll(e.folder) } // it is temporary

func (e *exchange) file(ctx context.Context, t tensor.Tensor) (string, error) {
	var address *byte
	if t.Len() > 0 {
		address = &t.Bytes()[0]
		if path, ok := e.written[address]; ok {
			return path, nil
		}
	}
	e.count++
	path := filepath.Join(e.folder, fmt.Sprint(e.count, ".npy"))
	err := matrixfile.SaveDense(ctx, path, t)
	if err == nil {
		e.written[address] = path
	}
	return path, err
}

func (e *exchange) request(ctx context.Context, p *workloads.Problem, budget time.Duration) (r request, err error) {
	file := func(t tensor.Tensor) string {
		path, fileErr := e.file(ctx, t)
		err = cmp.Or(err, fileErr)
		return path
	}
	a := p.Input
	r.Kind, r.Seconds = kindOf(p), budget.Seconds()
	first, second := 0, 1
	if isTransposed(p) {
		first, second = 1, 0
	}
	r.Matrix.Shape = [2]int{a.Shape[first], a.Shape[second]}
	if a.Format == tensor.COO {
		r.Matrix.Format, r.Matrix.Arrays = "coo", []string{file(a.Coords[first]), file(a.Coords[second]), file(a.Values)}
	} else {
		r.Matrix.Format, r.Matrix.Arrays = "csr", []string{file(a.Offsets), file(a.Coords[0]), file(a.Values)}
	}
	for axis, index := range p.Index {
		switch item := index.(type) {
		case tensor.Tensor:
			index = file(item)
		case kernels.Slice:
			index = []any{unless(item.Start, kernels.Open), unless(item.Stop, kernels.Open), unless(item.Step, 1)}
		}
		r.Index[axis^first] = index
	}
	if values, ok := p.Value.(tensor.Tensor); ok {
		r.Values = file(values)
	}
	return r, err
}

// unless gives Python's None for a default.
func unless(value, usual int) any {
	if value == usual {
		return nil
	}
	return value
}

func kindOf(p *workloads.Problem) string {
	switch {
	case p.Action == params.Get:
		rows, _ := p.Index[0].(tensor.Tensor)
		if _, ok := p.Index[1].(tensor.Tensor); ok && len(rows.Shape()) == 1 {
			return "sample"
		}
		return "block"
	case p.Action != params.Convert:
		return string(p.Action)
	case p.To == tensor.COO:
		return "to-coo"
	case p.Input.Format == tensor.COO:
		return "from-coo"
	}
	return "transpose"
}

// Goworkload is the profile command, with a workload of its own: a plain Go function,
// swept over one axis and checked against the built-in product. See docs/go.md.
package main

import (
	"sync"

	"github.com/sparsetrace/sparsetrace/cmd/profile/cli"
	"github.com/sparsetrace/sparsetrace/workloads/bind"
)

func main() {
	cli.Main(bind.Func("spmv", spmv,
		bind.Offsets, bind.Indices, bind.Values,
		bind.Vector(bind.Cols), bind.Output(bind.Rows),
		bind.Axis("block", 256, 4096),
	).Check("spmv"))
}

// spmv computes y = A x, with a goroutine for each block of rows.
func spmv(offsets, columns []int32, values, x, y []float32, block int) {
	var blocks sync.WaitGroup
	for first := 0; first < len(y); first += block {
		blocks.Go(func() {
			for row := first; row < min(first+block, len(y)); row++ {
				var sum float32
				for k := offsets[row]; k < offsets[row+1]; k++ {
					sum += values[k] * x[columns[k]]
				}
				y[row] = sum
			}
		})
	}
	blocks.Wait()
}

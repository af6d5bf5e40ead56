// Workload is the profile command, with a workload that launches through
// gorgonia.org/cu. See docs/go.md.
package main

import (
	"example.com/gorgonia/scale"
	"github.com/sparsetrace/sparsetrace/cmd/profile/cli"
	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/workloads/bind"
)

func main() {
	x, y := bind.Values, bind.Output(bind.Entries)
	cli.Main(bind.Func("scale", setUp, x, y, bind.Axis("block", 128, 256)).OnGPU().Check(double, x, y))
}

func setUp(x, y []float32, block int) (*harness.Operation, error) {
	if len(x) == 0 {
		return nil, harness.Skipf("the matrix has no entries")
	}
	v, err := scale.New(len(x))
	if err != nil {
		return nil, err
	}
	return &harness.Operation{
		Run:   func() error { return v.Double(block) },
		Reset: func() error { return v.Set(x) },
		Check: func() error { return v.Get(y) },
		Close: v.Free,
	}, v.Set(x)
}

func double(x, y []float32) {
	for i := range x {
		y[i] = 2 * x[i]
	}
}

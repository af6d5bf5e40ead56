package main

import (
	"os"
	"time"

	"github.com/sparsetrace/sparsetrace/cmd/profile/cli"
	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/workloads/bind"
)

// pause is set by the linker.
var pause = "1ms"

func main() {
	duration, _ := time.ParseDuration(pause)
	sleeps := bind.Func("sleeps", time.Sleep, bind.Const(duration))
	own := []harness.Definition{
		bind.Func("panics", func(x []int) int { return x[5] }, bind.Vector(bind.Const(5))),
		bind.Func("wrong", func() int { return 1 }).Check(func() int { return 2 }),
		bind.Func("doubles", func([]float64) {}, bind.Values),
		sleeps,
	}
	if os.Getenv("TWICE") != "" {
		own = append(own, sleeps)
	}
	cli.Main(own...)
}

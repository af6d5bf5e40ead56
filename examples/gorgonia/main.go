// Gorgonia launches through gorgonia.org/cu, and traces itself to the folder run1.
// Only the lines that name package trace were added for that. See docs/go.md.
package main

import (
	"errors"
	"fmt"
	"log"
	"runtime"
	"slices"

	"gorgonia.org/cu"

	"example.com/gorgonia/scale"
	"github.com/sparsetrace/sparsetrace/harness/trace"
)

func main() {
	t, err := trace.Start("run1")
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(run(), t.Close()); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	runtime.LockOSThread()
	device, err := cu.GetDevice(0)
	if err != nil {
		return err
	}
	context, err := device.RetainPrimaryCtx()
	if err != nil {
		return err
	}
	if err := cu.SetCurrentContext(context); err != nil {
		return err
	}
	x := slices.Repeat([]float32{1}, 1<<20)
	v, err := scale.New(len(x))
	if err != nil {
		return err
	}
	defer v.Free()
	if err := v.Set(x); err != nil {
		return err
	}
	for range 10 {
		span := trace.Begin("step")
		err := v.Double(256)
		span.End()
		if err != nil {
			return err
		}
	}
	if err := v.Get(x); err != nil {
		return err
	}
	fmt.Println("the last element is", x[len(x)-1])
	return nil
}

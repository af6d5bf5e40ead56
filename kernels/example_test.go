package kernels_test

import (
	"errors"
	"fmt"
	"log"
	"math"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/cpu"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// example returns this matrix:
//
//	1 0 2 0
//	0 0 3 0
//	4 5 0 6
func example() tensor.Sparse {
	return tensor.Sparse{
		Format:  tensor.CSR,
		Shape:   []int{3, 4},
		Offsets: tensor.Of([]int32{0, 2, 3, 6}),
		Coords:  []tensor.Tensor{tensor.Of([]int32{0, 2, 2, 0, 1, 3})},
		Values:  tensor.Of([]float64{1, 2, 3, 4, 5, 6}),
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

// show prints v and frees it.
func show(v kernels.Value) {
	defer v.Free()
	cells := must(v.ToDense())
	defer cells.Free()
	fmt.Printf("%T %v, %d stored\n", v, must(cells.Host()).Nested(), v.Stored())
}

func Example() {
	dev := cpu.New(0) // or cuda.Open(0)
	defer dev.Close()
	a := must(dev.Matrix(example()))

	// A[::2, [3,0]]
	show(must(a.Get(kernels.All.By(2), []int{3, 0})))
	// Output: *kernels.Matrix [[0 1] [6 4]], 3 stored
}

func ExampleMatrix_Get() {
	dev := cpu.New(0)
	defer dev.Close()
	a := must(dev.Matrix(example()))

	show(must(a.Get([]int{0, 2}, []int{0, 3})))       // two flat arrays pair up
	show(must(a.Get([][]int{{0}, {2}}, []int{0, 3}))) // a column of rows crosses
	show(must(a.Get(-1)))                             // an integer drops its axis
	show(must(a.Get([]bool{false, true, false})))

	_, err := a.Get([]int{3})
	fmt.Println(errors.Is(err, kernels.ErrIndex), err)
	// Output:
	// *kernels.Dense [1 6], 2 stored
	// *kernels.Matrix [[1 0] [4 6]], 3 stored
	// *kernels.COO [4 5 0 6], 3 stored
	// *kernels.Matrix [[0 0 3 0]], 1 stored
	// true index 3 is out of range for axis 0 of size 3
}

func ExampleMatrix_Set() {
	dev := cpu.New(0)
	defer dev.Close()
	a := must(dev.Matrix(example()))

	// A[[1,1], [1,1]] = [7,8]: the last write wins.
	if err := a.Set([]float64{7, 8}, []int{1, 1}, []int{1, 1}); err != nil {
		log.Panic(err)
	}
	// A[2, :] = A[0, :]: the entries that the value lacks stay, as zeros.
	if err := a.Set(must(a.Row(0)), 2); err != nil {
		log.Panic(err)
	}
	show(a)
	// Output: *kernels.Matrix [[1 0 2 0] [0 8 3 0] [1 0 2 0]], 8 stored
}

// An index that is used again can stay on the device.
func ExampleDevice_Dense() {
	dev := cpu.New(0)
	defer dev.Close()
	a, cols := must(dev.Matrix(example())), must(dev.Dense([]int32{3, 0}))

	for _, mode := range []kernels.IDMap{kernels.DenseMap, kernels.SparseMap} {
		dev.SetIDMap(mode)
		show(must(a.Get(kernels.All, cols)))
	}
	// Output:
	// *kernels.Matrix [[0 1] [0 0] [6 4]], 3 stored
	// *kernels.Matrix [[0 1] [0 0] [6 4]], 3 stored
}

// This array has 2^120 cells, two of which are not NaN.
func ExampleCOO_Get() {
	dev := cpu.New(0)
	defer dev.Close()
	x := must(dev.COO(tensor.Sparse{
		Shape:  []int{1 << 40, 1 << 40, 1 << 40},
		Coords: []tensor.Tensor{tensor.Of([]int{0, 5}), tensor.Of([]int{1, 5}), tensor.Of([]int{2, 5})},
		Values: tensor.Of([]float32{1, 2}),
		Fill:   tensor.Scalar(float32(math.NaN())),
	}))

	show(must(x.Get(0, kernels.Range(0, 2), kernels.Range(1, 3))))
	fmt.Println(must(x.Get(kernels.Ellipsis, []int{5, 2})).Shape())
	// Output:
	// *kernels.COO [[NaN NaN] [NaN 1]], 1 stored
	// [1099511627776 1099511627776 2]
}

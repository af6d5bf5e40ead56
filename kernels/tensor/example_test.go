package tensor_test

import (
	"fmt"
	"log"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

func ExampleFrom() {
	t, err := tensor.From([][]any{{1, 2.5}, {true, 4}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t, t.Shape(), tensor.Data[float64](t))

	_, err = tensor.From([][]int{{1, 2}, {3}})
	fmt.Println(err)
	// Output:
	// float64[[1 2.5] [1 4]] [2 2] [1 2.5 1 4]
	// ragged input: the element at [1] has shape [1], not [2]
}

func ExampleTensor_Nested() {
	t, err := tensor.Of([]int32{1, 2, 3, 4, 5, 6}).Reshape(2, 3)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%#v\n", t.Nested())
	// Output: [][]int32{[]int32{1, 2, 3}, []int32{4, 5, 6}}
}

func ExampleTensor_Convert() {
	t := tensor.Of([]int{7, 300})
	_, err := t.Convert(tensor.Uint8)
	fmt.Println(err)
	fmt.Println(t.Cast(tensor.Uint8))
	// Output:
	// uint8 cannot hold 300, the element at [1]
	// uint8[7 44]
}

func ExampleSparse_Check() {
	m := tensor.Sparse{
		Format:  tensor.CSR,
		Shape:   []int{2, 3},
		Offsets: tensor.Of([]int32{0, 2, 3}),
		Coords:  []tensor.Tensor{tensor.Of([]int32{0, 2, 1})},
		Values:  tensor.Of([]float32{1.5, 2.5, 3.5}),
	}
	fmt.Println(m.Check())

	m.Shape = []int{2, 2}
	fmt.Println(m.Check())
	// Output:
	// true <nil>
	// false entry 1: column 2 is outside an axis of length 2
}

package share

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

func create(t *testing.T) *os.File {
	file, err := Create()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

// get asks a newly opened store, as a new worker would, and reports whether it had to build.
func get(t *testing.T, file *os.File, limit int, key string, want ...tensor.Tensor) (built bool) {
	t.Helper()
	store, err := Open(file, limit)
	if err != nil {
		t.Fatal(err)
	}
	got, err := store.Get(key, func() ([]tensor.Tensor, error) { built = true; return want, nil })
	same := func(a, b tensor.Tensor) bool {
		return a.DType() == b.DType() && slices.Equal(a.Shape(), b.Shape()) && slices.Equal(a.Bytes(), b.Bytes())
	}
	if err != nil || !slices.EqualFunc(got, want, same) {
		t.Fatalf("%q: got %v, %v; want %v", key, got, err, want)
	}
	return built
}

func TestEachEntryIsBuiltOnce(t *testing.T) {
	entries := map[string][]tensor.Tensor{
		"none": nil, "absent and empty": {{}, tensor.New(tensor.Int32, 0, 3)},
		"\xfe": {tensor.Scalar(1.5)}, "\xff": {tensor.Scalar(2.5)},
	}
	for dtype := tensor.Bool; dtype <= tensor.Complex128; dtype++ {
		entries[dtype.String()] = []tensor.Tensor{tensor.Of([]int{1, 0, 3}).Cast(dtype), tensor.New(dtype, 100, 7)}
	}
	file := create(t)
	for _, first := range []bool{true, false} {
		for key, want := range entries {
			if built := get(t, file, 1<<30, key, want...); built != first {
				t.Errorf("%q: built is %v, want %v", key, built, first)
			}
		}
	}
}

func TestWhatDoesNotFitIsBuiltAgain(t *testing.T) {
	file, large := create(t), tensor.New(tensor.Uint8, 2<<20)
	if get(t, file, 1<<20, "large", large); !get(t, file, 1<<20, "large", large) {
		t.Error("the limit was passed")
	}
}

func TestAHalfWrittenEntryIsForgotten(t *testing.T) {
	file, value := create(t), tensor.Of([]int{1, 2})
	get(t, file, 1<<30, "whole", value)
	info, err := file.Stat()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := file.WriteAt(slices.Repeat([]byte{0xff}, 1<<20), info.Size()+lengthBytes); err != nil {
		t.Fatal(err)
	}
	if !get(t, file, 1<<30, "next", value) || get(t, file, 1<<30, "next", value) || get(t, file, 1<<30, "whole", value) {
		t.Error("entries were lost")
	}
}

func TestAStoreSeesWhatAnotherHasAdded(t *testing.T) {
	file, value := create(t), tensor.Of([]int{1, 2})
	early, err := Open(file, 1<<30)
	if err != nil {
		t.Fatal(err)
	}
	// Another process adds an entry while this one builds its own, and one after that.
	_, err = early.Get("mine", func() ([]tensor.Tensor, error) {
		get(t, file, 1<<30, "meanwhile", value)
		return []tensor.Tensor{value}, nil
	})
	get(t, file, 1<<30, "later", value)
	_, laterErr := early.Get("later", func() ([]tensor.Tensor, error) { return nil, errors.New("built again") })
	if err != nil || laterErr != nil || get(t, file, 1<<30, "mine", value) || get(t, file, 1<<30, "meanwhile", value) {
		t.Errorf("entries were lost: %v, %v", err, laterErr)
	}
}

func TestSparse(t *testing.T) {
	store, err := Open(create(t), 1<<30)
	if err != nil {
		t.Fatal(err)
	}
	want := tensor.Sparse{
		Format: tensor.CSC, Shape: []int{3, 1}, Offsets: tensor.Of([]int32{0, 1}),
		Coords: []tensor.Tensor{tensor.Of([]int32{2})}, Values: tensor.Of([]float32{5}),
	}
	broken := errors.New("broken")
	for i, step := range []struct{ build, want error }{{broken, broken}, {nil, nil}, {broken, nil}} {
		got, err := store.Sparse("a", func() (tensor.Sparse, error) { return want, step.build })
		if !errors.Is(err, step.want) || err == nil && fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("step %d: got %v, %v", i, got, err)
		}
	}
}

package matrixfile

import (
	"bytes"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/workloads/generate"
)

// fuzzReader checks that what is read is sound, and is the same in any chunks.
func fuzzReader(f *testing.F, extension string) {
	for _, s := range slices.Concat(soundSamples, faultySamples) {
		if filepath.Ext(s.name) == extension {
			f.Add(s.content)
		}
	}
	f.Fuzz(func(t *testing.T, content string) {
		read := func() (tensor.Sparse, error) {
			return streamReaders[extension](input{strings.NewReader(content), "a", len(content)})
		}
		m, err := read()
		if _, fault := m.Check(); err == nil && fault != nil {
			t.Fatal(fault)
		}
		withChunkSize(7, func() {
			if again, errAgain := read(); (err == nil) != (errAgain == nil) || err == nil && !reflect.DeepEqual(m, again) {
				t.Fatalf("got %v, %v, but in small chunks %v, %v", m, err, again, errAgain)
			}
		})
	})
}

func FuzzMatrixMarket(f *testing.F) { fuzzReader(f, ".mtx") }
func FuzzFROSTT(f *testing.F)       { fuzzReader(f, ".tns") }
func FuzzDLMC(f *testing.F)         { fuzzReader(f, ".smtx") }
func FuzzNPY(f *testing.F)          { fuzzReader(f, ".npy") }

func FuzzNPZ(f *testing.F) {
	var b bytes.Buffer
	must(0, writeNPZ(&b, must(generate.Spec{Kind: "uniform", Scale: 2, Degree: 2}.Generate(1, tensor.Int32))))
	f.Add(b.Bytes())
	f.Fuzz(func(t *testing.T, content []byte) {
		m, err := readNPZ(bytes.NewReader(content), int64(len(content)))
		if _, fault := m.Check(); err == nil && fault != nil {
			t.Fatal(fault)
		}
	})
}

// FuzzNPZLayouts reaches past the checksums that stop most changes to an archive.
// Each argument is an array's rank, its extents but the first, and its elements.
func FuzzNPZLayouts(f *testing.F) {
	f.Add([]byte{2, 4}, []byte{3, 1, 2, 5, 6}, []byte{1, 0, 1, 1}, []byte{1, 1}, []byte{1, 0})
	f.Add([]byte{2, 2, 2}, []byte{1, 5}, []byte{1, 0, 1, 1}, []byte{1, 3}, []byte{1, 1})
	f.Add([]byte{2, 2}, []byte{2, 2, 5, 6}, []byte{1, 255}, []byte{}, []byte{})
	array := func(b []byte) tensor.Tensor {
		if len(b) == 0 || b[0]%4 == 0 || len(b) < int(b[0]%4) {
			return tensor.Scalar(0)
		}
		inner, elements := tensor.Data[int](tensor.Of(b[1:b[0]%4]).Cast(tensor.Int64)), b[b[0]%4:]
		size, _ := tensor.Count(inner)
		n := len(elements) / max(size, 1)
		return must(tensor.Of(elements[:n*size]).Cast(tensor.Int8).Reshape(append([]int{n}, inner...)...))
	}
	f.Fuzz(func(t *testing.T, extents, data, a, b, c []byte) {
		if len(extents) == 0 || len(extents) > tensor.MaxRank {
			return
		}
		shape, indexes := tensor.Data[int](tensor.Of(extents).Cast(tensor.Int64)), []tensor.Tensor{array(a), array(b), array(c)}
		for _, name := range []string{"bsr", "dia", "gcxs"} {
			m, err := npzLayouts[name].build(shape, array(data), indexes)
			if _, fault := m.Check(); err == nil && fault != nil {
				t.Fatal(name, fault)
			}
		}
	})
}

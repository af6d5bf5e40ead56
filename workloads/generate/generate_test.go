package generate

import (
	"fmt"
	"hash/crc32"
	"math"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

func generate(t testing.TB, text string, seed uint64, dtype tensor.DType) tensor.Sparse {
	t.Helper()
	spec, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	m, err := spec.Generate(seed, dtype)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func rowLengths(m tensor.Sparse) []int {
	offsets := tensor.Data[int32](m.Offsets)
	lengths := make([]int, m.Shape[0])
	for row := range lengths {
		lengths[row] = int(offsets[row+1] - offsets[row])
	}
	return lengths
}

func TestCanonicalWithAnyThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, kind := range Kinds() {
		for _, size := range []string{"1x1", "1x7", "3x100", "7x1", "13x9"} {
			text := kind + ":" + size
			runtime.GOMAXPROCS(1)
			m := generate(t, text, 1, tensor.Float32)
			if canonical, err := m.Check(); !canonical || err != nil || m.Stored() == 0 {
				t.Errorf("%s: canonical %v, %d entries, error %v", text, canonical, m.Stored(), err)
			}
			runtime.GOMAXPROCS(5)
			if !reflect.DeepEqual(m, generate(t, text, 1, tensor.Float32)) {
				t.Errorf("%s depends on the number of threads", text)
			}
		}
		if reflect.DeepEqual(generate(t, kind+":8x4", 1, tensor.Int32), generate(t, kind+":8x4", 2, tensor.Int32)) {
			t.Errorf("%s ignores its seed", kind)
		}
	}
}

// Stored baselines name matrices by spec, so a spec must keep its meaning.
func TestMatricesNeverChange(t *testing.T) {
	want := map[string]uint32{
		"banded": 0x700ca1f5, "hollow": 0x6f6acb14, "hub": 0xed8ba04d, "rmat": 0xf925eaea, "uniform": 0xb0813bcb,
	}
	for _, kind := range Kinds() {
		m := generate(t, kind+":10x8", 1, tensor.Float32)
		if got := crc32.ChecksumIEEE(slices.Concat(m.Offsets.Bytes(), m.Coords[0].Bytes(), m.Values.Bytes())); got != want[kind] {
			t.Errorf("%q: %#x, want %#x", kind, got, want[kind])
		}
	}
}

func TestValues(t *testing.T) {
	source := NewSource(3)
	for dtype := tensor.Bool; dtype <= tensor.Complex128; dtype++ {
		values := source.Values(dtype, 70000)
		if values.DType() != dtype || slices.Contains(tensor.Data[bool](values.Cast(tensor.Bool)), false) {
			t.Errorf("%v: got %v, or a zero", dtype, values.DType())
		}
	}
	for i, v := range tensor.Data[float64](source.Values(tensor.Float64, 70000)) {
		if want := 1024 + float64(source.At(i)%(1<<23))/(1<<13); v != want {
			t.Fatalf("value %d is %v, want %v", i, v, want)
		}
	}
}

func TestShapesOfRows(t *testing.T) {
	if m := generate(t, "uniform:14x8", 1, tensor.Bool); slices.Max(rowLengths(m)) != 8 || m.Stored() < 8<<14-100 {
		t.Errorf("uniform has %d entries", m.Stored())
	}
	band := generate(t, "banded:2x3", 1, tensor.Bool)
	if got := fmt.Sprint(band.Offsets, band.Coords); got != "int32[0 2 5 8 10] [int32[0 1 0 1 2 1 2 3 2 3]]" {
		t.Errorf("banded is %s", got)
	}
	m := generate(t, "hub:12x5", 1, tensor.Bool)
	if share := float64(slices.Max(rowLengths(m))) / float64(m.Stored()); math.Abs(share-0.5) > 0.001 {
		t.Errorf("the hub holds %.4f of the entries", share)
	}
	lengths := rowLengths(generate(t, "hollow:14x4", 1, tensor.Bool))
	if filled := slices.DeleteFunc(lengths, func(n int) bool { return n == 0 }); len(filled) != 164 || slices.Max(filled) > 400 {
		t.Errorf("hollow has %d rows with entries, the longest of %d", len(filled), slices.Max(filled))
	}
}

// TestRMAT compares with edges drawn one by one, by the number of entries whose
// row and column have so many bits set before the ids are permuted.
func TestRMAT(t *testing.T) {
	const scale, degree = 13, 32
	type class struct{ row, column, both int }
	classOf := func(row, column uint32) class {
		return class{bits.OnesCount32(row), bits.OnesCount32(column), bits.OnesCount32(row & column)}
	}
	want, seen := map[class]float64{}, map[[2]uint32]bool{}
	random := rand.New(rand.NewPCG(1, 2))
	for range degree << scale {
		var row, column uint32
		for range scale {
			quarter, _ := slices.BinarySearch([]float64{0.57, 0.76, 0.95}, random.Float64())
			row, column = row<<1|uint32(quarter/2), column<<1|uint32(quarter%2)
		}
		if !seen[[2]uint32{row, column}] {
			seen[[2]uint32{row, column}] = true
			want[classOf(row, column)]++
		}
	}

	ids, origins := newPermutation(scale, NewSource(1).Named("rmat").Named("ids")), map[int]uint32{}
	for origin := range uint32(1 << scale) {
		origins[int(ids.of(origin))] = origin
	}
	if len(origins) != 1<<scale {
		t.Fatalf("the permutation reaches %d ids", len(origins))
	}
	m := generate(t, fmt.Sprintf("rmat:%dx%d", scale, degree), 1, tensor.Bool)
	got, columns := map[class]float64{}, tensor.Data[int32](m.Coords[0])
	for row, n := range rowLengths(m) {
		for _, column := range columns[:n] {
			got[classOf(origins[row], origins[int(column)])]++
		}
		columns = columns[n:]
	}
	for c := range want {
		if math.Abs(got[c]-want[c]) > 5*math.Sqrt(got[c]+want[c]) {
			t.Errorf("%+v: %v entries, want about %v", c, got[c], want[c])
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"uniform:20":                       "write KIND:SxK",
		"rmat:-1x4":                        "write KIND:SxK",
		"unifrom:4x4":                      "choose from banded, hollow, hub, rmat, uniform",
		"uniform:1000000x4":                "S must be from 1 to 30",
		"uniform:4x0":                      "K must be from 1",
		"uniform:4x9999999999999999999999": "K must be from 1",
		"hub:28x16":                        "fewer than 2^31",
		"uniform:30x1000000":               "of memory",
	} {
		spec, err := Parse(text)
		if err == nil {
			_, err = spec.Generate(1, tensor.Float32)
		}
		if err == nil || !strings.Contains(err.Error(), want) || !IsSpec(text) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	for _, name := range []string{"uniform", "a.mtx", "runs:old/a.mtx", "./rmat:4x4"} {
		if IsSpec(name) {
			t.Errorf("%s is taken for a generator", name)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("RMAT:4x03")
	f.Add("hub:2x2")
	f.Fuzz(func(t *testing.T, text string) {
		spec, err := Parse(text)
		if err != nil || spec.draws() > 1<<12 {
			return
		}
		if canonical, err := generate(t, spec.String(), 1, tensor.Int32).Check(); !canonical {
			t.Errorf("%v is not canonical: %v", spec, err)
		}
	})
}

func BenchmarkGenerate(b *testing.B) {
	for _, size := range []string{"16x16", "18x16", "22x16"} {
		for _, kind := range Kinds() {
			b.Run(kind+":"+size, func(b *testing.B) {
				for b.Loop() {
					generate(b, kind+":"+size, 1, tensor.Float32)
				}
			})
		}
	}
}

package capture

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/expr"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/kernels/testneed"
)

// version1 has every field of version 1. It is what testdata/v1.capture holds, and neither may change.
func version1() *params.Capture {
	return &params.Capture{
		Workload: "spmv", Input: layout.Input{Name: "a.mtx", Shape: "2x3", Entries: 1, Rows: 2, LongestRow: 3, Hash: "abc"},
		DType: tensor.Float64, Mode: "sparse", Seed: 4, Processor: "P", Entries: 5, Bytes: 6 << 30,
		Status: "wrong", Digest: "d", Answer: "a",
		Builtin: &params.Builtin{
			Action: params.Set, To: tensor.CSC,
			Input: tensor.Sparse{
				Format: tensor.CSR, Shape: []int{2, 3}, Offsets: tensor.Of([]int32{0, 0, 1}), Coords: []tensor.Tensor{tensor.Of([]int32{2})},
				Values: tensor.Of([]float64{0.5}), Fill: tensor.Scalar(1 + 2i),
			},
			Expr: expr.Expr{
				Index: []any{0, kernels.Range(1, 9).By(2), kernels.Ellipsis, kernels.NewAxis, tensor.New(tensor.Bool, 0, 2)},
				Value: tensor.Sparse{Shape: []int{7}},
			},
		},
		Kernels: &params.Kernels{
			Programs: []params.Program{
				{Language: params.CUDA, Files: []params.File{{Name: "k.cu", Text: "__global__ void k() {}\n"}}, Options: []string{"-DN=4"}},
				{Language: params.Cubin, Files: []params.File{{Name: "k.cubin", Image: []byte{0x7f, 'E'}}}},
			},
			Buffers: []params.Buffer{{
				Name: "y", Role: params.InOut, DType: tensor.Float32, Length: 2, Data: tensor.Of([]float32{1, 2}), Fill: tensor.Scalar(int8(-3)),
				Want: tensor.Of([]float32{3}), Bound: tensor.Of([]float64{0.25}), Got: tensor.Of([]float32{4, 5}),
			}},
			Launches: []params.Launch{{
				Program: 1, Kernel: "k", Grid: params.Dim3{X: 2, Y: 3, Z: 4}, Block: params.Dim3{X: 5, Y: 6, Z: 7}, SharedBytes: 8,
				Arguments: []params.Argument{{Data: make([]byte, 16), Pointers: []params.Pointer{{At: 8, Buffer: "y"}}, Text: "y"}},
			}},
			Settings: []params.Setting{{Name: "block", Value: "128"}}, Entries: 9, Bytes: 10,
		},
	}
}

func written(t testing.TB, c *params.Capture) (path string, data []byte) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "case.capture")
	if err := Write(path, c); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return path, data
}

func TestNewAndStoredCapturesOpenWhole(t *testing.T) {
	fresh, _ := written(t, version1())
	for _, path := range []string{fresh, "testdata/v1.capture"} {
		f, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(f.Capture, version1()) {
			t.Errorf("%s holds %+v %+v %+v", path, f.Capture, f.Builtin, f.Kernels)
		}
		if err := f.Close(); err != nil {
			t.Error(err)
		}
	}
}

func TestWriteReplacesNothingAndLeavesNoPart(t *testing.T) {
	path, before := written(t, version1())
	err := Write(path, new(params.Capture))
	if after, _ := os.ReadFile(path); !errors.Is(err, fs.ErrExist) || !bytes.Equal(before, after) {
		t.Errorf("writing over a capture gave %v", err)
	}

	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_FSIZE, &limit); err != nil {
		t.Fatal(err)
	}
	if err := unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: uint64(len(before) / 2), Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	err = Write(path+"2", version1())
	if err := unix.Setrlimit(unix.RLIMIT_FSIZE, &limit); err != nil {
		t.Fatal(err)
	}
	if _, statErr := os.Stat(path + "2"); !errors.Is(err, unix.EFBIG) || statErr == nil {
		t.Errorf("with no room, Write gave %v and Stat gave %v", err, statErr)
	}
}

func verifyBytes(data []byte) (header, error) { return verify(bytes.NewReader(data), int64(len(data))) }

func TestDamageAnywhereIsRefused(t *testing.T) {
	_, data := written(t, version1())
	for at := range data {
		_, cutErr := verifyBytes(data[:at])
		data[at] ^= 1 << (at % 8)
		_, flipErr := verifyBytes(data)
		data[at] ^= 1 << (at % 8)
		for _, err := range []error{cutErr, flipErr} {
			if err == nil || !strings.Contains(err.Error(), "damaged") {
				t.Fatalf("at byte %d, a cut gave %v and a flipped bit gave %v", at, cutErr, flipErr)
			}
		}
	}
	if _, err := verifyBytes(append(data, 0)); err == nil {
		t.Error("a byte too many was accepted")
	}
}

func TestOpenSaysWhatIsAmiss(t *testing.T) {
	_, data := written(t, version1())
	valid, _ := verifyBytes(data)
	with := func(change func(*header)) []byte {
		h := valid
		change(&h)
		return slices.Concat(h.bytes(), data[headerSize:])
	}
	path := filepath.Join(t.TempDir(), "file")
	for want, contents := range map[string][]byte{
		"version 2, needs a later release": with(func(h *header) { h.Version = 2 }),
		"was written with 1125899906842":   with(func(h *header) { h.Size = 1 << 50 }),
		"header is malformed":              with(func(h *header) { h.ParametersEnd = 1 << 31 }),
		"leads outside the parameters":     with(func(h *header) { h.Root = 1 << 31 }),
		"no array can start at byte 4096":  with(func(h *header) { h.ParametersEnd = 5000 }),
		"not a capture":                    []byte("%%MatrixMarket matrix coordinate real general\n"),
	} {
		if err := os.WriteFile(path, contents, 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := unix.Mkfifo(path+"pipe", 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(path + "pipe"); err == nil || !strings.Contains(err.Error(), "regular file") {
		t.Errorf("a pipe gave %v", err)
	}
}

// The large array is address space that nothing touches.
func TestOffsetsBeyond32Bits(t *testing.T) {
	const large = 5<<30 + 1
	file, err := unix.Mmap(-1, 0, large+1<<20, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		t.Skip("no room to map:", err)
	}
	defer unix.Munmap(file) //nolint:errcheck // nothing follows
	big, _ := tensor.View(tensor.Uint8, file, large)
	parameters, rest, err := encode(&params.Capture{Kernels: &params.Kernels{Buffers: []params.Buffer{{Data: big, Want: tensor.Of([]int64{7})}}}})
	if err != nil {
		t.Fatal(err)
	}
	offset := headerSize + len(parameters) + len(rest[0]) + len(rest[1]) + len(rest[2])
	if want := params.Alignment + 5<<30 + params.Alignment; offset != want {
		t.Fatalf("the second array is written at %d, want %d", offset, want)
	}
	if err := unix.Mprotect(file[:params.Alignment], unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	c, err := decode(file, copy(file, parameters))
	if err != nil {
		t.Fatal(err)
	}
	if b := c.Kernels.Buffers[0]; b.Data.Len() != large || &b.Want.Bytes()[0] != &file[offset] {
		t.Errorf("read %d elements, and the second array at %p, not %p", b.Data.Len(), b.Want.Bytes(), &file[offset])
	}
}

// FuzzDecode goes past the checksums, which would stop nearly every input.
func FuzzDecode(f *testing.F) {
	_, data := written(f, version1())
	h, _ := verifyBytes(data)
	f.Add(data[:h.ParametersEnd])
	f.Fuzz(func(t *testing.T, start []byte) {
		_, _ = verifyBytes(start)
		file := append(slices.Clone(start), data[min(len(start), len(data)):]...)
		c, err := decode(file, len(start))
		if err != nil || c.Builtin == nil {
			return
		}
		Digest(c.Builtin.Input) // reads every array of it
		for _, field := range c.Builtin.Fields() {
			if field.Text == nil && field.Number == nil {
				t.Errorf("%s has no value", field.Name)
			}
		}
	})
}

func flatc(t *testing.T, args ...string) (dir string) {
	t.Helper()
	_, err := exec.LookPath("flatc")
	testneed.Missing(t, "flatc", err)
	dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "capture.fbs"), []byte(params.Schema), 0o666); err != nil {
		t.Fatal(err)
	}
	command := exec.Command("flatc", args...)
	command.Dir = dir
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("flatc: %v\n%s", err, out)
	}
	return dir
}

func TestTheSchemaConformsToVersion1(t *testing.T) {
	released, _ := filepath.Abs("testdata/v1.fbs")
	flatc(t, "--conform", released, "capture.fbs")
}

func TestFlatcDecodesACapture(t *testing.T) {
	path, data := written(t, version1())
	text, err := os.ReadFile(filepath.Join(flatc(t, "--json", "--strict-json", "capture.fbs", "--", path), "case.json"))
	var compact bytes.Buffer
	if err != nil || json.Compact(&compact, text) != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	for _, want := range []string{
		`"workload":"spmv","input":{"name":"a.mtx","shape":"2x3","entries":1,"rows":2,"longest_row":3,"hash":"abc"}`,
		`"dtype":"float64"`, `"bytes":6442450944`, `"action":"set"`, `"to":"csc"`,
		`"index":[{"integer":0},{"slice":{"start":1,"stop":9,"step":2}},{"marker":"ellipsis"},{"marker":"newaxis"},{"dense":{"dtype":"bool","shape":[0,2]`,
		`"values":{"dtype":"float64","shape":[1],"offset":12288},"fill":{"dtype":"complex128","real":1.0,"imaginary":2.0}`,
		`"files":[{"name":"k.cu","text":"__global__ void k() {}\n"}],"options":["-DN=4"]`, `"image":[127,69]`,
		`"grid":{"x":2,"y":3,"z":4},"block":{"x":5,"y":6,"z":7},"shared_bytes":8`,
	} {
		if !strings.Contains(compact.String(), want) {
			t.Errorf("no %s in\n%s", want, &compact)
		}
	}
	var value float64
	if _, err := binary.Decode(data[12288:], binary.LittleEndian, &value); err != nil || value != 0.5 {
		t.Errorf("the value at the offset that flatc gives is %v", value)
	}
}

func TestParametersBuiltByFlatcDecode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "made.json")
	const text = `{workload: "w", dtype: int64, kernels: {launches: [{kernel: "k", grid: {y: -2}}, {program: 3}]}}`
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(filepath.Join(flatc(t, "--binary", "capture.fbs", path), "made.bin"))
	want := &params.Capture{Workload: "w", DType: tensor.Int64, Kernels: &params.Kernels{Launches: []params.Launch{{Kernel: "k", Grid: params.Dim3{Y: -2}}, {Program: 3}}}}
	if got, err := params.Decode(data, nil); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

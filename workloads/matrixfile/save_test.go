package matrixfile

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/kernels/testneed"
	"github.com/sparsetrace/sparsetrace/workloads/generate"
)

func TestRoundTrip(t *testing.T) {
	t.Chdir(t.TempDir())
	for i, dtype := range tensor.KernelTypes() {
		m := must(generate.Spec{Kind: "rmat", Scale: 12, Degree: 12}.Generate(1, dtype))
		if i%2 == 1 {
			m.Format = tensor.CSC
		}
		must(0, Save(t.Context(), "a.npz", m))
		if got := must(Load("a.npz")); !reflect.DeepEqual(got, m) {
			t.Errorf("%v changed in .npz", dtype)
		}
		must(0, Save(t.Context(), "a.mtx", m))
		if !maps.Equal(cellsOf(must(Load("a.mtx"))), cellsOf(m)) {
			t.Errorf("%v changed in .mtx", dtype)
		}
	}
}

func TestFailedSaveKeepsTheOldFile(t *testing.T) {
	t.Chdir(t.TempDir())
	filled := tensor.Sparse{Shape: []int{3}, Coords: []tensor.Tensor{tensor.Of([]int{2, 0})}, Values: tensor.Of([]int{1, 2}), Fill: tensor.Scalar(9)}
	names := []string{"a.mtx", "a.npy", "a.npz", "a.txt"}
	for _, name := range names {
		writeFile(t, name, "old")
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for want, err := range map[string]error{
		"save a.npy: context canceled":                          SaveDense(ended, "a.npy", tensor.Scalar(1)),
		"save a.mtx: a .mtx file has no place for a fill value": Save(t.Context(), "a.mtx", filled),
		"save a.npy: a .npy file holds a dense array":           Save(t.Context(), "a.npy", filled),
		"save a.npz: pydata/sparse would misread":               Save(t.Context(), "a.npz", filled),
		"save a.txt: the name must end in":                      Save(t.Context(), "a.txt", filled),
		"save no/a.npz: no such file or directory":              Save(t.Context(), "no/a.npz", filled),
		"save a.mtx: a .mtx file holds at most 2 axes":          SaveDense(t.Context(), "a.mtx", tensor.New(tensor.Bool, 1, 1, 1)),
		"save a.npz: a scalar has no sparse form":               SaveDense(t.Context(), "a.npz", tensor.Scalar(1)),
		"save a.npy: disk full": save(t.Context(), "a.npy", func(w io.Writer) error {
			must(w.Write(make([]byte, 3<<20)))
			return errors.New("disk full")
		}),
	} {
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if left := must(os.ReadDir(".")); len(left) != len(names) {
		t.Errorf("the folder holds %v", left)
	}
	for _, name := range names {
		if string(must(os.ReadFile(name))) != "old" {
			t.Errorf("%s changed", name)
		}
	}
}

func TestEmptyArrayIsSavedAsCoordinates(t *testing.T) {
	t.Chdir(t.TempDir())
	must(0, SaveDense(t.Context(), "a.mtx", tensor.New(tensor.Float64, 0, 3)))
	if got := string(must(os.ReadFile("a.mtx"))); got != realGeneral+"0 3 0\n" {
		t.Errorf("the file holds %q", got)
	}
}

func TestSaveKeepsLinksAndPermissions(t *testing.T) {
	t.Chdir(t.TempDir())
	must(0, os.Symlink(writeFile(t, "a.npy", "old"), "link.npy"))
	must(0, SaveDense(t.Context(), "link.npy", tensor.Scalar(7)))
	if got, mode := must(LoadDense("a.npy")), must(os.Stat("a.npy")).Mode(); got.String() != "int64(7)" || mode != 0o600 {
		t.Errorf("the target holds %v with mode %v", got, mode)
	}
}

// TestAgainstPython has SciPy, NumPy and, where it is installed, pydata/sparse
// write files. It saves each in every format, and has them compare the copies.
func TestAgainstPython(t *testing.T) {
	python, folder := cmp.Or(os.Getenv("SPARSETRACE_PYTHON"), "python3"), t.TempDir()
	testneed.Missing(t, "scipy", exec.CommandContext(t.Context(), python, "-c", "import scipy.sparse").Run())
	run := func(step string) {
		out, err := exec.CommandContext(t.Context(), python, "testdata/crosscheck.py", step, folder).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", step, err, out)
		}
		t.Logf("%s", out)
	}
	run("write")
	for _, file := range must(List(filepath.Join(folder, "theirs"))) {
		copied := filepath.Join(folder, "ours", filepath.Base(file))
		var errs []error
		if filepath.Ext(file) == ".npy" {
			dense := must(LoadDense(file))
			errs = append(errs, SaveDense(t.Context(), copied+".npy", dense))
			if len(dense.Shape()) == 2 {
				errs = append(errs, SaveDense(t.Context(), copied+".mtx", dense), SaveDense(t.Context(), copied+".npz", dense))
			}
		} else {
			m := must(Load(file))
			errs = append(errs, Save(t.Context(), copied+".npz", m))
			if len(m.Shape) == 2 && !m.HasFill() {
				errs = append(errs, Save(t.Context(), copied+".mtx", m))
			}
		}
		if err := errors.Join(errs...); err != nil {
			t.Error(err)
		}
	}
	run("compare")
}

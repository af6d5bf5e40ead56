package workloads

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/workloads/matrixfile"
)

const banner = "%%MatrixMarket matrix coordinate real general\n"

func writeFiles(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestSpecs(t *testing.T) {
	const matrix = banner + "2 3 3\n2 1 1\n1 3 2\n2 1 4\n"
	writeFiles(t, map[string]string{"d/a.mtx": matrix, "d/b.mtx": matrix, "odd+csc": matrix, "uniform:4x4": matrix})
	if specs, err := Expand("d+csc"); err != nil || !slices.Equal(specs, []string{"d/a.mtx+csc", "d/b.mtx+csc"}) {
		t.Errorf("the folder gives %q, %v", specs, err)
	}
	want := tensor.Sparse{Shape: []int{2, 3}, Coords: []tensor.Tensor{tensor.Of([]int{0, 1}), tensor.Of([]int{2, 0})}, Values: tensor.Of([]float64{2, 5})}
	for spec, layout := range map[string]string{
		"d/a.mtx": "csr int32", "d/a.mtx+csc": "csc int32", "d/a.mtx+int64+csc": "csc int64", "odd+csc": "csr int32", "uniform:4x4+int64": "csr int64",
		"odd+csc+csc": "csc int32", "odd+csc+int64": "csr int64",
	} {
		a := mustLoad(t, spec)
		if got, err := a.Format.String()+" "+a.Coords[0].DType().String(), plain.Diff(a, want); got != layout || err != nil {
			t.Errorf("%s: got %s, %v; want %s", spec, got, err, layout)
		}
	}
}

func TestWhatAnInputCannotServeIsSkippedWithTheReason(t *testing.T) {
	writeFiles(t, map[string]string{
		"empty.mtx": banner + "3 3 0\n",
		"none.mtx":  banner + "0 3 0\n",
		"wide.mtx":  banner + "2 1000000000000 1\n1 5 1\n",
		"tall.mtx":  banner + "1000000000000 1000000000000 1\n1 5 1\n",
		"t.tns":     "2 3 9 1\n1 1 1 7\n2 3 9 1\n",
	})
	for spec, want := range map[string]struct {
		skipped int
		reason  string
	}{
		"empty.mtx": {4, "needs a stored entry"}, "none.mtx": {19, "no cells"}, "wide.mtx": {4, "entries"},
		"tall.mtx": {15, "cannot be compressed"}, "t.tns": {15, "rank 3"},
	} {
		env, skipped := newEnv(t, mustLoad(t, spec)), 0
		for _, k := range allKernels() {
			if _, err := exercise(k.Workload(), env); errors.Is(err, harness.ErrSkipped) && strings.Contains(err.Error(), want.reason) {
				skipped++
			} else if err != nil {
				t.Errorf("%s on %s: %v", k.Name, spec, err)
			}
		}
		if skipped != want.skipped {
			t.Errorf("%s: %d workloads were skipped, want %d", spec, skipped, want.skipped)
		}
	}
}

func TestSampleFiles(t *testing.T) {
	specs, err := matrixfile.List("../../shared/data/matrices")
	if err != nil {
		t.Skip("needs the sample matrices")
	}
	for _, spec := range specs {
		a := mustLoad(t, spec)
		if canonical, err := a.Check(); !canonical {
			t.Errorf("%s is not canonical: %v", spec, err)
		}
		env := newEnv(t, a)
		for _, k := range allKernels() {
			if _, err := exercise(k.Workload(), env); err != nil && !errors.Is(err, harness.ErrSkipped) {
				t.Errorf("%s on %s: %v", k.Name, spec, err)
			}
		}
	}
}

func TestExpressions(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := matrixfile.SaveDense(t.Context(), "ids.npy", tensor.Of([]int{3, 3, 9})); err != nil {
		t.Fatal(err)
	}
	a := mustLoad(t, "banded:4x1")
	if err := matrixfile.Save(t.Context(), "a.npz", a); err != nil {
		t.Fatal(err)
	}
	if err := matrixfile.Save(t.Context(), "row.npz", tensor.Sparse{Shape: []int{1, 16}, Coords: []tensor.Tensor{tensor.Of([]int{0, 0}), tensor.Of([]int{2, 5})}, Values: tensor.Of([]float32{1, 2})}); err != nil {
		t.Fatal(err)
	}
	env := newEnv(t, a)
	for source, entries := range map[string]int{
		"A": 16, "A[3, 3]": 1, "A[:, @ids.npy]": 3, "A[::2, None]": 8,
		"A[0, @ids.npy] = 2": 3, "A[3, 3] = 2": 1, "A[2:4, ::2] = 0": 16, "A[::-1] = @a.npz": 16, "A[:5] = @row.npz": 10,
	} {
		w, err := Catalogue().Expr(source)
		if err != nil {
			t.Fatal(err)
		}
		if work, err := exercise(w, env); err != nil || work.Entries != entries || w.Name != source {
			t.Errorf("%s: got %+v, %v; want %d entries", source, work, err, entries)
		}
	}
	for _, source := range []string{"A[", "A[@missing.npy]"} {
		if _, err := Catalogue().Expr(source); err == nil {
			t.Errorf("%s was accepted", source)
		}
	}
}

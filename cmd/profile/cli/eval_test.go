package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/workloads/matrixfile"
)

const (
	evalOnCPU = "eval --device cpu "
	// smallMatrix is [[1 0 2 0] [0 0 0 3.5] [4 5 0 6]], with the 6 in two parts.
	smallMatrix = "%%MatrixMarket matrix coordinate real general\n3 4 7\n3 4 2\n1 1 1\n1 3 2\n2 4 3.5\n3 1 4\n3 2 5\n3 4 4\n"
)

func newEvalWorkspace(t *testing.T) workspace {
	w := newWorkspace(t)
	w.write("a.mtx", smallMatrix)
	w.write("z.mtx", "%%MatrixMarket matrix coordinate complex general\n1 2 1\n1 2 1.5 -2\n")
	w.write("t.tns", "1 1 1 7\n2 3 2 8\n")
	w.write("huge.mtx", "%%MatrixMarket matrix coordinate integer general\n1000000000000 1000000000000 1\n5 6 7\n")
	filled := tensor.Sparse{Shape: []int{3}, Coords: []tensor.Tensor{tensor.Of([]int{0, 1})}, Values: tensor.Of([]int{4, 5}), Fill: tensor.Scalar(9)}
	if err := matrixfile.Save(t.Context(), "fill.npz", filled); err != nil {
		t.Fatal(err)
	}
	if err := matrixfile.SaveDense(t.Context(), "rows.npy", tensor.Of([]int{2, 0})); err != nil {
		t.Fatal(err)
	}
	return w
}

func TestEvalPrints(t *testing.T) {
	w := newEvalWorkspace(t)
	for line, want := range map[string]string{
		"a.mtx A":                           "3x4 float64 csr, 6 stored entries\n1  0  2    0\n0  0  0  3.5\n4  5  0    6\n",
		"a.mtx A[-1,-1]":                    "6\n",
		"a.mtx A[::2,[3,0]] --idmap sparse": "2x2 float64 csr, 3 stored entries\n0  1\n6  4\n",
		"a.mtx+csc A[@rows.npy,:2]":         "2x2 float64 csc, 3 stored entries\n4  5\n1  0\n",
		"a.mtx A[1]":                        "4 float64 coo, 1 stored entry\n0  0  0  3.5\n",
		"a.mtx A[[0,2],[0,3]]":              "2 float64 dense\n1  6\n",
		"a.mtx A[0:0]":                      "0x4 float64 csr, 0 stored entries\n",
		"a.mtx A[:,0:0]":                    "3x0 float64 csr, 0 stored entries\n",
		"a.mtx A[[0,1],[2,1]]=[7,8]":        "3x4 float64 csr, 7 stored entries\n1  0  7    0\n0  8  0  3.5\n4  5  0    6\n",
		"a.mtx A[[[[0,2]]],0]":              "1x1x2 float64 dense\n[0, 0, 0]  1\n[0, 0, 1]  4\n",
		"z.mtx A[0,1]":                      "(1.5-2j)\n",
		"t.tns A":                           "2x3x2 float64 coo, 2 stored entries\n[0, 0, 0]  7\n[1, 2, 1]  8\n",
		"huge.mtx A[4:,5]":                  "999999999996 int64 coo, 1 stored entry\n[0]  7\n",
		"fill.npz A[::-1]":                  "3 int64 coo, 2 stored entries, fill 9\n9  5  4\n",
	} {
		if stdout, stderr := w.profile(exitOK, evalOnCPU+line); stdout != want || stderr != "" {
			t.Errorf("%s: printed\n%s%swant\n%s", line, stdout, stderr, want)
		}
	}
	stdout, _ := w.profile(exitOK, evalOnCPU+"banded:11x1 A")
	if w.wantAll(stdout, "2048x2048 float32 csr, 2,048 stored entries\n[0, 0]  1342.7776\n", "[19, 19]", "2,028 more"); strings.Count(stdout, "\n") != 22 {
		t.Errorf("a large result printed\n%s", stdout)
	}
}

func TestEvalSavesWhatItWouldPrint(t *testing.T) {
	w := newEvalWorkspace(t)
	cells := func(line string) string {
		stdout, _ := w.profile(exitOK, evalOnCPU+line)
		_, grid, _ := strings.Cut(stdout, "\n")
		return grid
	}
	for _, line := range []string{"a.mtx A[::-1,[3,0,0]]", "a.mtx A[0,1]=9", "a.mtx A[[[0],[2]],[[0,3],[1,3]]]", "z.mtx A"} {
		for _, file := range []string{"out.npy", "out.npz", "out.mtx"} {
			w.profile(exitOK, evalOnCPU+line+" -o "+file)
			if got, want := cells(file+" A"), cells(line); got != want {
				t.Errorf("%s: %s holds\n%swant\n%s", line, file, got, want)
			}
		}
	}
	w.profile(exitOK, evalOnCPU+"fill.npz A[::-1] -o out.npz")
	w.wantAll(cells("out.npz A"), "9  5  4")
}

func TestEvalRefusesInOneLineAndLosesNothing(t *testing.T) {
	w := newEvalWorkspace(t)
	if err := os.Symlink("a.mtx", "link.mtx"); err != nil {
		t.Fatal(err)
	}
	w.write("unsigned.mtx", "%%MatrixMarket matrix array unsigned-integer general\n1 1\n18446744073709551615\n")
	rows := w.read("rows.npy")
	for _, test := range []struct {
		status     int
		line, want string
	}{
		{exitUsage, "a.mtx A[0,0]=1 -o a.mtx", "would overwrite the input"},
		{exitUsage, "link.mtx+csc A -o ./a.mtx", "would overwrite the input"},
		{exitUsage, "a.mtx A[@rows.npy] -o rows.npy", "would overwrite the input"},
		{exitUsage, "a.mtx A[", "column"},
		{exitUsage, "a.mtx A -o out.txt", "out.txt"},
		{exitError, "none.mtx A -o out.npz", "none.mtx"},
		{exitError, "a.mtx A[3] -o out.npz", "3"},
		{exitError, "a.mtx A[@none.npy]", "none.npy"},
		{exitError, "t.tns A[0,0,0]=1", "an assignment needs a matrix"},
		{exitError, "huge.mtx A -o out.npy", "out.npy"},
		{exitError, "unsigned.mtx A", "unsigned.mtx: int64 cannot hold"},
		{exitError, "uniform:0x1 A", "uniform:0x1"},
	} {
		stdout, stderr := w.profile(test.status, evalOnCPU+test.line)
		if stdout != "" || strings.Count(stderr, "\n") != 1 || !strings.Contains(stderr, test.want) {
			t.Errorf("%s: printed %q and %q", test.line, stdout, stderr)
		}
	}
	if entries, _ := os.ReadDir("."); len(entries) != 8 || w.read("a.mtx") != smallMatrix || w.read("rows.npy") != rows {
		t.Errorf("the files have changed: %v", entries)
	}
}

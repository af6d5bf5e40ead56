package cli

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/capture"
	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/cudatest"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/workloads/matrixfile"
)

const quickReplay = "replay --rounds 1 --max-samples 2 --budget 1us "

func newCaptureWorkspace(t *testing.T) workspace {
	w := newWorkspace(t)
	t.Setenv(journalVariable, "")
	w.catalogue = builtIn
	w.write("a.mtx", "%%MatrixMarket matrix coordinate real general\n3 4 4\n1 1 0.1\n1 4 2\n3 2 -3\n3 4 4\n")
	return w
}

func (w workspace) wantFiles(want ...string) {
	w.Helper()
	if got, _ := filepath.Glob("*"); !slices.Equal(got, want) {
		w.Errorf("the folder holds %q, want %q", got, want)
	}
}

func (w workspace) remove(paths ...string) {
	w.Helper()
	for _, path := range paths {
		if err := os.Remove(path); err != nil {
			w.Fatal(err)
		}
	}
}

// rewrite saves a changed copy of a capture, with right checksums.
func (w workspace) rewrite(from, to string, change func(*params.Capture)) {
	w.Helper()
	f, err := capture.Open(from)
	if err == nil {
		defer f.Close()
		change(f.Capture)
		err = capture.Write(to, f.Capture)
	}
	if err != nil {
		w.Fatal(err)
	}
}

func (w workspace) wantSameCases(run, replay string) {
	w.Helper()
	before, after := w.rows(run), w.rows(replay)
	if len(before) != len(after) {
		w.Fatalf("the run has %d rows, and its replay %d", len(before), len(after))
	}
	for i, row := range before {
		for _, column := range []string{"workload", "matrix", "device", "dtype", "idmap", "nnz", "entries", "verified"} {
			if row[column] == "" || row[column] != after[i][column] {
				w.Errorf("%s is %q in the run, and %q in its replay", column, row[column], after[i][column])
			}
		}
	}
	// The copy rate is measured, and may differ by chance.
	if text, _ := w.profile(exitOK, "compare "+run+" "+replay); strings.Count(text, "differs") > strings.Count(text, "copy rate differs") {
		w.Errorf("compare finds that the runs are unlike:\n%s", text)
	}
}

func TestReplayNeedsOnlyTheCapture(t *testing.T) {
	w := newCaptureWorkspace(t)
	if err := matrixfile.SaveDense(t.Context(), "rows.npy", tensor.Of([]int{2, 0, 2})); err != nil {
		t.Fatal(err)
	}
	_, stderr := w.profile(exitOK, quickRun+"--rounds 1 --matrix a.mtx --dtype float32 --seed 7 --out run --capture case --expr A[@rows.npy,1:]")
	w.wantAll(stderr, "profile replay case")
	w.remove("a.mtx", "rows.npy")
	_, stderr = w.profile(exitOK, quickReplay+"case --device cpu --out again")
	w.wantAll(stderr, "the output matches")
	w.wantSameCases("run", "again")

	stdout, stderr := w.profile(exitOK, "replay --once --device cpu case")
	if w.wantAll(stderr, "the output matches"); stdout != "" {
		t.Errorf("--once printed %q", stdout)
	}
	w.wantFiles("again", "case", "run")

	w.rewrite("case", "other", func(c *params.Capture) { c.Builtin.Index[0] = tensor.Of([]int{2, 0, 0}) })
	for _, line := range []string{quickReplay + "other --out wrong", "replay --once other"} {
		_, stderr = w.profile(exitWrong, line)
		w.wantAll(stderr, "the output does not match the capture")
	}
	w.rewrite("case", "empty", func(c *params.Capture) { c.Builtin = nil })
	w.write("cut", w.read("case")[:5000])
	for file, want := range map[string]string{"empty": "holds no operation", "cut": "cut: the capture is damaged", "run": "regular file"} {
		_, stderr = w.profile(exitError, quickReplay+file)
		w.wantAll(stderr, want)
	}
}

func TestCaptureRefusals(t *testing.T) {
	w := newCaptureWorkspace(t)
	for flags, want := range map[string]string{
		"--capture c --matrix a.mtx col-gather*":                    "3 workloads (col-gather, col-gather-few, col-gather-unsorted); name one",
		"--capture c idmap/lookup":                                  "only of a workload that takes a matrix",
		"--capture c row-step":                                      "give one --matrix",
		"--capture c row-step --matrix a.mtx --matrix rmat:4x2":     "2 matrices (a.mtx, rmat:4x2)",
		"--capture c row-step --matrix a.mtx --dtype float32,int32": "give one --dtype",
		"--capture a.mtx row-step --matrix a.mtx":                   "nothing is ever overwritten",
		"--capture nowhere/c row-step --matrix a.mtx":               "cannot write to nowhere",
		"--capture folder --out folder row-step --matrix a.mtx":     "that of a folder",
	} {
		_, stderr := w.profile(exitUsage, quickRun+flags)
		w.wantAll(stderr, want)
	}
	for _, line := range []string{"replay", "replay --schema c", "replay c --once --out d", "replay c --once --idmap both", "replay c --rounds 0"} {
		w.profile(exitUsage, line)
	}
	w.wantFiles("a.mtx")

	w.write("none.mtx", "%%MatrixMarket matrix coordinate real general\n3 4 0\n")
	for out, flags := range map[string]string{"skipped": "get-scalar --matrix none.mtx", "failed": "--matrix a.mtx --expr A[9]"} {
		_, stderr := w.profile(exitError, quickRun+"--rounds 1 --capture c --out "+out+" "+flags)
		w.wantAll(stderr, "nothing was captured")
	}
	w.wantFiles("a.mtx", "failed", "none.mtx", "skipped")
}

func TestAWorkerThatDiesLeavesNoPartOfACapture(t *testing.T) {
	w := newCaptureWorkspace(t)
	w.write(".staged", "half")
	flags := CaptureFlags{Capture: "case"}
	if err := flags.finish(new(app), harness.Options{Capture: ".staged"}, nil); err == nil {
		t.Error("half a capture was accepted")
	}
	w.wantFiles("a.mtx")
}

func TestAKilledRunLeavesNoHiddenCapture(t *testing.T) {
	w := newCaptureWorkspace(t)
	flags, catalogue := CaptureFlags{Capture: "case"}, builtIn()
	o := harness.Options{Workloads: catalogue.Workloads[:1], Matrices: []string{"a.mtx"}}
	if err := flags.apply(&o, catalogue); err != nil {
		t.Fatal(err)
	} else if flags.unnamed == nil {
		t.Skip("this file system has no unnamed files")
	}
	if err := capture.Write(o.Capture, new(params.Capture)); err != nil {
		t.Fatal(err)
	}
	w.wantFiles("a.mtx")
	if err := flags.finish(&app{stderr: io.Discard}, o, nil); err != nil {
		t.Fatal(err)
	}
	w.wantFiles("a.mtx", "case")
}

func TestReplayPrintsTheSchema(t *testing.T) {
	w := newWorkspace(t)
	stdout, _ := w.profile(exitOK, "replay --schema")
	w.wantAll(stdout, "root_type Capture;")
}

func TestReplayOnTheSimulatedGPU(t *testing.T) { cudatest.Simulate(t, os.Args[0], "^TestGPUReplay") }

func TestGPUReplayOfAKernelThatFaults(t *testing.T) {
	cudatest.Need(t)
	w := newCaptureWorkspace(t)
	w.write("bench.toml", `version = 1
source = "k.cu"
arrays.y = { output = "rows" }
op.sound.launch = "fill<<<1, rows>>>(y, 0)"
op.faulty = { launch = "fill<<<1, rows>>>(y, 1099511627776)", check.y = "sound" }
op.later = { launch = "drift<<<1, rows>>>(y)", check.y = "sound" }
`)
	w.write("k.cu", `__global__ void fill(float* y, long long offset) { y[offset + threadIdx.x] = 1; }
__device__ long long stride = 1;
__global__ void drift(float* y) { y[stride * threadIdx.x] = 1; __syncthreads(); stride = 1LL << 40; }
`)
	for _, op := range []string{"faulty", "later"} {
		w.profile(exitError, "run --suite bench.toml --matrix a.mtx --device cuda --rounds 1 "+op+" --out run-"+op+" --capture "+op)
		_, stderr := w.profile(exitError, quickReplay+op)
		w.wantAll(stderr, "ILLEGAL_ADDRESS")
	}

	// As if the fault came and went, and there is nothing to compare with.
	w.rewrite("faulty", "mended", func(c *params.Capture) { c.Kernels.Launches[0].Arguments[1].Data = make([]byte, 8) })
	stdout, _ := w.profile(exitOK, quickReplay+"mended --format csv")
	if !regexp.MustCompile(`(?m)^faulty,.*,false,`).MatchString(stdout) || strings.Contains(stdout, ",true,") {
		t.Errorf("the case should be unchecked:\n%s", stdout)
	}
	_, stderr := w.profile(exitOK, "replay --once mended")
	w.wantAll(stderr, "they failed")
}

func TestGPUReplayOfASuite(t *testing.T) {
	cudatest.Need(t)
	w := newCaptureWorkspace(t)
	w.write("bench.toml", `version = 1
source = "k.cu"
check.y = "A @ x"
arrays.x = { random = "cols" }
arrays.y = { output = "rows" }
op.right.launch = "spmv<0><<<1, rows>>>(indptr, indices, data, x, y)"
op.wrong.launch = "spmv<1><<<1, rows>>>(indptr, indices, data, x, y)"
`)
	w.write("start.cuh", "#define START(row) (indptr[row] + skip)\n")
	w.write("k.cu", `#include "start.cuh"
template <int skip> __global__ void spmv(const int* indptr, const int* indices, const float* data, const float* x, float* y) {
  float sum = 0;
  for (int k = START(threadIdx.x); k < indptr[threadIdx.x + 1]; k++) sum += data[k] * x[indices[k]];
  y[threadIdx.x] = sum;
}
`)
	const run = "run --suite bench.toml --matrix a.mtx --device cuda --rounds 1 --max-samples 2 --budget 1us "
	w.profile(exitOK, run+"right --out run --capture run/right")
	w.profile(exitWrong, run+"wrong --out run2 --capture wrong")
	w.profile(exitOK, run+"wrong --out run3 --capture unchecked --check none")
	w.remove("a.mtx", "bench.toml", "k.cu", "start.cuh")

	w.profile(exitOK, quickReplay+"run/right --out again")
	w.wantSameCases("run", "again")
	w.profile(exitOK, "replay --once run/right")
	for _, line := range []string{quickReplay + "wrong", "replay --once unchecked"} {
		_, stderr := w.profile(exitWrong, line)
		w.wantAll(stderr, "the output is the captured one, and is wrong: y: element 0")
	}
	for _, line := range []string{quickReplay, "replay --once "} {
		_, stderr := w.profile(exitError, line+"run/right --device cpu")
		w.wantAll(stderr, "needs a GPU")
	}
}

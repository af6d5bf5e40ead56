package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/cudatest"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/toolkit"
	"github.com/sparsetrace/sparsetrace/kernels/testneed"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

func TestSuitesOnSimulatedGPU(t *testing.T) { cudatest.Simulate(t, os.Args[0], "^TestGPUSuite") }

// suiteWorkspace has the real catalogue, and a copy of a folder of the repository as bench.
func suiteWorkspace(t *testing.T, dir string) workspace {
	dir, err := filepath.Abs(filepath.Join("../../..", dir))
	w := newWorkspace(t)
	otf2test.Must(t, cmp.Or(err, os.CopyFS("bench", os.DirFS(dir))))
	t.Setenv(journalVariable, "")
	w.catalogue = builtIn
	return w
}

// cases returns some columns of each case of a run.
func (w workspace) cases(path string, columns ...string) (lines []string) {
	for _, row := range w.rows(path) {
		var cells []string
		for _, column := range columns {
			cells = append(cells, row[column])
		}
		if !strings.HasPrefix(row["workload"], "calibrat") {
			lines = append(lines, strings.Join(cells, " "))
		}
	}
	return lines
}

// wantWords is wantAll for text that is padded or wrapped.
func (w workspace) wantWords(text string, parts ...string) {
	w.Helper()
	w.wantAll(strings.Join(strings.Fields(text), " "), parts...)
}

func TestSuiteOfBuiltInsYieldsToTypedFlags(t *testing.T) {
	w := suiteWorkspace(t, "examples/spmv")
	w.write("bench/m.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5\n")
	w.write("bench/b.toml", "matrices = 'm.mtx'\nworkloads = 'row-step'\nexpressions = 'A[0, :]'\nsweep.dtype = 'float64'\nidmap = 'sparse'")
	for i, c := range []struct {
		flags string
		want  []string
	}{
		{"", []string{"row-step bench/m.mtx float64 sparse", "A[0, :] bench/m.mtx float64 sparse"}},
		{"row-* --dtype float32 --idmap both --matrix banded:3x1", []string{"row-step banded:3x1 float32 dense", "row-step banded:3x1 float32 sparse"}},
	} {
		w.profile(exitOK, fmt.Sprint(quickRun, "--rounds 1 --suite bench/b.toml --out run", i, " ", c.flags))
		if got := w.cases(fmt.Sprint("run", i), "workload", "matrix", "dtype", "idmap"); !slices.Equal(got, c.want) {
			t.Errorf("%s: %q, want %q", c.flags, got, c.want)
		}
	}
}

func TestSuiteWithNoGPU(t *testing.T) {
	w := suiteWorkspace(t, "examples/spmv")
	stdout, stderr := w.profile(exitError, quickRun+"--suite bench/bench.toml --matrix banded:3x1 spmv-row")
	w.wantWords(stdout+stderr, "a CUDA kernel needs a GPU", "every case was skipped")
	if stdout, _ = w.profile(exitOK, "list --suite bench/bench.toml */block=64"); strings.Count(stdout, "/block=64 ") != 3 || strings.Count(stdout, "\n") != 3 {
		t.Error(stdout)
	}
	w.profile(exitUsage, "list --suite bench/bench.toml row-step")
	w.profile(exitUsage, "run --suite bench/none.toml")
	w.profile(exitUsage, "run --suite bench/bench.toml --suite bench/bench.toml")

	_, err := toolkit.Find(toolkit.NVRTC)
	testneed.Missing(t, "nvrtc", err)
	const compile = "compile bench/bench.toml */block=64 --arch sm_80 --matrix banded:8x1 --dtype float64"
	stdout, _ = w.profile(exitOK, compile)
	w.wantWords(stdout, "spmv-warp/block=64 banded:8x1 float64 ok spmv_warp<double, int><<<128x1x1, 64x1x1>>>")
	w.write("bench/spmv.cu", "\n\nnonsense")
	stdout, stderr = w.profile(exitError, compile)
	w.wantWords(stdout+stderr, "FAILED spmv.cu:3: ", "nonsense ^", "3 cases failed")
}

func TestASuiteIsKnownByItsContents(t *testing.T) {
	w := suiteWorkspace(t, "examples/spmv")
	const run = quickRun + "--rounds 1 --matrix banded:3x1 spmv-row/block=64 --out run --resume --suite"
	w.profile(exitError, run, "bench/bench.toml")
	w.wantAll(w.read("run/results.json"), `"suite_hash": "`)

	otf2test.Must(t, os.Rename("bench", "my bench"))
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(w.read("my bench/bench.toml"))
	otf2test.Must(t, err)
	w.write("my bench/bench.toml", text)
	_, stderr := w.profile(exitError, run, "my bench/bench.toml")
	w.wantAll(stderr, "every case was skipped", "profile compile 'my bench/bench.toml'")

	w.write("my bench/spmv.cu", "// edited")
	_, stderr = w.profile(exitError, run, "my bench/bench.toml")
	w.wantAll(stderr, "workload spmv-row/block=64 has changed")
}

const quickGPU = " --device cuda --matrix rmat:7x8 --max-samples 2 --budget 1us "

func TestGPUSuiteExample(t *testing.T) {
	cudatest.Need(t)
	w := suiteWorkspace(t, "examples/spmv")
	w.profile(exitOK, "run --suite bench/bench.toml --rounds 2 --out run"+quickGPU)
	rows := slices.DeleteFunc(w.rows("run"), func(row map[string]string) bool { return !strings.HasPrefix(row["workload"], "spmv-") })
	if len(rows) != 9 || slices.ContainsFunc(rows, func(row map[string]string) bool { return row["verified"] != "true" || row["device_ns"] == "" }) {
		t.Errorf("want nine checked cases with device times: %v", rows)
	}
	regions, _ := w.profile(exitOK, "report --regions --format csv run")
	w.wantWords(regions, "spmv_merge<float, int, 128, 7>", "add_carries<float, int>")
}

func TestGPUSuiteGoesOnPastFaults(t *testing.T) {
	cudatest.Need(t)
	w := suiteWorkspace(t, "workloads/suite/testdata")
	w.write("bench/bad.cu", "\nnonsense")
	const launch = `launch = "spmv<<<1, 32>>>({int(rows), indptr, indices, data}, x, y, fault)"`
	w.write("bench/b.toml", `source = "kernels.cu"
defines.STEP = 1
check.y = "A @ x"
arrays = { x = { random = "cols" }, y = { output = "rows" } }
sweep.fault = [0, 1, 7]
op.key = { lanch = 1 }
op.syntax = { source = "bad.cu", launch = "k<<<1, 1>>>()" }
op.signature = { launch = "spmv<<<1, 1>>>()" }
op.run = { `+launch+` }
op.hang = { sweep.fault = 8, `+launch+" }")
	stdout, _ := w.profile(exitWrong, "run --suite bench/b.toml --rounds 2 --out run key syntax signature run"+quickGPU)
	w.wantWords(stdout, "bench/b.toml:6: unknown key op.key.lanch", "bad.cu:2: ", "b.toml:8: spmv: 0 arguments", "CUDA_ERROR_ILLEGAL_ADDRESS", "(1 of 128 are wrong)")
	if got := w.cases("run", "workload", "verified"); !slices.Contains(got, "run/fault=0 true") || len(got) != 6 {
		t.Errorf("%q", got)
	}
	stdout, _ = w.profile(exitError, "run --suite bench/b.toml --rounds 1 --timeout 4s --out hung hang run/fault=0"+quickGPU)
	w.wantWords(stdout+strings.Join(w.cases("hung", "workload", "verified"), " "), "no result after 4s", "run/fault=0 true")
}

func TestGPUSuiteCaseTooBigFailsAlone(t *testing.T) {
	cudatest.Need(t)
	w := suiteWorkspace(t, "examples/spmv")
	w.write("bench/k.cu", "__global__ void k(float* y) {}")
	w.write("bench/b.toml", "source = 'k.cu'\nsweep.n = [1, 1000000000000]\narrays.y = { scratch = 'n' }\nop.k.launch = 'k<<<1, 1>>>(y)'")
	stdout, _ := w.profile(exitError, "run --suite bench/b.toml --rounds 1 --out run"+quickGPU)
	w.wantWords(stdout, "its arrays take 3.6 TiB, and the GPU has")
	if got := w.cases("run", "status"); !slices.Equal(got, []string{"ok", "failed"}) {
		t.Errorf("%q", got)
	}
}

func TestGPUSuiteGatesTheKernelsOfEachSide(t *testing.T) {
	cudatest.Need(t)
	w := suiteWorkspace(t, "examples/spmv")
	for _, args := range []string{"init -q -b main", "add .", "-c user.name=test -c user.email=test@example.com commit -qm first"} {
		if out, err := exec.Command("git", strings.Fields(args)...).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	t.Chdir("bench")
	t.Setenv(asProgramVariable, "1")
	const ab = "ab main . spmv-row/block=64 --suite bench.toml --format markdown --dtype float32" + quickGPU
	stdout, _ := w.profile(exitOK, ab+"--rounds 6 --threshold 90%")
	w.wantWords(stdout, "IDENTICAL executables, suites and kernels", "--suite=bench.toml", "--dtype=float32")

	source := w.read("spmv.cu")
	w.write("spmv.cu", strings.Replace(source, "  T sum = 0;", "  for (volatile int i = 0; i < 20000; i = i + 1) {}\n  T sum = 0;", 1))
	if stdout, _ = w.profile(exitSlower, ab+"--rounds 8 --out ab"); strings.Contains(stdout, "IDENTICAL") {
		t.Error(stdout)
	}
	commit, err := exec.Command("git", "rev-parse", "main").Output()
	otf2test.Must(t, err)
	w.wantAll(w.read("ab/base/results.json"), `"git_commit": "`+strings.TrimSpace(string(commit))+`"`)
	w.wantAll(w.read("ab/head/results.json"), `"git_commit": "`+strings.TrimSpace(string(commit))+`-dirty"`)
	w.profile(exitOK, "merge ab --out pooled")
	stdout, _ = w.profile(exitOK, "report pooled")
	w.wantWords(stdout, "1 case pools rounds from different versions of the suite or its kernels")

	w.write("spmv.cu", strings.Replace(source, "k = indptr[row];", "k = indptr[row] + 1;", 1))
	w.profile(exitWrong, ab+"--rounds 2")

	w.write("new.toml", w.read("bench.toml"))
	_, stderr := w.profile(exitError, "ab main . --suite new.toml")
	w.wantWords(stderr, "the base, main", "has no new.toml")
}

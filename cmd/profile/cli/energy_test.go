//go:build cgo

package cli

import (
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/cudatest"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
	"github.com/sparsetrace/sparsetrace/reports"
)

func TestEnergyOnSimulatedGPU(t *testing.T) { cudatest.Simulate(t, os.Args[0], "^TestGPUEnergy") }

func TestGPUEnergy(t *testing.T) {
	cudatest.Need(t)
	if cudatest.Simulated() {
		dir := t.TempDir()
		if out, err := exec.Command("cc", "-shared", "-fPIC", "-o", dir+"/libnvidia-ml.so.1", "testdata/nvml.c").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		t.Setenv("LD_LIBRARY_PATH", dir+":"+os.Getenv("LD_LIBRARY_PATH"))
	}
	w := suiteWorkspace(t, "examples/spmv")
	w.write("bench/b.toml", "workloads = 'assign'\nidmap = 'dense'\n"+w.read("bench/bench.toml"))
	stdout, _ := w.profile(exitOK, "run --suite bench/b.toml spmv-row/block=64 assign --energy --rounds 1 --out run"+quickGPU)
	w.wantWords(stdout, "Energy", "restoring the operands")
	for _, row := range w.rows("run") {
		watts, _ := strconv.ParseFloat(row["sustained_watts"], 64)
		uncertainty, _ := strconv.ParseFloat(row["joules_uncertainty"], 64)
		if measured := row["joules"] != ""; measured != (row["workload"] != "assign") || row["clock_mhz"] == "" ||
			measured && (uncertainty <= 0 || cudatest.Simulated() && math.Abs(watts/300-1) > 0.2) {
			t.Errorf("%v", row)
		}
	}
	results, err := reports.Load("run")
	otf2test.Must(t, err)
	for _, run := range results.Runs {
		if run.GPU == "" || run.Driver == "" || run.Toolkit == "" {
			t.Errorf("%+v", run)
		}
	}
}

func TestEnergyIsRefusedWhereItWouldBeWrong(t *testing.T) {
	w := newWorkspace(t)
	for flags, cause := range map[string]string{"--device cpu": "needs a GPU", "--cache cold": "--cache warm", "--energy-window 50ms": "at least 1s"} {
		_, stderr := w.profile(exitUsage, "run --energy "+flags)
		w.wantAll(stderr, cause)
	}
}

func TestARunRecordsItsOriginAndNoOtherVariable(t *testing.T) {
	const secret = "not-for-sharing"
	w := suiteWorkspace(t, "examples/spmv")
	t.Setenv("SLURM_JOB_ID", "812")
	t.Setenv("SLURM_JOB_ACCOUNT", secret)
	t.Setenv("API_TOKEN", secret)
	w.profile(exitOK, quickRun+"row-step --matrix banded:3x1 --rounds 1 --seed 7 --out run")
	results, err := reports.Load("run")
	otf2test.Must(t, err)
	c := results.Cases[0]
	if run := results.Runs[c.Rounds[0].Run]; run.SlurmJob != "812" || run.Command == "" || run.Program != versionLine() || c.Seed != 7 || c.Input.Hash == "" {
		t.Errorf("%+v of %+v", c.Key, run)
	}
	otf2test.Must(t, filepath.WalkDir("run", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(w.read(path), secret) {
			t.Errorf("%s holds the value of a variable", path)
		}
		return err
	}))
}

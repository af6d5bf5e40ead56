//go:build cgo && !gorgonia

package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/toolkit"
	"github.com/sparsetrace/sparsetrace/kernels/testneed"
)

// fakeLibraries builds testdata/doctor.c. Every other function that is bound succeeds.
func fakeLibraries(t *testing.T) string {
	t.Helper()
	driver, _ := filepath.Glob("../../../kernels/cuda/driver/*.go")
	cupti, _ := filepath.Glob("../../../harness/activity/cupti/*.go")
	var stubs []string
	for _, file := range append(driver, cupti...) {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range regexp.MustCompile(`"(cu(pti)?[A-Z]\w+)"`).FindAllSubmatch(text, -1) {
			stubs = append(stubs, "__attribute__((weak)) int "+string(name[1])+"(void) { return 0; }\n")
		}
	}
	slices.Sort(stubs)
	dir := t.TempDir()
	cc := exec.Command("cc", "-shared", "-fPIC", "-o", dir+"/libcuda.so.1", "testdata/doctor.c", "-xc", "-")
	cc.Stdin = strings.NewReader(strings.Join(slices.Compact(stubs), ""))
	if out, err := cc.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if err := errors.Join(os.Link(dir+"/libcuda.so.1", dir+"/libnvidia-ml.so.1"), os.Link(dir+"/libcuda.so.1", dir+"/libcupti.so.12")); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestDoctor(t *testing.T) {
	compiler, err := toolkit.Compiler(90)
	testneed.Missing(t, "nvrtc", err)
	lib := fakeLibraries(t)
	t.Setenv(asProgramVariable, "1")
	t.Setenv("LD_LIBRARY_PATH", lib+":"+os.Getenv("LD_LIBRARY_PATH"))
	t.Setenv("SPARSETRACE_LIBCUPTI", lib)
	t.Setenv("SPARSETRACE_CACHE", t.TempDir())
	t.Setenv("SLURM_JOB_ID", "")

	lone := t.TempDir()
	if out, err := exec.Command("cp", compiler.File, lone+"/libnvrtc.so."+compiler.Version[:2]).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	const array = "SLURM_JOB_ID=17 SLURM_ARRAY_TASK_ID=3 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_MAX=7 SLURM_ARRAY_TASK_STEP=1 SLURM_ARRAY_TASK_COUNT="

	for _, c := range []struct {
		name, env, flags string
		status           int
		want             []string
	}{
		{"healthy", array + "7", "--strict", exitOK, []string{
			`ok libotf2 3\.\S+ /`, `ok driver for CUDA 13.0, /\S+, with 2 GPUs`, `ok cuda:0 Fake \S+GPU 0, sm_90, 80 GiB`,
			`ok NVML driver 580.1`, `ok NVRTC 1[23]\.`, `ok CUPTI /`, `ok cuda:1 kernel`, `ok kernel cache`, `ok Slurm job 17, array task 3`,
			`ok cuda:1 state no other process, not throttled, 1980 MHz, 41 C, 70 W, 100 MiB in use`}},
		{"busy", "FAKE_PROCESSES=3", "", exitOK, []string{`ok cuda:0 state`, `warning cuda:1 state busy with 2 other processes`}},
		{"throttled", "FAKE_REASONS=36", "--strict", exitError, []string{`warning cuda:1 state no other process, throttled by power cap, heat`}},
		{"container", "FAKE_PROCESSES=0", "", exitOK, []string{`note cuda:1 state cannot tell whether it is busy`}},
		{"login node", "FAKE_INIT=100", "", exitOK, []string{`warning GPU no CUDA GPU`, `ok NVRTC`, `ok CUPTI`, `note Slurm not in a job`}},
		{"bare login node", "FAKE_INIT=100 SPARSETRACE_LIBNVRTC=none", "", exitOK, []string{`warning NVRTC needed on a GPU`}},
		{"mismatch", "FAKE_INIT=803", "", exitError, []string{`fault driver .* does not match the kernel module`, `ok NVRTC`}},
		{"crash", "FAKE_INIT=-1", "", exitError, []string{`fault driver .* crashed .* nvidia-smi`, `not examined`, `ok kernel cache`}},
		{"hang", "FAKE_INIT=-2", "--timeout 1s", exitError, []string{`fault driver no answer in 1s`}},
		{"one GPU taken", "FAKE_SECOND=46", "", exitError, []string{`ok cuda:0 kernel`, `fault cuda:1 .* another process holds`}},
		{"no NVRTC", "SPARSETRACE_LIBNVRTC=none", "", exitError, []string{`fault NVRTC`, `ok cuda:1 state`}},
		{"NVRTC without its built-ins", "SPARSETRACE_LIBNVRTC=" + lone, "", exitError, []string{`fault NVRTC .* cannot compile: .*builtins`}},
		{"array with gaps", array + "3", "--strict", exitError, []string{`warning Slurm .* --task I/N`}},
		{"array with gaps and a share", array + "3 SPARSETRACE_TASK=2/3", "--strict", exitOK, []string{`ok Slurm job 17`}},
		{"no TMPDIR", "TMPDIR=/dev/null/gone", "", exitError, []string{`fault temporary files .* set TMPDIR`}},
		{"new GPU", "FAKE_MAJOR=99", "", exitError, []string{`fault NVRTC .* newer than the toolkit .*conda install`}},
		{"old driver", "FAKE_VERSION=11080", "", exitError, []string{`fault NVRTC .* too new for this NVIDIA driver`}},
		{"code refused", "FAKE_LOAD=200", "", exitError, []string{`fault cuda:0 kernel .* driver's own release`}},
		{"CUPTI taken", "FAKE_CUPTI=39", "", exitOK, []string{`warning CUPTI .* CUPTI_ERROR_FAKE .* CUDA 13.0`}},
		{"CUPTI sees nothing", "FAKE_BLIND=1", "", exitOK, []string{`warning CUPTI .* did not record a test kernel`}},
		{"CUPTI crashes", "FAKE_CUPTI=-1", "", exitError, []string{`ok cuda:0 kernel`, `fault CUPTI .* --timer events`}},
		{"no NVML", "FAKE_NVML=18", "", exitOK, []string{`warning NVML`, `ok cuda:0 kernel`}},
		{"bad paths", "FAKE_INIT=100 SPARSETRACE_LIBOTF2=none SPARSETRACE_CACHE=/dev/null", "", exitError,
			[]string{`fault libotf2 .* SPARSETRACE_LIBOTF2`, `warning kernel cache .* SPARSETRACE_CACHE`}},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorkspace(t)
			for setting := range strings.FieldsSeq(c.env) {
				name, value, _ := strings.Cut(setting, "=")
				t.Setenv(name, value)
			}
			out, _ := w.profile(c.status, "doctor "+c.flags)
			if strings.Contains(out, "noise") || strings.Contains(out, "\033") || strings.Count(out, " NVRTC  ") > 1 {
				t.Errorf("stray or repeated output:\n%s", out)
			}
			for _, want := range c.want {
				if !regexp.MustCompile(want).MatchString(strings.Join(strings.Fields(out), " ")) {
					t.Errorf("no match for %s in\n%s", want, out)
				}
			}
		})
	}
}

package harness

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestTheCommitSaysWhetherFilesWereChanged(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	t.Chdir(t.TempDir())
	git := func(args ...string) string {
		out, err := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.invalid"}, args...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	expect := func(state, want string) {
		if got := GitCommit(t.Context(), "."); got != want {
			t.Errorf("%s: %q, want %q", state, got, want)
		}
	}
	write := func(name, text string) {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	git("init", "-q")
	write("spmv.cu", "1")
	git("add", ".")
	expect("before any commit", "")
	git("commit", "-qm", "first")
	write("untracked", "")
	expect("clean", git("rev-parse", "HEAD"))
	write("spmv.cu", "22")
	expect("changed", git("rev-parse", "HEAD")+"-dirty")
}

func TestSlurmJobsAreNamedAsSacctNamesThem(t *testing.T) {
	for want, values := range map[string][4]string{"": {}, "812": {"812"}, "812.0": {"812", "0"}, "809_3.1": {"812", "1", "809", "3"}} {
		for i, name := range []string{"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID"} {
			t.Setenv(name, values[i])
		}
		if got := slurmJob(); got != want {
			t.Errorf("%q, want %q", got, want)
		}
	}
}

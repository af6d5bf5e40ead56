package harness

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/sparsetrace/sparsetrace/harness/layout"
)

// gitTimeout keeps a large checkout on a slow shared disk from holding up a run.
const gitTimeout = 10 * time.Second

// CommitVariable is how ab tells a side's run its commit, since both sides run in the working folder.
const CommitVariable = "SPARSETRACE_SIDE_COMMIT"

// provenance returns what is needed to repeat this process's run. Traces get
// shared, so of the environment it takes only Slurm's ids.
func provenance(ctx context.Context, o Options) layout.Provenance {
	commit, given := os.LookupEnv(CommitVariable)
	if !given {
		commit = GitCommit(ctx, ".")
	}
	p := layout.Provenance{Program: o.Creator, Command: shellescape.QuoteCommand(os.Args), Commit: commit, SlurmJob: slurmJob()}
	for _, w := range o.Workloads {
		if w.Recipe != nil {
			p.SuiteHash = cmp.Or(p.SuiteHash, w.Recipe.SuiteHash)
		}
	}
	return p
}

// GitCommit returns the commit of a folder, or nothing unless git says both
// which it is and whether tracked files differ from it.
func GitCommit(ctx context.Context, dir string) string {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	// Without the first option, git would write to the index from every task of a job.
	out, err := exec.CommandContext(ctx, "git", "-C", dir, "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--untracked-files=no").Output()
	if err != nil {
		return ""
	}
	commit := ""
	for line := range strings.Lines(string(out)) {
		if id, ok := strings.CutPrefix(strings.TrimSpace(line), "# branch.oid "); ok && id != "(initial)" {
			commit = id
		} else if commit != "" && !strings.HasPrefix(line, "#") {
			return commit + "-dirty"
		}
	}
	return commit
}

// slurmJob returns the job as sacct names it, such as 812, 812.0 or 809_3.0.
func slurmJob() string {
	job := os.Getenv("SLURM_JOB_ID")
	if array := os.Getenv("SLURM_ARRAY_JOB_ID"); array != "" {
		job = array + "_" + os.Getenv("SLURM_ARRAY_TASK_ID")
	}
	if step := os.Getenv("SLURM_STEP_ID"); job != "" && step != "" {
		job += "." + step
	}
	return job
}

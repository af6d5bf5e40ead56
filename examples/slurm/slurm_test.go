// Package slurm_test runs profile, and the job script beside it, under a real Slurm.
package slurm_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/cmd/profile/cli"
	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
	"github.com/sparsetrace/sparsetrace/reports"
)

func TestMain(m *testing.M) {
	if os.Getenv("SLURM_JOB_ID") != "" && os.Getenv(isolatedVariable) != "" {
		cli.Main()
	}
	os.Exit(m.Run())
}

const (
	flags = " row-slice row-step col-slice sample --matrix uniform:6x4 --device cpu --idmap dense --rounds 1 --max-samples 2 "
	cases = 4
)

// A user works in an empty folder.
type user struct {
	*testing.T
	dir string
}

func (u user) submit(args string) (job string) {
	u.Helper()
	return strings.TrimSpace(shell(u.T, u.dir, "sbatch --parsable "+args))
}

// await returns what the folder's jobs have printed, once job has left the queue.
func (u user) await(job string) string {
	u.Helper()
	waitFor(u.T, "job "+job, func() bool { return shell(u.T, u.dir, "squeue -h -j "+job) == "" })
	return shell(u.T, u.dir, "cat slurm-*.out")
}

func (u user) results(run, output string) *reports.Results {
	u.Helper()
	results, err := reports.Load(filepath.Join(u.dir, run))
	if err != nil {
		u.Fatalf("%v\n%s", err, output)
	}
	otf2test.Must(u, otf2.Validate(filepath.Join(u.dir, run, "traces.otf2")))
	return results
}

// wantWhole checks that so many tasks have between them measured every case once.
func (u user) wantWhole(run string, tasks int, output string) {
	u.Helper()
	results := u.results(run, output)
	rounds := 0
	for _, c := range results.Cases {
		rounds += len(c.Rounds)
	}
	if results.Partial || len(results.Cases) != cases || rounds != cases || len(results.Runs) != tasks {
		u.Errorf("%d tasks measured %d rounds of %d cases; partial: %v\n%s", len(results.Runs), rounds, len(results.Cases), results.Partial, output)
	}
}

func TestUnderSlurm(t *testing.T) {
	if otf2test.NeedLibrary(t); !isolated(t) {
		return
	}
	startSlurm(t)
	script, err := filepath.Abs("profile.sbatch")
	otf2test.Must(t, err)

	scenarios := map[string]func(user){
		"the example": func(u user) {
			u.wantWhole("run", 4, u.await(u.submit(script+flags+"--out run")))
		},
		"the example as an array": func(u user) {
			u.wantWhole("run", 4, u.await(u.submit("--ntasks=1 --array=1-4 "+script+flags+"--out run")))
		},
		"srun, with the default folder": func(u user) {
			output := shell(u.T, u.dir, "srun -n 3 profile run"+flags)
			if u.wantWhole(strings.TrimSpace(shell(u.T, u.dir, "ls -d runs/*")), 3, output); strings.Count(output, "Copy rate") != 1 {
				u.Errorf("not one report:\n%s", output)
			}
		},
		"srun in an array with a step": func(u user) {
			job := u.submit("--array=3-7:4 -n 2 --wrap 'srun profile run" + flags + "'")
			u.wantWhole(fmt.Sprintf("runs/slurm-%s.0", job), 4, u.await(job))
		},
		"an array with gaps": func(u user) {
			output := u.await(u.submit("--array=0,1,4 --wrap 'profile run" + flags + "'"))
			if _, err := os.Stat(filepath.Join(u.dir, "runs")); err == nil || strings.Count(output, "write it as a range") != 3 {
				u.Errorf("not every task refused:\n%s", output)
			}
		},
		"without srun": func(u user) {
			u.wantWhole("batch", 1, u.await(u.submit("-n 2 --wrap 'profile run"+flags+"--out batch'")))
			u.wantWhole("shell", 1, shell(u.T, u.dir, "salloc -n 2 profile run"+flags+"--out shell"))
		},
		"srun with a terminal": func(u user) {
			u.wantWhole("tasks", 3, shell(u.T, u.dir, "script -qec 'srun -n 3 --pty profile run"+flags+"--out tasks' /dev/null"))
		},
		"a job that a step submitted": func(u user) {
			job := shell(u.T, u.dir, `srun -n 2 sh -c '[ $SLURM_PROCID = 1 ] || sbatch --parsable --wrap "profile run`+flags+`--out run"' 2>/dev/null`)
			u.wantWhole("run", 1, u.await(strings.TrimSpace(job)))
		},
		"ab in an array": func(u user) {
			const ab = "profile ab --calibrate row-slice row-step --matrix uniform:6x4 --device cpu --idmap dense --rounds 1 --out ab"
			output := u.await(u.submit("--array=0-1 --wrap '[ $SLURM_ARRAY_TASK_ID = 0 ] || " + ab + "'"))
			if results := u.results("ab/head", output); results.Partial || len(results.Cases) != 2 {
				u.Errorf("%d cases\n%s", len(results.Cases), output)
			}
		},
		"cancelled, and resumed by fewer tasks": func(u user) {
			const more = "--rounds 12 --out run"
			job := u.submit("--ntasks=2 " + script + flags + more)
			waitFor(u.T, "a shard", func() bool { shards, _ := filepath.Glob(u.dir + "/run/shards/*"); return shards != nil })
			wantOnlyLoopback(u.T)
			shell(u.T, u.dir, "scancel "+job)
			output := u.await(job)
			if results := u.results("run", output); !results.Partial || results.Count("failed") > 0 {
				u.Errorf("the run is not partial, or a case failed:\n%s", output)
			}
			output = u.await(u.submit("--ntasks=1 " + script + flags + more))
			for _, c := range u.results("run", output).Cases {
				if len(c.Rounds) != 12 {
					u.Errorf("%s has %d rounds\n%s", c.Workload, len(c.Rounds), output)
				}
			}
		},
	}
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(user{t, t.TempDir()})
		})
	}
}

package slurm

import (
	"fmt"
	"strings"
	"testing"
)

// The variables are those that Slurm 22.05 was seen to set.
func TestTask(t *testing.T) {
	const (
		step  = "JOB_ID=9 NTASKS=4 PROCID=3 LOCALID=1 GTIDS=2,3 STEP_ID=2 STEP_NUM_TASKS=4 "
		alone = "{0 0 0 0 }"
	)
	inArray := func(id, first, last, step, count int) string {
		return fmt.Sprintf("ARRAY_JOB_ID=5 ARRAY_TASK_ID=%d ARRAY_TASK_MIN=%d ARRAY_TASK_MAX=%d ARRAY_TASK_STEP=%d ARRAY_TASK_COUNT=%d ", id, first, last, step, count)
	}
	for name, test := range map[string]struct{ variables, want string }{
		"no Slurm":                  {"", alone},
		"a batch script":            {"JOB_ID=9 NTASKS=4 PROCID=0 LOCALID=0 GTIDS=0 BATCH=1", alone},
		"salloc":                    {"JOB_ID=9 NTASKS=4", alone},
		"srun":                      {step, "{3 4 1 2 slurm-9.2}"},
		"a script sent from a step": {step + "BATCH=1", alone},
		"srun --pty":                {step + "PTY_PORT=1 TERMINAL=1", alone},
		"srun under srun --pty":     {step + "PTY_PORT=1", "{3 4 1 2 slurm-9.2}"},
		"--array=1-5:2":             {inArray(5, 1, 5, 2, 3), "{2 3 0 0 slurm-5}"},
		"--array=2,5":               {inArray(5, 2, 5, 1, 2), "{1 2 0 0 slurm-5}"},
		"--array=4":                 {inArray(4, 4, 4, 1, 1), alone},
		"--array=0,3,7":             {inArray(0, 0, 7, 1, 3), "write it as a range"},
		"--array=0,2,4":             {inArray(4, 0, 4, 1, 3), "write it as a range"},
		"srun in an array":          {step + inArray(2, 1, 3, 1, 3), "{7 12 1 2 slurm-5.2}"},
		"a task past the last":      {step + "PROCID=4", "task 5 of 4"},
		"half an array":             {"ARRAY_TASK_ID=1", `SLURM_ARRAY_TASK_MIN is ""`},
	} {
		values := map[string]string{}
		for variable := range strings.FieldsSeq(test.variables) {
			name, value, _ := strings.Cut(variable, "=")
			values["SLURM_"+name] = value
		}
		has := func(name string) func() bool { return func() bool { return values["SLURM_"+name] != "" } }
		task, err := environment{func(name string) string { return values[name] }, has("BATCH"), has("TERMINAL")}.task()
		if got := fmt.Sprint(task, err); !strings.Contains(got, test.want) || (err == nil) != (test.want[0] == '{') {
			t.Errorf("%s: %s, want %s", name, got, test.want)
		}
	}
}

func TestTasksByHand(t *testing.T) {
	for text, want := range map[string]Task{"1/1": {}, "2/3": {Index: 1, Count: 3, Launch: "3 by hand"}} {
		got := Task{Count: 9}
		if err := got.UnmarshalText([]byte(text)); err != nil || got != want {
			t.Errorf("%s: %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "1", "0/2", "3/2", "1/2/3", "a/b", "1/99999999"} {
		if new(Task).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestBatchScriptByItsCommand(t *testing.T) {
	const script = "/var/spool/slurmd/job00017/slurm_script"
	for command, want := range map[string]bool{
		"":                                     false,
		"/bin/bash " + script:                  true,
		"/bin/bash -l " + script + " argument": true,
		"/home/me/slurm_scripts/profile run":   false,
		"profile run --out " + script:          false,
	} {
		if got := runsBatchScript(strings.Fields(command)); got != want {
			t.Errorf("%q: %v, want %v", command, got, want)
		}
	}
}

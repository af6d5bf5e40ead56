// Package slurm tells a process which of the tasks of a launch it is.
//
// It reads the variables that srun and sbatch set, and never calls Slurm.
package slurm

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
)

// maxTasks is well past the GPUs of any one job.
const maxTasks = 1_000_000

// A Task is one of the processes that were started to share a run. The zero Task is alone.
type Task struct {
	Index, Count  int    // Index is from 0
	Local, Locals int    // the same, among the tasks of its step on its host
	Launch        string // the same in all of them, and in no others
}

// UnmarshalText parses I/N, with I from 1, for tasks that are started by hand.
func (t *Task) UnmarshalText(text []byte) error {
	before, after, _ := strings.Cut(string(text), "/")
	number, err := strconv.Atoi(before)
	count, countErr := strconv.Atoi(after)
	if cmp.Or(err, countErr) != nil || number < 1 || number > count || count > maxTasks {
		return fmt.Errorf("%q is not I/N, with I from 1 to N and N at most %d", text, maxTasks)
	}
	*t = Task{}
	if count > 1 {
		*t = Task{Index: number - 1, Count: count, Launch: fmt.Sprint(count, " by hand")}
	}
	return nil
}

// Current returns this process's task under srun, in a job array, or both.
// Anywhere else it is alone, as it is in the script of a job that has many tasks.
func Current() (Task, error) {
	return environment{os.Getenv, inBatchScript, inTerminalShell}.task()
}

type environment struct {
	get                            func(string) string
	inBatchScript, inTerminalShell func() bool
}

func (e environment) task() (Task, error) {
	var err error
	number := func(name string) int {
		n, bad := strconv.ParseUint(e.get(name), 10, 32)
		if bad != nil {
			err = cmp.Or(err, fmt.Errorf("%s is %q, which is no number", name, e.get(name)))
		}
		return int(n)
	}
	t, job, step := Task{Count: 1}, e.get("SLURM_JOB_ID"), ""
	if e.inStep() {
		t.Index, t.Count, t.Local = number("SLURM_PROCID"), number("SLURM_STEP_NUM_TASKS"), number("SLURM_LOCALID")
		t.Locals, step = strings.Count(e.get("SLURM_GTIDS"), ",")+1, "."+e.get("SLURM_STEP_ID")
	}
	if e.get("SLURM_ARRAY_TASK_ID") != "" {
		a := array{number("SLURM_ARRAY_TASK_MIN"), number("SLURM_ARRAY_TASK_MAX"), number("SLURM_ARRAY_TASK_STEP"), number("SLURM_ARRAY_TASK_COUNT")}
		rank, irregular := a.rank(number("SLURM_ARRAY_TASK_ID"))
		t.Index, t.Count, job, err = rank*t.Count+t.Index, a.count*t.Count, e.get("SLURM_ARRAY_JOB_ID"), cmp.Or(err, irregular)
	}
	if t.Index < 0 || t.Index >= t.Count || t.Count > maxTasks {
		err = cmp.Or(err, fmt.Errorf("the variables of Slurm make this task %d of %d", t.Index+1, t.Count))
	}
	if err != nil || t.Count == 1 {
		return Task{}, err
	}
	t.Launch = "slurm-" + job + step
	return t, nil
}

// inStep reports whether srun started this process beside the step's other tasks.
// SLURM_NTASKS and SLURM_PROCID do not say so: batch scripts have them too.
func (e environment) inStep() bool {
	// A batch script inherits the variables of a step that submitted it, and a step
	// those of the interactive shell that started it.
	return e.get("SLURM_STEP_NUM_TASKS") != "" && !e.inBatchScript() && (e.get("SLURM_PTY_PORT") == "" || !e.inTerminalShell())
}

// inBatchScript goes by the title of the daemon that started the task, such as
// "slurmstepd: [17.batch]". Where /proc hides root's processes, it goes by the task's own.
func inBatchScript() bool {
	task, err := procfs.NewProc(taskPID())
	if err != nil {
		return false
	}
	stat, _ := task.Stat()
	if title, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", stat.PPID)); err == nil {
		return strings.Contains(string(title), ".batch]")
	}
	command, _ := task.CmdLine()
	return runsBatchScript(command)
}

func runsBatchScript(command []string) bool {
	script := command[:min(len(command), 3)] // after its interpreter, and one option of that
	return slices.ContainsFunc(script, func(word string) bool { return filepath.Base(word) == "slurm_script" })
}

func taskPID() int {
	pid, _ := strconv.Atoi(os.Getenv("SLURM_TASK_PID"))
	return pid
}

// inTerminalShell is false if this process is itself the task to which srun gave the terminal.
func inTerminalShell() bool {
	terminal, err := os.Open("/dev/tty")
	return err == nil && terminal.Close() == nil && taskPID() != os.Getpid()
}

type array struct{ first, last, step, count int }

// rank returns the place of id among the array's indices. Slurm does not pass on
// their list, and gives the step of a list as 1.
func (a array) rank(id int) (int, error) {
	switch {
	case a.step > 0 && (a.last-a.first)/a.step+1 == a.count && (id-a.first)%a.step == 0:
		return (id - a.first) / a.step, nil
	case a.count == 2 && (id == a.first || id == a.last):
		return min(id-a.first, 1), nil
	}
	return 0, fmt.Errorf("this job array has %d indices from %d to %d, and Slurm does not tell its tasks which; write it as a range, such as 1-%[1]d or 0-8:2", a.count, a.first, a.last)
}

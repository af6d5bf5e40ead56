package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/slurm"
	"github.com/sparsetrace/sparsetrace/reports"
)

// Limits well past any useful run. They keep a slip of the finger from filling the disk.
const (
	maxRounds  = 10_000
	maxSamples = 1_000_000
)

type runCommand struct {
	Workloads []string `arg:"" optional:"" name:"workload" help:"Names or globs from \"profile list\". Default: the suite's, a program's own, or all, unless --expr is given."`

	Out    string `placeholder:"DIR" help:"A new or empty folder for the trace and results.json. Default: runs/DATE-TIME, or runs/slurm-JOB for the tasks of a job."`
	Format string `default:"table" enum:"table,markdown,csv,json,html" help:"Format of the report: ${enum}."`

	Rounds int `group:"Measuring" default:"6" help:"Fresh processes that measure each case."`
	CaseFlags
	EnergyFlags
	CaptureFlags

	Resume    bool          `group:"Clusters" help:"Complete the run in --out, or start it if there is none. The other flags must be as they were."`
	TimeLimit time.Duration `group:"Clusters" placeholder:"TIME" help:"End within this time, merge included, with as many whole rounds as fit."`
	Task      *slurm.Task   `group:"Clusters" placeholder:"I/N" env:"SPARSETRACE_TASK" help:"Measure the Ith of N shares of the cases. Default: from srun and the job array. 1/1 measures all."`
}

func (*runCommand) Help() string {
	return `Each round of each id-map mode is a fresh process. A result is checked before it is timed.

Examples:

  profile run --matrix web.mtx --out run1
  profile run 'col-*' --matrix rmat:22x16 --dtype float32,float64
  profile run --matrix web.mtx --expr 'A[::2, [3,0]]' --cache cold
  srun -n 4 --gpus-per-task 1 profile run --out run1 --resume --time-limit 55m`
}

// Validate is called by the parser.
func (c *runCommand) Validate() error {
	if c.Rounds < 1 || c.Rounds > maxRounds {
		return fmt.Errorf("--rounds must be from 1 to %d", maxRounds)
	}
	switch {
	case c.TimeLimit < 0:
		return errors.New("--time-limit must not be negative")
	case c.Resume && c.Out == "":
		return errors.New("--resume needs the run's folder as --out")
	case c.Resume && c.Capture != "":
		return errors.New("--capture cannot be combined with --resume")
	}
	return c.check()
}

// place says which task this is, and finds a folder on which all tasks agree.
func (c *runCommand) place(o *harness.Options) (err error) {
	if c.Task != nil {
		o.Task = *c.Task
	} else if o.Task, err = slurm.Current(); err != nil {
		return fmt.Errorf("%w; or give each task its share with --task I/N", err)
	}
	switch {
	case o.Task.Count <= 1:
		o.Out = c.Out
	case c.Capture != "":
		return fmt.Errorf("--capture saves one case, and this is one of %d tasks; start one, or pass --task 1/1", o.Task.Count)
	case c.Out == "" && c.Task != nil:
		return errors.New("--task needs an --out that all tasks share")
	default:
		o.Out = cmp.Or(c.Out, filepath.Join(runsDir, o.Task.Launch))
	}
	return nil
}

func (c *runCommand) options(catalogue harness.Catalogue) (harness.Options, error) {
	o := c.SampleFlags.options()
	o.Rounds, o.Seed, o.Check = c.Rounds, c.Seed, c.Check
	o.Creator, o.Resume, o.TimeLimit = versionLine(), c.Resume, c.TimeLimit
	if err := cmp.Or(c.place(&o), c.choose(&o, catalogue, c.Workloads)); err != nil {
		return o, err
	}
	return o, cmp.Or(c.EnergyFlags.apply(&o), c.CaptureFlags.apply(&o, catalogue))
}

const runsDir = "runs"

// defaultOut returns a folder name that is not taken yet.
func defaultOut(now time.Time) string {
	stem := filepath.Join(runsDir, now.Format("20060102-150405"))
	dir := stem
	for n := 2; ; n++ {
		if _, err := os.Lstat(dir); err != nil {
			return dir
		}
		dir = fmt.Sprintf("%s-%d", stem, n)
	}
}

// reserveOut returns out or, if that is empty, makes a default folder, so that runs which
// start together get one each. release removes what was made and is still empty.
func reserveOut(out string) (dir string, release func()) {
	var made []string
	for err := fs.ErrExist; out == "" && errors.Is(err, fs.ErrExist); {
		if os.Mkdir(runsDir, 0o777) == nil {
			made = append(made, runsDir)
		}
		dir = defaultOut(time.Now())
		if err = os.Mkdir(dir, 0o777); err == nil { // the run reports any other error
			made = append(made, dir)
		}
	}
	return cmp.Or(out, dir), func() {
		for _, dir := range slices.Backward(made) {
			_ = os.Remove(dir)
		}
	}
}

func (c *runCommand) Run(a *app) error {
	if err := a.checkStdout(c.Format); err != nil {
		return err
	}
	catalogue := a.catalogue()
	options, err := c.options(catalogue)
	if err != nil {
		return usageError{err}
	}
	var release func()
	options.Out, release = reserveOut(options.Out)
	defer release()
	results, err := a.measure(catalogue, options, c.Format)
	if err == nil && results != nil {
		err = c.unmeasured(results)
	}
	return c.finish(a, options, err)
}

// measure makes a run and prints its report. The results are nil if there are none,
// or if they are left to another task.
func (a *app) measure(catalogue harness.Catalogue, o harness.Options, format string) (results *reports.Results, _ error) {
	ctx, stop := a.interruptible()
	defer stop()

	progress := newProgress(a)
	o.Observer = progress
	o.AfterShard = func(anchor string) { _ = reports.SaveRounds(anchor) } // without them, Digest reads the events
	restoreGC := func() {}
	defer func() { restoreGC() }()
	o.AfterMerge = func(dir string, shards []string) (err error) {
		// The results are most of the heap from here on, and by default it would grow to twice that.
		percent := debug.SetGCPercent(20)
		restoreGC = func() { debug.SetGCPercent(percent) }
		results, err = reports.Digest(dir, shards...)
		return err
	}
	traced, err := harness.Run(ctx, catalogue, o)
	progress.close()
	if err = interruption(err); !traced {
		return nil, err
	}
	if err == nil && results.Partial && !o.Resume { // a task that resumes may have yet to start
		err = errors.New("another task has left its share unfinished; to go on, repeat the command with --resume")
	}
	reportErr := writeResults(a.stdout, results, o.Out, format)
	a.noteWritten(o.Out)
	if failure := outcome(results); failure != nil {
		if err != nil {
			a.note(err.Error())
		}
		return results, failure
	}
	return results, cmp.Or(err, reportErr)
}

// interruption returns err, or for a cancelled context an error that says why it was.
func interruption(err error) error {
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted")
	}
	return err
}

func (a *app) noteWritten(dir string) {
	a.note(fmt.Sprintf("wrote %s and %s", filepath.Join(dir, layout.AnchorFile), filepath.Join(dir, layout.ResultsFile)))
}

// outcome returns an error if a case was wrong or failed.
func outcome(results *reports.Results) error {
	if n := results.Count(layout.Wrong); n > 0 {
		return harness.Wrongf("%s gave a wrong result", english.Plural(n, "case", ""))
	}
	if n := results.Count(layout.Failed); n > 0 {
		return fmt.Errorf("%s failed", english.Plural(n, "case", ""))
	}
	return nil
}

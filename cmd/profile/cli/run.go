package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/reports"
)

// Limits well past any useful run. They keep a slip of the finger from filling the disk.
const (
	maxRounds  = 10_000
	maxSamples = 1_000_000
)

type runCommand struct {
	Workloads []string `arg:"" optional:"" name:"workload" help:"Names or globs from \"profile list\". Default: all, unless --expr is given."`

	Out    string `placeholder:"DIR" help:"A new or empty folder for the trace and results.json. Default: runs/DATE-TIME."`
	Format string `default:"table" enum:"table,markdown,csv,json" help:"Format of the report: ${enum}."`

	Rounds int `group:"Measuring" default:"6" help:"Fresh processes that measure each case."`
	CaseFlags
	EnergyFlags
	CaptureFlags
}

func (*runCommand) Help() string {
	return `Each round of each id-map mode is a fresh process. A result is checked before it is timed.

Examples:

  profile run --matrix web.mtx --out run1
  profile run 'col-*' --matrix rmat:22x16 --dtype float32,float64
  profile run --matrix web.mtx --expr 'A[::2, [3,0]]' --cache cold`
}

// Validate is called by the parser.
func (c *runCommand) Validate() error {
	if c.Rounds < 1 || c.Rounds > maxRounds {
		return fmt.Errorf("--rounds must be from 1 to %d", maxRounds)
	}
	return c.check()
}

func (c *runCommand) options(catalogue harness.Catalogue) (harness.Options, error) {
	o := harness.Options{
		Device: c.Device, Rounds: c.Rounds, Seed: c.Seed, Check: c.Check,
		Budget: c.Budget, MaxSamples: c.MaxSamples, Cold: c.Cache == layout.Cold, Timer: c.Timer, Timeout: c.Timeout,
		Out: cmp.Or(c.Out, defaultOut(time.Now())), Creator: versionLine(),
	}
	if err := c.choose(&o, catalogue, c.Workloads); err != nil {
		return o, err
	}
	return o, cmp.Or(c.EnergyFlags.apply(&o), c.CaptureFlags.apply(&o, catalogue))
}

// defaultOut returns a folder name that is not taken yet.
func defaultOut(now time.Time) string {
	stem := filepath.Join("runs", now.Format("20060102-150405"))
	dir := stem
	for n := 2; ; n++ {
		if _, err := os.Lstat(dir); err != nil {
			return dir
		}
		dir = fmt.Sprintf("%s-%d", stem, n)
	}
}

func (c *runCommand) Run(a *app) error {
	catalogue := a.catalogue()
	options, err := c.options(catalogue)
	if err != nil {
		return usageError{err}
	}
	ctx, stop := a.interruptible()
	defer stop()

	progress := newProgress(a)
	options.Observer = progress
	traced, err := harness.Run(ctx, catalogue, options)
	progress.close()
	err = interruption(err)
	if !traced {
		return err
	}
	results, reportErr := reports.Digest(options.Out)
	if reportErr != nil {
		return cmp.Or(err, reportErr)
	}
	reportErr = results.Write(a.stdout, c.Format)
	a.noteWritten(options.Out)
	return cmp.Or(outcome(results), err, reportErr)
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

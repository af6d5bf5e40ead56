package main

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

	Matrix []string             `placeholder:"SPEC" sep:"none" help:"A file, a folder of files, or uniform:SxK, rmat:SxK or banded:SxK (2^S rows, K entries a row). Repeatable. Default: two generated matrices sized for the device."`
	Expr   []string             `placeholder:"EXPR" sep:"none" help:"An indexing expression to profile, written as in NumPy. Repeatable."`
	Device harness.DeviceChoice `placeholder:"DEVICE" default:"auto" help:"auto, cpu, cuda or cuda:N. auto takes the CPU only where there is no GPU."`
	IDMap  string               `name:"idmap" default:"both" enum:"both,dense,sparse" help:"Id-map modes: ${enum}."`
	DType  []string             `name:"dtype" default:"float32" help:"Value types: bool, int32, int64, float32, float64, complex64, complex128."`
	Out    string               `placeholder:"DIR" help:"A new or empty folder for the trace and results.json. Default: runs/DATE-TIME."`
	Format string               `default:"table" enum:"table,markdown,csv,json" help:"Format of the report: ${enum}."`

	Rounds     int           `group:"Measuring" default:"6" help:"Fresh processes that measure each case."`
	Budget     time.Duration `group:"Measuring" placeholder:"TIME" help:"Sampling time for each round of a case. Default: 50ms on a GPU, 15ms on the CPU."`
	MaxSamples int           `group:"Measuring" default:"50" help:"Most samples in each round of a case."`
	Cache      string        `group:"Measuring" default:"warm" enum:"warm,cold" help:"cold flushes the cache before each sample."`
	Check      string        `group:"Measuring" default:"first" enum:"first,all,none" help:"Rounds in which results are checked: ${enum}."`
	Timer      string        `group:"Measuring" default:"auto" enum:"auto,cupti,events" help:"Source of GPU times: ${enum}. auto takes event pairs only where CUPTI cannot be had."`
	Seed       uint64        `group:"Measuring" default:"1" help:"Seed of random operands and of the order of cases."`
	Timeout    time.Duration `group:"Measuring" default:"10m" help:"Time after which a round of a case counts as hung."`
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
	switch {
	case c.Rounds < 1 || c.Rounds > maxRounds:
		return fmt.Errorf("--rounds must be from 1 to %d", maxRounds)
	case c.MaxSamples < 1 || c.MaxSamples > maxSamples:
		return fmt.Errorf("--max-samples must be from 1 to %d", maxSamples)
	case c.Budget < 0:
		return errors.New("--budget must not be negative")
	case c.Timeout <= c.Budget:
		return errors.New("--timeout must be longer than --budget")
	case len(c.DType) == 0:
		return errors.New("--dtype names no type")
	}
	return nil
}

func (c *runCommand) options(catalogue harness.Catalogue) (harness.Options, error) {
	o := harness.Options{
		Matrices: c.Matrix, Modes: []string{c.IDMap}, Device: c.Device, Rounds: c.Rounds, Seed: c.Seed, Check: c.Check,
		Budget: c.Budget, MaxSamples: c.MaxSamples, Cold: c.Cache == layout.Cold, Timer: c.Timer, Timeout: c.Timeout,
		Out: cmp.Or(c.Out, defaultOut(time.Now())), Creator: versionLine(),
	}
	if c.IDMap == "both" {
		o.Modes = []string{layout.Dense, layout.Sparse}
	}
	var err error
	if o.DTypes, err = parseDTypes(c.DType); err != nil {
		return o, err
	}
	patterns := c.Workloads
	if len(patterns)+len(c.Expr) == 0 {
		patterns = []string{"*"}
	}
	if o.Workloads, err = catalogue.Select(patterns); err != nil {
		return o, fmt.Errorf("%w; see \"profile list\"", err)
	}
	for _, source := range c.Expr {
		workload, err := catalogue.Expr(source)
		if err != nil {
			return o, fmt.Errorf("--expr: %w", err)
		}
		o.Workloads = append(o.Workloads, workload)
	}
	return o, nil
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
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	if !traced {
		return err
	}
	results, reportErr := digest(options.Out)
	if reportErr != nil {
		return cmp.Or(err, reportErr)
	}
	reportErr = results.Write(a.stdout, c.Format)
	a.noteWritten(options.Out)
	return cmp.Or(outcome(results), err, reportErr)
}

// digest reads the trace in dir and saves its results beside it.
func digest(dir string) (*reports.Results, error) {
	results, err := reports.ReadTrace(filepath.Join(dir, layout.AnchorFile))
	if err != nil {
		return nil, err
	}
	return results, results.Save(dir)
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

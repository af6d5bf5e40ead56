package cli

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/layout"
)

// CaseFlags say what is measured and how. run takes them, and ab passes them on.
type CaseFlags struct {
	SuiteFlags
	Matrix []string        `placeholder:"SPEC" sep:"none" help:"A file, a folder of files, or KIND:SxK (2^S rows, K entries a row), where KIND is uniform, rmat, banded, hub or hollow. Repeatable. Default: two generated matrices sized for the device."`
	Expr   []string        `placeholder:"EXPR" sep:"none" help:"An indexing expression to profile, written as in NumPy. Repeatable."`
	Device harness.Devices `placeholder:"DEVICE" default:"auto" help:"auto, cpu, cuda or cuda:N; for run also cuda:0,1 or cuda:all, which split the cases among GPUs. auto takes the CPU only where there is no GPU."`
	IDMap  string          `name:"idmap" default:"both" enum:"both,dense,sparse" help:"Id-map modes: ${enum}."`
	DType  []string        `name:"dtype" default:"float32" help:"Value types: bool, int32, int64, float32, float64, complex64, complex128."`

	Check string `group:"Measuring" default:"first" enum:"first,all,none" help:"Rounds in which results are checked: ${enum}."`
	Seed  uint64 `group:"Measuring" default:"1" help:"Seed of random operands and of the order of cases."`
	SampleFlags
}

// SampleFlags say how a case is sampled.
type SampleFlags struct {
	Budget     time.Duration `group:"Measuring" placeholder:"TIME" help:"Sampling time for each round of a case. Default: 50ms on a GPU, 15ms on the CPU."`
	MaxSamples int           `group:"Measuring" default:"50" help:"Most samples in each round of a case."`
	Cache      string        `group:"Measuring" default:"warm" enum:"warm,cold" help:"cold flushes the cache before each sample."`
	Timer      string        `group:"Measuring" default:"auto" enum:"auto,cupti,events" help:"Source of GPU times: ${enum}. auto takes event pairs only where CUPTI cannot be had."`
	Timeout    time.Duration `group:"Measuring" default:"10m" help:"Time after which a round of a case counts as hung."`
}

func (c *SampleFlags) options() harness.Options {
	return harness.Options{Budget: c.Budget, MaxSamples: c.MaxSamples, Cold: c.Cache == layout.Cold, Timer: c.Timer, Timeout: c.Timeout}
}

func (c *SampleFlags) check() error {
	switch {
	case c.MaxSamples < 1 || c.MaxSamples > maxSamples:
		return fmt.Errorf("--max-samples must be from 1 to %d", maxSamples)
	case c.Budget < 0:
		return errors.New("--budget must not be negative")
	case c.Timeout <= c.Budget:
		return errors.New("--timeout must be longer than --budget")
	}
	return nil
}

func (c *CaseFlags) check() error {
	if err := c.SampleFlags.check(); err != nil {
		return err
	} else if len(c.DType) == 0 {
		return errors.New("--dtype names no type")
	}
	_, err := parseDTypes(c.DType)
	return err
}

// choose sets the cases of a run. patterns are the names or globs of workloads.
func (c *CaseFlags) choose(o *harness.Options, catalogue harness.Catalogue, patterns []string) (err error) {
	if c.Suite.path != "" {
		var filled CaseFlags
		filled, o.Workloads, err = c.withSuite(catalogue, patterns)
		if err != nil {
			return err
		}
		c, patterns, o.Timeout = &filled, nil, filled.Timeout
	} else if len(patterns)+len(c.Expr) == 0 {
		patterns = catalogue.Defaults()
	}
	o.Device, o.GPUs = c.Device.DeviceChoice, c.Device.GPUs
	o.Matrices, o.Modes = c.Matrix, []string{c.IDMap}
	if c.IDMap == "both" {
		o.Modes = []string{layout.Dense, layout.Sparse}
	}
	if o.DTypes, err = parseDTypes(c.DType); err != nil {
		return err
	}
	named, err := catalogue.Select(patterns)
	if err != nil {
		for _, pattern := range patterns {
			if _, unknown := catalogue.Select([]string{pattern}); unknown != nil && isFile(pattern) {
				return fmt.Errorf("%w; a file goes after --matrix or --suite", unknown)
			}
		}
		return fmt.Errorf("%w; see \"profile list\"", err)
	}
	o.Workloads = append(o.Workloads, named...)
	for _, source := range c.Expr {
		workload, err := catalogue.Expr(source)
		if err != nil {
			return fmt.Errorf("--expr: %w", err)
		}
		o.Workloads = append(o.Workloads, workload)
	}
	return nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// decodeDuration shows the form of a time, since Slurm's 00:58:00 and a bare number are likely.
func decodeDuration(ctx *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("time", &text); err != nil {
		return err
	}
	duration, err := time.ParseDuration(text)
	if err != nil {
		return fmt.Errorf("%q is not a time with units, such as 50ms, 90s or 1h30m", text)
	}
	target.SetInt(int64(duration))
	return nil
}

// args returns the flags but for --check and --suite, which ab sets for each pair and side.
// Defaults are spelt out, since another release may have others, unless a suite has a say.
func (c *CaseFlags) args() []string {
	var args []string
	add := func(name string, value any) {
		if !slices.Contains([]string{"idmap", "dtype", "timeout"}, name) || !c.Suite.yields(name) {
			args = append(args, fmt.Sprintf("--%s=%v", name, value))
		}
	}
	for _, spec := range c.Matrix {
		add("matrix", spec)
	}
	for _, source := range c.Expr {
		add("expr", source)
	}
	add("device", c.Device)
	add("idmap", c.IDMap)
	add("dtype", strings.Join(c.DType, ","))
	add("budget", c.Budget)
	add("max-samples", c.MaxSamples)
	add("cache", c.Cache)
	add("timer", c.Timer)
	add("seed", c.Seed)
	add("timeout", c.Timeout)
	return args
}

package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/layout"
)

// CaseFlags say what is measured and how. run takes them, and ab passes them on.
type CaseFlags struct {
	Matrix []string             `placeholder:"SPEC" sep:"none" help:"A file, a folder of files, or uniform:SxK, rmat:SxK or banded:SxK (2^S rows, K entries a row). Repeatable. Default: two generated matrices sized for the device."`
	Expr   []string             `placeholder:"EXPR" sep:"none" help:"An indexing expression to profile, written as in NumPy. Repeatable."`
	Device harness.DeviceChoice `placeholder:"DEVICE" default:"auto" help:"auto, cpu, cuda or cuda:N. auto takes the CPU only where there is no GPU."`
	IDMap  string               `name:"idmap" default:"both" enum:"both,dense,sparse" help:"Id-map modes: ${enum}."`
	DType  []string             `name:"dtype" default:"float32" help:"Value types: bool, int32, int64, float32, float64, complex64, complex128."`

	Budget     time.Duration `group:"Measuring" placeholder:"TIME" help:"Sampling time for each round of a case. Default: 50ms on a GPU, 15ms on the CPU."`
	MaxSamples int           `group:"Measuring" default:"50" help:"Most samples in each round of a case."`
	Cache      string        `group:"Measuring" default:"warm" enum:"warm,cold" help:"cold flushes the cache before each sample."`
	Check      string        `group:"Measuring" default:"first" enum:"first,all,none" help:"Rounds in which results are checked: ${enum}."`
	Timer      string        `group:"Measuring" default:"auto" enum:"auto,cupti,events" help:"Source of GPU times: ${enum}. auto takes event pairs only where CUPTI cannot be had."`
	Seed       uint64        `group:"Measuring" default:"1" help:"Seed of random operands and of the order of cases."`
	Timeout    time.Duration `group:"Measuring" default:"10m" help:"Time after which a round of a case counts as hung."`
}

func (c *CaseFlags) check() error {
	switch {
	case c.MaxSamples < 1 || c.MaxSamples > maxSamples:
		return fmt.Errorf("--max-samples must be from 1 to %d", maxSamples)
	case c.Budget < 0:
		return errors.New("--budget must not be negative")
	case c.Timeout <= c.Budget:
		return errors.New("--timeout must be longer than --budget")
	case len(c.DType) == 0:
		return errors.New("--dtype names no type")
	}
	_, err := parseDTypes(c.DType)
	return err
}

// choose sets the cases of a run. patterns are the names or globs of workloads.
func (c *CaseFlags) choose(o *harness.Options, catalogue harness.Catalogue, patterns []string) (err error) {
	o.Matrices, o.Modes = c.Matrix, []string{c.IDMap}
	if c.IDMap == "both" {
		o.Modes = []string{layout.Dense, layout.Sparse}
	}
	if o.DTypes, err = parseDTypes(c.DType); err != nil {
		return err
	}
	if len(patterns)+len(c.Expr) == 0 {
		patterns = []string{"*"}
	}
	if o.Workloads, err = catalogue.Select(patterns); err != nil {
		return fmt.Errorf("%w; see \"profile list\"", err)
	}
	for _, source := range c.Expr {
		workload, err := catalogue.Expr(source)
		if err != nil {
			return fmt.Errorf("--expr: %w", err)
		}
		o.Workloads = append(o.Workloads, workload)
	}
	return nil
}

// args returns the flags but for --check, which ab sets for each pair. Defaults are
// spelt out, since another release may have others.
func (c *CaseFlags) args() []string {
	var args []string
	add := func(name string, value any) { args = append(args, fmt.Sprintf("--%s=%v", name, value)) }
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

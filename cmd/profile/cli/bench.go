package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/workloads"
	"github.com/sparsetrace/sparsetrace/workloads/peers"
)

type benchCommand struct {
	Workloads []string `arg:"" optional:"" name:"workload" help:"Names or globs of matrix workloads. Default: the 14 reference ones."`

	Matrix []string             `placeholder:"SPEC" sep:"none" help:"As for \"profile run\". Repeatable. Default: a small matrix, and a uniform and an rmat one sized for the device."`
	Device harness.DeviceChoice `placeholder:"DEVICE" default:"auto" help:"auto, cpu, cuda or cuda:N."`
	DType  []string             `name:"dtype" default:"float32" help:"Value types, as for \"profile run\"."`
	CSC    bool                 `name:"csc" help:"Store every matrix as CSC."`
	Int64  bool                 `name:"int64" help:"Give every matrix 64-bit indices."`
	Peers  []string             `placeholder:"NAME" help:"cupy and torch on a GPU, scipy and graphblas on the CPU, or none. Default: both of the device's."`
	Python string               `placeholder:"PATH" default:"python3" env:"SPARSETRACE_PYTHON" help:"The Python that has the peers."`
	Format string               `default:"table" enum:"table,markdown,csv" help:"Format of the report: ${enum}."`

	Budget   time.Duration `group:"Measuring" default:"100ms" help:"Sampling time for each party and case. Slow cases get three samples, or as many as a second allows."`
	Timeout  time.Duration `group:"Measuring" default:"1m" help:"Time after which a peer is given up on for a case."`
	Check    bool          `group:"Measuring" default:"true" negatable:"" help:"Check results that no peer confirms."`
	Trace    bool          `group:"Measuring" default:"true" negatable:"" help:"On a GPU, time our kernels again with launch tracing on."`
	Launches bool          `group:"Measuring" help:"List the device time of each launch. Needs a GPU, and a table or Markdown."`
	Seed     uint64        `group:"Measuring" default:"1" help:"Seed of random operands."`
}

func (*benchCommand) Help() string {
	return `Everyone gets the same arrays. A peer's time counts only if its result is the same as ours.

Examples:

  profile bench
  profile bench --matrix hub:20x32 --dtype float64 --csc --int64 --format markdown
  profile bench 'col-*' --matrix rmat:22x16 --peers none --launches`
}

// Validate is called by the parser.
func (c *benchCommand) Validate() error {
	switch {
	case c.Budget <= 0:
		return errors.New("--budget must be positive")
	case c.Timeout <= 2*c.Budget:
		return errors.New("--timeout must be over twice --budget")
	case len(c.DType) == 0:
		return errors.New("--dtype names no type")
	case c.Launches && (!c.Trace || c.Format == "csv"):
		return errors.New("--launches goes with neither --no-trace nor --format csv")
	}
	return nil
}

func (c *benchCommand) kernels() ([]workloads.Kernel, error) {
	if len(c.Workloads) == 0 {
		return workloads.Reference(), nil
	}
	all := slices.Concat(workloads.Reference(), workloads.Variations())
	var catalogue harness.Catalogue
	for _, k := range all {
		catalogue.Workloads = append(catalogue.Workloads, k.Workload())
	}
	chosen, err := catalogue.Select(c.Workloads)
	if err != nil {
		return nil, fmt.Errorf("%w; bench takes those in \"profile list\" whose names have no slash", err)
	}
	return slices.DeleteFunc(all, func(k workloads.Kernel) bool {
		return !slices.ContainsFunc(chosen, func(w harness.Workload) bool { return w.Name == k.Name })
	}), nil
}

func (c *benchCommand) options(device *harness.Device) (o peers.Options, err error) {
	o = peers.Options{Python: c.Python, Seed: c.Seed, Budget: c.Budget, Timeout: c.Timeout, Check: c.Check, Trace: c.Trace}
	if c.Launches && device.GPU == nil {
		return o, errors.New("--launches needs a GPU")
	}
	if o.Kernels, err = c.kernels(); err != nil {
		return o, err
	}
	if o.DTypes, err = parseDTypes(c.DType); err != nil {
		return o, err
	}
	o.Peers = peers.Names(device.GPU != nil)
	for _, name := range c.Peers {
		if name != "none" && !slices.Contains(o.Peers, name) {
			return o, fmt.Errorf("--peers: on %s choose from %s and none, not %q", device.Name(), strings.Join(o.Peers, ", "), name)
		}
	}
	o.Peers = slices.DeleteFunc(o.Peers, func(name string) bool { return len(c.Peers) > 0 && !slices.Contains(c.Peers, name) })
	return o, nil
}

func parseDTypes(names []string) (dtypes []tensor.DType, _ error) {
	for _, name := range names {
		dtype, err := tensor.ParseDType(name)
		if err != nil {
			return nil, fmt.Errorf("--dtype: %w", err)
		}
		dtypes = append(dtypes, dtype)
	}
	return dtypes, nil
}

func (c *benchCommand) matrices(device *harness.Device) (all []string, _ error) {
	specs := c.Matrix
	if len(specs) == 0 {
		specs = peers.DefaultMatrices(device.GPUBytes())
	}
	for _, spec := range specs {
		if c.CSC {
			spec += workloads.SuffixCSC
		}
		if c.Int64 {
			spec += workloads.SuffixInt64
		}
		more, err := workloads.Expand(spec)
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	return all, nil
}

// interruptible returns a context that the first signal cancels, so that work can
// end in good order. A second signal ends the program at once.
func (a *app) interruptible() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(a.ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func (c *benchCommand) Run(a *app) error {
	device, err := a.openDevice(c.Device)
	if err != nil {
		return err
	}
	defer device.Close()
	options, err := c.options(device)
	if err != nil {
		return usageError{err}
	}
	if options.Matrices, err = c.matrices(device); err != nil {
		return err
	}
	ctx, stop := a.interruptible()
	defer stop()
	progress := newProgress(a)
	options.Observer = progress
	results, err := peers.Run(ctx, device, options)
	progress.close()
	err = interruption(err)
	if len(results.Rows) == 0 {
		return err
	}
	return cmp.Or(results.Err(), err, benchSheet(results, c.Launches).Write(a.stdout, c.Format))
}

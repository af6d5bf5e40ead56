package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/capture"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/reports"
	"github.com/sparsetrace/sparsetrace/workloads/replay"
)

type replayCommand struct {
	Capture string `arg:"" optional:"" help:"A file from \"profile run --capture\". If it holds kernels it is code, and runs as you."`

	Once   bool                 `xor:"once" help:"Run the operation exactly once, in this process, untimed and untraced: for ncu or compute-sanitizer."`
	Device harness.DeviceChoice `placeholder:"DEVICE" default:"auto" help:"auto, cpu, cuda or cuda:N. auto takes the CPU only where there is no GPU."`
	IDMap  string               `name:"idmap" default:"auto" enum:"auto,both,dense,sparse" help:"Id-map modes: ${enum}. auto is both, but the captured one with --once or for your own kernels."`
	Out    string               `xor:"once" placeholder:"DIR" help:"A new or empty folder for the trace and results.json. Default: runs/DATE-TIME."`
	Format string               `default:"table" enum:"table,markdown,csv,json,html" help:"Format of the report: ${enum}."`
	Schema bool                 `help:"Print the FlatBuffers schema of captures, for flatc, and do nothing else."`

	Rounds int `group:"Measuring" default:"6" help:"Fresh processes that measure the case. Each checks the output."`
	SampleFlags
}

func (*replayCommand) Help() string {
	return `The exit status is 4 if the output does not match.

Examples:

  profile run col-gather --matrix web.mtx --capture slow.capture
  profile replay slow.capture --device cpu --out run2
  ncu --set full profile replay --once slow.capture`
}

// Validate is called by the parser.
func (c *replayCommand) Validate() error {
	switch {
	case c.Schema == (c.Capture != ""):
		return errors.New("give either a capture or --schema")
	case c.Once && c.IDMap == "both":
		return errors.New("--once runs one id-map mode; choose dense or sparse")
	case c.Rounds < 1 || c.Rounds > maxRounds:
		return fmt.Errorf("--rounds must be from 1 to %d", maxRounds)
	}
	return c.check()
}

func (c *replayCommand) Run(a *app) error {
	if c.Schema {
		_, err := io.WriteString(a.stdout, params.Schema)
		return err
	}
	f, err := capture.Open(c.Capture)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := replay.Validate(f.Capture); err != nil {
		return fmt.Errorf("%s: %w", c.Capture, err)
	}
	run := c.measure
	if c.Once {
		run = c.once
	}
	if err := run(a, f); err != nil {
		return err
	}
	a.note(verdict(f.Capture))
	if c.Once && f.Kernels != nil && f.Status == layout.Wrong {
		a.note("--once finds no write outside an array, unless under compute-sanitizer")
	}
	return nil
}

// verdict says what it means that a replay passed.
func verdict(c *params.Capture) string {
	switch c.Status {
	case layout.Wrong:
		return "the output is right; the one captured on " + c.Processor + " was wrong"
	case layout.Failed:
		return "the kernels ran, and passed any check that the capture holds; on " + c.Processor + " they failed"
	}
	text := "the output matches the one captured on " + c.Processor
	if c.Status != layout.Verified {
		text += ", which was not checked"
	}
	return text
}

func (c *replayCommand) modes(saved *params.Capture) []string {
	switch {
	case c.IDMap == layout.Dense || c.IDMap == layout.Sparse:
		return []string{c.IDMap}
	case c.IDMap == "auto" && (c.Once || saved.Kernels != nil):
		return []string{saved.Mode}
	}
	return []string{layout.Dense, layout.Sparse}
}

func (c *replayCommand) once(a *app, f *capture.File) error {
	device, err := harness.OpenDevice(c.Device)
	if err != nil {
		return err
	}
	if device.NoGPU != nil {
		a.note(fmt.Sprint("running on the CPU: ", device.NoGPU))
	}
	return cmp.Or(replay.Once(device, f.Capture, c.modes(f.Capture)[0]), device.Close())
}

func (c *replayCommand) measure(a *app, f *capture.File) error {
	workload, err := replay.Workload(f, c.Capture)
	if err := cmp.Or(err, a.checkStdout(c.Format)); err != nil {
		return err
	}
	o := c.options()
	o.Workloads, o.Described, o.DTypes = []harness.Workload{workload}, []layout.Input{f.Input}, []tensor.DType{f.DType}
	o.Device, o.Modes, o.Rounds, o.Seed = c.Device, c.modes(f.Capture), c.Rounds, uint64(f.Seed)
	// A race may show in one round only.
	o.Check = harness.CheckAll
	out, release := reserveOut(c.Out)
	defer release()
	o.Out, o.Creator = out, versionLine()
	results, err := a.measure(a.catalogue(), o, c.Format)
	if results == nil {
		return err
	}
	return cmp.Or(replayOutcome(results), err)
}

// replayOutcome gives the reason of a case that did not pass, a wrong one before any other.
func replayOutcome(results *reports.Results) (err error) {
	for _, c := range results.Cases {
		switch c.Status {
		case layout.Wrong:
			return harness.Wrongf("%s", c.Reason)
		case layout.Failed, layout.Skipped:
			err = fmt.Errorf("the case could not be replayed: %s", c.Reason)
		}
	}
	return err
}

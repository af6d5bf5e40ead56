package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/reports"
	"github.com/sparsetrace/sparsetrace/reports/regions"
)

type reportCommand struct {
	Path string `arg:"" help:"A run's folder, the anchor file of a trace, or a results.json."`

	Regions bool   `help:"Report the calls and time of each region instead. This works on any OTF2 trace."`
	Format  string `default:"table" enum:"table,markdown,csv,json,benchfmt" help:"One of ${enum}. benchstat reads benchfmt."`
	Output  string `short:"o" placeholder:"FILE" help:"Write to FILE and not to standard output."`
}

func (*reportCommand) Help() string {
	return `Examples:

  profile report run1
  profile report run1/results.json --format markdown -o comment.md
  profile report scorep-run/traces.otf2 --regions`
}

// Validate is called by the parser.
func (c *reportCommand) Validate() error {
	if c.Regions && c.Format == reports.Benchfmt {
		return errors.New("--regions has no benchfmt form")
	}
	return nil
}

func (c *reportCommand) Run(a *app) error {
	if err := c.checkOutput(); err != nil {
		return err
	}
	// An earlier report is replaced only by a whole one.
	var report bytes.Buffer
	if err := c.write(&report); err != nil {
		return err
	}
	if c.Output != "" {
		return os.WriteFile(c.Output, report.Bytes(), 0o666)
	}
	_, err := report.WriteTo(a.stdout)
	return err
}

// checkOutput refuses to write over the input, or over a part of any run.
func (c *reportCommand) checkOutput() error {
	output, err := os.Stat(c.Output)
	if err != nil {
		return nil //nolint:nilerr // there is nothing to write over
	}
	path, err := filepath.EvalSymlinks(c.Output)
	if err != nil {
		path = c.Output
	}
	input, _ := os.Stat(c.Path)
	_, noTrace := os.Stat(filepath.Join(filepath.Dir(path), layout.AnchorFile))
	isResults := filepath.Base(path) == layout.ResultsFile && noTrace == nil
	if ext := filepath.Ext(path); ext == ".otf2" || ext == ".def" || ext == ".evt" || isResults || os.SameFile(input, output) {
		return fmt.Errorf("%s is part of a run, and is never overwritten; choose another --output", c.Output)
	}
	return nil
}

func (c *reportCommand) write(w io.Writer) error {
	if !c.Regions {
		results, err := reports.Load(c.Path)
		if errors.Is(err, reports.ErrNoRun) {
			return fmt.Errorf("%w; try --regions", err)
		} else if err != nil {
			return err
		}
		return results.Write(w, c.Format)
	}
	if reports.IsResultsFile(c.Path) {
		return fmt.Errorf("%s is not a trace; --regions takes a run's folder or a .otf2 file", c.Path)
	}
	anchor, err := reports.Anchor(c.Path)
	if err != nil {
		return err
	}
	rows, err := regions.Read(anchor)
	if err != nil {
		return err
	}
	return reports.WriteRegions(w, rows, c.Format)
}

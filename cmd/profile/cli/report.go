package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/alecthomas/kong"

	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/reports"
	"github.com/sparsetrace/sparsetrace/reports/foreign"
	"github.com/sparsetrace/sparsetrace/reports/html"
	"github.com/sparsetrace/sparsetrace/reports/perfetto"
	"github.com/sparsetrace/sparsetrace/reports/regions"
)

type reportCommand struct {
	Path string `arg:"" help:"A run's folder, the anchor file of any OTF2 trace, or a results.json."`

	Regions bool   `help:"Report only the calls and time of each region."`
	Format  string `default:"table" enum:"table,markdown,csv,json,benchfmt,html,perfetto" help:"One of ${enum}. benchstat reads benchfmt, and ui.perfetto.dev opens perfetto."`
	OutputFlag
}

func (*reportCommand) Help() string {
	return `Examples:

  profile report run1
  profile report run1 --format html -o run1.html
  profile report run1/results.json --format markdown -o comment.md
  profile report scorep-run/traces.otf2 --format perfetto -o run.pftrace`
}

// Validate is called by the parser.
func (c *reportCommand) Validate(ctx *kong.Context) error {
	c.settleFormat(ctx, &c.Format)
	if c.Regions && (c.Format == reports.Benchfmt || c.Format == perfetto.Format) {
		return fmt.Errorf("--regions has no %s form", c.Format)
	}
	return nil
}

func (c *reportCommand) Run(a *app) error {
	if err := c.checkOutput(a, c.Format, c.Path); err != nil {
		return err
	}
	if c.Format == perfetto.Format {
		anchor, _, err := c.open(a, "--format perfetto")
		if err != nil {
			return err
		}
		return c.stream(a, func(w io.Writer) error { return perfetto.Write(w, anchor) })
	}
	if c.Regions {
		return c.deliver(a, func(w io.Writer) error { return c.writeRegions(a, w) })
	}
	return c.deliver(a, func(w io.Writer) error { return c.write(a, w) })
}

// noteDescription serves the reports that have no place for a trace's description,
// where tracers put their warnings.
func (a *app) noteDescription(text string) {
	if text != "" {
		a.note("the trace says: " + text)
	}
}

func (c *reportCommand) write(a *app, w io.Writer) error {
	results, err := reports.Load(c.Path)
	if errors.Is(err, reports.ErrNoRun) {
		return c.writeForeign(a, w)
	} else if err != nil {
		return err
	}
	return writeResults(w, results, c.Path, c.Format)
}

// writeResults writes the report of the results that were loaded from path.
func writeResults(w io.Writer, results *reports.Results, path, format string) error {
	if format == html.Format {
		return html.Page{Title: path, Parts: results.Parts(), Sides: []html.Side{{Results: results, Trace: traceAt(path)}}}.Write(w)
	}
	return results.Write(w, format)
}

// writeForeign reports on a trace that holds no run.
func (c *reportCommand) writeForeign(a *app, w io.Writer) error {
	anchor := traceAt(c.Path)
	report, err := foreign.Read(anchor)
	if err != nil {
		return err
	}
	if c.Format == html.Format {
		return c.tracePage(anchor, report.Parts()).Write(w)
	}
	if c.Format == reports.CSV {
		a.noteDescription(report.Description)
	}
	return report.Write(w, c.Format)
}

func (c *reportCommand) tracePage(anchor string, parts []reports.Part) html.Page {
	return html.Page{Title: c.Path, Parts: parts, Sides: []html.Side{{Trace: anchor}}}
}

func (c *reportCommand) writeRegions(a *app, w io.Writer) error {
	anchor, r, err := c.open(a, "--regions")
	if err != nil {
		return err
	}
	rows, err := regions.Of(r)
	if errors.Is(err, regions.ErrIrregular) {
		return fmt.Errorf("%s: %w; without --regions, the report gives the times that can be known", anchor, err)
	} else if err != nil {
		return err
	}
	if c.Format == html.Format {
		return c.tracePage(anchor, reports.RegionParts(rows)).Write(w)
	}
	return reports.WriteRegions(w, rows, c.Format)
}

// open returns the trace that a flag has need of.
func (c *reportCommand) open(a *app, flag string) (anchor string, r *otf2.Reader, err error) {
	if reports.IsResultsFile(c.Path) {
		return "", nil, fmt.Errorf("%s is not a trace; %s takes a run's folder or a .otf2 file", c.Path, flag)
	}
	if anchor, err = reports.Anchor(c.Path); err != nil {
		return "", nil, err
	}
	if r, err = otf2.Open(anchor); err == nil {
		a.noteDescription(r.Description)
	}
	return anchor, r, err
}

// traceAt returns the anchor file of the run at path, or nothing if it has only results.
func traceAt(path string) string {
	if anchor, err := reports.Anchor(path); err == nil && !reports.IsResultsFile(path) {
		return anchor
	}
	return ""
}

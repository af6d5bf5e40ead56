package cli

import (
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/reports"
)

type checkCommand struct {
	Trace string `arg:"" help:"A run's folder, or the anchor file of any OTF2 trace."`
}

func (*checkCommand) Help() string {
	return `It reads every record, and prints a line for each fault, with its location and record. It finds those that otf2-print lets through too, such as spans that do not end and wrong event counts. The exit status is 1 if there is any.

Examples:

  profile check run1
  profile check scorep-run/traces.otf2`
}

func (c *checkCommand) Run(a *app) error {
	anchor, err := reports.Anchor(c.Trace)
	if err != nil {
		return err
	}
	found, err := otf2.Inspect(anchor)
	if err != nil {
		return err
	}
	for _, fault := range found.Faults {
		fmt.Fprintln(a.stdout, reports.Printable(fault.Error()))
	}
	if n := len(found.Faults); n > 0 {
		return fmt.Errorf("%s has %s; the first is: %w", anchor, english.Plural(n, "fault", ""), found.Faults[0])
	}
	if found.Skipped > 0 {
		a.note(fmt.Sprintf("not checked, as newer than OTF2 3.0: %s", english.Plural(int(found.Skipped), "record", "")))
	}
	_, err = fmt.Fprintf(a.stdout, "%s: no faults in %s events on %s\n", reports.Printable(anchor), humanize.Comma(int64(found.Events)), english.Plural(found.Locations, "location", ""))
	return err
}

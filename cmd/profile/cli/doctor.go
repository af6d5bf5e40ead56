package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/cmd/profile/doctor"
	"github.com/sparsetrace/sparsetrace/reports"
)

type doctorCommand struct {
	Strict  bool          `help:"Fail on a warning too: no GPU, a busy or throttled one, or no CUPTI."`
	Timeout time.Duration `default:"30s" help:"Time after which a library or the driver counts as hung."`
	Probe   string        `hidden:""`
}

func (*doctorCommand) Help() string {
	return `It opens each visible GPU and runs one small kernel on it.

Exit status: 1 if there is a fault, which would stop a run; otherwise 0.

Examples:

  profile doctor
  srun --gpus=1 profile doctor --strict`
}

// Validate is called by the parser.
func (c *doctorCommand) Validate() error {
	if c.Timeout <= 0 {
		return errors.New("--timeout must be positive")
	}
	return nil
}

func (c *doctorCommand) Run(a *app) error {
	if c.Probe != "" {
		return doctor.Serve(c.Probe)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	findings := doctor.Doctor{
		Command: func(probe string) []string { return []string{self, "doctor", "--probe", probe} },
		Timeout: c.Timeout,
	}.Examine(a.ctx)

	w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%s\tprogram\t%s, %s, %s\n", doctor.OK, versionLine(), runtime.GOARCH, reports.Printable(self))
	count := map[doctor.Status]int{}
	for _, f := range findings {
		count[f.Status]++
		// What follows a semicolon is a consequence or a remedy.
		fmt.Fprintf(w, "%s\t%s\t%s\n", f.Status, f.Topic, strings.ReplaceAll(reports.Printable(f.Text), "; ", "\n\t\t"))
	}
	if err := w.Flush(); err != nil {
		return err
	}
	if faults, warnings := count[doctor.Fault], count[doctor.Warning]; faults > 0 || c.Strict && warnings > 0 {
		return fmt.Errorf("found %s and %s", english.Plural(faults, "fault", ""), english.Plural(warnings, "warning", ""))
	}
	return nil
}

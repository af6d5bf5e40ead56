package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/alecthomas/kong"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/reports"
	"github.com/sparsetrace/sparsetrace/reports/change"
	"github.com/sparsetrace/sparsetrace/reports/gate"
	"github.com/sparsetrace/sparsetrace/reports/gate/render"
)

// A percentage is a fraction that is written as in "3%".
type percentage float64

// UnmarshalText insists on the sign, since 0.03 and 3 could both mean 3%.
func (p *percentage) UnmarshalText(text []byte) error {
	number, hasSign := strings.CutSuffix(string(text), "%")
	value, err := strconv.ParseFloat(number, 64)
	if inRange := value > 0 && value <= 1000; !hasSign || err != nil || !inRange {
		return fmt.Errorf("%q is not a percentage above 0%% and up to 1000%%, such as 3%%", text)
	}
	*p = percentage(value / 100)
	return nil
}

func (p percentage) String() string { return fmt.Sprintf("%.10g%%", 100*float64(p)) }

// VerdictFlags are those that compare and ab share.
type VerdictFlags struct {
	Threshold percentage `default:"3%" help:"The least change that counts."`
	Strict    bool       `help:"Fail on inconclusive and missing rows too."`
	Format    string     `default:"table" enum:"table,markdown,csv,json,html" help:"Format of the report: ${enum}."`
}

func (f VerdictFlags) options() gate.Options {
	return gate.Options{Threshold: float64(f.Threshold), Strict: f.Strict}
}

func (f VerdictFlags) args() []string {
	if f.Strict {
		return []string{"--threshold=" + f.Threshold.String(), "--strict"}
	}
	return []string{"--threshold=" + f.Threshold.String()}
}

type compareCommand struct {
	Base string `arg:"" help:"A run's folder, the anchor file of a trace, or a results.json."`
	Head string `arg:"" help:"The same, after the change."`

	VerdictFlags
	OutputFlag
}

func (*compareCommand) Help() string {
	return `It needs no GPU. Runs made apart cannot tell a change in the code from one in the machine as well as "profile ab" can.

Examples:

  profile compare before after
  profile compare baseline.json run1 --threshold 5% --format markdown
  profile compare before after --format html -o change.html`
}

// Validate is called by the parser.
func (c *compareCommand) Validate(ctx *kong.Context) error {
	c.settleFormat(ctx, &c.Format)
	return nil
}

func (c *compareCommand) Run(a *app) error {
	if err := c.checkOutput(a, c.Format, c.Base, c.Head); err != nil {
		return err
	}
	base, err := loadSide(c.Base)
	if err != nil {
		return err
	}
	head, err := loadSide(c.Head)
	if err != nil {
		return err
	}
	comparison := gate.Compare(base, head, c.options())
	if reflect.DeepEqual(base.Results, head.Results) {
		comparison.Identical = "runs"
	}
	comparison.Command = shellescape.QuoteCommand(append([]string{"profile", "compare", c.Base, c.Head}, c.args()...))
	err = c.deliver(a, func(w io.Writer) error { return render.Comparison(w, comparison, c.Format) })
	return cmp.Or(err, gateError(comparison))
}

func loadSide(path string) (gate.Side, error) {
	results, err := reports.Load(path)
	return gate.Side{Name: path, Trace: traceAt(path), Results: results}, err
}

// A slowerError is the failure of a gate that found a slowdown and nothing worse.
type slowerError struct{ error }

// gateError returns an error, of the kind that sets the exit status, if the gate fails.
func gateError(c *gate.Comparison) error {
	err := errors.New(strings.Join(append([]string{render.Headline(c)}, c.Problems...), "; "))
	switch c.Failure() {
	case "":
		return nil
	case gate.Wrong:
		return harness.Wrongf("%v", err)
	case change.Slower:
		return slowerError{err}
	}
	return err
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/alecthomas/kong"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/reports"
	"github.com/sparsetrace/sparsetrace/workloads/suite"
)

// kernelTimeout replaces the usual --timeout for users' kernels, which do hang.
const kernelTimeout = 2 * time.Minute

// SuiteFlags name a suite file.
type SuiteFlags struct {
	Suite suitePath `placeholder:"FILE" help:"A suite file: your own kernels, or a choice of workloads. Flags override it. It is code, and runs as you."`

	// SuiteData is how ab gives both sides the same matrices.
	SuiteData string `hidden:"" placeholder:"DIR"`
}

// A suitePath also knows which flags were typed beside it, since a default yields to the suite.
type suitePath struct {
	path  string
	typed []string
}

// Decode is called by the parser.
func (s *suitePath) Decode(ctx *kong.DecodeContext) error {
	if s.path != "" {
		return errors.New("a run takes one suite")
	}
	if err := ctx.Scan.PopValueInto("file", &s.path); err != nil || s.path != "" {
		return err
	}
	return errors.New("expected a file")
}

// AfterApply is called by the parser.
func (s *suitePath) AfterApply(ctx *kong.Context) error {
	for _, step := range ctx.Path {
		if step.Flag != nil {
			s.typed = append(s.typed, step.Flag.Name)
		}
	}
	return nil
}

// yields reports whether the suite, if it has a say, decides in place of the flag.
func (s *suitePath) yields(flag string) bool { return s.path != "" && !slices.Contains(s.typed, flag) }

// openSuite returns a suite, and those of its workloads that match the patterns, if there are any.
func openSuite(path, dataDir string, catalogue harness.Catalogue, patterns []string) (*suite.Suite, []harness.Workload, error) {
	s, err := suite.Open(path, dataDir)
	if err != nil {
		return nil, nil, err
	}
	if catalogue.Workloads, err = s.Workloads(catalogue); err != nil || len(patterns) == 0 {
		return s, catalogue.Workloads, err
	}
	chosen, err := catalogue.Select(patterns)
	if err != nil {
		err = fmt.Errorf("%w; see \"profile list --suite %s\"", err, shellescape.Quote(path))
	}
	return s, chosen, err
}

// withSuite returns the flags as the suite fills them in, and the workloads chosen from it.
func (c CaseFlags) withSuite(catalogue harness.Catalogue, patterns []string) (CaseFlags, []harness.Workload, error) {
	s, chosen, err := openSuite(c.Suite.path, c.SuiteData, catalogue, patterns)
	if err != nil {
		return c, nil, err
	}
	if len(c.Matrix) == 0 {
		c.Matrix = s.Matrices()
	}
	if c.Suite.yields("dtype") && len(s.DTypes) > 0 {
		c.DType = s.DTypes
	}
	if c.Suite.yields("idmap") {
		c.IDMap = cmp.Or(s.IDMap, c.IDMap)
	}
	if c.Suite.yields("timeout") {
		if len(c.Expr) == 0 && !slices.ContainsFunc(chosen, func(w harness.Workload) bool { return !suite.Owns(w) }) {
			c.Timeout = kernelTimeout + c.Budget
		}
		c.Timeout = cmp.Or(s.Timeout, c.Timeout)
	}
	return c, chosen, c.check()
}

// unmeasured returns an error if a suite was run and every case was skipped.
func (s *SuiteFlags) unmeasured(results *reports.Results) error {
	if skipped := results.Count(layout.Skipped); s.Suite.path == "" || skipped == 0 || results.Count(layout.Verified)+results.Count(layout.Timed) > 0 {
		return nil
	}
	return fmt.Errorf("every case was skipped; \"profile compile %s\" checks a suite without a GPU", shellescape.Quote(s.Suite.path))
}

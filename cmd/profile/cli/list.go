package cli

import (
	"fmt"
	"text/tabwriter"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/reports"
)

type listCommand struct {
	Workloads []string `arg:"" optional:"" name:"workload" help:"Names or globs. Default: all."`
	SuiteFlags
}

func (c *listCommand) Run(a *app) error {
	workloads, err := c.choose(a.catalogue())
	if err != nil {
		return usageError{err}
	}
	w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, workload := range workloads {
		fmt.Fprintf(w, "%s\t%s\n", reports.Printable(workload.Name), reports.Printable(workload.Doc))
	}
	return w.Flush()
}

func (c *listCommand) choose(catalogue harness.Catalogue) ([]harness.Workload, error) {
	if c.Suite.path == "" {
		return catalogue.Select(firstGiven(c.Workloads, []string{"*"}))
	}
	_, chosen, err := openSuite(c.Suite.path, c.SuiteData, catalogue, c.Workloads)
	return chosen, err
}

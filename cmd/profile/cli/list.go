package cli

import (
	"fmt"
	"text/tabwriter"
)

type listCommand struct {
	Workloads []string `arg:"" optional:"" name:"workload" default:"*" help:"Names or globs. Default: all."`
}

func (c *listCommand) Run(a *app) error {
	catalogue := a.catalogue()
	workloads, err := catalogue.Select(c.Workloads)
	if err != nil {
		return usageError{err}
	}
	w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, workload := range workloads {
		fmt.Fprintf(w, "%s\t%s\n", workload.Name, workload.Doc)
	}
	return w.Flush()
}

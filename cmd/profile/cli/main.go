package cli

import (
	"context"
	"os"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/workloads"
)

// Main runs the command line of this process, and exits.
func Main() {
	harness.ServeIfWorker(workloads.Catalogue)
	os.Exit((&app{context.Background(), os.Stdout, os.Stderr, workloads.Catalogue}).main(os.Args[1:]))
}

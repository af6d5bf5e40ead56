package harness

import (
	"context"
	"os"

	"al.essio.dev/pkg/shellescape"

	"github.com/sparsetrace/sparsetrace/harness/layout"
)

// provenance returns what is needed to repeat this process's run.
func provenance(_ context.Context, program string) layout.Provenance {
	return layout.Provenance{Program: program, Command: shellescape.QuoteCommand(os.Args)}
}

package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/workloads"
	"github.com/sparsetrace/sparsetrace/workloads/replay"
	"github.com/sparsetrace/sparsetrace/workloads/suite"
)

// Main runs the command line of this process, and exits. Workers are this same
// program, so call it first thing in main, with the same definitions every time.
//
// The definitions are the program's own workloads: [harness.Workload] values, or
// functions from package workloads/bind. A run that names no workload measures
// them, and the built-in ones can still be named. docs/go.md is the manual.
func Main(own ...harness.Definition) {
	catalogue := builtIn()
	a := &app{context.Background(), os.Stdout, os.Stderr, func() harness.Catalogue { return catalogue }}
	if err := catalogue.Register(own...); err != nil {
		a.note(err.Error())
		os.Exit(exitError)
	}
	harness.ServeIfWorker(a.catalogue)
	os.Exit(a.main(os.Args[1:]))
}

// builtIn returns the catalogue of profile itself.
func builtIn() harness.Catalogue {
	catalogue := workloads.Catalogue()
	suite.Register(&catalogue)
	replay.Register(&catalogue)
	return catalogue
}

const module = "github.com/sparsetrace/sparsetrace"

// builtVersion returns the version of this module in a program, and that of the
// program's own module if it is another.
func builtVersion(info *debug.BuildInfo) string {
	for _, dep := range info.Deps {
		if dep.Path == module {
			// A folder that stands in for the module has no version, whatever go.mod requires.
			ours := cmp.Or(cmp.Or(dep.Replace, dep).Version, "(devel)")
			return fmt.Sprintf("%s in %s %s", ours, cmp.Or(info.Main.Path, info.Path), cmp.Or(info.Main.Version, "(devel)"))
		}
	}
	return info.Main.Version
}

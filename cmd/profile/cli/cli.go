// Package cli is the command line of profile: flags in, exit status out.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/reports"
)

// Exit statuses.
const (
	exitOK     = 0
	exitError  = 1
	exitUsage  = 2
	exitSlower = 3
	exitWrong  = 4
)

const description = `Profile sparse kernels on the GPU or the CPU, record every launch in an OTF2 trace, and report throughput with dense and sparse id maps side by side.

Examples:

  profile run                                 everything, on generated matrices
  profile run --matrix web.mtx --out run1     everything, on your matrix
  profile report run1 --format markdown       the same tables, for a pull request
  profile ab main .                           is my work slower than main?

Exit status: 0 fine, 1 error, 2 usage, 3 slower, 4 wrong result.`

type commands struct {
	Run     runCommand     `cmd:"" help:"Measure workloads, write a trace and print its report."`
	List    listCommand    `cmd:"" help:"List the workloads."`
	Compile compileCommand `cmd:"" help:"Check a suite and compile its kernels, with no GPU."`
	Eval    evalCommand    `cmd:"" help:"Evaluate one indexing expression on a matrix."`
	Report  reportCommand  `cmd:"" help:"Print the report of a run, or the regions of any OTF2 trace."`
	Compare compareCommand `cmd:"" help:"Compare two stored runs."`
	AB      abCommand      `cmd:"" name:"ab" help:"Build two versions, run them in turns, and say what is slower."`
	Merge   mergeCommand   `cmd:"" help:"Merge runs, or their shards, into one trace."`
	Replay  replayCommand  `cmd:"" help:"Run a captured case again, and say whether its output matches."`
	Check   checkCommand   `cmd:"" help:"Look for faults in any OTF2 trace."`
	Doctor  doctorCommand  `cmd:"" help:"Say what this machine has, what it lacks, and the remedy."`
	Bench   benchCommand   `cmd:"" help:"Time the kernels beside CuPy and PyTorch, or SciPy and GraphBLAS."`

	Completion completionCommand `cmd:"" help:"Print the script that completes commands in bash, zsh or fish."`

	Version kong.VersionFlag `help:"Print the version."`
}

// An app is what a command has of the world.
type app struct {
	ctx            context.Context
	stdout, stderr io.Writer
	catalogue      func() harness.Catalogue
}

// A usageError is a fault in the command line.
type usageError struct{ error }

func (a *app) main(args []string) int {
	err := a.dispatch(args)
	if err == nil {
		return exitOK
	}
	a.note(err.Error())
	if errors.Is(err, harness.ErrWrong) {
		return exitWrong
	}
	if _, ok := errors.AsType[slowerError](err); ok {
		return exitSlower
	}
	if _, ok := errors.AsType[usageError](err); ok {
		return exitUsage
	}
	return exitError
}

func (a *app) dispatch(args []string) error {
	answered := false // by --help or --version
	parser, err := kong.New(new(commands),
		kong.Name("profile"),
		kong.Description(description),
		kong.Vars{"version": versionLine()},
		kong.TypeMapper(reflect.TypeFor[time.Duration](), kong.MapperFunc(decodeDuration)),
		kong.Writers(a.stdout, a.stderr),
		kong.Exit(func(int) { answered = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 120}),
	)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		args = []string{"--help"}
	} else if args[0] == "help" {
		args = slices.Concat(args[1:], []string{"--help"})
	}
	if asksForCompletions(args) {
		return a.complete(parser.Model.Node, args)
	}
	command, err := parser.Parse(args)
	if answered {
		return nil
	} else if err != nil {
		return usageError{err}
	}
	return command.Run(a)
}

// note prints one line to standard error.
func (a *app) note(text string) {
	fmt.Fprintln(a.stderr, "profile:", reports.Printable(strings.ReplaceAll(text, "\n", "; ")))
}

// version is set by the linker for a release.
var version string

func versionLine() string {
	built := "(unknown version)"
	if info, ok := debug.ReadBuildInfo(); ok {
		built = builtVersion(info)
	}
	return "sparsetrace profile " + cmp.Or(version, built)
}

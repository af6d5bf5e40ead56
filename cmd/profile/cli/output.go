package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/reports"
	"github.com/sparsetrace/sparsetrace/reports/html"
	"github.com/sparsetrace/sparsetrace/reports/perfetto"
)

// OutputFlag says where a report goes.
type OutputFlag struct {
	Output string `short:"o" placeholder:"FILE" help:"Write to FILE and not to standard output. Without --format, its extension chooses one."`
}

// settleFormat lets the output's extension choose among a command's formats, unless --format was typed.
func (f OutputFlag) settleFormat(ctx *kong.Context, format *string) {
	named := map[string]string{".md": reports.Markdown, ".csv": reports.CSV, ".json": reports.JSON, ".html": html.Format, ".htm": html.Format, ".pftrace": perfetto.Format}[strings.ToLower(filepath.Ext(f.Output))]
	for _, flag := range ctx.Flags() {
		typed := slices.ContainsFunc(ctx.Path, func(step *kong.Path) bool { return step.Flag == flag })
		if flag.Name == "format" && !typed && flag.EnumMap()[named] {
			*format = named
		}
	}
}

// checkStdout refuses to fill a terminal with a format that only a program can show.
func (a *app) checkStdout(format string) error {
	if file, ok := a.stdout.(*os.File); ok && (format == html.Format || format == perfetto.Format) && term.IsTerminal(int(file.Fd())) {
		return usageError{fmt.Errorf("--format %s is not for a terminal; send it to a file, as with > report.%[1]s", format)}
	}
	return nil
}

// checkOutput refuses to write over an input, or over a part of any run.
func (f OutputFlag) checkOutput(a *app, format string, inputs ...string) error {
	if f.Output == "" {
		return a.checkStdout(format)
	}
	output, err := os.Stat(f.Output)
	if err != nil {
		return nil //nolint:nilerr // there is nothing to write over
	}
	isInput := slices.ContainsFunc(inputs, func(path string) bool {
		input, _ := os.Stat(path)
		results, _ := os.Stat(filepath.Join(path, layout.ResultsFile))
		return os.SameFile(input, output) || os.SameFile(results, output)
	})
	if isInput || harness.IsPartOfRun(f.target()) {
		return fmt.Errorf("%s is part of a run, and is never overwritten; choose another --output", f.Output)
	}
	return nil
}

// target returns the file that the output is, or is a link to.
func (f OutputFlag) target() string {
	if path, err := filepath.EvalSymlinks(f.Output); err == nil {
		return path
	}
	return f.Output
}

// inPlace reports whether a new file could not stand in for the output: it is a device,
// a file that some process holds open, or a link to nothing.
func (f OutputFlag) inPlace() bool {
	info, err := os.Stat(f.Output)
	if err != nil {
		_, noLink := os.Lstat(f.Output)
		return noLink == nil
	}
	stdout, _ := os.Stdout.Stat()
	stderr, _ := os.Stderr.Stat()
	return !info.Mode().IsRegular() || os.SameFile(info, stdout) || os.SameFile(info, stderr) ||
		strings.HasPrefix(f.Output, "/dev/fd/") || strings.HasPrefix(f.Output, "/proc/")
}

// deliver writes a report whole or not at all.
func (f OutputFlag) deliver(a *app, write func(io.Writer) error) error {
	var report bytes.Buffer
	if err := write(&report); err != nil {
		return err
	}
	return f.stream(a, func(w io.Writer) error {
		_, err := report.WriteTo(w)
		return err
	})
}

// stream is deliver for a report too large to hold. Only a regular file is spared a part of one.
func (f OutputFlag) stream(a *app, write func(io.Writer) error) error {
	if f.Output == "" {
		return write(a.stdout)
	}
	if f.inPlace() {
		file, err := os.OpenFile(f.Output, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	path := f.target()
	// A rename would replace even a file that is read-only.
	if err := unix.Access(path, unix.W_OK); errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("write %s: %w", f.Output, err)
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return fmt.Errorf("write %s: %w", f.Output, err)
	}
	defer file.Cleanup() //nolint:errcheck // the error that matters is returned
	if err := write(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

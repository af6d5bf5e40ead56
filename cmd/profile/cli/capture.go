package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/sys/unix"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/capture"
)

// CaptureFlags ask for a case to be saved.
type CaptureFlags struct {
	Capture string `placeholder:"FILE" help:"Save the run's only case, with its inputs, to a new file for \"profile replay\"."`

	unnamed *os.File // the file that the worker writes, if its file system has such
}

// apply has the case saved under no name, or failing that a hidden one, since a run can be killed halfway.
func (c *CaptureFlags) apply(o *harness.Options, catalogue harness.Catalogue) error {
	if c.Capture == "" {
		return nil
	}
	if err := checkOneCase(o, catalogue); err != nil {
		return fmt.Errorf("--capture saves one case, and %w", err)
	}
	dir, name := filepath.Split(c.Capture)
	if _, err := os.Lstat(c.Capture); err == nil {
		return fmt.Errorf("%s exists, and nothing is ever overwritten; choose another --capture", c.Capture)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("--capture: %w", err)
	}
	if name == "" || filepath.Clean(c.Capture) == filepath.Clean(o.Out) {
		return fmt.Errorf("--capture needs the name of a file, and %s is that of a folder", c.Capture)
	}
	// The run makes its own folder.
	if err := unix.Access(dir+".", unix.W_OK); err != nil && filepath.Clean(dir) != filepath.Clean(o.Out) {
		return fmt.Errorf("--capture: cannot write to %s: %w", filepath.Clean(dir), err)
	}
	o.Capture = hiddenBeside(c.Capture)
	if file, path := openUnnamed(dir + "."); file != nil {
		c.unnamed, o.Capture = file, path
	}
	return nil
}

// openUnnamed returns a new file with no name in dir, and how a worker reaches it, if that can be had.
func openUnnamed(dir string) (*os.File, string) {
	file, err := os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, 0o666)
	if err != nil {
		return nil, ""
	}
	// In a container, /proc may number processes otherwise.
	path := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd())
	opened, _ := file.Stat()
	if found, _ := os.Stat(path); !os.SameFile(opened, found) {
		_ = file.Close() // nothing was written
		return nil, ""
	}
	return file, path
}

func hiddenBeside(path string) string {
	dir, _ := filepath.Split(path)
	return dir + ".capture-" + rand.Text()
}

func checkOneCase(o *harness.Options, catalogue harness.Catalogue) error {
	if !slices.ContainsFunc(o.Workloads, func(w harness.Workload) bool { return len(w.Variants) == 0 }) {
		return errors.New("only of a workload that takes a matrix")
	}
	var names []string
	for _, w := range o.Workloads {
		names = append(names, w.Name)
	}
	if err := checkOne(names, "workloads", "name one, or give one --expr"); err != nil {
		return err
	}
	w := o.Workloads[0]
	if len(o.Matrices) == 0 {
		return errors.New("this run has the default matrices; give one --matrix")
	}
	var inputs, dtypes []string
	for _, spec := range o.Matrices {
		more, _ := catalogue.Expand(spec) // the run reports an error
		inputs = append(inputs, more...)
	}
	for _, dtype := range o.DTypes {
		if len(w.DTypes) == 0 || slices.Contains(w.DTypes, dtype) {
			dtypes = append(dtypes, dtype.String())
		}
	}
	return cmp.Or(checkOne(inputs, "matrices", "give one --matrix"), checkOne(dtypes, "dtypes", "give one --dtype"))
}

func checkOne(names []string, what, remedy string) error {
	const shown = 3
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	n := len(names)
	if n <= 1 {
		return nil
	} else if n > shown {
		names = append(names[:shown], "...")
	}
	return fmt.Errorf("this run has %d %s (%s); %s", n, what, strings.Join(names, ", "), remedy)
}

// finish gives the capture its name, or removes what there is of it. runErr is
// the run's own error, which it returns unless the capture is lost.
func (c *CaptureFlags) finish(a *app, o harness.Options, runErr error) error {
	if o.Capture == "" {
		return runErr
	}
	if c.unnamed != nil {
		defer c.unnamed.Close()
	}
	f, err := capture.Open(o.Capture)
	if err != nil {
		if info, statErr := os.Stat(o.Capture); statErr != nil || info.Size() == 0 {
			err = errors.New("the case gave no output, or could not be saved")
		}
		_ = os.Remove(o.Capture) // it may have no name
		if runErr != nil {
			return fmt.Errorf("%w; nothing was captured", runErr)
		}
		return fmt.Errorf("nothing was captured: %w", err)
	}
	if c.unnamed != nil {
		// It takes the hidden name first, so as not to be lost if its own has been taken.
		hidden := hiddenBeside(c.Capture)
		if err := unix.Linkat(unix.AT_FDCWD, o.Capture, unix.AT_FDCWD, hidden, unix.AT_SYMLINK_FOLLOW); err != nil {
			return errors.Join(runErr, fmt.Errorf("nothing was captured: %w", err), f.Close())
		}
		o.Capture = hidden
	}
	if err := cmp.Or(f.Close(), renameNew(o.Capture, c.Capture)); err != nil {
		return errors.Join(runErr, fmt.Errorf("the capture is left in %s: %w", o.Capture, err))
	}
	a.note(fmt.Sprintf("wrote %s; run it with: profile replay %s", c.Capture, shellescape.Quote(c.Capture)))
	return runErr
}

// renameNew is a rename that replaces nothing. Network file systems lack the flag
// for that, so it first takes the name with an empty file.
func renameNew(from, to string) error {
	placeholder, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_ = placeholder.Close() // nothing was written
	if err = os.Rename(from, to); err != nil {
		_ = os.Remove(to) // the first error says more
	}
	return err
}

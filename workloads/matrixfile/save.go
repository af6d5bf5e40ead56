package matrixfile

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// CheckOutput returns an error unless file has an extension that can be
// written and lies in a folder that exists, so that a mistake can be reported
// before a result is computed. It also reports whether the format is .npy,
// which only [SaveDense] writes.
func CheckOutput(file string) (denseOnly bool, err error) {
	extension := outputExtension(file)
	if extension != ".npy" && extension != ".npz" && extension != ".mtx" {
		return false, saveError(file, errors.New("the name must end in .npy, .npz or .mtx"))
	}
	if _, err := os.Stat(filepath.Dir(file) + string(filepath.Separator)); err != nil {
		return false, saveError(file, err)
	}
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
		return false, saveError(file, errors.New("it exists and is not a regular file"))
	}
	return extension == ".npy", nil
}

func outputExtension(file string) string { return strings.ToLower(filepath.Ext(file)) }

// saveError leaves out the name of the temporary file.
func saveError(file string, err error) error {
	return fmt.Errorf("save %s: %w", file, locate(err).Err)
}

// Save writes m to a .npz or .mtx file, which it replaces only once the new one
// is complete. A .npz file is SciPy's; with a fill value it is pydata/sparse's,
// and m must be canonical. A .mtx file takes one or two axes and no fill value.
// If ctx ends first, what has been written is removed.
func Save(ctx context.Context, file string, m tensor.Sparse) error {
	return save(ctx, file, func(w io.Writer) error {
		canonical, err := m.Check()
		switch extension := outputExtension(file); {
		case err != nil:
			return err
		case extension == ".npy":
			return errors.New("a .npy file holds a dense array; save a sparse one as .npz or .mtx")
		case extension == ".mtx":
			return writeMarketCoordinates(w, m)
		case m.HasFill() && !canonical:
			return errors.New("pydata/sparse would misread entries that are unsorted or repeated; sum the duplicates first")
		}
		return writeNPZ(w, m)
	})
}

// SaveDense is like [Save] for a dense array. It writes a .npy file, a Matrix
// Market array of up to two axes, or the cells that are not zero as .npz.
func SaveDense(ctx context.Context, file string, t tensor.Tensor) error {
	return save(ctx, file, func(w io.Writer) error {
		switch extension := outputExtension(file); {
		case t.DType() == 0:
			return errors.New("the tensor is absent")
		case extension == ".npy":
			return toNPY(t).write(w)
		case extension == ".mtx" && t.Len() > 0:
			return writeMarketArray(w, t)
		}
		m, err := nonZeros(t)
		if err != nil {
			return fmt.Errorf("%w; save it as .npy", err)
		}
		if outputExtension(file) == ".mtx" { // an array without rows crashes scipy.io.mmread
			return writeMarketCoordinates(w, m)
		}
		return writeNPZ(w, m)
	})
}

func save(ctx context.Context, file string, write func(io.Writer) error) error {
	if _, err := CheckOutput(file); err != nil {
		return err
	}
	if err := replace(ctx, file, write); err != nil {
		return saveError(file, err)
	}
	return nil
}

func replace(ctx context.Context, file string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	pending, err := renameio.NewPendingFile(file, renameio.WithTempDir(filepath.Dir(file)),
		renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }() // the first error is the one to report
	buffered := bufio.NewWriterSize(stoppableWriter{pending, ctx.Err}, 1<<20)
	if err := write(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

// A stoppableWriter fails once stopped returns an error.
type stoppableWriter struct {
	w       io.Writer
	stopped func() error
}

func (s stoppableWriter) Write(p []byte) (int, error) {
	if err := s.stopped(); err != nil {
		return 0, err
	}
	return s.w.Write(p)
}

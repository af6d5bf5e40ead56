package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/expr"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/workloads"
	"github.com/sparsetrace/sparsetrace/workloads/matrixfile"
)

// A result of up to so many rows and columns is printed whole.
const (
	shownRows    = 20
	shownColumns = 12
)

type evalCommand struct {
	Matrix string `arg:"" help:"A file, or a generator such as uniform:10x8."`
	Expr   string `arg:"" help:"An indexing expression, written as in NumPy. An assignment gives the changed A."`

	Device harness.DeviceChoice `placeholder:"DEVICE" default:"auto" help:"auto, cpu, cuda or cuda:N. auto takes the CPU only where there is no GPU."`
	IDMap  string               `name:"idmap" default:"auto" enum:"auto,dense,sparse" help:"Id-map mode: ${enum}. All give the same result."`
	Output string               `short:"o" placeholder:"FILE" help:"Save the result as .npy (dense), .npz (as SciPy does) or .mtx. It may not be one of the inputs."`
}

func (*evalCommand) Help() string {
	return `Values keep the type that they have in the file, but narrow and unsigned integers become int32 or int64.

Examples:

  profile eval web.mtx 'A[::2, [3,0]]'
  profile eval web.mtx 'A[@rows.npy, :]' -o rows.npz
  profile eval web.mtx 'A[[0,1],[2,3]] = [7,8]' -o changed.mtx`
}

// openDevice opens the chosen device, and says so if "auto" took the CPU.
func (a *app) openDevice(choice harness.DeviceChoice) (*harness.Device, error) {
	device, err := harness.OpenDevice(choice)
	if err == nil && device.NoGPU != nil {
		a.note(fmt.Sprint("running on the CPU: ", device.NoGPU))
	}
	return device, err
}

func (c *evalCommand) Run(a *app) error {
	e, err := expr.Parse(c.Expr)
	if err != nil {
		return usageError{err}
	}
	saveDense := false
	if c.Output != "" {
		if saveDense, err = matrixfile.CheckOutput(c.Output); err != nil {
			return usageError{err}
		}
	}
	if err := c.protect(workloads.Source(c.Matrix)); err != nil {
		return err
	}
	e, err = e.Load(func(path string) (any, error) {
		if err := c.protect(path); err != nil {
			return nil, err
		}
		return workloads.ReadOperand(path)
	})
	if err != nil {
		return err
	}
	device, err := a.openDevice(c.Device)
	if err != nil {
		return err
	}
	defer device.Close() // which frees every value
	device.SetIDMap(map[string]kernels.IDMap{"auto": kernels.AutoMap, "dense": kernels.DenseMap, "sparse": kernels.SparseMap}[c.IDMap])
	matrix, err := workloads.Open(c.Matrix, device.Device, e.Value != nil)
	if err != nil {
		return err
	}
	result, err := e.Eval(matrix)
	if err != nil {
		return err
	}
	if c.Output == "" {
		return printValue(a.stdout, result)
	}
	ctx, stop := a.interruptible() // so that no half-written file stays behind
	defer stop()
	if err := saveValue(ctx, c.Output, result, saveDense); errors.Is(err, context.Canceled) {
		return fmt.Errorf("interrupted; %s was not written", c.Output)
	} else if err != nil {
		return err
	}
	_, err = fmt.Fprintln(a.stdout, describeValue(result))
	return err
}

// protect refuses an input that the output would replace, under whatever name.
func (c *evalCommand) protect(input string) error {
	in, inErr := os.Stat(input)
	out, outErr := os.Stat(c.Output)
	if inErr == nil && outErr == nil && os.SameFile(in, out) {
		return usageError{fmt.Errorf("-o %s would overwrite the input %s; choose another name", c.Output, input)}
	}
	return nil
}

func saveValue(ctx context.Context, file string, v kernels.Value, asDense bool) (err error) {
	if asDense {
		v, err = v.ToDense()
	} else if x, ok := v.(*kernels.COO); ok && hasFill(x) {
		v, err = x.SumDuplicates() // pydata/sparse stores no other kind
	}
	if err != nil {
		return fmt.Errorf("save %s: %w", file, err)
	}
	host, err := workloads.Download(v)
	if err != nil {
		return err
	}
	if sparse, ok := host.(tensor.Sparse); ok {
		return matrixfile.Save(ctx, file, sparse)
	}
	return matrixfile.SaveDense(ctx, file, host.(tensor.Tensor))
}

func hasFill(x *kernels.COO) bool { return tensor.Sparse{Fill: x.Fill()}.HasFill() }

// describeValue returns a line such as "3x4 float64 csr, 6 stored entries".
func describeValue(v kernels.Value) string {
	shape := strings.ReplaceAll(strings.Trim(fmt.Sprint(v.Shape()), "[]"), " ", "x")
	stored := humanize.Comma(int64(v.Stored())) + " stored " + english.PluralWord(v.Stored(), "entry", "")
	switch v := v.(type) {
	case *kernels.Matrix:
		return fmt.Sprintf("%s %v %v, %s", shape, v.DType(), v.Format(), stored)
	case *kernels.COO:
		if hasFill(v) {
			stored += ", fill " + cellText(v.Fill(), 0)
		}
		return fmt.Sprintf("%s %v coo, %s", shape, v.DType(), stored)
	}
	if shape == "" {
		return fmt.Sprint(v.DType(), " scalar")
	}
	return fmt.Sprintf("%s %v dense", shape, v.DType())
}

// printValue prints a scalar alone, a small result as a grid, and any other as its first entries.
func printValue(w io.Writer, v kernels.Value) (err error) {
	shape, heading := v.Shape(), []string{describeValue(v)}
	rows, columns := 1, 1
	switch len(shape) {
	case 0:
		heading = nil
	case 1:
		columns = shape[0]
	default:
		rows, columns = shape[0], shape[1]
	}
	isSmall := len(shape) <= 2 && rows <= shownRows && columns <= shownColumns
	if isSmall {
		if v, err = v.ToDense(); err != nil {
			return err
		}
	} else if m, ok := v.(*kernels.Matrix); ok {
		if v, err = m.ToCOO(); err != nil {
			return err
		}
	}
	host, err := workloads.Download(v)
	if err != nil {
		return err
	}
	var lines []string
	if isSmall {
		lines = gridLines(host.(tensor.Tensor), columns)
	} else {
		lines = entryLines(host, v.Stored())
	}
	_, err = fmt.Fprintln(w, strings.Join(append(heading, lines...), "\n"))
	return err
}

func gridLines(t tensor.Tensor, columns int) (lines []string) {
	widths := make([]int, columns)
	for k := range t.Len() {
		widths[k%columns] = max(widths[k%columns], len(cellText(t, k)))
	}
	for first := 0; first < t.Len(); first += columns {
		cells := make([]string, columns)
		for i := range cells {
			cells[i] = fmt.Sprintf("%*s", widths[i], cellText(t, first+i))
		}
		lines = append(lines, strings.Join(cells, "  "))
	}
	return lines
}

// entryLines lists the first entries of a dense or COO array.
func entryLines(host any, stored int) (lines []string) {
	for k := range min(stored, shownRows) {
		var place []string
		values, isDense := host.(tensor.Tensor)
		if isDense {
			rest := k
			for _, extent := range slices.Backward(values.Shape()) {
				place, rest = slices.Insert(place, 0, strconv.Itoa(rest%extent)), rest/extent
			}
		} else {
			values = host.(tensor.Sparse).Values
			for _, coords := range host.(tensor.Sparse).Coords {
				place = append(place, cellText(coords, k))
			}
		}
		lines = append(lines, fmt.Sprintf("[%s]  %s", strings.Join(place, ", "), cellText(values, k)))
	}
	if stored > shownRows {
		lines = append(lines, fmt.Sprintf("... and %s more; save them all with -o", humanize.Comma(int64(stored-shownRows))))
	}
	return lines
}

// cellText gives an element with all the digits that it needs, and a complex one as NumPy spells it.
func cellText(t tensor.Tensor, k int) string {
	scalar, _ := t.Span(k, k+1).Reshape() // one element
	return strings.Replace(fmt.Sprint(scalar.Nested()), "i)", "j)", 1)
}

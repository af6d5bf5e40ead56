package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/nvrtc"
	"github.com/sparsetrace/sparsetrace/reports"
	"github.com/sparsetrace/sparsetrace/workloads/suite"
)

type compileCommand struct {
	Suite     string   `arg:"" name:"file" help:"A suite file."`
	Workloads []string `arg:"" optional:"" name:"workload" help:"Names or globs from \"profile list --suite\". Default: all."`

	Arch   string   `default:"sm_90" help:"The GPU to compile for."`
	Matrix []string `placeholder:"SPEC" sep:"none" help:"A matrix in place of the suite's. Repeatable."`
	DType  []string `name:"dtype" help:"Value types in place of the suite's."`
}

func (*compileCommand) Help() string {
	return `For each case, evaluates the suite's expressions, compiles the kernels and checks their arguments. Runs nothing, and needs no GPU.

Example:

  profile compile bench.toml --arch sm_80`
}

// assumedSMs is the value of sms where there is no GPU to ask.
const assumedSMs = 128

func (c *compileCommand) Run(a *app) error {
	arch := regexp.MustCompile(`^(?:sm_?)?(\d{2,3})[af]?$`).FindStringSubmatch(strings.ReplaceAll(c.Arch, ".", ""))
	if arch == nil {
		return usageError{fmt.Errorf("--arch %q: expected such as sm_90", c.Arch)}
	}
	gpu := driver.Info{Multiprocessors: assumedSMs}
	gpu.Arch, _ = strconv.Atoi(arch[1])
	catalogue := a.catalogue()
	s, chosen, err := openSuite(c.Suite, "", catalogue, c.Workloads)
	if err != nil {
		return usageError{err}
	}
	dtypes, err := parseDTypes(firstGiven(c.DType, s.DTypes, []string{"float32"}))
	if err != nil {
		return usageError{err}
	}
	var names []string
	for _, spec := range firstGiven(c.Matrix, s.Matrices(), catalogue.DefaultInputs(0)) {
		more, err := catalogue.Expand(spec)
		if names = append(names, more...); err != nil {
			return err
		}
	}
	report := compileReport{app: a, table: tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)}
	for _, name := range names {
		matrix, err := catalogue.Load(name)
		if err != nil {
			return err
		}
		for _, dtype := range dtypes {
			input := &harness.Input{Sparse: matrix, Name: name}
			input.Values = matrix.Values.Cast(dtype)
			for _, w := range chosen {
				report.add(s, w, input, gpu)
			}
		}
	}
	if err := report.table.Flush(); err != nil || report.failed == 0 {
		return err
	}
	return fmt.Errorf("%s failed", english.Plural(report.failed, "case", ""))
}

func firstGiven(lists ...[]string) []string {
	return lists[slices.IndexFunc(lists, func(list []string) bool { return len(list) > 0 })]
}

type compileReport struct {
	*app
	table  *tabwriter.Writer
	failed int
	shown  []string // the faults whose compiler's log has been printed
}

func (r *compileReport) add(s *suite.Suite, w harness.Workload, input *harness.Input, gpu driver.Info) {
	status, detail := "ok", "built in"
	if suite.Owns(w) {
		switch k, checked, err := s.Compile(w.Name, input, gpu); {
		case errors.Is(err, harness.ErrSkipped):
			status, detail = "skipped", err.Error()
		case err != nil:
			status, detail = "FAILED", err.Error()
			r.failed++
			r.showLog(err)
		default:
			var launches []string
			for _, l := range k.Launches {
				launches = append(launches, fmt.Sprintf("%s<<<%v, %v>>>", l.Kernel, l.Grid, l.Block))
			}
			if detail = strings.Join(launches, "; "); !checked {
				status = "no check"
			}
		}
	}
	fmt.Fprintf(r.table, "%s\t%s\t%v\t%s\t%s\n", reports.Printable(w.Name), reports.Printable(input.Name), input.Values.DType(), status, reports.Printable(detail))
}

// showLog prints all that the compiler said, once for each fault.
func (r *compileReport) showLog(err error) {
	if refusal, ok := errors.AsType[*nvrtc.Error](err); ok && !slices.Contains(r.shown, refusal.Error()) {
		r.shown = append(r.shown, refusal.Error())
		for line := range strings.Lines(refusal.Log) {
			fmt.Fprintln(r.stderr, reports.Printable(strings.TrimRight(line, "\r\n")))
		}
	}
}

package harness

import (
	"errors"
	"fmt"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A Catalogue is everything that a program can measure. The runner and each of
// its workers build the same one, so only names pass between them.
type Catalogue struct {
	// Workloads are listed, and reported, in this order.
	Workloads []Workload

	// Expr returns the workload that evaluates an indexing expression on the
	// input. Its name is the expression.
	Expr func(source string) (Workload, error)

	// Builders make the workloads that are not listed, by the Kind of their Recipe.
	Builders map[string]func(name string, data []byte) (Workload, error)

	// Expand turns a --matrix argument into the inputs it names: a folder gives
	// its files, and anything else itself. It loads nothing.
	Expand func(spec string) ([]string, error)

	// Load reads or generates an input, in the layout that workloads want. Any
	// value type will do: the harness converts the values to each case's dtype.
	Load func(spec string) (tensor.Sparse, error)

	// DefaultInputs names the inputs of a run that was given none. gpuBytes is
	// the GPU's memory, or zero on the CPU.
	DefaultInputs func(gpuBytes int) []string
}

// A Workload is an operation to measure. It has one case for each input, dtype
// and id-map mode or, if it has Variants, for each variant and mode.
type Workload struct {
	Name string // such as "row-gather" or "idmap/lookup"
	Doc  string // one line

	// Variants, if there are any, take the place of inputs and dtypes.
	Variants []string

	// OnHost says that the workload runs on the host, whatever the device.
	OnHost bool

	// NoIDMap says that the workload uses no id map, and so runs in one mode only.
	NoIDMap bool

	// DTypes, if set, are the only value types that the workload takes. A run that
	// names none of them measures the first.
	DTypes []tensor.DType

	// Recipe is set for a workload that the catalogue does not list.
	Recipe *Recipe

	// Companion names a workload that is run whenever this one is, because this
	// one's figures mean little without it.
	Companion string

	// Prepare builds the operands of one case. It runs once in every round, so
	// what is slow to build belongs in [Env.Operands] or [Resident]. It returns
	// an error from [Skipf] if the input cannot serve the workload.
	Prepare func(*Env) (*Operation, error)

	registered bool // see [Catalogue.Register]
}

// A Recipe is all that a worker needs to build a workload, so that every round
// runs the same one whatever becomes of the files it came from. Workloads may
// share a Recipe.
type Recipe struct {
	Kind string // a key of [Catalogue.Builders]
	Data []byte

	// SuiteHash is set by a suite. Unlike Data, it does not depend on where the files lie.
	SuiteHash string
	// OperandHash tells apart workloads of one name that were given other operands.
	OperandHash string

	OwnInput bool // the workload brings its operands, and [Env.Input] is empty
}

// An Operation is a prepared case. Its functions are called in this order:
//
//	Run, Work, Check, Capture, Reset, then Run and Reset many times, then Close
//
// Work, Check and Capture may be left out of the sequence; Close is always called.
type Operation struct {
	// Run is what is timed. It returns when its result is complete.
	Run func() error

	// Reset frees Run's result and restores its operands, outside the timed
	// span. Leave it nil if there is nothing to do: only then can an operation
	// too short for the clock be timed many times in one span.
	Reset func() error

	// Repeatable says that Run does the same work with no Reset before it, and leaks
	// nothing. Energy is then measured without Reset, which may use the GPU.
	Repeatable bool

	// Work says how much the last Run did.
	Work func() Work

	// Check compares the last Run's result with an independent answer, and
	// returns an error from [Wrongf] if they differ. If it is nil the case is
	// reported as unchecked.
	Check func() error

	// OnlyRepeats says that Check compares with an earlier result that was never
	// checked. Passing it leaves the case unchecked.
	OnlyRepeats bool

	// Capture saves the case, with the last Run's result, to a new file. If it is
	// nil the case cannot be captured.
	Capture func(path string) error

	// CaptureFault, if set, takes the place of Capture when the first Run fails, or Check cannot judge.
	CaptureFault func(path string) error

	// Parameters are recorded in the trace with the case.
	Parameters []layout.Field

	// Close frees the operands. It may be nil.
	Close func()

	foreign bool // its launches need not go through package kernels
}

// Work is the size of one run of an operation.
type Work struct {
	Entries int // what throughput counts: entries, points, ids or events
	Bytes   int // the least that any method must read and write; zero if that has no meaning

	// TableBytes is the size of the id map that a host workload exercises.
	TableBytes int

	// UsesMap is set by a host workload whose work depends on the id-map mode.
	// For kernels the harness asks the device.
	UsesMap bool
}

// The outcomes of a case that are not failures.
var (
	ErrSkipped = errors.New("skipped")
	ErrWrong   = errors.New("wrong result")
)

// Skipf returns an error, matching ErrSkipped, that says why a case cannot be run.
func Skipf(format string, args ...any) error {
	return &outcome{ErrSkipped, fmt.Sprintf(format, args...)}
}

// Wrongf returns an error, matching ErrWrong, that says how a result is wrong.
func Wrongf(format string, args ...any) error {
	return &outcome{ErrWrong, fmt.Sprintf(format, args...)}
}

type outcome struct {
	kind   error
	reason string
}

func (o *outcome) Error() string { return o.reason }
func (o *outcome) Unwrap() error { return o.kind }

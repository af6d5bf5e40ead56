// Package peers times our kernels and other libraries side by side: CuPy and
// PyTorch on a GPU, SciPy and SuiteSparse:GraphBLAS on the CPU.
//
// Each library runs in a Python process of its own, from a script inside the
// binary, on the same arrays as we do. Only one party runs at a time. A peer's
// time counts only if its result is the same as ours.
package peers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/sample"
	"github.com/sparsetrace/sparsetrace/kernels/hostmem"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/workloads"
)

// maxSamples is reached only by an operation of microseconds whose time never settles.
const maxSamples = 2000

// Options say what to compare.
type Options struct {
	Kernels  []workloads.Kernel // from workloads.Reference and workloads.Variations
	Matrices []string           // specs of files and generators
	DTypes   []tensor.DType
	Peers    []string // from Names
	Python   string
	Seed     uint64

	Budget  time.Duration // for sampling one party on one case
	Timeout time.Duration // for all that a peer does on one case
	Check   bool          // check a result that no peer confirms
	Trace   bool          // on a GPU, time everything again with launch tracing on

	Observer harness.Observer
}

// Names returns the peers that run on a kind of device.
func Names(onGPU bool) []string {
	if onGPU {
		return []string{"cupy", "torch"}
	}
	return []string{"scipy", "graphblas"}
}

// DefaultMatrices returns a small matrix, which shows overheads, and an even and a
// skewed one far beyond the cache. gpuBytes is zero for the CPU.
func DefaultMatrices(gpuBytes int) []string {
	// We and both peers hold the matrix, and PyTorch takes many times that to sort it.
	const bytesPerEntry = 300
	scale := 18
	if gpuBytes > 0 {
		for scale = 22; scale > 15 && 32<<scale*bytesPerEntry > gpuBytes; {
			scale--
		}
	}
	return []string{"uniform:14x32", fmt.Sprintf("uniform:%dx32", scale), fmt.Sprintf("rmat:%dx16", scale)}
}

type bench struct {
	Options
	ctx         context.Context
	device      *harness.Device
	meter       harness.Meter
	peers       []*peer
	results     *Results
	done, total int
}

// An input is a matrix with values of one type, and its rows of the results.
type input struct {
	spec     string
	dtype    tensor.DType
	rows     []*Row
	env      *harness.Env         // nil unless loaded
	problems []*workloads.Problem // for each row without an error
}

// Run measures every kernel on every matrix and dtype. A case that fails is no
// error: its row says so. With an error it returns the rows that were finished.
func Run(ctx context.Context, device *harness.Device, o Options) (*Results, error) {
	runtime.LockOSThread() // for the peers' processes
	defer runtime.UnlockOSThread()

	b := &bench{Options: o, ctx: ctx, device: device, results: &Results{Processor: device.Processor(), OnGPU: device.GPU != nil}}
	b.meter = harness.Meter{Device: device, Limits: sample.Limits{Budget: o.Budget, MaxSamples: maxSamples}}
	b.Trace = o.Trace && device.GPU != nil
	if b.total = len(o.Matrices) * len(o.DTypes) * len(o.Kernels); b.Trace {
		b.total *= 2
	}
	b.startPeers()
	defer b.closePeers()
	if err := b.measureCopy(); err != nil {
		return b.results, err
	}
	var inputs []*input
	for _, spec := range o.Matrices {
		for _, dtype := range o.DTypes {
			in := &input{spec: spec, dtype: dtype}
			if err := b.compare(in); err != nil {
				return b.results, err
			}
			inputs = append(inputs, in)
		}
	}
	b.closePeers()
	if !b.Trace {
		return b.results, nil
	}
	// Last, because CUPTI never leaves a process.
	return b.results, b.trace(inputs)
}

// startPeers starts all at once, since each takes seconds to import.
func (b *bench) startPeers() {
	failures := make([]error, len(b.Peers))
	started := make([]*peer, len(b.Peers))
	for i, name := range b.Peers {
		b.Observer.Progress(0, b.total, "starting "+strings.Join(b.Peers, " and "))
		started[i] = &peer{name: name, start: func() (*process, error) {
			return startProcess(b.ctx, b.Python, name, b.device.Choice().Ordinal, runtime.GOMAXPROCS(0))
		}}
		started[i].process, failures[i] = started[i].start()
	}
	for i, p := range started {
		var hello reply
		if failures[i] == nil {
			hello, failures[i] = p.process.receive(startLimit)
		}
		library := Library{Name: p.name, Version: hello.Version}
		if failures[i] == nil {
			b.peers = append(b.peers, p)
		} else {
			library.Missing = failures[i].Error()
			b.Observer.Note(fmt.Sprintf("running without %s: %s; name a Python that has it with --python", p.name, library.Missing))
		}
		b.results.Libraries = append(b.results.Libraries, library)
	}
}

func (b *bench) closePeers() {
	for _, p := range b.peers {
		p.close()
	}
}

func (b *bench) measureCopy() error {
	op, err := b.device.CopyOperation()
	if err != nil {
		return err
	}
	defer op.Close()
	c, err := b.meter.Measure(op, false)
	b.results.CopyRate = float64(c.Bytes) / sample.Median(c.Spans)
	return err
}

// load reads in's matrix and poses its problems.
func (b *bench) load(in *input) (rows []*Row, err error) {
	b.Observer.Progress(b.done, b.total, "loading "+in.spec)
	a, err := workloads.Load(in.spec)
	if err != nil {
		return nil, err
	}
	if a.Values.DType().IsComplex() && !in.dtype.IsComplex() && in.rows == nil {
		b.Observer.Note(fmt.Sprintf("%s is complex; as %v it loses its imaginary parts", in.spec, in.dtype))
	}
	a.Values, a.Fill = a.Values.Cast(in.dtype), a.Fill.Cast(in.dtype)
	in.env = &harness.Env{Device: b.device.Device, OnGPU: b.results.OnGPU, Seed: b.Seed, Input: &harness.Input{Sparse: a}}
	in.problems = make([]*workloads.Problem, len(b.Kernels))
	for i, k := range b.Kernels {
		row := &Row{Workload: k.Name, Matrix: in.spec, DType: in.dtype.String(), Stored: a.Stored()}
		in.problems[i], row.Err = k.Pose(in.env)
		rows = append(rows, row)
	}
	return rows, nil
}

// operandBytes bounds the size of a matrix, its triplets and all other operands.
func (in *input) operandBytes() int {
	a := in.env.Input
	return 4*len(a.Offsets.Bytes()) + 4*len(a.Coords[0].Bytes()) + 3*len(a.Values.Bytes())
}

func (in *input) unload() {
	in.env, in.problems = nil, nil
	debug.FreeOSMemory()
}

// compare measures everyone on one input.
func (b *bench) compare(in *input) (err error) {
	if in.rows, err = b.load(in); err != nil {
		return err
	}
	files, err := newExchange(in.operandBytes())
	if err != nil {
		return err
	}
	defer files.close()
	err = b.eachRow(in, "", func(row *Row, p *workloads.Problem) error { return b.compareRow(row, in.env, p, files) })
	// Tracing needs the operands again. Keep them unless the next input may want the room.
	if !b.Trace || hostmem.Check(in.operandBytes(), 16) != nil {
		in.unload()
	}
	return err
}

// eachRow calls measure on the rows that have not failed, and lists them in the results.
func (b *bench) eachRow(in *input, doing string, measure func(*Row, *workloads.Problem) error) error {
	defer in.env.Input.Free()
	for i, row := range in.rows {
		b.Observer.Progress(b.done, b.total, doing+row.Workload+" on "+row.Matrix)
		if b.done++; row.Err == nil {
			row.Err = measure(row, in.problems[i])
		}
		if err := b.ctx.Err(); err != nil {
			return err
		}
		if !slices.Contains(b.results.Rows, row) {
			b.results.Rows = append(b.results.Rows, row)
		}
	}
	return nil
}

func (b *bench) compareRow(row *Row, env *harness.Env, p *workloads.Problem, files *exchange) error {
	c, err := p.Prepare(env)
	if err != nil {
		return err
	}
	defer c.Close()
	digests, err := b.measureModes(row, c, isTransposed(p))
	if err != nil {
		return err
	}
	if len(b.peers) > 0 {
		if digests[0] != digests[len(digests)-1] {
			return harness.Wrongf("the id-map modes give different results")
		}
		r, err := files.request(b.ctx, p, b.Budget)
		if err != nil {
			return err
		}
		for _, peer := range b.peers {
			row.Peers = append(row.Peers, peer.solve(r, digests[0], b.Timeout))
		}
	}
	if _, row.Checked = row.Best(); row.Checked || !b.Check || c.Check == nil {
		return nil
	}
	for _, mode := range row.Modes {
		b.setMode(mode.Name)
		if err := runOnce(c, c.Check); err != nil {
			return err
		}
	}
	row.Checked = true
	return nil
}

// trace adds the times under launch tracing.
func (b *bench) trace(inputs []*input) error {
	source, fallback, err := b.device.TraceLaunches("")
	if err != nil {
		return err
	}
	if fallback != nil {
		b.Observer.Note(fmt.Sprint("tracing with event pairs, which cost more than CUPTI: ", fallback))
	}
	b.meter.Launches, b.results.Timer = source, source.Timer()
	err = b.warmUpTracer()
	for _, in := range inputs {
		if err == nil && in.env == nil {
			_, err = b.load(in)
		}
		if err != nil {
			break
		}
		err = b.eachRow(in, "tracing ", func(row *Row, p *workloads.Problem) error { return b.traceRow(row, in.env, p) })
		in.unload()
	}
	return cmp.Or(err, source.Close())
}

// warmUpTracer sees CUPTI through its first few hundred launches, which are slow.
func (b *bench) warmUpTracer() error {
	const slowLaunches = 600
	x, err := b.device.Dense([]int32{0})
	if err != nil {
		return err
	}
	defer x.Free()
	for range slowLaunches {
		clone, err := x.Clone()
		if err != nil {
			return err
		}
		clone.Free()
	}
	return nil
}

// Err returns the error of a wrong result if there was one, or else that of a case that failed.
func (r *Results) Err() (failure error) {
	for _, row := range r.Rows {
		if row.Err == nil || errors.Is(row.Err, harness.ErrSkipped) {
			continue
		}
		err := fmt.Errorf("%s on %s: %w", row.Workload, row.Matrix, row.Err)
		if errors.Is(err, harness.ErrWrong) {
			return err
		}
		failure = cmp.Or(failure, err)
	}
	return failure
}

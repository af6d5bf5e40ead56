package harness

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sparsetrace/sparsetrace/harness/activity"
	"github.com/sparsetrace/sparsetrace/harness/clock"
	"github.com/sparsetrace/sparsetrace/harness/internal/share"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/record"
	"github.com/sparsetrace/sparsetrace/harness/sample"
	"github.com/sparsetrace/sparsetrace/harness/telemetry"
	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/toolkit"
	"github.com/sparsetrace/sparsetrace/kernels/hostmem"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A worker is this same program, started with workerVariable set. It takes a setup
// and answers with a greeting; then it answers each request with a case.
// The runner writes that to the shard while the worker waits. So libotf2 never
// competes with a measurement, and a crash loses nothing that was finished.
const workerVariable = "SPARSETRACE_WORKER"

// The files that a worker inherits.
const (
	requestFD = 3 + iota
	replyFD
	storeFD
)

type setup struct {
	Device     DeviceChoice
	Mode       string
	Cold       bool
	Timer      string
	Seed       uint64
	StoreLimit int
}

type greeting struct {
	Error string
	Start int64
	GPU   *driver.Info
	Node  layout.Node // what only the worker knows of it
}

type request struct {
	Task   task
	Check  bool
	Limits sample.Limits

	Capture string        // a file to save the case to, if any
	Energy  time.Duration // see [Options.Energy]
}

type answer struct {
	Case    *record.Case
	Spoilt  bool // the device's memory or context may be, so the next case needs a fresh worker
	Unlucky bool // the case failed for a cause that need not recur
}

// ServeIfWorker returns at once unless [Run] started this process as a worker.
// Then it measures what it is asked to, and exits. A program that calls Run must
// call this first thing, with a function that gives the same catalogue.
func ServeIfWorker(catalogue func() Catalogue) {
	if os.Getenv(workerVariable) == "" {
		return
	}
	if err := serve(catalogue()); err != nil {
		fmt.Fprintln(os.Stderr, "worker:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(catalogue Catalogue) error {
	runtime.LockOSThread()
	// A program that a workload starts is no worker, and must not hold the pipes open.
	if err := os.Unsetenv(workerVariable); err != nil {
		return err
	}
	inherit := func(fd int, name string) *os.File {
		unix.CloseOnExec(fd)
		return os.NewFile(uintptr(fd), name)
	}
	requests, replies := gob.NewDecoder(inherit(requestFD, "requests")), gob.NewEncoder(inherit(replyFD, "replies"))

	w := worker{catalogue: catalogue, recipes: map[int]*Recipe{}}
	if err := requests.Decode(&w.setup); err != nil {
		return err
	}
	hello := greeting{Start: clock.Now()}
	if err := w.open(inherit(storeFD, "shared inputs")); err != nil {
		hello.Error = err.Error()
		return replies.Encode(hello)
	}
	defer w.close()
	if w.device.GPU != nil {
		hello.GPU = new(w.device.GPU.Info())
		if compiler, err := toolkit.Compiler(hello.GPU.Arch); err == nil {
			hello.Node.Toolkit = compiler.Version
		}
	}
	if w.monitor != nil {
		hello.Node.Driver = w.monitor.Driver()
	}
	if err := replies.Encode(hello); err != nil {
		return err
	}
	for {
		var r request
		if err := requests.Decode(&r); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := replies.Encode(w.serve(r)); err != nil {
			return err
		}
	}
}

type worker struct {
	setup
	catalogue Catalogue
	store     *share.Store
	device    *Device
	launches  activity.Source
	monitor   *telemetry.Monitor
	notes     []string // not yet sent
	recipes   map[int]*Recipe

	input    *Input
	inputKey string
}

func (w *worker) open(store *os.File) (err error) {
	if w.store, err = share.Open(store, w.StoreLimit); err != nil {
		return err
	}
	if w.device, err = OpenDevice(w.Device); err != nil {
		return err
	}
	w.device.SetIDMap(kernels.DenseMap)
	if w.Mode == layout.Sparse {
		w.device.SetIDMap(kernels.SparseMap)
	}
	if w.device.GPU != nil {
		if w.monitor, err = telemetry.Start(w.device.GPU.Info().UUID); err != nil {
			w.notes = append(w.notes, fmt.Sprint("the trace has no GPU telemetry: ", err))
		}
	}
	return nil
}

// close ignores errors: every result has been sent, and the process is ending.
func (w *worker) close() {
	if w.monitor != nil {
		w.monitor.Close()
	}
	if w.launches != nil {
		_ = w.launches.Close()
	}
	_ = w.device.Close()
}

// serve runs one round of one case.
func (w *worker) serve(r request) answer {
	if t := &r.Task; t.Recipe != nil {
		w.recipes[t.RecipeID] = t.Recipe
	} else {
		t.Recipe = w.recipes[t.RecipeID]
	}
	c := new(record.Case)
	c.Start = clock.Now()
	a := answer{Case: c}
	if prepared, err := w.measure(c, r); err != nil {
		setOutcome(&c.Case, err)
		_, refused := errors.AsType[*kernels.MemoryError](err)
		a.Unlucky = c.Status == layout.Failed && (refused || errors.Is(err, hostmem.ErrNoRoom))
		// A kernel that does not compile has harmed nothing. One that ran may have, and a
		// case that ran out of memory may hold some still.
		a.Spoilt = c.Status != layout.Skipped && (prepared || a.Unlucky || c.Status == layout.Wrong || !w.deviceAnswers())
	}
	if w.monitor != nil && c.Readings == nil {
		c.Readings = w.monitor.Drain()
	}
	c.Notes, w.notes = strings.Join(w.notes, "\n"), nil
	c.End = clock.Now()
	return a
}

// deviceAnswers reports whether the device still works. After a fault, a CUDA context fails every call.
func (w *worker) deviceAnswers() bool {
	probe, err := w.device.Dense(tensor.New(tensor.Int64, 1))
	if err == nil {
		probe.Free()
	}
	return err == nil
}

func (w *worker) measure(c *record.Case, r request) (prepared bool, _ error) {
	if w.device.GPU != nil && w.launches == nil && r.Task.Workload != layout.CalibrateUntracedLaunch {
		var fallback, err error
		if w.launches, fallback, err = w.device.TraceLaunches(w.Timer); err != nil {
			return false, err
		}
		if fallback != nil {
			w.notes = append(w.notes, fmt.Sprint("GPU times come from event pairs, which read a few microseconds long: ", fallback))
		}
	}
	op, err := w.prepare(r.Task)
	c.Prepare = record.Interval{Start: c.Start, End: clock.Now()}
	if err != nil {
		return false, err
	}
	if op.Close != nil {
		defer op.Close()
	}
	meter := Meter{Device: w.device, Limits: r.Limits, Cold: w.Cold && !r.Task.Calibration, Launches: w.launches, capture: r.Capture, monitor: w.monitor, energy: r.Energy}
	return true, meter.measure(c, op, r.Check, r.Task.OnHost)
}

func (w *worker) prepare(t task) (*Operation, error) {
	if t.Calibration {
		return w.device.calibration(t.Workload)
	}
	workload, err := w.catalogue.workload(t.Workload, t.Recipe)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("%q %v", t.Input.Name, t.DType)
	ownInput := t.Recipe != nil && t.Recipe.OwnInput
	if key != w.inputKey {
		if w.input != nil {
			w.input.Free()
		}
		w.input, w.inputKey = nil, ""
		if ownInput {
			w.input = new(Input)
		} else if t.Variant == "" {
			if w.input, err = w.loadInput(t, key); err != nil {
				return nil, err
			}
		}
		w.inputKey = key
	}
	c := layout.Case{Workload: t.Workload, Input: t.Input, Variant: t.Variant, Device: w.device.Name(), Processor: w.device.Processor()}
	if t.OnHost {
		c.Device, c.Processor = layout.CPU, hostProcessor()
	}
	if t.DType != 0 {
		c.DType = t.DType.String()
	}
	return workload.Prepare(&Env{
		Case:      c,
		Device:    w.device.Device,
		OnGPU:     w.device.GPU != nil,
		GPU:       w.device.GPU,
		SparseMap: w.Mode == layout.Sparse,
		Seed:      w.Seed,
		Input:     w.input,
		Variant:   t.Variant,
		share: func(name string, build func() ([]tensor.Tensor, error)) ([]tensor.Tensor, error) {
			return w.store.Get(fmt.Sprintf("operands %s %q %q", key, t.Variant, name), build)
		},
	})
}

func inputKey(name string) string { return "input " + name }

// loadInput returns the task's input. The runner has put it in the store unless
// there was no room.
func (w *worker) loadInput(t task, key string) (*Input, error) {
	a, err := w.store.Sparse(inputKey(t.Input.Name), func() (tensor.Sparse, error) {
		a, err := w.catalogue.Load(t.Input.Name)
		if err == nil && contentHash(a) != t.Input.Hash {
			err = fmt.Errorf("%s has changed since the run began", t.Input.Name)
		}
		return a, err
	})
	if err != nil {
		return nil, err
	}
	if a.Values.DType() != t.DType {
		values, err := w.store.Get("values "+key, func() ([]tensor.Tensor, error) {
			return []tensor.Tensor{a.Values.Cast(t.DType)}, nil
		})
		if err != nil {
			return nil, err
		}
		a.Values = values[0]
	}
	a.Fill = a.Fill.Cast(t.DType)
	return &Input{Sparse: a, Name: t.Input.Name}, nil
}

package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/sparsetrace/sparsetrace/harness/internal/share"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/kernels/hostmem"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/otf2"
)

// The rounds in which a case's result is checked.
const (
	CheckFirst = "first"
	CheckAll   = "all"
	CheckNone  = "none"
)

// Options say what a run measures and how. Only what says so may be left out.
type Options struct {
	Workloads []Workload // from the catalogue's Select or Expr
	Matrices  []string   // none for the catalogue's defaults
	DTypes    []tensor.DType
	Modes     []string // layout.Dense, layout.Sparse or both
	Device    DeviceChoice
	Rounds    int
	Seed      uint64
	Check     string

	Budget     time.Duration // for each round of a case; zero for one that suits the device
	MaxSamples int
	Cold       bool
	Timer      string // see [Device.TraceLaunches]
	Timeout    time.Duration

	// Energy is the length of the window in which each round of a case has its
	// energy measured; zero for none.
	Energy time.Duration
	// Capture, if set, is a new file to which the run's only case is saved.
	Capture string

	Out     string // a folder that is empty or does not exist
	Creator string // the program and its version, for the trace

	Observer Observer
}

// An Observer follows a run.
type Observer interface {
	// Note is told what the user should know at once.
	Note(text string)
	// Progress is told what is being done next. total is zero while it is unknown.
	Progress(done, total int, doing string)
}

// Run measures the cases and writes their trace to the folder o.Out.
//
// A case that fails, crashes or is wrong is no error: the trace says what became
// of it. If ctx is cancelled, the trace holds what was finished, and Run returns
// ctx's error. traced says whether there is a trace, with or without an error.
func Run(ctx context.Context, catalogue Catalogue, o Options) (traced bool, err error) {
	// Workers are killed when the thread that started them ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	if err := CheckUnused(o.Out); err != nil {
		return false, err
	}
	if _, _, err := otf2.Library(); err != nil {
		return false, err
	}
	r := &runner{Options: o, id: time.Now().UTC().Format("2006-01-02T15:04:05.000000000Z"), dropped: map[caseID]bool{}}
	gpuBytes, err := r.findDevice()
	if err != nil {
		return false, err
	}
	r.provenance = provenance(ctx, o.Creator)
	if r.store, err = share.Create(); err != nil {
		return false, err
	}
	defer r.store.Close()
	inputs, err := r.loadInputs(ctx, catalogue, gpuBytes)
	if err != nil {
		return false, err
	}
	if err := claim(o.Out); err != nil {
		return false, err
	}
	err = r.measure(ctx, batches(
		distinct(o.Workloads, func(w Workload) string { return w.Name }),
		inputs,
		distinct(o.DTypes, tensor.DType.String)))

	// These stay unless they are empty.
	_ = os.Remove(filepath.Join(o.Out, layout.LogsDir))
	_ = os.Remove(filepath.Join(o.Out, layout.ShardsDir))
	if len(r.shards) == 0 {
		return false, err
	}
	o.Observer.Progress(r.done, r.total, "merging")
	mergeErr := Merge(o.Out, r.shards, "")
	return mergeErr == nil, cmp.Or(err, mergeErr)
}

// CheckUnused returns an error unless dir is an empty folder or does not exist.
func CheckUnused(dir string) error {
	entries, err := os.ReadDir(dir)
	if len(entries) > 0 {
		return errUsed(dir)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func errUsed(dir string) error {
	return fmt.Errorf("%s is not empty, and nothing is ever overwritten; choose another --out", dir)
}

// claim makes dir this run's. Of two runs that aim at one folder, only one can.
func claim(dir string) error {
	if err := cmp.Or(CheckUnused(dir), os.MkdirAll(dir, 0o777)); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(dir, layout.ShardsDir), 0o777); errors.Is(err, fs.ErrExist) {
		return errUsed(dir)
	} else if err != nil {
		return err
	}
	return os.Mkdir(filepath.Join(dir, layout.LogsDir), 0o777)
}

// findDevice settles which device the workers open. It lets go of it again, since
// a GPU may admit one process at a time.
func (r *runner) findDevice() (gpuBytes int, err error) {
	device, err := OpenDevice(r.Device)
	if err != nil {
		return 0, err
	}
	if device.NoGPU != nil {
		r.Observer.Note(fmt.Sprint("running on the CPU: ", device.NoGPU))
	}
	r.Device, r.deviceName, r.processor, gpuBytes = device.Choice(), device.Name(), device.Processor(), device.GPUBytes()
	if device.GPU != nil && r.Timer == layout.TimerCUPTI {
		source, _, err := device.TraceLaunches(r.Timer)
		if err == nil {
			err = source.Close()
		}
		return gpuBytes, cmp.Or(err, device.Close())
	}
	return gpuBytes, device.Close()
}

// loadInputs loads each input into the store, so that a bad one is found before
// anything is measured, and no worker has to load it again.
func (r *runner) loadInputs(ctx context.Context, catalogue Catalogue, gpuBytes int) ([]layout.Input, error) {
	// Memory that workers may need is worth more than the time that sharing saves.
	r.storeLimit = hostmem.Available() / 3
	store, err := share.Open(r.store, r.storeLimit)
	if err != nil {
		return nil, err
	}
	specs := r.Matrices
	if !slices.ContainsFunc(r.Workloads, func(w Workload) bool { return len(w.Variants) == 0 }) {
		if len(specs) > 0 {
			r.Observer.Note("none of the chosen workloads takes a matrix")
		}
		return nil, nil
	} else if len(specs) == 0 {
		specs = catalogue.DefaultInputs(gpuBytes)
	}
	var names []string
	for _, spec := range specs {
		more, err := catalogue.Expand(spec)
		if err != nil {
			return nil, err
		}
		names = append(names, more...)
	}
	defer debug.FreeOSMemory()
	var inputs []layout.Input
	for _, name := range distinct(names, func(name string) string { return name }) {
		r.Observer.Progress(0, 0, "loading "+name)
		a, err := store.Sparse(inputKey(name), func() (tensor.Sparse, error) { return catalogue.Load(name) })
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if dtype := a.Values.DType(); dtype.IsComplex() && !slices.ContainsFunc(r.DTypes, tensor.DType.IsComplex) {
			r.Observer.Note(fmt.Sprintf("%s is complex, and is measured without its imaginary parts; pass --dtype %v to keep them", name, dtype))
		}
		inputs = append(inputs, Describe(name, a))
	}
	return inputs, nil
}

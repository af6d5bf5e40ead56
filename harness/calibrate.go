package harness

import (
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// calibrations returns the names of the cases with which every worker starts.
// Besides their figures they bring the device up to speed, and see CUPTI through
// its slow first launches.
func calibrations(onGPU bool) []string {
	if onGPU {
		// The untraced launch comes first, before CUPTI has been loaded at all.
		return []string{layout.CalibrateUntracedLaunch, layout.CalibrateCopy, layout.CalibrateTracedLaunch, layout.CalibrateSpan}
	}
	return []string{layout.CalibrateCopy, layout.CalibrateSpan}
}

// calibration prepares the calibration with the given name.
func (d *Device) calibration(name string) (*Operation, error) {
	switch name {
	case layout.CalibrateCopy:
		return d.CopyOperation()
	case layout.CalibrateSpan:
		nothing := func() error { return nil }
		return &Operation{Run: nothing, Reset: nothing}, nil // with a Reset, each span holds one run
	default:
		return d.launchOperation()
	}
}

// CopyOperation returns a plain copy of an array that is well beyond the cache.
// Its rate is the one that reports hold every other operation against.
func (d *Device) CopyOperation() (*Operation, error) {
	if d.GPU == nil {
		return d.cloneOperation(min(2*hostCacheBytes(), 1<<30))
	}
	return d.cloneOperation(min(max(8*d.GPU.Info().L2Bytes, 64<<20), d.GPUBytes()/16))
}

// launchOperation returns the least that can be launched, already warmed up.
func (d *Device) launchOperation() (*Operation, error) {
	const slowLaunches = 600
	op, err := d.cloneOperation(8)
	if err != nil {
		return nil, err
	}
	for range slowLaunches {
		if err := op.Run(); err != nil {
			op.Close()
			return nil, err
		}
		_ = op.Reset() // only frees
	}
	return op, nil
}

func (d *Device) cloneOperation(size int) (*Operation, error) {
	source, err := d.Dense(tensor.New(tensor.Int64, size/8))
	if err != nil {
		return nil, err
	}
	var clone *kernels.Dense
	return &Operation{
		Run:   func() (err error) { clone, err = source.Clone(); return err },
		Reset: func() error { clone.Free(); return nil },
		Work:  func() Work { return Work{Entries: source.Stored(), Bytes: 2 * source.Bytes()} },
		Close: source.Free,
	}, nil
}

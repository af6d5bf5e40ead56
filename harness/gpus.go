package harness

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
)

// GPUs names some of the GPUs that a process sees.
type GPUs struct {
	All      bool
	Ordinals []int
}

// Several reports whether g may stand for more than one GPU.
func (g GPUs) Several() bool { return g.All || len(g.Ordinals) > 1 }

// Devices is the value of a --device flag that also takes cuda:0,1 and cuda:all.
type Devices struct {
	DeviceChoice // the first
	GPUs         GPUs
}

// UnmarshalText parses what [DeviceChoice] does, a list such as cuda:0,1, or cuda:all.
func (d *Devices) UnmarshalText(text []byte) error {
	*d = Devices{}
	list, numbered := strings.CutPrefix(string(text), layout.CUDA+":")
	unknown := fmt.Errorf("unknown device %q; choose from auto, cpu, cuda, cuda:N, cuda:N,M and cuda:all", text)
	if !numbered {
		if d.DeviceChoice.UnmarshalText(text) != nil {
			return unknown
		}
		return nil
	}
	if d.Kind, d.GPUs.All = layout.CUDA, list == "all"; d.GPUs.All {
		return nil
	}
	for item := range strings.SplitSeq(list, ",") {
		var one DeviceChoice
		if one.UnmarshalText([]byte(layout.CUDA+":"+strings.TrimPrefix(item, layout.CUDA+":"))) != nil {
			return unknown
		} else if slices.Contains(d.GPUs.Ordinals, one.Ordinal) {
			return fmt.Errorf("%q names GPU %d twice", text, one.Ordinal)
		}
		d.GPUs.Ordinals = append(d.GPUs.Ordinals, one.Ordinal)
	}
	d.Ordinal = d.GPUs.Ordinals[0]
	return nil
}

// String returns text that UnmarshalText takes for d.
func (d Devices) String() string {
	if d.GPUs.All {
		return layout.CUDA + ":all"
	}
	text := d.DeviceChoice.String()
	for _, ordinal := range d.GPUs.Ordinals[min(1, len(d.GPUs.Ordinals)):] {
		text += "," + strconv.Itoa(ordinal)
	}
	return text
}

// list describes the GPUs, or all that are visible if g names none. It opens none,
// since another task may be measuring there.
func (g GPUs) list() ([]driver.Info, error) {
	visible, err := driver.Devices()
	if err != nil || len(g.Ordinals) == 0 {
		return visible, err
	}
	var chosen []driver.Info
	for _, ordinal := range g.Ordinals {
		if ordinal < 0 || ordinal >= len(visible) {
			return nil, fmt.Errorf("there is no GPU %d: this process sees %d, numbered from 0", ordinal, len(visible))
		}
		chosen = append(chosen, visible[ordinal])
	}
	return chosen, nil
}

// A seat is a device on which one task at a time may measure.
type seat struct {
	DeviceChoice
	gpu driver.Info // zero for the CPU
}

func gpuSeat(gpu driver.Info) seat { return seat{DeviceChoice{layout.CUDA, gpu.Ordinal}, gpu} }

// A lane measures one case at a time, on the first of its seats that is free.
type lane []seat

// findLanes settles which devices the workers may open.
func (r *runner) findLanes() error {
	if r.Device.Kind == layout.CPU || r.Task.Count == 1 {
		if err := r.findDevice(); err != nil || r.Device.Kind == layout.CPU || !r.GPUs.Several() {
			return err
		}
	}
	gpus, err := r.GPUs.list()
	if r.Device.Kind == "" && errors.Is(err, driver.ErrNoGPU) {
		return r.findDevice()
	} else if err != nil {
		return err
	}
	// Tasks on one host may see the same GPUs, and each starts at its own.
	var seats lane
	for i := range gpus {
		seats = append(seats, gpuSeat(gpus[(r.Task.Local+i)%len(gpus)]))
	}
	r.lanes = []lane{seats}
	if r.GPUs.Several() && r.Task.Locals <= 1 {
		r.lanes = slices.Collect(slices.Chunk(seats, 1))
	}
	return nil
}

// findDevice tries the first device of a run, so that a fault in it is found first.
// It lets go of it again, since a GPU may admit one process at a time.
func (r *runner) findDevice() error {
	device, err := OpenDevice(r.Device)
	if err != nil {
		return err
	}
	if device.NoGPU != nil {
		r.note("running on the CPU: %v", device.NoGPU)
	}
	r.lanes = []lane{{{DeviceChoice: device.Choice()}}}
	if device.GPU == nil {
		return device.Close()
	}
	r.lanes[0][0] = gpuSeat(device.GPU.Info())
	if r.Timer == layout.TimerCUPTI {
		source, _, err := device.TraceLaunches(r.Timer)
		if err == nil {
			err = source.Close()
		}
		return cmp.Or(err, device.Close())
	}
	return device.Close()
}

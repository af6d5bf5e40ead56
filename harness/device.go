package harness

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/cpu"
	"github.com/sparsetrace/sparsetrace/kernels/cuda"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
)

// A DeviceChoice is the value of a --device flag. The zero value is "auto".
type DeviceChoice struct {
	Kind    string // layout.CPU, layout.CUDA, or empty for a GPU if there is one
	Ordinal int
}

// UnmarshalText parses auto, cpu, cuda or cuda:N.
func (c *DeviceChoice) UnmarshalText(text []byte) error {
	switch name := string(text); name {
	case "auto":
		*c = DeviceChoice{}
	case layout.CPU, layout.CUDA:
		*c = DeviceChoice{Kind: name}
	default:
		number, isCUDA := strings.CutPrefix(name, layout.CUDA+":")
		ordinal, err := strconv.ParseUint(number, 10, 16)
		if !isCUDA || err != nil {
			return fmt.Errorf("unknown device %q; choose from auto, cpu, cuda, cuda:N", name)
		}
		*c = DeviceChoice{layout.CUDA, int(ordinal)}
	}
	return nil
}

// String returns the text that UnmarshalText takes for c.
func (c DeviceChoice) String() string {
	if c.Kind == layout.CUDA {
		return fmt.Sprint(layout.CUDA, ":", c.Ordinal)
	}
	return cmp.Or(c.Kind, "auto")
}

// A Device is an open processor.
type Device struct {
	*kernels.Device
	GPU *cuda.GPU // nil for the CPU

	// NoGPU says why "auto" took the CPU. It is nil in every other case.
	NoGPU error

	flushBuffer []byte
	sync        func() error // waits for the GPU; nil for the CPU
}

// OpenDevice opens the chosen device. "auto" takes the CPU only where there is no
// GPU: one that is present but unusable is an error, lest a broken node pass CPU
// times off as the run that was asked for.
func OpenDevice(choice DeviceChoice) (*Device, error) {
	if choice.Kind == layout.CPU {
		return &Device{Device: cpu.New(0)}, nil
	}
	gpu, err := cuda.Open(choice.Ordinal)
	switch {
	case err == nil:
		return &Device{Device: gpu.Device, GPU: gpu, sync: gpu.Sync}, nil
	case choice.Kind == "" && errors.Is(err, driver.ErrNoGPU):
		return &Device{Device: cpu.New(0), NoGPU: err}, nil
	}
	return nil, err
}

// Choice returns the choice that opens this device and no other.
func (d *Device) Choice() DeviceChoice {
	if d.GPU == nil {
		return DeviceChoice{Kind: layout.CPU}
	}
	return DeviceChoice{layout.CUDA, d.GPU.Info().Ordinal}
}

// Processor returns the model of the GPU, or that of the CPU and the threads in use.
func (d *Device) Processor() string {
	if d.GPU == nil {
		return hostProcessor()
	}
	return d.GPU.Info().Name
}

var hostProcessor = sync.OnceValue(func() string {
	// Not every architecture names its model.
	model := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo")
	if match := regexp.MustCompile(`(?m)^model name\s*: (.+)`).FindSubmatch(info); match != nil {
		model = strings.TrimSpace(string(match[1]))
	}
	return fmt.Sprintf("%s, %s", model, english.Plural(runtime.GOMAXPROCS(0), "thread", ""))
})

// GPUBytes returns the GPU's memory, or zero for the CPU.
func (d *Device) GPUBytes() int {
	if d.GPU == nil {
		return 0
	}
	return d.GPU.Info().MemoryBytes
}

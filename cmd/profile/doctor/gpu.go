package doctor

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/ebitengine/purego"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/telemetry"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/nvrtc"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/toolkit"
)

const (
	nvrtcRemedy = "set SPARSETRACE_LIBNVRTC to a working copy"
	cuptiRemedy = "set SPARSETRACE_LIBCUPTI to a working copy, or pass --timer events"
	nvmlName    = "libnvidia-ml.so"

	// watchTime spans a few of the driver's updates to its sensors.
	watchTime = 300 * time.Millisecond
)

// gpu tries on one GPU all that a run does. The process's end closes it.
func (r reporter) gpu(ordinal int) {
	name := fmt.Sprint(probeGPU, ordinal)
	var info driver.Info
	if r.check(name, driverRemedy, func() (Status, string) {
		d, err := driver.Open(ordinal)
		if err != nil {
			return Fault, err.Error()
		}
		info = d.Info()
		return OK, fmt.Sprintf("%s, sm_%d, %s, %s", info.Name, info.Arch, humanize.IBytes(uint64(info.MemoryBytes)), info.PCIBusID)
	}) != OK {
		return
	}
	r.sensors(name, info.UUID)
	var device *harness.Device
	if r.check("NVRTC", nvrtcRemedy, func() (Status, string) { return compiler(info.Arch, Fault) }) == OK {
		r.check(name+" kernel", driverRemedy, func() (status Status, text string) {
			device, status, text = launch(ordinal)
			return status, text
		})
	}
	if device != nil { // without a kernel to record, CUPTI cannot be tried
		r.check("CUPTI", cuptiRemedy, func() (Status, string) { return tracer(device) })
	}
}

// toolkitAlone examines the libraries that a GPU node with the same files and modules would use.
func (r reporter) toolkitAlone() {
	r.check("NVRTC", nvrtcRemedy, func() (Status, string) { return compiler(toolkit.AnyArch, Warning) })
	r.check("CUPTI", cuptiRemedy, func() (Status, string) { return tracer(nil) })
	r.check("NVML", driverRemedy, func() (Status, string) {
		if !slices.Contains(buildSettings(), debug.BuildSetting{Key: "CGO_ENABLED", Value: "1"}) {
			return Warning, "this build cannot use it; build with a C compiler and CGO_ENABLED=1"
		}
		if _, err := purego.Dlopen(nvmlName+".1", purego.RTLD_LAZY); err != nil {
			return Note, "none; it comes with the driver"
		}
		return OK, located(nvmlName)
	})
}

func buildSettings() []debug.BuildSetting {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Settings
	}
	return nil
}

func compiler(arch int, missing Status) (Status, string) {
	c, err := toolkit.Compiler(arch)
	if err != nil {
		return missing, "needed on a GPU: " + err.Error()
	}
	text := c.Version + ", " + c.File
	if err := nvrtc.Try(arch); err != nil {
		return missing, fmt.Sprintf("%s cannot compile: %v; %s", text, err, nvrtcRemedy)
	}
	var major, minor int
	_, _ = fmt.Sscanf(c.Version, "%d.%d", &major, &minor)
	if version := driver.Version(); version != 0 && 1000*major+10*minor > version {
		text += "; newer than the driver, which is fine within one major release"
	}
	return OK, text
}

// launch returns the GPU if a kernel runs on it.
func launch(ordinal int) (*harness.Device, Status, string) {
	device, err := harness.OpenDevice(harness.DeviceChoice{Kind: layout.CUDA, Ordinal: ordinal})
	if err == nil {
		err = device.GPU.FlushCache()
	}
	if err != nil {
		return nil, Fault, fmt.Sprintf("%v; check that the GPU has free memory, and try the NVRTC of the driver's own release", err)
	}
	return device, OK, "a test kernel was loaded and ran"
}

// tracer loads CUPTI, and tries it on the GPU, if any: only that shows whether it suits the GPU and driver.
func tracer(device *harness.Device) (Status, string) {
	const loss = "without it, event pairs time launches less exactly: "
	c, err := toolkit.Best(toolkit.CUPTI)
	if err != nil {
		return Warning, loss + err.Error()
	}
	if device != nil {
		source, _, err := device.TraceLaunches(layout.TimerCUPTI)
		if err == nil {
			err = source.Close()
		}
		if err != nil {
			return Warning, fmt.Sprintf("%s%s: %v; leave any other profiler, or set SPARSETRACE_LIBCUPTI to the CUPTI of CUDA %s",
				loss, c.File, err, toolkit.Release(driver.Version()))
		}
	}
	return OK, c.File
}

func (r reporter) sensors(name, uuid string) {
	var readings []telemetry.Reading
	r.check("NVML", driverRemedy, func() (Status, string) {
		monitor, err := telemetry.Start(uuid)
		if err != nil {
			return Warning, "without it, nothing shows whether a GPU is busy or throttled: " + err.Error()
		}
		defer monitor.Close()
		time.Sleep(watchTime)
		readings = monitor.Drain()
		return OK, fmt.Sprintf("driver %s, %s", cmp.Or(monitor.Driver(), "of unknown version"), located(nvmlName))
	})
	if len(readings) > 0 {
		r.check(name+" state", driverRemedy, func() (Status, string) { return state(readings) })
	}
}

// state says whether a GPU is fit to be measured now.
func state(readings []telemetry.Reading) (Status, string) {
	c := telemetry.Summarise(readings, 0)
	status, use, speed := OK, "no other process", "not throttled"
	if c.Processes == 0 {
		status, use = Note, "cannot tell whether it is busy (a container hides other processes)"
	}
	if c.Throttling == "" {
		status, speed = Note, "cannot tell whether it is throttled"
	}
	if c.Processes > 1 {
		status, use = Warning, "busy with "+english.Plural(c.Processes-1, "other process", "other processes")
	}
	if c.Throttling != "" && c.Throttling != layout.NotThrottled {
		status, speed = Warning, "throttled by "+c.Throttling
	}
	parts := []string{use, speed}
	for _, s := range []struct {
		sensor telemetry.Sensor
		format string
		unit   uint64
	}{
		{telemetry.SMClock, "%d MHz", 1}, {telemetry.Temperature, "%d C", 1},
		{telemetry.Power, "%d W", 1000}, {telemetry.Memory, "%d MiB in use", 1 << 20},
	} {
		if i := slices.IndexFunc(readings, func(r telemetry.Reading) bool { return r.Sensor == s.sensor }); i >= 0 {
			parts = append(parts, fmt.Sprintf(s.format, readings[i].Value/s.unit))
		}
	}
	text := strings.Join(parts, ", ")
	if status == Warning {
		text += "; times will be disturbed, so wait or use another GPU"
	}
	return status, text
}

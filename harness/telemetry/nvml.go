//go:build cgo

package telemetry

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

type nvmlSensors struct {
	library nvml.Interface
	// instance is what CUDA sees: the card itself, or under MIG a part of it.
	card, instance nvml.Device
	mig            bool
}

func openSensors(uuid string) (sensors, error) { return openNVML(nvml.New(), uuid) }

func openNVML(library nvml.Interface, uuid string) (sensors, error) {
	switch status := library.Init(); status {
	case nvml.SUCCESS:
	case nvml.ERROR_LIBRARY_NOT_FOUND:
		return nil, errors.New("libnvidia-ml.so.1 was not found; it comes with the NVIDIA driver")
	default:
		return nil, fmt.Errorf("start NVML: %w", status)
	}
	s := &nvmlSensors{library: library}
	var status nvml.Return
	s.instance, status = library.DeviceGetHandleByUUID("GPU-" + uuid)
	s.card = s.instance
	if status != nvml.SUCCESS {
		if s.instance, status = library.DeviceGetHandleByUUID("MIG-" + uuid); status == nvml.SUCCESS {
			s.mig = true
			s.card, status = s.instance.GetDeviceHandleFromMigDeviceHandle()
		}
	}
	if status != nvml.SUCCESS {
		err := fmt.Errorf("find GPU %s in NVML: %s", uuid, library.ErrorString(status))
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *nvmlSensors) read(sensor Sensor) (uint64, bool) {
	switch sensor {
	case Power:
		return result(s.card.GetPowerUsage())
	case SMClock:
		return result(s.card.GetClockInfo(nvml.CLOCK_SM))
	case Temperature:
		return result(s.card.GetTemperature(nvml.TEMPERATURE_GPU))
	case Memory:
		// Unlike the first version of this call, the second leaves out what the driver reserves.
		memory, status := s.instance.GetMemoryInfo_v2()
		return result(memory.Used, status)
	case Processes:
		return s.processes()
	default:
		// Calling a function that the driver lacks would end the process.
		if s.library.Extensions().LookupSymbol("nvmlDeviceGetCurrentClocksEventReasons") == nil {
			return result(s.card.GetCurrentClocksEventReasons())
		}
		return result(s.card.GetCurrentClocksThrottleReasons())
	}
}

// processes counts those on the GPU. A container hides the others' entries but not
// their memory, so a list that lacks this process, or leaves as much memory
// unexplained as a context takes, gives no count unless it shows company anyway.
func (s *nvmlSensors) processes() (uint64, bool) {
	const smallestContext = 128 << 20
	list, status := s.instance.GetComputeRunningProcesses()
	if status != nvml.SUCCESS || len(list) != 1 {
		return uint64(len(list)), status == nvml.SUCCESS && len(list) > 1
	}
	used, known := s.read(Memory)
	own := list[0].UsedGpuMemory
	return 1, known && own != math.MaxUint64 && used < own+smallestContext
}

func (s *nvmlSensors) energy() (uint64, error) {
	if s.mig {
		return 0, errors.New("under MIG the energy counter is the whole card's")
	}
	millijoules, status := s.card.GetTotalEnergyConsumption()
	if status != nvml.SUCCESS {
		return 0, fmt.Errorf("the GPU has no energy counter to read: %s", s.library.ErrorString(status))
	}
	return millijoules, nil
}

func (s *nvmlSensors) throttled() map[uint32]uint64 {
	fields := []nvml.FieldValue{
		{FieldId: nvml.FI_DEV_CLOCKS_EVENT_REASON_SW_POWER_CAP},
		{FieldId: nvml.FI_DEV_CLOCKS_EVENT_REASON_SYNC_BOOST},
		{FieldId: nvml.FI_DEV_PERF_POLICY_THERMAL},
	}
	// Before driver 580.82 these numbers mean other fields, or none.
	var major, minor int
	if _, _ = fmt.Sscanf(s.driver(), "%d.%d", &major, &minor); cmp.Or(major-580, minor-82) >= 0 {
		fields = append(fields, []nvml.FieldValue{
			{FieldId: nvml.FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN},
			{FieldId: nvml.FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN},
			{FieldId: nvml.FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN},
		}...)
	}
	if s.card.GetFieldValues(fields) != nvml.SUCCESS {
		return nil
	}
	counters := map[uint32]uint64{}
	for _, f := range fields {
		if kind := nvml.ValueType(f.ValueType); nvml.Return(f.NvmlReturn) == nvml.SUCCESS &&
			(kind == nvml.VALUE_TYPE_UNSIGNED_LONG_LONG || kind == nvml.VALUE_TYPE_UNSIGNED_LONG) {
			counters[f.FieldId] = binary.NativeEndian.Uint64(f.Value[:])
		}
	}
	// A time that leaves out one of the two usual causes would pass for none.
	has := func(field uint32) bool { _, ok := counters[field]; return ok }
	if !has(nvml.FI_DEV_CLOCKS_EVENT_REASON_SW_POWER_CAP) ||
		!has(nvml.FI_DEV_PERF_POLICY_THERMAL) && !has(nvml.FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN) {
		return nil
	}
	return counters
}

func (s *nvmlSensors) driver() string {
	if version, status := s.library.SystemGetDriverVersion(); status == nvml.SUCCESS {
		return version
	}
	return ""
}

func result[T uint32 | uint64](value T, status nvml.Return) (uint64, bool) {
	return uint64(value), status == nvml.SUCCESS
}

func (s *nvmlSensors) close() {
	_ = s.library.Shutdown() // the readings stand whatever it returns
}

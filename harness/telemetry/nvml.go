//go:build cgo

package telemetry

import (
	"errors"
	"fmt"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

type nvmlSensors struct {
	library nvml.Interface
	// instance is what CUDA sees: the card itself, or under MIG a part of it.
	card, instance nvml.Device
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
		memory, status := s.instance.GetMemoryInfo()
		return result(memory.Used, status)
	default:
		// Calling a function that the driver lacks would end the process.
		if s.library.Extensions().LookupSymbol("nvmlDeviceGetCurrentClocksEventReasons") == nil {
			return result(s.card.GetCurrentClocksEventReasons())
		}
		return result(s.card.GetCurrentClocksThrottleReasons())
	}
}

func result[T uint32 | uint64](value T, status nvml.Return) (uint64, bool) {
	return uint64(value), status == nvml.SUCCESS
}

func (s *nvmlSensors) close() {
	_ = s.library.Shutdown() // the readings stand whatever it returns
}

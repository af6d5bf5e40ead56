//go:build cgo

package telemetry

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock"
)

// mockLibrary has a card with the UUID "card" and no thermometer, and its MIG instance "part".
func mockLibrary(hasEventReasons bool) *mock.Interface {
	card := &mock.Device{
		GetPowerUsageFunc: func() (uint32, nvml.Return) { return 350_000, nvml.SUCCESS },
		GetClockInfoFunc: func(c nvml.ClockType) (uint32, nvml.Return) {
			return map[nvml.ClockType]uint32{nvml.CLOCK_SM: 1980}[c], nvml.SUCCESS
		},
		GetTemperatureFunc:   func(nvml.TemperatureSensors) (uint32, nvml.Return) { return 0, nvml.ERROR_NOT_SUPPORTED },
		GetMemoryInfo_v2Func: func() (nvml.Memory_v2, nvml.Return) { return nvml.Memory_v2{Used: 1 << 35}, nvml.SUCCESS },
	}
	card.GetComputeRunningProcessesFunc = func() ([]nvml.ProcessInfo, nvml.Return) { return make([]nvml.ProcessInfo, 3), nvml.SUCCESS }
	reasons, missing := func() (uint64, nvml.Return) { return 4, nvml.SUCCESS }, error(nil)
	if hasEventReasons {
		card.GetCurrentClocksEventReasonsFunc = reasons
	} else {
		card.GetCurrentClocksThrottleReasonsFunc, missing = reasons, errors.New("undefined symbol")
	}
	part := &mock.Device{
		GetComputeRunningProcessesFunc:         card.GetComputeRunningProcessesFunc,
		GetMemoryInfo_v2Func:                   func() (nvml.Memory_v2, nvml.Return) { return nvml.Memory_v2{Used: 1 << 20}, nvml.SUCCESS },
		GetDeviceHandleFromMigDeviceHandleFunc: func() (nvml.Device, nvml.Return) { return card, nvml.SUCCESS },
	}
	return &mock.Interface{
		InitFunc:        func() nvml.Return { return nvml.SUCCESS },
		ShutdownFunc:    func() nvml.Return { return nvml.SUCCESS },
		ErrorStringFunc: func(nvml.Return) string { return "not found" },
		ExtensionsFunc: func() nvml.ExtendedInterface {
			return &mock.ExtendedInterface{LookupSymbolFunc: func(string) error { return missing }}
		},
		DeviceGetHandleByUUIDFunc: func(uuid string) (nvml.Device, nvml.Return) {
			if device, ok := map[string]nvml.Device{"GPU-card": card, "MIG-part": part}[uuid]; ok {
				return device, nvml.SUCCESS
			}
			return nil, nvml.ERROR_NOT_FOUND
		},
	}
}

func TestPolling(t *testing.T) {
	for uuid, memory := range map[string]uint64{"card": 1 << 35, "part": 1 << 20} {
		synctest.Test(t, func(t *testing.T) {
			library := mockLibrary(uuid == "card")
			gpu, err := openNVML(library, uuid)
			if err != nil {
				t.Fatal(err)
			}
			monitor := watch(gpu)
			time.Sleep(2*period + period/2)
			readings, again := monitor.Drain(), monitor.Drain()
			monitor.Close()
			want := map[Sensor]uint64{Power: 350_000, SMClock: 1980, Memory: memory, ThrottleReasons: 4, Processes: 3}
			for _, r := range readings {
				if value, ok := want[r.Sensor]; !ok || value != r.Value {
					t.Errorf("%s: %s reads %d", uuid, r.Sensor.Describe().Name, r.Value)
				}
			}
			// Three polls leave out the processes, and each Drain reads everything.
			if len(readings) != 3*(len(want)-1)+len(want) || len(again) != len(want) || len(library.ShutdownCalls()) != 1 {
				t.Errorf("%s: %d readings and %d shutdowns", uuid, len(readings), len(library.ShutdownCalls()))
			}
		})
	}
}

func TestAHiddenProcessIsNeverTakenForNone(t *testing.T) {
	const own = 1 << 30
	for name, test := range map[string]struct {
		listed int
		status nvml.Return
		used   uint64
		want   uint64 // zero for unknown
	}{
		"alone":              {1, nvml.SUCCESS, own + 9<<20, 1},
		"in company":         {2, nvml.SUCCESS, 2 * own, 2},
		"refused":            {0, nvml.ERROR_NO_PERMISSION, own, 0},
		"not even this one":  {0, nvml.SUCCESS, own, 0},
		"unexplained memory": {1, nvml.SUCCESS, own + 400<<20, 0},
	} {
		gpu := &nvmlSensors{instance: &mock.Device{
			GetComputeRunningProcessesFunc: func() ([]nvml.ProcessInfo, nvml.Return) {
				return slices.Repeat([]nvml.ProcessInfo{{UsedGpuMemory: own}}, test.listed), test.status
			},
			GetMemoryInfo_v2Func: func() (nvml.Memory_v2, nvml.Return) { return nvml.Memory_v2{Used: test.used}, nvml.SUCCESS },
		}}
		if got, ok := gpu.read(Processes); ok != (test.want > 0) || ok && got != test.want {
			t.Errorf("%s: %d, %v", name, got, ok)
		}
	}
}

func TestAnUnknownGPUIsAnError(t *testing.T) {
	if _, err := openNVML(mockLibrary(true), "other"); err == nil || !strings.Contains(err.Error(), "other") {
		t.Errorf("got %v", err)
	}
	// This goes to the real library, or finds that there is none.
	if _, err := Start("no such GPU"); err == nil {
		t.Error("Start found a GPU")
	}
}

func TestAPartOfACardHasNoEnergy(t *testing.T) {
	for uuid, want := range map[string]uint64{"card": 1234, "part": 0} {
		gpu, err := openNVML(mockLibrary(true), uuid)
		if err != nil {
			t.Fatal(err)
		}
		gpu.(*nvmlSensors).card.(*mock.Device).GetTotalEnergyConsumptionFunc = func() (uint64, nvml.Return) { return 1234, nvml.SUCCESS }
		if got, err := gpu.energy(); got != want || (err == nil) != (want > 0) {
			t.Errorf("%s: %d, %v", uuid, got, err)
		}
	}
}

func TestThrottledTimeIsThatOfTheLongestCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		counters := map[uint32]uint64{}
		driver := "580.82.07"
		library := &mock.Interface{SystemGetDriverVersionFunc: func() (string, nvml.Return) { return driver, nvml.SUCCESS }}
		monitor := &Monitor{gpu: &nvmlSensors{library: library, card: &mock.Device{GetFieldValuesFunc: func(fields []nvml.FieldValue) nvml.Return {
			for i := range fields {
				f := &fields[i]
				f.ValueType, f.NvmlReturn = uint32(nvml.VALUE_TYPE_UNSIGNED_LONG_LONG), uint32(nvml.SUCCESS)
				value, ok := counters[f.FieldId]
				if !ok {
					value, f.NvmlReturn = uint64(time.Now().UnixNano()), uint32(nvml.ERROR_NOT_SUPPORTED)
				}
				binary.NativeEndian.PutUint64(f.Value[:], value)
			}
			return nvml.SUCCESS
		}}}}
		watch := func(then map[uint32]uint64) (int, int) {
			end := monitor.WatchThrottling()
			time.Sleep(time.Millisecond)
			counters = then
			return end()
		}
		if watched, throttled := watch(map[uint32]uint64{74: 1000, 269: 50}); watched != 0 || throttled != 0 {
			t.Errorf("without counters: %d of %d ns", throttled, watched)
		}
		if watched, throttled := watch(map[uint32]uint64{74: 1300, 269: 250}); watched != 1e6 || throttled != 300 {
			t.Errorf("%d of %d ns", throttled, watched)
		}
		for _, driver = range []string{"580.65.06", "535.183.01"} {
			counters = map[uint32]uint64{74: 0, 269: 0}
			if watched, _ := watch(counters); watched != 0 {
				t.Errorf("driver %s: the time is known without a counter of heat", driver)
			}
			counters = map[uint32]uint64{74: 0, 75: 0, 269: 0}
			if _, throttled := watch(map[uint32]uint64{74: 0, 75: 40, 269: 900}); throttled != 40 {
				t.Errorf("driver %s: %d ns, want 40", driver, throttled)
			}
		}
	})
}

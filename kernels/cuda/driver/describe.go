package driver

import "unsafe"

// Describe returns the Info of a GPU in a process that has initialised CUDA.
// Unlike [Open], it makes no context on it.
func Describe(ordinal int) (Info, error) {
	if err := loadLibcuda(); err != nil {
		return Info{}, err
	}
	var device int32
	if err := cuDeviceGet.call(uintptr(unsafe.Pointer(&device)), uintptr(ordinal)); err != nil {
		return Info{}, err
	}
	return describe(ordinal, uintptr(device))
}

// Devices describes the GPUs that this process sees, and makes no context on any.
// If there is none, the error matches [ErrNoGPU].
func Devices() ([]Info, error) {
	count, err := Count()
	if err != nil {
		return nil, err
	}
	devices := make([]Info, count)
	for i := range devices {
		if devices[i], err = Describe(i); err != nil {
			return nil, explain(err)
		}
	}
	return devices, nil
}

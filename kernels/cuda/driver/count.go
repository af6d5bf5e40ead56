package driver

import "unsafe"

// Count returns how many GPUs this process sees, and opens none. If there is none,
// the error matches [ErrNoGPU].
func Count() (int, error) {
	if err := loadLibcuda(); err != nil {
		return 0, err
	}
	var count int32
	if err := cuInit.call(0); err != nil {
		return 0, explain(err)
	}
	if err := cuDeviceGetCount.call(uintptr(unsafe.Pointer(&count))); err != nil {
		return 0, explain(err)
	}
	if count == 0 {
		return 0, ErrNoGPU
	}
	return int(count), nil
}

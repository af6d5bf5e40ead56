//go:build !cgo

package telemetry

import "errors"

func openSensors(string) (sensors, error) {
	return nil, errors.New("this build has no NVML; build with a C compiler and CGO_ENABLED=1")
}

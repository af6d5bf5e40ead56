package cpu

import (
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/internal/conformance"
)

func TestConformance(t *testing.T) {
	for seed, config := range []struct {
		name    string
		threads int
		sizes   tuning
	}{
		{"one thread", 1, defaultTuning},
		{"three threads", 3, defaultTuning},
		{"finest parts", 3, tuning{grain: 1, bucket: 1}},
		{"many threads", 17, tuning{grain: 16, bucket: 32}},
	} {
		t.Run(config.name, func(t *testing.T) {
			device := kernels.NewDevice(newHost(config.threads, config.sizes))
			defer device.Close()
			conformance.Run(t, device, conformance.Options{
				Seed: uint64(seed), Random: 5000, Edges: 231, Large: 33, LargeEntries: 100_000,
			})
		})
	}
}

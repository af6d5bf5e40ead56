package cli

import (
	"errors"
	"time"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/layout"
)

// EnergyFlags ask for the energy of each case.
type EnergyFlags struct {
	Energy       bool          `group:"Measuring" help:"Also measure the GPU's energy for each case, which takes --energy-window more in each round."`
	EnergyWindow time.Duration `group:"Measuring" default:"2s" help:"How long a case is repeated while its energy is measured."`
}

func (c *EnergyFlags) apply(o *harness.Options) error {
	if !c.Energy {
		return nil
	}
	if c.EnergyWindow < time.Second || c.EnergyWindow >= o.Timeout {
		return errors.New("--energy-window must be at least 1s, and shorter than --timeout")
	}
	if o.Cold {
		return errors.New("--energy needs --cache warm: the energy of flushing the cache would be counted")
	}
	if o.Device.Kind == layout.CPU {
		return errors.New("--energy needs a GPU")
	}
	o.Energy, o.Device.Kind = c.EnergyWindow, layout.CUDA // auto must not take the CPU
	return nil
}

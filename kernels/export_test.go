package kernels

import "github.com/sparsetrace/sparsetrace/kernels/internal/backend"

// Backend lets a test wrap d's back end.
func (d *Device) Backend() backend.Backend { return d.backend }

//go:build !gorgonia

package driver

// Name says which of the two drivers is built in.
const Name = "purego"

func route(g *gpu) Driver { return g }

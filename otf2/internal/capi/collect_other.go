//go:build !amd64

package capi

// Fastest returns the quickest collectors of this architecture.
func Fastest() *Collectors { return Portable() }

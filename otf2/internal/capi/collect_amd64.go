package capi

// native is filled in by collect_amd64.s.
var native Collectors

// Fastest returns the quickest collectors of this architecture.
func Fastest() *Collectors { return &native }

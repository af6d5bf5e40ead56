package capi

import "sync"

// native is filled in by collect_amd64.s.
var native Collectors

// Fastest returns the quickest collectors of this architecture.
var Fastest = sync.OnceValue(func() *Collectors {
	native.Events[KindProgramBegin] = programCollector()
	return &native
})

// Package parallel spreads a loop over the processors.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls body on consecutive ranges [lo, hi) that cover [0, n), from up to
// GOMAXPROCS goroutines, and waits for them. Every range but the last is grain
// long whatever the number of goroutines, so lo/grain numbers the ranges.
// A single range runs on the caller's goroutine.
func For(n, grain int, body func(lo, hi int)) {
	_ = Try(n, grain, func(lo, hi int) error { // no range fails
		body(lo, hi)
		return nil
	})
}

// Try is like [For] with a body that can fail. It returns the error that a
// serial loop would have met first; ranges after that one may be skipped.
func Try(n, grain int, body func(lo, hi int) error) error {
	if n <= 0 {
		return nil
	}
	if n <= grain {
		return body(0, n)
	}
	var (
		ranges   = (n-1)/grain + 1
		next     atomic.Int64
		mu       sync.Mutex
		failedAt = ranges
		failure  error
	)
	work := func() {
		for i := int(next.Add(1)) - 1; i < ranges; i = int(next.Add(1)) - 1 {
			lo := i * grain
			if err := body(lo, lo+min(grain, n-lo)); err != nil {
				next.Store(int64(ranges)) // every earlier range is already taken
				mu.Lock()
				if i < failedAt {
					failedAt, failure = i, err
				}
				mu.Unlock()
			}
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), ranges) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	return failure
}

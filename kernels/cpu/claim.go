package cpu

import "slices"

// A claim brings the places that one lane of a counting sort is about to write into its
// cache, by clearing them. Lines arrive much faster in runs than as they are hit.
type claim[I index, T any] struct {
	dst                    []T
	cursors, cleared, ends []I // by bin
	left                   int // items that the lane has yet to write
	interval, due          int // items between two rounds of clearing, and before the next

	_ [cacheLine]byte // keeps lanes off each other's cache lines
}

// newClaims returns a claim for each lane's cursors into dst, which have not moved yet.
func newClaims[I index, T any](dst []T, cursors [][]I, interval int) []claim[I, T] {
	claims := make([]claim[I, T], len(cursors))
	ends := append(slices.Clone(cursors[0][1:]), I(len(dst)))
	for lane, starts := range slices.Backward(cursors) {
		c := &claims[lane]
		*c = claim[I, T]{dst: dst, cursors: starts, cleared: slices.Clone(starts), ends: ends, interval: interval}
		for bin, start := range starts {
			c.left += int(ends[bin] - start)
		}
		ends = slices.Clone(starts)
	}
	return claims
}

// expect prepares for so many more items.
func (c *claim[I, T]) expect(items int) {
	const shortestRun = 64 // items a bin; shorter runs gain nothing
	if c.due <= 0 && c.interval >= shortestRun*len(c.cursors) {
		// Each bin takes its share of what is to come, and a little more by chance.
		c.due = c.interval
		fraction := min(1.2*float64(c.interval)/float64(c.left+1), 1)
		for bin, at := range c.cursors {
			from, to := max(at, c.cleared[bin]), at+I(fraction*float64(c.ends[bin]-at))
			if from < to {
				clear(c.dst[from:to])
				c.cleared[bin] = to
			}
		}
	}
	c.left, c.due = c.left-items, c.due-items
}

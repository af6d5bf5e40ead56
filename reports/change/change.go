// Package change decides whether a time has changed, from one time per process.
//
// A [Rule] gives every row of a table an interval, and all of them hold together
// with probability [Confidence]. A verdict needs the whole interval on one side of
// the threshold. That holds only if the number of rounds was fixed before they
// were looked at: see [Rule.Plan].
package change

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// Confidence is the least share of tables in which no interval misses.
	Confidence = 0.99
	// MaxRounds is as far as forecasts look.
	MaxRounds = 10_000
	// minUnpaired rounds a side are the fewest from which a spread is taken.
	minUnpaired = 5
)

// A Verdict says where an interval lies.
type Verdict string

// The verdicts.
const (
	Slower       Verdict = "slower"
	Faster       Verdict = "faster"
	Same         Verdict = "same"
	Inconclusive Verdict = "inconclusive"
)

// An Estimate is the ratio of the head's time to the base's.
type Estimate struct {
	Ratio float64
	// Low and High bound it. With too few rounds they are zero and infinity.
	Low, High float64
	Verdict   Verdict
	// Needed is the number of rounds that would settle an inconclusive row if they
	// were like these, or zero if MaxRounds would not.
	Needed int
}

// Bounded reports whether there were enough rounds for an interval.
func (e Estimate) Bounded() bool { return !math.IsInf(e.High, 1) }

// A Rule judges the rows of one table. It serves one goroutine at a time.
type Rule struct {
	threshold float64     // as a logarithm, like every change below
	tail      float64     // the chance allowed to each end of each interval
	ranks     map[int]int // by the number of pairs
}

// NewRule returns the rule for a table of the given size, in which a change counts
// from a ratio of 1+threshold or its inverse.
func NewRule(threshold float64, rows int) *Rule {
	// Bonferroni's correction, since Holm's gives no intervals.
	return &Rule{math.Log1p(threshold), (1 - Confidence) / 2 / float64(max(rows, 1)), map[int]int{}}
}

func (r *Rule) verdict(low, high float64) Verdict {
	switch {
	case low > r.threshold:
		return Slower
	case high < -r.threshold:
		return Faster
	case low >= -r.threshold && high <= r.threshold:
		return Same
	}
	return Inconclusive
}

// estimate judges a change after n rounds. interval must serve any number of them.
func (r *Rule) estimate(change float64, n int, interval func(n int) (low, high float64)) Estimate {
	low, high := interval(n)
	e := Estimate{Ratio: math.Exp(change), Low: math.Exp(low), High: math.Exp(high), Verdict: r.verdict(low, high)}
	if e.Verdict == Inconclusive {
		e.Needed = firstFrom(n+1, func(n int) bool { return r.verdict(interval(n)) != Inconclusive })
	}
	return e
}

// firstFrom returns the first number of rounds that is enough, to within a
// twentieth, or zero if there is none.
func firstFrom(n int, enough func(n int) bool) int {
	for ; n <= MaxRounds; n += 1 + n/20 {
		if enough(n) {
			return n
		}
	}
	return 0
}

// Paired judges positive times, of which base[i] and head[i] were taken back to
// back in random order. There must be a pair.
//
// The estimate is the median of the pairs' ratios, and the interval that of the
// sign test. It is exact whatever the noise. Processes on a shared machine fall
// into modes tens of percent apart, which swamp a mean and its t interval.
func (r *Rule) Paired(base, head []float64) Estimate {
	changes := logs(head)
	for i := range changes {
		changes[i] -= math.Log(base[i])
	}
	slices.Sort(changes)
	have := len(changes)
	return r.estimate((changes[(have-1)/2]+changes[have/2])/2, have, func(n int) (low, high float64) {
		rank := r.rank(n)
		if rank == 0 {
			return math.Inf(-1), math.Inf(1)
		}
		i := (rank - 1) * have / n
		return changes[i], changes[have-1-i]
	})
}

// rank returns the k for which the kth lowest and kth highest of n values bound
// their median, or zero if not even the extremes do.
func (r *Rule) rank(n int) int {
	k, ok := r.ranks[n]
	if !ok {
		signs := distuv.Binomial{N: float64(n), P: 0.5}
		k = sort.Search(n, func(k int) bool { return signs.CDF(float64(k)) > r.tail })
		r.ranks[n] = k
	}
	return k
}

// Unpaired judges the positive times of two runs that were not interleaved. Each
// must have a round.
//
// The interval is Welch's for the ratio of geometric means, widened by the standard
// deviation of the ratio of two single rounds. That allows for the machine having
// drifted between the runs as much as it does within them, which no number of
// rounds averages out. It is an allowance, not a bound.
func (r *Rule) Unpaired(base, head []float64) Estimate {
	type side struct{ n, mean, variance float64 }
	describe := func(times []float64) side {
		mean, variance := stat.MeanVariance(logs(times), nil)
		if len(times) == 1 {
			variance = 0
		}
		return side{float64(len(times)), mean, variance}
	}
	b, h := describe(base), describe(head)
	change := h.mean - b.mean
	return r.estimate(change, min(len(base), len(head)), func(n int) (low, high float64) {
		if n < minUnpaired {
			return math.Inf(-1), math.Inf(1)
		}
		width := math.Sqrt(b.variance + h.variance)
		if width > 0 {
			nb, nh := max(b.n, float64(n)), max(h.n, float64(n))
			vb, vh := b.variance/nb, h.variance/nh
			freedom := (vb + vh) * (vb + vh) / (vb*vb/(nb-1) + vh*vh/(nh-1))
			width += distuv.StudentsT{Sigma: math.Sqrt(vb + vh), Nu: freedom}.Quantile(1 - r.tail)
		}
		return change - width, change + width
	})
}

func logs(times []float64) []float64 {
	out := make([]float64, len(times))
	for i, t := range times {
		out[i] = math.Log(t)
	}
	return out
}

package ledger

import (
	"math/big"

	"github.com/sparsetrace/sparsetrace/harness/layout"
)

// maxRetries bounds the time that a chain of jobs gives to a case which always hangs.
const maxRetries = 2

// A Ledger is the progress of cases, by their order. Its zero value cannot be added to.
type Ledger map[int]*progress

// progress is that of a case's latest attempt.
type progress struct {
	attempt int
	seat    string
	modes   [2]struct {
		rounds       big.Int // a set
		ended, wrong bool
	}
	unlucky     bool
	misfortunes int // attempts that were unlucky
}

func index(mode string) int {
	if mode == layout.Sparse {
		return 1
	}
	return 0
}

// Add enters the outcomes of a shard. A task's shards come in the order of their numbers.
func (l Ledger) Add(r *Receipt) {
	for _, o := range r.Outcomes {
		p := l[o.Order]
		if p == nil {
			p = new(progress)
			l[o.Order] = p
		}
		if o.Attempt < p.attempt {
			continue
		} else if o.Attempt > p.attempt {
			p.restart(o.Attempt)
		}
		mode := &p.modes[index(r.Mode)]
		mode.rounds.SetBit(&mode.rounds, r.Round, 1)
		mode.ended, mode.wrong, p.seat = mode.ended || o.Ended, mode.wrong || o.Wrong, r.Seat
		if o.Unlucky && !p.unlucky {
			p.unlucky, p.misfortunes = true, p.misfortunes+1
		}
	}
}

// restart leaves a mode that gave a wrong result as it is: another try might hide a race.
func (p *progress) restart(attempt int) {
	p.attempt, p.unlucky = attempt, false
	for i := range p.modes {
		mode := &p.modes[i]
		mode.rounds.SetUint64(0)
		mode.ended = mode.wrong
	}
}

// Lacks reports whether a case is still owed the given round.
func (l Ledger) Lacks(order, round int, mode string) bool {
	p := l[order]
	return p == nil || !p.modes[index(mode)].ended && p.modes[index(mode)].rounds.Bit(round) == 0
}

// Owed returns the number of rounds that a case lacks, in all its modes.
func (l Ledger) Owed(order, rounds int, modes []string) (owed int) {
	for _, mode := range modes {
		for round := 1; round <= rounds; round++ {
			if l.Lacks(order, round, mode) {
				owed++
			}
		}
	}
	return owed
}

// Attempt returns the number of times that a case has been started again.
func (l Ledger) Attempt(order int) int {
	if p := l[order]; p != nil {
		return p.attempt
	}
	return 0
}

// Resume readies a case for measuring on seat. It starts again from its first round,
// in all modes, if it is unfinished and has moved, or if it deserves a retry.
func (l Ledger) Resume(order, rounds int, modes []string, seat string) (moved, retried bool) {
	p := l[order]
	if p == nil {
		return false, false
	}
	retried = p.unlucky && p.misfortunes <= maxRetries
	moved = !retried && p.seat != seat && l.Owed(order, rounds, modes) > 0
	if moved || retried {
		p.restart(p.attempt + 1)
	}
	return moved, retried
}

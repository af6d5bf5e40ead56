package cpu

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A team runs the parts of one loop at a time on several threads.
//
// Waking a thread takes longer than many whole operations. So the caller never
// waits for a helper to arrive, but claims parts itself, and a helper that has
// run out of work lingers for a moment before it ends.
//
// Each thread has a seat, and starts with that seat's share of the parts. What
// it writes in one loop is then in its own cache for the next.
type team struct {
	tuning
	threads int
	seated  []atomic.Bool // whether a helper is there; the caller has seat 0
	current atomic.Pointer[loop]
}

func newTeam(threads int, sizes tuning) *team {
	return &team{tuning: sizes, threads: threads, seated: make([]atomic.Bool, threads)}
}

const (
	linger         = 200 * time.Microsecond
	spins          = 8000 // polls of memory between two looks at the clock
	partsPerThread = 4    // evens out late helpers and uneven parts
)

type loop struct {
	body     func(part int)
	parts    int
	core     int       // the caller's
	claimed  []counter // by seat
	finished chan struct{}
	done     counter
}

// A counter has a cache line to itself.
type counter struct {
	_ [cacheLine - 8]byte
	atomic.Int64
}

// run calls body for each part, and returns when all calls have. A body must
// not allocate from the pool, fail, or use the team.
func (t *team) run(parts int, body func(part int)) {
	seats := min(parts, t.threads)
	if seats <= 1 {
		for part := range parts {
			body(part)
		}
		return
	}
	l := &loop{body: body, parts: parts, core: currentCore(), claimed: make([]counter, seats), finished: make(chan struct{})}
	t.current.Store(l)
	for seat := 1; seat < seats; seat++ {
		if t.takeSeat(seat) {
			go t.help(seat)
		}
	}
	l.work(0)
	if !poll(func() bool { return int(l.done.Load()) == parts }) {
		<-l.finished
	}
	t.current.Store(nil)
}

func (t *team) takeSeat(seat int) bool {
	return !t.seated[seat].Load() && t.seated[seat].CompareAndSwap(false, true)
}

// work runs a seat's parts, and then what the other seats have not got to.
func (l *loop) work(seat int) {
	seats := len(l.claimed)
	for step := range seats {
		owner, done := (seat+step)%seats, 0
		from, to := share(l.parts, seats, owner)
		for claimed := &l.claimed[owner]; from+int(claimed.Load()) < to; {
			if part := from + int(claimed.Add(1)) - 1; part < to {
				l.body(part)
				done++
			}
		}
		if done > 0 && int(l.done.Add(int64(done))) == l.parts {
			close(l.finished)
			return
		}
	}
}

func (t *team) help(seat int) {
	var last, next *loop
	arrived := func() bool {
		next = t.current.Load()
		return next != nil && next != last && seat < len(next.claimed)
	}
	for {
		for poll(arrived) {
			if last = next; currentCore() == last.core {
				leaveCore(last.core)
			}
			last.work(seat)
		}
		// A loop that began just now may have counted on this helper.
		t.seated[seat].Store(false)
		if !arrived() || !t.takeSeat(seat) {
			return
		}
	}
}

// poll reports whether ready becomes true within the time to linger.
func poll(ready func() bool) bool {
	var start time.Time
	for {
		for range spins {
			if ready() {
				return true
			}
		}
		if start.IsZero() {
			start = time.Now()
		} else if time.Since(start) > linger {
			return false
		}
		// What is waited for may need this very core.
		runtime.Gosched()
		yieldCore()
	}
}

// parts returns into how many parts to cut work that costs as much as copying
// so many entries.
func (t *team) parts(work int) int {
	const fewest = 8 // less work takes no longer than passing its data between cores
	if t.threads == 1 || work/t.grain < fewest {
		return 1
	}
	return min(work/t.grain, t.threads*partsPerThread)
}

// lanes is like parts, for work in which each part has a cost of its own.
func (t *team) lanes(work int) int { return min(t.parts(work), t.threads) }

// share returns a part's even share of n items.
func share(n, parts, part int) (from, to int) {
	each, extra := n/parts, n%parts
	return part*each + min(part, extra), (part+1)*each + min(part+1, extra)
}

func shareOf[T any](items []T, parts, part int) []T {
	from, to := share(len(items), parts, part)
	return items[from:to]
}

// split cuts n items into even parts, and runs body on each.
func (t *team) split(n, parts int, body func(part, from, to int)) {
	t.run(parts, func(part int) {
		from, to := share(n, parts, part)
		body(part, from, to)
	})
}

// each runs body on stretches that cover n items.
func (t *team) each(n int, body func(from, to int)) { t.eachCosting(n, 1, body) }

// eachCosting is like each, for items that each cost as much as several entries.
func (t *team) eachCosting(n, cost int, body func(from, to int)) {
	t.split(n, t.parts(n*cost), func(_, from, to int) { body(from, to) })
}

// tally is like split, and returns the running totals of what body counts:
// one before each part, and then the sum.
func (t *team) tally(n, parts int, body func(part, from, to int) int) []int {
	totals := make([]int, parts+1)
	t.split(n, parts, func(part, from, to int) { totals[part+1] = body(part, from, to) })
	return accumulate(totals)
}

// accumulate replaces counts by their running totals. These stop growing far
// beyond what any memory holds, and so never wrap.
func accumulate(counts []int) []int {
	for i := 1; i < len(counts); i++ {
		counts[i] = min(min(counts[i], tooMany)+counts[i-1], tooMany)
	}
	return counts
}

const tooMany = 1 << 61

// deal hands out n tasks, in order, to whichever of the lanes is free.
func (t *team) deal(n, lanes int, body func(lane, task int)) {
	var next atomic.Int64
	t.run(lanes, func(lane int) {
		for task := int(next.Add(1) - 1); task < n; task = int(next.Add(1) - 1) {
			body(lane, task)
		}
	})
}

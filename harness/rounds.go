package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/harness/clock"
	"github.com/sparsetrace/sparsetrace/harness/internal/ledger"
	"github.com/sparsetrace/sparsetrace/harness/internal/sharedfs"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/toolkit"
	"github.com/sparsetrace/sparsetrace/otf2"
)

// A shift is one process's work on one task of the plan.
type shift struct {
	*runner
	Task    int // from 1
	lane    int
	lease   *sharedfs.Lease
	batches []batch // the task's
	cases   map[string]int
	planned int // cases of all tasks, each mode counting as one

	host   string
	seat   seat
	place  string
	ledger ledger.Ledger
	number int // of the task's latest worker
	stay   int // see [ledger.Receipt]

	moved        bool          // unfinished cases came from another device
	once         time.Duration // spent in this round on checks, which later rounds skip
	latest       time.Duration // that the last case took
	finished     bool          // whether a case has had its last round here
	captured     bool
	uncalibrated map[string]bool // calibrations that have failed, with their modes
}

func (r *runner) newShift(number, lane int, lease *sharedfs.Lease, all []batch) *shift {
	s := &shift{runner: r, Task: number, lane: lane, lease: lease, cases: map[string]int{}, ledger: ledger.Ledger{}, uncalibrated: map[string]bool{}}
	for _, b := range all {
		var own batch
		for _, t := range b {
			s.planned += len(t.modes(r.Modes))
			if t.share == number {
				own = append(own, t)
				for _, mode := range t.modes(r.Modes) {
					s.cases[mode]++
					r.count(0, r.Rounds)
				}
			}
		}
		s.batches = append(s.batches, own)
	}
	return s
}

// run measures what the task still lacks.
func (s *shift) run(ctx context.Context) (err error) {
	defer s.lease.Release()
	if s.host, err = os.Hostname(); err != nil {
		return err
	}
	if err := s.readShards(); err != nil {
		return err
	}
	seat, err := s.sit(ctx)
	if err == nil {
		defer seat.Release()
		s.resume()
		err = s.measureRounds(ctx)
	}
	if errors.Is(err, ErrTimeLimit) && s.moved && !s.finished {
		s.note("no case got through its rounds here, and another device would start them again; allow more time or fewer --rounds")
	}
	if ctx.Err() != nil && s.number == 0 {
		// Even a run that was stopped at once has a trace, which says that it is partial.
		if shardErr := s.writeShard(1, s.Modes[0], greeting{Start: clock.Now()}, nil); shardErr != nil {
			return shardErr
		}
	}
	return err
}

// readShards enters the task's finished shards in the ledger.
func (s *shift) readShards() error {
	s.stay = s.lease.Number
	dirs, err := shardDirs(s.freshShards())
	for _, dir := range dirs {
		number := shardNumber(dir)
		if number < 1 || (number-1)%s.manifest.Tasks != s.Task-1 {
			continue
		}
		s.number = number
		if receipt, err := ledger.Read(dir, s.manifest.ID); err == nil {
			s.ledger.Add(receipt)
			s.stay = max(s.stay, receipt.Stay+1) // the claims may have been deleted
		} else if !errors.Is(err, ledger.ErrDamaged) {
			return err
		}
	}
	return err
}

// describePlace returns all that must stay the same for rounds to be pooled.
func (s *shift) describePlace() string {
	_, library, _ := otf2.Library() // which the idmap workloads measure; Run has loaded it
	place := fmt.Sprintf("%s, %s, %v, OTF2 %s", s.host, hostProcessor(), s.seat.DeviceChoice, library)
	if gpu := s.seat.gpu; s.seat.Kind == layout.CUDA {
		compiler, _ := toolkit.Compiler(gpu.Arch) // the worker reports an error
		module, _ := os.ReadFile("/sys/module/nvidia/version")
		place += fmt.Sprintf(", %s, %s, CUDA %d, driver %s, NVRTC %s", gpu.Name, gpu.UUID, gpu.DriverVersion, bytes.TrimSpace(module), compiler.Version)
	}
	return place
}

// resume starts again the cases that cannot go on from where they are.
func (s *shift) resume() {
	s.place = s.describePlace()
	var cases, moved, retried, owed int
	for _, b := range s.batches {
		for _, t := range b {
			modes := t.modes(s.Modes)
			if hasMoved, isRetried := s.ledger.Resume(t.Order, s.Rounds, modes, s.place); hasMoved {
				moved += len(modes)
			} else if isRetried {
				retried += len(modes)
			}
			cases, owed = cases+len(modes), owed+s.ledger.Owed(t.Order, s.Rounds, modes)
		}
	}
	s.count(cases*s.Rounds-owed, 0)
	who := ""
	if s.manifest.Tasks > 1 {
		who = fmt.Sprintf("task %d of %d: ", s.Task, s.manifest.Tasks)
		s.note("%s%d of %d cases, on %v of %s", who, cases, s.planned, s.seat.DeviceChoice, s.host)
	}
	if s.number > 0 {
		s.note("%sresuming, with %d of %s to measure", who, owed, english.Plural(cases*s.Rounds, "round of a case", "rounds of cases"))
	}
	if s.moved = moved > 0; s.moved {
		s.note("%sthe device, its host or its software has changed, so %s again from round 1", who, english.Plural(moved, "unfinished case starts", "unfinished cases start"))
	}
	if retried > 0 {
		s.note("%s%s another try, after a crash, a timeout or a lack of memory", who, english.Plural(retried, "case gets", "cases get"))
	}
}

// measureRounds goes round by round. Under a time limit it begins no round that is
// not likely to end, so that all cases have the same number.
func (s *shift) measureRounds(ctx context.Context) error {
	var needed time.Duration // for the next pass to be worth starting
	for round := 1; round <= s.Rounds; round++ {
		start, last := time.Now(), round
		if s.moved && !s.deadline.IsZero() {
			// The next job may get yet another GPU. Only finished cases survive that.
			last = s.Rounds
		}
		for s.lacks(round) {
			if !s.deadline.IsZero() && time.Until(s.deadline) < needed {
				return ErrTimeLimit
			}
			passStart := time.Now()
			if err := s.pass(ctx, round, last); err != nil {
				return err
			}
			needed = time.Since(passStart) / 4 // each leaves less time to the next
		}
		needed, s.once = time.Since(start)-s.once, 0
	}
	return nil
}

func (s *shift) owes(t task, round int, mode string) bool {
	return slices.Contains(t.modes(s.Modes), mode) && s.ledger.Lacks(t.Order, round, mode)
}

func (s *shift) lacks(round int) bool {
	return slices.ContainsFunc(s.batches, func(b batch) bool {
		return slices.ContainsFunc(b, func(t task) bool {
			return slices.ContainsFunc(s.Modes, func(mode string) bool { return s.owes(t, round, mode) })
		})
	})
}

// pass measures the rounds from first to last. Under a time limit its first worker
// gets an equal part of the time, and the others leave out what that one did not reach.
func (s *shift) pass(ctx context.Context, first, last int) error {
	var cutoff time.Time
	if parts := (last - first + 1) * len(s.Modes); !s.deadline.IsZero() && parts > 1 {
		cutoff = time.Now().Add(time.Until(s.deadline) / time.Duration(parts))
	}
	postponed := map[int]bool{}
	for round := first; round <= last; round++ {
		tasks, modes := shuffled(s.batches, s.Seed, round), slices.Clone(s.Modes)
		if round%2 == 0 {
			slices.Reverse(modes) // a machine that drifts must not always favour one mode
		}
		for _, mode := range modes {
			queue := slices.DeleteFunc(slices.Clone(tasks), func(t task) bool { return postponed[t.Order] || !s.owes(t, round, mode) })
			if len(queue) == 0 {
				continue
			}
			for begun := false; len(queue) > 0 && (!begun || s.hasTime(cutoff)); begun = true {
				var err error
				if queue, err = s.work(ctx, round, mode, queue, cutoff); err != nil {
					return err
				}
			}
			for _, t := range queue {
				postponed[t.Order] = true
			}
			cutoff = time.Time{}
		}
	}
	return nil
}

// hasTime reports whether another case is likely to end before a cutoff, if there is one.
// Going past it would be repeated in every round and mode.
func (s *shift) hasTime(cutoff time.Time) bool {
	return cutoff.IsZero() || time.Until(cutoff) > s.latest
}

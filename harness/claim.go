package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"time"

	"github.com/sparsetrace/sparsetrace/harness/internal/sharedfs"
)

// pollTime is how often a process looks whether what it waits for is free.
const pollTime = 200 * time.Millisecond

func taskLease(task int) string { return fmt.Sprint("task", task) }

func (r *runner) claims() string { return filepath.Join(r.Out, claimsDir) }

// claim takes the plan's tasks that fall to this process. The plan fixes their
// number, so a run can be resumed by fewer or more processes than began it.
func (r *runner) claim(ctx context.Context, all []batch) (shifts []*shift, refusal error) {
	taken, err := sharedfs.Leases(r.claims())
	if err != nil {
		return nil, err
	}
	if r.Task.Index >= r.manifest.Tasks {
		r.note("task %d has nothing to do: the run is split %d ways", r.Task.Index+1, r.manifest.Tasks)
	}
	for index := r.Task.Index; index < r.manifest.Tasks; index += r.Task.Count {
		task := index + 1
		if !r.Resume && taken[taskLease(task)] > 0 {
			refusal = errResumable(r.Out)
			continue
		}
		lease, err := r.takeTask(ctx, task)
		if err != nil {
			refusal = cmp.Or(refusal, err)
			continue
		}
		shifts = append(shifts, r.newShift(task, len(shifts)%len(r.lanes), lease, all))
	}
	return shifts, refusal
}

// takeTask waits only as long as it is unknown whether an earlier holder is alive.
func (r *runner) takeTask(ctx context.Context, task int) (*sharedfs.Lease, error) {
	var first *sharedfs.Holder
	for {
		lease, err := sharedfs.Take(r.claims(), taskLease(task))
		holder, held := errors.AsType[*sharedfs.Holder](err)
		switch {
		case !held:
			return lease, err
		case holder.Seen || !r.Resume || first != nil && !holder.Beat.Equal(first.Beat):
			return nil, fmt.Errorf("task %d of %s is being run by %w", task, r.Out, holder)
		case first == nil:
			first = holder
			r.note("waiting up to %v to learn whether %v still runs task %d", sharedfs.Patience, holder, task)
		}
		if !sharedfs.Sleep(ctx, pollTime) {
			return nil, stopped(ctx)
		}
	}
}

// sit takes a seat of the shift's lane, and waits while all are taken by other tasks.
func (s *shift) sit(ctx context.Context) (*sharedfs.Lease, error) {
	for waited := false; ; waited = true {
		for _, s.seat = range s.lanes[s.lane] {
			name := "gpu-" + s.seat.gpu.UUID
			if s.seat.gpu.UUID == "" {
				name = "cpu-" + url.PathEscape(s.host)
			}
			lease, err := sharedfs.Take(s.claims(), name)
			if _, held := errors.AsType[*sharedfs.Holder](err); !held {
				return lease, err
			}
		}
		if !waited {
			s.note("task %d waits for its turn: %s has more tasks than devices for them, and sharing one would falsify the times", s.Task, s.host)
		}
		if !sharedfs.Sleep(ctx, pollTime) {
			return nil, stopped(ctx)
		}
	}
}

package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/sparsetrace/sparsetrace/harness/internal/share"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/otf2"
)

// ErrTimeLimit is matched by the error of a run that [Options.TimeLimit] cut short.
var ErrTimeLimit = errors.New("the time limit leaves no room for more")

// A runner holds the state of one Run.
type runner struct {
	Options
	catalogue  Catalogue
	provenance layout.Provenance
	deadline   time.Time // for measuring; zero without a time limit

	lanes      []lane
	store      *os.File
	storeLimit int
	manifest   *manifest

	mu          sync.Mutex // guards the Observer and these
	done, total int
}

// Run measures the cases and writes their trace to the folder o.Out.
//
// A case that fails, crashes or is wrong is no error: the trace says what became
// of it. If ctx is cancelled, the trace holds what was finished, and Run returns
// ctx's error. traced says whether this call wrote the trace, with or without an
// error. Of the tasks that share a run, the last to end does.
func Run(ctx context.Context, catalogue Catalogue, o Options) (traced bool, err error) {
	r := &runner{Options: o, catalogue: catalogue}
	r.Task.Count = max(r.Task.Count, 1)
	if o.TimeLimit > 0 {
		var cancel context.CancelFunc
		r.deadline = time.Now().Add(o.TimeLimit - mergeReserve(o.TimeLimit))
		ctx, cancel = context.WithDeadlineCause(ctx, r.deadline, ErrTimeLimit)
		defer cancel()
	}
	if err := r.admit(); err != nil {
		return false, err
	}
	if _, _, err := otf2.Library(); err != nil {
		return false, err
	}
	if err := r.findLanes(); err != nil {
		return false, err
	}
	r.provenance = provenance(ctx, o)
	if r.store, err = share.Create(); err != nil {
		return false, err
	}
	defer r.store.Close()
	all, err := r.plan(ctx)
	if err != nil {
		return false, err
	}
	shifts, err := r.claim(ctx, all)
	if len(shifts) == 0 {
		return false, err
	}
	err = cmp.Or(r.measure(ctx, shifts), err)
	traced, mergeErr := r.conclude(err != nil)
	return traced, r.withRemedy(cmp.Or(mergeErr, err))
}

// mergeReserve is the part of a time limit that is kept for the merge and the report.
func mergeReserve(limit time.Duration) time.Duration { return min(limit/5, 30*time.Second) }

// stopped returns why the run must stop, if it must.
func stopped(ctx context.Context) error {
	if cause := context.Cause(ctx); errors.Is(cause, ErrTimeLimit) {
		return cause
	}
	return ctx.Err()
}

// measure works through the shifts of all lanes at once. One that fails stops no other.
func (r *runner) measure(ctx context.Context, shifts []*shift) error {
	errs := make([]error, len(shifts))
	var group sync.WaitGroup
	for lane := range r.lanes {
		group.Go(func() {
			// Workers are killed when the thread that started them ends.
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			for i, s := range shifts {
				if s.lane == lane {
					errs[i] = s.run(ctx)
				}
			}
		})
	}
	group.Wait()
	return cmp.Or(errs...)
}

// withRemedy adds to an error that cut the run short how to go on.
func (r *runner) withRemedy(err error) error {
	out := shellescape.Quote(r.Out)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
		r.note("to go on, repeat the command with --resume --out %s", out)
		return err
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("%w; finished shards are kept: make room, and repeat the command with --resume --out %s", err, out)
	}
	return fmt.Errorf("%w; to go on, repeat the command with --resume --out %s", err, out)
}

func (r *runner) note(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Observer != nil {
		r.Observer.Note(fmt.Sprintf(format, args...))
	}
}

// count adds to the rounds of cases that are done, and to those that there are to do.
func (r *runner) count(done, total int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.done, r.total = r.done+done, r.total+total
}

func (r *runner) progress(doing string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Observer != nil {
		r.Observer.Progress(r.done, r.total, doing)
	}
}

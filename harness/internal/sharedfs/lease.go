package sharedfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/procfs"
)

const (
	// A holder touches its file at every beat, and counts as dead after Patience without.
	beat     = 5 * time.Second
	Patience = 30 * time.Second

	scratchSuffix = ".scratch"
)

// A Lease is the sole right to a name in a folder.
//
// The Nth holder of a name publishes the file NAME.N, and empties it on release,
// which even a full disk allows. A holder that has died is replaced. So is one that
// only seems to have; [Lease.Commit] then keeps it from doing harm.
type Lease struct {
	Number int // of the holders so far, this one included

	dir, name string
	stop      context.CancelFunc
}

// A Holder is a process that has a lease. As an error, it is why another cannot.
type Holder struct {
	Host    string `json:"host"`
	PID     int    `json:"pid"`
	Started uint64 `json:"started"` // tells it from a later process with its id
	Space   string `json:"space"`   // the boot and the namespace in which that id holds

	Seen bool      `json:"-"` // whether it was seen to be alive
	Beat time.Time `json:"-"` // if not, its last sign of life
}

func (h *Holder) Error() string { return fmt.Sprintf("process %d on %s", h.PID, h.Host) }

var self = sync.OnceValue(func() Holder {
	h := Holder{PID: os.Getpid(), Started: started(os.Getpid())}
	h.Host, _ = os.Hostname()
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if namespace, nsErr := os.Readlink("/proc/self/ns/pid"); cmp.Or(err, nsErr) == nil {
		h.Space = fmt.Sprint(strings.TrimSpace(string(boot)), " ", namespace, " ", os.Getuid())
	}
	return h
})

// started returns when a process started, or zero if it has ended.
func started(pid int) uint64 {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	stat, err := process.Stat()
	if err != nil || stat.State == "Z" {
		return 0
	}
	return stat.Starttime + 1
}

func (l *Lease) pathOf(number int) string {
	return filepath.Join(l.dir, fmt.Sprint(l.name, ".", number))
}
func (l *Lease) path() string { return l.pathOf(l.Number) }

// Leases returns the number of holders that each name in dir has had.
func Leases(dir string) (map[string]int, error) {
	Refresh(dir)
	entries, err := os.ReadDir(dir)
	numbers := map[string]int{}
	for _, entry := range entries {
		suffix := filepath.Ext(entry.Name())
		if number, err := strconv.Atoi(strings.TrimPrefix(suffix, ".")); err == nil {
			name := strings.TrimSuffix(entry.Name(), suffix)
			numbers[name] = max(numbers[name], number)
		}
	}
	return numbers, err
}

// Holding returns the holder with the given number, or nil if it has let go or died.
func Holding(dir, name string, number int) *Holder {
	path := (&Lease{dir: dir, name: name}).pathOf(number)
	h, err := Read[Holder](path)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable && !errors.Is(err, fs.ErrNotExist) {
		h.Host = "an unknown host" // a fault of the file server is no release
	} else if err != nil {
		return nil
	}
	if h.Space != "" && h.Space == self().Space {
		if h.Seen = started(h.PID) == h.Started; h.Seen {
			return &h
		}
		return nil
	}
	now, nowErr := serverTime(dir)
	if h.Beat, err = modified(path); cmp.Or(nowErr, err) == nil && now.Sub(h.Beat) > Patience {
		return nil
	}
	// A beat that is dated in the future, or cannot be dated, must not hold for ever.
	if last, ok := sightings.Load(path); !ok || !last.(sighting).beat.Equal(h.Beat) {
		sightings.Store(path, sighting{h.Beat, time.Now()})
	} else if time.Since(last.(sighting).at) > Patience {
		return nil
	}
	return &h
}

// A sighting is a holder's latest beat, and when this process first saw it.
type sighting struct{ beat, at time.Time }

var sightings sync.Map // by the lease's path

// Take takes the lease on name. While another process has it, the error is a [*Holder].
func Take(dir, name string) (*Lease, error) {
	l := &Lease{dir: dir, name: name}
	for {
		numbers, err := Leases(dir)
		if err != nil {
			return nil, err
		}
		// A listing may be out of date; a link is not.
		l.Number = max(l.Number, numbers[name])
		if holder := Holding(dir, name, l.Number); holder != nil {
			return nil, holder
		}
		l.Number++
		if err := Publish(l.path(), self()); err == nil {
			break
		} else if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	for number := range l.Number {
		// Either this rename succeeds or that of the earlier holder's Commit does.
		scratch := l.pathOf(number) + scratchSuffix
		_ = os.Rename(scratch, scratch+"-void")
		_ = os.RemoveAll(scratch + "-void")
	}
	var held context.Context
	held, l.stop = context.WithCancel(context.Background())
	go func() {
		for Sleep(held, beat) {
			_ = touch(l.path()) // at worst the lease is lost, which Commit notices
		}
	}()
	return l, nil
}

// Sleep waits for d, and reports whether ctx is still alive then.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

// Scratch names a folder, not yet made, in which the holder prepares what it will
// commit. The next holder removes it.
func (l *Lease) Scratch() string { return l.path() + scratchSuffix }

// Check returns an error if the lease has gone to another process.
func (l *Lease) Check() error {
	Refresh(l.dir)
	if _, err := modified(l.pathOf(l.Number + 1)); !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(err, fmt.Errorf("another process has taken over %s, since this one gave no sign of life for %v", l.name, Patience))
	}
	return nil
}

// Commit renames the scratch folder to path. Either a later holder sees it there
// from its start, or Commit fails.
func (l *Lease) Commit(path string) error {
	if err := l.Check(); err != nil {
		return err
	}
	return os.Rename(l.Scratch(), path)
}

// Release gives up the lease. If that fails, it runs out.
func (l *Lease) Release() {
	l.stop()
	_ = os.RemoveAll(l.Scratch())
	_ = os.Truncate(l.path(), 0)
}

package sharedfs

import (
	"cmp"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := cmp.Or(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestOnePublisherWins(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	var winners, winner atomic.Int32
	var group sync.WaitGroup
	for i := range int32(8) {
		group.Go(func() {
			if err := Publish(path, i); err == nil {
				winners.Add(1)
				winner.Store(i)
			} else if !errors.Is(err, fs.ErrExist) {
				t.Error(err)
			}
		})
	}
	group.Wait()
	got, err := Read[int32](path)
	if entries, _ := os.ReadDir(dir); err != nil || winners.Load() != 1 || got != winner.Load() || len(entries) != 1 {
		t.Errorf("%d won; read %d, %v; the folder has %v", winners.Load(), got, err, entries)
	}
}

func TestALeaseHasOneHolderAtATime(t *testing.T) {
	dir := t.TempDir()
	var holders atomic.Int32
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for taken := 0; taken < 25; {
				lease, err := Take(dir, "node.example")
				if _, held := errors.AsType[*Holder](err); held {
					continue
				} else if err != nil {
					t.Error(err)
					return
				}
				if taken++; holders.Add(1) > 1 || lease.Check() != nil {
					t.Error("two hold the lease")
				}
				holders.Add(-1)
				lease.Release()
			}
		})
	}
	group.Wait()
	if numbers, err := Leases(dir); err != nil || numbers["node.example"] != 100 {
		t.Errorf("%v, %v", numbers, err)
	}
}

func TestASilentHolderOnAnotherHostIsReplacedAndCannotCommit(t *testing.T) {
	dir := t.TempDir()
	far := &Lease{Number: 1, dir: dir, name: "task"}
	must(t, Publish(far.path(), Holder{Host: "far", PID: 7, Space: "another boot"}), os.Mkdir(far.Scratch(), 0o777))
	if _, err := Take(dir, "task"); err == nil || err.Error() != "process 7 on far" {
		t.Fatalf("got %v", err)
	}
	long := time.Now().Add(-2 * Patience)
	must(t, os.Chtimes(far.path(), long, long))
	near, err := Take(dir, "task")
	must(t, err)
	defer near.Release()
	// Making the folder succeeds only if the old one has been removed.
	must(t, os.Mkdir(far.Scratch(), 0o777), os.Mkdir(near.Scratch(), 0o777))
	if far.Commit(filepath.Join(dir, "far")) == nil {
		t.Error("the replaced holder has committed")
	}
	must(t, near.Commit(filepath.Join(dir, "near")))
}

func TestAHolderThatCannotBeDatedIsWatched(t *testing.T) {
	tomorrow := time.Now().Add(24 * time.Hour)
	for name, plant := range map[string]func(path string) error{
		"from the future": func(path string) error {
			return cmp.Or(Publish(path, Holder{Host: "far"}), os.Chtimes(path, tomorrow, tomorrow))
		},
		"unreadable": func(path string) error { return os.Symlink(path, path) },
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, "task.1")
		must(t, plant(path))
		for range 2 {
			if Holding(dir, "task", 1) == nil {
				t.Fatalf("%s: it was given up at once", name)
			}
		}
		seen, _ := sightings.Load(path)
		sightings.Store(path, sighting{seen.(sighting).beat, time.Now().Add(-2 * Patience)})
		lease, err := Take(dir, "task")
		must(t, err)
		lease.Release()
	}
}

func TestSkewIsWithinItsError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		tick := []time.Duration{1, time.Millisecond, 4 * time.Millisecond, 10 * time.Millisecond}[random.IntN(4)]
		offset := time.Duration(random.NormFloat64() * []float64{1e5, 1e7, 1e11}[random.IntN(3)])
		delay, now := 1+random.Int64N(2e6), int64(1e18)+random.Int64N(1e9)
		skew := measureSkew(func() int64 { return now }, func() (time.Time, error) {
			now += 1e4 + random.Int64N(delay)
			stamp := time.Unix(0, now).Add(offset).Truncate(tick)
			now += random.Int64N(delay)
			return stamp, nil
		})
		left := (offset - skew.Offset).Abs()
		if left > skew.Error || left > offset.Abs() || skew.Error > 3*(2*tick+4*time.Duration(delay+1e4)) {
			t.Fatalf("%v off, in ticks of %v and with delays of %v: %+v", offset, tick, time.Duration(delay), skew)
		}
	}
	now := int64(1e18)
	if skew := measureSkew(func() int64 { now += 1e6; return now }, func() (time.Time, error) { return time.Unix(5, 0), nil }); skew != (Skew{}) {
		t.Errorf("stamps of whole seconds gave %+v", skew)
	}
}

func TestALocalDiskHasNoSkew(t *testing.T) {
	lease, err := Take(t.TempDir(), "task")
	must(t, err)
	defer lease.Release()
	if skew := lease.Skew(); skew.Offset.Abs() > skew.Error {
		t.Errorf("%+v", skew)
	}
}

package cupti

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ebitengine/purego"

	"github.com/sparsetrace/sparsetrace/harness/activity"
	"github.com/sparsetrace/sparsetrace/harness/activity/cupti/cuptitest"
	"github.com/sparsetrace/sparsetrace/harness/clock"
)

// fake is testdata/fake.cpp.
type fake struct {
	*library
	kernel, memory, peerCopy func(correlation uint32, duration uint64)
	drop                     func(count uintptr)
	refuse                   func(bool)
}

func buildFake(t *testing.T) *fake {
	handle, err := purego.Dlopen(cuptitest.CUPTI(t), purego.RTLD_NOW)
	if err != nil {
		t.Fatal(err)
	}
	f := new(fake)
	if f.library, err = bind(handle); err != nil {
		t.Fatal(err)
	}
	for name, function := range map[string]any{"fakeKernel": &f.kernel, "fakeMemory": &f.memory, "fakePeerCopy": &f.peerCopy, "fakeDrop": &f.drop, "fakeRefuse": &f.refuse} {
		purego.RegisterLibFunc(function, handle, name)
	}
	return f
}

func TestAgainstTheHeaders(t *testing.T) {
	f := buildFake(t)
	open := func(t *testing.T) activity.Source {
		source, err := f.open(kinds)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			f.kernel(99, 1) // which the next source must not see
			if err := source.Close(); err != nil {
				t.Error(err)
			}
		})
		return source
	}

	t.Run("records are decoded, ordered and put on our clock", func(t *testing.T) {
		source := open(t)
		f.memory(2, 500)
		f.kernel(1, 500)
		f.peerCopy(20, 500)
		got, err := source.Drain()
		if err != nil {
			t.Fatal(err)
		}
		for i, r := range got {
			if age := time.Duration(clock.Now() - r.Start); age.Abs() > time.Minute {
				t.Errorf("record %d is %v old", i, age)
			}
			got[i].Start, got[i].End = 0, r.End-r.Start
		}
		want := []activity.Record{
			{End: 500, Stream: 7, Symbol: "_Z4scanIiEvPT_", Blocks: 30, Threads: 256, Registers: 40, StaticShared: 1024, DynamicShared: 2048, LocalMemory: 4096},
			{End: 500, Stream: 7, Kind: activity.CopyToDevice, Bytes: 1 << 33},
			{End: 500, Stream: 7, Kind: activity.CopyToHost, Bytes: 1 << 33},
			{End: 500, Stream: 7, Kind: activity.CopyOnDevice, Bytes: 1 << 33},
			{End: 500, Stream: 7, Kind: activity.CopyToDevice, Bytes: 1 << 33},
			{End: 500, Stream: 7, Kind: activity.CopyToHost, Bytes: 1 << 33},
			{End: 500, Stream: 7, Kind: activity.CopyOnDevice, Bytes: 1 << 33},
			{End: 500, Stream: 7, Kind: activity.CopyOnHost, Bytes: 1 << 33},
			{End: 500, Stream: 7, Kind: activity.Fill, Bytes: 64},
			{End: 500, Stream: 7, Kind: activity.CopyOnDevice, Bytes: 128},
		}
		if !slices.Equal(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	})

	t.Run("buffers are reused", func(t *testing.T) {
		source := open(t)
		const launches = 20_000 // three buffers' worth
		for range 3 {
			for i := range uint32(launches) {
				f.kernel(i, 1)
			}
			if got, err := source.Drain(); len(got) != launches || err != nil {
				t.Fatalf("%d records, %v", len(got), err)
			}
		}
		if f.buffers.made != 3 {
			t.Errorf("%d buffers were made, want 3", f.buffers.made)
		}
	})

	t.Run("a buffer is never refused", func(t *testing.T) {
		source, made := open(t), f.buffers.made
		f.buffers.made = maxBuffers
		defer func() { f.buffers.made = made }()
		for i := range uint32(40_000) {
			f.kernel(i, 1)
		}
		if got, err := source.Drain(); len(got) == 0 || !errors.Is(err, activity.ErrDropped) {
			t.Errorf("%d records, %v", len(got), err)
		}
	})

	t.Run("lost and unfinished records are reported", func(t *testing.T) {
		source := open(t)
		for _, lose := range []func(){func() { f.drop(3) }, func() { f.kernel(2, 0) }} {
			f.kernel(1, 10)
			lose()
			if got, err := source.Drain(); len(got) != 1 || !errors.Is(err, activity.ErrDropped) {
				t.Errorf("%d records, %v", len(got), err)
			}
		}
	})

	t.Run("a taken CUPTI is an error", func(t *testing.T) {
		f.refuse(true)
		f.attached = false
		if _, err := f.open(kinds); err == nil || !strings.Contains(err.Error(), "another tool has it") {
			t.Errorf("got %v", err)
		}
		f.refuse(false)
		open(t)
		if _, err := f.open(kinds); err == nil {
			t.Error("two sources are open at once")
		}
	})
}

func TestAHeldUpReadingOfTheClockIsIgnored(t *testing.T) {
	const lead, delay = int64(time.Hour), 400 * time.Millisecond
	wait := delay
	lib := &library{timestamp: func(now *uint64) uint32 {
		*now = uint64(clock.Now() + lead)
		time.Sleep(wait)
		wait = 0
		return 0
	}}
	if offset, err := lib.clockOffset(); err != nil || time.Duration(offset+lead).Abs() > delay/4 {
		t.Errorf("the offset is wrong by %v: %v", time.Duration(offset+lead), err)
	}
}

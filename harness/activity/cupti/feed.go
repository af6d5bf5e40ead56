package cupti

import (
	"cmp"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/sparsetrace/sparsetrace/harness/activity"
)

// tagOwner is CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM2. Each kind has its own stack
// of ids, and PyTorch's profiler uses the other two.
const tagOwner = 5

// CUPTI gives a call's tag only if it records the call too.
var feedKinds = slices.Concat(kinds, []uint32{kindDriverCall, kindRuntimeCall, kindTag})

// spareBuffers are ready for the threads that launch: each poll takes theirs away, and making
// one would hold up a launch for a millisecond.
const spareBuffers = 4

// A Feed reports the activity of a program that goes on launching, on any of its
// GPUs. Unlike a source, it does not need them to be idle. It serves one goroutine.
type Feed struct {
	source    source
	push, pop uintptr
	tags      *tagTable
	lost      int
}

// Follow starts a feed. Only one feed or source can be open at a time.
func Follow() (*Feed, error) {
	lib, err := load()
	if err != nil {
		return nil, err
	}
	return lib.follow()
}

func (lib *library) follow() (*Feed, error) {
	push, noPush := purego.Dlsym(lib.handle, "cuptiActivityPushExternalCorrelationId")
	pop, noPop := purego.Dlsym(lib.handle, "cuptiActivityPopExternalCorrelationId")
	if err := cmp.Or(noPush, noPop); err != nil {
		return nil, fmt.Errorf("CUPTI: %w", err)
	}
	s, err := lib.open(feedKinds)
	if err != nil {
		return nil, err
	}
	lib.buffers.stock(spareBuffers)
	return &Feed{source: s, push: push, pop: pop, tags: new(tagTable)}, nil
}

// Poll returns launches that have finished since the last call; some may be held
// back for a later one. A record's Operation is the tag it was launched under, if any.
func (f *Feed) Poll() ([]activity.Record, error) { return f.collect(flushFinished) }

func (f *Feed) collect(flush uint32) ([]activity.Record, error) {
	records, lost, err := f.source.lib.collect(flush, f.tags)
	f.lost += lost
	return records, err
}

// Close ends the feed. It gives emit the remaining launches, waiting up to patience
// for those that still run. Its error matches [activity.ErrDropped] if the feed lost any.
func (f *Feed) Close(patience time.Duration, emit func([]activity.Record)) error {
	var err error
	take := func(flush uint32) {
		records, failure := f.collect(flush)
		emit(records)
		err = cmp.Or(err, failure)
	}
	deadline := time.Now().Add(patience)
	for take(flushFinished); err == nil && f.source.lib.buffers.lent() > 0 && time.Now().Before(deadline); take(flushFinished) {
		time.Sleep(time.Millisecond)
	}
	take(flushForced)
	if f.lost > 0 {
		err = cmp.Or(err, fmt.Errorf("CUPTI: %d %w, for want of memory or because the GPU was not synchronised", f.lost, activity.ErrDropped))
	}
	return cmp.Or(err, f.source.Close())
}

// A Tagger marks launches with the tag that the launching thread has pushed last.
// The stack of tags is the OS thread's, so a goroutine must be locked to its thread
// from a Push to the matching Pop. A Tagger serves one goroutine at a time.
type Tagger struct {
	push, pop uintptr

	// Arguments live here so that a call allocates nothing.
	args   [2]uintptr
	popped uint64
}

// NewTagger returns a tagger, which may outlive the feed. Any goroutine may call it.
func (f *Feed) NewTagger() *Tagger { return &Tagger{push: f.push, pop: f.pop} }

// Push starts a positive tag. It can fail only for an unknown owner.
func (t *Tagger) Push(tag int) {
	t.args = [2]uintptr{tagOwner, uintptr(tag)}
	purego.SyscallN(t.push, t.args[:]...)
}

// Pop ends the last tag.
func (t *Tagger) Pop() {
	t.args = [2]uintptr{tagOwner, uintptr(unsafe.Pointer(&t.popped))}
	purego.SyscallN(t.pop, t.args[:]...)
}

// A tagTable remembers the tags of the latest calls of the CUDA API. A launch whose
// call has been forgotten has no tag.
type tagTable [1 << 18]struct {
	correlation uint32
	tag         int
}

func (t *tagTable) note(raw unsafe.Pointer) {
	if *(*uint32)(raw) != kindTag {
		return
	}
	if r := (*tagRecord)(raw); r.owner == tagOwner {
		entry := &t[int(r.correlation)%len(t)]
		entry.correlation, entry.tag = r.correlation, int(r.tag)
	}
}

func (t *tagTable) of(correlation uint32) int {
	if entry := t[int(correlation)%len(t)]; entry.correlation == correlation {
		return entry.tag
	}
	return 0
}

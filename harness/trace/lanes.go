package trace

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/harness/clock"
	"github.com/sparsetrace/sparsetrace/harness/record"
)

const (
	// maxLocations bounds the lanes, and apart from them the streams. Viewers
	// hold a file and megabytes of memory for each.
	maxLocations = 4096
	// A span's id is its lane's number, above the count of the lane's spans.
	laneShift = 44
	// recentBits sizes the table through which a goroutine finds its lane.
	recentBits = 12
)

// lanes deals lanes out to goroutines. A program may start any number of those,
// so past the first few a goroutine takes over a lane that is idle.
type lanes struct {
	recent [1 << recentBits]atomic.Pointer[lane] // by a hash of its owner

	mu      sync.Mutex // taken before that of a lane
	all     []*lane
	owned   map[int64]*lane
	few     int
	search  int // where the last search for an idle lane ended
	refused int
	stopped bool

	writer *writer
	gpu    *launches
}

func (ls *lanes) start(s *spool, gpu *launches) {
	ls.owned, ls.few, ls.writer, ls.gpu = map[int64]*lane{}, max(16, 2*runtime.GOMAXPROCS(0)), startWriter(s), gpu
}

// acquire returns the lane of goroutine g, locked, or nil if it can have none.
func (ls *lanes) acquire(g int64) *lane {
	const golden = 0x9e3779b97f4a7c15
	slot := &ls.recent[uint64(g)*golden>>(64-recentBits)]
	if l := slot.Load(); l != nil {
		if l.mu.Lock(); l.owner == g && l.events != nil {
			return l
		}
		l.mu.Unlock()
	}
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.stopped {
		return nil
	}
	l := ls.owned[g]
	if l != nil {
		l.mu.Lock()
	} else if l = ls.vacant(); l != nil {
		delete(ls.owned, l.owner)
		l.owner, ls.owned[g] = g, l
	} else {
		ls.refused++
	}
	slot.Store(l)
	return l
}

// vacant returns a lane with no open span, locked, if there can be one.
func (ls *lanes) vacant() *lane {
	if others := len(ls.all) - 1; len(ls.all) >= ls.few {
		// The first lane is mostly the main goroutine's, and is left to it.
		for range others {
			ls.search = ls.search%others + 1
			l := ls.all[ls.search]
			if l.mu.Lock(); len(l.open) == 0 {
				return l
			}
			l.mu.Unlock()
		}
	}
	if len(ls.all) == maxLocations {
		return nil
	}
	l := &lane{open: make([]int, 0, 32), lastID: len(ls.all) << laneShift, events: newBatch(), writer: ls.writer}
	if ls.gpu != nil {
		l.tagger = ls.gpu.feed.NewTagger()
	}
	ls.all = append(ls.all, l)
	l.mu.Lock()
	return l
}

// stop ends the recording, and returns how many spans were still open. Its error says
// what is missing or mistimed.
func (ls *lanes) stop() (open int, missing error) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.stopped = true
	cuts := 0
	for _, l := range ls.all {
		l.mu.Lock()
		open, cuts = open+len(l.open), cuts+l.cuts
		l.stop(clock.Now())
		l.stored.tied = l.tagger != nil && !l.untied
		l.mu.Unlock()
	}
	if ls.refused > 0 {
		missing = fmt.Errorf("%d spans are left out, because %d other goroutines had one open", ls.refused, maxLocations)
	}
	if cuts > 0 {
		missing = errors.Join(missing, fmt.Errorf("the times are wrong of %s marked unended: the spans of a goroutine must all end, the innermost first, and at most %d be open",
			english.Plural(cuts, "span", ""), maxDepth))
	}
	return open, errors.Join(missing, ls.writer.stop())
}

// ties reports whether a launch with the given tag was made inside the span with that id.
func (ls *lanes) ties(tag int) bool {
	number := tag >> laneShift
	return tag > 0 && number < len(ls.all) && ls.all[number].stored.tied
}

func (ls *lanes) write(out *record.Program, until int64) {
	for number, l := range ls.all {
		out.WriteLane(ls.writer.replay(&l.stored, number<<laneShift, until))
	}
}

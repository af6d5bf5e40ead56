package trace

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/ebitengine/purego"

	"github.com/sparsetrace/sparsetrace/harness/activity"
	"github.com/sparsetrace/sparsetrace/harness/activity/cupti"
	"github.com/sparsetrace/sparsetrace/harness/record"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
)

const (
	pollInterval = 100 * time.Millisecond
	// closePatience is how long Close waits for launches that are still running.
	closePatience = 2 * time.Second
	// disorder is by how many launches of its stream one may arrive late, which it
	// does when several threads launch: CUPTI has a buffer for each.
	disorder = 1 << 16
)

// cudaIsLoaded reports whether this process can launch anything. It loads nothing.
func cudaIsLoaded() bool {
	const onlyIfLoaded = 4 // RTLD_NOLOAD
	handle, err := purego.Dlopen("libcuda.so.1", purego.RTLD_LAZY|onlyIfLoaded)
	return err == nil && purego.Dlclose(handle) == nil
}

// launches moves CUPTI's records to the spool, on a goroutine of its own.
type launches struct {
	feed  *cupti.Feed
	spool *spool
	quit  chan struct{}
	done  chan error

	streams map[streamID]*chain
	symbols names
	refused int
}

type streamID struct{ device, context, stream int }

func followLaunches(s *spool) (*launches, error) {
	feed, err := cupti.Follow()
	if err != nil {
		return nil, err
	}
	l := &launches{feed: feed, spool: s, quit: make(chan struct{}), done: make(chan error), streams: map[streamID]*chain{}}
	go func() { l.done <- l.run() }()
	return l, nil
}

func (l *launches) run() (failure error) {
	for ticks := time.Tick(pollInterval); ; {
		select {
		case <-ticks:
			records, err := l.feed.Poll()
			l.store(records)
			failure = cmp.Or(failure, err)
		case <-l.quit:
			return cmp.Or(failure, l.feed.Close(closePatience, l.store))
		}
	}
}

// stop ends the recording. Its error says what is missing from it.
func (l *launches) stop() error {
	close(l.quit)
	missing := <-l.done
	if l.refused > 0 {
		missing = errors.Join(missing, fmt.Errorf("%d launches are left out, because there are more than %d streams", l.refused, maxLocations))
	}
	return errors.Join(missing, l.symbols.overflow("kernels"))
}

// A launch's row in the spool is its kind, its symbol, its two times, and then these.
const leadingColumns = 4

func otherColumns(r *activity.Record) [8]*int {
	return [...]*int{&r.Operation, &r.Bytes, &r.Blocks, &r.Threads, &r.Registers, &r.StaticShared, &r.DynamicShared, &r.LocalMemory}
}

func (l *launches) store(records []activity.Record) {
	blocks := map[*chain][]byte{}
	for _, r := range records {
		id := streamID{r.Device, r.Context, r.Stream}
		if l.streams[id] == nil {
			if len(l.streams) == maxLocations {
				l.refused++
				continue
			}
			l.streams[id] = new(chain)
		}
		data := blocks[l.streams[id]]
		for _, n := range [leadingColumns]int64{int64(r.Kind), l.symbols.number(r.Symbol), r.Start, r.End - r.Start} {
			data = binary.AppendVarint(data, n)
		}
		for _, n := range otherColumns(&r) {
			data = binary.AppendVarint(data, int64(*n))
		}
		blocks[l.streams[id]] = data
	}
	for stream, data := range blocks {
		l.spool.append(stream, data)
	}
}

// write adds the streams to out, up to a time. ties says which tags hold.
func (l *launches) write(out *record.Program, until int64, ties func(tag int) bool) {
	for _, id := range slices.SortedFunc(maps.Keys(l.streams), func(a, b streamID) int {
		return cmp.Or(a.device-b.device, a.context-b.context, a.stream-b.stream)
	}) {
		gpu, _ := driver.Describe(id.device) // a GPU with no name still has its launches
		gpu.Ordinal = id.device
		out.WriteStream(gpu, id.context, id.stream, inOrder(l.replay(*l.streams[id], until, ties)))
	}
}

func (l *launches) replay(stream chain, until int64, ties func(tag int) bool) iter.Seq[activity.Record] {
	return func(yield func(activity.Record) bool) {
		var r activity.Record
		others := otherColumns(&r)
		for row := range l.spool.rows(stream, leadingColumns+len(others)) {
			r.Kind, r.Symbol, r.Start, r.End = activity.Kind(row[0]), l.symbols.list[row[1]], row[2], row[2]+row[3]
			for i, n := range others {
				*n = int(row[leadingColumns+i])
			}
			if !ties(r.Operation) {
				r.Operation = 0
			}
			if r.Start <= until && !yield(r) {
				return
			}
		}
	}
}

// inOrder sorts by their start launches of which none is more than disorder places late.
func inOrder(launches iter.Seq[activity.Record]) iter.Seq[activity.Record] {
	return func(yield func(activity.Record) bool) {
		var held []activity.Record
		release := func(n int) bool {
			slices.SortStableFunc(held, func(a, b activity.Record) int { return cmp.Compare(a.Start, b.Start) })
			for _, r := range held[:n] {
				if !yield(r) {
					return false
				}
			}
			held = slices.Delete(held, 0, n)
			return true
		}
		for r := range launches {
			if held = append(held, r); len(held) == 2*disorder && !release(disorder) {
				return
			}
		}
		release(len(held))
	}
}

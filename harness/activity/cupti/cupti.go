// Package cupti reads a GPU's activity from CUPTI, which is loaded at run time.
//
// A traced launch costs what it costs under CUPTI and no more: no Go code runs
// for it. The callbacks only pass whole buffers back and forth, and records are
// decoded by Drain.
package cupti

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/sparsetrace/sparsetrace/harness/activity"
	"github.com/sparsetrace/sparsetrace/harness/clock"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/toolkit"
)

// Values from cupti_activity.h and cupti_result.h.
const (
	flushFinished   = 0 // only buffers whose launches have all finished
	flushForced     = 1
	maxLimitReached = 12 // no more records in the buffer
	otherSubscriber = 39

	attributeZeroedBuffers = 5
)

var kinds = []uint32{kindCopy, kindPeerCopy, kindFill, kindKernel}

// library is the part of CUPTI in use. Each function returns a CUptiResult.
type library struct {
	subscribe         func(subscriber *uintptr, callback, data uintptr) uint32
	setAttribute      func(attribute uint32, size *uintptr, value *uint8) uint32
	registerCallbacks func(request, complete uintptr) uint32
	enable, disable   func(kind uint32) uint32
	flushAll          func(flags uint32) uint32
	nextRecord        func(buffer *byte, valid uintptr, record *unsafe.Pointer) uint32
	droppedRecords    func(context uintptr, stream uint32, dropped *uintptr) uint32
	timestamp         func(now *uint64) uint32
	resultString      func(result uint32, text **byte) uint32

	handle  uintptr
	buffers buffers
	inUse   atomic.Bool

	// These are guarded by inUse.
	subscriber uintptr
	attached   bool
}

var load = sync.OnceValues(func() (*library, error) {
	handle, err := toolkit.Load(toolkit.CUPTI)
	if err != nil {
		return nil, err
	}
	return bind(handle)
})

// bind takes CUPTI from an open library.
func bind(handle uintptr) (*library, error) {
	lib := &library{handle: handle}
	for name, function := range map[string]any{
		"cuptiSubscribe":                    &lib.subscribe,
		"cuptiActivitySetAttribute":         &lib.setAttribute,
		"cuptiActivityRegisterCallbacks":    &lib.registerCallbacks,
		"cuptiActivityEnable":               &lib.enable,
		"cuptiActivityDisable":              &lib.disable,
		"cuptiActivityFlushAll":             &lib.flushAll,
		"cuptiActivityGetNextRecord":        &lib.nextRecord,
		"cuptiActivityGetNumDroppedRecords": &lib.droppedRecords,
		"cuptiGetTimestamp":                 &lib.timestamp,
		"cuptiGetResultString":              &lib.resultString,
	} {
		address, err := purego.Dlsym(handle, name)
		if err != nil {
			return nil, fmt.Errorf("CUPTI: %w", err)
		}
		purego.RegisterFunc(function, address)
	}
	return lib, nil
}

// attach makes this process CUPTI's client for good, unless another tool is.
func (lib *library) attach() error {
	if lib.attached {
		return nil
	}
	// Subscribing is how tools learn of each other. No callback is ever enabled.
	if lib.subscriber == 0 {
		if result := lib.subscribe(&lib.subscriber, ignoreCall(), 0); result == otherSubscriber {
			return lib.check("subscribe", result)
		}
	}
	// If this fails, CUPTI clears each buffer again, on the launching thread.
	lib.setAttribute(attributeZeroedBuffers, new(uintptr(1)), new(uint8(1)))
	request, complete := purego.NewCallback(lib.buffers.request), purego.NewCallback(lib.buffers.complete)
	err := lib.check("register callbacks", lib.registerCallbacks(request, complete))
	lib.attached = err == nil
	return err
}

var ignoreCall = sync.OnceValue(func() uintptr { return purego.NewCallback(func() {}) })

func (lib *library) check(action string, result uint32) error {
	if result == 0 {
		return nil
	}
	var text *byte
	lib.resultString(result, &text)
	return fmt.Errorf("CUPTI: %s: %s (%d)", action, unix.BytePtrToString(text), result)
}

type source struct {
	lib   *library
	kinds []uint32
}

// Open starts to record the kernels, copies and fills of this process. Only one
// source can be open at a time.
func Open() (activity.Source, error) {
	lib, err := load()
	if err != nil {
		return nil, err
	}
	s, err := lib.open(kinds)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (lib *library) open(kinds []uint32) (source, error) {
	if lib.inUse.Swap(true) {
		return source{}, errors.New("CUPTI is already recording in this process")
	}
	if err := lib.attach(); err != nil {
		lib.inUse.Store(false)
		return source{}, err
	}
	s := source{lib, kinds}
	for _, kind := range kinds {
		if err := lib.check("enable activity records", lib.enable(kind)); err != nil {
			_ = s.Close() // fails for the same reason
			return source{}, err
		}
	}
	return s, nil
}

func (source) Timer() string { return layout.TimerCUPTI }

func (s source) Drain() ([]activity.Record, error) {
	records, dropped, err := s.lib.collect(flushForced, nil)
	if dropped > 0 {
		return records, fmt.Errorf("CUPTI: %d %w", dropped, activity.ErrDropped)
	}
	return records, err
}

// collect flushes CUPTI's buffers, and returns their records and the count of those
// that are lost. With tags, a record's Operation is the tag that it was launched under.
func (lib *library) collect(flush uint32, tags *tagTable) ([]activity.Record, int, error) {
	if err := lib.check("flush", lib.flushAll(flush)); err != nil {
		return nil, 0, err
	}
	var dropped uintptr
	if err := lib.check("count dropped records", lib.droppedRecords(0, 0, &dropped)); err != nil {
		return nil, 0, err
	}
	var all []decoded
	filled, lost := lib.buffers.takeFilled()
	dropped += uintptr(lost) // at the least
	for _, buffer := range filled {
		var raw unsafe.Pointer
		for {
			if result := lib.nextRecord(unsafe.SliceData(buffer), uintptr(len(buffer)), &raw); result != 0 {
				if result != maxLimitReached {
					dropped++
				}
				break
			}
			if record, ok := decode(raw); ok {
				all = append(all, record)
			} else if tags != nil {
				tags.note(raw)
			}
		}
		lib.buffers.recycle(buffer)
	}
	slices.SortStableFunc(all, func(a, b decoded) int { return cmp.Compare(a.correlation, b.correlation) })

	offset, err := lib.clockOffset()
	if err != nil {
		return nil, 0, err
	}
	records := make([]activity.Record, 0, len(all))
	for _, d := range all {
		// CUPTI leaves out the times of what has not finished, or had no room for them on the GPU.
		if d.Start == 0 || d.End < d.Start {
			dropped++
			continue
		}
		d.Start += offset
		d.End += offset
		if tags != nil {
			d.Operation = tags.of(d.correlation)
		}
		records = append(records, d.Record)
	}
	return records, int(dropped), nil
}

// clockOffset returns what must be added to a time of CUPTI's. Its clock can be
// stepped, so the offset is taken anew for each batch of records.
func (lib *library) clockOffset() (offset int64, _ error) {
	// In a busy program a goroutine can wait milliseconds to go on after one call.
	const tries = 3
	quickest := int64(math.MaxInt64)
	for range tries {
		var theirs uint64
		before := clock.Now()
		result := lib.timestamp(&theirs)
		if took := clock.Now() - before; result != 0 {
			return 0, lib.check("read clock", result)
		} else if took < quickest {
			quickest, offset = took, before+took/2-int64(theirs)
		}
	}
	return offset, nil
}

func (s source) Close() error {
	defer s.lib.inUse.Store(false)
	var first error
	for _, kind := range s.kinds {
		first = cmp.Or(first, s.lib.check("disable activity records", s.lib.disable(kind)))
	}
	// What is left must not reach the next source.
	if _, err := s.Drain(); !errors.Is(err, activity.ErrDropped) {
		first = cmp.Or(first, err)
	}
	return first
}

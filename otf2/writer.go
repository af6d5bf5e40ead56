package otf2

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"

	"github.com/ebitengine/purego"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
)

var (
	setFlushCallbacks    = capi.Declare("OTF2_Archive_SetFlushCallbacks")
	setDefChunkSize      = capi.Declare("OTF2_Archive_SetDefChunkSize")
	openEvtFiles         = capi.Declare("OTF2_Archive_OpenEvtFiles")
	closeEvtFiles        = capi.Declare("OTF2_Archive_CloseEvtFiles")
	openDefFiles         = capi.Declare("OTF2_Archive_OpenDefFiles")
	closeDefFiles        = capi.Declare("OTF2_Archive_CloseDefFiles")
	getGlobalDefWriter   = capi.Declare("OTF2_Archive_GetGlobalDefWriter")
	closeGlobalDefWriter = capi.Declare("OTF2_Archive_CloseGlobalDefWriter")
)

// safeChunk is the size of libotf2's file buffer. Smaller chunks pass through
// that buffer, and if writing it out fails, libotf2 frees it and uses it again.
// So a file that may outgrow it needs chunks at least this large.
const safeChunk = 4 << 20

// flushCallbacks is an OTF2_FlushCallbacks, whose address archives keep. Without
// the first, events are dropped; with the second, libotf2 adds events of its own.
var flushCallbacks = sync.OnceValue(func() *[2]uintptr {
	return &[2]uintptr{purego.NewCallback(func() uintptr { return capi.Flush }), 0}
})

var errClosed = errors.New("otf2: the writer is closed")

// A Writer writes one archive. Its methods may be called from several
// goroutines, and each of its EventWriters may serve another, until Close.
type Writer struct {
	// These may be changed until Close: directly while one goroutine uses the
	// Writer's methods, and otherwise in [Writer.Define]. The clock counts
	// nanoseconds unless changed; Close widens its range to the events written.
	Info
	Definitions
	Markers Markers

	target     archiveFiles
	staged     archiveFiles // in a hidden folder beside the target; "" once closed
	eventChunk uint64
	locations  map[LocationRef]*locationState

	mu      sync.Mutex // over everything here: libotf2 locks nothing
	archive uintptr    // opened when the size of event chunks is known
}

// locationState is what a Writer has been given for one location.
type locationState struct {
	events   *EventWriter
	linked   bool
	count    uint64 // of linked events
	mappings map[MappingType]mappingToWrite
	offsets  []ClockOffset
	records  []defRecord // its other definitions
}

// Create starts the archive whose anchor file will be at anchor, such as
// "run/traces.otf2". It makes missing folders. If any part of such an archive
// exists, the error wraps [fs.ErrExist]. End with Close or Discard.
func Create(anchor string) (*Writer, error) {
	if _, err := capi.Load(); err != nil {
		return nil, err
	}
	w, err := create(anchor)
	if err != nil {
		return nil, fmt.Errorf("otf2: create %s: %w", anchor, err)
	}
	return w, nil
}

func create(anchor string) (*Writer, error) {
	target, err := filesOf(anchor)
	if err != nil {
		return nil, err
	}
	dir := filepath.Dir(string(target))
	if err := cmp.Or(target.checkAbsent(), os.MkdirAll(dir, 0o777)); err != nil {
		return nil, err
	}
	stage, err := os.MkdirTemp(dir, ".otf2-partial-")
	if err != nil {
		return nil, err
	}
	return &Writer{
		Info:        Info{Properties: map[string]string{}},
		Definitions: Definitions{Clock: Clock{Resolution: 1e9}},
		target:      target,
		staged:      archiveFiles(filepath.Join(stage, "traces")),
		locations:   map[LocationRef]*locationState{},
	}, nil
}

// Define calls change while no other goroutine is in a method of w, so that
// goroutines can define what they meet as they write. change must not call such methods.
func (w *Writer) Define(change func(*Definitions)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.Definitions)
}

// open opens libotf2's archive, unless it is open.
func (w *Writer) open(eventChunk uint64) error {
	if w.archive != 0 {
		return nil
	}
	dir, name := filepath.Split(string(w.staged))
	var c calls
	archive := c.new(capi.ArchiveOpen, dir, name, capi.FileModeWrite, eventChunk, capi.UndefinedSize, capi.SubstratePOSIX, capi.CompressionNone)
	if c.err != nil {
		return c.err
	}
	c.do(capi.ArchiveSetSerial, archive) // at once: closing without it aborts
	c.do(setFlushCallbacks, archive, flushCallbacks(), 0)
	c.do(openEvtFiles, archive)
	if c.err != nil {
		capi.ArchiveClose.Release(archive)
		return c.err
	}
	w.archive, w.eventChunk = archive, eventChunk
	return nil
}

func (w *Writer) state(location LocationRef) (*locationState, error) {
	if w.staged == "" {
		return nil, errClosed
	}
	if err := w.checkRef(refLocation, uint64(location)); err != nil {
		return nil, fmt.Errorf("otf2: %w", err)
	}
	if w.locations[location] == nil {
		w.locations[location] = &locationState{}
	}
	return w.locations[location], nil
}

func locationError(location LocationRef, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("otf2: location %d: %w", location, err)
}

// LinkEvents gives a location the events of source in r, by a hard link or
// else a copy of their file. The references and times in them stay as they
// are, so set the location's mappings and clock offsets, and the clock's range.
// All event files of an archive must have the same chunk size, as those that
// this package writes have.
func (w *Writer) LinkEvents(location LocationRef, r *Reader, source LocationRef) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	state, err := w.state(location)
	if err != nil {
		return err
	}
	if state.linked || state.events != nil {
		return locationError(location, errors.New("it has events already"))
	}
	path := r.files.events(source)
	if err := cmp.Or(r.checkRef(refLocation, uint64(source)), checkEnd(path)); err != nil {
		return r.errorAt(source, err)
	}
	if err := w.open(r.eventChunk); err != nil {
		return locationError(location, err)
	}
	if r.eventChunk != w.eventChunk {
		return fmt.Errorf("otf2: %s has event chunks of %d bytes, and the events before it of %d", r.anchor, r.eventChunk, w.eventChunk)
	}
	if err := linkOrCopy(path, w.staged.events(location)); err != nil {
		_ = os.Remove(w.staged.events(location))
		return locationError(location, err)
	}
	state.linked, state.count = true, r.Locations.At(source).Events
	return nil
}

// Close ends all EventWriters, writes the definitions, reads them back, and
// moves the archive into place. After a fault in the definitions, markers or properties, w
// stays open, to be mended or discarded. Any other failure leaves nothing behind.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.staged == "" {
		return errClosed
	}
	if err := cmp.Or(w.Check(), cmp.Or(w.Markers.faults(&w.Definitions)...), w.checkInfo()); err != nil {
		return fmt.Errorf("otf2: write %s: %w", w.target.anchor(), err)
	}
	defer w.discard()
	for _, step := range []func() error{w.finishEvents, w.writeDefinitions, w.closeArchive, w.verify} {
		if err := step(); err != nil {
			return fmt.Errorf("otf2: write %s: %w", w.target.anchor(), err)
		}
	}
	if err := w.staged.publish(w.target); err != nil {
		return fmt.Errorf("otf2: write %s: %w", w.target.anchor(), err)
	}
	return nil
}

// Discard abandons the archive and removes its files. After Close it does
// nothing, so it can be deferred.
func (w *Writer) Discard() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.discard()
}

func (w *Writer) discard() {
	if w.staged == "" {
		return
	}
	for _, state := range w.locations {
		if state.events != nil {
			_ = state.events.finish()
		}
		for _, m := range state.mappings {
			m.release()
		}
	}
	_ = w.closeArchive()
	_ = os.RemoveAll(filepath.Dir(string(w.staged)))
	w.staged, w.locations = "", nil
}

func (w *Writer) closeArchive() error {
	if w.archive == 0 {
		return nil
	}
	defer func() { w.archive = 0 }()
	return capi.ArchiveClose.Do(w.archive)
}

// finishEvents gives every location an event file and a count, and the clock its range.
func (w *Writer) finishEvents() error {
	if err := w.open(safeChunk); err != nil {
		return err
	}
	earliest, latest := uint64(math.MaxUint64), uint64(0)
	for ref := range w.Locations.All() {
		state, _ := w.state(ref)
		if !state.linked {
			if state.events == nil {
				state.events = w.newEventWriter(ref)
			}
			e := state.events
			if err := e.finish(); err != nil {
				return fmt.Errorf("location %d: %w", ref, err)
			}
			if state.count = e.count; e.count > 0 {
				first, last := correctedRange(e.first, e.last, state.offsets)
				earliest, latest = min(earliest, first), max(latest, last)
			}
		}
		w.Locations.Update(ref, func(l *Location) { l.Events = state.count })
	}
	if earliest <= latest {
		w.Clock = w.Clock.Covering(earliest, latest)
	}
	return closeEvtFiles.Do(w.archive)
}

func (w *Writer) writeDefinitions() error {
	records := w.encode()
	chunk := max(sizeOf(records).chunk(), w.Markers.size().chunk())
	for _, state := range w.locations {
		chunk = max(chunk, state.size().chunk())
	}

	c := calls{w.writeInfo(w.archive)}
	if w.early && len(w.checkLocationGroups()) > 0 {
		c.do(setProperty, w.archive, earlyProperty, "true", true)
	}
	c.do(setDefChunkSize, w.archive, chunk)
	c.do(openDefFiles, w.archive)
	for ref := range w.Locations.All() {
		if c.err == nil {
			c.err = w.writeLocalDefinitions(ref)
		}
	}
	c.do(closeDefFiles, w.archive)
	writer := c.new(getGlobalDefWriter, w.archive)
	for _, r := range records {
		c.do(r.kind().global.write, append([]any{writer}, r.args()...)...)
	}
	c.do(closeGlobalDefWriter, w.archive, writer)
	if c.err != nil {
		return c.err
	}
	return w.writeMarkers()
}

// verify reads the archive back, because libotf2 can succeed in writing a short file.
func (w *Writer) verify() error {
	r, err := Open(w.staged.anchor())
	if err == nil {
		_, err = r.Markers()
	}
	return err
}

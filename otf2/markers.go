package otf2

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"sync"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
	"github.com/sparsetrace/sparsetrace/otf2/internal/frames"
)

var (
	getMarkerWriter   = capi.Declare("OTF2_Archive_GetMarkerWriter")
	closeMarkerWriter = capi.Declare("OTF2_Archive_CloseMarkerWriter")
	writeMarkerDef    = capi.Declare("OTF2_MarkerWriter_WriteDefMarker")
	writeMarker       = capi.Declare("OTF2_MarkerWriter_WriteMarker")

	getMarkerReader      = capi.Declare("OTF2_Reader_GetMarkerReader")
	newMarkerCallbacks   = capi.Declare("OTF2_MarkerReaderCallbacks_New")
	setMarkerDefCallback = capi.Declare("OTF2_MarkerReaderCallbacks_SetDefMarkerCallback")
	setMarkerCallback    = capi.Declare("OTF2_MarkerReaderCallbacks_SetMarkerCallback")
	setMarkerCallbacks   = capi.Declare("OTF2_MarkerReader_SetCallbacks")
	readMarkers          = capi.Declare("OTF2_MarkerReader_ReadMarkers")
)

// Markers are notes on an archive's timeline. They have a file of their own, to which viewers may add.
type Markers struct {
	Defs    Table[MarkerRef, MarkerDef]
	List    []Marker // in any order
	Skipped uint64   // records of kinds newer than OTF2 3.0
}

// A MarkerRef is a reference to a MarkerDef.
type MarkerRef uint32

// A MarkerDef is a kind of marker.
type MarkerDef struct {
	Group, Category string
	Severity        MarkerSeverity
}

// A Marker is a note on a stretch of time.
type Marker struct {
	Time, Duration uint64 // in ticks
	Def            MarkerRef
	ScopeType      MarkerScope
	Scope          uint64 // a reference of the kind ScopeType, unless that is MarkerScopeGlobal
	Text           string
}

var markerScopeKinds = [...]refKind{
	MarkerScopeLocation: refLocation, MarkerScopeLocationGroup: refLocationGroup, MarkerScopeSystemTreeNode: refSystemTreeNode,
	MarkerScopeGroup: refGroup, MarkerScopeComm: refComm,
}

func (m *Markers) faults(d *Definitions) (f faults) {
	for i, marker := range m.List {
		if _, ok := m.Defs.Index(marker.Def); !ok {
			f.addf("marker %d: its definition %d is missing", i+1, marker.Def)
		}
		if t := marker.ScopeType; t != MarkerScopeGlobal && (int(t) >= len(markerScopeKinds) || !d.has(markerScopeKinds[t], marker.Scope)) {
			f.addf("marker %d: its scope %d of type %s is undefined", i+1, marker.Scope, t)
		}
	}
	return f
}

// each calls do with the function and the arguments that write each record.
func (m *Markers) each(do func(write *capi.Func, args ...any)) {
	for ref, def := range m.Defs.All() {
		do(writeMarkerDef, ref, def.Group, def.Category, def.Severity)
	}
	for _, marker := range m.List {
		do(writeMarker, marker.Time, marker.Duration, marker.Def, marker.ScopeType, marker.Scope, marker.Text)
	}
}

func (m *Markers) size() (size fileSize) {
	m.each(func(_ *capi.Func, args ...any) { size.add(recordSize(args)) })
	return size
}

func (w *Writer) writeMarkers() error {
	if w.Markers.Defs.Len() == 0 {
		return nil
	}
	var c calls
	writer := c.new(getMarkerWriter, w.archive)
	w.Markers.each(func(write *capi.Func, args ...any) { c.do(write, append([]any{writer}, args...)...) })
	c.do(closeMarkerWriter, w.archive, writer)
	return c.err
}

var markerCallbacks = sync.OnceValues(func() (uintptr, error) {
	return newCallbackSet(newMarkerCallbacks, map[*capi.Func]uintptr{
		setMarkerDefCallback: purego.NewCallback(func(m *Markers, ref MarkerRef, group, category *byte, severity MarkerSeverity) (interrupt uintptr) {
			if _, repeated := m.Defs.Index(ref); repeated {
				return 1
			}
			m.Defs.insert(ref, MarkerDef{unix.BytePtrToString(group), unix.BytePtrToString(category), severity})
			return 0
		}),
		setMarkerCallback: purego.NewCallback(func(m *Markers, time, duration uint64, def MarkerRef, t MarkerScope, scope uint64, text *byte) uintptr {
			m.List = append(m.List, Marker{time, duration, def, t, scope, unix.BytePtrToString(text)})
			return 0
		}),
	})
})

// Markers reads the archive's markers. An archive without their file has none.
func (r *Reader) Markers() (Markers, error) {
	m := new(Markers)
	if err := r.readMarkers(m); err != nil {
		return Markers{}, fmt.Errorf("otf2: read %s: %w", r.anchor, err)
	}
	return *m, nil
}

func (r *Reader) readMarkers(m *Markers) error {
	count, err := frames.Count(r.files.markers(), frames.Markers, r.defChunk)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	s, err := r.newSession()
	if err != nil {
		return err
	}
	defer s.close()
	callbacks, err := markerCallbacks()
	c := calls{err}
	reader := c.new(getMarkerReader, s.handle)
	c.do(setMarkerCallbacks, reader, callbacks, m)
	if c.err != nil {
		return c.err
	}
	var read uint64
	code, err := readMarkers.Call(reader, count, &read)
	runtime.KeepAlive(m)
	if int32(code) == capi.CodeInterrupted {
		return recordError(r.files.markers(), read, errors.New("a kind of marker is defined twice"))
	}
	m.Skipped = count - uint64(m.Defs.Len()+len(m.List))
	return recordError(r.files.markers(), read+1, capi.Status(code, err))
}

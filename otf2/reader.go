package otf2

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
	"github.com/sparsetrace/sparsetrace/otf2/internal/frames"
)

var (
	readerOpen      = capi.Declare("OTF2_Reader_Open")
	readerClose     = capi.Declare("OTF2_Reader_Close")
	readerSetSerial = capi.Declare("OTF2_Reader_SetSerialCollectiveCallbacks")
	readerVersion   = capi.Declare("OTF2_Reader_GetVersion")
	readerChunkSize = capi.Declare("OTF2_Reader_GetChunkSize")
	countLocations  = capi.Declare("OTF2_Reader_GetNumberOfLocations")
	selectLocation  = capi.Declare("OTF2_Reader_SelectLocation")
)

// A Reader reads one archive. It holds files only while a loop over events
// runs, so it needs no closing, and it serves several goroutines at once.
type Reader struct {
	Info
	Definitions
	Version            [3]uint8 // of the OTF2 that wrote the archive
	SkippedDefinitions uint64   // global ones of kinds newer than OTF2 3.0

	anchor               string // as the caller spelled it
	files                archiveFiles
	eventChunk, defChunk uint64
	skipped              sync.Map // LocationRef to uint64
}

// Open reads the anchor file at anchor and the archive's global definitions.
func Open(anchor string) (*Reader, error) {
	r, d, err := open(anchor)
	if err == nil && len(d.faults) > 0 {
		return nil, fmt.Errorf("otf2: open %s: %w", anchor, d.faults[0])
	}
	return r, err
}

// open is Open, except that it leaves the faults in definitions to its caller.
func open(anchor string) (*Reader, *defDecoder, error) {
	if _, err := capi.Load(); err != nil {
		return nil, nil, err
	}
	r := &Reader{anchor: anchor}
	d := newDecoder(&r.Definitions, nil)
	if err := r.read(d); err != nil {
		return nil, nil, fmt.Errorf("otf2: open %s: %w", anchor, err)
	}
	return r, d, nil
}

func (r *Reader) read(d *defDecoder) (err error) {
	if r.files, err = filesOf(r.anchor); err != nil {
		return err
	}
	if err := frames.CheckAnchor(r.files.anchor()); err != nil {
		return err
	}
	s, err := r.newSession()
	if err != nil {
		return fmt.Errorf("%s: %w", r.files.anchor(), err)
	}
	defer s.close()
	var c calls
	r.Info, c.err = s.readInfo()
	c.do(readerVersion, s.handle, &r.Version[0], &r.Version[1], &r.Version[2])
	c.do(readerChunkSize, s.handle, &r.eventChunk, &r.defChunk)
	if c.err != nil {
		return c.err
	}
	if min(r.eventChunk, r.defChunk) < capi.MinChunk || max(r.eventChunk, r.defChunk) > capi.MaxChunk {
		return fmt.Errorf("%s is damaged: it gives chunks of %d and %d bytes", r.files.anchor(), r.eventChunk, r.defChunk)
	}
	r.early = r.Version[0] < 3 || r.Properties[earlyProperty] != ""
	delete(r.Properties, earlyProperty)
	count, err := s.readDefinitions(d)
	if err != nil {
		return err
	}
	r.SkippedDefinitions = count - uint64(len(d.origin.records))
	var locations uint64
	c.do(countLocations, s.handle, &locations)
	d.finish(locations)
	return c.err
}

// SkippedEvents returns how many of a location's events [Reader.Events] passed
// over, as being newer than OTF2 3.0, when it last ran to the end.
func (r *Reader) SkippedEvents(location LocationRef) uint64 {
	stored, _ := r.skipped.Load(location)
	n, _ := stored.(uint64)
	return n
}

func (r *Reader) errorAt(location LocationRef, err error) error {
	return fmt.Errorf("otf2: read %s: location %d: %w", r.anchor, location, err)
}

// A session is an OTF2_Reader. Each pass over a location has its own: they are
// cheap, need no locks, and can read a location's mapping tables only once.
type session struct {
	*Reader
	handle     uintptr
	translates bool // its location has definitions of its own
}

func (r *Reader) newSession() (*session, error) {
	var c calls
	s := &session{Reader: r, handle: c.new(readerOpen, r.files.anchor())}
	c.do(readerSetSerial, s.handle)
	if c.err != nil {
		s.close()
		return nil, c.err
	}
	return s, nil
}

func (s *session) close() {
	if s.handle != 0 {
		readerClose.Release(s.handle)
	}
}

// openLocation returns a session that has read a location's own definitions,
// and gives them to d unless that is nil.
func (r *Reader) openLocation(location LocationRef, d *defDecoder) (*session, error) {
	if err := r.checkRef(refLocation, uint64(location)); err != nil {
		return nil, err
	}
	s, err := r.newSession()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(selectLocation.Do(s.handle, location), s.readLocalDefinitions(location, d)); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

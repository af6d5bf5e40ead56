package otf2

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
)

var (
	readerOpen      = capi.Declare("OTF2_Reader_Open")
	readerClose     = capi.Declare("OTF2_Reader_Close")
	readerSetSerial = capi.Declare("OTF2_Reader_SetSerialCollectiveCallbacks")
	readerVersion   = capi.Declare("OTF2_Reader_GetVersion")
	readerChunkSize = capi.Declare("OTF2_Reader_GetChunkSize")
	selectLocation  = capi.Declare("OTF2_Reader_SelectLocation")
)

// A Reader reads one archive. It holds files only while a loop over events
// runs, so it needs no closing, and it serves several goroutines at once.
type Reader struct {
	Info
	Definitions
	Version            [3]uint8 // of the OTF2 that wrote the archive
	SkippedDefinitions uint64   // global ones of kinds that this package does not read

	anchor      string // as the caller spelled it
	files       archiveFiles
	eventChunk  uint64
	hasContexts bool     // of calls, as samplers write them
	skipped     sync.Map // LocationRef to uint64
}

// Open reads the anchor file at anchor and the archive's global definitions.
func Open(anchor string) (*Reader, error) {
	if _, err := capi.Load(); err != nil {
		return nil, err
	}
	r, err := open(anchor)
	if err != nil {
		return nil, fmt.Errorf("otf2: open %s: %w", anchor, err)
	}
	return r, nil
}

func open(anchor string) (*Reader, error) {
	files, err := filesOf(anchor)
	if err != nil {
		return nil, err
	}
	s, err := openSession(files)
	if err != nil {
		return nil, err
	}
	defer s.close()
	r := &Reader{anchor: anchor, files: files}
	var c calls
	r.Info, c.err = s.readInfo()
	c.do(readerVersion, s.handle, &r.Version[0], &r.Version[1], &r.Version[2])
	c.do(readerChunkSize, s.handle, &r.eventChunk, new(uint64))
	if c.err != nil {
		return nil, c.err
	}
	return r, s.readDefinitions(r)
}

// SkippedEvents returns how many of a location's events [Reader.Events] passed
// over, as being of kinds it does not read, when it last ran to the end.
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
	handle uintptr
	files  archiveFiles
}

func openSession(files archiveFiles) (*session, error) {
	c := calls{checkComplete(files.anchor())}
	s := &session{c.new(readerOpen, files.anchor()), files}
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
// and copies them to defs unless that is nil.
func (r *Reader) openLocation(location LocationRef, defs *LocalDefinitions) (*session, error) {
	if err := r.checkRef(MappingLocation, uint64(location)); err != nil {
		return nil, err
	}
	s, err := openSession(r.files)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(selectLocation.Do(s.handle, location), s.readLocalDefinitions(location, defs)); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

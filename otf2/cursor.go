package otf2

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
	"github.com/sparsetrace/sparsetrace/otf2/internal/frames"
)

var (
	readerOpenEvtFiles = capi.Declare("OTF2_Reader_OpenEvtFiles")
	getEvtReader       = capi.Declare("OTF2_Reader_GetEvtReader")
	newEvtCallbacks    = capi.Declare("OTF2_EvtReaderCallbacks_New")
	deleteEvtCallbacks = capi.Declare("OTF2_EvtReaderCallbacks_Delete")
	setEvtCallbacks    = capi.Declare("OTF2_EvtReader_SetCallbacks")
	applyMappings      = capi.Declare("OTF2_EvtReader_ApplyMappingTables")
	applyClockOffsets  = capi.Declare("OTF2_EvtReader_ApplyClockOffsets")
	seekEvent          = capi.Declare("OTF2_EvtReader_Seek")
	readEvents         = capi.Declare("OTF2_EvtReader_ReadEvents")
)

// A view is what a cursor collects.
type view uint8

const (
	allEvents   view = iota // as capi.Records
	rawEvents               // likewise, with local ids and times
	transitions             // as Transitions
)

func (v view) callbacks() map[*capi.Func]uintptr {
	c := collectors()
	if v == transitions {
		return map[*capi.Func]uintptr{eventKinds[capi.KindEnter].setCallback: c.Enter, eventKinds[capi.KindLeave].setCallback: c.Leave}
	}
	callbacks := make(map[*capi.Func]uintptr, len(c.Events))
	for kind, callback := range c.Events {
		callbacks[eventKinds[kind].setCallback] = callback
	}
	return callbacks
}

// A cursor moves through the events of a location. It can give up its file and
// buffers at any time, and takes them again when it next reads.
type cursor struct {
	*Reader
	location LocationRef
	view     view
	sink     *capi.Sink

	file     *frames.File
	position uint64   // how many events are behind it
	session  *session // nil while it holds no file
	reader   uintptr
}

// read empties the sink and collects up to limit events, no more than
// capi.BatchLen. It reports false, and collects nothing, when none are left.
func (c *cursor) read(limit int) (bool, error) {
	c.sink.Len = 0
	if c.session == nil {
		if err := c.open(); err != nil {
			return false, err
		}
	}
	for c.position == c.file.Records {
		if c.file.Ended {
			return false, c.checkCount()
		}
		if err := c.file.Next(); err != nil {
			return false, err
		}
	}
	var got uint64
	code, err := readEvents.Call(c.reader, min(uint64(limit), c.file.Records-c.position), &got)
	runtime.KeepAlive(c.sink)
	if int32(code) == capi.CodeInterrupted {
		code = 0
	}
	if c.position += got; got == 0 {
		err = cmp.Or(err, errNoEvent)
	}
	return true, recordError(c.files.events(c.location), c.position+1, capi.Status(code, err))
}

var errNoEvent = errors.New("libotf2 finds no event there")

// ended reports whether the next read would only find the end.
func (c *cursor) ended() bool { return c.file.Ended && c.position == c.file.Records }

// A countError ends the events of a location whose file is sound.
type countError struct{ error }

func (c *cursor) checkCount() error {
	switch want := c.Locations.At(c.location).Events; {
	case c.position > want:
		return countError{fmt.Errorf("it has more events than the %d that its definition counts: %d", want, c.position)}
	case c.position < want:
		return countError{fmt.Errorf("it has %d events, not the %d that its definition counts", c.position, want)}
	}
	return nil
}

func (c *cursor) open() (err error) {
	if c.session, err = c.openLocation(c.location, nil); err != nil {
		return err
	}
	if err := c.walkAhead(); err != nil {
		return err
	}
	set, err := newCallbackSet(newEvtCallbacks, c.view.callbacks())
	defer deleteEvtCallbacks.Release(set)
	steps := calls{err}
	if c.view == transitions && c.CallingContexts.Len() > 0 {
		// libotf2 presents calling contexts as Enter and Leave once it has seen their definitions.
		_, err := c.session.readDefinitions(nil)
		steps.keep(err)
	}
	steps.do(readerOpenEvtFiles, c.session.handle)
	c.reader = steps.new(getEvtReader, c.session.handle, c.location)
	steps.do(setEvtCallbacks, c.reader, set, c.sink)
	// libotf2 would look for tables and offsets at each event, even where there are none.
	translate := c.session.translates && c.view != rawEvents
	steps.do(applyMappings, c.reader, translate)
	steps.do(applyClockOffsets, c.reader, translate)
	if c.position > 0 && !c.ended() {
		steps.do(seekEvent, c.reader, c.position+1)
	}
	return steps.err
}

// walkAhead walks the chunks that libotf2 looks at on opening: the first, or any when it seeks.
func (c *cursor) walkAhead() (err error) {
	if c.file != nil {
		err := c.file.Finish()
		return cmp.Or(err, c.file.Misnumbered)
	}
	if c.file, err = frames.Open(c.files.events(c.location), frames.Events, c.eventChunk); err != nil {
		return err
	}
	return c.file.Next()
}

func (c *cursor) close() {
	if c.session != nil {
		c.session.close()
		c.session = nil
	}
}

package otf2

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
	"github.com/sparsetrace/sparsetrace/otf2/internal/frames"
)

var (
	newGlobalDefCallbacks = capi.Declare("OTF2_GlobalDefReaderCallbacks_New")
	getGlobalDefReader    = capi.Declare("OTF2_Reader_GetGlobalDefReader")
	setGlobalDefCallbacks = capi.Declare("OTF2_GlobalDefReader_SetCallbacks")
	readGlobalDefs        = capi.Declare("OTF2_GlobalDefReader_ReadDefinitions")
	countGlobalDefs       = capi.Declare("OTF2_Reader_GetNumberOfGlobalDefinitions")

	readerOpenDefFiles     = capi.Declare("OTF2_Reader_OpenDefFiles")
	getDefReader           = capi.Declare("OTF2_Reader_GetDefReader")
	closeDefReader         = capi.Declare("OTF2_Reader_CloseDefReader")
	newDefCallbacks        = capi.Declare("OTF2_DefReaderCallbacks_New")
	setMappingCallback     = capi.Declare("OTF2_DefReaderCallbacks_SetMappingTableCallback")
	setClockOffsetCallback = capi.Declare("OTF2_DefReaderCallbacks_SetClockOffsetCallback")
	setDefCallbacks        = capi.Declare("OTF2_DefReader_SetCallbacks")
	readDefs               = capi.Declare("OTF2_DefReader_ReadDefinitions")
)

// copyArray copies a C array, giving nil for an empty one.
func copyArray[T any](first *T, n int) []T { return append([]T(nil), unsafe.Slice(first, n)...) }

// newCallbackSet makes one of libotf2's tables of callbacks from its setters and their arguments.
func newCallbackSet(create *capi.Func, callbacks map[*capi.Func]uintptr) (uintptr, error) {
	set, err := create.New()
	for setter, callback := range callbacks {
		if err == nil {
			err = setter.Do(set, callback)
		}
	}
	return set, err
}

type defCallbackSets struct{ global, local uintptr }

// callbackSets are made once, because purego never frees a callback.
var callbackSets = sync.OnceValues(func() (sets defCallbackSets, err error) {
	global := map[*capi.Func]uintptr{}
	local := map[*capi.Func]uintptr{
		setMappingCallback:     purego.NewCallback((*defDecoder).takeMapping),
		setClockOffsetCallback: purego.NewCallback((*defDecoder).takeClockOffset),
	}
	for i, kind := range defKinds {
		global[kind.global.setCallback] = purego.NewCallback(defCallbacks[i])
		if !kind.globalOnly {
			local[kind.local.setCallback] = global[kind.global.setCallback]
		}
	}
	if sets.global, err = newCallbackSet(newGlobalDefCallbacks, global); err == nil {
		sets.local, err = newCallbackSet(newDefCallbacks, local)
	}
	return sets, err
})

// readDefinitions reads the global definitions, gives them to d unless that is nil, and counts them.
func (s *session) readDefinitions(d *defDecoder) (uint64, error) {
	path := s.files.definitions()
	count, err := frames.Count(path, frames.GlobalDefinitions, s.defChunk)
	if err != nil {
		return 0, err
	}
	var want, read uint64
	sets, err := callbackSets()
	c := calls{err}
	c.do(countGlobalDefs, s.handle, &want)
	if c.err == nil && count != want {
		return 0, fmt.Errorf("%s holds %d definitions, not the %d that the anchor file counts", path, count, want)
	}
	reader := c.new(getGlobalDefReader, s.handle)
	if d != nil {
		c.do(setGlobalDefCallbacks, reader, sets.global, d)
	}
	c.do(readGlobalDefs, reader, count, &read)
	runtime.KeepAlive(d)
	return count, recordError(path, read+1, c.err)
}

func recordError(path string, number uint64, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: record %d: %w", path, number, err)
}

// LocalDefinitions reads the mapping tables, clock offsets and other definitions of a location.
func (r *Reader) LocalDefinitions(location LocationRef) (LocalDefinitions, error) {
	var d *defDecoder
	d = newDecoder(new(Definitions), func(ref StringRef) (string, bool) {
		return r.Strings.Get(StringRef(d.local.Mappings[MappingString].global(uint64(ref))))
	})
	d.local.Mappings = map[MappingType]Mapping{}
	s, err := r.openLocation(location, d)
	if err != nil {
		return LocalDefinitions{}, r.errorAt(location, err)
	}
	s.close()
	if len(d.origin.records) > 0 {
		d.local.Others = d.Definitions
	}
	return d.local, nil
}

func (d *defDecoder) takeMapping(kind MappingType, handle uintptr) uintptr {
	if _, repeated := d.local.Mappings[kind]; repeated {
		d.addf("a second mapping table has the type %s", kind)
	}
	if kind <= MappingLocationGroup {
		var mode IDMapMode
		_ = idMapMode.Do(handle, &mode) // fails only for NULL
		d.local.Mappings[kind] = Mapping{mode, idMapPairs(handle)}
	}
	return 0
}

func (d *defDecoder) takeClockOffset(time uint64, offset int64, deviation float64) uintptr {
	offsets := d.local.ClockOffsets
	if n := len(offsets); n > 0 && time <= offsets[n-1].Time {
		d.addf("the clock offset at tick %d is not after the one at %d", time, offsets[n-1].Time)
	}
	d.local.ClockOffsets = append(offsets, ClockOffset{time, offset, deviation})
	return 0
}

// readLocalDefinitions must precede reading a location's events, or libotf2
// gives their raw ids and times. It also gives the definitions to d, unless that is nil.
func (s *session) readLocalDefinitions(location LocationRef, d *defDecoder) error {
	path := s.files.localDefinitions(location)
	count, err := frames.Count(path, frames.LocalDefinitions, s.defChunk)
	if err != nil || count == 0 {
		return err
	}
	s.translates = true
	var c calls
	c.do(readerOpenDefFiles, s.handle)
	reader := c.new(getDefReader, s.handle, location)
	if d != nil {
		sets, err := callbackSets()
		c.keep(err)
		c.do(setDefCallbacks, reader, sets.local, d)
	}
	var read uint64
	c.do(readDefs, reader, count, &read)
	c.do(closeDefReader, s.handle, reader)
	if d != nil {
		if len(d.faults) > 0 {
			return fmt.Errorf("%s: %w", path, d.faults[0])
		}
		d.local.Skipped = count - uint64(len(d.local.Mappings)+len(d.local.ClockOffsets)+len(d.origin.records))
	}
	return recordError(path, read+1, c.err)
}

package otf2

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/ebitengine/purego"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
)

var (
	getDefWriter      = capi.Declare("OTF2_Archive_GetDefWriter")
	closeDefWriter    = capi.Declare("OTF2_Archive_CloseDefWriter")
	writeMappingTable = capi.Declare("OTF2_DefWriter_WriteMappingTable")
	writeClockOffset  = capi.Declare("OTF2_DefWriter_WriteClockOffset")

	readerOpenDefFiles     = capi.Declare("OTF2_Reader_OpenDefFiles")
	getDefReader           = capi.Declare("OTF2_Reader_GetDefReader")
	closeDefReader         = capi.Declare("OTF2_Reader_CloseDefReader")
	newDefCallbacks        = capi.Declare("OTF2_DefReaderCallbacks_New")
	setMappingCallback     = capi.Declare("OTF2_DefReaderCallbacks_SetMappingTableCallback")
	setClockOffsetCallback = capi.Declare("OTF2_DefReaderCallbacks_SetClockOffsetCallback")
	setDefCallbacks        = capi.Declare("OTF2_DefReader_SetCallbacks")
	readDefs               = capi.Declare("OTF2_DefReader_ReadDefinitions")
)

// LocalDefinitions say how to translate the events of one location.
// [Reader.Events] has applied them already.
type LocalDefinitions struct {
	Mappings     map[MappingType]Mapping
	ClockOffsets []ClockOffset
}

// A Mapping is a mapping table as it was read. Ids that it lacks stay as they are.
type Mapping struct {
	Mode  IDMapMode
	Pairs []IDPair // by ascending local id
}

// A ClockOffset is what must be added to a location's clock at one time.
// Readers interpolate and extrapolate linearly, and ignore a lone offset.
type ClockOffset struct {
	Time      uint64
	Offset    int64
	Deviation float64
}

type mappingToWrite struct {
	*sharedMap
	mode IDMapMode
}

// SetMapping makes readers translate one kind of reference in a location's
// events through m. The map is written by Close, so do not change it before;
// it may be freed, or given to other locations. A nil or empty map is not written.
func (w *Writer) SetMapping(location LocationRef, kind MappingType, m *IDMap) error {
	state, err := w.state(location)
	switch {
	case err != nil || m == nil:
		return err
	case m.absent():
		return locationError(location, errors.New("the id map is freed"))
	case kind > MappingLocationGroup:
		return locationError(location, fmt.Errorf("invalid mapping type %d", kind))
	case state.mappings[kind].sharedMap != nil:
		return locationError(location, fmt.Errorf("it has a mapping of type %d already", kind))
	case state.mappings == nil:
		state.mappings = map[MappingType]mappingToWrite{}
	}
	m.shared.users.Add(1)
	state.mappings[kind] = mappingToWrite{m.shared, m.mode}
	return nil
}

// SetClockOffsets sets the corrections to a location's clock: none, or two or more at rising times.
func (w *Writer) SetClockOffsets(location LocationRef, offsets []ClockOffset) error {
	state, err := w.state(location)
	if err != nil {
		return err
	}
	if len(offsets) == 1 {
		return locationError(location, errors.New("readers ignore a lone clock offset; give two"))
	}
	for i := 1; i < len(offsets); i++ {
		if offsets[i].Time <= offsets[i-1].Time {
			return locationError(location, errors.New("the times of clock offsets must rise"))
		}
	}
	state.offsets = slices.Clone(offsets)
	return nil
}

// correctedRange bounds the times that readers will give events from first to last.
func correctedRange(first, last uint64, offsets []ClockOffset) (uint64, uint64) {
	if len(offsets) < 2 {
		return first, last
	}
	correct := func(t uint64, round func(float64) float64) uint64 {
		i, _ := slices.BinarySearchFunc(offsets, t, func(o ClockOffset, t uint64) int { return cmp.Compare(o.Time, t) })
		i = min(max(i, 1), len(offsets)-1)
		a, b := offsets[i-1], offsets[i]
		drift := float64(b.Offset-a.Offset) / float64(b.Time-a.Time) * float64(int64(t-a.Time))
		return t + uint64(a.Offset+int64(round(drift)))
	}
	return correct(first, math.Floor), correct(last, math.Ceil)
}

func (s *locationState) size() fileSize {
	var size fileSize
	for _, m := range s.mappings {
		perPair := 9
		if m.mode == Sparse {
			perPair = 18
		}
		size.add(2*recordOverhead + perPair*idMapLen(m.handle))
	}
	for range s.offsets {
		size.add(recordOverhead + 3*9)
	}
	return size
}

// clockOffsetWriter is bound by signature, because its last argument is a float.
var clockOffsetWriter = sync.OnceValue(func() (write func(writer uintptr, time uint64, offset int64, deviation float64) uintptr) {
	writeClockOffset.Bind(&write)
	return write
})

// writeLocalDefinitions writes a file even if it is empty, as readers expect one.
func (w *Writer) writeLocalDefinitions(location LocationRef) error {
	state := w.locations[location]
	var c calls
	writer := c.new(getDefWriter, w.archive, location)
	for _, kind := range slices.Sorted(maps.Keys(state.mappings)) {
		if m := state.mappings[kind]; idMapLen(m.handle) > 0 {
			c.do(writeMappingTable, writer, kind, m.handle)
		}
	}
	for _, o := range state.offsets {
		if c.err == nil {
			var code uintptr
			reported := capi.Guard(func() { code = clockOffsetWriter()(writer, o.Time, o.Offset, o.Deviation) })
			c.err = capi.Status(code, reported)
		}
	}
	c.do(closeDefWriter, w.archive, writer)
	if err := cmp.Or(c.err, checkComplete(w.staged.localDefinitions(location))); err != nil {
		return fmt.Errorf("definitions of location %d: %w", location, err)
	}
	return nil
}

var localDefCallbacks = sync.OnceValues(func() (uintptr, error) {
	return newCallbackSet(newDefCallbacks, map[*capi.Func]uintptr{
		setMappingCallback: purego.NewCallback(func(defs *LocalDefinitions, kind MappingType, handle uintptr) uintptr {
			var mode IDMapMode
			_ = idMapMode.Do(handle, &mode) // fails only for NULL
			defs.Mappings[kind] = Mapping{mode, idMapPairs(handle)}
			return 0
		}),
		setClockOffsetCallback: purego.NewCallback(func(defs *LocalDefinitions, time uint64, offset int64, deviation float64) uintptr {
			defs.ClockOffsets = append(defs.ClockOffsets, ClockOffset{time, offset, deviation})
			return 0
		}),
	})
})

// LocalDefinitions reads the mapping tables and clock offsets of a location.
func (r *Reader) LocalDefinitions(location LocationRef) (LocalDefinitions, error) {
	defs := &LocalDefinitions{Mappings: map[MappingType]Mapping{}}
	s, err := r.openLocation(location, defs)
	if err != nil {
		return LocalDefinitions{}, r.errorAt(location, err)
	}
	s.close()
	return *defs, nil
}

// readLocalDefinitions must precede reading a location's events, or libotf2
// gives their raw ids and times. It also copies the definitions to defs, unless that is nil.
func (s *session) readLocalDefinitions(location LocationRef, defs *LocalDefinitions) error {
	path := s.files.localDefinitions(location)
	info, err := os.Stat(path)
	if err := cmp.Or(err, checkComplete(path)); err != nil {
		return err
	}
	var c calls
	c.do(readerOpenDefFiles, s.handle)
	reader := c.new(getDefReader, s.handle, location)
	if defs != nil {
		callbacks, err := localDefCallbacks()
		c.keep(err)
		c.do(setDefCallbacks, reader, callbacks, defs)
	}
	// No count is stored, but there are fewer records than bytes.
	var read int64
	c.do(readDefs, reader, info.Size(), &read)
	c.do(closeDefReader, s.handle, reader)
	runtime.KeepAlive(defs)
	if read == info.Size() {
		c.keep(errors.New("it has no end"))
	}
	if c.err != nil {
		return fmt.Errorf("%s: %w", path, c.err)
	}
	return nil
}

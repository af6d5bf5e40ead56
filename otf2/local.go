package otf2

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
)

var (
	getDefWriter      = capi.Declare("OTF2_Archive_GetDefWriter")
	closeDefWriter    = capi.Declare("OTF2_Archive_CloseDefWriter")
	writeMappingTable = capi.Declare("OTF2_DefWriter_WriteMappingTable")
	writeClockOffset  = capi.Declare("OTF2_DefWriter_WriteClockOffset")
)

// LocalDefinitions are those of one location. The mapping tables and clock
// offsets translate its events; [Reader.Events] has applied them already.
type LocalDefinitions struct {
	Mappings     map[MappingType]Mapping
	ClockOffsets []ClockOffset

	// Others holds any definitions of the global kinds, under the location's own
	// references; it is nil if there are none, as in most archives. The clock
	// and paradigms of either sort cannot be local.
	Others *Definitions

	Skipped uint64 // records of kinds newer than OTF2 3.0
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
	w.mu.Lock()
	defer w.mu.Unlock()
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

// SetLocalDefinitions gives a location all of defs, as SetMapping and
// SetClockOffsets would give it parts. It leaves out a lone clock offset.
func (w *Writer) SetLocalDefinitions(location LocationRef, defs LocalDefinitions) error {
	for kind, mapping := range defs.Mappings {
		m, err := NewIDMap(mapping.Mode, len(mapping.Pairs))
		for _, p := range mapping.Pairs {
			if err == nil {
				err = m.Add(p.Local, p.Global)
			}
		}
		if err == nil {
			err = w.SetMapping(location, kind, m)
		}
		if m.Free(); err != nil {
			return err
		}
	}
	if len(defs.ClockOffsets) > 1 {
		if err := w.SetClockOffsets(location, defs.ClockOffsets); err != nil {
			return err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	state, err := w.state(location)
	if err != nil || defs.Others == nil {
		return err
	}
	others := defs.Others.Clone()
	if others.Clock != (Clock{}) || len(others.Paradigms)+others.IOParadigms.Len() > 0 {
		return locationError(location, errors.New("the clock and paradigms cannot be local"))
	}
	if err := others.checkLimits(others.records(noText)); err != nil {
		return locationError(location, err)
	}
	state.records = others.encode()
	return nil
}

// SetClockOffsets sets the corrections to a location's clock: none, or two or more at rising times.
func (w *Writer) SetClockOffsets(location LocationRef, offsets []ClockOffset) error {
	w.mu.Lock()
	defer w.mu.Unlock()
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

// correctedRange returns the times that readers will give events from first to last.
func correctedRange(first, last uint64, offsets []ClockOffset) (uint64, uint64) {
	if len(offsets) < 2 {
		return first, last
	}
	correct := func(t uint64) uint64 {
		i, _ := slices.BinarySearchFunc(offsets, t, func(o ClockOffset, t uint64) int { return cmp.Compare(o.Time, t) })
		i = min(max(i, 1), len(offsets)-1)
		a, b := offsets[i-1], offsets[i]
		drift := float64(b.Offset-a.Offset) / float64(b.Time-a.Time) * float64(int64(t-a.Time))
		return t + uint64(a.Offset+int64(math.RoundToEven(drift)))
	}
	return correct(first), correct(last)
}

func (s *locationState) size() fileSize {
	size := sizeOf(s.records)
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
	for _, r := range state.records {
		c.do(r.kind().local.write, append([]any{writer}, r.args()...)...)
	}
	c.do(closeDefWriter, w.archive, writer)
	if err := cmp.Or(c.err, checkEnd(w.staged.localDefinitions(location))); err != nil {
		return fmt.Errorf("definitions of location %d: %w", location, err)
	}
	return nil
}

// global returns what m makes of a local id.
func (m Mapping) global(local uint64) uint64 {
	if i, ok := slices.BinarySearchFunc(m.Pairs, local, func(p IDPair, id uint64) int { return cmp.Compare(p.Local, id) }); ok {
		return m.Pairs[i].Global
	}
	return local
}

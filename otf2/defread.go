package otf2

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
)

// A defDecoder is the user data of the callbacks for global definitions.
type defDecoder struct {
	*Definitions
	faults
	known       uint64 // records that were kept
	hasContexts bool
}

// done ends a callback, and interrupts the reader after a fault.
func (d *defDecoder) done() uintptr {
	d.known++
	return uintptr(min(len(d.faults), 1))
}

func (d *defDecoder) text(ref StringRef) string {
	text, ok := d.Strings.Get(ref)
	if !ok && ref != NoString {
		d.addf("string %d is used but not yet defined", ref)
	}
	return text
}

func define[R ~uint32 | ~uint64, D any](d *defDecoder, t *Table[R, D], kind string, ref R, def D) uintptr {
	if t.has(uint64(ref)) {
		d.addf("%s %d is defined twice", kind, ref)
	}
	t.insert(ref, def)
	return d.done()
}

// amend applies a record that adds to an earlier definition.
func amend[R ~uint32 | ~uint64, D any](d *defDecoder, t *Table[R, D], kind string, ref R, change func(*D)) uintptr {
	if !t.Update(ref, change) {
		d.addf("%s %d is used but not yet defined", kind, ref)
	}
	return d.done()
}

// copyArray copies a C array, giving nil for an empty one.
func copyArray[T any](first *T, n int) []T { return append([]T(nil), unsafe.Slice(first, n)...) }

var defCallbacks = map[defKind]any{
	defClock: func(d *defDecoder, resolution, offset, length, realtime uint64) uintptr {
		d.Clock = Clock{Resolution: resolution, Offset: offset, Length: length}
		if realtime != math.MaxUint64 {
			d.Clock.Realtime = time.Unix(0, int64(realtime))
		}
		return d.done()
	},
	defString: func(d *defDecoder, ref StringRef, text *byte) uintptr {
		return define(d, &d.Strings, "string", ref, unix.BytePtrToString(text))
	},
	defParadigm: func(d *defDecoder, paradigm Paradigm, name StringRef, class ParadigmClass) uintptr {
		d.Paradigms = append(d.Paradigms, ParadigmDef{Paradigm: paradigm, Name: d.text(name), Class: class})
		return d.done()
	},
	defParadigmProperty: func(d *defDecoder, paradigm Paradigm, key ParadigmPropertyKey, t Type, bits uint64) uintptr {
		if i := slices.IndexFunc(d.Paradigms, func(p ParadigmDef) bool { return p.Paradigm == paradigm }); i >= 0 {
			d.Paradigms[i].Properties = append(d.Paradigms[i].Properties, ParadigmProperty{key, fromUnion(t, bits)})
		} else {
			d.addf("paradigm %d is used but not yet defined", paradigm)
		}
		return d.done()
	},
	defAttribute: func(d *defDecoder, ref AttributeRef, name, description StringRef, t Type) uintptr {
		return define(d, &d.Attributes, "attribute", ref, Attribute{d.text(name), d.text(description), t})
	},
	defNode: func(d *defDecoder, ref SystemTreeNodeRef, name, class StringRef, parent SystemTreeNodeRef) uintptr {
		return define(d, &d.SystemTree, "system tree node", ref, SystemTreeNode{Name: d.text(name), Class: d.text(class), Parent: parent})
	},
	defNodeDomain: func(d *defDecoder, ref SystemTreeNodeRef, domain SystemTreeDomain) uintptr {
		return amend(d, &d.SystemTree, "system tree node", ref, func(n *SystemTreeNode) { n.Domains = append(n.Domains, domain) })
	},
	defNodeProperty: func(d *defDecoder, ref SystemTreeNodeRef, name StringRef, t Type, bits uint64) uintptr {
		p := Property{d.text(name), fromUnion(t, bits)}
		return amend(d, &d.SystemTree, "system tree node", ref, func(n *SystemTreeNode) { n.Properties = append(n.Properties, p) })
	},
	defLocationGroup: func(d *defDecoder, ref LocationGroupRef, name StringRef, t LocationGroupType, parent SystemTreeNodeRef, creator LocationGroupRef) uintptr {
		return define(d, &d.LocationGroups, "location group", ref, LocationGroup{Name: d.text(name), Type: t, Parent: parent, Creator: creator})
	},
	defLocationGroupProperty: func(d *defDecoder, ref LocationGroupRef, name StringRef, t Type, bits uint64) uintptr {
		p := Property{d.text(name), fromUnion(t, bits)}
		return amend(d, &d.LocationGroups, "location group", ref, func(g *LocationGroup) { g.Properties = append(g.Properties, p) })
	},
	defLocation: func(d *defDecoder, ref LocationRef, name StringRef, t LocationType, events uint64, group LocationGroupRef) uintptr {
		return define(d, &d.Locations, "location", ref, Location{Name: d.text(name), Type: t, Group: group, Events: events})
	},
	defLocationProperty: func(d *defDecoder, ref LocationRef, name StringRef, t Type, bits uint64) uintptr {
		p := Property{d.text(name), fromUnion(t, bits)}
		return amend(d, &d.Locations, "location", ref, func(l *Location) { l.Properties = append(l.Properties, p) })
	},
	defRegion: func(d *defDecoder, ref RegionRef, name, canonical, description StringRef, role RegionRole, paradigm Paradigm, flags RegionFlags, file StringRef, begin, end uint32) uintptr {
		return define(d, &d.Regions, "region", ref, Region{d.text(name), d.text(canonical), d.text(description), role, paradigm, flags, d.text(file), begin, end})
	},
	defGroup: func(d *defDecoder, ref GroupRef, name StringRef, t GroupType, paradigm Paradigm, flags GroupFlags, n uint32, members *uint64) uintptr {
		return define(d, &d.Groups, "group", ref, Group{d.text(name), t, paradigm, flags, copyArray(members, int(n))})
	},
	defMetricMember: func(d *defDecoder, ref MetricMemberRef, name, description StringRef, t MetricType, mode MetricMode, valueType Type, base Base, exponent int64, unit StringRef) uintptr {
		return define(d, &d.MetricMembers, "metric member", ref, MetricMember{d.text(name), d.text(description), t, mode, valueType, base, exponent, d.text(unit)})
	},
	defMetricClass: func(d *defDecoder, ref MetricRef, n uint8, members *MetricMemberRef, occurrence MetricOccurrence, recorder RecorderKind) uintptr {
		return define(d, &d.Metrics, "metric", ref, MetricDef(MetricClass{copyArray(members, int(n)), occurrence, recorder}))
	},
	defMetricInstance: func(d *defDecoder, ref, class MetricRef, recorder LocationRef, scopeType MetricScope, scope uint64) uintptr {
		return define(d, &d.Metrics, "metric", ref, MetricDef(MetricInstance{class, recorder, scopeType, scope}))
	},
	defComm: func(d *defDecoder, ref CommRef, name StringRef, group GroupRef, parent CommRef, flags CommFlags) uintptr {
		return define(d, &d.Comms, "communicator", ref, Comm{d.text(name), group, parent, flags})
	},
	defParameter: func(d *defDecoder, ref ParameterRef, name StringRef, t ParameterType) uintptr {
		return define(d, &d.Parameters, "parameter", ref, Parameter{d.text(name), t})
	},
	defRmaWin: func(d *defDecoder, ref RmaWinRef, name StringRef, comm CommRef, flags RmaWinFlags) uintptr {
		return define(d, &d.RmaWins, "window", ref, RmaWin{d.text(name), comm, flags})
	},
}

var (
	newGlobalDefCallbacks = capi.Declare("OTF2_GlobalDefReaderCallbacks_New")
	setContextCallback    = capi.Declare("OTF2_GlobalDefReaderCallbacks_SetCallingContextCallback")
	getGlobalDefReader    = capi.Declare("OTF2_Reader_GetGlobalDefReader")
	setGlobalDefCallbacks = capi.Declare("OTF2_GlobalDefReader_SetCallbacks")
	readGlobalDefs        = capi.Declare("OTF2_GlobalDefReader_ReadDefinitions")
	countGlobalDefs       = capi.Declare("OTF2_Reader_GetNumberOfGlobalDefinitions")
)

// globalDefCallbacks is made once, because purego never frees a callback.
var globalDefCallbacks = sync.OnceValues(func() (uintptr, error) {
	callbacks := map[*capi.Func]uintptr{
		setContextCallback: purego.NewCallback(func(d *defDecoder) uintptr {
			d.hasContexts = true
			return 0
		}),
	}
	for kind, callback := range defCallbacks {
		callbacks[kind.setCallback] = purego.NewCallback(callback)
	}
	return newCallbackSet(newGlobalDefCallbacks, callbacks)
})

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

// readDefinitions reads the global definitions into r.
func (s *session) readDefinitions(r *Reader) error {
	if err := checkComplete(s.files.definitions()); err != nil {
		return err
	}
	var want, got uint64
	d := &defDecoder{Definitions: &r.Definitions}
	callbacks, err := globalDefCallbacks()
	c := calls{err}
	reader := c.new(getGlobalDefReader, s.handle)
	c.do(countGlobalDefs, s.handle, &want)
	c.do(setGlobalDefCallbacks, reader, callbacks, d)
	c.do(readGlobalDefs, reader, want+1, &got)
	runtime.KeepAlive(d)
	switch {
	case len(d.faults) > 0:
		return d.faults[0]
	case c.err != nil:
		return fmt.Errorf("%s: %w", s.files.definitions(), c.err)
	case got != want:
		return fmt.Errorf("%s does not hold the %d definitions that the anchor file counts", s.files.definitions(), want)
	case r.Clock.Resolution == 0:
		return errors.New("the archive has no clock properties")
	}
	r.SkippedDefinitions, r.hasContexts = got-d.known, d.hasContexts
	return nil
}

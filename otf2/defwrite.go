package otf2

import (
	"cmp"
	"math"
	"math/bits"
	"reflect"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
)

// A defKind is a kind of global definition record.
type defKind struct{ write, setCallback *capi.Func }

func declareDef(name string) defKind {
	return defKind{
		capi.Declare("OTF2_GlobalDefWriter_Write" + name),
		capi.Declare("OTF2_GlobalDefReaderCallbacks_Set" + name + "Callback"),
	}
}

var (
	defClock                 = declareDef("ClockProperties")
	defString                = declareDef("String")
	defParadigm              = declareDef("Paradigm")
	defParadigmProperty      = declareDef("ParadigmProperty")
	defAttribute             = declareDef("Attribute")
	defNode                  = declareDef("SystemTreeNode")
	defNodeDomain            = declareDef("SystemTreeNodeDomain")
	defNodeProperty          = declareDef("SystemTreeNodeProperty")
	defLocationGroup         = declareDef("LocationGroup")
	defLocationGroupProperty = declareDef("LocationGroupProperty")
	defLocation              = declareDef("Location")
	defLocationProperty      = declareDef("LocationProperty")
	defRegion                = declareDef("Region")
	defGroup                 = declareDef("Group")
	defMetricMember          = declareDef("MetricMember")
	defMetricClass           = declareDef("MetricClass")
	defMetricInstance        = declareDef("MetricInstance")
	defComm                  = declareDef("Comm")
	defParameter             = declareDef("Parameter")
	defRmaWin                = declareDef("RmaWin")
)

// A defRecord is a pending call that writes a global definition. All of them
// are listed first, because their sizes decide the size of a chunk.
type defRecord struct {
	kind defKind
	args []any
}

// recordOverhead bounds a record's type, length and fields kept for old readers.
const recordOverhead = 16

// size bounds the bytes of the record, where a number takes a byte more than its significant ones.
func (r defRecord) size() int {
	size := recordOverhead
	for _, arg := range r.args {
		switch v := reflect.ValueOf(arg); {
		case v.Kind() == reflect.String:
			size += v.Len() + 1
		case v.Kind() == reflect.Slice:
			size += 9 * v.Len()
		case v.CanUint():
			size += 1 + (bits.Len64(v.Uint())+7)/8
		default:
			size += 9
		}
	}
	return size
}

type defEncoder struct {
	*Definitions
	records []defRecord
}

// encode lists the records of checked definitions, each after those it refers to.
func (d *Definitions) encode() []defRecord {
	e := defEncoder{Definitions: d}
	for ref, a := range d.Attributes.All() {
		e.add(defAttribute, ref, a.Name, a.Description, a.Type)
	}
	for ref, p := range d.Parameters.All() {
		e.add(defParameter, ref, p.Name, p.Type)
	}
	for _, p := range d.Paradigms {
		e.add(defParadigm, p.Paradigm, p.Name, p.Class)
		for _, property := range p.Properties {
			e.add(defParadigmProperty, p.Paradigm, property.Key, property.Value.Type, property.Value.Bits)
		}
	}
	e.system()
	for ref, r := range d.Regions.All() {
		e.add(defRegion, ref, r.Name, cmp.Or(r.CanonicalName, r.Name), r.Description, r.Role, r.Paradigm, r.Flags, r.File, r.BeginLine, r.EndLine)
	}
	e.groupsAndMetrics()
	for ref, c := range d.Comms.All() {
		e.add(defComm, ref, c.Name, c.Group, c.Parent, c.Flags)
	}
	for ref, w := range d.RmaWins.All() {
		e.add(defRmaWin, ref, w.Name, w.Comm, w.Flags)
	}
	e.properties() // last, as their values may refer to anything

	realtime := uint64(math.MaxUint64)
	if !d.Clock.Realtime.IsZero() {
		realtime = uint64(d.Clock.Realtime.UnixNano())
	}
	head := []defRecord{{defClock, []any{d.Clock.Resolution, d.Clock.Offset, d.Clock.Length, realtime}}}
	for ref, text := range d.Strings.All() {
		head = append(head, defRecord{defString, []any{ref, text}})
	}
	return append(head, e.records...)
}

// add lists a record, with its strings replaced by references.
func (e *defEncoder) add(kind defKind, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = e.Strings.Intern(text)
		}
	}
	e.records = append(e.records, defRecord{kind, args})
}

func (e *defEncoder) system() {
	for ref, n := range e.SystemTree.All() {
		e.add(defNode, ref, n.Name, n.Class, n.Parent)
		for _, domain := range n.Domains {
			e.add(defNodeDomain, ref, domain)
		}
	}
	for ref, g := range e.LocationGroups.All() {
		e.add(defLocationGroup, ref, g.Name, g.Type, g.Parent, g.Creator)
	}
	for ref, l := range e.Locations.All() {
		e.add(defLocation, ref, l.Name, l.Type, l.Events, l.Group)
	}
}

// groupsAndMetrics puts the metrics as late as it can: a group may list
// metrics, and a metric may have a group as its scope.
func (e *defEncoder) groupsAndMetrics() {
	pending := true
	for ref, g := range e.Groups.All() {
		if pending && g.Type == GroupMetric {
			e.metrics()
			pending = false
		}
		e.add(defGroup, ref, g.Name, g.Type, g.Paradigm, g.Flags, len(g.Members), g.Members)
	}
	if pending {
		e.metrics()
	}
}

func (e *defEncoder) metrics() {
	for ref, m := range e.MetricMembers.All() {
		e.add(defMetricMember, ref, m.Name, m.Description, m.Type, m.Mode, m.ValueType, m.Base, m.Exponent, m.Unit)
	}
	for ref, metric := range e.Metrics.All() {
		switch m := metric.(type) {
		case MetricClass:
			e.add(defMetricClass, ref, len(m.Members), m.Members, m.Occurrence, m.Recorder)
		case MetricInstance:
			e.add(defMetricInstance, ref, m.Class, m.Recorder, m.ScopeType, m.Scope)
		}
	}
}

func (e *defEncoder) properties() {
	add := func(kind defKind, owner any, list []Property) {
		for _, p := range list {
			e.add(kind, owner, p.Name, p.Value.Type, p.Value.Bits)
		}
	}
	for ref, n := range e.SystemTree.All() {
		add(defNodeProperty, ref, n.Properties)
	}
	for ref, g := range e.LocationGroups.All() {
		add(defLocationGroupProperty, ref, g.Properties)
	}
	for ref, l := range e.Locations.All() {
		add(defLocationProperty, ref, l.Properties)
	}
}

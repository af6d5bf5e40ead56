package otf2

import (
	"cmp"
	"math"
	"reflect"
)

// encode lists the records to write, each after those it refers to. It adds their texts to Strings.
func (d *Definitions) encode() []defRecord {
	records := d.withStrings()
	if d.origin != nil && reflect.DeepEqual(records, d.origin.decode().withStrings()) {
		return d.origin.records
	}
	return records
}

func (d *Definitions) withStrings() (records []defRecord) {
	others := d.records(d.Strings.Intern)
	if d.Clock.Resolution != 0 {
		realtime := uint64(math.MaxUint64)
		if !d.Clock.Realtime.IsZero() {
			realtime = uint64(d.Clock.Realtime.UnixNano())
		}
		records = append(records, clockPropertiesRecord{d.Clock.Resolution, d.Clock.Offset, d.Clock.Length, realtime})
	}
	for ref, text := range d.Strings.All() {
		records = append(records, stringRecord{ref, text})
	}
	return append(records, others...)
}

type defEncoder struct {
	*Definitions
	text func(string) StringRef
	list []defRecord
}

func (e *defEncoder) add(r defRecord) { e.list = append(e.list, r) }

// records lists all but the clock and the strings, for which it calls text.
func (d *Definitions) records(text func(string) StringRef) []defRecord {
	e := defEncoder{Definitions: d, text: text}
	for ref, a := range d.Attributes.All() {
		e.add(attributeRecord{ref, text(a.Name), text(a.Description), a.Type})
	}
	for ref, p := range d.Parameters.All() {
		e.add(parameterRecord{ref, text(p.Name), p.Type})
	}
	e.paradigms()
	e.system()
	e.code()
	e.groupsAndMetrics()
	e.ranks()
	e.files()
	e.properties() // last, as their values may refer to anything
	return e.list
}

func (e *defEncoder) paradigms() {
	for _, p := range e.Paradigms {
		e.add(paradigmRecord{p.Paradigm, e.text(p.Name), p.Class})
		for _, property := range p.Properties {
			e.add(paradigmPropertyRecord{p.Paradigm, property.Key, property.Value})
		}
	}
	for ref, p := range e.IOParadigms.All() {
		r := ioParadigmRecord{Self: ref, Identification: e.text(p.Identification), Name: e.text(p.Name), Class: p.Class, Flags: p.Flags}
		for _, property := range p.Properties {
			r.Keys, r.Types, r.Values = append(r.Keys, property.Key), append(r.Types, property.Value.Type), append(r.Values, property.Value.Bits)
		}
		e.add(r)
	}
}

func (e *defEncoder) system() {
	for ref, n := range e.SystemTree.All() {
		e.add(systemTreeNodeRecord{ref, e.text(n.Name), e.text(n.Class), n.Parent})
		for _, domain := range n.Domains {
			e.add(systemTreeNodeDomainRecord{ref, domain})
		}
	}
	for ref, g := range e.LocationGroups.All() {
		e.add(locationGroupRecord{ref, e.text(g.Name), g.Type, g.Parent, g.Creator})
	}
	for ref, l := range e.Locations.All() {
		e.add(locationRecord{ref, e.text(l.Name), l.Type, l.Events, l.Group})
	}
}

func (e *defEncoder) code() {
	for ref, r := range e.Regions.All() {
		e.add(regionRecord{
			ref, e.text(r.Name), e.text(cmp.Or(r.CanonicalName, r.Name)), e.text(r.Description),
			r.Role, r.Paradigm, r.Flags, e.text(r.File), r.BeginLine, r.EndLine,
		})
	}
	for ref, s := range e.Callsites.All() {
		e.add(callsiteRecord{ref, e.text(s.File), s.Line, s.Entered, s.Left})
	}
	for ref, p := range e.Callpaths.All() {
		e.add(callpathRecord{ref, p.Parent, p.Region})
	}
	for ref, s := range e.SourceCodeLocations.All() {
		e.add(sourceCodeLocationRecord{ref, e.text(s.File), s.Line})
	}
	for ref, c := range e.CallingContexts.All() {
		e.add(callingContextRecord{ref, c.Region, c.Source, c.Parent})
	}
	for ref, g := range e.InterruptGenerators.All() {
		e.add(interruptGeneratorRecord{ref, e.text(g.Name), g.Mode, g.Base, g.Exponent, g.Period})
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
		e.add(groupRecord{ref, e.text(g.Name), g.Type, g.Paradigm, g.Flags, g.Members})
	}
	if pending {
		e.metrics()
	}
}

func (e *defEncoder) metrics() {
	for ref, m := range e.MetricMembers.All() {
		e.add(metricMemberRecord{ref, e.text(m.Name), e.text(m.Description), m.Type, m.Mode, m.ValueType, m.Base, m.Exponent, e.text(m.Unit)})
	}
	for ref, metric := range e.Metrics.All() {
		switch m := metric.(type) {
		case MetricClass:
			e.add(metricClassRecord{ref, m.Members, m.Occurrence, m.Recorder})
		case MetricInstance:
			e.add(metricInstanceRecord{ref, m.Class, m.Recorder, m.ScopeType, m.Scope})
		}
	}
	for _, r := range e.MetricRecorders {
		e.add(metricClassRecorderRecord(r))
	}
}

func (e *defEncoder) ranks() {
	for ref, c := range e.Comms.All() {
		if c.Inter {
			e.add(interCommRecord{ref, e.text(c.Name), c.Group, c.OtherGroup, c.Parent, c.Flags})
		} else {
			e.add(commRecord{ref, e.text(c.Name), c.Group, c.Parent, c.Flags})
		}
	}
	for ref, w := range e.RmaWins.All() {
		e.add(rmaWinRecord{ref, e.text(w.Name), w.Comm, w.Flags})
	}
	for ref, d := range e.CartDimensions.All() {
		e.add(cartDimensionRecord{ref, e.text(d.Name), d.Size, d.Periodicity})
	}
	for ref, t := range e.CartTopologies.All() {
		e.add(cartTopologyRecord{ref, e.text(t.Name), t.Comm, t.Dimensions})
		for _, c := range t.Coordinates {
			e.add(cartCoordinateRecord{ref, c.Rank, c.Position})
		}
	}
}

func (e *defEncoder) files() {
	for ref, f := range e.IOFiles.All() {
		if f.Directory {
			e.add(ioDirectoryRecord{ref, e.text(f.Name), f.Scope})
		} else {
			e.add(ioRegularFileRecord{ref, e.text(f.Name), f.Scope})
		}
	}
	for ref, h := range e.IOHandles.All() {
		e.add(ioHandleRecord{ref, e.text(h.Name), h.File, h.Paradigm, h.Flags, h.Comm, h.Parent})
		if h.HasState {
			e.add(ioPreCreatedHandleStateRecord{ref, h.Mode, h.Status})
		}
	}
}

func (e *defEncoder) properties() {
	for ref, n := range e.SystemTree.All() {
		for _, p := range n.Properties {
			e.add(systemTreeNodePropertyRecord{ref, e.text(p.Name), p.Value})
		}
	}
	for ref, g := range e.LocationGroups.All() {
		for _, p := range g.Properties {
			e.add(locationGroupPropertyRecord{ref, e.text(p.Name), p.Value})
		}
	}
	for ref, l := range e.Locations.All() {
		for _, p := range l.Properties {
			e.add(locationPropertyRecord{ref, e.text(p.Name), p.Value})
		}
	}
	for ref, c := range e.CallingContexts.All() {
		for _, p := range c.Properties {
			e.add(callingContextPropertyRecord{ref, e.text(p.Name), p.Value})
		}
	}
	for ref, f := range e.IOFiles.All() {
		for _, p := range f.Properties {
			e.add(ioFilePropertyRecord{ref, e.text(p.Name), p.Value})
		}
	}
	for ref, path := range e.Callpaths.All() {
		for _, p := range path.Parameters {
			e.add(callpathParameterRecord{ref, p.Parameter, p.Value})
		}
	}
}

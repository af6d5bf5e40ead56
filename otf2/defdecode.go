package otf2

import (
	"math"
	"slices"
	"time"
)

// A defDecoder puts records into tables. It is the user data of the callbacks for definitions.
type defDecoder struct {
	*Definitions
	faults        // those that leave the tables wrong
	flaws  faults // those that only other readers mind

	record     defRecord // the one being taken
	early      []earlyUse
	firstEarly int // of that record
	local      LocalDefinitions
}

// An earlyUse is a reference to what no earlier record defines.
type earlyUse struct {
	reference
	record defRecord
	spoils bool // the record's text is lost, or the record itself
}

const lateFormat = "%s: %s %d is used but not yet defined"

func newDecoder(into *Definitions, outer outerText) *defDecoder {
	into.origin = &origin{outer: outer}
	return &defDecoder{Definitions: into}
}

func (d *defDecoder) isLocal() bool { return d.origin.outer != nil }

func (d *defDecoder) ref(r reference) {
	same := func(use earlyUse) bool { return use.reference == r }
	if !r.absent() && !d.has(r.kind, r.id) && !slices.ContainsFunc(d.early[d.firstEarly:], same) {
		d.early = append(d.early, earlyUse{r, d.record, false})
	}
}

func (d *defDecoder) value(v Value) {
	if r, ok := v.reference(); ok {
		d.ref(r)
	}
}

// finish ends the global definitions, of which the anchor file says that some are locations.
func (d *defDecoder) finish(locations uint64) {
	if d.Clock.Resolution == 0 {
		d.addf("the archive has no clock properties")
	}
	if locations != uint64(d.Locations.Len()) {
		d.flaws.addf("the anchor file counts %d locations, and %d are defined", locations, d.Locations.Len())
	}
	for _, use := range d.early {
		switch defined := d.has(use.kind, use.id); {
		case use.spoils && defined:
			d.addf(lateFormat, describe(use.record), use.kind, use.id)
		case use.spoils:
			d.addf("%s: %w", describe(use.record), d.checkRef(use.kind, use.id))
		case defined && use.kind != use.record.kind().subject: // Check has a rule for parents
			d.flaws.addf(lateFormat, describe(use.record), use.kind, use.id)
		}
	}
}

// lose notes that the current record cannot be decoded without one of its early uses.
func (d *defDecoder) lose(kind refKind, id uint64) {
	if i := slices.IndexFunc(d.early[d.firstEarly:], func(use earlyUse) bool { return use.kind == kind && use.id == id }); i >= 0 {
		d.early[d.firstEarly+i].spoils = true
	}
}

func (d *defDecoder) text(ref StringRef) string {
	text, ok := d.Strings.Get(ref)
	if !ok && d.isLocal() {
		text, ok = d.origin.outer(ref)
	}
	if !ok && ref != NoString {
		d.lose(refString, uint64(ref))
	}
	return text
}

func define[R ~uint8 | ~uint32 | ~uint64, D any](d *defDecoder, t *Table[R, D], ref R, def D) {
	if _, defined := t.Index(ref); defined {
		d.addf("%s is defined twice", describe(d.record))
	} else if ref == ^R(0) {
		d.addf("%s has the reference that names nothing", describe(d.record))
	} else {
		t.insert(ref, def)
	}
}

// amend applies a record that adds to an earlier definition. A local one may add to a global definition.
func amend[R ~uint32 | ~uint64, D any](d *defDecoder, t *Table[R, D], ref R, change func(*D)) {
	if _, defined := t.Index(ref); !defined && d.isLocal() {
		t.insert(ref, *new(D))
	}
	if !t.Update(ref, change) {
		d.lose(d.record.kind().subject, uint64(ref))
	}
}

// take ends each callback.
func (d *defDecoder) take(record defRecord) (interrupt uintptr) {
	d.record, d.origin.records = record, append(d.origin.records, record)
	d.firstEarly = len(d.early)
	record.visit(d)
	d.decodeSystem(record)
	d.decodeCode(record)
	d.decodeMeasures(record)
	d.decodeRanks(record)
	d.decodeIO(record)
	return 0
}

func (d *defDecoder) addProperty(list *[]Property, name StringRef, v Value) {
	*list = append(*list, Property{d.text(name), v})
}

func (d *defDecoder) decodeSystem(record defRecord) {
	switch r := record.(type) {
	case stringRecord:
		define(d, &d.Strings, r.Self, r.Text)
	case clockPropertiesRecord:
		if d.Clock.Resolution != 0 {
			d.flaws.addf("ClockProperties is defined twice")
		}
		d.Clock = Clock{Resolution: r.Resolution, Offset: r.Offset, Length: r.Length}
		if r.Realtime != math.MaxUint64 {
			d.Clock.Realtime = time.Unix(0, int64(r.Realtime))
		}
	case paradigmRecord:
		d.Paradigms = append(d.Paradigms, ParadigmDef{Paradigm: r.Paradigm, Name: d.text(r.Name), Class: r.Class})
	case paradigmPropertyRecord:
		if i := slices.IndexFunc(d.Paradigms, func(p ParadigmDef) bool { return p.Paradigm == r.Paradigm }); i >= 0 {
			d.Paradigms[i].Properties = append(d.Paradigms[i].Properties, ParadigmProperty{r.Key, r.Value})
		} else {
			d.addf(lateFormat, describe(r), "paradigm", r.Paradigm)
		}
	case systemTreeNodeRecord:
		define(d, &d.SystemTree, r.Self, SystemTreeNode{Name: d.text(r.Name), Class: d.text(r.Class), Parent: r.Parent})
	case systemTreeNodeDomainRecord:
		amend(d, &d.SystemTree, r.Node, func(n *SystemTreeNode) { n.Domains = append(n.Domains, r.Domain) })
	case systemTreeNodePropertyRecord:
		amend(d, &d.SystemTree, r.Node, func(n *SystemTreeNode) { d.addProperty(&n.Properties, r.Name, r.Value) })
	case locationGroupRecord:
		define(d, &d.LocationGroups, r.Self, LocationGroup{Name: d.text(r.Name), Type: r.Type, Parent: r.Parent, Creator: r.Creator})
	case locationGroupPropertyRecord:
		amend(d, &d.LocationGroups, r.Group, func(g *LocationGroup) { d.addProperty(&g.Properties, r.Name, r.Value) })
	case locationRecord:
		define(d, &d.Locations, r.Self, Location{Name: d.text(r.Name), Type: r.Type, Group: r.Group, Events: r.Events})
	case locationPropertyRecord:
		amend(d, &d.Locations, r.Location, func(l *Location) { d.addProperty(&l.Properties, r.Name, r.Value) })
	}
}

func (d *defDecoder) decodeCode(record defRecord) {
	switch r := record.(type) {
	case regionRecord:
		define(d, &d.Regions, r.Self, Region{
			d.text(r.Name), d.text(r.CanonicalName), d.text(r.Description), r.Role, r.Paradigm, r.Flags, d.text(r.File), r.BeginLine, r.EndLine,
		})
	case callsiteRecord:
		define(d, &d.Callsites, r.Self, Callsite{d.text(r.File), r.Line, r.Entered, r.Left})
	case callpathRecord:
		define(d, &d.Callpaths, r.Self, Callpath{Parent: r.Parent, Region: r.Region})
	case callpathParameterRecord:
		amend(d, &d.Callpaths, r.Callpath, func(p *Callpath) { p.Parameters = append(p.Parameters, CallpathParameter{r.Parameter, r.Value}) })
	case sourceCodeLocationRecord:
		define(d, &d.SourceCodeLocations, r.Self, SourceCodeLocation{d.text(r.File), r.Line})
	case callingContextRecord:
		define(d, &d.CallingContexts, r.Self, CallingContext{Region: r.Region, Source: r.Source, Parent: r.Parent})
	case callingContextPropertyRecord:
		amend(d, &d.CallingContexts, r.Context, func(c *CallingContext) { d.addProperty(&c.Properties, r.Name, r.Value) })
	}
}

func (d *defDecoder) decodeMeasures(record defRecord) {
	switch r := record.(type) {
	case attributeRecord:
		define(d, &d.Attributes, r.Self, Attribute{d.text(r.Name), d.text(r.Description), r.Type})
	case parameterRecord:
		define(d, &d.Parameters, r.Self, Parameter{d.text(r.Name), r.Type})
	case metricMemberRecord:
		define(d, &d.MetricMembers, r.Self, MetricMember{d.text(r.Name), d.text(r.Description), r.Type, r.Mode, r.ValueType, r.Base, r.Exponent, d.text(r.Unit)})
	case metricClassRecord:
		define(d, &d.Metrics, r.Self, MetricDef(MetricClass{r.Members, r.Occurrence, r.Recorder}))
	case metricInstanceRecord:
		define(d, &d.Metrics, r.Self, MetricDef(MetricInstance{r.Class, r.Recorder, r.ScopeType, r.Scope}))
	case metricClassRecorderRecord:
		d.MetricRecorders = append(d.MetricRecorders, MetricRecorder(r))
	case interruptGeneratorRecord:
		define(d, &d.InterruptGenerators, r.Self, InterruptGenerator{d.text(r.Name), r.Mode, r.Base, r.Exponent, r.Period})
	}
}

func (d *defDecoder) decodeRanks(record defRecord) {
	switch r := record.(type) {
	case groupRecord:
		define(d, &d.Groups, r.Self, Group{d.text(r.Name), r.Type, r.Paradigm, r.Flags, r.Members})
	case commRecord:
		define(d, &d.Comms, r.Self, Comm{Name: d.text(r.Name), Group: r.Group, Parent: r.Parent, Flags: r.Flags})
	case interCommRecord:
		define(d, &d.Comms, r.Self, Comm{d.text(r.Name), r.Group, r.Parent, r.Flags, true, r.OtherGroup})
	case rmaWinRecord:
		define(d, &d.RmaWins, r.Self, RmaWin{d.text(r.Name), r.Comm, r.Flags})
	case cartDimensionRecord:
		define(d, &d.CartDimensions, r.Self, CartDimension{d.text(r.Name), r.Size, r.Periodicity})
	case cartTopologyRecord:
		define(d, &d.CartTopologies, r.Self, CartTopology{Name: d.text(r.Name), Comm: r.Comm, Dimensions: r.Dimensions})
	case cartCoordinateRecord:
		amend(d, &d.CartTopologies, r.Topology, func(t *CartTopology) { t.Coordinates = append(t.Coordinates, CartCoordinate{r.Rank, r.Position}) })
	}
}

func (d *defDecoder) decodeIO(record defRecord) {
	switch r := record.(type) {
	case ioParadigmRecord:
		p := IOParadigm{Identification: d.text(r.Identification), Name: d.text(r.Name), Class: r.Class, Flags: r.Flags}
		for i, key := range r.Keys {
			v := fromUnion(r.Types[i], r.Values[i])
			p.Properties, r.Values[i] = append(p.Properties, IOParadigmProperty{key, v}), v.Bits
		}
		define(d, &d.IOParadigms, r.Self, p)
	case ioRegularFileRecord:
		define(d, &d.IOFiles, r.Self, IOFile{Name: d.text(r.Name), Scope: r.Scope})
	case ioDirectoryRecord:
		define(d, &d.IOFiles, r.Self, IOFile{Name: d.text(r.Name), Scope: r.Scope, Directory: true})
	case ioFilePropertyRecord:
		amend(d, &d.IOFiles, r.File, func(f *IOFile) { d.addProperty(&f.Properties, r.Name, r.Value) })
	case ioHandleRecord:
		define(d, &d.IOHandles, r.Self, IOHandle{Name: d.text(r.Name), File: r.File, Paradigm: r.Paradigm, Flags: r.Flags, Comm: r.Comm, Parent: r.Parent})
	case ioPreCreatedHandleStateRecord:
		amend(d, &d.IOHandles, r.Handle, func(h *IOHandle) { h.HasState, h.Mode, h.Status = true, r.Mode, r.Status })
	}
}

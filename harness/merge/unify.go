package merge

import (
	"cmp"
	"errors"
	"slices"

	"github.com/sparsetrace/sparsetrace/otf2"
)

// ids takes one kind of an input's references to those of the merged archive.
type ids map[uint64]uint64

// to translates ref. The input has been checked, so only a reference to nothing is missing; it stays.
func to[R ~uint8 | ~uint32 | ~uint64](m ids, ref R) R {
	if id, ok := m[uint64(ref)]; ok {
		return R(id)
	}
	return ref
}

// A translation holds the ids of every kind that events can refer to.
type translation [otf2.MappingLocationGroup + 1]ids

func (t *translation) value(v otf2.Value) otf2.Value {
	if kind, ok := v.Type.Mapping(); ok {
		v.Bits = to(t[kind], v.Bits)
	}
	return v
}

func (t *translation) properties(list []otf2.Property) []otf2.Property {
	var out []otf2.Property
	for _, p := range list {
		out = append(out, otf2.Property{Name: p.Name, Value: t.value(p.Value)})
	}
	return out
}

// unify stores in *m where place puts each definition of a table. Place may use *m for earlier ones.
func unify[R ~uint8 | ~uint32 | ~uint64, D any](m *ids, table *otf2.Table[R, D], place func(D) R) {
	*m = make(ids, table.Len())
	for ref, def := range table.All() {
		(*m)[uint64(ref)] = uint64(place(def))
	}
}

type nodeKey struct {
	name, class string
	parent      otf2.SystemTreeNodeRef
}

type groupKey struct {
	name     string
	kind     otf2.GroupType
	paradigm otf2.Paradigm
}

// A joinedGroup collects the members that the inputs give one group.
type joinedGroup struct {
	ref     otf2.GroupRef
	members []uint64
	has     map[uint64]bool
}

// A unifier adds the definitions of inputs to those of the merged archive.
type unifier struct {
	out    *otf2.Definitions
	nodes  map[nodeKey][]otf2.SystemTreeNodeRef
	groups map[groupKey]*joinedGroup
}

// newUnifier numbers the regions by name, so that their ids do not depend on
// the order in which workers met them.
func newUnifier(out *otf2.Definitions, sources []*source) *unifier {
	var all otf2.Table[otf2.RegionRef, otf2.Region]
	for _, s := range sources {
		for _, region := range s.Regions.All() {
			all.Intern(region)
		}
	}
	var regions []otf2.Region
	for _, region := range all.All() {
		regions = append(regions, region)
	}
	slices.SortStableFunc(regions, func(a, b otf2.Region) int { return cmp.Compare(a.Name, b.Name) })
	for _, region := range regions {
		out.Regions.Add(region)
	}
	return &unifier{out, map[nodeKey][]otf2.SystemTreeNodeRef{}, map[groupKey]*joinedGroup{}}
}

// add unifies the definitions of s, and fills in s.ids.
func (u *unifier) add(s *source) error {
	t := &s.ids
	unify(&t[otf2.MappingString], &s.Strings, u.out.Strings.Intern)
	unify(&t[otf2.MappingAttribute], &s.Attributes, u.out.Attributes.Intern)
	unify(&t[otf2.MappingParameter], &s.Parameters, u.out.Parameters.Intern)
	unify(&t[otf2.MappingRegion], &s.Regions, u.out.Regions.Intern)
	u.addSystem(s)
	if err := u.addGroups(s); err != nil {
		return err
	}
	u.addMetrics(s)
	u.addComms(s)
	if err := u.addFiles(s); err != nil {
		return err
	}
	u.addCallTrees(s)
	// These come last, because they may refer to definitions of any kind.
	u.addMembers(s)
	u.addProperties(s)
	u.addCallpaths(s)
	u.addParadigms(s)
	return nil
}

func (u *unifier) addSystem(s *source) {
	t := &s.ids
	taken := map[otf2.SystemTreeNodeRef]bool{} // nodes that s itself tells apart stay apart
	unify(&s.nodes, &s.SystemTree, func(n otf2.SystemTreeNode) otf2.SystemTreeNodeRef {
		key := nodeKey{n.Name, n.Class, to(s.nodes, n.Parent)}
		properties := t.properties(n.Properties)
		for _, ref := range u.nodes[key] {
			if !taken[ref] && agree(u.out.SystemTree.At(ref).Properties, properties) {
				taken[ref] = true
				return ref
			}
		}
		ref := u.out.SystemTree.Add(otf2.SystemTreeNode{Name: key.name, Class: key.class, Parent: key.parent})
		u.nodes[key], taken[ref] = append(u.nodes[key], ref), true
		return ref
	})
	unify(&t[otf2.MappingLocationGroup], &s.LocationGroups, func(g otf2.LocationGroup) otf2.LocationGroupRef {
		g.Parent, g.Creator = to(s.nodes, g.Parent), to(t[otf2.MappingLocationGroup], g.Creator)
		return u.out.LocationGroups.Add(g)
	})
	unify(&t[otf2.MappingLocation], &s.Locations, func(l otf2.Location) otf2.LocationRef {
		l.Group = to(t[otf2.MappingLocationGroup], l.Group)
		if l.Type == otf2.LocationAcceleratorStream && u.out.LocationGroups.At(l.Group).Type == otf2.LocationGroupProcess {
			l.Group = u.acceleratorOf(l.Group)
		}
		return u.out.Locations.Add(l)
	})
}

// acceleratorOf returns a group for the streams of a process. Before OTF2 3 they
// sat in its own group, which the version of the merged archive forbids.
func (u *unifier) acceleratorOf(process otf2.LocationGroupRef) otf2.LocationGroupRef {
	p := u.out.LocationGroups.At(process)
	return u.out.LocationGroups.Intern(otf2.LocationGroup{Name: p.Name + " streams", Type: otf2.LocationGroupAccelerator, Parent: p.Parent, Creator: process})
}

// agree reports whether two nodes can be the same hardware. Under Slurm, each
// task's card is number 0 of its host, and only a property tells them apart.
func agree(a, b []otf2.Property) bool {
	return !slices.ContainsFunc(b, func(p otf2.Property) bool {
		named := slices.ContainsFunc(a, func(q otf2.Property) bool { return q.Name == p.Name })
		return named && !slices.Contains(a, p)
	})
}

// union appends the elements of more that list lacks.
func union[T comparable](list, more []T) []T {
	for _, v := range more {
		if !slices.Contains(list, v) {
			list = append(list, v)
		}
	}
	return list
}

func (u *unifier) addProperties(s *source) {
	t := &s.ids
	for ref, n := range s.SystemTree.All() {
		u.out.SystemTree.Update(to(s.nodes, ref), func(out *otf2.SystemTreeNode) {
			out.Domains, out.Properties = union(out.Domains, n.Domains), union(out.Properties, t.properties(n.Properties))
		})
	}
	for ref, g := range s.LocationGroups.All() {
		u.out.LocationGroups.Update(to(t[otf2.MappingLocationGroup], ref), func(out *otf2.LocationGroup) { out.Properties = t.properties(g.Properties) })
	}
	for ref, l := range s.Locations.All() {
		u.out.Locations.Update(to(t[otf2.MappingLocation], ref), func(out *otf2.Location) { out.Properties = t.properties(l.Properties) })
	}
	for ref, c := range s.CallingContexts.All() {
		if len(c.Properties) > 0 {
			u.out.CallingContexts.Update(to(t[otf2.MappingCallingContext], ref), func(out *otf2.CallingContext) { out.Properties = t.properties(c.Properties) })
		}
	}
	for ref, f := range s.IOFiles.All() {
		if len(f.Properties) > 0 {
			u.out.IOFiles.Update(to(t[otf2.MappingIOFile], ref), func(out *otf2.IOFile) { out.Properties = t.properties(f.Properties) })
		}
	}
}

// addParadigms keeps the first definition of each paradigm.
func (u *unifier) addParadigms(s *source) {
	for _, p := range s.Paradigms {
		if slices.ContainsFunc(u.out.Paradigms, func(q otf2.ParadigmDef) bool { return q.Paradigm == p.Paradigm }) {
			continue
		}
		for i := range p.Properties {
			p.Properties[i].Value = s.ids.value(p.Properties[i].Value)
		}
		u.out.Paradigms = append(u.out.Paradigms, p)
	}
}

// joined returns the one group of the merged archive that g is a part of.
func (u *unifier) joined(g otf2.Group) *joinedGroup {
	key := groupKey{g.Name, g.Type, g.Paradigm}
	if g.Type == otf2.GroupCommLocations || g.Type == otf2.GroupCommSelf {
		key.name = "" // a paradigm may have only one
	}
	if u.groups[key] == nil {
		u.groups[key] = &joinedGroup{ref: u.out.Groups.Add(g), has: map[uint64]bool{}}
	}
	return u.groups[key]
}

func (u *unifier) addGroups(s *source) (err error) {
	firstRank := map[otf2.Paradigm]uint64{}
	unify(&s.ids[otf2.MappingGroup], &s.Groups, func(g otf2.Group) otf2.GroupRef {
		if _, listsRefs := g.Type.Mapping(); listsRefs || g.Type == otf2.GroupCommSelf {
			joined := u.joined(g)
			if g.Type == otf2.GroupCommLocations {
				firstRank[g.Paradigm] = uint64(len(joined.members))
			}
			return joined.ref
		}
		if shift := firstRank[g.Paradigm]; g.Type == otf2.GroupCommGroup && shift > 0 {
			if g.Flags&otf2.GroupFlagGlobalMembers != 0 {
				err = errors.New("its events hold global ranks, which cannot be renumbered")
			}
			for i := range g.Members {
				g.Members[i] += shift
			}
		}
		return u.out.Groups.Add(g)
	})
	return err
}

func (u *unifier) addMembers(s *source) {
	for _, g := range s.Groups.All() {
		kind, listsRefs := g.Type.Mapping()
		if !listsRefs {
			continue
		}
		joined := u.joined(g)
		for _, member := range g.Members {
			// Ranks are positions, so none may be dropped.
			if id := to(s.ids[kind], member); !joined.has[id] || g.Type == otf2.GroupCommLocations {
				joined.members, joined.has[id] = append(joined.members, id), true
			}
		}
	}
}

// finish gives the joined groups their members.
func (u *unifier) finish() {
	for _, joined := range u.groups {
		u.out.Groups.Update(joined.ref, func(g *otf2.Group) { g.Members = joined.members })
	}
}

func (u *unifier) addMetrics(s *source) {
	t := &s.ids
	var members ids
	unify(&members, &s.MetricMembers, u.out.MetricMembers.Intern)
	scopes := [...]ids{
		otf2.ScopeLocation:       t[otf2.MappingLocation],
		otf2.ScopeLocationGroup:  t[otf2.MappingLocationGroup],
		otf2.ScopeSystemTreeNode: s.nodes,
		otf2.ScopeGroup:          t[otf2.MappingGroup],
	}
	unify(&t[otf2.MappingMetric], &s.Metrics, func(metric otf2.MetricDef) otf2.MetricRef {
		switch m := metric.(type) {
		case otf2.MetricClass:
			for i, member := range m.Members {
				m.Members[i] = to(members, member)
			}
		case otf2.MetricInstance:
			m.Class, m.Recorder = to(t[otf2.MappingMetric], m.Class), to(t[otf2.MappingLocation], m.Recorder)
			m.Scope = to(scopes[m.ScopeType], m.Scope)
			metric = m
		}
		return u.out.Metrics.Intern(metric)
	})
	for _, r := range s.MetricRecorders {
		r = otf2.MetricRecorder{Metric: to(t[otf2.MappingMetric], r.Metric), Recorder: to(t[otf2.MappingLocation], r.Recorder)}
		u.out.MetricRecorders = append(u.out.MetricRecorders, r)
	}
}

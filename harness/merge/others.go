package merge

import (
	"fmt"

	"github.com/sparsetrace/sparsetrace/otf2"
)

// addComms adds what refers to ranks. Those are positions in a communicator's own group, and so stay.
func (u *unifier) addComms(s *source) {
	t := &s.ids
	unify(&t[otf2.MappingComm], &s.Comms, func(c otf2.Comm) otf2.CommRef {
		c.Group, c.Parent = to(t[otf2.MappingGroup], c.Group), to(t[otf2.MappingComm], c.Parent)
		if c.Inter {
			c.OtherGroup = to(t[otf2.MappingGroup], c.OtherGroup)
		}
		return u.out.Comms.Add(c)
	})
	unify(&t[otf2.MappingRmaWin], &s.RmaWins, func(w otf2.RmaWin) otf2.RmaWinRef {
		w.Comm = to(t[otf2.MappingComm], w.Comm)
		return u.out.RmaWins.Add(w)
	})
	var dimensions ids
	unify(&dimensions, &s.CartDimensions, u.out.CartDimensions.Intern)
	for _, topology := range s.CartTopologies.All() {
		topology.Comm = to(t[otf2.MappingComm], topology.Comm)
		for i, dimension := range topology.Dimensions {
			topology.Dimensions[i] = to(dimensions, dimension)
		}
		u.out.CartTopologies.Add(topology)
	}
}

// place interns def, unless it has properties: those are translated last, so it cannot be compared yet.
func place[R ~uint32, D any](table *otf2.Table[R, D], def D, properties []otf2.Property) R {
	if len(properties) > 0 {
		return table.Add(def)
	}
	return table.Intern(def)
}

func (u *unifier) addFiles(s *source) error {
	t := &s.ids
	known := map[string]otf2.IOParadigmRef{}
	for ref, p := range u.out.IOParadigms.All() {
		known[p.Identification] = ref
	}
	paradigms := ids{}
	for old, p := range s.IOParadigms.All() {
		ref, ok := known[p.Identification]
		if !ok {
			for i := range p.Properties {
				p.Properties[i].Value = t.value(p.Properties[i].Value)
			}
			ref = u.out.IOParadigms.Add(p)
		}
		// An event that deletes a file names a paradigm, and OTF2 has no mapping table for those.
		if paradigms[uint64(old)] = uint64(ref); ref != old && s.IOFiles.Len() > 0 {
			return fmt.Errorf("its I/O paradigm %q is number %d, and cannot be renumbered to %d to suit an earlier input", p.Identification, old, ref)
		}
	}
	unify(&t[otf2.MappingIOFile], &s.IOFiles, func(f otf2.IOFile) otf2.IOFileRef {
		f.Scope = to(s.nodes, f.Scope)
		return place(&u.out.IOFiles, f, f.Properties)
	})
	unify(&t[otf2.MappingIOHandle], &s.IOHandles, func(h otf2.IOHandle) otf2.IOHandleRef {
		h.File, h.Paradigm = to(t[otf2.MappingIOFile], h.File), to(paradigms, h.Paradigm)
		h.Comm, h.Parent = to(t[otf2.MappingComm], h.Comm), to(t[otf2.MappingIOHandle], h.Parent)
		return u.out.IOHandles.Add(h)
	})
	return nil
}

func (u *unifier) addCallTrees(s *source) {
	t := &s.ids
	regions := t[otf2.MappingRegion]
	unify(&t[otf2.MappingInterruptGenerator], &s.InterruptGenerators, u.out.InterruptGenerators.Intern)
	unify(&t[otf2.MappingSourceCodeLocation], &s.SourceCodeLocations, u.out.SourceCodeLocations.Intern)
	unify(&t[otf2.MappingCallingContext], &s.CallingContexts, func(c otf2.CallingContext) otf2.CallingContextRef {
		c.Region, c.Source = to(regions, c.Region), to(t[otf2.MappingSourceCodeLocation], c.Source)
		c.Parent = to(t[otf2.MappingCallingContext], c.Parent)
		return place(&u.out.CallingContexts, c, c.Properties)
	})
	for _, site := range s.Callsites.All() {
		site.Entered, site.Left = to(regions, site.Entered), to(regions, site.Left)
		u.out.Callsites.Intern(site)
	}
}

func (u *unifier) addCallpaths(s *source) {
	t := &s.ids
	var paths ids
	unify(&paths, &s.Callpaths, func(path otf2.Callpath) otf2.CallpathRef {
		path.Parent, path.Region = to(paths, path.Parent), to(t[otf2.MappingRegion], path.Region)
		for i, p := range path.Parameters {
			path.Parameters[i] = otf2.CallpathParameter{Parameter: to(t[otf2.MappingParameter], p.Parameter), Value: t.value(p.Value)}
		}
		return u.out.Callpaths.Intern(path)
	})
}

func (s *source) addMarkers(out *otf2.Markers) {
	var defs ids
	unify(&defs, &s.markers.Defs, out.Defs.Intern)
	scopes := map[otf2.MarkerScope]ids{
		otf2.MarkerScopeLocation:       s.ids[otf2.MappingLocation],
		otf2.MarkerScopeLocationGroup:  s.ids[otf2.MappingLocationGroup],
		otf2.MarkerScopeSystemTreeNode: s.nodes,
		otf2.MarkerScopeGroup:          s.ids[otf2.MappingGroup],
		otf2.MarkerScopeComm:           s.ids[otf2.MappingComm],
	}
	for _, m := range s.markers.List {
		m.Def, m.Scope = to(defs, m.Def), to(scopes[m.ScopeType], m.Scope)
		out.List = append(out.List, m)
	}
}

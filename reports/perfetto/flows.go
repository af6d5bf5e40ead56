package perfetto

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/reports/timeline"
)

// A linker gives a call on the host and its launches one flow id, within one process.
//
// In profile's traces a callsite id names one operation. In Score-P's it names a
// place in the code, and only their order ties calls to kernels.
type linker struct {
	pid   uint64
	own   bool
	sites map[uint64]*site // of another tool's trace, by callsite id
}

// A site is what threads and streams have done with one callsite id.
type site struct{ calls, launches use }

type use struct {
	location      timeline.Location
	scattered     bool // over several locations
	total, linked uint64
}

func (s *site) use(location timeline.Location) *use {
	if location.Stream {
		return &s.launches
	}
	return &s.calls
}

// ordered reports whether the nth call is sure to have made the nth launch.
func (s *site) ordered() bool {
	return !s.calls.scattered && !s.launches.scattered && s.calls.total == s.launches.total
}

func newLinker(trace *timeline.Trace, p *timeline.Process, pid uint64) (*linker, error) {
	l := &linker{pid: pid, sites: map[uint64]*site{}}
	if !slices.ContainsFunc(p.Locations, func(l timeline.Location) bool { return l.Stream }) {
		return l, nil
	}
	if l.own = trace.Own; l.own {
		return l, nil
	}
	for _, location := range p.Locations {
		err := trace.Walk(location, timeline.Visitor{Begin: func(s *timeline.Span) {
			id, ok := s.Arg(layout.ParamOperation)
			if !ok {
				return
			}
			if l.sites[id.Bits] == nil {
				l.sites[id.Bits] = new(site)
			}
			u := l.sites[id.Bits].use(location)
			u.scattered = u.scattered || u.total > 0 && u.location != location
			u.location, u.total = location, u.total+1
		}})
		if err != nil {
			return nil, err
		}
	}
	return l, nil
}

// flow returns the flow through s, if any. It must see a location's spans once, as they begin.
func (l *linker) flow(location timeline.Location, s *timeline.Span) (uint64, bool) {
	id, ok := s.Arg(layout.ParamOperation)
	if !ok {
		return 0, false
	}
	var nth uint64
	if !l.own {
		site := l.sites[id.Bits]
		if site == nil || !site.ordered() {
			return 0, false
		}
		u := site.use(location)
		u.linked++
		nth = u.linked
	}
	// Flow ids are global, and merged runs repeat callsite ids.
	var key [24]byte
	for i, part := range []uint64{l.pid, id.Bits, nth} {
		binary.LittleEndian.PutUint64(key[8*i:], part)
	}
	return xxh3.Hash(key[:]), true
}

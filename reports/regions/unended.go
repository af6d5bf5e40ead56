package regions

import (
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/otf2"
)

// markUnended gives up the times that depend on a span which the tracer ended in the
// program's place. Only a trace that has such spans is read again for it.
func markUnended(r *otf2.Reader, n *names, totals []total) error {
	marks := map[otf2.ParameterRef]bool{}
	for ref, p := range r.Parameters.All() {
		if p.Name == layout.ParamUnended {
			marks[ref] = true
		}
	}
	if len(marks) == 0 {
		return nil
	}
	for location := range r.Locations.All() {
		var open []*total
		for event, err := range r.Events(location) {
			if err != nil {
				return err
			}
			switch e := event.Record.(type) {
			case otf2.Enter:
				position, _ := n.regions.Index(e.Region) // the first reading found it
				open = append(open, &totals[n.of[position]])
			case otf2.Leave:
				open = open[:max(len(open)-1, 0)]
			case otf2.ParameterUnsignedInt:
				if top := len(open) - 1; marks[e.Parameter] && top >= 0 {
					open[max(top-1, 0)].unknown.exclusive = true
					open[top].unknown = unknown{true, true}
				}
			}
		}
	}
	return nil
}

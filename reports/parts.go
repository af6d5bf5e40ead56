package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/reports/regions"
)

// Parts returns the text and tables of the report of r, for a format that lays them out itself.
func (r *Results) Parts() []Part { return parts(r.sections()) }

// RegionParts is like [Results.Parts] for the report of a trace's regions.
func RegionParts(rows []regions.Row) []Part { return parts(regionProfile{Regions: rows}.sections()) }

func parts(sections []section) (all []Part) {
	for _, s := range sections {
		part := Part{Title: s.title, Lines: s.lines}
		if t := s.table; t != nil {
			part.Header, part.Names, part.Rows, part.Cases, part.Remarks = t.header, t.names, t.rows, t.cases, t.remarks
		}
		all = append(all, part)
	}
	return all
}

// maxOrigins is the number of values, such as hosts, that a line of an Origin spells out.
const maxOrigins = 8

// Origin says how and where the runs of r were made, a line for each thing that is known.
func (r *Results) Origin() (lines []string) {
	ids := slices.Sorted(maps.Keys(r.Runs))
	add := func(name string, value func(Run) string) {
		var values []string
		seen := map[string]bool{"": true}
		for _, id := range ids {
			if v := value(r.Runs[id]); !seen[v] {
				seen[v], values = true, append(values, v)
			}
		}
		if more := len(values) - maxOrigins; more > 0 {
			values = append(values[:maxOrigins], fmt.Sprint(more, " more"))
		}
		if len(values) > 0 {
			lines = append(lines, name+": "+english.WordSeries(values, "and"))
		}
	}
	add("Command", func(r Run) string { return r.Command })
	add("Program", func(r Run) string { return r.Program })
	add("Commit", func(r Run) string { return r.Commit })
	add("Suite hash", func(r Run) string { return r.SuiteHash })
	add("Host", func(r Run) string { return r.Host })
	add("GPU", func(r Run) string { return r.GPU })
	add("Driver", func(r Run) string {
		if r.CUDA == 0 {
			return r.Driver
		}
		return fmt.Sprintf("%s (CUDA %d.%d)", cmp.Or(r.Driver, "unknown"), r.CUDA/1000, r.CUDA%1000/10)
	})
	add("Toolkit", func(r Run) string { return r.Toolkit })
	add("Slurm job", func(r Run) string { return r.SlurmJob })
	return lines
}

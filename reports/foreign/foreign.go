// Package foreign reports on an OTF2 trace that any tool wrote: its region
// profile, its metrics, and its dense and sparse mapping tables.
package foreign

import (
	"fmt"
	"io"

	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/reports"
	"github.com/sparsetrace/sparsetrace/reports/regions"
)

// A Report is that of one trace. As JSON it is itself.
type Report struct {
	Format  string `json:"format"`
	Version int    `json:"version"`

	Creator     string `json:"creator"`
	Description string `json:"description"`
	OTF2        string `json:"otf2"` // the version that wrote it
	Locations   int    `json:"locations"`
	Events      uint64 `json:"events"`
	DurationNS  *int64 `json:"duration_ns"`

	Regions  []regions.Row  `json:"regions"`
	Metrics  []Metric       `json:"metrics"`
	Mappings []MappingTable `json:"mapping_tables"`

	Faults []string `json:"faults"` // spans that do not nest or end
}

// A MappingTable translates one kind of a location's ids.
type MappingTable struct {
	Location otf2.LocationRef `json:"location"`
	Kind     string           `json:"kind"`
	Mode     string           `json:"mode"`
	Entries  int              `json:"entries"`
	Changed  int              `json:"changed"` // the entries that give an id another number
}

// Read computes the report of the trace with the given anchor file.
func Read(anchor string) (*Report, error) {
	r, err := otf2.Open(anchor)
	if err != nil {
		return nil, err
	}
	report := &Report{
		Format: "sparsetrace-trace", Version: 1,
		Creator: r.Creator, Description: r.Description,
		OTF2: fmt.Sprintf("%d.%d.%d", r.Version[0], r.Version[1], r.Version[2]), Locations: r.Locations.Len(),
		Regions: []regions.Row{}, Metrics: []Metric{}, Mappings: []MappingTable{}, Faults: []string{},
	}
	if length, ok := r.Clock.Duration(r.Clock.Length); ok {
		report.DurationNS = new(length.Nanoseconds())
	}
	for _, add := range []func(*otf2.Reader) error{report.addRegions, report.addMetrics, report.addLocations} {
		if err := add(r); err != nil {
			return nil, fmt.Errorf("report on %s: %w", anchor, err)
		}
	}
	return report, nil
}

// Write writes the report as a table, Markdown, CSV or JSON.
func (r *Report) Write(w io.Writer, format string) error {
	switch format {
	case reports.JSON:
		return reports.WriteJSON(w, r)
	case reports.Table, reports.Markdown, reports.CSV:
		return (&reports.Sheet{Parts: r.Parts(), Records: r.records()}).Write(w, format)
	}
	return fmt.Errorf("another tool's trace has no %s form", format)
}

func (r *Report) addRegions(trace *otf2.Reader) error {
	profile, err := regions.Survey(trace)
	if err != nil {
		return err
	}
	r.Faults, r.Regions = append(r.Faults, profile.Faults...), append(r.Regions, profile.Rows...)
	return nil
}

func (r *Report) addLocations(trace *otf2.Reader) error {
	for ref, location := range trace.Locations.All() {
		r.Events += location.Events
		local, err := trace.LocalDefinitions(ref)
		if err != nil {
			return err
		}
		for kind := range otf2.MappingLocationGroup + 1 {
			m, ok := local.Mappings[kind]
			if !ok {
				continue
			}
			table := MappingTable{Location: ref, Kind: kind.String(), Mode: m.Mode.String(), Entries: len(m.Pairs)}
			for _, pair := range m.Pairs {
				if pair.Local != pair.Global {
					table.Changed++
				}
			}
			r.Mappings = append(r.Mappings, table)
		}
	}
	return nil
}

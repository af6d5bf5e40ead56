package reports

import (
	"io"

	"github.com/dustin/go-humanize"

	"github.com/sparsetrace/sparsetrace/reports/regions"
)

// regionProfile is the report of any trace: where its time went.
type regionProfile struct {
	Format  string        `json:"format"`
	Version int           `json:"version"`
	Regions []regions.Row `json:"regions"`
}

// WriteRegions writes the report of a trace's regions.
func WriteRegions(w io.Writer, rows []regions.Row, format string) error {
	return write(w, regionProfile{"sparsetrace-regions", 1, append([]regions.Row{}, rows...)}, format)
}

func (p regionProfile) sections() []section {
	total := 0.0
	for _, row := range p.Regions {
		total += float64(row.ExclusiveNS)
	}
	t := &table{names: 1, header: []string{"region", "calls", "inclusive", "exclusive", "share"}}
	for _, row := range p.Regions {
		t.rows = append(t.rows, []string{
			row.Region,
			humanize.Comma(int64(row.Calls)),
			duration(float64(row.InclusiveNS)),
			duration(float64(row.ExclusiveNS)),
			percent(float64(row.ExclusiveNS) / max(total, 1)),
		})
	}
	return []section{{table: t}}
}

func (p regionProfile) records() [][]string {
	records := [][]string{{"region", "calls", "inclusive_ns", "exclusive_ns"}}
	for _, row := range p.Regions {
		records = append(records, csvRecord(row.Region, row.Calls, row.InclusiveNS, row.ExclusiveNS))
	}
	return records
}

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
		total += float64(max(row.ExclusiveNS, 0))
	}
	t := &table{names: 1, header: []string{"region", "calls", "inclusive", "exclusive", "share"}}
	s := section{table: t}
	known := func(ns regions.Time, text string) string {
		if ns == regions.Unknown {
			s.lines, text = []string{"A time shown as - depends on a span that has only one end. Shares are of the known times."}, absent
		}
		return text
	}
	for _, row := range p.Regions {
		t.rows = append(t.rows, []string{
			row.Region,
			humanize.Comma(int64(row.Calls)),
			known(row.InclusiveNS, duration(float64(row.InclusiveNS))),
			known(row.ExclusiveNS, duration(float64(row.ExclusiveNS))),
			known(row.ExclusiveNS, percent(float64(row.ExclusiveNS)/max(total, 1))),
		})
	}
	return []section{s}
}

func (p regionProfile) records() [][]string {
	records := [][]string{{"region", "calls", "inclusive_ns", "exclusive_ns"}}
	for _, row := range p.Regions {
		records = append(records, csvRecord(row.Region, row.Calls, row.InclusiveNS, row.ExclusiveNS))
	}
	return records
}

package foreign

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/reports"
)

const absent = "-"

// Parts returns the text and tables of the report.
func (r *Report) Parts() []reports.Part {
	summary := fmt.Sprintf("Written by %s with OTF2 %s: %s, %s events", cmp.Or(r.Creator, "an unnamed tool"), r.OTF2,
		english.Plural(r.Locations, "location", ""), humanize.Comma(int64(r.Events)))
	if r.DurationNS != nil && *r.DurationNS > 0 {
		summary += ", " + reports.Duration(float64(*r.DurationNS))
	}
	// Tracers put their warnings in the description.
	lines := append([]string{summary}, strings.FieldsFunc(r.Description, func(c rune) bool { return c == '\n' })...)
	return []reports.Part{{Lines: lines}, r.regionPart(), r.metricPart(), r.mappingPart()}
}

func (r *Report) regionPart() reports.Part {
	part := reports.RegionParts(r.Regions)[0]
	part.Title = "Regions"
	if len(r.Faults) > 0 {
		part.Lines = slices.Concat([]string{"Not all spans nest and end. Where two overlap, the later one has the exclusive time."}, r.Faults, part.Lines)
	}
	return orNone(part)
}

func (r *Report) metricPart() reports.Part {
	part := reports.Part{Title: "Metrics", Names: 3, Header: []string{"metric", "of", "unit", "samples", "min", "mean", "max", "total"}}
	for _, m := range r.Metrics {
		total := absent
		if m.Total != nil {
			total = figure(*m.Total)
		}
		part.Rows = append(part.Rows, []string{
			m.Name, cmp.Or(m.Scope, "each location"), m.Unit, humanize.Comma(int64(m.Samples)), figure(m.Min), figure(m.Mean), figure(m.Max), total,
		})
	}
	return orNone(part)
}

// figure has four significant digits, or all those before the point of a number up to ten million.
func figure(x float64) string {
	if size := math.Abs(x); size >= 1e3 && size < 1e7 {
		return humanize.Comma(int64(math.Round(x)))
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}

// mappingPart has a row for each kind and mode, as a trace may have thousands of locations.
func (r *Report) mappingPart() reports.Part {
	type sum struct{ tables, entries, changed, largest int }
	sums, modes := map[[2]string]sum{}, map[string]int{}
	for _, t := range r.Mappings {
		s := sums[[2]string{t.Kind, t.Mode}]
		sums[[2]string{t.Kind, t.Mode}] = sum{s.tables + 1, s.entries + t.Entries, s.changed + t.Changed, max(s.largest, t.Entries)}
		modes[t.Mode]++
	}
	part := reports.Part{Title: "Mapping tables", Names: 2, Header: []string{"ids of", "mode", "tables", "entries", "changed", "largest"}}
	for _, key := range slices.SortedFunc(maps.Keys(sums), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		row, s := []string{key[0], key[1]}, sums[key]
		for _, n := range []int{s.tables, s.entries, s.changed, s.largest} {
			row = append(row, humanize.Comma(int64(n)))
		}
		part.Rows = append(part.Rows, row)
	}
	part.Lines = []string{fmt.Sprintf("%d dense, %d sparse", modes["dense"], modes["sparse"])}
	return orNone(part)
}

func orNone(part reports.Part) reports.Part {
	if len(part.Rows) == 0 {
		return reports.Part{Title: part.Title, Lines: []string{"none"}}
	}
	return part
}

var columns = []string{
	"section", "name", "calls", "inclusive_ns", "exclusive_ns",
	"scope", "unit", "mode", "samples", "min", "mean", "max", "total", "location", "entries", "changed",
}

// exact prints all the digits of a number, which counters need, and no exponent.
type exact float64

func (x exact) String() string { return strconv.FormatFloat(float64(x), 'f', -1, 64) }

func optional[T any](p *T) any {
	if p == nil {
		return nil
	}
	return *p
}

// records puts the three tables in one, where each row fills the columns of its section.
func (r *Report) records() (records [][]any) {
	add := func(cells map[string]any) {
		record := make([]any, len(columns))
		for i, column := range columns {
			record[i] = cmp.Or(cells[column], "")
		}
		records = append(records, record)
	}
	header := map[string]any{}
	for _, column := range columns {
		header[column] = column
	}
	add(header)
	for _, x := range r.Regions {
		add(map[string]any{"section": "region", "name": x.Region, "calls": x.Calls, "inclusive_ns": x.InclusiveNS, "exclusive_ns": x.ExclusiveNS})
	}
	for _, m := range r.Metrics {
		add(map[string]any{
			"section": "metric", "name": m.Name, "scope": m.Scope, "unit": m.Unit, "mode": m.Mode, "samples": m.Samples,
			"min": exact(m.Min), "mean": exact(m.Mean), "max": exact(m.Max), "total": optional((*exact)(m.Total)),
		})
	}
	for _, t := range r.Mappings {
		add(map[string]any{"section": "mapping", "name": t.Kind, "mode": t.Mode, "location": t.Location, "entries": t.Entries, "changed": t.Changed})
	}
	return records
}

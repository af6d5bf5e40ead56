package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/reports"
	"github.com/sparsetrace/sparsetrace/reports/gate"
	"github.com/sparsetrace/sparsetrace/reports/html"
)

// Calibration writes c in one of the formats of package reports, or as a page.
func Calibration(w io.Writer, c *gate.Calibration, format string) error {
	if format == reports.JSON {
		return reports.WriteJSON(w, c)
	}
	rows := reports.Part{Header: slices.Concat(keyHeader, []string{"time", "detectable", "notes"}), Names: len(keyHeader), Remarks: true}
	records := [][]any{{"workload", "matrix", "device", "dtype", "idmap", "wall_ns", "detectable", "node", "pairs", "tables", "false_alarms"}}
	var detectable []float64
	for _, r := range c.Rows {
		node := strings.Join(r.Node.Describe(), "; ")
		rows.Rows = append(rows.Rows, append(keyCells(r.Key, true), reports.Duration(r.WallNS), signedPercent(r.Detectable), node))
		records = append(records, []any{
			r.Workload, r.Matrix(), r.Device, r.DType, r.Mode, &r.WallNS, r.Detectable, node, c.Pairs, c.Tables, c.FalseAlarms,
		})
		if r.Detectable != nil {
			detectable = append(detectable, *r.Detectable)
		}
	}

	head := reports.Part{Title: fmt.Sprintf("False alarms in %d of %d tables of %s", c.FalseAlarms, c.Tables, english.Plural(len(c.Rows), "row", ""))}
	if len(detectable) == 0 {
		head.Title = "No false-alarm rate: too few rounds for any verdict"
	} else {
		slices.Sort(detectable)
		head.Lines = append(head.Lines, fmt.Sprintf("Smallest slowdown caught in %s of them: %s in the best row, %s in the median one, %s in the worst.",
			exactPercent(gate.DetectionRate), signedPercent(&detectable[0]), signedPercent(&detectable[len(detectable)/2]), signedPercent(&detectable[len(detectable)-1])))
	}
	head.Lines = append(head.Lines, fmt.Sprintf("Each table deals the same %s of fresh processes to the two sides in another order. The threshold is %s.",
		english.Plural(c.Pairs, "pair", ""), exactPercent(c.Threshold)))
	for _, note := range c.Notes {
		head.Lines = append(head.Lines, "note: "+note)
	}
	if format == html.Format {
		return html.Page{Title: "Calibration", Parts: []reports.Part{head, rows}}.Write(w)
	}
	return (&reports.Sheet{Parts: []reports.Part{head, rows}, Records: records}).Write(w, format)
}

// Package render writes what the gate found as a table, GitHub Markdown, CSV, JSON or HTML.
package render

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/reports"
	"github.com/sparsetrace/sparsetrace/reports/change"
	"github.com/sparsetrace/sparsetrace/reports/gate"
	"github.com/sparsetrace/sparsetrace/reports/html"
)

// maxPointers is the number of slower rows whose place in the trace is spelt out.
const maxPointers = 5

// Comparison writes c in one of the formats of package reports, or as a page.
func Comparison(w io.Writer, c *gate.Comparison, format string) error {
	switch format {
	case reports.JSON:
		return reports.WriteJSON(w, c)
	case reports.Markdown:
		_, err := io.WriteString(w, markdown(c))
		return err
	case reports.CSV:
		return (&reports.Sheet{Records: records(c)}).Write(w, format)
	}
	sheet := reports.Sheet{Parts: []reports.Part{{Title: Headline(c), Lines: preamble(c)}, rowTable(c.Rows, c)}}
	// A mean of one row would only repeat it.
	if slices.ContainsFunc(c.Means, func(m gate.Mean) bool { return m.Rows > 1 }) {
		sheet.Parts = append(sheet.Parts, meanTable(c))
	}
	sheet.Parts = append(sheet.Parts, reports.Part{Lines: slices.Concat(pointers(c), method(c))})
	if format == html.Format {
		return page(c, sheet.Parts).Write(w)
	}
	return sheet.Write(w, format)
}

func page(c *gate.Comparison, parts []reports.Part) html.Page {
	if c.Command != "" {
		parts = append(parts, reports.Part{Title: "To reproduce", Lines: []string{c.Command}})
	}
	p := html.Page{Title: fmt.Sprintf("%s against %s", c.Head.Name, c.Base.Name), Parts: parts}
	for _, side := range []gate.Side{c.Base, c.Head} {
		p.Sides = append(p.Sides, html.Side{Results: side.Results, Trace: side.Trace})
	}
	return p
}

// Headline gives the verdict on the whole in one line.
func Headline(c *gate.Comparison) string {
	var counts []string
	for _, v := range gate.Verdicts {
		if n := c.Count(v); n > 0 {
			counts = append(counts, fmt.Sprint(humanize.Comma(int64(n)), " ", v))
		}
	}
	verdict := "No slowdown"
	switch failure := c.Failure(); {
	case failure == gate.Missing, failure == change.Inconclusive:
		verdict = "FAILED (strict)"
	case failure != "":
		verdict = strings.ToUpper(string(failure))
	case c.Count(change.Same)+c.Count(change.Faster) == 0:
		verdict = "No firm verdict"
	case c.Count(change.Inconclusive)+c.Count(gate.Missing) > 0:
		verdict = "No slowdown shown"
	}
	line := verdict + ": " + cmp.Or(strings.Join(counts, ", "), "no rows")
	if c.Identical != "" {
		return fmt.Sprintf("IDENTICAL %s, so this says nothing of a change. %s", c.Identical, line)
	}
	return line
}

// preamble says what was compared, and what stood in the way.
func preamble(c *gate.Comparison) []string {
	var devices, obstacles []string
	rows := map[string]int{} // by device, and by obstacle
	tally := func(list *[]string, text string) {
		if rows[text]++; rows[text] == 1 {
			*list = append(*list, text)
		}
	}
	dropped := 0
	for _, r := range c.Rows {
		tally(&devices, fmt.Sprintf("%s (%s)", r.Device, r.Processor))
		for _, obstacle := range r.Obstacles {
			tally(&obstacles, obstacle)
		}
		if tooFew(r) {
			tally(&obstacles, "too few rounds")
		}
		dropped += r.Dropped
	}
	sides := fmt.Sprintf("Base %s, head %s", c.Base.Name, c.Head.Name)
	if dtype := soleDType(c.Rows); dtype != "" {
		sides += ", in " + dtype
	}
	if len(devices) > 0 {
		sides += ", on " + english.WordSeries(devices, "and")
	}
	lines := []string{sides + "."}
	for _, problem := range c.Problems {
		lines = append(lines, "Problem: "+problem+".")
	}
	for _, obstacle := range obstacles {
		lines = append(lines, fmt.Sprintf("No firm verdict on %s: %s.", english.Plural(rows[obstacle], "row", ""), obstacle))
	}
	if dropped > 0 {
		lines = append(lines, fmt.Sprintf("Over all rows, %s dropped for throttling, other processes or unequal clocks.", english.Plural(dropped, "pair was", "pairs were")))
	}
	return lines
}

func tooFew(r *gate.Row) bool { return r.Change != nil && r.Low == nil && len(r.Obstacles) == 0 }

// method says how the rows were judged.
func method(c *gate.Comparison) []string {
	lines := []string{fmt.Sprintf("Change: the median ratio of wall times in %s of fresh processes. All intervals hold together at %s confidence.",
		english.Plural(c.Pairs, "pair", ""), exactPercent(change.Confidence))}
	if c.Pairs == 0 {
		lines[0] = "Change: the ratio of geometric means. The runs were not interleaved, so a machine that changed between them can pass for a change in the code. profile ab rules that out."
	}
	lines[0] += " The times shown are medians, whose ratio can differ."
	lines = append(lines, fmt.Sprintf("A verdict needs the whole interval above +%s, below -%.3g%%, or between the two.", exactPercent(c.Threshold), 100*c.Threshold/(1+c.Threshold)))
	for _, note := range c.Notes {
		lines = append(lines, "note: "+note)
	}
	return lines
}

// pointers says where the worst rows are in the traces.
func pointers(c *gate.Comparison) (lines []string) {
	for _, r := range c.Rows {
		if r.Verdict != change.Slower || len(lines) == maxPointers {
			continue
		}
		var places []string
		place := func(side gate.Side, atNS float64) {
			if side.Trace != "" {
				places = append(places, fmt.Sprintf("%.4f s in %s", atNS/1e9, side.Trace))
			}
		}
		place(c.Head, r.HeadAtNS)
		place(c.Base, r.BaseAtNS)
		if len(places) > 0 {
			lines = append(lines, fmt.Sprintf("Typical samples of %s, %s, are at %s.", r.Subject(), r.Mode, strings.Join(places, " and ")))
		}
	}
	if len(lines) == 0 && c.Base.Trace != "" && c.Head.Trace != "" {
		return []string{fmt.Sprintf("The traces are %s and %s.", c.Base.Trace, c.Head.Trace)}
	}
	return lines
}

// keyHeader and keyCells name a case in a table.
var keyHeader = []string{"workload", "input", "id map"}

func keyCells(k reports.Key, withDType bool) []string {
	input := k.Input.Name
	if withDType {
		input += " " + k.DType
	}
	return []string{k.Workload, cmp.Or(k.Variant, input), k.Mode}
}

// soleDType returns the type of every row that has one, or nothing if they differ.
func soleDType(rows []*gate.Row) (dtype string) {
	for _, r := range rows {
		if dtype = cmp.Or(dtype, r.DType); r.DType != "" && r.DType != dtype {
			return ""
		}
	}
	return dtype
}

func rowTable(rows []*gate.Row, c *gate.Comparison) reports.Part {
	part := reports.Part{Header: slices.Concat([]string{"verdict"}, keyHeader, []string{"base", "head", "change", "interval", "notes"}), Names: 4, Remarks: true}
	withDType := soleDType(c.Rows) == ""
	for _, r := range rows {
		interval := ""
		if r.Low != nil {
			interval = fmt.Sprintf("%s to %s", signedPercent(r.Low), signedPercent(r.High))
		}
		part.Rows = append(part.Rows, slices.Concat([]string{string(r.Verdict)}, keyCells(r.Key, withDType),
			[]string{duration(r.BaseNS), duration(r.HeadNS), signedPercent(r.Change), interval, strings.Join(remarks(r, c), "; ")}))
		part.Cases = append(part.Cases, []*reports.Case{r.Base, r.Head})
	}
	return part
}

// remarks returns what is known of a row besides its times.
func remarks(r *gate.Row, c *gate.Comparison) (all []string) {
	if r.Reason != "" {
		all = append(all, r.Reason)
	}
	switch {
	case r.Verdict != change.Inconclusive:
	case len(r.Obstacles) > 0:
		all = append(all, "not comparable")
	case r.Needed > 0:
		all = append(all, fmt.Sprintf("needs %s rounds", humanize.Comma(int64(r.Needed))))
	case c.Pairs == 0:
		all = append(all, "needs profile ab")
	default:
		all = append(all, fmt.Sprintf("needs over %s rounds", humanize.Comma(change.MaxRounds)))
	}
	if r.Dropped > 0 {
		all = append(all, english.Plural(r.Dropped, "pair", "")+" dropped")
	}
	if r.DeviceChange != nil && r.Verdict != change.Same {
		all = append(all, "on GPU "+signedPercent(r.DeviceChange))
	}
	return slices.Concat(all, r.Code, r.Node.Describe())
}

// meanTable has a row for each workload, the most slowed first.
func meanTable(c *gate.Comparison) reports.Part {
	modes := []string{layout.Dense, layout.Sparse}
	part := reports.Part{Title: "Geometric mean of the changes", Header: append([]string{"workload"}, modes...), Names: 1}
	index := map[string]int{}
	for _, m := range slices.SortedStableFunc(slices.Values(c.Means), func(a, b gate.Mean) int { return cmp.Compare(b.Change, a.Change) }) {
		if _, ok := index[m.Workload]; !ok {
			index[m.Workload], part.Rows = len(part.Rows), append(part.Rows, []string{m.Workload, "-", "-"})
		}
		if i := slices.Index(modes, m.Mode); i >= 0 {
			part.Rows[index[m.Workload]][1+i] = signedPercent(&m.Change)
		}
	}
	return part
}

func records(c *gate.Comparison) [][]any {
	all := [][]any{{
		"workload", "matrix", "device", "dtype", "idmap", "verdict", "base_ns", "head_ns", "change", "low", "high", "device_change",
		"rounds", "dropped", "rounds_needed", "reason", "obstacles", "code", "node", "identical", "problems",
	}}
	for _, r := range c.Rows {
		var needed *float64
		if r.Needed > 0 {
			needed = new(float64(r.Needed))
		}
		all = append(all, []any{
			r.Workload, r.Matrix(), r.Device, r.DType, r.Mode, string(r.Verdict), r.BaseNS, r.HeadNS, r.Change, r.Low, r.High, r.DeviceChange,
			r.Rounds, r.Dropped, needed, r.Reason, strings.Join(r.Obstacles, "; "), strings.Join(r.Code, "; "), strings.Join(r.Node.Describe(), "; "),
			c.Identical, strings.Join(c.Problems, "; "),
		})
	}
	return all
}

func duration(ns *float64) string { return reports.Duration(*cmp.Or(ns, new(0.0))) }

func signedPercent(fraction *float64) string {
	switch {
	case fraction == nil:
		return "-"
	case math.Abs(*fraction) < 0.0005:
		return "0.0%"
	case *fraction >= 1e4:
		return fmt.Sprintf("%+.2g%%", 100**fraction)
	case math.Abs(*fraction) >= 0.9995:
		return fmt.Sprintf("%+.0f%%", 100**fraction)
	}
	return fmt.Sprintf("%+.1f%%", 100**fraction)
}

// exactPercent formats a setting, as opposed to a measurement.
func exactPercent(fraction float64) string { return fmt.Sprintf("%.6g%%", 100*fraction) }

package render

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/reports"
	"github.com/sparsetrace/sparsetrace/reports/change"
	"github.com/sparsetrace/sparsetrace/reports/gate"
)

// Limits in bytes, of which no character has fewer than one.
const (
	// maxMarkdown leaves a workflow some of the 65,536 characters that a comment holds.
	maxMarkdown = 64_000
	maxCommand  = 4_000
	maxList     = 4_000
	maxMeans    = 8_000
	// frameBytes covers the headings, folds and sentences about what was left out.
	frameBytes = 2_000
	// maxText is for a cell or a line before it is escaped.
	maxText = 400
)

func markdown(c *gate.Comparison) string {
	top := "### " + text(Headline(c)) + "\n\n" + list(preamble(c))
	bottom := list(slices.Concat(pointers(c), method(c))) + command(c.Command)

	means := meanTable(c)
	meanRows, shown := table(means, maxMeans)
	if shown > 0 {
		bottom = fold(means.Title, meanRows+leftOut(len(means.Rows)-shown, "workload")) + bottom
	}

	room := maxMarkdown - frameBytes - len(top) - len(bottom)
	var middle strings.Builder
	var omitted []string
	rest := c.Rows
	take := func(verdicts ...change.Verdict) (markdown string, n int) {
		var rows []*gate.Row
		rows, rest = split(rest, verdicts)
		markdown, shown := table(rowTable(rows, c), room)
		room -= len(markdown)
		for _, v := range verdicts {
			if left, _ := split(rows[shown:], []change.Verdict{v}); len(left) > 0 {
				omitted, room = append(omitted, fmt.Sprint(humanize.Comma(int64(len(left))), " ", v)), 0
			}
		}
		return markdown, shown
	}
	changed, _ := take(gate.Wrong, gate.Failed, change.Slower, gate.Missing, change.Faster, gate.New)
	middle.WriteString(changed)
	for _, v := range []change.Verdict{change.Inconclusive, change.Same} {
		if rows, shown := take(v); shown > 0 {
			middle.WriteString(fold(fmt.Sprint(humanize.Comma(int64(c.Count(v))), " ", v), rows))
		}
	}
	if len(omitted) > 0 {
		fmt.Fprintf(&middle, "Rows left out to fit a comment: %s. The JSON and CSV reports have them all.\n\n", strings.Join(omitted, ", "))
	}
	return strings.TrimSuffix(top+middle.String()+bottom, "\n")
}

// split returns the rows that have one of the verdicts, and the others.
func split(rows []*gate.Row, verdicts []change.Verdict) (with, without []*gate.Row) {
	for _, r := range rows {
		if slices.Contains(verdicts, r.Verdict) {
			with = append(with, r)
		} else {
			without = append(without, r)
		}
	}
	return with, without
}

// text returns Markdown that shows as s, or as much of it as a cell should hold.
func text(s string) string {
	if len(s) > maxText {
		end := maxText
		for end > 0 && !utf8.RuneStart(s[end]) {
			end--
		}
		s = s[:end] + "…"
	}
	return reports.MarkdownText(s)
}

// fit returns as many of the lines, from the first, as have at most room bytes.
func fit(lines []string, room int) []string {
	for i, line := range lines {
		if room -= len(line); room < 0 {
			return lines[:i]
		}
	}
	return lines
}

func leftOut(n int, what string) string {
	if n == 0 {
		return ""
	}
	return english.Plural(n, "more "+what, "") + " left out.\n\n"
}

func list(lines []string) string {
	items := make([]string, len(lines))
	for i, line := range lines {
		items[i] = "- " + text(line) + "\n"
	}
	shown := fit(items, maxList)
	return strings.Join(shown, "") + "\n" + leftOut(len(items)-len(shown), "line")
}

// table returns the first rows of part that fit in room bytes, and their number.
// Unlike other reports' tables it spends none on padding.
func table(part reports.Part, room int) (string, int) {
	header := "| " + strings.Join(part.Header, " | ") + " |\n|"
	for i := range part.Header {
		if part.HoldsText(i) {
			header += ":--|"
		} else {
			header += "--:|"
		}
	}
	lines := []string{header + "\n"}
	for _, row := range part.Rows {
		line := "|"
		for _, cell := range row {
			line += " " + text(cell) + " |"
		}
		lines = append(lines, line+"\n")
	}
	if lines = fit(lines, room); len(lines) < 2 {
		return "", 0
	}
	return strings.Join(lines, "") + "\n", len(lines) - 1
}

func fold(summary, body string) string {
	return "<details><summary>" + summary + "</summary>\n\n" + body + "</details>\n\n"
}

// command returns an indented code block, which nothing in one line can end.
func command(line string) string {
	switch line = reports.Printable(line); {
	case line == "":
		return ""
	case len(line) > maxCommand:
		return "The command that reproduces this is left out. The JSON report has it.\n\n"
	}
	return "To reproduce:\n\n    " + line + "\n\n"
}

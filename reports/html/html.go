// Package html writes a report as one page that needs no other file and makes no request.
//
// Every figure and verdict is worked out in Go; the page's scripts only draw them.
// Data travels as compressed base64 and is shown through text nodes, so nothing
// that a user named can become markup.
package html

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"

	"github.com/sparsetrace/sparsetrace/reports"
)

// Format is the name of this format on the command line.
const Format = "html"

var (
	//go:embed assets
	assets embed.FS
	//go:embed echarts/echarts.common.min.js
	echarts string
)

// A Page is a report, with what its charts and timelines are drawn from.
type Page struct {
	Title string
	// Parts are the text and tables. The first heads the page if it has no table.
	Parts []reports.Part
	// Sides has one element, or a base and a head, or none for a page of Parts alone.
	Sides []Side
}

// A Side is a run. Another tool's has no Results, and a results file has no Trace.
type Side struct {
	Results *reports.Results
	Trace   string // the anchor file
}

// content is what the scripts are given.
type content struct {
	Parts     []part          `json:"parts"`
	Cases     []caseView      `json:"cases"`
	Scopes    []*scope        `json:"scopes"`
	Sides     []string        `json:"sides"`
	Timelines []*timelineView `json:"timelines"` // by side, and nil for one without a trace
}

type part struct {
	Title  string   `json:"title"`
	Lines  []string `json:"lines,omitempty"`
	Header []string `json:"header,omitempty"`
	Text   []bool   `json:"text,omitempty"` // by column
	Rows   []row    `json:"rows,omitempty"`
}

type row struct {
	Cells []string `json:"cells"`
	Cases []int    `json:"cases,omitempty"`
}

// Write writes the page. It writes nothing if a trace cannot be read.
func (p Page) Write(w io.Writer) error {
	c := content{Sides: []string{""}, Timelines: []*timelineView{}}
	if len(p.Sides) == 2 {
		c.Sides = []string{"base", "head"}
	}
	cases := newCaseIndex(p.Sides)
	c.Cases, c.Scopes = cases.views, cases.scopes()
	parts := slices.Clone(p.Parts)
	for i, side := range p.Sides {
		if side.Results == nil {
			continue
		}
		if lines := side.Results.Origin(); len(lines) > 0 {
			parts = append(parts, reports.Part{Title: "Provenance of the " + cmp.Or(c.Sides[i], "run"), Lines: lines})
		}
	}
	for _, source := range parts {
		if next := newPart(source, cases); next.Title != "" || len(next.Lines)+len(next.Rows) > 0 {
			c.Parts = append(c.Parts, next)
		}
	}
	var events []byte
	for _, side := range p.Sides {
		var view *timelineView
		if side.Trace != "" {
			var err error
			if view, err = readTimeline(side.Trace, maxMarks/len(p.Sides)); err != nil {
				return err
			}
			events = view.appendEvents(events)
		}
		c.Timelines = append(c.Timelines, view)
	}
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return writePage(w, reports.Printable(p.Title), text, events)
}

func newPart(source reports.Part, cases *caseIndex) part {
	p := part{Title: reports.Printable(source.Title), Lines: printable(source.Lines), Header: printable(source.Header)}
	for i := range source.Header {
		p.Text = append(p.Text, source.HoldsText(i))
	}
	for i, cells := range source.Rows {
		r := row{Cells: printable(cells)}
		if i < len(source.Cases) {
			r.Cases = cases.numbers(source.Cases[i])
		}
		p.Rows = append(p.Rows, r)
	}
	return p
}

// printable keeps control characters, such as those that reverse text, from acting on the page.
func printable(texts []string) (out []string) {
	for _, text := range texts {
		out = append(out, reports.Printable(text))
	}
	return out
}

func writePage(w io.Writer, title string, content, events []byte) error {
	page, err := template.ParseFS(assets, "assets/page.html")
	if err != nil {
		return err
	}
	style, err := assets.ReadFile("assets/page.css")
	script := []byte(echarts)
	for _, name := range []string{"common", "tables", "charts", "scopes", "tracks", "timeline", "main"} {
		source, readErr := assets.ReadFile("assets/" + name + ".js")
		script, err = append(append(script, '\n'), source...), cmp.Or(err, readErr)
	}
	if err != nil {
		return err
	}
	hash := sha256.Sum256(script)
	return page.Execute(w, map[string]any{
		"Title": title, "Style": template.CSS(style), "Script": template.JS(script), "Hash": base64.StdEncoding.EncodeToString(hash[:]),
		"Content": pack(content), "Events": pack(events),
	})
}

// pack returns data in the form that the page's unpack reads.
func pack(data []byte) template.HTML {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data) // a buffer takes everything
	_ = w.Close()
	return template.HTML(base64.StdEncoding.EncodeToString(packed.Bytes()))
}

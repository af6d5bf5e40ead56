package render

import (
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/reports"
	"github.com/sparsetrace/sparsetrace/reports/gate"
	"github.com/sparsetrace/sparsetrace/reports/gate/internal/gatetest"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func rendered(t *testing.T, c *gate.Comparison, format string) string {
	t.Helper()
	var b strings.Builder
	if err := Comparison(&b, c, format); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestGolden(t *testing.T) {
	s := gatetest.New(16, 1, 0.8, 1.03, 1.12, 1)
	s.Head.Cases[3].Kernels[0].Registers = 72
	s.Base.Cases[2].Rounds[0].Throttling = "heat"
	s.Head.Cases[4].Status, s.Head.Cases[4].Reason = layout.Wrong, "entry 7 is 3, not 4"
	c := s.Compare(t)
	c.Command = "profile ab old new"
	for _, format := range []string{reports.Table, reports.Markdown, reports.CSV} {
		got, path := rendered(t, c, format), "testdata/"+format+".golden"
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); err != nil || got != string(want) {
			t.Errorf("%s: %v\n%s", path, err, got)
		}
	}
	var read gate.Comparison
	if err := json.Unmarshal([]byte(rendered(t, c, reports.JSON)), &read); err != nil || rendered(t, &read, reports.Markdown) != rendered(t, c, reports.Markdown) {
		t.Errorf("the JSON lacks something that the Markdown shows: %v", err)
	}
}

func TestHeadline(t *testing.T) {
	identical := gatetest.New(16, 1).Compare(t)
	identical.Identical = "executables"
	for want, c := range map[string]*gate.Comparison{
		"No slowdown: 1 faster, 1 same":             gatetest.New(16, 1, 0.5).Compare(t),
		"No slowdown shown: 1 inconclusive, 1 same": gatetest.New(16, 1, 1.03).Compare(t),
		"No firm verdict: 1 inconclusive":           gatetest.New(2, 5).Compare(t),
		"SLOWER: 1 slower":                          gatetest.New(16, 2).Compare(t),
		"IDENTICAL executables":                     identical,
	} {
		if got := Headline(c); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	for _, name := range []string{"=cmd|' /C calc'!A0", "@team #12 </details><img src=x> `a` **b** [c](d) |z", "\x1b[2Jline\n\n# break\r\u202e"} {
		s := gatetest.New(16, 2, 1, 1)
		s.Head.Cases[2].Status = layout.Failed
		for _, c := range slices.Concat(s.Base.Cases, s.Head.Cases) {
			c.Workload, c.Input.Name, c.Reason, c.Processor = name+c.Workload, name, name, name
		}
		s.Head.Cases[0].Kernels[0].Name, s.Head.Notes = name, []string{name}
		c := s.Compare(t)
		c.Base.Name, c.Head.Trace, c.Command, c.Problems = name, name, name, []string{name}
		for _, format := range []string{reports.Table, reports.Markdown, reports.CSV} {
			if text := rendered(t, c, format); strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
				t.Errorf("%s has a control character: %q", format, text)
			}
		}
		prose, code, _ := strings.Cut(strings.ReplaceAll(rendered(t, c, reports.Markdown), `\|`, ""), "To reproduce:\n\n    ")
		if markup := regexp.MustCompile("<img|@team|#12| `a|\\*\\*b|\\[c]|\\|z|\n# ").FindString(prose); markup != "" || strings.Count(code, "\n") != 1 {
			t.Errorf("Markdown has %q, and the code %q", markup, code)
		}
		records, err := csv.NewReader(strings.NewReader(rendered(t, c, reports.CSV))).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		for _, cell := range slices.Concat(records...) {
			if _, err := strconv.ParseFloat(cell, 64); err != nil && strings.IndexAny(cell, "=+-@") == 0 {
				t.Errorf("CSV has the formula %s", cell)
			}
		}
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	c := gatetest.New(20, slices.Repeat([]float64{1, 1.03, 0.5, 2}, 1250)...).Compare(t)
	for _, name := range []string{"op", strings.Repeat("@", 1000), strings.Repeat("行", 1000)} {
		for i, r := range c.Rows {
			r.Workload, r.Processor, c.Means[i].Workload = fmt.Sprint(name, i), name, fmt.Sprint(name, i)
			c.Notes = append(c.Notes, name)
		}
		c.Command = strings.Repeat(name, 1000)
		text := rendered(t, c, reports.Markdown)
		left := regexp.MustCompile(`left out to fit a comment: ([\d,]+) slower, 1,2\d\d faster, 1,2\d\d inconclusive, 1,250 same`).FindStringSubmatch(text)
		if len(text) > maxMarkdown || left == nil || !strings.Contains(text, "more workloads left out") {
			t.Fatalf("%d bytes, leaving out %q", len(text), left)
		}
		if n, _ := strconv.Atoi(strings.ReplaceAll(left[1], ",", "")); n == 1250 || n+strings.Count(text, "| slower |") != 1250 {
			t.Errorf("%d left out, and %d shown", n, strings.Count(text, "| slower |"))
		}
	}
}

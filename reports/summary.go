package reports

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/harness/layout"
)

// disturbedMark ties a time that the node may have lengthened to its footnote.
const disturbedMark = "!"

// A group is the cases that share a table. Its key has no workload, variant or mode.
type group struct {
	Key
	cases []*Case
}

// groupBy splits cases by a part of their key, keeping their order.
func groupBy(cases []*Case, part func(Key) Key) []group {
	var groups []group
	index := map[Key]int{}
	for _, c := range cases {
		key := part(c.Key)
		if _, ok := index[key]; !ok {
			index[key] = len(groups)
			groups = append(groups, group{Key: key})
		}
		groups[index[key]].cases = append(groups[index[key]].cases, c)
	}
	return groups
}

func byDevice(k Key) Key { return Key{Device: k.Device, Processor: k.Processor} }
func byTable(k Key) Key  { k.Workload, k.Variant, k.Mode = "", "", ""; return k }
func byRow(k Key) Key    { k.Mode = ""; return k }

// sections lays the results out for a reader.
func (r *Results) sections() []section {
	var head section
	if r.Partial {
		head.lines = append(head.lines, "PARTIAL: cases or rounds of the run are missing.")
	}
	var faults []string
	if n := r.Count(layout.Wrong); n > 0 {
		faults = append(faults, fmt.Sprint(n, " gave a wrong result"))
	}
	if n := r.Count(layout.Failed); n > 0 {
		faults = append(faults, fmt.Sprint(n, " failed"))
	}
	if len(faults) > 0 {
		head.lines = append(head.lines, fmt.Sprintf("Of %s, %s.", english.Plural(len(r.Cases), "case", ""), strings.Join(faults, " and ")))
	}
	for _, g := range groupBy(slices.Concat(r.Calibrations, r.Cases), byDevice) {
		head.lines = append(head.lines, r.describeDevice(g))
	}
	head.lines = append(head.lines, r.describeSpread()...)
	sections := []section{head}
	seeds := groupBy(r.Cases, func(k Key) Key { return Key{Seed: k.Seed} })
	processors := groupBy(r.Cases, byDevice)
	byModel := ByModel(r)
	for _, g := range groupBy(r.Cases, func(k Key) Key { return byTable(byModel(k)) }) {
		s := g.section()
		if len(seeds) > 1 {
			s.title += fmt.Sprintf(", seed %d", g.Seed)
		}
		if slices.ContainsFunc(processors, func(p group) bool { return p.OnGPU() == g.OnGPU() && p.Processor != g.Processor }) {
			s.title += ", " + g.Processor
		}
		sections = append(sections, s)
	}
	if s := r.energySection(); s.table != nil {
		sections = append(sections, s)
	}
	if notes := r.footnotes(); len(notes) > 0 {
		sections = append(sections, section{lines: notes})
	}
	return sections
}

func (r *Results) describeDevice(g group) string {
	key := g.Key
	text := fmt.Sprintf("%s: %s.", key.Device, key.Processor)
	if rates := r.CopyRates(g.cases); len(rates) > 1 {
		text += fmt.Sprintf(" Copy rates %s to %s GB/s; each row has its own device's.", gigabytes(rates[0]), gigabytes(rates[1]))
	} else if len(rates) == 1 {
		text += fmt.Sprintf(" Copy rate %s GB/s.", gigabytes(rates[0]))
	} else if rate := r.CopyRate(key); rate != nil {
		text += fmt.Sprintf(" Copy rate %s GB/s.", gigabytes(*rate))
	}
	var costs []string
	if span := r.calibration(layout.CalibrateSpan, key); span != nil {
		costs = append(costs, duration(span.Summary.WallNS)+" to a sample")
	}
	untraced, traced := r.calibration(layout.CalibrateUntracedLaunch, key), r.calibration(layout.CalibrateTracedLaunch, key)
	if untraced != nil && traced != nil && traced.Summary.Launches != nil && *traced.Summary.Launches > 0 {
		extra := "nothing measurable"
		if ns := traced.Summary.WallNS - untraced.Summary.WallNS; ns > 0 {
			extra = duration(ns / *traced.Summary.Launches)
		}
		timer := map[string]string{layout.TimerCUPTI: "CUPTI", layout.TimerEvents: "event pairs"}[traced.Summary.Timer]
		costs = append(costs, fmt.Sprintf("%s to a launch (%s)", extra, timer))
	}
	if len(costs) > 0 {
		text += fmt.Sprintf(" Tracing adds %s.", strings.Join(costs, " and "))
	}
	return text
}

// A column is one figure of a measured case.
type column struct {
	header string
	cell   func(*Case) string
}

var (
	deviceTime  = column{"on GPU", func(c *Case) string { return optional(c.Summary.DeviceNS, duration) }}
	entryRate   = column{"entries/s", func(c *Case) string { return optional(c.Summary.EntriesPerSecond, count) }}
	byteRate    = column{"GB/s", func(c *Case) string { return optional(c.Summary.BytesPerSecond, gigabytes) }}
	shareOfCopy = column{"copy", func(c *Case) string { return optional(c.Summary.ShareOfCopy, percent) }}

	entryTime = column{"each", func(c *Case) string {
		return optional(c.Summary.EntriesPerSecond, func(rate float64) string { return duration(1e9 / rate) })
	}}
	tableSize = column{"table", func(c *Case) string {
		if c.TableBytes == 0 {
			return absent
		}
		return scaled(float64(c.TableBytes), "B", "kB", "MB", "GB")
	}}
)

func (g group) section() section {
	s := section{
		title: fmt.Sprintf("%s, %s on %s, %s cache", g.Input.Name, g.DType, g.Device, g.Cache),
		lines: []string{describeInput(g.Input)},
		table: &table{names: 1, header: []string{"workload"}},
	}
	columns := []column{entryRate, byteRate, shareOfCopy}
	if g.cases[0].Variant != "" {
		s = section{
			title: fmt.Sprintf("On the host, %s cache", g.Cache),
			table: &table{names: 2, header: []string{"workload", "variant"}},
		}
		columns = []column{entryTime, tableSize}
		if g.OnGPU() {
			s.title = fmt.Sprintf("On %s, %s cache", g.Device, g.Cache)
		}
	}
	if g.OnGPU() {
		columns = slices.Insert(columns, 0, deviceTime)
	}

	t := s.table
	var modes []string
	for _, mode := range []string{layout.Dense, layout.Sparse} {
		if slices.ContainsFunc(g.cases, func(c *Case) bool { return c.Mode == mode }) {
			modes = append(modes, mode)
			t.header = append(t.header, mode)
			for _, column := range columns {
				t.header = append(t.header, column.header)
			}
		}
	}
	if len(modes) > 1 {
		t.header = append(t.header, "faster")
	} else if len(modes) == 1 && !slices.ContainsFunc(g.cases, func(c *Case) bool { return c.UsesMap }) {
		t.header[t.names] = "time" // the mode means nothing to these cases
	}
	for _, row := range groupBy(g.cases, byRow) {
		cells := []string{row.Workload, row.Variant}[:t.names]
		for _, mode := range modes {
			cells = append(cells, row.cells(mode, columns)...)
		}
		if len(modes) > 1 {
			cells = append(cells, verdict(row.cases[0].Summary))
		}
		t.rows, t.cases = append(t.rows, cells), append(t.cases, row.cases)
	}
	return s
}

// cells returns one mode's half of a row.
func (g group) cells(mode string, columns []column) []string {
	cells := make([]string, 1+len(columns))
	i := slices.IndexFunc(g.cases, func(c *Case) bool { return c.Mode == mode })
	if i < 0 {
		cells[0] = "not run"
		return cells
	}
	c := g.cases[i]
	if c.Summary == nil {
		cells[0] = statusWord(c.Status)
		return cells
	}
	cells[0] = duration(c.Summary.WallNS)
	if len(Observe(c.Rounds).Disturbances()) > 0 {
		cells[0] = disturbedMark + cells[0]
	}
	if c.Summary.Spread != nil {
		cells[0] += fmt.Sprintf(" %4s", fmt.Sprintf("±%.0f%%", math.Ceil(100**c.Summary.Spread)))
	}
	for i, column := range columns {
		cells[1+i] = column.cell(c)
	}
	return cells
}

func statusWord(status string) string {
	if status == layout.Skipped {
		return status
	}
	return strings.ToUpper(status)
}

func verdict(s *Summary) string {
	if s == nil {
		return ""
	}
	if s.Ratio == nil {
		return s.Faster
	}
	return fmt.Sprintf("%s %sx", s.Faster, digits(*s.Ratio))
}

func describeInput(in layout.Input) string {
	if in.Shape == "" && in.Hash == "" {
		return "not loaded"
	}
	text := fmt.Sprintf("shape %s, %s %s", in.Shape, humanize.Comma(int64(in.Entries)), english.PluralWord(in.Entries, "entry", ""))
	if in.Entries > 0 {
		skew := float64(in.LongestRow) * float64(in.Rows) / float64(in.Entries)
		text += fmt.Sprintf(", longest row %s (%sx the mean)", humanize.Comma(int64(in.LongestRow)), digits(skew))
	}
	return text + ", hash " + in.Hash
}

// Subject names the case in a sentence, but for its id-map mode.
func (k Key) Subject() string {
	subject := strings.TrimSpace(k.Workload + " " + k.Variant)
	if k.Input.Name != "" {
		subject += fmt.Sprintf(" on %s, %s", k.Input.Name, k.DType)
	}
	return subject
}

// footnotes explains the tables, and lists the cases that have no figures.
func (r *Results) footnotes() []string {
	var notes []string
	fewest, most, unchecked := math.MaxInt, 0, 0
	for _, c := range r.Cases {
		if c.Summary != nil {
			fewest, most = min(fewest, len(c.Rounds)), max(most, len(c.Rounds))
			if !c.Verified {
				unchecked++
			}
		}
	}
	if most > 0 {
		rounds := english.Plural(most, "round", "")
		if fewest < most {
			rounds = fmt.Sprintf("%d to %s", fewest, rounds)
		}
		notes = append(notes, fmt.Sprintf("Times: median of %s, each a fresh process, ± half their interquartile range. copy: share of the copy rate.", rounds))
	}
	if slices.ContainsFunc(r.Cases, func(c *Case) bool { return c.Summary != nil && c.Summary.Faster != "" }) {
		notes = append(notes, fmt.Sprintf("%s: both modes run the same code. %s: the rounds show no gap at %s confidence.", noMap, noGap, percent(ratioConfidence)))
	}
	if slices.ContainsFunc(r.Cases, func(c *Case) bool { return c.Summary != nil && c.Summary.Faster == fewRounds }) {
		notes = append(notes, fewRounds+": the modes ran back to back in fewer than three.")
	}
	if unchecked > 0 {
		notes = append(notes, fmt.Sprintf("%s timed without a check of the result.", english.Plural(unchecked, "case was", "cases were")))
	}
	for _, row := range groupBy(slices.Concat(r.Cases, r.Calibrations), byRow) {
		subject, cases := row.Subject(), row.cases
		inBoth := len(cases) == 2 && cases[0].Status == cases[1].Status && cases[0].Reason == cases[1].Reason
		for i, c := range cases {
			switch {
			case c.Status == OK, inBoth && i > 0:
			case inBoth || c.Mode == "":
				notes = append(notes, fmt.Sprintf("%s: %s: %s", statusWord(c.Status), subject, c.Reason))
			default:
				notes = append(notes, fmt.Sprintf("%s: %s, %s: %s", statusWord(c.Status), subject, c.Mode, c.Reason))
			}
		}
	}
	for _, c := range r.Cases {
		if seen := Observe(c.Rounds).Disturbances(); len(seen) > 0 {
			notes = append(notes, fmt.Sprintf("%s %s, %s: %s", disturbedMark, c.Subject(), c.Mode, strings.Join(seen, "; ")))
		}
	}
	for _, note := range r.Notes {
		notes = append(notes, "note: "+note)
	}
	return notes
}

package html

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/reports"
)

// A scope is the cases that can share a chart: those of one kind of device, dtype and state
// of the cache. Cases are given by their numbers.
type scope struct {
	Name     string    `json:"name"`
	Ceilings []ceiling `json:"ceilings,omitempty"`
	Cases    []int     `json:"cases"`
	Sweeps   [][]int   `json:"sweeps,omitempty"`

	Inputs     []string    `json:"inputs,omitempty"` // those of Pairs, by size
	Pairs      []pair      `json:"pairs,omitempty"`
	Crossovers []crossover `json:"crossovers,omitempty"`
}

// A ceiling is a copy rate. A side that was split among devices has the lowest and the highest.
type ceiling struct {
	Side int     `json:"side"`
	Rate float64 `json:"rate"`
}

// A pair is an operation that uses an id map, in both modes.
type pair struct {
	Dense  int     `json:"dense"`
	Sparse int     `json:"sparse"`
	Input  int     `json:"input"`
	Ratio  float64 `json:"ratio"` // of the sparse time to the dense
}

// A crossover lies between two dense cases of a sweep.
type crossover struct {
	From int    `json:"from"`
	To   int    `json:"to"`
	Text string `json:"text"`
}

func (x *caseIndex) scopes() []*scope {
	scopes := []*scope{}
	for _, members := range split(x.cases, x.scopeName) {
		s := &scope{Name: reports.Printable(x.scopeName(members[0])), Cases: x.numbers(members)}
		// A chart's inputs go from small to large.
		slices.SortStableFunc(members, func(a, b *reports.Case) int { return cmp.Compare(a.Input.Entries, b.Input.Entries) })
		inputs := map[string]int{}
		for _, c := range members {
			if _, ok := inputs[inputName(c.Key)]; !ok && c.UsesMap {
				inputs[inputName(c.Key)], s.Inputs = len(inputs), append(s.Inputs, reports.Printable(inputName(c.Key)))
			}
		}
		for _, cases := range split(members, func(c *reports.Case) int { return x.views[x.number[c]].Side }) {
			side := x.views[x.number[cases[0]]].Side
			for _, rate := range x.sides[side].Results.CopyRates(cases) {
				s.Ceilings = append(s.Ceilings, ceiling{side, rate})
			}
			s.Pairs = append(s.Pairs, x.pairs(cases, inputs)...)
			for _, sweep := range sweeps(cases) {
				s.Sweeps = append(s.Sweeps, x.numbers(sweep))
				if from, to := findCrossover(sweep); from != nil {
					s.Crossovers = append(s.Crossovers, crossover{x.number[from], x.number[to], reports.Printable(describeCrossover(from, to))})
				}
			}
		}
		scopes = append(scopes, s)
	}
	return scopes
}

func (x *caseIndex) scopeName(c *reports.Case) string {
	k := x.byModel(c.Key)
	name := fmt.Sprintf("%s (%s), %s cache", k.Device, k.Processor, k.Cache)
	if x.manySeeds {
		name += fmt.Sprint(", seed ", k.Seed)
	}
	if k.DType == "" {
		return name
	}
	return k.DType + " on " + name
}

func inputName(k reports.Key) string { return strings.TrimSpace(k.Input.Name + " " + k.Variant) }

// split groups items by a key, keeping their order.
func split[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, ok := index[k]; !ok {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

func (x *caseIndex) pairs(cases []*reports.Case, inputs map[string]int) (pairs []pair) {
	for _, modes := range split(cases, func(c *reports.Case) reports.Key { k := c.Key; k.Mode = ""; return k }) {
		slices.SortFunc(modes, func(a, b *reports.Case) int { return cmp.Compare(a.Mode, b.Mode) })
		if len(modes) != 2 || modes[0].Mode != layout.Dense || modes[1].Mode != layout.Sparse {
			continue
		}
		if dense, sparse := modes[0], modes[1]; (dense.UsesMap || sparse.UsesMap) && dense.Summary.WallNS > 0 && sparse.Summary.WallNS > 0 {
			pairs = append(pairs, pair{x.number[dense], x.number[sparse], inputs[inputName(dense.Key)], sparse.Summary.WallNS / dense.Summary.WallNS})
		}
	}
	return pairs
}

var numberPattern = regexp.MustCompile(`\d+(\.\d+)?`)

// sweeps returns the series of cases that differ in just one number of their generator
// or variant, in the order of that number. Files differ in more than their size, and
// so form none.
func sweeps(cases []*reports.Case) (all [][]*reports.Case) {
	type point struct {
		c     *reports.Case
		rest  reports.Key
		value float64
	}
	var points []point
	for _, c := range cases {
		rest, text := c.Key, strings.Replace(c.Variant, "all mapped", "1/1 mapped", 1)
		rest.Device = "" // a run may be split among cards
		if strings.Contains(c.Input.Name, ":") {
			rest.Input, text = layout.Input{}, c.Input.Name+" "+text
		}
		for _, at := range numberPattern.FindAllStringIndex(text, -1) {
			rest.Variant = text[:at[0]] + "\x00" + text[at[1]:]
			value, _ := strconv.ParseFloat(text[at[0]:at[1]], 64) // too large a one is infinite, and sorts last
			points = append(points, point{c, rest, value})
		}
	}
	for _, series := range split(points, func(p point) reports.Key { return p.rest }) {
		if len(series) < 2 {
			continue
		}
		slices.SortStableFunc(series, func(a, b point) int { return cmp.Compare(a.value, b.value) })
		var sweep []*reports.Case
		for _, p := range series {
			sweep = append(sweep, p.c)
		}
		all = append(all, sweep)
	}
	return all
}

// findCrossover returns the cases of a dense sweep on either side of its crossover. There
// is one only if the rounds show each mode to be faster, and the lead changes just once.
func findCrossover(sweep []*reports.Case) (from, to *reports.Case) {
	var last *reports.Case
	for _, c := range sweep {
		if c.Mode != layout.Dense || c.Summary.Ratio == nil {
			continue
		}
		if last != nil && last.Summary.Faster != c.Summary.Faster {
			if from != nil {
				return nil, nil
			}
			from, to = last, c
		}
		last = c
	}
	return from, to
}

func describeCrossover(from, to *reports.Case) string {
	lead := func(c *reports.Case) string {
		return fmt.Sprintf("%s (%s %s)", inputName(c.Key), c.Summary.Faster, reports.Ratio(*c.Summary.Ratio))
	}
	return fmt.Sprintf("%s crosses over between %s and %s.", from.Workload, lead(from), lead(to))
}

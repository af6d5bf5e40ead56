package workloads

import (
	"fmt"
	"slices"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/workloads/generate"
)

const (
	emptyCall = "idmap/empty-call"
	// callsPerRun is the number of lookups, or of events, in one run.
	callsPerRun = 1 << 13
)

// A mapSize is how many local ids there are, and one in how many is renumbered.
type mapSize struct{ ids, oneIn int }

// mapSizes lie on both sides of one half, the density at which libotf2 itself
// changes from a sparse table to a dense one.
var mapSizes = []mapSize{{1 << 10, 1}, {1 << 14, 1}, {1 << 14, 4}, {1 << 14, 64}}

// traceSizes are small because an archive must define every id, which would soon
// take far longer than its events and its table do.
var traceSizes = []mapSize{{1 << 10, 1}, {1 << 10, 64}}

func (s mapSize) String() string {
	if s.oneIn == 1 {
		return fmt.Sprintf("%d ids, all mapped", s.ids)
	}
	return fmt.Sprintf("%d ids, 1/%d mapped", s.ids, s.oneIn)
}

func idMapWorkloads() []harness.Workload {
	return []harness.Workload{
		overSizes("idmap/build", "create an OTF2 IdMap and add its pairs in order; per local id", mapSizes, (*mapping).building),
		overSizes("idmap/lookup", "look up random local ids; per lookup", mapSizes, (*mapping).lookups),
		overSizes("idmap/traverse", "visit every pair; per local id", mapSizes, (*mapping).traversal),
		overSizes("idmap/trace-write", "write an archive of events with the mapping table; per event", traceSizes, (*mapping).writing),
		overSizes("idmap/trace-read", "read that table, and the events through it; per event", traceSizes, (*mapping).reading),
		{Name: emptyCall, Doc: "call an empty C function: the part of a lookup that is not the map's", Variants: []string{"no map"}, OnHost: true, Prepare: emptyCalls},
	}
}

func overSizes(name, doc string, sizes []mapSize, prepare func(*mapping) (*harness.Operation, error)) harness.Workload {
	w := harness.Workload{Name: name, Doc: doc, OnHost: true, Companion: emptyCall}
	for _, size := range sizes {
		w.Variants = append(w.Variants, size.String())
	}
	w.Prepare = func(env *harness.Env) (*harness.Operation, error) {
		m := newMapping(sizes[slices.Index(w.Variants, env.Variant)], env)
		if err := m.build(); err != nil {
			return nil, err
		}
		op, err := prepare(m)
		if err != nil {
			m.close()
			return nil, err
		}
		op.Close = m.close
		return op, nil
	}
	return w
}

// A mapping is one renumbering of ids, as a Go slice and as an IdMap.
type mapping struct {
	mode    otf2.IDMapMode
	globals []uint64      // by local id
	pairs   []otf2.IDPair // what the mode has to store
	queries []uint64      // random local ids
	table   *otf2.IDMap
	folder  string // for an archive, if the workload needs one
}

func newMapping(size mapSize, env *harness.Env) *mapping {
	random := generate.NewSource(env.Seed)
	m := &mapping{mode: otf2.Dense, globals: make([]uint64, size.ids), queries: make([]uint64, callsPerRun)}
	if env.SparseMap {
		m.mode = otf2.Sparse
	}
	// Each of the first ids of a random order takes the number of the next.
	order, mapped := newPermutation(random.Named("mapped"), size.ids), size.ids/size.oneIn
	for k := range size.ids {
		next := k
		if k < mapped {
			next = (k + 1) % mapped
		}
		m.globals[order.at(k)] = uint64(order.at(next))
	}
	for local, global := range m.globals {
		if m.mode == otf2.Dense || global != uint64(local) {
			m.pairs = append(m.pairs, otf2.IDPair{Local: uint64(local), Global: global})
		}
	}
	for i := range m.queries {
		m.queries[i] = uint64(random.Below(i, size.ids))
	}
	return m
}

func (m *mapping) build() (err error) {
	if m.table, err = otf2.NewIDMap(m.mode, len(m.pairs)); err != nil {
		return err
	}
	for _, pair := range m.pairs {
		if err := m.table.Add(pair.Local, pair.Global); err != nil {
			return err
		}
	}
	return nil
}

// work gives the table's size in libotf2's memory: a number for each pair of a
// dense map, and two for each of a sparse one.
func (m *mapping) work(entries int) func() harness.Work {
	size := 8 * len(m.pairs)
	if m.mode == otf2.Sparse {
		size *= 2
	}
	return func() harness.Work { return harness.Work{Entries: entries, TableBytes: size, UsesMap: true} }
}

// checkAnswers compares the global ids found for the queries with the right ones.
func (m *mapping) checkAnswers(answers []uint64) error {
	if len(answers) != len(m.queries) {
		return harness.Wrongf("%d ids came back, want %d", len(answers), len(m.queries))
	}
	for i, local := range m.queries {
		if answers[i] != m.globals[local] {
			return harness.Wrongf("id %d maps to %d, want %d", local, answers[i], m.globals[local])
		}
	}
	return nil
}

func (m *mapping) checkPairs(mode otf2.IDMapMode, pairs []otf2.IDPair) error {
	if mode != m.mode || !slices.Equal(pairs, m.pairs) {
		return harness.Wrongf("the %v map of %d pairs came back as another, %v, of %d", m.mode, len(m.pairs), mode, len(pairs))
	}
	return nil
}

func (m *mapping) appendPairs(pairs []otf2.IDPair) []otf2.IDPair {
	for local, global := range m.table.All() {
		pairs = append(pairs, otf2.IDPair{Local: local, Global: global})
	}
	return pairs
}

func (m *mapping) building() (*harness.Operation, error) {
	m.table.Free()
	return &harness.Operation{
		Run:   m.build,
		Reset: func() error { m.table.Free(); return nil },
		Work:  m.work(len(m.globals)),
		Check: func() error { return m.checkPairs(m.table.Mode(), m.appendPairs(nil)) },
	}, nil
}

func (m *mapping) lookups() (*harness.Operation, error) {
	answers := make([]uint64, len(m.queries))
	return &harness.Operation{
		Run: func() error {
			for i, local := range m.queries {
				answers[i] = m.table.Global(local)
			}
			return nil
		},
		Work:  m.work(len(m.queries)),
		Check: func() error { return m.checkAnswers(answers) },
	}, nil
}

func (m *mapping) traversal() (*harness.Operation, error) {
	visited := make([]otf2.IDPair, 0, len(m.pairs))
	return &harness.Operation{
		Run:   func() error { visited = m.appendPairs(visited[:0]); return nil },
		Work:  m.work(len(m.globals)),
		Check: func() error { return m.checkPairs(m.table.Mode(), visited) },
	}, nil
}

func emptyCalls(*harness.Env) (*harness.Operation, error) {
	table, err := otf2.NewIDMap(otf2.Dense, 1)
	if err != nil {
		return nil, err
	}
	return &harness.Operation{
		Run: func() error {
			for range callsPerRun {
				table.EmptyCall()
			}
			return nil
		},
		Work: func() harness.Work { return harness.Work{Entries: callsPerRun} },
		// The calls have no result, and must have no effect either.
		Check: func() error {
			if table.Len() != 0 {
				return harness.Wrongf("empty calls left %d pairs in the map", table.Len())
			}
			return nil
		},
		Close: table.Free,
	}, nil
}

package otf2_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

func newIDMap(t testing.TB, mode otf2.IDMapMode, globals ...uint64) *otf2.IDMap {
	otf2test.NeedLibrary(t)
	m, err := otf2.NewIDMap(mode, 0)
	otf2test.Must(t, err)
	t.Cleanup(m.Free)
	for local, global := range globals {
		otf2test.Must(t, m.Add(uint64(local), global))
	}
	return m
}

func TestIDMapAgreesWithGoMap(t *testing.T) {
	otf2.WithEachCollector(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for _, mode := range []otf2.IDMapMode{otf2.Dense, otf2.Sparse} {
			m, want := newIDMap(t, mode), map[uint64]uint64{}
			for range 3 {
				for i := range rng.Uint64N(2000) {
					if mode == otf2.Sparse {
						i = rng.Uint64N(3000)
					}
					want[i] = rng.Uint64()
					otf2test.Must(t, m.Add(i, want[i]))
				}
				for id := range uint64(3100) {
					global, present := want[id]
					if got, ok := m.Lookup(id); got != global || ok != present {
						t.Fatalf("%v: Lookup(%d) = %d, %v", mode, id, got, ok)
					}
					if !present {
						global = id
					}
					if got := m.Global(id); got != global {
						t.Fatalf("%v: Global(%d) = %d, want %d", mode, id, got, global)
					}
				}
				var order []uint64
				for local := range m.All() {
					order = append(order, local)
				}
				if m.Mode() != mode || m.Len() != len(want) || !maps.Equal(maps.Collect(m.All()), want) || !slices.IsSorted(order) {
					t.Fatalf("%v: the map does not hold its %d pairs in order", mode, len(want))
				}
				m.Clear()
				clear(want)
			}
		}
	})
}

func TestIDMapFromArray(t *testing.T) {
	otf2test.NeedLibrary(t)
	for _, c := range []struct {
		globals  []uint32
		optimize bool
		mode     otf2.IDMapMode
		size     int // 0 for no map
	}{
		{nil, false, otf2.Sparse, 0},
		{[]uint32{0, 1, 2}, true, otf2.Sparse, 0},
		{[]uint32{0, 1, 2}, false, otf2.Dense, 3},
		{[]uint32{0, 9, 2}, true, otf2.Sparse, 1},
		{[]uint32{0, 9, 8, 3}, true, otf2.Dense, 4},
	} {
		var wide []uint64
		for _, id := range c.globals {
			wide = append(wide, uint64(id))
		}
		a, errA := otf2.IDMapFromUint32s(c.globals, c.optimize)
		b, errB := otf2.IDMapFromUint64s(wide, c.optimize)
		otf2test.Must(t, errA, errB)
		for _, m := range []*otf2.IDMap{a, b} {
			if (m == nil) != (c.size == 0) || m.Len() != c.size || m.Mode() != c.mode {
				t.Errorf("%+v: got a %v map of %d", c, m.Mode(), m.Len())
			}
			for local, global := range wide {
				if got := m.Global(uint64(local)); got != global {
					t.Errorf("%+v: Global(%d) = %d", c, local, got)
				}
			}
			m.Free()
		}
	}
	m, err := otf2.IDMapFromUint32s([]uint32{math.MaxUint32}, false)
	defer m.Free()
	if err != nil || m.Global(0) != math.MaxUint64 {
		t.Errorf("the undefined id became %#x, %v", m.Global(0), err)
	}
}

func TestIDMapMisuse(t *testing.T) {
	m := newIDMap(t, otf2.Dense, 5)
	otf2test.WantError(t, m.Add(2, 0), "add id 2 to a map of 1")
	otf2test.WantError(t, m.Add(0, 0), "add id 0 to a map of 1")
	m.Free()
	m.Free()
	m.Clear()
	otf2test.WantError(t, m.Add(1, 0), "freed")
	if _, ok := m.Lookup(0); ok || m.Len() != 0 {
		t.Error("a freed map is not empty")
	}
	_, err := otf2.NewIDMap(7, 1)
	otf2test.WantError(t, err, "invalid id map mode")

	// Sixteen times this capacity wraps around to 16 bytes.
	huge, err := otf2.NewIDMap(otf2.Sparse, 1<<60+1)
	if err != nil {
		otf2test.WantError(t, err, "memory")
		return
	}
	defer huge.Free()
	for id := range uint64(100_000) {
		otf2test.Must(t, huge.Add(id, id))
	}
}

func BenchmarkIDMap(b *testing.B) {
	globals := make([]uint64, 100_000)
	dense, sparse := newIDMap(b, otf2.Dense, globals...), newIDMap(b, otf2.Sparse, globals...)
	for name, call := range map[string]func(uint64){
		"empty-call": func(uint64) { dense.EmptyCall() },
		"dense":      func(id uint64) { dense.Global(id) },
		"sparse":     func(id uint64) { sparse.Global(id) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for id := uint64(0); b.Loop(); id += 7919 {
				call(id % 100_000)
			}
		})
	}
}

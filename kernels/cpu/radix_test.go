package cpu

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortRunIsStableWhicheverBitsVary(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 400 {
		// Few distinct halves make long ties, and a sparse mask makes gaps between digits.
		mask := random.Uint64() >> random.IntN(64)
		for range random.IntN(3) {
			mask &= random.Uint64()
		}
		tops, split := 1+random.Uint64N(1<<random.IntN(12)), random.IntN(64)
		records := make([]record[uint32], random.IntN(1<<random.IntN(15)+1))
		for k := range records {
			top := scramble(int(random.Uint64N(tops)))
			records[k].setKey((top<<split | random.Uint64()&(1<<split-1)) & mask)
			records[k].value = uint32(k)
		}
		want := slices.Clone(records)
		slices.SortStableFunc(want, func(a, b record[uint32]) int { return cmp.Compare(a.key(), b.key()) })
		if sortRun(records, make([]record[uint32], len(records))); !slices.Equal(records, want) {
			t.Fatalf("%d records with the bits %x are out of order", len(records), mask)
		}
	}
}

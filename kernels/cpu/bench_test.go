package cpu

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A pattern places the k-th of an n x n matrix's entries.
type pattern func(random *rand.Rand, n, entries, k int) (row, col int)

func uniform(random *rand.Rand, n, entries, k int) (row, col int) {
	return k * n / entries, random.IntN(n)
}

func banded(_ *rand.Rand, n, entries, k int) (row, col int) {
	row = k * n / entries
	return row, (row + k%(entries/n)) % n
}

// skewed has a few long rows and columns, as a power-law graph does.
func skewed(random *rand.Rand, n, _, _ int) (row, col int) {
	for bit := 1; bit < n; bit *= 2 {
		p := random.IntN(100)
		row += bit * one(p >= 76)
		col += bit * one(57 <= p && p < 76 || p >= 95)
	}
	return int(scramble(row) % uint64(n)), int(scramble(col) % uint64(n))
}

func oneLongRow(random *rand.Rand, n, _, k int) (row, col int) {
	if k%2 == 0 {
		return n / 3, k / 2 % n
	}
	return random.IntN(n), random.IntN(n)
}

func oneLongColumn(random *rand.Rand, n, entries, k int) (row, col int) {
	col, row = oneLongRow(random, n, entries, k)
	return row, col
}

func mostlyEmpty(random *rand.Rand, n, _, _ int) (row, col int) {
	return random.IntN(n/100) * 100, random.IntN(n)
}

func triplets(place pattern, n, entries int, indices, values tensor.DType) tensor.Sparse {
	random := rand.New(rand.NewPCG(1, 2))
	rows, cols, data := make([]int, entries), make([]int, entries), make([]float64, entries)
	for k := range entries {
		rows[k], cols[k] = place(random, n, entries, k)
		data[k] = random.Float64() * 1000
	}
	return tensor.Sparse{
		Shape:  []int{n, n},
		Coords: []tensor.Tensor{tensor.Of(rows).Cast(indices), tensor.Of(cols).Cast(indices)},
		Values: tensor.Of(data).Cast(values),
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func BenchmarkOperations(b *testing.B) {
	const narrow, wide, float = tensor.Int32, tensor.Int64, tensor.Float32
	for _, input := range []struct {
		name            string
		place           pattern
		n, entries      int
		indices, values tensor.DType
	}{
		{"tiny", uniform, 1 << 11, 1 << 14, narrow, float},
		{"small", uniform, 1 << 13, 1 << 16, narrow, float},
		{"medium", uniform, 1 << 14, 1 << 19, narrow, float},
		{"middling", uniform, 1 << 16, 1 << 21, narrow, float},
		{"large", uniform, 1 << 18, 1 << 23, narrow, float},
		{"skewed", skewed, 1 << 18, 1 << 22, narrow, float},
		{"banded", banded, 1 << 18, 1 << 23, narrow, float},
		{"long-row", oneLongRow, 1 << 21, 1 << 22, narrow, float},
		{"long-column", oneLongColumn, 1 << 21, 1 << 22, narrow, float},
		{"empty-rows", mostlyEmpty, 1 << 20, 1 << 21, narrow, float},
		{"hub", oneLongRow, 1 << 18, 1 << 19, narrow, float},
		{"complex", uniform, 1 << 17, 1 << 22, wide, tensor.Complex128},
	} {
		b.Run(input.name, func(b *testing.B) {
			device := New(0)
			defer device.Close()
			benchmarkOn(b, must(device.Matrix(triplets(input.place, input.n, input.entries, input.indices, input.values))))
		})
	}
}

func benchmarkOn(b *testing.B, a *kernels.Matrix) {
	device, n, q := a.Device(), a.Shape()[0], a.Stored()/32
	random := rand.New(rand.NewPCG(3, 4))
	upload := func(ids []int) *kernels.Dense { return must(device.Dense(tensor.Of(ids).Cast(a.IndexType()))) }
	anyIDs := func(count int) []int {
		ids := make([]int, count)
		for k := range ids {
			ids[k] = random.IntN(n)
		}
		return ids
	}
	distinct := func(count int) *kernels.Dense { return upload(slices.Sorted(slices.Values(random.Perm(n)[:count]))) }

	entries := must(must(a.ToCOO()).Host())
	var rows, cols []int
	oldRows, oldCols := tensor.Data[int](entries.Coords[0].Cast(tensor.Int64)), tensor.Data[int](entries.Coords[1].Cast(tensor.Int64))
	for _, k := range random.Perm(a.Stored()) {
		rows, cols = append(rows, oldRows[k]), append(cols, oldCols[k])
	}
	entries.Coords = []tensor.Tensor{tensor.Of(rows).Cast(a.IndexType()), tensor.Of(cols).Cast(a.IndexType())}
	shuffled := must(device.COO(entries))
	mixedRows, mixedCols := anyIDs(2*q), anyIDs(2*q)
	for k := range mixedRows {
		if random.IntN(2) == 0 {
			mixedRows[k], mixedCols[k] = rows[k], cols[k]
		}
	}
	quarter, values := distinct(n/4), must(device.Dense(tensor.New(a.DType(), q)))

	// The least time is the one figure that holds on a busy machine.
	run := func(name string, prepare func(), operation func() kernels.Value) {
		b.Run(name, func(b *testing.B) {
			least := time.Duration(math.MaxInt64)
			for k := range b.N + 1 {
				if k == 1 {
					b.ResetTimer() // the pool is warm now
				}
				if prepare != nil {
					b.StopTimer()
					prepare()
					b.StartTimer()
				}
				start := time.Now()
				result := operation()
				least = min(least, time.Since(start))
				if result != nil {
					result.Free()
				}
			}
			b.ReportMetric(least.Seconds()*1e6, "least-us")
		})
	}
	get := func(name string, mode kernels.IDMap, index ...kernels.Index) {
		device.SetIDMap(mode)
		run(name, nil, func() kernels.Value { return must(a.Get(index...)) })
	}
	all, middle, auto := kernels.All, kernels.Range(n/4, 3*n/4), kernels.AutoMap
	get("row-slice", auto, middle)
	get("row-step", auto, all.By(2))
	get("col-slice", auto, all, middle)
	get("col-step", auto, all, all.By(2))
	get("row-gather", auto, upload(anyIDs(n/4)))
	for _, mode := range []kernels.IDMap{kernels.DenseMap, kernels.SparseMap} {
		get("col-gather-"+mode.String(), mode, all, quarter)
		get("col-few-"+mode.String(), mode, all, distinct(1024))
		get("col-repeats-"+mode.String(), mode, all, upload(anyIDs(n/4)))
		get("submatrix-"+mode.String(), mode, must(quarter.Reshape(n/4, 1)), quarter)
	}
	get("sample", auto, upload(mixedRows), upload(mixedCols))

	target := must(a.Clone())
	set := func(name string, prepare func(), index ...kernels.Index) {
		run(name, prepare, func() kernels.Value { return must[kernels.Value](nil, target.Set(values, index...)) })
	}
	set("assign", nil, upload(rows[:q]), upload(cols[:q]))
	set("insert", func() {
		target.Free()
		target = must(a.Clone())
	}, upload(anyIDs(q)), upload(anyIDs(q)))
	run("csr-to-coo", nil, func() kernels.Value { return must(a.ToCOO()) })
	run("coo-to-csr", nil, func() kernels.Value { return must(shuffled.ToCSR()) })
	run("transpose", nil, func() kernels.Value { return must(a.ToCSC()) })
}

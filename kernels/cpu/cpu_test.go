package cpu

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/internal/backend"
	"github.com/sparsetrace/sparsetrace/kernels/internal/conformance"
	"github.com/sparsetrace/sparsetrace/kernels/plain"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// eachDevice runs f on devices that between them take every path on small inputs.
func eachDevice(t *testing.T, f func(t *testing.T, device *kernels.Device, seed uint64)) {
	for seed, config := range []struct {
		name    string
		threads int
		sizes   tuning
	}{
		{"one thread", 1, defaultTuning},
		{"three threads", 3, defaultTuning},
		{"finest parts", 2, tuning{grain: 1, bucket: 1}},
		{"many threads", 17, tuning{grain: 16, bucket: 32, table: 1 << 10, cached: 256}},
	} {
		t.Run(config.name, func(t *testing.T) {
			h := newHost(config.threads, config.sizes)
			h.memory.Exact = seed%2 == 0 // for the pointer checks of -race
			device := kernels.NewDevice(h)
			defer device.Close()
			f(t, device, uint64(seed))
		})
	}
}

func TestConformance(t *testing.T) {
	eachDevice(t, func(t *testing.T, device *kernels.Device, seed uint64) {
		conformance.Run(t, device, conformance.Options{Seed: seed, Random: 2000, Edges: 99, Large: 33, LargeEntries: 40_000})
	})
}

// Uneven buckets are split again, and uneven bands are shared between threads.
func TestUnevenPatterns(t *testing.T) {
	oneHeavyBand := func(random *rand.Rand, n, _, k int) (row, col int) {
		return random.IntN(n), random.IntN(n) * min(k%3, 1)
	}
	patterns := []pattern{uniform, banded, skewed, oneLongRow, mostlyEmpty, oneHeavyBand, oneLongColumn}
	var hosts []tensor.Sparse
	var wants []map[tensor.Format]tensor.Sparse
	for k, place := range patterns {
		host := triplets(place, 1<<(12+k%2*3), 1<<16, tensor.Int32, tensor.Float32)
		hosts = append(hosts, host)
		wants = append(wants, map[tensor.Format]tensor.Sparse{
			tensor.CSR: plain.Summed(host, tensor.CSR),
			tensor.CSC: plain.Summed(host, tensor.CSC),
		})
	}
	eachDevice(t, func(t *testing.T, device *kernels.Device, _ uint64) {
		for k, host := range hosts {
			a := must(device.Matrix(host))
			for _, b := range []*kernels.Matrix{a, must(a.ToCSC())} {
				got := must(b.Host())
				if err := plain.Diff(got, wants[k][got.Format]); err != nil || !must(got.Check()) {
					t.Errorf("pattern %d as %v is wrong or unsorted: %v", k, got.Format, err)
				}
				b.Free()
			}
		}
	})
}

// With few bands, lanes clear ahead of what they write, and must not clear what is written.
func TestClaimsKeepEntries(t *testing.T) {
	for k, place := range []pattern{uniform, skewed, oneLongColumn} {
		host := triplets(place, 1<<15, 240_000, tensor.Int32, tensor.Float32)
		device := kernels.NewDevice(newHost(1+k, tuning{grain: 16, bucket: 1 << 10}))
		a := must(must(device.COO(host)).ToCSR())
		if err := plain.Diff(must(must(a.ToCSC()).Host()), plain.Summed(host, tensor.CSC)); err != nil {
			t.Errorf("pattern %d: %v", k, err)
		}
		if err := device.Close(); err != nil {
			t.Error(err)
		}
	}
}

// Coordinates that overflow a key go through their ranks.
func TestSortWideCoordinates(t *testing.T) {
	eachDevice(t, func(t *testing.T, device *kernels.Device, seed uint64) {
		const n = 20_000
		random := rand.New(rand.NewPCG(seed, 0))
		host := tensor.Sparse{Shape: []int{math.MaxInt, 3, 1 << 62, 1 << 40}, Values: tensor.Of(random.Perm(n))}
		for _, extent := range host.Shape {
			choices, coords := []int{0, extent - 1}, make([]int, n)
			for range 20 {
				choices = append(choices, random.IntN(extent))
			}
			for k := range coords {
				coords[k] = choices[random.IntN(len(choices))]
			}
			host.Coords = append(host.Coords, tensor.Of(coords))
		}
		x := must(device.COO(host))
		got, want := must(must(x.SumDuplicates()).Host()), plain.Summed(host, tensor.COO)
		for axis, coords := range append(got.Coords, got.Values) {
			if !slices.Equal(coords.Bytes(), append(want.Coords, want.Values)[axis].Bytes()) {
				t.Errorf("array %d differs", axis)
			}
		}
	})
}

// Repeats of a long row must not cost memory for the columns that are dropped.
func TestRepeatedRowsNeedLittleScratch(t *testing.T) {
	device := New(2)
	defer device.Close()
	const n = 1 << 17
	a := must(device.Matrix(triplets(oneLongRow, n, 2*n, tensor.Int32, tensor.Float32)))
	rows := must(tensor.Of(slices.Repeat([]int{n / 3}, n)).Reshape(n, 1))
	device.MemoryUsage()
	b := must(a.Get(rows, []int{7, 5}))
	if _, peak := device.MemoryUsage(); b.Stored() != 2*n || peak > 3*(a.Bytes()+len(rows.Bytes())+b.Bytes()) {
		t.Errorf("%d entries took %d bytes", b.Stored(), peak)
	}
}

// These results are 2^32 entries, a count that wraps to 0 in 32 bits.
func TestSelectAsksForWiderIndices(t *testing.T) {
	const n = 1 << 16
	h := newHost(2, defaultTuning)
	defer h.Close()
	err := h.memory.Scope(func() []backend.Array {
		ids := func(s []int32) backend.Array { return h.Upload(tensor.Int32, cast[byte](s)) }
		zeros := ids(make([]int32, n))
		a := backend.Compressed{Rows: 1, Cols: 2, Offsets: ids([]int32{0, n}), Indices: zeros, Values: zeros}
		for k, index := range [][2]backend.IDs{
			{backend.List(zeros, 1), backend.Whole(2)},
			{backend.List(zeros, 1), {Extent: 2, Count: 1, Step: 1}},
			{backend.Whole(1), backend.List(zeros, 2)},
		} {
			if err := backend.Catch(func() { h.Select(a, index[0], index[1], backend.AutoMap) }); !errors.Is(err, backend.ErrNarrow) {
				t.Errorf("case %d: the error is %v", k, err)
			}
		}
		return nil
	})
	if _, peak := h.memory.Usage(); err != nil || peak > 16<<20 {
		t.Errorf("error %v after using %d bytes", err, peak)
	}
}

func TestStrideAgreesWithDivision(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 100_000 {
		extent := 1 + random.IntN(math.MaxInt>>random.IntN(63))
		start, step := random.IntN(extent), 1+random.IntN(max(1, extent>>random.IntN(63)))
		room := extent - 1 - start
		if random.IntN(2) == 0 {
			step, room = -step, -start
		}
		count, id := random.IntN(room/step+1)+random.IntN(2), random.IntN(extent)
		if random.IntN(2) == 0 {
			id = start + random.IntN(room/step+1)*step
		}
		s, place := newStride(backend.IDs{Start: start, Step: step, Count: count}), (id-start)/step
		if want := (id-start)%step == 0 && 0 <= place && place < count; s.has(id) != want || want && s.place(id) != uint64(place) {
			t.Fatalf("%d in %d steps of %d from %d: got place %d", id, count, step, start, s.place(id))
		}
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never saw that", what)
		}
	}
}

func TestTeam(t *testing.T) {
	team := newTeam(5, defaultTuning)
	for round := range 3000 {
		if round%20 == 0 { // helpers leave around now
			time.Sleep(linger)
		}
		calls := make([]int, round%23)
		team.run(len(calls), func(part int) { calls[part]++ })
		if slices.ContainsFunc(calls, func(n int) bool { return n != 1 }) {
			t.Fatalf("the parts ran %v times", calls)
		}
	}

	var present atomic.Int32
	team.run(team.threads, func(int) {
		for present.Add(1); int(present.Load()) < team.threads; { // ends only if all threads take part
			runtime.Gosched()
		}
	})
	for seat := range team.seated {
		eventually(t, "idle helpers ended", func() bool { return !team.seated[seat].Load() })
	}
}

func TestLeaveCoreKeepsAffinity(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, after unix.CPUSet
	if err := unix.SchedGetaffinity(0, &before); err != nil {
		t.Skip(err)
	}
	core := currentCore()
	leaveCore(core)
	if err := unix.SchedGetaffinity(0, &after); err != nil || after != before || !before.IsSet(core) {
		t.Errorf("on core %d, the affinity went from %x to %x (%v)", core, before, after, err)
	}
}

func TestMemoryGoesBackToTheSystem(t *testing.T) {
	for name, drop := range map[string]func(*host) (held *host){
		"closed":    func(h *host) *host { return must(h, h.Close()) },
		"forgotten": func(*host) *host { return nil },
	} {
		h := newHost(2, defaultTuning)
		var region []byte
		if err := h.memory.Scope(func() []backend.Array {
			kept := h.memory.Alloc(tensor.Uint8, 3*hugePage)
			region = kept.Host
			return []backend.Array{kept}
		}); err != nil || unix.Msync(region, unix.MS_ASYNC) != nil {
			t.Fatalf("nothing was mapped: %v", err)
		}
		defer runtime.KeepAlive(drop(h))
		eventually(t, "a "+name+" device's memory was unmapped", func() bool {
			runtime.GC()
			return errors.Is(unix.Msync(region, unix.MS_ASYNC), unix.ENOMEM)
		})
	}
}

package shim

import (
	"errors"
	"math/bits"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unsafe"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/testneed"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, pattern string) {
	t.Helper()
	if err == nil || !regexp.MustCompile(pattern).MatchString(err.Error()) {
		t.Errorf("error = %v, want %s", err, pattern)
	}
}

// A probe is a kernel of probe.cu with its output.
type probe struct {
	driver.Driver
	function driver.Function
	out      driver.Ptr
	staging  []byte
}

func newProbe(t testing.TB, kernel string, words int) probe {
	t.Helper()
	d, c, err := New(os.DirFS("testdata"))
	testneed.Missing(t, "cxx", err)
	t.Cleanup(func() { must(t, d.Close()) })
	image, err := c.Compile("probe.cu", kernel)
	must(t, err)
	p := probe{Driver: d}
	p.function, err = d.Load(image)
	must(t, err)
	p.out, err = d.Alloc(8 * words)
	must(t, err)
	p.staging, _, err = d.AllocPinned(8 * words)
	must(t, err)
	return p
}

func (p probe) launch(grid, block int, n uint64) error {
	return p.Launch(driver.Launch{Function: p.function, Grid: grid, Block: block, Params: []uint64{uint64(p.out), n}})
}

func (p probe) run(t testing.TB, grid, block int, n uint64) []uint64 {
	t.Helper()
	must(t, errors.Join(p.launch(grid, block, n), p.CopyToHost(p.staging, p.out), p.Sync()))
	return slices.Clone(unsafe.Slice((*uint64)(unsafe.Pointer(&p.staging[0])), len(p.staging)/8))
}

const junkWord = junk * 0x0101010101010101

func TestIntrinsics(t *testing.T) {
	t.Parallel()
	const grid, block = 2, 96
	out := newProbe(t, "intrinsics", 16*grid*block).run(t, grid, block, 0)
	wide := func(t uint64) uint64 { return t<<40 + t }
	pick := func(c bool, a, b uint64) uint64 {
		if c {
			return a
		}
		return b
	}
	for i := range uint64(grid * block) {
		id := i % block
		lane, first := id%32, id/32*32
		var thirds uint64
		for l := range uint64(32) {
			thirds |= pick((first+l)%3 == 0, 1<<l, 0)
		}
		square, _ := bits.Mul64(wide(id), wide(id))
		want := []uint64{
			wide(first + 3), pick(lane >= 3, id-3, id), wide(pick(lane < 27, id+5, id)), id ^ 9,
			thirds, pick(first == 32, 1, 0), pick(first == 32, 0, 1), 0x11111111 << (id % 4), i / block,
			uint64(201 * bits.OnesCount64(id)), pick(id == 0, 0, uint64(bits.TrailingZeros64(id)+1)),
			uint64(bits.LeadingZeros32(uint32(id)) + 100*bits.LeadingZeros64(wide(id))),
			3 * id << 8, square, grid, block - 1 - id,
		}
		if got := out[16*i:][:16]; !slices.Equal(got, want) {
			t.Fatalf("thread %d:\ngot  %x\nwant %x", i, got, want)
		}
	}
}

func TestResults(t *testing.T) {
	t.Parallel()
	sums := make([]uint64, 1024)
	for i := range sums {
		sums[i] = uint64(i * (i + 1) / 2)
	}
	for _, c := range []struct {
		kernel string
		block  int
		want   []uint64
	}{
		{"atomics", 100, []uint64{4950, 255, 99, 5, 7, 1}},
		{"early_exit", 64, []uint64{3, 3, 3, junkWord}},
		{"scan<int>", 1024, sums},
		{"scan<double>", 70, sums[:70]},
	} {
		p := newProbe(t, c.kernel, len(c.want))
		for range 2 {
			if got := p.run(t, 1, c.block, 3); !slices.Equal(got, c.want) {
				t.Errorf("%s = %v, want %v", c.kernel, got, c.want)
			}
		}
	}
}

func TestMissingBarrierShows(t *testing.T) {
	t.Parallel()
	p := newProbe(t, "race", 1)
	for _, reader := range []uint64{1, 32} {
		got := append(p.run(t, 1, 64, reader), p.run(t, 1, 64, reader)...)
		if slices.Sort(got); !slices.Equal(got, []uint64{1, junkWord}) {
			t.Errorf("in two launches thread %d read %x, want the value once and junk once", reader, got)
		}
	}
}

func TestFaultyKernels(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		kernel string
		n      uint64
		want   string
	}{
		{"split_barrier", 5, `thread 0 waits at probe.cu:\d+ while thread 5 waits`},
		{"split_barrier", 32, `waits at probe.cu:\d+ while`},
		{"split_collective", 5, `thread 0 waits at probe.cu:\d+ while thread 5 waits`},
		{"partial_mask", 0, `probe.cu:\d+: .* full mask`},
		{"store", 256, "illegal address"},
		{"store", 4, "misaligned address"},
	} {
		p := newProbe(t, c.kernel, 32)
		for range 2 {
			wantError(t, p.launch(1, 64, c.n), c.want)
		}
	}
}

func TestGoKeepsItsOwnFaults(t *testing.T) {
	newProbe(t, "store", 1).run(t, 1, 1, 0)
	defer func() {
		if recover() == nil {
			t.Error("a nil dereference did not panic")
		}
	}()
	t.Log(*slices.Clone([]*int{nil})[0])
}

func TestMisuse(t *testing.T) {
	t.Parallel()
	p := newProbe(t, "store", 1)
	wantError(t, p.Launch(driver.Launch{Function: p.function, Grid: 1, Block: 1, Params: []uint64{0}}), "takes 16 bytes .* given 8")
	wantError(t, p.launch(0, 1, 0), "0 blocks")
	wantError(t, p.CopyToDevice(p.out+1, p.staging), "device memory")
	wantError(t, p.CopyToHost(make([]byte, 8), p.out), "pinned memory")
	if _, err := p.Alloc(memoryLimit); !errors.Is(err, driver.ErrOutOfMemory) {
		t.Errorf("allocation past the limit: %v", err)
	}
	must(t, p.launch(1, 1, 8))
	wantError(t, p.Free(p.out), "wrote outside")
	wantError(t, p.Free(p.out), "not allocated")
}

func TestCopiesNeedWaitingFor(t *testing.T) {
	t.Parallel()
	p := newProbe(t, "store", 1)
	must(t, errors.Join(p.launch(1, 1, 0), p.CopyToHost(p.staging, p.out)))
	early := p.staging[0]
	must(t, p.Sync())
	if early != junk || p.staging[0] != 1 {
		t.Errorf("read %#x before Sync and %#x after, want junk and 1", early, p.staging[0])
	}
}

func TestCompileErrorNamesTheLine(t *testing.T) {
	t.Parallel()
	_, c, err := New(fstest.MapFS{"a.cu": {Data: []byte(`#include "b.cuh"`)}, "b.cuh": {Data: []byte("\nnonsense;")}})
	testneed.Missing(t, "cxx", err)
	_, err = c.Compile("a.cu", "k")
	wantError(t, err, "b.cuh:2")
}

// A simulated time must never reach a report.
func TestOnlyTestsImportTheShim(t *testing.T) {
	const module = "github.com/sparsetrace/sparsetrace"
	for _, tags := range []string{"", "gorgonia"} {
		out, err := exec.Command("go", "list", "-e", "-tags", tags, "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"/...").Output()
		must(t, err)
		if !strings.Contains(string(out), module+"/kernels/cuda/driver ") {
			t.Fatalf("go list missed the module's packages:\n%s", out)
		}
		for line := range strings.Lines(string(out)) {
			if fields := strings.Fields(line); fields[0] != module+"/kernels/cuda/cudatest" && slices.Contains(fields[1:], module+"/kernels/cuda/internal/shim") {
				t.Errorf("%s depends on the shim", fields[0])
			}
		}
	}
}

// BenchmarkLaunch runs 256 threads through five shuffles and a barrier.
func BenchmarkLaunch(b *testing.B) {
	p := newProbe(b, "scan<int>", 256)
	for b.Loop() {
		must(b, p.launch(1, 256, 0))
	}
}

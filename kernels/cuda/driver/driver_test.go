package driver_test

import (
	"encoding/binary"
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/nvrtc"
	"github.com/sparsetrace/sparsetrace/kernels/testneed"
)

// fake is set in the processes that fake_test.go starts with its own libcuda.
var fake = os.Getenv("FAKE_CUDA") != ""

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) driver.Driver {
	t.Helper()
	d, err := driver.Open(0)
	if errors.Is(err, driver.ErrNoGPU) && !fake {
		testneed.Missing(t, "gpu", err)
	}
	must(t, err)
	runtime.LockOSThread()
	t.Cleanup(func() {
		defer runtime.UnlockOSThread()
		must(t, errors.Join(d.Close(), d.Close()))
	})
	must(t, d.Bind())
	return d
}

func loadAdd(t *testing.T, d driver.Driver) driver.Function {
	t.Helper()
	image := driver.Image{Code: []byte("cu\x00bin"), Symbol: "add"}
	if !fake {
		c, err := nvrtc.New(os.DirFS("testdata"), d.Info().Arch)
		testneed.Missing(t, "nvrtc", err)
		image, err = c.Compile("add.cu", "add")
		must(t, err)
	}
	f, err := d.Load(image)
	must(t, err)
	return f
}

func TestGPUInfo(t *testing.T) {
	info := open(t).Info()
	t.Logf("%s driver: %+v", driver.Name, info)
	want := driver.Info{Name: "Fake GPU", UUID: "00112233-4455-6677-8899-aabbccddeeff", PCIBusID: "0000:3B:00.0",
		Arch: 86, Multiprocessors: 132, L2Bytes: 50 << 20, MemoryBytes: 80 << 30, DriverVersion: 12040}
	if fake && info != want || info.Name == "" || info.Arch < 50 || info.DriverVersion != driver.Version() {
		t.Errorf("Info = %+v", info)
	}
	for _, ordinal := range []int{-1, 1 << 32} {
		if _, err := driver.Open(ordinal); err == nil || errors.Is(err, driver.ErrNoGPU) {
			t.Errorf("Open(%d): %v, want an error other than ErrNoGPU", ordinal, err)
		}
	}
}

func TestGPUMemory(t *testing.T) {
	d := open(t)
	free, err := d.FreeMemory()
	if err != nil || free <= 0 || free >= d.Info().MemoryBytes {
		t.Errorf("FreeMemory = %d, %v", free, err)
	}
	_, err = d.Alloc(1 << 45)
	if !errors.Is(err, driver.ErrOutOfMemory) || !strings.Contains(err.Error(), "cuMemAlloc") || !strings.Contains(err.Error(), "CUDA_ERROR_OUT_OF_MEMORY") {
		t.Errorf("Alloc of 32 TiB: %v", err)
	}
	p, err := d.Alloc(100)
	must(t, err)
	must(t, d.Free(p))
}

func TestGPULaunch(t *testing.T) {
	const grid, block, addend = 3, 64, 1 << 40
	d := open(t)
	data, err := d.Alloc(8 * grid * block)
	must(t, err)
	staging, _, err := d.AllocPinned(8 * grid * block)
	must(t, err)
	mapped, mappedPtr, err := d.AllocPinned(8)
	must(t, err)
	start, err := d.NewEvent()
	must(t, err)
	end, err := d.NewEvent()
	must(t, err)
	for i := range grid * block {
		binary.NativeEndian.PutUint64(staging[8*i:], uint64(i))
	}
	launch := driver.Launch{Function: loadAdd(t, d), Grid: grid, Block: block, Params: []uint64{uint64(data), uint64(mappedPtr), addend}}

	must(t, errors.Join(d.CopyToDevice(data, staging), d.Record(start), d.Launch(launch), d.Record(end), d.Wait(end)))
	if got := binary.NativeEndian.Uint64(mapped); got != block {
		t.Errorf("the kernel left %d in mapped memory, want %d", got, block)
	}
	if elapsed, err := d.Elapsed(start, end); err != nil || elapsed <= 0 || fake && elapsed != 250*time.Microsecond {
		t.Errorf("Elapsed = %v, %v", elapsed, err)
	}
	must(t, errors.Join(d.CopyToHost(staging, data), d.SyncContext()))
	for i := range grid * block {
		if got := binary.NativeEndian.Uint64(staging[8*i:]); got != uint64(i+addend) {
			t.Fatalf("word %d = %#x", i, got)
		}
	}

	allocations := testing.AllocsPerRun(100, func() { must(t, errors.Join(d.Launch(launch), d.Sync())) })
	if driver.Name == "purego" && allocations != 0 {
		t.Errorf("a launch and its wait allocate %v times", allocations)
	}
	launch.Grid += 1 << 32
	if d.Launch(launch) == nil {
		t.Error("a grid past 32 bits was launched")
	}
}

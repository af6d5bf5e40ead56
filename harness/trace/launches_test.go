package trace

import (
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ebitengine/purego"

	"github.com/sparsetrace/sparsetrace/harness/activity"
	"github.com/sparsetrace/sparsetrace/harness/activity/cupti/cuptitest"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

// A fakeGPU drives the imitation of CUPTI.
type fakeGPU struct {
	kernel, peerCopy func(correlation uint32, duration time.Duration)
	place            func(device, context, stream uint32)
	refuse           func(bool)
	calls            atomic.Uint32
}

func (f *fakeGPU) load(t *testing.T) {
	handle, err := purego.Dlopen("libcuda.so.1", purego.RTLD_NOW)
	otf2test.Must(t, err)
	for name, function := range map[string]any{"fakeKernel": &f.kernel, "fakePeerCopy": &f.peerCopy, "fakePlace": &f.place, "fakeRefuse": &f.refuse} {
		purego.RegisterLibFunc(function, handle, name)
	}
}

// launch makes a kernel that a test can tell from others by its duration.
func (f *fakeGPU) launch(duration time.Duration) { f.kernel(f.calls.Add(1), duration) }

// launchers returns, by the duration of each launch, the path of the span it is tied to.
func launchers(t *testing.T, anchor string) map[uint64]string {
	paths, launchers := map[uint64]string{}, map[uint64]string{}
	for _, s := range spansOf(t, anchor) {
		if id := s.numbers[layout.ParamOperation]; strings.HasPrefix(s.location, "CUDA") {
			launchers[s.end-s.start] = paths[id]
		} else if id != 0 {
			paths[id] = s.path
		}
	}
	return launchers
}

// The libraries cannot be unloaded, so these tests have a process of their own.
func TestLaunches(t *testing.T) {
	const inChild = "SPARSETRACE_TEST_FAKE_GPU"
	if os.Getenv(inChild) == "" {
		otf2test.NeedLibrary(t)
		cmd := exec.Command(os.Args[0], "-test.run=^TestLaunches$")
		cmd.Env = slices.Concat(os.Environ(), cuptitest.Environment(t), []string{inChild + "=1"})
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	var gpu fakeGPU
	var logged strings.Builder
	log.SetOutput(&logged)
	wantNote := func(t *testing.T, tr *Trace, note string) {
		otf2test.Must(t, tr.Close())
		if description := open(t, tr.anchor()).Description; !strings.Contains(description, note) || !strings.Contains(logged.String(), note) {
			t.Errorf("the trace says %q, and the log %q", description, &logged)
		}
	}

	t.Run("CUDA loaded too late is reported", func(t *testing.T) {
		tr := startTrace(t)
		gpu.load(t)
		wantNote(t, tr, "open the GPU first")
	})

	t.Run("a CUPTI that cannot be had is reported", func(t *testing.T) {
		gpu.refuse(true)
		defer gpu.refuse(false)
		wantNote(t, startTrace(t), "another tool has it")
	})

	t.Run("a launch is tied to the innermost span of its own goroutine", func(t *testing.T) {
		tr := startTrace(t)
		want := map[uint64]string{1: "", 2: "outer", 3: "outer/inner", 4: "", 5: "outer", 6: ""}
		gpu.launch(1)
		outer := Begin("outer")
		gpu.launch(2)
		inner := Begin("inner")
		gpu.launch(3)
		Begin("forgotten")
		inner.End()
		inner.End()
		var others sync.WaitGroup
		others.Go(func() { gpu.launch(4) })
		for g := range 20 {
			want[uint64(100+g)] = fmt.Sprint("g", g)
			others.Go(func() {
				defer Begin(fmt.Sprint("g", g)).End()
				time.Sleep(time.Millisecond)
				gpu.launch(time.Duration(100 + g))
			})
		}
		others.Wait()
		gpu.peerCopy(gpu.calls.Add(1), 5)
		outer.End()
		gpu.launch(6)
		otf2test.WantError(t, tr.Close(), "1 span marked unended")
		if got := launchers(t, tr.anchor()); !maps.Equal(got, want) {
			t.Errorf("got  %v\nwant %v", got, want)
		}
	})

	t.Run("a span that another goroutine ends claims no launch", func(t *testing.T) {
		tr := startTrace(t)
		var other sync.WaitGroup
		other.Go(Begin("handed over").End)
		other.Wait()
		gpu.launch(1)
		otf2test.Must(t, tr.Close())
		if got := launchers(t, tr.anchor()); !maps.Equal(got, map[uint64]string{1: ""}) {
			t.Errorf("got %v", got)
		}
	})

	t.Run("streams lie in their contexts and devices", func(t *testing.T) {
		runtime.LockOSThread() // and the thread ends with its place
		tr := startTrace(t)
		for _, at := range [][3]uint32{{1, 3, 7}, {0, 1, 7}, {0, 1, 8}, {0, 2, 7}, {0, 1, 7}} {
			gpu.place(at[0], at[1], at[2])
			gpu.launch(10)
			time.Sleep(pollInterval / 3)
		}
		otf2test.Must(t, tr.Close())
		otf2test.Check(t, tr.anchor())
		r := open(t, tr.anchor())
		var got []string
		for _, l := range r.Locations.All() {
			if group := r.LocationGroups.At(l.Group); l.Type == otf2.LocationAcceleratorStream {
				context, _, _ := strings.Cut(group.Name, " of ")
				got = append(got, fmt.Sprint(r.SystemTree.At(group.Parent).Name, ", ", context, ", ", l.Name))
			}
		}
		if want := []string{
			"GPU 0, CUDA Context 1, CUDA[0:7]", "GPU 0, CUDA Context 1, CUDA[0:8]", "GPU 0, CUDA Context 2, CUDA[0:7]", "GPU 1, CUDA Context 3, CUDA[1:7]",
		}; !slices.Equal(got, want) {
			t.Errorf("got  %q\nwant %q", got, want)
		}
		if n := calls(t, tr.anchor())["scan<int>"]; n != 5 || !strings.Contains(otf2test.Print(t, tr.anchor(), "-G"), "Fake GPU") {
			t.Errorf("%d launches, or the GPU has no name", n)
		}
	})

	t.Run("tagging does not allocate", func(t *testing.T) {
		startTrace(t)
		if n := testing.AllocsPerRun(1000, func() { Begin("x").End() }); n > 0 {
			t.Errorf("%v allocations", n)
		}
	})

	t.Run("Close waits for launches, and reports those it lost", func(t *testing.T) {
		tr := startTrace(t)
		finished := time.Now().Add(300 * time.Millisecond)
		gpu.launch(time.Until(finished))
		gpu.launch(0) // has no times
		otf2test.WantError(t, tr.Close(), "1 activity records were dropped")
		if time.Now().Before(finished) || len(launchers(t, tr.anchor())) != 1 || !strings.Contains(open(t, tr.anchor()).Description, "dropped") {
			t.Errorf("the trace has %v", launchers(t, tr.anchor()))
		}
	})
}

func TestLateLaunchesAreSorted(t *testing.T) {
	records := make([]activity.Record, 3*disorder+5)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range records {
		records[i].Start = int64(i - random.IntN(disorder))
	}
	got := slices.Collect(inOrder(slices.Values(records)))
	if len(got) != len(records) || !slices.IsSortedFunc(got, func(a, b activity.Record) int { return int(a.Start - b.Start) }) {
		t.Errorf("%d of %d records, or not in order", len(got), len(records))
	}
}

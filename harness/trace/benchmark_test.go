package trace_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness/trace"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
	"github.com/sparsetrace/sparsetrace/reports/regions"
)

// The benchmarks here are fixtures, which leave traces in the working folder.
func fixture(b *testing.B) {
	if os.Getenv("SPARSETRACE_TEST_FIXTURES") == "" {
		b.Skip("TestBenchmarks runs it")
	}
}

func BenchmarkSort(b *testing.B) {
	fixture(b)
	trace.Benchmark(b, "traces")
	for b.Loop() {
		span := trace.Begin("sort")
		slices.Sort([]int{3, 1, 2})
		span.End()
	}
}

func upToN(b *testing.B) {
	fixture(b)
	trace.Benchmark(b, "traces")
	for range b.N {
		trace.Begin("step").End()
	}
}

func BenchmarkApart(b *testing.B) {
	b.Run("../n=1", upToN)
	b.Run("n=2", upToN)
}

func BenchmarkTogether(b *testing.B) {
	fixture(b)
	trace.Benchmark(b, "traces")
	b.Run("sub", upToN)
}

func TestBenchmarks(t *testing.T) {
	otf2test.NeedLibrary(t)
	self, err := os.Executable()
	otf2test.Must(t, err)
	cmd := exec.Command(self, "-test.run=^$", "-test.bench=Sort|Apart|Together", "-test.benchtime=50x", "-test.count=2")
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "SPARSETRACE_TEST_FIXTURES=1")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	got := map[string]string{}
	anchors, _ := filepath.Glob(filepath.Join(cmd.Dir, "traces/*/traces.otf2"))
	for _, anchor := range anchors {
		rows, err := regions.Read(anchor)
		otf2test.Must(t, err)
		calls := map[string]uint64{}
		for _, row := range rows {
			calls[row.Region] = row.Calls
		}
		got[filepath.Base(filepath.Dir(anchor))] = fmt.Sprint(calls)
	}
	// A parent's trace has every run of its children: the trial with b.N = 1 as well.
	want := map[string]string{"BenchmarkTogether.1": "map[BenchmarkTogether:1 BenchmarkTogether/sub:4 step:102]"}
	for _, count := range []string{".1", ".2"} {
		want["BenchmarkSort"+count] = "map[BenchmarkSort:1 sort:50]"
		want["BenchmarkApart_.._n=1"+count] = "map[BenchmarkApart/../n=1:1 step:50]"
		want["BenchmarkApart_n=2"+count] = "map[BenchmarkApart/n=2:1 step:50]"
	}
	if !maps.Equal(got, want) {
		t.Fatalf("got  %v\nwant %v", got, want)
	}
	otf2test.Check(t, anchors[0])
}

package harness_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness/activity"
	"github.com/sparsetrace/sparsetrace/harness/internal/ledger"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/record"
	"github.com/sparsetrace/sparsetrace/harness/sample"
	"github.com/sparsetrace/sparsetrace/harness/telemetry"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
	"github.com/sparsetrace/sparsetrace/reports"
)

// BenchmarkMergeCommand times profile merge, results.json included, on the 1,000 shards of
// 100 tasks. Each has 28 cases, as 14 workloads on two matrices make, with a thread, a stream
// and telemetry. The times in them are made up.
func BenchmarkMergeCommand(b *testing.B) {
	otf2test.NeedLibrary(b)
	const tasks, rounds, cases = 100, 5, 28
	for _, samples := range []int{1, 30} {
		b.Run(fmt.Sprint("samples=", samples), func(b *testing.B) {
			run := b.TempDir()
			for n := range tasks * rounds * 2 {
				writeShard(b, filepath.Join(run, layout.ShardsDir, fmt.Sprintf("%04d", n+1)), n+1, samples, ledger.Receipt{
					Share: ledger.Share{Plan: "plan", Task: n%tasks + 1, Tasks: tasks, Rounds: rounds, Cases: map[string]int{layout.Dense: cases, layout.Sparse: cases}},
					Round: n/tasks/2 + 1, Mode: []string{layout.Dense, layout.Sparse}[n/tasks%2],
				})
			}
			var out string
			for b.Loop() {
				out = b.TempDir()
				cmd := exec.Command(self, "merge", run, "--out", out)
				cmd.Env = append(os.Environ(), journalVariable+"=none")
				if output, err := cmd.CombinedOutput(); err != nil {
					b.Fatalf("%v\n%s", err, output)
				}
			}
			results, err := reports.Load(filepath.Join(out, layout.ResultsFile))
			if err != nil || results.Partial || len(results.Cases) != 2*tasks*cases {
				b.Fatal("the results are not whole:", err)
			}
		})
	}
}

func writeShard(b *testing.B, dir string, number, samples int, r ledger.Receipt) {
	cases, now := r.Cases[r.Mode], int64(1e18)+int64(number)*1e9
	shard, err := record.Create(dir, record.Origin{
		Number: number, Start: now, GPU: &driver.Info{Name: "Fake", UUID: fmt.Sprint("GPU-", r.Task)},
		Worker: layout.Worker{
			Version: layout.Version, Run: fmt.Sprint(r.Plan, "/task", r.Task), Plan: r.Plan, Round: r.Round, Mode: r.Mode, Cache: layout.Warm,
			PlannedCases: 2 * r.Tasks * cases, PlannedRounds: r.Rounds,
		},
	})
	otf2test.Must(b, err)
	for i := range cases {
		order := (r.Task-1)*cases + i + 1
		c := &record.Case{Interval: record.Interval{Start: now}, Readings: []telemetry.Reading{{Time: now}}, Case: layout.Case{
			Workload: fmt.Sprint("workload", i%14), Order: order, DType: "float32", Device: "cuda:0", Processor: "Fake",
			Input:  layout.Input{Name: fmt.Sprint("matrix", (order-1)/14), Shape: "9x9", Hash: fmt.Sprintf("%016x", (order-1)/14)},
			Status: layout.Verified, Entries: 1e6, Bytes: 1e7, Maps: 1, Timer: layout.TimerCUPTI,
		}}
		for range samples {
			span := sample.Span{Start: now, End: now + 1e4 + rand.Int64N(1e3), Repeats: 1}
			c.Spans, now = append(c.Spans, span), span.End
			for k := range int64(3) {
				c.Activity = append(c.Activity, activity.Record{
					Kind: activity.Kernel, Start: span.Start + 2e3*k, End: span.Start + 2e3*k + 1e3, Operation: len(c.Spans),
					Symbol: fmt.Sprint("kernel", i%14, "_", k), Blocks: 100, Threads: 256, Registers: 32,
				})
			}
		}
		c.End, r.Outcomes = now, append(r.Outcomes, ledger.Outcome{Order: order})
		otf2test.Must(b, shard.Write(c))
	}
	otf2test.Must(b, shard.Close(), reports.SaveRounds(filepath.Join(dir, layout.AnchorFile)), ledger.Write(dir, r))
}

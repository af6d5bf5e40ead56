package cli

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/activity"
	"github.com/sparsetrace/sparsetrace/workloads/peers"
)

const quickBench = "bench --device cpu --budget 1us --matrix uniform:6x4 "

func TestBenchWithoutPeers(t *testing.T) {
	w := newWorkspace(t)
	stdout, _ := w.profile(exitOK, quickBench+"--peers none --csc --int64 --dtype bool,complex128 --format csv")
	records, err := csv.NewReader(strings.NewReader(stdout)).ReadAll()
	if err != nil || len(records) != 1+2*14 || strings.Count(stdout, ",verified,") != 2*14 {
		t.Errorf("%v in\n%s", err, stdout)
	}
	w.wantAll(stdout, "transpose,uniform:6x4+csc+int64,complex128,")

	w.write("t.tns", "1 1 1 7\n")
	stdout, stderr := w.profile(exitOK, quickBench+"col-gather* --matrix t.tns --python ./nowhere --no-check")
	w.wantAll(stdout, "scipy is missing", "col-gather-unsorted", "col-gather: skipped: needs a matrix", "no peers' times", "3 results were not checked")
	w.wantAll(stderr, "running without scipy", "--python")
}

func TestBenchRefusesBadFlags(t *testing.T) {
	w := newWorkspace(t)
	for line, want := range map[string]string{
		"--peers cupy": "scipy, graphblas", "coo/slice": "no slash", "--launches": "needs a GPU", "--dtype half": "half", "--timeout 1us": "--timeout",
	} {
		_, stderr := w.profile(exitUsage, quickBench+line)
		w.wantAll(stderr, want)
	}
}

func TestBenchReport(t *testing.T) {
	w := workspace{T: t}
	launch := peers.Launch{Record: activity.Record{Symbol: "_Z4scanIiEvPT_", Blocks: 7}, Nanoseconds: 1500}
	results := &peers.Results{
		Processor: "a GPU", OnGPU: true, CopyRate: 1000, Timer: "cupti",
		Libraries: []peers.Library{{Name: "cupy", Version: "1"}, {Name: "torch", Version: "2"}},
		Rows: []*peers.Row{
			{
				Workload: "col-gather", Matrix: "=a|b", DType: "float32", Checked: true, Bytes: 1e6, OperandBytes: 30, ResultBytes: 10, ScratchBytes: 20,
				Modes: []*peers.Mode{{Name: "sparse", Wall: 2e3, Traced: 3e3, Launches: []peers.Launch{launch}}, {Name: "dense", Wall: 9e3}},
				Peers: []peers.Outcome{{Peer: "cupy", Status: peers.Agrees, Nanoseconds: 8e3}, {Peer: "torch", Status: peers.Differs, Reason: "other values"}},
			},
			{Workload: "sample", Matrix: "=a|b", DType: "float32", Err: harness.Wrongf("a cell")},
		},
	}
	for format, parts := range map[string][]string{
		"table": {
			"col-gather sparse 2.00µs 9.00µs 3.00µs 8.00µs differs cupy 4.00x 1.00µs 0.50x", "col-gather: torch differs: other values", "sample: wrong: a cell",
			"sparse scan<int> 7 0 0 1.50µs", "1 of the 2 rows is 4.00x the best peer, which misses the target of 6x", "the slower id-map mode loses",
		},
		"markdown": {`### =a\|b, float32`},
		"csv":      {"col-gather,'=a|b,float32,0,verified,sparse,2000,9000,3000,1500,cupy,8000,4,1000,", ",8000,agrees,,differs", "sample,'=a|b,float32,0,wrong,,,"},
	} {
		var out strings.Builder
		if err := benchSheet(results, true).Write(&out, format); err != nil {
			t.Fatal(err)
		}
		w.wantAll(strings.Join(strings.Fields(out.String()), " "), parts...)
	}
}

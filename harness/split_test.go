package harness_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/cudatest"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/toolkit"
	"github.com/sparsetrace/sparsetrace/kernels/testneed"
	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
	"github.com/sparsetrace/sparsetrace/reports"
)

func TestTasksOnSeveralHosts(t *testing.T) {
	if exec.Command("unshare", "-run", "hostname", "a").Run() != nil {
		t.Skip("needs a namespace in which to name a host")
	}
	s := newSite(t)
	// A host has no network, in which libotf2 would look its name up.
	task := func(n int, more string) *launch {
		return s.start(fmt.Sprintf("%s--task %d/3 %s", twoRounds, n, more), "unshare", "-run", "sh", "-c", `hostname node$0 && exec "$@"`, fmt.Sprint(n))
	}
	first, third := task(1, ""), task(3, "")
	first.end(0, "task 1 of 3: 4 of 12 cases", "still lacks")
	third.end(0, "still lacks")
	task(3, "").end(1, "is not empty")
	task(2, "--seed 2").end(1, "--seed was 1 and is 2", "--task 1/1")

	s.start("merge run --out some").end(0, "missing all shards of task 2 of 3")
	if results := s.results("some"); !results.Partial || len(results.Cases) != 8 {
		t.Errorf("%d cases; partial: %v", len(results.Cases), results.Partial)
	}
	task(2, "").end(0, "Measured on 3 hosts", "clock", "wrote run/traces.otf2")
	s.wantWhole("run", 12, 2)
	otf2test.Check(t, s.path("run/traces.otf2"))
	r, err := otf2.Open(s.path("run/traces.otf2"))
	if otf2test.Must(t, err); r.SystemTree.Len() != 1+3 {
		t.Errorf("the system tree has %d nodes", r.SystemTree.Len())
	}
}

func TestOneProcessResumesManyTasks(t *testing.T) {
	s := newSite(t)
	s.start(twoRounds + "--task 1/3").end(0)
	s.stall(3, twoRounds+"--task 2/3").kill()
	s.wantNoWorker()
	s.start(twoRounds + "--resume").end(0)
	s.wantWhole("run", 12, 2)
	if got := len(s.journal()); got != 24+1 {
		t.Errorf("%d cases were begun, want all and the killed one", got)
	}
	s.start(twoRounds+"--resume --task 4/4").end(0, "nothing to do")
}

func TestARunThatAnotherTaskLeftUnfinishedFails(t *testing.T) {
	s := newSite(t)
	s.stall(1, twoRounds+"--task 2/2").kill()
	s.start(twoRounds+"--task 1/2").end(1, "PARTIAL", "--resume")
}

func TestATaskThatWasTakenForDeadMergesItsShards(t *testing.T) {
	s := newSite(t, pauseVariable+"=50ms")
	late := s.start(twoRounds + "--task 2/2")
	s.waitFor("a case", func() bool { return len(s.journal()) > 0 })
	otf2test.Must(t, late.Process.Signal(syscall.SIGSTOP))
	leases, _ := filepath.Glob(s.path("run/claims/*.1"))
	for _, lease := range leases {
		otf2test.Must(t, os.Truncate(lease, 0)) // as good as run out
	}
	s.start(twoRounds+"--task 1/2").end(1, "PARTIAL")
	otf2test.Must(t, late.Process.Signal(syscall.SIGCONT))
	late.end(0, "wrote run/traces.otf2")
	s.wantWhole("run", 12, 2)
}

// inStep returns the variables of one of the tasks that srun starts on a host.
func inStep(task, tasks int) []string {
	return []string{
		"SLURM_JOB_ID=9", "SLURM_STEP_ID=0", fmt.Sprint("SLURM_STEP_NUM_TASKS=", tasks), fmt.Sprint("SLURM_PROCID=", task),
		fmt.Sprint("SLURM_LOCALID=", task), "SLURM_GTIDS=" + "0,1,2,3"[:2*tasks-1],
	}
}

// cards returns how many cases each of the fake GPUs has measured.
func cards(results *reports.Results) string {
	counts := make([]int, 3)
	for _, c := range results.Cases {
		counts[results.Runs[c.Rounds[0].Run].GPU[1]-'0']++
	}
	return fmt.Sprint(counts)
}

func TestSeveralGPUs(t *testing.T) {
	_, err := toolkit.Find(toolkit.NVRTC)
	testneed.Missing(t, "nvrtc", err)
	lib := t.TempDir()
	if output, err := exec.Command("cc", "-shared", "-fPIC", "-I", cudatest.Include(t), "-o", lib+"/libcuda.so.1", "testdata/gpus.c").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	// All these runs share a kernel cache, which the first workers fill at the same time.
	machine := func(t *testing.T, models string) site {
		return newSite(t, "LD_LIBRARY_PATH="+lib, "SPARSETRACE_CACHE="+lib, "FAKE_GPUS="+models)
	}
	const line = quick + "many --rounds 2 --timer events --device "

	t.Run("without Slurm", func(t *testing.T) {
		for device, want := range map[string][2]string{"cuda:all": {"[4 4 4]", "On cuda:0,1,2,"}, "cuda:2,0": {"[6 0 6]", "On cuda:0,2,"}} {
			s := machine(t, "AAA")
			s.start(line+device).end(0, want[1], "GPUs of 1 host")
			if got := cards(s.wantWhole("run", 12, 2)); got != want[0] {
				t.Errorf("%s: %s", device, got)
			}
			otf2test.Check(t, s.path("run/traces.otf2"))
		}
		s := machine(t, "AA")
		s.start(line+"cuda:1,2").end(1, "there is no GPU 2")
		s.start(line + "cuda:0").end(0)
		s.start(line + "cuda:1 --out other").end(0)
		s.start("merge run other --out both").end(0)
		s.start("report both").end(0, "On cuda:0, warm", "On cuda:1, warm")
	})

	t.Run("tasks that see all GPUs take one each", func(t *testing.T) {
		s := machine(t, "AAA").with("CUDA_VISIBLE_DEVICES=2,1")
		first, second := s.with(inStep(0, 2)...).start(line+"auto"), s.with(inStep(1, 2)...).start(line+"auto")
		first.end(0)
		second.end(0)
		if got := cards(s.wantWhole("run", 12, 2)); got != "[0 6 6]" {
			t.Error(got)
		}
	})

	t.Run("tasks that see one GPU take turns", func(t *testing.T) {
		s := machine(t, "A")
		first := s.with(inStep(0, 2)...).stall(1, line+"cuda")
		s.with(inStep(1, 2)...).start(line+"cuda --time-limit 2s").end(1, "task 2 waits for its turn")
		if len(s.workers()) != 1 {
			t.Error("the GPU was shared")
		}
		first.kill()
	})

	t.Run("models are never pooled", func(t *testing.T) {
		s := machine(t, "AB")
		// Each task calls its card cuda:0.
		first := s.with(inStep(0, 2)...).with("CUDA_VISIBLE_DEVICES=0").start(line + "auto")
		second := s.with(inStep(1, 2)...).with("CUDA_VISIBLE_DEVICES=1").start(line + "auto")
		s.wantAll(first.end(0)+second.end(0), "On cuda:0, warm cache, Fake A", "On cuda:0, warm cache, Fake B")
		s.wantWhole("run", 12, 2)
		s.start(line + "cuda:0 --out other").end(0)
		s.start("merge run other --out both").end(0)
		results := s.results("both")
		for _, c := range results.Cases {
			for _, round := range c.Rounds {
				if card := results.Runs[round.Run].GPU[1] - '0'; c.Processor != "Fake "+"AB"[card:card+1] {
					t.Errorf("%s on %s has a round from GPU %d", c.Subject(), c.Processor, card)
				}
			}
		}
		if len(results.Cases) != 12+6 {
			t.Errorf("%d cases", len(results.Cases))
		}
	})

	t.Run("on another GPU unfinished cases start again", func(t *testing.T) {
		s := machine(t, "AA")
		l := s.with("CUDA_VISIBLE_DEVICES=0").stall(18+3, line+"cuda") // two cases are finished
		otf2test.Must(t, l.Process.Signal(syscall.SIGTERM))
		l.end(1, "PARTIAL")
		s.with("CUDA_VISIBLE_DEVICES=1").start(line+"cuda --resume --time-limit 1h").end(0, "8 unfinished cases start again")
		if got := cards(s.wantWhole("run", 12, 2)); got != "[4 8 0]" {
			t.Error(got)
		}
		s.start(line+"cpu --resume").end(1, "--device was cuda and is cpu")
	})
}

package hostmem

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestLimits(t *testing.T) {
	const (
		v1 = "30 25 0:26 %s ROOT/cg rw - cgroup cgroup rw,memory\n"
		v2 = "30 25 0:26 %s ROOT/cg rw - cgroup2 cgroup2 rw\n"
	)
	for name, test := range map[string]struct {
		files map[string]string
		want  int
	}{
		"no groups": {nil, 1000 << 10},
		"Slurm with v2": {map[string]string{
			"proc/1/mountinfo":             fmt.Sprintf(v2, "/"),
			"proc/1/cgroup":                "0::/job_7/step_0/task_0\n",
			"cg/job_7/memory.max":          "9000\n",
			"cg/job_7/memory.current":      "5000\n",
			"cg/job_7/memory.stat":         "anon 2000\nactive_file 1000\ninactive_file 2000\n",
			"cg/job_7/step_0/memory.max":   "max\n",
			"cg/job_8/step_0/memory.max":   "10\n",
			"cg/job_7/step_0/task_0/other": "",
		}, 7000},
		"Slurm with v1": {map[string]string{
			"proc/1/mountinfo":                      fmt.Sprintf(v1, "/"),
			"proc/1/cgroup":                         "5:cpu:/job_8\n4:memory:/job_7/step_0\n",
			"cg/job_8/memory.limit_in_bytes":        "10\n",
			"cg/job_7/memory.limit_in_bytes":        "9000\n",
			"cg/job_7/memory.usage_in_bytes":        "5000\n",
			"cg/job_7/memory.stat":                  "inactive_file 1\ntotal_inactive_file 500\n",
			"cg/job_7/step_0/memory.limit_in_bytes": "9223372036854771712\n",
		}, 4500},
		"container over its limit": {map[string]string{
			"proc/1/mountinfo":  fmt.Sprintf(v2, "/box"),
			"proc/1/cgroup":     "0::/box\n",
			"cg/memory.max":     "9000\n",
			"cg/memory.current": "9100\n",
		}, 0},
	} {
		root := t.TempDir()
		write := func(file, text string) {
			file = filepath.Join(root, file)
			if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(file, []byte(strings.ReplaceAll(text, "ROOT", root)), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		write("proc/meminfo", "MemTotal: 4000 kB\nMemAvailable: 1000 kB\n")
		write("proc/1/comm", "test")
		for file, text := range test.files {
			write(file, text)
		}
		if err := os.Symlink("1", filepath.Join(root, "proc/self")); err != nil {
			t.Fatal(err)
		}
		if got := available(filepath.Join(root, "proc")); got != test.want {
			t.Errorf("%s: %d bytes, want %d", name, got, test.want)
		}
	}
}

func TestAddressLimit(t *testing.T) {
	var old unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_AS, &old); err != nil {
		t.Fatal(err)
	}
	var pages uint64
	statm, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(statm), &pages); err != nil {
		t.Fatal(err)
	}
	const room = 512 << 20
	if err := unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: min(pages*uint64(os.Getpagesize())+room, old.Cur), Max: old.Max}); err != nil {
		t.Fatal(err)
	}
	got := Available()
	if err := unix.Setrlimit(unix.RLIMIT_AS, &old); err != nil {
		t.Fatal(err)
	}
	if got <= 0 || got > room {
		t.Errorf("%d bytes are available under a limit that leaves %d", got, room)
	}
}

func TestCheck(t *testing.T) {
	if err := Check(4<<20, 8); err != nil {
		t.Error(err)
	}
	for count, want := range map[int]string{1 << 50: "needs 8.0 PiB of memory", math.MaxInt: "needs more than 8 EiB"} {
		if err := Check(count, 8); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

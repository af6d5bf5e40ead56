package slurm_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sparsetrace/sparsetrace/kernels/testneed"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

const isolatedVariable = "SPARSETRACE_TEST_ISOLATED"

// isolated reports whether the test runs in a network of its own, which has only
// loopback. If not, it runs the test again in one. This Slurm trusts whoever reaches it.
func isolated(t *testing.T) bool {
	if os.Getenv(isolatedVariable) != "" {
		return true
	}
	for _, program := range []string{"slurmctld", "slurmd", "sbatch", "ip", "ss"} {
		_, err := exec.LookPath(program)
		testneed.Missing(t, "slurm", err)
	}
	if os.Getuid() != 0 {
		testneed.Missing(t, "slurm", errors.New("slurmd needs root"))
	}
	// Every process in the namespace ends with the first. Slurm resolves no name, not even
	// an address, on a host that has only 127.0.0.1.
	namespaces := []string{"--net", "--uts", "--pid", "--mount-proc", "--kill-child"}
	testneed.Missing(t, "slurm", exec.Command("unshare", append(namespaces, "true")...).Run())
	const script = `hostname localhost && ip link set lo up && ip address add 127.0.0.2/8 dev lo && "$@"; exit`
	cmd := exec.Command("unshare", append(namespaces, "sh", "-c", script, "sh", os.Args[0], "-test.v", "-test.timeout=5m", "-test.parallel=16", "-test.run=^"+t.Name()+"$")...)
	cmd.Env = []string{isolatedVariable + "=1"}
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "SLURM_") && !strings.HasPrefix(variable, "SBATCH_") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output, err := cmd.CombinedOutput()
	if t.Logf("%s", output); err != nil {
		t.Error(err)
	}
	return false
}

const configuration = `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SlurmdParameters=config_overrides
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
StateSaveLocation=%[1]s
SlurmdSpoolDir=%[1]s
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdPidFile=%[1]s/slurmd.pid
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=32 Gres=gpu:8
PartitionName=all Nodes=ALL Default=YES State=UP
`

// startSlurm starts a cluster of one node, on which the test binary is profile. It has
// files that stand for GPUs, so that jobs can ask for them.
func startSlurm(t *testing.T) {
	dir := t.TempDir()
	self, err := os.Executable()
	otf2test.Must(t, err, os.Symlink(self, filepath.Join(dir, "profile")),
		os.WriteFile(filepath.Join(dir, "slurm.conf"), fmt.Appendf(nil, configuration, dir), 0o600),
		os.WriteFile(filepath.Join(dir, "gres.conf"), fmt.Appendf(nil, "Name=gpu File=%s/gpu[0-7]\n", dir), 0o600))
	for i := range 8 {
		otf2test.Must(t, os.Symlink(os.DevNull, filepath.Join(dir, fmt.Sprint("gpu", i))))
	}
	t.Setenv("SLURM_CONF", filepath.Join(dir, "slurm.conf"))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	for _, daemon := range []string{"slurmctld", "slurmd"} {
		log, err := os.Create(filepath.Join(dir, daemon+".log"))
		otf2test.Must(t, err)
		cmd := exec.CommandContext(t.Context(), daemon, "-D")
		cmd.Stdout, cmd.Stderr, cmd.WaitDelay = log, log, 5*time.Second
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
		otf2test.Must(t, cmd.Start(), log.Close())
		t.Cleanup(func() {
			_ = cmd.Wait() // it was told to end
			if text, _ := os.ReadFile(log.Name()); t.Failed() {
				t.Logf("%s", text)
			}
		})
	}
	waitFor(t, "the node", func() bool { state, _ := try(t, dir, "sinfo -h -o %T"); return state == "idle\n" })
	wantOnlyLoopback(t)
}

func wantOnlyLoopback(t *testing.T) {
	t.Helper()
	sockets := shell(t, "", "ss -Hltun")
	for line := range strings.Lines(sockets) {
		if !strings.HasPrefix(strings.Fields(line)[4], "127.") {
			t.Fatalf("Slurm listens beyond loopback:\n%s", sockets)
		}
	}
	if sockets == "" {
		t.Fatal("nothing listens")
	}
}

func try(t *testing.T, dir, script string) (string, error) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", script)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	output, err := cmd.CombinedOutput()
	return string(output), cmp.Or(ctx.Err(), err)
}

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	output, err := try(t, dir, script)
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return output
}

func waitFor(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !condition(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

package harness

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/sparsetrace/sparsetrace/harness/internal/sharedfs"
	"github.com/sparsetrace/sparsetrace/kernels/hostmem"
)

const (
	// exitGrace is how long a worker that has been told to stop may take over it.
	exitGrace = 10 * time.Second
	// killGrace is how long a stopped run waits for a worker that is stuck in the driver.
	killGrace = time.Second
)

// Tests replace these.
var (
	// signalLag is the time by which a signal for the whole job may reach a worker
	// before the runner, as Slurm's does.
	signalLag = time.Second
	oomKills  = hostmem.Kills
)

// A process is the runner's end of a worker.
type process struct {
	cmd               *exec.Cmd
	ended             chan struct{} // closed when cmd has been waited for
	requests, replies *os.File
	encoder           *gob.Encoder
	decoder           *gob.Decoder
	log               string
	oomKills          int             // when it started
	recipes           map[*Recipe]int // those that it has been sent
}

// startProcess starts a worker, which is killed if ctx is cancelled or the
// calling thread ends. What it prints goes to the file log.
func startProcess(ctx context.Context, store *os.File, log string) (*process, error) {
	output, err := os.Create(log)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirRequests.Close()
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, requests.Close())
	}
	defer theirReplies.Close()

	// This path stays the running program even if its file is rebuilt meanwhile.
	cmd := exec.Command("/proc/self/exe")
	cmd.Args = []string{os.Args[0], "worker"}
	cmd.Env = append(os.Environ(), workerVariable+"=1")
	cmd.Stdout, cmd.Stderr = output, output
	cmd.ExtraFiles = []*os.File{theirRequests, theirReplies, store}
	// In a group of its own, so that a Ctrl-C is not taken for a crash.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	p := &process{
		cmd: cmd, ended: make(chan struct{}), requests: requests, replies: replies,
		encoder: gob.NewEncoder(requests), decoder: gob.NewDecoder(replies),
		log: log, oomKills: oomKills(), recipes: map[*Recipe]int{},
	}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("start worker: %w", err), requests.Close(), replies.Close())
	}
	// If memory runs out, the kernel should take the worker and leave the runner.
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", cmd.Process.Pid), []byte("1000"), 0)
	unwatch := context.AfterFunc(ctx, p.kill)
	go func() {
		_ = cmd.Wait() // how it ended is in ProcessState
		unwatch()
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // whatever a workload has started
		close(p.ended)
	}()
	return p, nil
}

// kill ends the worker, and with it any call.
func (p *process) kill() {
	_, _, _ = p.cmd.Process.Kill(), p.requests.Close(), p.replies.Close()
}

// abridge returns t without its recipe if the worker has that already.
func (p *process) abridge(t task) task {
	if t.Recipe == nil || t.tooBig != nil {
		return t
	}
	if t.RecipeID = p.recipes[t.Recipe]; t.RecipeID > 0 {
		t.Recipe = nil
	} else {
		t.RecipeID = len(p.recipes) + 1
		p.recipes[t.Recipe] = t.RecipeID
	}
	return t
}

// call sends a message and reads the answer. After an error the worker is gone.
func (p *process) call(ctx context.Context, timeout time.Duration, message, answer any) error {
	deadline := time.Now().Add(timeout)
	err := errors.Join(p.requests.SetWriteDeadline(deadline), p.replies.SetReadDeadline(deadline))
	if err == nil {
		err = p.encoder.Encode(message)
	}
	if err == nil {
		err = p.decoder.Decode(answer)
	}
	if err == nil {
		return nil
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		_ = p.cmd.Process.Signal(syscall.SIGQUIT) // Go prints its stacks, and exits
		if p.stop(ctx, killGrace); exists(p.log) {
			return fmt.Errorf("no result after %v, the --timeout (see %s)", timeout, p.log)
		}
		return fmt.Errorf("no result after %v, the --timeout", timeout)
	}
	if !p.stop(ctx, exitGrace) || ctx.Err() != nil {
		return errors.New("the worker does not answer")
	}
	return p.causeOfDeath(ctx)
}

func (p *process) causeOfDeath(ctx context.Context) error {
	state := p.cmd.ProcessState
	status := state.Sys().(syscall.WaitStatus)
	sizes := func() string {
		const kibibyte = 1 << 10
		peak := uint64(state.SysUsage().(*syscall.Rusage).Maxrss) * kibibyte
		return fmt.Sprintf("it had taken %s, and %s is available without it", humanize.IBytes(peak), humanize.IBytes(uint64(hostmem.Available())))
	}
	if cause := findInLog(p.log, `^((?:panic|fatal error|worker|SIG[A-Z]+): .*)`); strings.HasPrefix(cause, "fatal error") && strings.Contains(cause, "out of memory") {
		asked := ""
		if size, err := strconv.ParseUint(findInLog(p.log, `^runtime\.mallocgc\((0x[0-9a-f]+)`), 0, 64); err == nil {
			asked = fmt.Sprintf("it asked for %s; ", humanize.IBytes(size))
		}
		return fmt.Errorf("worker ran out of memory: %s%s (see %s)", asked, sizes(), p.log)
	} else if cause != "" {
		return fmt.Errorf("worker crashed: %s (see %s)", cause, p.log)
	}
	if status.Signal() == syscall.SIGKILL && oomKills() > p.oomKills {
		return fmt.Errorf("worker was killed for lack of memory: %s", sizes())
	}
	if status.Signaled() {
		sharedfs.Sleep(ctx, signalLag)
	}
	if status.Signal() == syscall.SIGKILL { // not every kernel counts its kills
		return fmt.Errorf("worker ended: %v; %s", state, sizes())
	}
	return fmt.Errorf("worker ended: %v", state)
}

// stop ends the worker, by force after grace, and reports whether it has ended. It
// may be called twice.
func (p *process) stop(ctx context.Context, grace time.Duration) (ended bool) {
	_ = p.requests.Close()
	p.wait(ctx, grace)
	p.kill()
	// The next worker must not meet this one on the device, but a stopped run has no next.
	ended = p.wait(ctx, exitGrace) || p.wait(context.WithoutCancel(ctx), killGrace)
	if info, err := os.Stat(p.log); err == nil && info.Size() == 0 {
		_ = os.Remove(p.log)
	}
	return ended
}

func (p *process) wait(ctx context.Context, d time.Duration) (ended bool) {
	select {
	case <-p.ended:
		return true
	case <-ctx.Done():
	case <-time.After(d):
	}
	return false
}

// findInLog returns the group of a pattern, from the first line of a worker's log that matches.
func findInLog(log, pattern string) string {
	file, err := os.Open(log)
	if err != nil {
		return ""
	}
	defer file.Close()
	wanted := regexp.MustCompile(pattern)
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if match := wanted.FindSubmatch(lines.Bytes()); match != nil {
			return string(match[1])
		}
	}
	return ""
}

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
	"syscall"
	"time"
)

// exitGrace is how long a worker that has been told to stop may take over it.
const exitGrace = 10 * time.Second

// A process is the runner's end of a worker.
type process struct {
	cmd               *exec.Cmd
	requests, replies *os.File
	encoder           *gob.Encoder
	decoder           *gob.Decoder
	log               string
	timeout           time.Duration
}

// startProcess starts a worker, which is killed if ctx is cancelled or the
// calling thread ends. What it prints goes to the file log.
func startProcess(ctx context.Context, store *os.File, log string, timeout time.Duration) (*process, error) {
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
	cmd := exec.CommandContext(ctx, "/proc/self/exe")
	cmd.Args = []string{os.Args[0], "worker"}
	cmd.Env = append(os.Environ(), workerVariable+"=1")
	cmd.Stdout, cmd.Stderr = output, output
	cmd.ExtraFiles = []*os.File{theirRequests, theirReplies, store}
	// In a group of its own, so that a Ctrl-C is not taken for a crash.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("start worker: %w", err), requests.Close(), replies.Close())
	}
	return &process{cmd, requests, replies, gob.NewEncoder(requests), gob.NewDecoder(replies), log, timeout}, nil
}

// call sends a message and reads the answer. After an error the worker is gone.
func (p *process) call(message, answer any) error {
	err := p.replies.SetReadDeadline(time.Now().Add(p.timeout))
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
		p.stop(0)
		return fmt.Errorf("no result after %v, the --timeout", p.timeout)
	}
	p.stop(exitGrace)
	if cause := crashLine(p.log); cause != "" {
		return fmt.Errorf("worker crashed: %s (see %s)", cause, p.log)
	}
	return fmt.Errorf("worker ended: %v", p.cmd.ProcessState)
}

// stop ends the worker, by force after grace, and waits for it. It may be called twice.
func (p *process) stop(grace time.Duration) {
	if p.cmd.ProcessState != nil {
		return
	}
	// How the worker ends is of no account here, and is kept in ProcessState.
	_ = p.requests.Close()
	force := time.AfterFunc(grace, func() { _ = p.cmd.Process.Kill() })
	_ = p.cmd.Wait()
	force.Stop()
	_ = p.replies.Close()
	if info, err := os.Stat(p.log); err == nil && info.Size() == 0 {
		_ = os.Remove(p.log)
	}
}

// crashLine returns the line of a worker's log in which it says why it died.
func crashLine(log string) string {
	file, err := os.Open(log)
	if err != nil {
		return ""
	}
	defer file.Close()
	cause := regexp.MustCompile(`^(panic|fatal error|worker|SIG[A-Z]+): `)
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if cause.Match(lines.Bytes()) {
			return lines.Text()
		}
	}
	return ""
}

package peers

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

//go:embed peer.py
var script string

const (
	// startLimit allows for importing a large library from a cold network file system.
	startLimit = 3 * time.Minute
	exitLimit  = 5 * time.Second
)

type reply struct {
	Version     string
	Digest      digest
	Nanoseconds float64
	Unsupported bool
	Error       string
}

// A process is a Python that serves one library. Between requests it is stopped,
// since idle OpenMP threads spin and would take cores from whoever is being timed.
//
// It dies with the thread that starts it.
type process struct {
	command *exec.Cmd
	input   io.WriteCloser
	pipe    *os.File
	replies *json.Decoder
	output  bytes.Buffer
}

func startProcess(ctx context.Context, python, library string, gpu, threads int) (*process, error) {
	// Under -c, Python would look for modules in the user's working folder first.
	const loader = "import sys; sys.path = [p for p in sys.path if p]; exec(compile(sys.argv.pop(), 'peer.py', 'exec'))"
	p := &process{command: exec.CommandContext(ctx, python, "-c", loader, library, strconv.Itoa(gpu), strconv.Itoa(threads), script)}
	// We allocate from a warm pool. Without these, glibc would hand a CPU peer's large
	// arrays back to the kernel, and its times would be mostly page faults.
	p.command.Env = append(os.Environ(), "MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=1099511627776")
	p.command.Stdout, p.command.Stderr = &p.output, &p.output
	p.command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	p.command.WaitDelay = time.Second
	input, err := p.command.StdinPipe()
	if err != nil {
		return nil, err
	}
	pipe, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	p.command.ExtraFiles = []*os.File{theirs}
	if err := p.command.Start(); err != nil {
		pipe.Close()
		return nil, err
	}
	p.input, p.pipe, p.replies = input, pipe, json.NewDecoder(pipe)
	return p, nil
}

// ask is receive for the reply to a request.
func (p *process) ask(r request, limit time.Duration) (reply, error) {
	// If these fail the process has ended, and receive says why.
	_ = p.command.Process.Signal(syscall.SIGCONT)
	_ = json.NewEncoder(p.input).Encode(r)
	return p.receive(limit)
}

// receive waits for the next reply. After an error the process has ended.
func (p *process) receive(limit time.Duration) (r reply, err error) {
	if err = p.pipe.SetReadDeadline(time.Now().Add(limit)); err == nil {
		err = p.replies.Decode(&r)
	}
	if err == nil {
		_ = p.command.Process.Signal(syscall.SIGSTOP) // the next ask will notice a death
		return r, nil
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		_ = p.end(0)
		return r, fmt.Errorf("no answer within %v", limit)
	}
	ended := p.end(exitLimit) // Python closes the pipe before it has printed its reason
	output := strings.TrimSpace(p.output.String())
	if ended != nil && p.command.ProcessState.Exited() && output != "" {
		return r, errors.New(output[strings.LastIndexByte(output, '\n')+1:])
	}
	return r, fmt.Errorf("its process ended: %w", cmp.Or(ended, err))
}

// end lets the process exit by itself, so that OpenMP removes its files from
// /dev/shm, and kills it if it takes longer than limit.
func (p *process) end(limit time.Duration) error {
	defer p.pipe.Close()
	defer time.AfterFunc(limit, func() { _ = p.command.Process.Kill() }).Stop()
	p.input.Close()
	_ = p.command.Process.Signal(syscall.SIGCONT) // it may have ended already
	return p.command.Wait()
}

// A peer is a library, and the process that serves it now.
type peer struct {
	name    string
	start   func() (*process, error)
	process *process // nil after a crash, until it is needed again
}

// solve has the peer time one request, whose result must have the given digest.
func (p *peer) solve(r request, want digest, limit time.Duration) Outcome {
	answer, err := p.ask(r, limit)
	switch {
	case err != nil:
		p.process = nil
		return Outcome{Peer: p.name, Status: Failed, Reason: err.Error()}
	case answer.Error != "":
		// An error can leave a CUDA context unusable for every later case.
		if strings.Contains(answer.Error, "CUDA") {
			p.close()
		}
		reason, _, _ := strings.Cut(answer.Error, "\n")
		return Outcome{Peer: p.name, Status: Failed, Reason: reason}
	case answer.Unsupported:
		return Outcome{Peer: p.name, Status: Unsupported}
	case answer.Digest != want:
		return Outcome{Peer: p.name, Status: Differs, Reason: want.contrast(answer.Digest)}
	}
	return Outcome{Peer: p.name, Status: Agrees, Nanoseconds: answer.Nanoseconds}
}

func (p *peer) ask(r request, limit time.Duration) (_ reply, err error) {
	if p.process == nil {
		if p.process, err = p.start(); err == nil {
			_, err = p.process.receive(startLimit)
		}
		if err != nil {
			return reply{}, err
		}
	}
	return p.process.ask(r, limit)
}

func (p *peer) close() {
	if p.process != nil {
		_ = p.process.end(exitLimit) // all its answers are in
		p.process = nil
	}
}

package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// A message is what a probe tells the doctor. It travels on a pipe of its own,
// because libraries write to standard output.
type message struct {
	Finding *Finding
	Step    *step
	GPUs    int
}

const messageFD = 3

// A step is announced before it is taken, so that a crash is laid at its door.
type step struct{ Topic, Remedy string }

type result struct {
	findings []Finding
	gpus     int
	died     bool
}

// run gathers what a probe says, and adds a fault if it does not end well.
func (d Doctor) run(ctx context.Context, probe string) (r result) {
	current := step{probe, "check that this program can start itself"}
	err := d.listen(ctx, probe, func(m message) {
		if m.Finding != nil {
			r.findings = append(r.findings, *m.Finding)
		}
		if m.Step != nil {
			current = *m.Step
		}
		r.gpus += m.GPUs
	})
	if err != nil {
		r.died = true
		r.findings = append(r.findings, Finding{current.Topic, Fault, fmt.Sprintf("%v; %s", err, current.Remedy)})
	}
	return r
}

func (d Doctor) listen(ctx context.Context, probe string, hear func(message)) error {
	pipe, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	defer pipe.Close()
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	args := d.Command(probe)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	cmd.ExtraFiles = []*os.File{theirs}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	err = cmd.Start()
	theirs.Close()
	if err != nil {
		return err
	}
	// A process that is stuck in the kernel outlives SIGKILL, so nothing may wait for it.
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()

	hung := fmt.Errorf("no answer in %v", d.Timeout)
	for decoder := json.NewDecoder(pipe); err == nil; {
		var m message
		if err = pipe.SetReadDeadline(time.Now().Add(d.Timeout)); err == nil {
			err = decoder.Decode(&m)
		}
		hear(m)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return hung
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	select {
	case err := <-exited:
		if err != nil {
			cause, _, _ := strings.Cut(stderr.String(), "\n")
			return fmt.Errorf("the process that tried it crashed (%s)", cmp.Or(cause, err.Error()))
		}
		return nil
	case <-time.After(d.Timeout):
		return hung
	}
}

// A reporter is a probe's end of the pipe.
type reporter struct{ encoder *json.Encoder }

func newReporter() reporter {
	syscall.CloseOnExec(messageFD) // a helper that the driver starts must not hold the pipe open
	return reporter{json.NewEncoder(os.NewFile(messageFD, "doctor"))}
}

func (r reporter) send(m message) {
	_ = r.encoder.Encode(m) // it fails only if nobody listens
}

// check reports what examine finds. remedy is for the case that it never returns.
func (r reporter) check(topic, remedy string, examine func() (Status, string)) Status {
	r.send(message{Step: &step{topic, remedy}})
	status, text := examine()
	r.send(message{Finding: &Finding{topic, status, text}})
	return status
}

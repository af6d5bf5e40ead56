package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sparsetrace/sparsetrace/harness/clock"
	"github.com/sparsetrace/sparsetrace/harness/internal/ledger"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/record"
	"github.com/sparsetrace/sparsetrace/harness/sample"
)

const (
	// workerLife is how long a worker goes on taking cases. Its shard is complete
	// only when it ends, so this bounds what a killed run loses.
	workerLife = 5 * time.Minute

	// setupTimeout is the least that a worker gets to open its device and to calibrate.
	// A short --timeout is meant for the user's cases.
	setupTimeout = time.Minute

	// Default budgets. Rounds differ from each other by more than further samples
	// would gain, so time is better spent on rounds.
	hostBudget = 15 * time.Millisecond
	gpuBudget  = 50 * time.Millisecond
)

func (r *runner) budget(onGPU bool) time.Duration {
	if onGPU {
		return cmp.Or(r.Budget, gpuBudget)
	}
	return cmp.Or(r.Budget, hostBudget)
}

func (r *runner) cache() string {
	if r.Cold {
		return layout.Cold
	}
	return layout.Warm
}

// nextWorker returns a number that no other task gives out, and the name of the worker's shard.
func (s *shift) nextWorker(round int, mode string) (int, string) {
	number := s.Task
	if s.number > 0 {
		number = s.number + s.manifest.Tasks
	}
	name := fmt.Sprintf("%04d-round%d-%s", number, round, mode)
	if s.manifest.Tasks > 1 {
		name += fmt.Sprint("-task", s.Task)
	}
	return number, name
}

// work has one worker take tasks for as long as it can, or until cutoff if that is
// set, and returns the rest.
func (s *shift) work(ctx context.Context, round int, mode string, queue []task, cutoff time.Time) (rest []task, err error) {
	logs := filepath.Join(s.Out, layout.LogsDir)
	if err := cmp.Or(stopped(ctx), os.MkdirAll(logs, 0o777)); err != nil {
		return nil, err
	}
	_, name := s.nextWorker(round, mode)
	p, err := startProcess(ctx, s.store, filepath.Join(logs, name+".log"))
	if err != nil {
		return nil, cmp.Or(stopped(ctx), err)
	}
	defer p.stop(ctx, exitGrace)

	var hello greeting
	if err := p.call(ctx, max(s.Timeout, setupTimeout), setup{s.seat.DeviceChoice, mode, s.Cold, s.Timer, s.Seed, s.storeLimit}, &hello); err != nil {
		return nil, cmp.Or(stopped(ctx), fmt.Errorf("start worker: %w", err))
	} else if hello.Error != "" {
		return nil, errors.New(hello.Error)
	}
	retire := time.Now().Add(workerLife)
	if !cutoff.IsZero() && cutoff.Before(retire) {
		retire = cutoff
	}
	err = s.writeShard(round, mode, hello, func(shard *record.Shard, receipt *ledger.Receipt) (err error) {
		rest, err = s.feed(ctx, p, shard, receipt, queue, retire)
		return err
	})
	return rest, err
}

// writeShard has fill, which may be nil, write a shard out of sight, and then gives it
// its name. What fill has written is kept even if it returns an error.
func (s *shift) writeShard(round int, mode string, hello greeting, fill func(*record.Shard, *ledger.Receipt) error) error {
	number, name := s.nextWorker(round, mode)
	m := s.manifest
	receipt := ledger.Receipt{
		Share: ledger.Share{Plan: m.ID, Task: s.Task, Tasks: m.Tasks, Rounds: s.Rounds, Cases: s.cases},
		Stay:  s.stay, Host: s.host, Seat: s.place, Round: round, Mode: mode,
	}
	info := layout.Worker{
		Version: layout.Version, Run: m.ID, Plan: m.ID, Round: round, Mode: mode, Cache: s.cache(), Seed: int(s.Seed),
		BudgetNS: int(s.budget(s.seat.Kind == layout.CUDA)), MaxSamples: s.MaxSamples, Node: hello.Node,
		PlannedCases: s.planned, PlannedRounds: s.Rounds, Provenance: s.provenance,
	}
	if m.Tasks > 1 {
		info.Run, info.Task, info.Tasks = fmt.Sprint(info.Run, "/task", s.Task), s.Task, m.Tasks
	}
	if s.stay > 1 {
		info.Run += fmt.Sprint("/resume", s.stay-1)
	}
	if info.Run != m.ID {
		receipt.Clock = s.lease.Skew() // the run may span hosts
	}
	dir := s.lease.Scratch()
	shard, err := record.Create(dir, record.Origin{
		Worker: info, Number: number, Start: hello.Start, GPU: hello.GPU, Creator: s.Creator,
		ClockOffset: int64(receipt.Clock.Offset), ClockError: int64(receipt.Clock.Error),
	})
	if err != nil {
		return err
	}
	var fillErr error
	if fill != nil {
		fillErr = fill(shard, &receipt)
	}
	if err := shard.Close(); err != nil {
		return cmp.Or(s.lease.Check(), err)
	}
	if s.AfterShard != nil {
		s.AfterShard(filepath.Join(dir, layout.AnchorFile))
	}
	if err := ledger.Write(dir, receipt); err != nil {
		return err
	}
	if err := s.lease.Commit(filepath.Join(s.Out, layout.ShardsDir, name)); err != nil {
		return err
	}
	s.ledger.Add(&receipt)
	s.number = number
	return fillErr
}

// feed gives a worker the calibrations and then tasks, and returns the tasks that it did not reach.
func (s *shift) feed(ctx context.Context, p *process, shard *record.Shard, receipt *ledger.Receipt, queue []task, retire time.Time) ([]task, error) {
	measure := func(t task) (answer, error) {
		doing := strings.TrimSpace(t.Workload + " " + t.Input.Name + t.Variant)
		s.progress(fmt.Sprintf("round %d, %s: %s", receipt.Round, receipt.Mode, doing))
		a := s.ask(ctx, p, t, receipt.Round)
		if err := shard.Write(a.Case); err != nil || a.Case.Status != layout.Interrupted {
			return a, err
		}
		return a, stopped(ctx)
	}
	for _, name := range calibrations(s.seat.Kind == layout.CUDA) {
		if s.uncalibrated[name+receipt.Mode] {
			continue
		}
		a, err := measure(task{Workload: name, Calibration: true})
		s.uncalibrated[name+receipt.Mode] = !layout.Measured(a.Case.Status)
		if err != nil || a.Spoilt {
			return queue, err
		}
	}
	for i, t := range queue {
		a, err := measure(t)
		if err != nil {
			return nil, err
		}
		if s.Check == CheckFirst {
			s.once += time.Duration(a.Case.Check.End - a.Case.Check.Start)
		}
		ended := !layout.Measured(a.Case.Status)
		receipt.Outcomes = append(receipt.Outcomes, ledger.Outcome{Order: t.Order, Attempt: a.Case.Attempt, Ended: ended, Wrong: a.Case.Status == layout.Wrong, Unlucky: a.Unlucky})
		if s.count(1, 0); ended {
			s.count(s.Rounds-receipt.Round, 0)
		}
		s.latest, s.finished = time.Duration(a.Case.End-a.Case.Start), s.finished || ended || receipt.Round == s.Rounds
		if a.Spoilt || !s.hasTime(retire) {
			return queue[i+1:], nil
		}
	}
	return nil, nil
}

// ask has the worker run t, and returns what became of it even if the worker died.
func (s *shift) ask(ctx context.Context, p *process, t task, round int) answer {
	device, processor := layout.CPU, hostProcessor()
	onGPU := s.seat.Kind == layout.CUDA && !t.OnHost
	if onGPU {
		device, processor = s.seat.String(), s.seat.gpu.Name
	}
	req := request{
		Task:   p.abridge(t),
		Check:  s.Check == CheckAll || s.Check == CheckFirst && round == 1,
		Limits: sample.Limits{Budget: s.budget(onGPU), MaxSamples: s.MaxSamples},
	}
	timeout := max(s.Timeout, setupTimeout)
	if !t.Calibration {
		req.Energy, timeout = s.Energy, s.Timeout
		if !s.captured {
			req.Capture, s.captured = s.Capture, true
		}
	}
	var a answer
	start, err := clock.Now(), cmp.Or(stopped(ctx), t.tooBig)
	if err == nil {
		err = p.call(ctx, timeout, req, &a)
	}
	if err != nil {
		a = answer{Case: &record.Case{Interval: record.Interval{Start: start, End: clock.Now()}}, Spoilt: t.tooBig == nil, Unlucky: true}
		if setOutcome(&a.Case.Case, err); ctx.Err() != nil {
			a.Case.Status, a.Case.Reason = layout.Interrupted, ""
		}
	}
	c := a.Case
	c.Workload, c.Order, c.Attempt, c.Input, c.Variant = t.Workload, t.Order, s.ledger.Attempt(t.Order), t.Input, t.Variant
	c.Device, c.Processor = device, processor
	if t.Recipe != nil {
		c.OperandHash = t.Recipe.OperandHash
	}
	if t.DType != 0 {
		c.DType = t.DType.String()
	}
	return a
}

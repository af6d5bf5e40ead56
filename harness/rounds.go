package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sparsetrace/sparsetrace/harness/clock"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/record"
	"github.com/sparsetrace/sparsetrace/harness/sample"
)

const (
	// workerLife is how long a worker goes on taking cases. Its shard is complete
	// only when it ends, so this bounds what a killed run loses.
	workerLife = 5 * time.Minute

	// Default budgets. Rounds differ from each other by more than further samples
	// would gain, so time is better spent on rounds.
	hostBudget = 15 * time.Millisecond
	gpuBudget  = 50 * time.Millisecond
)

// A runner holds the state of one Run.
type runner struct {
	Options
	id         string
	deviceName string
	processor  string
	store      *os.File
	storeLimit int
	provenance layout.Provenance

	dropped     map[caseID]bool // cases that were skipped, failed or wrong once
	workers     int
	shards      []string // anchor files
	done, total int
}

type caseID struct {
	order int
	mode  string
}

func (r *runner) measure(ctx context.Context, all []batch) error {
	modes := slices.Clone(r.Modes)
	for round := 1; round <= r.Rounds; round++ {
		tasks := shuffled(all, r.Seed, round)
		r.total = r.Rounds * len(modes) * len(tasks)
		for _, mode := range modes {
			queue := slices.DeleteFunc(slices.Clone(tasks), func(t task) bool { return r.dropped[caseID{t.Order, mode}] })
			r.done += len(tasks) - len(queue)
			for len(queue) > 0 {
				var err error
				if queue, err = r.work(ctx, round, mode, queue); err != nil {
					return err
				}
			}
		}
		// A machine that drifts must not always favour one mode.
		slices.Reverse(modes)
	}
	return nil
}

// work has one worker take tasks for as long as it can, and returns the rest.
func (r *runner) work(ctx context.Context, round int, mode string, queue []task) (rest []task, err error) {
	r.workers++
	name := fmt.Sprintf("%04d-round%d-%s", r.workers, round, mode)
	// The worker is started even on a cancelled run, which then has a shard to say so in.
	alive, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	p, err := startProcess(alive, r.store, filepath.Join(r.Out, layout.LogsDir, name+".log"), r.Timeout)
	if err != nil {
		return nil, err
	}
	defer p.stop(exitGrace)

	var hello greeting
	if err := p.call(setup{r.Device, mode, r.Cold, r.Timer, r.Seed, r.storeLimit}, &hello); err != nil {
		return nil, fmt.Errorf("start worker: %w", err)
	} else if hello.Error != "" {
		return nil, errors.New(hello.Error)
	}
	defer context.AfterFunc(ctx, kill)()

	info := layout.Worker{
		Version: layout.Version, Run: r.id, Round: round, Mode: mode, Cache: layout.Warm, Seed: int(r.Seed),
		BudgetNS: int(r.budget(hello.GPU != nil)), MaxSamples: r.MaxSamples, Node: hello.Node,
		PlannedCases: r.total / r.Rounds, PlannedRounds: r.Rounds, Provenance: r.provenance,
	}
	if r.Cold {
		info.Cache = layout.Cold
	}
	dir := filepath.Join(r.Out, layout.ShardsDir, name)
	shard, err := record.Create(dir, record.Origin{Worker: info, Number: r.workers, Start: hello.Start, GPU: hello.GPU, Creator: r.Creator})
	if err != nil {
		return nil, err
	}
	rest, err = r.feed(ctx, p, shard, info, queue)
	if closeErr := shard.Close(); closeErr != nil {
		return nil, cmp.Or(err, closeErr)
	}
	r.shards = append(r.shards, filepath.Join(dir, layout.AnchorFile))
	return rest, err
}

// feed gives a worker the calibrations and then tasks, and returns the tasks that it did not reach.
func (r *runner) feed(ctx context.Context, p *process, shard *record.Shard, info layout.Worker, queue []task) ([]task, error) {
	// Ordinary tasks are numbered from 1, which leaves the negative numbers free.
	var tasks []task
	for i, name := range calibrations(r.Device.Kind == layout.CUDA) {
		if t := (task{Workload: name, Order: -1 - i, Calibration: true}); !r.dropped[caseID{t.Order, info.Mode}] {
			tasks = append(tasks, t)
		}
	}
	first := len(tasks)
	tasks = append(tasks, queue...)
	retire := time.Now().Add(workerLife)
	for i, t := range tasks {
		doing := strings.TrimSpace(t.Workload + " " + t.Input.Name + t.Variant)
		r.Observer.Progress(r.done, r.total, fmt.Sprintf("round %d, %s: %s", info.Round, info.Mode, doing))
		c := r.ask(ctx, p, t, info.Round)
		if err := shard.Write(c); err != nil {
			return nil, err
		}
		if c.Status == layout.Interrupted {
			return nil, ctx.Err()
		}
		if !t.Calibration {
			r.done++
		}
		if !layout.Measured(c.Status) {
			r.dropped[caseID{t.Order, info.Mode}] = true
		}
		// After a failure or a wrong result the device's memory or context may be spoilt.
		if c.Status == layout.Failed || c.Status == layout.Wrong || i >= first && time.Now().After(retire) {
			return tasks[max(i+1, first):], nil
		}
	}
	return nil, nil
}

func (r *runner) budget(onGPU bool) time.Duration {
	if onGPU {
		return cmp.Or(r.Budget, gpuBudget)
	}
	return cmp.Or(r.Budget, hostBudget)
}

// ask has the worker run t, and returns what became of it even if the worker died.
func (r *runner) ask(ctx context.Context, p *process, t task, round int) *record.Case {
	device, processor := layout.CPU, hostProcessor()
	onGPU := r.Device.Kind == layout.CUDA && !t.OnHost
	if onGPU {
		device, processor = r.deviceName, r.processor
	}
	req := request{
		Task:   t,
		Check:  r.Check == CheckAll || r.Check == CheckFirst && round == 1,
		Limits: sample.Limits{Budget: r.budget(onGPU), MaxSamples: r.MaxSamples},
	}
	if !t.Calibration {
		req.Energy = r.Energy
		req.Capture, r.Capture = r.Capture, ""
	}
	c, start := new(record.Case), clock.Now()
	if err := cmp.Or(ctx.Err(), p.call(req, c)); err != nil {
		c = &record.Case{Interval: record.Interval{Start: start, End: clock.Now()}}
		setOutcome(&c.Case, err)
		if ctx.Err() != nil {
			c.Status, c.Reason = layout.Interrupted, ""
		}
	}
	c.Workload, c.Order, c.Input, c.Variant = t.Workload, max(t.Order, 0), t.Input, t.Variant
	c.Device, c.Processor = device, processor
	if t.DType != 0 {
		c.DType = t.DType.String()
	}
	return c
}

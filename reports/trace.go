package reports

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/otf2"
)

// maxReaders bounds the locations that are open at once, each with a file and a buffer.
const maxReaders = 8

// ErrNoRun is matched by the error for a trace that some other program wrote.
var ErrNoRun = errors.New("it holds no run of profile")

// ReadTrace computes the results of the trace with the given anchor file.
func ReadTrace(anchor string) (*Results, error) {
	t, err := readRounds(anchor)
	if err != nil {
		return nil, err
	}
	return t.results(), nil
}

// traceRounds is all that results need of a trace.
type traceRounds struct {
	Start   uint64 // in nanoseconds, as all times of a run are
	Workers []workerTrace
}

func (t *traceRounds) results() *Results {
	for _, w := range t.Workers {
		for i, c := range w.Cases {
			if c.Round.Samples > 0 {
				w.Cases[i].Round.AtNS = float64(c.FirstSample - t.Start)
			}
		}
	}
	return gather(t.Workers)
}

func readRounds(anchor string) (*traceRounds, error) {
	r, err := otf2.Open(anchor)
	if err != nil {
		return nil, err
	}
	workers, err := readWorkers(r)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", anchor, err)
	}
	return &traceRounds{r.Clock.Offset, workers}, nil
}

func readWorkers(r *otf2.Reader) ([]workerTrace, error) {
	hasWorkers := false
	for _, region := range r.Regions.All() {
		hasWorkers = hasWorkers || region.Name == layout.RegionWorker
	}
	if !hasWorkers || r.Clock.Resolution == 0 {
		return nil, ErrNoRun
	}
	var threads []otf2.LocationRef
	streams := map[otf2.LocationGroupRef][]otf2.LocationRef{} // by process
	for ref, location := range r.Locations.All() {
		switch location.Type {
		case otf2.LocationCPUThread:
			threads = append(threads, ref)
		case otf2.LocationAcceleratorStream:
			process := r.LocationGroups.At(location.Group).Creator
			streams[process] = append(streams[process], ref)
		}
	}
	workers := make([]workerTrace, len(threads))
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxReaders))
	for i, thread := range threads {
		group.Go(func() (err error) {
			workers[i], err = readWorker(r, thread, streams[r.Locations.At(thread).Group])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if workers = slices.DeleteFunc(workers, func(w workerTrace) bool { return w.Version == 0 }); len(workers) == 0 {
		return nil, ErrNoRun
	}
	return workers, nil
}

// gather pools the workers' rounds into cases.
func gather(workers []workerTrace) *Results {
	// The results do not depend on the order in which shards were merged.
	workers = slices.Clone(workers) // the caller saves them as they were
	slices.SortStableFunc(workers, func(a, b workerTrace) int {
		return cmp.Or(cmp.Compare(a.Run, b.Run), cmp.Compare(a.Round, b.Round), cmp.Compare(a.Mode, b.Mode))
	})
	dropSuperseded(workers)
	results := &Results{Format: resultsFormat, Version: resultsVersion, Partial: partial(workers), Cases: []*Case{}, Calibrations: []*Case{}, Runs: map[string]Run{}}
	type roundID struct {
		Key
		run, mode string
		round     int
	}
	var (
		cases   = map[Key]*Case{}
		order   = map[*Case]int{}
		seen    = map[roundID]bool{}
		notes   = map[string]bool{}
		untimed = map[string]int{}
	)
	for _, w := range workers {
		results.Runs[w.Run] = Run{w.Node, w.Provenance, w.BudgetNS, w.MaxSamples}
		for _, c := range w.Cases {
			for note := range strings.Lines(c.Notes) {
				notes[strings.TrimSpace(note)] = true
			}
			if c.Status == layout.Interrupted {
				continue
			}
			key, list := Key{Workload: c.Workload, Device: c.Device, Processor: c.Processor}, &results.Calibrations
			if !c.IsCalibration() {
				key.Input, key.Variant, key.DType = c.Input, c.Variant, c.DType
				key.Cache, key.Seed, key.Mode = w.Cache, uint64(w.Seed), w.Mode
				list = &results.Cases
			}
			if cases[key] == nil {
				cases[key] = &Case{Key: key, Status: OK, Rounds: []Round{}}
				order[cases[key]] = c.Order
				*list = append(*list, cases[key])
			}
			// A shard that was merged in twice is no more evidence than it was.
			if id := (roundID{key, w.Run, w.Mode, w.Round}); !seen[id] {
				seen[id] = true
				cases[key].add(c)
				if c.Untimed != "" {
					untimed[c.Untimed]++
				}
			}
		}
	}
	slices.SortStableFunc(results.Cases, func(a, b *Case) int {
		return cmp.Or(cmp.Compare(order[a], order[b]), cmp.Compare(a.Mode, b.Mode))
	})
	for reason, n := range untimed {
		notes[fmt.Sprintf("no GPU time for %s: %s", english.Plural(n, "round of a case", "rounds of cases"), reason)] = true
	}
	results.Notes = slices.Sorted(maps.Keys(notes))
	results.summarise()
	return results
}

// A plannedCase is a case in all its modes, throughout the tasks and resumptions of a run.
type plannedCase struct {
	plan  string
	order int
}

// planOf goes by the run where there is no plan, as in traces of the first release.
func planOf(w workerTrace) string { return cmp.Or(w.Plan, w.Run) }

func counts(c caseRound) bool { return c.Status != layout.Interrupted && !c.IsCalibration() }

// dropSuperseded removes the rounds that a case had before it was started again.
func dropSuperseded(workers []workerTrace) {
	latest := map[plannedCase]int{}
	for _, w := range workers {
		for _, c := range w.Cases {
			if id := (plannedCase{planOf(w), c.Order}); counts(c) && c.Attempt > latest[id] {
				latest[id] = c.Attempt
			}
		}
	}
	if len(latest) == 0 {
		return
	}
	for i, w := range workers {
		workers[i].Cases = slices.DeleteFunc(slices.Clone(w.Cases), func(c caseRound) bool {
			return counts(c) && c.Attempt < latest[plannedCase{planOf(w), c.Order}]
		})
	}
}

// partial reports whether any run lacks a case or a round that it planned, as one
// does that was interrupted, killed or cut short by an error, or that lacks a task.
func partial(workers []workerTrace) bool {
	type caseID struct {
		plannedCase
		mode string
	}
	rounds := map[caseID][]int{}
	settled := map[caseID]bool{} // those that need no more rounds
	planned := map[string]int{}
	for _, w := range workers {
		planned[planOf(w)] = w.PlannedCases
		for _, c := range w.Cases {
			if !counts(c) {
				continue
			}
			id := caseID{plannedCase{planOf(w), c.Order}, w.Mode}
			if i, seen := slices.BinarySearch(rounds[id], w.Round); !seen {
				rounds[id] = slices.Insert(rounds[id], i, w.Round)
			}
			if !layout.Measured(c.Status) || len(rounds[id]) >= w.PlannedRounds {
				settled[id] = true
			}
		}
	}
	for id := range settled {
		planned[id.plan]--
	}
	return slices.Max(slices.Collect(maps.Values(planned))) > 0
}

// add adds one round. The worst outcome of any round is the case's.
func (c *Case) add(r caseRound) {
	severity := []string{OK, layout.Skipped, layout.Failed, layout.Wrong}
	if layout.Measured(r.Status) {
		c.Entries, c.Bytes, c.TableBytes, c.UsesMap = r.Entries, r.Bytes, r.TableBytes, c.UsesMap || r.Maps > 0
		c.Verified = c.Verified || r.Status == layout.Verified
		c.Rounds = append(c.Rounds, r.Round)
		if c.Kernels == nil {
			c.Kernels = r.Kernels
		}
	} else {
		if !slices.Contains(severity[1:], r.Status) {
			r.Status, r.Reason = layout.Failed, fmt.Sprintf("unknown status %q", r.Status)
		}
		if slices.Index(severity, r.Status) > slices.Index(severity, c.Status) {
			c.Status, c.Reason = r.Status, r.Reason
		}
	}
	if c.Status != OK {
		c.Verified, c.Rounds = false, []Round{}
	}
}

package harness

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/sparsetrace/sparsetrace/harness/internal/ledger"
	"github.com/sparsetrace/sparsetrace/harness/internal/sharedfs"
	"github.com/sparsetrace/sparsetrace/harness/layout"
)

// conclude merges the run's shards, unless another task will. cut says that this
// process has stopped early, and then tasks that have not begun are not waited for.
func (r *runner) conclude(cut bool) (traced bool, _ error) {
	taken, err := sharedfs.Leases(r.claims())
	if err != nil {
		return false, err
	}
	var awaited []int
	shifts, begun := 0, 0
	for task := 1; task <= r.manifest.Tasks; task++ {
		name := taskLease(task)
		shifts, begun = shifts+taken[name], begun+min(taken[name], 1)
		if taken[name] == 0 && !cut || sharedfs.Holding(r.claims(), name, taken[name]) != nil {
			awaited = append(awaited, task)
		}
	}
	if len(awaited) > 0 {
		r.note("%s still lacks %s of %d. The last to end merges it; for a trace before then, run: profile merge %[1]s --out DIR", r.Out, ledger.Tasks(awaited), r.manifest.Tasks)
		if begun <= len(r.lanes) && r.Task.Count > 1 {
			r.note("only a share of the cases was measured here; if no other task has this --out, pass --task 1/1 to measure all")
		}
		return false, nil
	}
	lease, err := r.takeMerge()
	if err != nil {
		return false, err
	}
	defer lease.Release()
	// Of two tasks that end together, one is enough. One that was taken for dead brings more shards.
	shards, _ := shardDirs(r.freshShards()) // the merge reports an error
	marker := filepath.Join(r.claims(), fmt.Sprint("merged", shifts, "-", len(shards)))
	if exists(marker) {
		return false, nil
	}
	r.progress("merging")
	if traced, err = r.mergeShards(lease); traced {
		_ = os.WriteFile(marker, nil, 0o666) // at worst the merge is made again
	}
	return traced, err
}

// takeMerge waits even in a run that was stopped: a merge is short.
func (r *runner) takeMerge() (*sharedfs.Lease, error) {
	for waited := false; ; waited = true {
		lease, err := sharedfs.Take(r.claims(), "merge")
		holder, held := errors.AsType[*sharedfs.Holder](err)
		if !held {
			return lease, err
		} else if !waited {
			r.note("waiting for %v, which is merging", holder)
		}
		time.Sleep(pollTime)
	}
}

// freshShards returns the folder of the run's shards, with all that other hosts have added.
func (r *runner) freshShards() string {
	dir := filepath.Join(r.Out, layout.ShardsDir)
	sharedfs.Refresh(dir)
	return dir
}

// mergeShards replaces the run's trace. Until the new one is whole, the old one stays.
func (r *runner) mergeShards(lease *sharedfs.Lease) (traced bool, _ error) {
	var found Finder
	if err := found.addShards(r.freshShards(), r.manifest.ID); err != nil || len(found.Anchors) == 0 {
		return false, err
	}
	for _, note := range found.Notes() {
		r.note("%s", note)
	}
	staged := lease.Scratch()
	if err := found.Merge(staged, ""); err != nil {
		return false, err
	}
	if r.AfterMerge != nil {
		if err := r.AfterMerge(staged, found.Anchors); err != nil {
			return false, err
		}
	}
	entries, err := os.ReadDir(staged)
	if err := cmp.Or(err, lease.Check()); err != nil {
		return false, err
	}
	// Readers go by these two, which are therefore absent while the rest changes.
	names := []string{layout.AnchorFile, layout.ResultsFile}
	for _, name := range names {
		if err := os.RemoveAll(filepath.Join(r.Out, name)); err != nil {
			return false, err
		}
	}
	slices.SortStableFunc(entries, func(a, b os.DirEntry) int { return slices.Index(names, a.Name()) - slices.Index(names, b.Name()) })
	for _, entry := range entries {
		target := filepath.Join(r.Out, entry.Name())
		if err := cmp.Or(os.RemoveAll(target), os.Rename(filepath.Join(staged, entry.Name()), target)); err != nil {
			return false, err
		}
	}
	_ = os.Remove(filepath.Join(r.Out, layout.LogsDir)) // it stays unless it is empty
	return true, nil
}

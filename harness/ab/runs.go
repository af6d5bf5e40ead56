package ab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/side"
	"github.com/sparsetrace/sparsetrace/reports"
)

// usageStatus is the exit status of profile for a fault in its command line.
const usageStatus = 2

// ErrNoWorkload is matched by the error for a name or a glob that neither side knows.
var ErrNoWorkload = errors.New("no workload of either side matches")

// Workloads returns the patterns that each side knows. A workload that only one
// has then makes a new or a missing row, and not a run that fails. flags are
// those that each side needs to list its workloads.
func Workloads(ctx context.Context, sides [2]*side.Side, flags [2][]string, patterns []string) (known [2][]string, _ error) {
	for _, pattern := range patterns {
		found := false
		for i, s := range sides {
			err := call(s.Command(ctx, slices.Concat([]string{"list"}, flags[i], []string{"--", pattern})...))
			if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == usageStatus {
				continue
			} else if err != nil {
				return known, cmp.Or(ctx.Err(), fmt.Errorf("%s: list: %w", Roles[i], err))
			}
			known[i], found = append(known[i], pattern), true
		}
		if !found {
			return known, fmt.Errorf("%w %q", ErrNoWorkload, pattern)
		}
	}
	return known, nil
}

// call runs cmd. Its error has the last line that cmd complained with.
func call(cmd *exec.Cmd) error {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	err := cmd.Run()
	if text := strings.TrimSpace(stderr.String()); err != nil && text != "" {
		return fmt.Errorf("%s (%w)", strings.TrimPrefix(text[strings.LastIndexByte(text, '\n')+1:], "profile: "), err)
	}
	return err
}

// runOnce has a side measure one round into dir. broken says that a case failed or
// was wrong, which is no error: the results tell of it.
func runOnce(ctx context.Context, s *side.Side, args []string, check, dir string) (broken bool, _ error) {
	commit := s.Commit
	if commit == "" {
		commit = harness.GitCommit(ctx, s.Dir)
	}
	cmd := s.Command(ctx, slices.Concat([]string{"run", "--rounds=1", "--check=" + check, "--format=csv", "--out=" + dir}, args)...)
	cmd.Env = append(cmd.Env, harness.CommitVariable+"="+commit)
	runErr := call(cmd)
	results, err := reports.Load(filepath.Join(dir, layout.ResultsFile))
	if err != nil {
		return false, cmp.Or(runErr, fmt.Errorf("its run left no results: %w", err))
	}
	if results.Partial {
		return false, cmp.Or(runErr, errors.New("its run is partial"))
	}
	if results.Count(layout.Wrong)+results.Count(layout.Failed) > 0 {
		return true, nil
	}
	return false, runErr
}

// mergeRuns makes one run in dir of many, which it then discards.
func mergeRuns(dir string, runs []string) (*reports.Results, error) {
	var anchors []string
	for _, run := range runs {
		anchors = append(anchors, filepath.Join(run, layout.AnchorFile))
	}
	if err := harness.Merge(dir, anchors, ""); err != nil {
		return nil, err
	}
	results, err := reports.Digest(dir)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		discard(run)
	}
	return results, nil
}

// discard removes a run but for its logs, to which the reasons of failed cases
// refer. What cannot be removed only takes room.
func discard(run string) {
	entries, _ := os.ReadDir(run)
	for _, entry := range entries {
		if entry.Name() != layout.LogsDir {
			_ = os.RemoveAll(filepath.Join(run, entry.Name()))
		}
	}
	_ = os.Remove(run)
}

package harness

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sparsetrace/sparsetrace/harness/internal/ledger"
	"github.com/sparsetrace/sparsetrace/harness/internal/sharedfs"
	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/merge"
	"github.com/sparsetrace/sparsetrace/otf2"
)

// CheckUnused returns an error unless dir is an empty folder or does not exist.
func CheckUnused(dir string) error {
	entries, err := os.ReadDir(dir)
	if slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return !sharedfs.IsTemporary(entry.Name()) }) {
		return errUsed(dir)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func errUsed(dir string) error {
	return fmt.Errorf("%s is not empty, and nothing is ever overwritten; choose another --out", dir)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// A Finder collects the traces to merge. The zero Finder has none.
type Finder struct {
	Anchors []string

	damaged []string
	audit   ledger.Audit
}

// Add adds the traces that path stands for. It is an anchor file, the folder of one,
// a folder of shards, or a run, merged or not.
func (f *Finder) Add(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	anchor, shards, before := filepath.Join(path, layout.AnchorFile), filepath.Join(path, layout.ShardsDir), len(f.Anchors)
	switch {
	case !info.IsDir():
		f.Anchors = append(f.Anchors, path)
	case exists(shards) && (!exists(anchor) || exists(filepath.Join(path, manifestFile))):
		// A run that was resumed may have more shards than its trace.
		err = f.addShards(shards)
	case exists(anchor):
		err = f.addShard(path)
	default:
		err = f.addShards(path)
	}
	if err == nil && len(f.Anchors) == before {
		return fmt.Errorf("%s holds no trace", path)
	}
	return err
}

func (f *Finder) addShards(dir string) error {
	dirs, err := shardDirs(dir)
	for _, dir := range dirs {
		if err := f.addShard(dir); err != nil {
			return err
		}
	}
	return err
}

func (f *Finder) addShard(dir string) error {
	receipt, err := ledger.Read(dir)
	if errors.Is(err, ledger.ErrDamaged) {
		f.damaged = append(f.damaged, fmt.Sprint("left out ", err))
		return nil
	} else if err != nil {
		return err
	}
	if receipt != nil {
		f.audit.Add(receipt)
	}
	f.Anchors = append(f.Anchors, filepath.Join(dir, layout.AnchorFile))
	return nil
}

// Notes names the shards and tasks that are damaged or missing, and says how well
// the clocks of several hosts agree.
func (f *Finder) Notes() []string {
	notes := slices.Concat(f.damaged, f.audit.Missing())
	if clocks := f.audit.Clocks(); clocks != "" {
		notes = append(notes, clocks)
	}
	return notes
}

// shardDirs returns the folders in dir, in the order in which a task writes shards.
func shardDirs(dir string) (dirs []string, _ error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); entry.IsDir() || exists(filepath.Join(path, layout.AnchorFile)) {
			dirs = append(dirs, path)
		}
	}
	slices.SortStableFunc(dirs, func(a, b string) int { return cmp.Compare(shardNumber(a), shardNumber(b)) })
	return dirs, err
}

// shardNumber returns the number with which the name of a shard starts, or zero.
func shardNumber(dir string) int {
	digits, _, _ := strings.Cut(filepath.Base(dir), "-")
	number, _ := strconv.Atoi(digits)
	return number
}

// Merge merges traces into the folder dir. mode is that of all mapping tables or,
// if it is empty, each worker's tables follow the mode that the worker ran in.
func Merge(dir string, anchors []string, mode string) error {
	inputs := make([]merge.Input, len(anchors))
	for i, anchor := range anchors {
		own := ""
		if mode == "" {
			r, err := otf2.Open(anchor)
			if err != nil {
				return err
			}
			own = r.Properties[layout.PropertyMode]
		}
		inputs[i] = merge.Input{Anchor: anchor, Mode: otf2.Dense, KeepModes: mode == ""}
		if cmp.Or(mode, own) == layout.Sparse {
			inputs[i].Mode = otf2.Sparse
		}
	}
	return merge.Archives(dir, inputs, merge.Options{})
}

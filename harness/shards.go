package harness

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/merge"
	"github.com/sparsetrace/sparsetrace/otf2"
)

// FindTraces returns the anchor files that path stands for. It is an anchor file,
// the folder of one, a folder of shards, or a run that was killed before it merged
// its shards. unfinished lists the folders there that hold no complete shard.
func FindTraces(path string) (anchors, unfinished []string, err error) {
	if info, err := os.Stat(path); err != nil {
		return nil, nil, err
	} else if !info.IsDir() {
		return []string{path}, nil, nil
	}
	exists := func(path string) bool { _, err := os.Stat(path); return err == nil }
	if anchor := filepath.Join(path, layout.AnchorFile); exists(anchor) {
		return []string{anchor}, nil, nil
	}
	if shards := filepath.Join(path, layout.ShardsDir); exists(shards) {
		path = shards
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, nil, err
	}
	for _, entry := range entries {
		dir := filepath.Join(path, entry.Name())
		if anchor := filepath.Join(dir, layout.AnchorFile); exists(anchor) {
			anchors = append(anchors, anchor)
		} else if entry.IsDir() {
			unfinished = append(unfinished, dir)
		}
	}
	if len(anchors) == 0 {
		return nil, nil, fmt.Errorf("%s holds no trace", path)
	}
	return anchors, unfinished, nil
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

package workloads

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/otf2"
)

// onlyLocation is the location whose region ids the table translates.
const onlyLocation otf2.LocationRef = 0

func (m *mapping) anchor() string { return filepath.Join(m.folder, "archive", "traces.otf2") }

func (m *mapping) makeFolder() (err error) {
	if m.folder, err = os.MkdirTemp("", "sparsetrace-idmap-"); err != nil {
		return fmt.Errorf("make a folder in TMPDIR: %w", err)
	}
	return nil
}

func (m *mapping) close() {
	m.table.Free()
	if m.folder != "" {
		_ = os.RemoveAll(m.folder) // it is temporary
	}
}

// write writes an archive that enters and leaves the region of each query.
func (m *mapping) write() error {
	w, err := otf2.Create(m.anchor())
	if err != nil {
		return err
	}
	defer w.Discard()
	node := w.SystemTree.Add(otf2.SystemTreeNode{Name: "host", Class: "node", Parent: otf2.NoSystemTreeNode})
	process := w.LocationGroups.Add(otf2.LocationGroup{Name: "process", Type: otf2.LocationGroupProcess, Parent: node, Creator: otf2.NoLocationGroup})
	w.Locations.Add(otf2.Location{Name: "thread", Type: otf2.LocationCPUThread, Group: process})
	for range m.globals {
		w.Regions.Add(otf2.Region{Name: "region"})
	}
	events, err := w.Events(onlyLocation)
	if err != nil {
		return err
	}
	for i, local := range m.queries {
		time, region := uint64(2*i), otf2.RegionRef(local)
		if err := cmp.Or(events.Enter(time, region), events.Leave(time+1, region)); err != nil {
			return err
		}
	}
	if err := w.SetMapping(onlyLocation, otf2.MappingRegion, m.table); err != nil {
		return err
	}
	return w.Close()
}

// appendEntered appends the global id of each region that the archive enters.
func appendEntered(ids []uint64, r *otf2.Reader) ([]uint64, error) {
	for batch, err := range r.Transitions(onlyLocation) {
		if err != nil {
			return nil, err
		}
		for _, t := range batch {
			if !t.Leave {
				ids = append(ids, uint64(t.Region))
			}
		}
	}
	return ids, nil
}

// traceWork gives the table's size on disk: that of the local definitions, which hold nothing else.
func (m *mapping) traceWork() harness.Work {
	work := harness.Work{Entries: 2 * len(m.queries), UsesMap: true}
	if info, err := os.Stat(filepath.Join(filepath.Dir(m.anchor()), "traces", "0.def")); err == nil {
		work.TableBytes = int(info.Size())
	}
	return work
}

func (m *mapping) checkArchive() error {
	r, err := otf2.Open(m.anchor())
	if err != nil {
		return err
	}
	local, localErr := r.LocalDefinitions(onlyLocation)
	entered, err := appendEntered(nil, r)
	table := local.Mappings[otf2.MappingRegion]
	return cmp.Or(localErr, err, m.checkPairs(table.Mode, table.Pairs), m.checkAnswers(entered))
}

func (m *mapping) writing() (*harness.Operation, error) {
	return &harness.Operation{
		Run:   m.write,
		Reset: func() error { return os.RemoveAll(filepath.Dir(m.anchor())) },
		Work:  m.traceWork,
		Check: m.checkArchive,
	}, m.makeFolder()
}

func (m *mapping) reading() (*harness.Operation, error) {
	if err := m.makeFolder(); err != nil {
		return nil, err
	}
	if err := m.write(); err != nil {
		return nil, err
	}
	r, err := otf2.Open(m.anchor())
	var entered []uint64
	return &harness.Operation{
		Run:   func() (err error) { entered, err = appendEntered(entered[:0], r); return err },
		Work:  m.traceWork,
		Check: func() error { return m.checkAnswers(entered) },
	}, err
}

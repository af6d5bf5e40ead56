package otf2_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/sparsetrace/sparsetrace/otf2"
)

func writeTrace(anchor string) error {
	w, err := otf2.Create(anchor)
	if err != nil {
		return err
	}
	defer w.Discard()

	host := w.SystemTree.Intern(otf2.SystemTreeNode{Name: "node17", Class: "node", Parent: otf2.NoSystemTreeNode})
	process := w.LocationGroups.Add(otf2.LocationGroup{
		Name: "Process", Type: otf2.LocationGroupProcess, Parent: host, Creator: otf2.NoLocationGroup,
	})
	thread := w.Locations.Add(otf2.Location{Name: "Master thread", Type: otf2.LocationCPUThread, Group: process})
	solve := w.Regions.Intern(otf2.Region{Name: "solve", Role: otf2.RoleFunction, Paradigm: otf2.ParadigmUser})

	events, err := w.Events(thread)
	if err != nil {
		return err
	}
	if err := events.Enter(1000, solve); err != nil {
		return err
	}
	if err := events.Leave(4500, solve); err != nil {
		return err
	}
	return w.Close()
}

func printTrace(anchor string) error {
	r, err := otf2.Open(anchor)
	if err != nil {
		return err
	}
	for ref, location := range r.Locations.All() {
		for event, err := range r.Events(ref) {
			if err != nil {
				return err
			}
			switch record := event.Record.(type) {
			case otf2.Enter:
				fmt.Println(location.Name, "enters", r.Regions.At(record.Region).Name, "at", event.Time)
			case otf2.Leave:
				fmt.Println(location.Name, "leaves", r.Regions.At(record.Region).Name, "at", event.Time)
			}
		}
	}
	return nil
}

func Example() {
	dir, err := os.MkdirTemp("", "trace")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	anchor := filepath.Join(dir, "traces.otf2")

	for _, step := range []func(string) error{writeTrace, otf2.Validate, printTrace} {
		if err := step(anchor); err != nil {
			fmt.Println(err)
		}
	}
	// Output:
	// Master thread enters solve at 1000
	// Master thread leaves solve at 4500
}

func ExampleIDMapFromUint64s() {
	m, err := otf2.IDMapFromUint64s([]uint64{0, 1, 7, 3, 4}, true)
	if err != nil {
		log.Fatal(err)
	}
	defer m.Free()

	fmt.Println(m.Mode(), m.Global(2), m.Global(3))
	for local, global := range m.All() {
		fmt.Println(local, "->", global)
	}
	// Output:
	// sparse 7 3
	// 2 -> 7
}

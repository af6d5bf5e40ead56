package otf2

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Findings are what [Inspect] learns of an archive.
type Findings struct {
	// Faults holds all those in the definitions, and the first of each sort in
	// the events of each location. Events are numbered from 1.
	Faults []error

	Locations int
	Events    uint64
	Skipped   uint64 // records of kinds newer than OTF2 3.0, which are not checked
}

// Validate returns the faults that [Inspect] finds, joined as by [errors.Join], or nil if there are none.
func Validate(anchor string) error {
	found, err := Inspect(anchor)
	if err != nil {
		return err
	}
	if err := errors.Join(found.Faults...); err != nil {
		return fmt.Errorf("otf2: %s: %w", anchor, err)
	}
	return nil
}

// maxInspectors bounds the locations that are open at once.
const maxInspectors = 8

// Inspect reads a whole archive and looks for faults, those that libotf2 lets
// through too. It fails only if the anchor file or the global definitions cannot be read.
func Inspect(anchor string) (Findings, error) {
	r, d, err := open(anchor)
	if err != nil {
		return Findings{}, err
	}
	if r.Clock.Resolution == 0 {
		r.Clock = Clock{Resolution: 1, Length: math.MaxUint64} // so that its lack is one fault
	}
	markers := new(Markers)
	if err := r.readMarkers(markers); err != nil {
		d.flaws = append(d.flaws, err)
	}
	var misplaced faults
	if !r.early {
		misplaced = r.checkLocationGroups()
	}
	found := Findings{
		Faults:    slices.Concat(d.faults, r.faults(), d.flaws, r.checkNumbering(), misplaced, r.checkComms(), markers.faults(&r.Definitions)),
		Locations: r.Locations.Len(),
		Skipped:   r.SkippedDefinitions + markers.Skipped,
	}
	if err := r.checkSkipped(found.Skipped, "definitions or markers"); err != nil {
		found.Faults = append(found.Faults, err)
	}

	each := make([]Findings, r.Locations.Len())
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxInspectors))
	for i, location := range r.Locations.refs {
		group.Go(func() error {
			each[i] = r.inspectLocation(location)
			return nil
		})
	}
	_ = group.Wait()
	for i, f := range each {
		for _, fault := range f.Faults {
			found.Faults = append(found.Faults, fmt.Errorf("location %d: %w", r.Locations.refs[i], fault))
		}
		found.Events, found.Skipped = found.Events+f.Events, found.Skipped+f.Skipped
	}
	return found, nil
}

// checkSkipped tells damage from the records of a later version.
func (r *Reader) checkSkipped(n uint64, what string) error {
	if n == 0 || slices.Compare(r.Version[:2], []uint8{3, 0}) > 0 {
		return nil
	}
	return fmt.Errorf("%d %s are of kinds that OTF2 %d.%d, which wrote them, does not have", n, what, r.Version[0], r.Version[1])
}

// checkNumbering checks the kinds whose references must count 0, 1, 2...
func (r *Reader) checkNumbering() (f faults) {
	for kind := range refKinds {
		if kind == refString || kind == refLocation {
			continue
		}
		table := r.table(kind)
		for i := range table.Len() {
			if id := table.idAt(i); id != uint64(i) {
				f.addf("%s %d is defined where %d is due", kind, id, i)
				break
			}
		}
	}
	return f
}

// checkComms checks that ranks can be traced to locations.
func (r *Reader) checkComms() (f faults) {
	for ref, comm := range r.Comms.All() {
		groups := []GroupRef{comm.Group}
		if comm.Inter {
			groups = append(groups, comm.OtherGroup)
		}
		for _, id := range groups {
			if group, ok := r.Groups.Get(id); ok && group.Type != GroupCommGroup && group.Type != GroupCommSelf {
				f.addf("communicator %d: its group %d is of type %s, which has no ranks", ref, id, group.Type)
			}
		}
	}
	return f
}

// checkLocationGroups applies the rules that came with accelerator groups in OTF2 3.
func (d *Definitions) checkLocationGroups() (f faults) {
	home := map[LocationType]LocationGroupType{LocationCPUThread: LocationGroupProcess, LocationAcceleratorStream: LocationGroupAccelerator}
	inhabited := map[LocationGroupRef]bool{}
	for ref, location := range d.Locations.All() {
		group, defined := d.LocationGroups.Get(location.Group)
		want, bound := home[location.Type]
		switch {
		case !defined || !bound:
		case group.Type == want:
			inhabited[location.Group] = true
		case want == LocationGroupAccelerator:
			f.addf("location %d is a stream outside an accelerator group", ref)
		default:
			f.addf("location %d is a thread outside a process group", ref)
		}
	}
	for ref, group := range d.LocationGroups.All() {
		if group.Type != LocationGroupUnknown && !inhabited[ref] {
			f.addf("location group %d has no thread or stream of its own", ref)
		}
		if group.Type == LocationGroupAccelerator && d.LocationGroups.At(group.Creator).Type != LocationGroupProcess {
			f.addf("location group %d is an accelerator group that no process created", ref)
		}
	}
	return f
}

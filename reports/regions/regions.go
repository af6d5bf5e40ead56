// Package regions computes the region profile of an OTF2 trace: how often
// each region ran and for how long, summed over all locations.
package regions

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/bits"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sparsetrace/sparsetrace/otf2"
)

// A Row covers all regions of one name.
type Row struct {
	Region string `json:"region"`
	Calls  uint64 `json:"calls"`

	// InclusiveNS is the time during which the region was open. The time of a
	// recursive call is part of its caller's, and is not counted again.
	InclusiveNS Time `json:"inclusive_ns"`

	// ExclusiveNS is the time during which it was the innermost open region.
	ExclusiveNS Time `json:"exclusive_ns"`
}

// A Time is in nanoseconds.
type Time int64

// Unknown is a time that the trace does not determine.
const Unknown Time = -1

// String returns the number, or nothing if it is unknown.
func (t Time) String() string {
	if t == Unknown {
		return ""
	}
	return strconv.FormatInt(int64(t), 10)
}

// MarshalJSON gives null for an unknown time.
func (t Time) MarshalJSON() ([]byte, error) { return []byte(cmp.Or(t.String(), "null")), nil }

// UnmarshalJSON is the inverse of MarshalJSON.
func (t *Time) UnmarshalJSON(data []byte) error {
	*t = Unknown // which null leaves as it is
	return json.Unmarshal(data, (*int64)(t))
}

// maxReaders bounds memory: each open location holds about three chunks.
const maxReaders = 8

// A Profile is what can be known of a trace's regions, even if some spans do not nest or do not end.
type Profile struct {
	Rows []Row // for each name that is entered or left, by falling exclusive time

	// Faults describes the first span of each sort that does not nest or end, on the longest location that has one.
	Faults []string
}

// Read returns a row for each region name that the trace at anchor enters,
// by falling exclusive time. Spans that do not nest or do not end are an error.
func Read(anchor string) ([]Row, error) {
	r, err := otf2.Open(anchor)
	if err != nil {
		return nil, err
	}
	rows, err := Of(r)
	if err != nil {
		return nil, fmt.Errorf("regions of %s: %w", anchor, err)
	}
	return rows, nil
}

// Of is [Read] for a trace that is open.
func Of(r *otf2.Reader) ([]Row, error) {
	p, err := Survey(r)
	if len(p.Faults) > 0 {
		return nil, fmt.Errorf("%w: %s", ErrIrregular, strings.Join(p.Faults, "; "))
	}
	return p.Rows, err
}

// ErrIrregular is matched by the error of [Read] for a trace of which [Survey] gives a profile.
var ErrIrregular = errors.New("its spans do not all nest and end")

// Survey returns the profile of a trace. Where spans overlap, the one entered
// last is the innermost. A span that lacks its Enter or Leave counts as a call,
// and leaves unknown the times of its region, and the exclusive time of those
// that it may have hidden. So does a span that package trace has marked unended.
func Survey(r *otf2.Reader) (Profile, error) {
	n := newNames(r)
	totals, faults, err := profileAll(r, n)
	if err == nil {
		err = markUnended(r, n, totals)
	}
	if err != nil {
		return Profile{}, err
	}
	p := Profile{Faults: faults}
	for i, t := range totals {
		inclusive, fits := r.Clock.Duration(t.inclusive)
		exclusive, _ := r.Clock.Duration(t.exclusive) // it is no larger
		row := Row{n.text[i], t.calls, Time(inclusive), Time(exclusive)}
		if t.unknown.exclusive {
			row.ExclusiveNS = Unknown
		}
		if t.unknown.inclusive {
			row.InclusiveNS = Unknown
		} else if !fits {
			return Profile{}, errOverflow
		}
		if t.calls > 0 {
			p.Rows = append(p.Rows, row)
		}
	}
	slices.SortFunc(p.Rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.ExclusiveNS, a.ExclusiveNS), cmp.Compare(a.Region, b.Region))
	})
	return p, nil
}

var errOverflow = errors.New("a total time does not fit in 64 bits")

// names numbers the distinct names of a trace's regions.
type names struct {
	regions *otf2.Table[otf2.RegionRef, otf2.Region]
	text    []string
	of      []uint32 // by a region's position in regions
}

func newNames(r *otf2.Reader) *names {
	n := &names{regions: &r.Regions}
	var numbers otf2.Table[uint32, string]
	for _, region := range r.Regions.All() {
		number := numbers.Intern(region.Name)
		if int(number) == len(n.text) {
			n.text = append(n.text, region.Name)
		}
		n.of = append(n.of, number)
	}
	return n
}

// profileAll shares the locations out among a few profilers, the longest first.
func profileAll(r *otf2.Reader, n *names) ([]total, []string, error) {
	var locations []otf2.LocationRef
	for ref := range r.Locations.All() {
		locations = append(locations, ref)
	}
	slices.SortStableFunc(locations, func(a, b otf2.LocationRef) int {
		return cmp.Compare(r.Locations.At(b).Events, r.Locations.At(a).Events)
	})

	profilers := make([]profiler, min(runtime.GOMAXPROCS(0), maxReaders))
	errs, faults := make([]error, len(locations)), make([][]string, len(locations))
	var next atomic.Int64
	var wg sync.WaitGroup
	for i := range profilers {
		p := &profilers[i]
		*p = profiler{names: n, totals: make([]total, len(n.text))}
		wg.Go(func() {
			for k := next.Add(1) - 1; k < int64(len(locations)); k = next.Add(1) - 1 {
				if faults[k], errs[k] = p.location(r, locations[k]); errs[k] != nil {
					next.Store(int64(len(locations)))
				}
			}
		})
	}
	wg.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, nil, err
	}

	sum := make([]total, len(n.text))
	for _, p := range profilers {
		for i, t := range p.totals {
			inclusive, carry := bits.Add64(sum[i].inclusive, t.inclusive, 0)
			if carry != 0 {
				return nil, nil, errOverflow
			}
			sum[i] = total{calls: sum[i].calls + t.calls, inclusive: inclusive, exclusive: sum[i].exclusive + t.exclusive, unknown: sum[i].unknown.or(t.unknown)}
		}
	}
	if k := slices.IndexFunc(faults, func(list []string) bool { return len(list) > 0 }); k >= 0 {
		return sum, faults[k], nil
	}
	return sum, nil, nil
}

// unknown marks the times of a region that cannot be known.
type unknown struct{ inclusive, exclusive bool }

func (u unknown) or(v unknown) unknown {
	return unknown{u.inclusive || v.inclusive, u.exclusive || v.exclusive}
}

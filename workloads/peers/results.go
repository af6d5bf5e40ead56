package peers

import (
	"cmp"
	"math"
	"slices"

	"github.com/sparsetrace/sparsetrace/harness/activity"
)

// Results are what [Run] measured.
type Results struct {
	Processor string
	OnGPU     bool
	CopyRate  float64 // bytes read and written in a nanosecond
	Timer     string  // the source of launch times, if they were traced
	Libraries []Library
	Rows      []*Row
}

// A Library is a peer that was asked for. It has a Version, or else is Missing for a reason.
type Library struct{ Name, Version, Missing string }

// A Row is one workload on one input.
type Row struct {
	Workload, Matrix, DType string
	Stored                  int

	// Err is why there are no figures. It may match harness.ErrSkipped or harness.ErrWrong.
	Err error

	Modes   []*Mode // the faster first; only one if the workload uses no id map
	Peers   []Outcome
	Checked bool // by a peer, or failing that by a second implementation of our own

	Bytes                     int // compulsory
	OperandBytes, ResultBytes int
	ScratchBytes              int // the most, of both modes
}

// A Mode holds our times in one id-map mode. All are medians, in nanoseconds.
type Mode struct {
	Name   string // layout.Dense or layout.Sparse; empty if no map is used
	Wall   float64
	Traced float64 // Wall with launch tracing on, or zero

	Launches []Launch // of one run, if they were traced
}

// A Launch is a kernel, copy or fill, and its median time on the device.
type Launch struct {
	activity.Record
	Nanoseconds float64
}

// An Outcome is what a peer made of a row.
type Outcome struct {
	Peer        string
	Status      Status
	Reason      string
	Nanoseconds float64 // only if it Agrees
}

// A Status says whether a peer's time counts.
type Status string

// The statuses.
const (
	Agrees      Status = "agrees"
	Differs     Status = "differs"
	Failed      Status = "failed"
	Unsupported Status = "unsupported"
)

// Best returns the fastest peer that agrees with us, if one does.
func (r *Row) Best() (best Outcome, ok bool) {
	agreeing := slices.DeleteFunc(slices.Clone(r.Peers), func(o Outcome) bool { return o.Status != Agrees })
	if len(agreeing) == 0 || r.Err != nil {
		return best, false
	}
	return slices.MinFunc(agreeing, func(a, b Outcome) int { return cmp.Compare(a.Nanoseconds, b.Nanoseconds) }), true
}

// Ratio returns the best peer's time over that of our faster mode.
func (r *Row) Ratio() (ratio float64, ok bool) {
	best, ok := r.Best()
	if !ok {
		return 0, false
	}
	return best.Nanoseconds / r.Modes[0].Wall, true
}

// Floor returns the nanoseconds that a plain copy takes to move the row's compulsory bytes.
func (r *Results) Floor(row *Row) float64 { return float64(row.Bytes) / r.CopyRate }

// Mean returns the geometric mean of the ratios, and the number of rows in it. On
// the CPU get-scalar is left out: its ratio shows only the cost of a Python call.
func (r *Results) Mean() (mean float64, rows int) {
	logs := 0.0
	for _, row := range r.Rows {
		if ratio, ok := row.Ratio(); ok && (r.OnGPU || row.Workload != "get-scalar") {
			logs += math.Log(ratio)
			rows++
		}
	}
	return math.Exp(logs / float64(max(rows, 1))), rows
}

// MeanTarget returns the least [Results.Mean] that the project aims for.
func (r *Results) MeanTarget() float64 {
	if r.OnGPU {
		return 6
	}
	return 3
}

// scratchAllowance is the scratch that any operation may take, however small its operands.
const scratchAllowance = 1 << 20

// Misses names the project's targets that a row does not meet.
func (r *Results) Misses(row *Row) (misses []string) {
	if best, ok := row.Best(); ok {
		faster, slower := row.Modes[0].Wall, row.Modes[len(row.Modes)-1].Wall
		switch {
		case faster > best.Nanoseconds:
			misses = append(misses, "slower than the best peer")
		case r.OnGPU && 2*faster > best.Nanoseconds && faster > 1.25*r.Floor(row):
			misses = append(misses, "neither 2x the best peer nor within 1.25x of the floor")
		}
		if r.OnGPU && faster <= best.Nanoseconds && slower > best.Nanoseconds {
			misses = append(misses, "the slower id-map mode loses to the best peer")
		}
	}
	if row.Err == nil && row.ScratchBytes > max(2*row.OperandBytes+row.ResultBytes, scratchAllowance) {
		misses = append(misses, "scratch memory is over twice the operands plus the result")
	}
	return misses
}

package harness

import (
	"time"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/harness/slurm"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// The rounds in which a case's result is checked.
const (
	CheckFirst = "first"
	CheckAll   = "all"
	CheckNone  = "none"
)

// Options say what a run measures and how. Only what says so may be left out.
type Options struct {
	Workloads []Workload // from the catalogue's Select or Expr
	Matrices  []string   // none for the catalogue's defaults
	DTypes    []tensor.DType
	Modes     []string // layout.Dense, layout.Sparse or both
	Device    DeviceChoice
	Rounds    int
	Seed      uint64
	Check     string

	Budget     time.Duration // for each round of a case; zero for one that suits the device
	MaxSamples int
	Cold       bool
	Timer      string // see [Device.TraceLaunches]
	Timeout    time.Duration

	Out     string // a folder that is empty or does not exist, unless Resume is set
	Creator string // the program and its version, for the trace

	// All that follows may be left out.

	// Energy is the length of the window in which each round of a case has its
	// energy measured.
	Energy time.Duration
	// Capture is a new file to which the run's only case is saved.
	Capture string
	// Described stands for Matrices where the workloads bring their own operands,
	// and is what the trace says of them.
	Described []layout.Input

	GPUs GPUs       // to split the cases among, or for a Task to choose from
	Task slurm.Task // if other processes run with the same options, to share the cases

	// Resume completes the run in Out, or starts one if there is none.
	Resume bool
	// TimeLimit is the time in which Run returns, with its trace merged.
	TimeLimit time.Duration

	Observer Observer
	// AfterShard is called with each shard's anchor file, and may add files beside it.
	// It may be called from several goroutines at once.
	AfterShard func(anchor string)
	// AfterMerge is called with the anchor files of the shards, and a folder that holds
	// their merge. What it adds to that folder is moved to Out with the trace.
	AfterMerge func(dir string, shards []string) error
}

// An Observer follows a run. It gets one call at a time.
type Observer interface {
	// Note is told what the user should know at once.
	Note(text string)
	// Progress is told what is being done next. total is zero while it is unknown.
	Progress(done, total int, doing string)
}

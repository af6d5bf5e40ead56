// Package layout holds the names by which a run is written to a trace and read
// back. docs/trace.md describes them.
//
// Traces outlive releases. A name may be added at any time, since readers skip
// what they do not know; changing the meaning of one takes a new Version.
package layout

// Version is the version of the layout that this release writes.
const Version = 1

// Files in a run's folder.
const (
	ArchiveName = "traces"
	AnchorFile  = ArchiveName + ".otf2"
	ResultsFile = "results.json"
	RoundsFile  = "rounds.cache"
	ShardsDir   = "shards"
	LogsDir     = "logs"
)

// PropertyMode is the archive property that holds a shard's id-map mode, which its
// mapping tables take when it is merged.
const PropertyMode = "SPARSETRACE::IDMAP"

// Regions on a worker's thread. A worker holds cases, and a case holds the other
// regions. Each run of an operation is a region named after its workload.
const (
	RegionWorker   = "worker"
	RegionCase     = "case"
	RegionPrepare  = "prepare"
	RegionCheck    = "check"
	RegionWarmUp   = "warm-up"
	RegionSampling = "sampling"
	RegionEnergy   = "energy"
)

// Parameters of an operation on the host, and of its launches on a stream.
const (
	// ParamOperation has one value on an operation and on all its launches. The
	// name is the one under which Score-P ties a kernel to its launch.
	ParamOperation = "callsite id"
	ParamWarmUp    = "warm-up" // present only on what is not a sample
	ParamRepeats   = "repeats" // runs of the operation in this span; absent means one
	ParamUnended   = "unended" // given, just before its Leave, to a span that the program did not end
)

// Workloads that the harness adds to every worker to measure the machine and itself.
const (
	calibrationPrefix       = "calibrate/"
	CalibrateCopy           = calibrationPrefix + "copy"
	CalibrateSpan           = calibrationPrefix + "empty-span"
	CalibrateUntracedLaunch = calibrationPrefix + "untraced-launch"
	CalibrateTracedLaunch   = calibrationPrefix + "traced-launch"
)

// Id-map modes.
const (
	Dense  = "dense"
	Sparse = "sparse"
)

// Kinds of device.
const (
	CPU  = "cpu"
	CUDA = "cuda"
)

// States of the cache at the start of a sample.
const (
	Warm = "warm"
	Cold = "cold"
)

// Sources of device spans.
const (
	TimerCUPTI  = "cupti"
	TimerEvents = "events"
)

// Outcomes of one round of a case.
const (
	Verified    = "verified" // checked, found right, and timed
	Timed       = "timed"    // timed without a check
	Skipped     = "skipped"
	Failed      = "failed"
	Wrong       = "wrong"
	Interrupted = "interrupted"
)

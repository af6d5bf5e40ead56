package layout

import "strings"

// A Field binds a trace parameter to a variable. Either Text or Number is set.
// A parameter with the zero value is not written.
type Field struct {
	Name   string
	Text   *string
	Number *int
}

func text(name string, v *string) Field { return Field{Name: name, Text: v} }
func number(name string, v *int) Field  { return Field{Name: name, Number: v} }

// A Worker is the parameters of a RegionWorker.
type Worker struct {
	Version int
	Run     string // tells the rounds of one run from those of another merged with it
	Round   int    // from 1
	Mode    string
	Cache   string
	Seed    int

	BudgetNS, MaxSamples int // for each round of a case on the run's device
	Node

	// What the run set out to do, by which a trace that lacks some of it is known.
	PlannedCases, PlannedRounds int

	Provenance
}

// Provenance is what is needed to repeat a run, besides its seed and its inputs.
type Provenance struct {
	Program  string `json:"program,omitempty"`    // its name and version
	Command  string `json:"command,omitempty"`    // quoted for a shell
	Commit   string `json:"git_commit,omitempty"` // of the working folder, with "-dirty" if it had changes
	SlurmJob string `json:"slurm_job,omitempty"`
}

// Energy is what the GPU used over a window in which it ran one operation again and again.
type Energy struct {
	Millijoules int `json:"millijoules,omitempty"`
	WindowNS    int `json:"window_ns,omitempty"`
	MilliRuns   int `json:"milliruns,omitempty"` // thousandths of a run, since the window cuts through two
	SlackNS     int `json:"slack_ns,omitempty"`  // by how much the window's length may be wrong

	NoEnergy string `json:"no_energy,omitempty"` // why there is none, though it was asked for
}

// A Node says where a worker ran. What does not apply or is unknown is zero.
type Node struct {
	Host    string `json:"host,omitempty"`
	GPU     string `json:"gpu_uuid,omitempty"`
	CUDA    int    `json:"cuda_version,omitempty"` // the driver's: 13000 for 13.0
	Driver  string `json:"driver,omitempty"`
	Toolkit string `json:"toolkit,omitempty"` // the version of NVRTC
}

// Conditions are the state of the GPU while a case was sampled. What could not be
// seen is zero.
type Conditions struct {
	Throttling  string `json:"throttling,omitempty"`   // its causes, or NotThrottled
	ClockMHz    int    `json:"clock_mhz,omitempty"`    // the lowest SM clock
	Processes   int    `json:"processes,omitempty"`    // on the GPU, the worker among them
	ThrottledNS int    `json:"throttled_ns,omitempty"` // by the driver's counters
}

const (
	// NotThrottled is the Throttling of a GPU that was seen not to be.
	NotThrottled = "none"
	// CauseSeparator stands between the causes of Throttling.
	CauseSeparator = ", "
)

// Throttled reports whether the GPU was seen to hold its clocks down.
func (c Conditions) Throttled() bool { return c.Throttling != "" && c.Throttling != NotThrottled }

// Shared reports whether another process was seen on the GPU.
func (c Conditions) Shared() bool { return c.Processes > 1 }

// Fields returns the parameters, bound to w.
func (w *Worker) Fields() []Field {
	return []Field{
		number("layout version", &w.Version),
		text("run", &w.Run),
		number("round", &w.Round),
		text("id map", &w.Mode),
		text("cache", &w.Cache),
		number("seed", &w.Seed),
		number("budget", &w.BudgetNS),
		number("max samples", &w.MaxSamples),
		text("host", &w.Host),
		text("GPU UUID", &w.GPU),
		number("CUDA version", &w.CUDA),
		text("driver", &w.Driver),
		number("planned cases", &w.PlannedCases),
		number("planned rounds", &w.PlannedRounds),
		text("toolkit", &w.Toolkit),
		text("program", &w.Program),
		text("command", &w.Command),
		text("git commit", &w.Commit),
		text("Slurm job", &w.SlurmJob),
	}
}

// An Input describes a matrix or an N-dimensional array.
type Input struct {
	Name       string `json:"name"`
	Shape      string `json:"shape"` // such as "3x4"
	Entries    int    `json:"entries"`
	Rows       int    `json:"rows"` // the extent of the first axis
	LongestRow int    `json:"longest_row"`
	Hash       string `json:"hash"`
}

// A Case is the parameters of a RegionCase: one round of one case.
type Case struct {
	Workload  string
	Order     int // the case's place in reports
	Input     Input
	Variant   string // set instead of Input and DType for a host workload
	DType     string
	Device    string // "cpu" or "cuda:N"
	Processor string // the device's model

	Status string
	Reason string // for a status other than Verified and Timed

	Entries    int
	Bytes      int
	TableBytes int
	Maps       int // id maps that one run builds or exercises

	// Timer names the source of device spans. It is empty on the CPU, and where
	// launches could not all be accounted for; Untimed then says why.
	Timer   string
	Untimed string

	Conditions
	Energy

	Notes string // what the worker has to do without from here on, a line for each
}

// Fields returns the parameters, bound to c.
func (c *Case) Fields() []Field {
	return []Field{
		text("workload", &c.Workload),
		number("order", &c.Order),
		text("matrix", &c.Input.Name),
		text("matrix shape", &c.Input.Shape),
		number("matrix entries", &c.Input.Entries),
		number("matrix rows", &c.Input.Rows),
		number("matrix longest row", &c.Input.LongestRow),
		text("matrix hash", &c.Input.Hash),
		text("variant", &c.Variant),
		text("dtype", &c.DType),
		text("device", &c.Device),
		text("processor", &c.Processor),
		text("status", &c.Status),
		text("reason", &c.Reason),
		number("entries", &c.Entries),
		number("compulsory bytes", &c.Bytes),
		number("table bytes", &c.TableBytes),
		number("id maps", &c.Maps),
		text("device timer", &c.Timer),
		text("no device time", &c.Untimed),
		text("throttling", &c.Throttling),
		number("lowest SM clock", &c.ClockMHz),
		number("GPU processes", &c.Processes),
		number("throttled time", &c.ThrottledNS),
		number("energy", &c.Millijoules),
		number("energy window", &c.WindowNS),
		number("energy runs", &c.MilliRuns),
		number("energy window slack", &c.SlackNS),
		text("no energy", &c.NoEnergy),
		text("notes", &c.Notes),
	}
}

// IsCalibration reports whether c is one of the harness's own cases.
func (c *Case) IsCalibration() bool { return strings.HasPrefix(c.Workload, calibrationPrefix) }

// Measured reports whether a case with this status has samples.
func Measured(status string) bool { return status == Verified || status == Timed }

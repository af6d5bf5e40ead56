// Package trace records spans of any Go program, and the launches that it makes on
// NVIDIA GPUs, in an OTF2 trace.
//
// Call [Start] once, put [Begin] and [Span.End] around what is of interest, and call
// [Trace.Close] before the program exits. In a benchmark, [Benchmark] stands for
// Start and Close. "profile report --regions" sums the trace up.
//
// Spans wait in a temporary file beside the trace, so memory does not grow with
// their number, and libotf2 runs only in Start and Close. docs/go.md is the manual.
package trace

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"math"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/harness/clock"
	"github.com/sparsetrace/sparsetrace/harness/record"
)

// A Trace is a recording. A process makes one at a time.
type Trace struct {
	dir   string
	start int64
	spool *spool
	lanes lanes
	gpu   *launches // nil unless launches are recorded
	noGPU error     // why they are not, in a process that could make some
	close func() error
}

var (
	current   atomic.Pointer[Trace]
	lifecycle sync.Mutex // held in Start and Close

	errRunning = errors.New("this process is already being traced")
)

// Start begins a trace, which Close writes to dir/traces.otf2. If that exists, the
// error matches [io/fs.ErrExist].
//
// If the process has loaded libcuda, as any that imports gorgonia.org/cu has, the
// trace also gets all its kernels, copies and fills. That needs CUPTI. Without it the
// spans are still recorded, and both the log and the trace say what is missing.
func Start(dir string) (*Trace, error) {
	t, err := start(dir)
	if err != nil {
		return nil, fmt.Errorf("trace: %w", err)
	}
	return t, nil
}

func start(dir string) (*Trace, error) {
	lifecycle.Lock()
	defer lifecycle.Unlock()
	if current.Load() != nil {
		return nil, errRunning
	}
	dir, err := filepath.Abs(dir) // the program may change its folder
	if err != nil {
		return nil, err
	}
	t := &Trace{dir: dir, start: clock.Now()}
	// What would keep Close from writing is better found now.
	trial, err := record.CreateProgram(dir, t.start)
	if err != nil {
		return nil, err
	}
	trial.Discard()
	if t.spool, err = newSpool(dir); err != nil {
		return nil, err
	}
	if cudaIsLoaded() {
		if t.gpu, t.noGPU = followLaunches(t.spool); t.noGPU != nil {
			log.Print("trace: ", noLaunches, t.noGPU)
		}
	}
	t.lanes.start(t.spool, t.gpu)
	t.close = sync.OnceValue(t.finish)
	current.Store(t)
	return t, nil
}

const noLaunches = "GPU launches are not recorded: "

// Close ends the spans that are still open, and writes the trace. If something is
// missing from it or mistimed, it is still written and the error says what. If its
// folder cannot take it, the error names the one that has. Further calls return the same.
func (t *Trace) Close() error {
	if err := t.close(); err != nil {
		return fmt.Errorf("trace: %w", err)
	}
	return nil
}

func (t *Trace) finish() error {
	lifecycle.Lock()
	defer lifecycle.Unlock()
	defer t.spool.close()
	current.Store(nil)

	var notes []string
	warn := func(note string) {
		log.Print("trace: ", note)
		notes = append(notes, note)
	}
	open, missing := t.lanes.stop()
	if open > 0 {
		warn("Close has ended " + english.Plural(open, "span", "") + " that the program had not")
	}
	if t.gpu != nil {
		if missing = errors.Join(missing, t.gpu.stop()); len(t.gpu.streams) == 0 {
			warn("CUPTI saw no launch; if there were some, `profile doctor` says whether it suits this GPU")
		}
	} else if t.noGPU != nil {
		notes = append(notes, noLaunches+t.noGPU.Error())
	} else if cudaIsLoaded() {
		warn(noLaunches + "CUDA was loaded after the trace began; open the GPU first")
	}
	if missing = errors.Join(missing, t.spool.writeErr); missing != nil {
		notes = append(notes, missing.Error())
	}

	return errors.Join(t.save(notes), missing)
}

// save writes the trace. The recording cannot be made again, so it goes wherever there
// is room, and failing that, as much of its beginning as fits.
func (t *Trace) save(notes []string) error {
	length := time.Duration(clock.Now() - t.start)
	err := t.write(t.dir, math.MaxInt64, notes)
	if err == nil {
		return nil
	}
	parent := os.TempDir()
	if errors.Is(err, fs.ErrExist) {
		parent = t.dir // another process has written there since Start
	}
	if spare, failure := os.MkdirTemp(parent, "trace-"); failure == nil && t.write(spare, math.MaxInt64, notes) == nil {
		return fmt.Errorf("%w; the trace is in %s instead", err, spare)
	} else if failure == nil {
		_ = os.Remove(spare)
	}
	for failure, part := err, length/2; lacksRoom(failure) && part > 0; part /= 2 {
		note := fmt.Sprintf("the trace holds only the first %v of %v", part, length)
		if failure = t.write(t.dir, t.start+int64(part), append(notes, note)); failure == nil {
			return fmt.Errorf("%w; %s", err, note)
		}
	}
	return err
}

func lacksRoom(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// write turns the spool up to a time into an archive in dir, or leaves nothing there.
func (t *Trace) write(dir string, until int64, notes []string) error {
	out, err := record.CreateProgram(dir, t.start)
	if err != nil {
		return err
	}
	defer out.Discard()
	t.lanes.write(out, until)
	if t.gpu != nil {
		t.gpu.write(out, until, t.lanes.ties)
	}
	if err := t.spool.readErr; err != nil {
		return err
	}
	return out.Close(notes)
}

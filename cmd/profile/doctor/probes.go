package doctor

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/prometheus/procfs"

	"github.com/sparsetrace/sparsetrace/harness/slurm"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/nvrtc"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/toolkit"
	"github.com/sparsetrace/sparsetrace/otf2"
)

// The probes. That of a GPU is followed by its ordinal.
const (
	probeOTF2    = "libotf2"
	probeDriver  = "driver"
	probeGPU     = "cuda:"
	probeToolkit = "toolkit"
	probeCache   = "cache"
)

const driverRemedy = "see whether nvidia-smi works; if it does not, use another node and tell its administrator"

// Serve runs one probe for the [Doctor] that started this process.
func Serve(probe string) error {
	r := newReporter()
	switch probe {
	case probeOTF2:
		r.check("libotf2", "set SPARSETRACE_LIBOTF2 to a working copy", libotf2)
	case probeDriver:
		r.driver()
	case probeToolkit:
		r.toolkitAlone()
	case probeCache:
		r.check("kernel cache", cacheRemedy, cache)
		r.check("temporary files", temporaryRemedy, temporary)
	default:
		ordinal, err := strconv.Atoi(strings.TrimPrefix(probe, probeGPU))
		if err != nil {
			return fmt.Errorf("unknown probe %q", probe)
		}
		r.gpu(ordinal)
	}
	return nil
}

func libotf2() (Status, string) {
	path, version, err := otf2.Library()
	if err != nil {
		return Fault, err.Error()
	}
	return OK, version + ", " + located(path)
}

func (r reporter) driver() {
	var noGPU error
	r.check("driver", driverRemedy, func() (Status, string) {
		found := "none"
		version := driver.Version()
		if version != 0 {
			found = fmt.Sprintf("for CUDA %s, %s", toolkit.Release(version), located("libcuda.so"))
		}
		count, err := driver.Count()
		switch {
		case errors.Is(err, driver.ErrNoGPU):
			noGPU = err
			return Note, found
		case err != nil && version != 0:
			return Fault, fmt.Sprintf("%s: %v", found, err)
		case err != nil:
			return Fault, err.Error()
		}
		r.send(message{GPUs: count})
		return OK, found + ", with " + english.Plural(count, "GPU", "") + visible()
	})
	if noGPU != nil {
		text := fmt.Sprintf("%v%s; here `profile run` measures the CPU", noGPU, visible())
		r.send(message{Finding: &Finding{"GPU", Warning, text}})
	}
}

func visible() string {
	if list, set := os.LookupEnv("CUDA_VISIBLE_DEVICES"); set {
		return fmt.Sprintf(" (CUDA_VISIBLE_DEVICES=%q)", list)
	}
	return ""
}

const cacheRemedy = "set SPARSETRACE_CACHE to a folder that can be written"

func cache() (Status, string) {
	dir, kernels, size, err := nvrtc.CacheUsage()
	if err != nil {
		return Warning, fmt.Sprintf("%v; every round will compile its kernels again unless you %s", err, cacheRemedy)
	}
	return OK, fmt.Sprintf("%s, %s of at most %s, %s",
		english.Plural(kernels, "entry", "entries"), humanize.IBytes(uint64(size)), humanize.IBytes(nvrtc.CacheLimit), dir)
}

const temporaryRemedy = "set TMPDIR to a folder that can be written"

func temporary() (Status, string) {
	dir, err := os.MkdirTemp("", "sparsetrace-doctor-")
	if err != nil {
		return Fault, fmt.Sprintf("%v; %s", err, temporaryRemedy)
	}
	_ = os.Remove(dir) // it is empty
	return OK, os.TempDir()
}

func job(gpus int) Finding {
	f := Finding{"Slurm", Note, "not in a job"}
	if id := os.Getenv("SLURM_JOB_ID"); id != "" {
		f.Status, f.Text = OK, "job "+id
		for _, detail := range [][2]string{
			{"array task", "SLURM_ARRAY_TASK_ID"}, {"partition", "SLURM_JOB_PARTITION"},
			{"nodes", "SLURM_JOB_NODELIST"}, {"tasks", "SLURM_NTASKS"},
		} {
			if value := os.Getenv(detail[1]); value != "" {
				f.Text += ", " + detail[0] + " " + value
			}
		}
		if gpus == 0 {
			f.Status = Note
			f.Text += "; for a GPU, ask for one with --gpus-per-task=1 and start profile through srun"
		}
		if _, err := slurm.Current(); err != nil && os.Getenv("SPARSETRACE_TASK") == "" {
			f.Status, f.Text = Warning, fmt.Sprintf("%s; a run needs --task I/N, since %v", f.Text, err)
		}
	} else if _, err := exec.LookPath("srun"); err == nil && gpus == 0 {
		f.Text += "; to examine a GPU node, run `srun --gpus=1 profile doctor`"
	}
	return f
}

// located returns the file of a loaded library that may be known by its name alone.
func located(name string) string {
	self, err := procfs.Self()
	if err != nil {
		return name
	}
	maps, _ := self.ProcMaps()
	for _, m := range maps {
		if strings.HasPrefix(filepath.Base(m.Pathname), name) {
			return m.Pathname
		}
	}
	return name
}

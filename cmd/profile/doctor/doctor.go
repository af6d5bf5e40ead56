// Package doctor finds out what a machine has of the things that profile needs.
//
// A broken driver can crash or hang whoever calls it, and so can a dead file
// server. So [Examine] runs each probe in a process of its own, which must call [Serve].
package doctor

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// A Status says how much a finding matters to a run.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Note    Status = "note"    // of no consequence here
	Warning Status = "warning" // a run works, but its figures are poorer or are not a GPU's
	Fault   Status = "fault"   // a run fails
)

// A Finding is one line of the diagnosis.
type Finding struct {
	Topic  string
	Status Status
	Text   string // what was found and where, or what is wrong and the remedy
}

// A Doctor examines the machine.
type Doctor struct {
	// Command returns the command line of a process that calls Serve with the probe.
	Command func(probe string) []string
	// Timeout is the time after which a step of a probe counts as hung.
	Timeout time.Duration
}

// Examine returns the findings in the order in which to show them.
func (d Doctor) Examine(ctx context.Context) []Finding {
	base := d.runAll(ctx, probeOTF2, probeDriver, probeCache)
	library, driver, cache := base[0], base[1], base[2]

	var probes []string
	for ordinal := range driver.gpus {
		probes = append(probes, fmt.Sprint(probeGPU, ordinal))
	}
	findings := slices.Concat(library.findings, driver.findings)
	if driver.died {
		findings = append(findings, Finding{"toolkit", Note, "NVRTC, CUPTI and NVML were not examined, since that calls the driver"})
	} else if driver.gpus == 0 {
		probes = []string{probeToolkit}
	}
	for _, r := range d.runAll(ctx, probes...) {
		for _, f := range r.findings {
			// GPUs mostly share their libraries.
			if !slices.Contains(findings, f) {
				findings = append(findings, f)
			}
		}
	}
	return append(append(findings, cache.findings...), job(driver.gpus))
}

func (d Doctor) runAll(ctx context.Context, probes ...string) []result {
	results := make([]result, len(probes))
	var wg sync.WaitGroup
	for i, probe := range probes {
		wg.Go(func() { results[i] = d.run(ctx, probe) })
	}
	wg.Wait()
	return results
}

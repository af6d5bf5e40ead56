package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/ianlancetaylor/demangle"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/activity"
	"github.com/sparsetrace/sparsetrace/reports"
	"github.com/sparsetrace/sparsetrace/workloads/peers"
)

// benchSheet lays out a table for each matrix and dtype, and then what they add up to.
func benchSheet(r *peers.Results, withLaunches bool) *reports.Sheet {
	sheet := &reports.Sheet{Parts: []reports.Part{benchHeading(r)}, Records: benchRecords(r)}
	for rest := r.Rows; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Matrix == rest[0].Matrix && rest[n].DType == rest[0].DType {
			n++
		}
		sheet.Parts = append(sheet.Parts, benchTable(r, rest[:n]))
		if withLaunches {
			sheet.Parts = append(sheet.Parts, launchTable(rest[:n]))
		}
		rest = rest[n:]
	}
	sheet.Parts = append(sheet.Parts, benchVerdict(r))
	return sheet
}

func benchHeading(r *peers.Results) reports.Part {
	part := reports.Part{Title: r.Processor, Lines: []string{
		fmt.Sprintf("Median wall time of the whole operation. The floor is its compulsory bytes at the copy rate, %.4g GB/s.", r.CopyRate),
		"Scratch is the peak of temporary memory, as a multiple of the operands plus the result.",
	}}
	if r.Timer != "" {
		part.Lines = append(part.Lines, fmt.Sprintf("Traced is ours with launch tracing on (%s).", r.Timer))
	}
	for _, library := range r.Libraries {
		part.Lines = append(part.Lines, library.Name+" "+cmp.Or(library.Version, "is missing: "+library.Missing))
	}
	return part
}

func benchTable(r *peers.Results, rows []*peers.Row) reports.Part {
	part := reports.Part{
		Title: fmt.Sprintf("%s, %s, %s entries", rows[0].Matrix, rows[0].DType, humanize.Comma(int64(rows[0].Stored))),
		Names: 2,
	}
	for _, row := range rows {
		if row.Err != nil {
			part.Lines = append(part.Lines, fmt.Sprintf("%s: %s: %v", row.Workload, benchStatus(row), row.Err))
			continue
		}
		var header, cells []string
		add := func(name, cell string) { header, cells = append(header, name), append(cells, cmp.Or(cell, "-")) }
		faster, slower := benchModes(row)
		add("workload", row.Workload)
		add("id map", faster.Name)
		add("ours", reports.Duration(faster.Wall))
		add("other map", reports.Duration(slower.Wall))
		if r.Timer != "" {
			add("traced", reports.Duration(faster.Traced))
		}
		for _, peer := range row.Peers {
			cell := reports.Duration(peer.Nanoseconds)
			if peer.Reason != "" {
				cell = string(peer.Status)
				part.Lines = append(part.Lines, fmt.Sprintf("%s: %s %s: %s", row.Workload, peer.Peer, peer.Status, peer.Reason))
			}
			add(peer.Peer, cell)
		}
		if len(row.Peers) > 0 {
			best, _ := row.Best()
			ratio, _ := row.Ratio()
			add("best peer", best.Peer)
			add("ratio", reports.Ratio(ratio))
		}
		add("floor", reports.Duration(r.Floor(row)))
		add("scratch", fmt.Sprintf("%.2fx", float64(row.ScratchBytes)/float64(max(row.OperandBytes+row.ResultBytes, 1))))
		part.Header, part.Rows = header, append(part.Rows, cells)
	}
	return part
}

// benchModes returns the zero Mode for one that was not measured.
func benchModes(row *peers.Row) (faster, slower peers.Mode) {
	if row.Err == nil {
		faster = *row.Modes[0]
		if len(row.Modes) > 1 {
			slower = *row.Modes[1]
		}
	}
	return faster, slower
}

func benchStatus(row *peers.Row) string {
	switch {
	case errors.Is(row.Err, harness.ErrSkipped):
		return "skipped"
	case errors.Is(row.Err, harness.ErrWrong):
		return "wrong"
	case row.Err != nil:
		return "failed"
	case row.Checked:
		return "verified"
	}
	return "timed"
}

func launchTable(rows []*peers.Row) reports.Part {
	part := reports.Part{Title: "Launches", Names: 3, Header: []string{"workload", "id map", "launch", "blocks", "threads", "registers", "time"}}
	for _, row := range rows {
		for _, mode := range row.Modes {
			for _, l := range mode.Launches {
				name := demangle.Filter(l.Symbol, demangle.NoParams)
				if l.Kind != activity.Kernel {
					name = "copy or fill of " + humanize.IBytes(uint64(l.Bytes))
				}
				part.Rows = append(part.Rows, []string{
					row.Workload, cmp.Or(mode.Name, "-"), name,
					fmt.Sprint(l.Blocks), fmt.Sprint(l.Threads), fmt.Sprint(l.Registers), reports.Duration(l.Nanoseconds),
				})
			}
		}
	}
	return part
}

func benchVerdict(r *peers.Results) reports.Part {
	part := reports.Part{Title: "Targets", Names: 4, Header: []string{"matrix", "dtype", "workload", "missed"}}
	unchecked := 0
	for _, row := range r.Rows {
		for _, miss := range r.Misses(row) {
			part.Rows = append(part.Rows, []string{row.Matrix, row.DType, row.Workload, miss})
		}
		if row.Err == nil && !row.Checked {
			unchecked++
		}
	}
	mean, counted := r.Mean()
	if counted == 0 {
		part.Lines = []string{"There are no peers' times to take a mean over."}
	} else {
		verdict := "meets"
		if mean < r.MeanTarget() {
			verdict = "misses"
		}
		part.Lines = []string{fmt.Sprintf("The geometric mean of %d of the %s is %s the best peer, which %s the target of %gx.",
			counted, english.Plural(len(r.Rows), "row", ""), reports.Ratio(mean), verdict, r.MeanTarget())}
		if len(part.Rows) == 0 {
			part.Lines = append(part.Lines, "No row that has a peer's time misses a target.")
		}
	}
	if unchecked > 0 {
		part.Lines = append(part.Lines, english.Plural(unchecked, "result was", "results were")+" not checked.")
	}
	return part
}

func benchRecords(r *peers.Results) [][]any {
	header := []any{
		"workload", "matrix", "dtype", "nnz", "status", "idmap", "wall_ns", "other_idmap_ns", "traced_ns", "device_ns",
		"best_peer", "best_peer_ns", "ratio", "floor_ns", "compulsory_bytes", "scratch_bytes", "operand_bytes", "result_bytes",
		"misses", "reason", "processor",
	}
	for _, library := range r.Libraries {
		header = append(header, library.Name+"_ns", library.Name+"_status")
	}
	figure := func(v float64) *float64 {
		if v == 0 {
			return nil
		}
		return &v
	}
	records := [][]any{header}
	for _, row := range r.Rows {
		faster, slower := benchModes(row)
		best, _ := row.Best()
		ratio, _ := row.Ratio()
		onDevice, reason := 0.0, ""
		for _, l := range faster.Launches {
			onDevice += l.Nanoseconds
		}
		if row.Err != nil {
			reason = row.Err.Error()
		}
		record := []any{
			row.Workload, row.Matrix, row.DType, row.Stored, benchStatus(row), faster.Name,
			figure(faster.Wall), figure(slower.Wall), figure(faster.Traced), figure(onDevice),
			best.Peer, figure(best.Nanoseconds), figure(ratio), figure(r.Floor(row)),
			row.Bytes, row.ScratchBytes, row.OperandBytes, row.ResultBytes, strings.Join(r.Misses(row), "; "), reason, r.Processor,
		}
		for _, library := range r.Libraries {
			var outcome peers.Outcome
			if i := slices.IndexFunc(row.Peers, func(o peers.Outcome) bool { return o.Peer == library.Name }); i >= 0 {
				outcome = row.Peers[i]
			} else if library.Missing != "" {
				outcome.Status = "missing"
			}
			record = append(record, figure(outcome.Nanoseconds), outcome.Status)
		}
		records = append(records, record)
	}
	return records
}

package reports

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// The formats of a report.
const (
	Table    = "table"
	Markdown = "markdown"
	CSV      = "csv"
	JSON     = "json"
	// Benchfmt is Go's benchmark format. Only Results have it.
	Benchfmt = "benchfmt"
)

// A report can be written in every format. As JSON it is itself.
type report interface {
	sections() []section
	records() [][]string
}

func write(w io.Writer, r report, format string) error {
	switch format {
	case Table:
		return writeText(w, r.sections())
	case Markdown:
		return writeMarkdown(w, r.sections())
	case CSV:
		return csv.NewWriter(w).WriteAll(r.records())
	case JSON:
		return WriteJSON(w, r)
	}
	return fmt.Errorf("unknown format %q", format)
}

// Write writes the report of r. As JSON it is the results file.
func (r *Results) Write(w io.Writer, format string) error {
	if format == Benchfmt {
		return r.writeBenchfmt(w)
	}
	return write(w, r, format)
}

func (r *Results) records() [][]string {
	records := [][]string{{
		"workload", "matrix", "device", "dtype", "idmap", "nnz", "samples", "wall_ns", "device_ns", "entries_per_s", "bytes_per_s", "verified",
		"status", "reason", "rounds", "spread", "share_of_copy", "launches", "timer", "uses_map", "faster", "ratio",
		"entries", "compulsory_bytes", "table_bytes", "cache", "seed", "processor", "shape", "longest_row", "hash", "partial",
		"throttled_rounds", "shared_rounds", "clock_mhz", "throttled_ns", "joules", "joules_uncertainty", "sustained_watts",
	}}
	for _, c := range r.Cases {
		s, wall, nnz := new(Summary), (*float64)(nil), c.Input.Entries
		if c.Summary != nil {
			s, wall = c.Summary, &c.Summary.WallNS
		}
		if c.Variant != "" {
			nnz = c.Entries
		}
		joules, uncertainty, watts := s.Energy.figures()
		records = append(records, csvRecord(
			c.Workload, c.Matrix(), c.Device, c.DType, c.Mode, nnz, s.Samples, wall, s.DeviceNS, s.EntriesPerSecond, s.BytesPerSecond, c.Verified,
			c.Status, c.Reason, len(c.Rounds), s.Spread, s.ShareOfCopy, s.Launches, s.Timer, c.UsesMap, s.Faster, s.Ratio,
			c.Entries, c.Bytes, c.TableBytes, c.Cache, c.Seed, c.Processor, c.Input.Shape, c.Input.LongestRow, c.Input.Hash, r.Partial,
			s.ThrottledRounds, s.SharedRounds, s.ClockMHz, s.ThrottledNS, joules, uncertainty, watts,
		))
	}
	return records
}

func csvRecord(values ...any) []string {
	record := make([]string, len(values))
	for i, value := range values {
		switch v := value.(type) {
		case string:
			record[i] = Printable(v)
			// A spreadsheet takes these to start a formula, and the quote to start text.
			if rest := strings.TrimSpace(record[i]); rest != "" && strings.ContainsRune("=+-@", rune(rest[0])) {
				record[i] = "'" + record[i]
			}
		case *float64:
			if v != nil {
				// Ten digits are more than any clock gives, and hide the noise of division.
				rounded, _ := strconv.ParseFloat(strconv.FormatFloat(*v, 'g', 10, 64), 64)
				record[i] = strconv.FormatFloat(rounded, 'f', -1, 64)
			}
		default:
			record[i] = fmt.Sprint(v)
		}
	}
	return record
}

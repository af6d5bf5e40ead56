package reports

import (
	"fmt"
	"strconv"
)

// absent stands in a table for a figure that is unknown or has no meaning.
const absent = "-"

// digits formats v with three significant digits, or more if they are all before the point.
func digits(v float64) string {
	switch {
	case v >= 99.95:
		return strconv.FormatFloat(v, 'f', 0, 64)
	case v >= 9.995:
		return strconv.FormatFloat(v, 'f', 1, 64)
	}
	return strconv.FormatFloat(v, 'f', 2, 64)
}

// scaled formats v in the first of the units, each a thousand times the last, that keeps it under 1000.
func scaled(v float64, units ...string) string {
	for len(units) > 1 && v >= 999.5 {
		v, units = v/1000, units[1:]
	}
	return digits(v) + units[0]
}

func duration(ns float64) string { return scaled(ns, "ns", "µs", "ms", "s") }
func count(n float64) string     { return scaled(n, "", "k", "M", "G", "T") }

func gigabytes(bytes float64) string {
	if bytes < 0.005e9 {
		return "<.01"
	}
	return digits(bytes / 1e9)
}

func percent(fraction float64) string {
	if fraction > 0 && fraction < 0.005 {
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", 100*fraction)
}

// optional formats a figure that may be missing.
func optional(v *float64, format func(float64) string) string {
	if v == nil {
		return absent
	}
	return format(*v)
}

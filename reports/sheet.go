package reports

import "io"

// A Sheet is a report whose content comes from elsewhere than a trace. It is laid
// out and escaped like the others. It has no JSON form.
type Sheet struct {
	Parts []Part

	// Records are the rows of the CSV, its header first. A figure is a *float64,
	// nil if it is missing; anything else is written as it prints.
	Records [][]any
}

// A Part is a title, some lines and a table, any of which may be absent.
type Part struct {
	Title  string
	Lines  []string
	Header []string
	Names  int // how many columns, from the first, hold text and not figures
	Rows   [][]string
	Cases  [][]*Case // what each row shows, if it shows cases

	Remarks bool // the last column holds text too
}

// HoldsText reports whether a column holds text and not figures.
func (p Part) HoldsText(column int) bool { return p.table().holdsText(column) }

func (p Part) table() *table {
	return &table{names: p.Names, remarks: p.Remarks, header: p.Header, rows: p.Rows}
}

// Write writes s as a Table, Markdown or CSV.
func (s *Sheet) Write(w io.Writer, format string) error { return write(w, s, format) }

func (s *Sheet) sections() (sections []section) {
	for _, part := range s.Parts {
		next := section{title: part.Title, lines: part.Lines}
		if len(part.Rows) > 0 {
			next.table = part.table()
		}
		sections = append(sections, next)
	}
	return sections
}

func (s *Sheet) records() (records [][]string) {
	for _, values := range s.Records {
		records = append(records, csvRecord(values...))
	}
	return records
}

// Duration formats nanoseconds as reports do. Zero stands for a missing figure.
func Duration(ns float64) string {
	if ns == 0 {
		return absent
	}
	return duration(ns)
}

// Ratio formats how many times one figure is another. Zero stands for a missing one.
func Ratio(times float64) string {
	if times == 0 {
		return absent
	}
	return digits(times) + "x"
}

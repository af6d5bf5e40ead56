package cli

import (
	"os"
	"time"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/sparsetrace/sparsetrace/reports"
)

// progress shows a run's notes and, on a terminal, a bar. Errors in drawing it
// are ignored: they are no reason to stop a run.
type progress struct {
	app   *app
	bar   *progressbar.ProgressBar // nil unless standard error is a terminal
	width int                      // for the description
}

func newProgress(a *app) *progress {
	p := &progress{app: a}
	file, ok := a.stderr.(*os.File)
	if !ok {
		return p
	}
	columns, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return p
	}
	const barColumns = 45 // the bar, its percentage and its times
	p.width = min(max(columns-barColumns, 10), 60)
	// No spinner: its timer would wake this process while a worker is measuring.
	p.bar = progressbar.NewOptions(1,
		progressbar.OptionSetWriter(file),
		progressbar.OptionSetWidth(20),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionShowDescriptionAtLineEnd(),
	)
	return p
}

func (p *progress) Note(text string) {
	p.close()
	p.app.note(text)
}

func (p *progress) Progress(done, total int, doing string) {
	if p.bar == nil {
		return
	}
	// The bar draws nothing more once it is full, and merging comes after the last case.
	if p.bar.GetMax() != total+1 {
		p.bar.ChangeMax(total + 1)
	}
	p.bar.Describe(twwidth.Truncate(reports.Printable(doing), p.width))
	_ = p.bar.Set(done)
}

// close takes the bar off the screen, until the next Progress.
func (p *progress) close() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

package html_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/sparsetrace/sparsetrace/kernels/testneed"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

// A tab is a page in headless Chromium. Its test fails if the page makes a request or has an error.
type tab struct {
	testing.TB
	ctx context.Context
	url string
}

func open(t testing.TB, write func(io.Writer) error) tab {
	t.Helper()
	program, err := exec.LookPath("chromium")
	testneed.Missing(t, "chromium", err)
	var page bytes.Buffer
	path := filepath.Join(t.TempDir(), "report.html")
	otf2test.Must(t, write(&page), os.WriteFile(path, page.Bytes(), 0o666))

	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	for _, flag := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, stopTimer := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, _ = chromedp.NewContext(ctx) // it ends with the browser
	b := tab{t, ctx, "file://" + path}

	var mu sync.Mutex
	var faults []string
	t.Cleanup(func() {
		stopBrowser()
		stopTimer()
		mu.Lock()
		defer mu.Unlock()
		for _, fault := range faults {
			t.Error(fault)
		}
	})
	otf2test.Must(t, chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if e.Request.URL != b.url && !strings.HasPrefix(e.Request.URL, "data:") {
				faults = append(faults, "a request for "+e.Request.URL)
			}
		case *runtime.EventExceptionThrown, *runtime.EventConsoleAPICalled, *log.EventEntryAdded:
			text, _ := json.Marshal(e)
			faults = append(faults, string(text))
		}
	}))
	b.do(chromedp.EmulateViewport(1366, 768))
	b.load()
	return b
}

func (b tab) load() {
	b.Helper()
	b.do(chromedp.Navigate(b.url))
	b.await(`document.body.dataset.ready`)
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	otf2test.Must(b, chromedp.Do(b.ctx, steps...))
}

func eval[T any](b tab, format string, args ...any) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	otf2test.Must(b, err)
	return value
}

func (b tab) await(condition string) {
	b.Helper()
	if _, err := chromedp.Run(b.ctx, chromedp.Poll[bool]("Boolean("+condition+")", chromedp.WithPollingTimeout(30*time.Second))); err != nil {
		b.Fatalf("%s: %v", condition, err)
	}
}

// shows waits until an element shows every one of the texts.
func (b tab) shows(selector string, texts ...string) {
	b.Helper()
	for _, text := range texts {
		b.await(fmt.Sprintf(`$(%q).innerText.includes(%q)`, selector, text))
	}
}

// place returns a point in the window, given from the top left corner of an element.
func (b tab) place(selector string, x, y float64) (float64, float64) {
	b.Helper()
	corner := eval[[]float64](b, `{ const e = $(%q); e.scrollIntoView({block: 'nearest'}); const r = e.getBoundingClientRect(); [r.left, r.top] }`, selector)
	return corner[0] + x, corner[1] + y
}

func (b tab) click(selector string) {
	b.Helper()
	b.do(chromedp.MouseClickXY(b.place(selector, 5, 5)))
}

func (b tab) hover(selector string, x, y float64) {
	b.Helper()
	x, y = b.place(selector, x, y)
	b.do(chromedp.MouseEvent("mouseMoved", x, y))
}

// view returns the times that the nth timeline shows.
func (b tab) view(n int) (from, to float64) {
	b.Helper()
	_, err := fmt.Sscanf(eval[string](b, `document.querySelectorAll('.tracks canvas')[%d].textContent`, n), "From %g to %g ns", &from, &to)
	otf2test.Must(b, err)
	return from, to
}

// points returns the values of a named series of a chart.
func (b tab) points(chart, series string) [][2]float64 {
	b.Helper()
	return eval[[][2]float64](b, `echarts.getInstanceByDom($('%s .chart')).getOption().series.find(s => s.name === %q).data.map(p => p.value)`, chart, series)
}

// hoverPoint moves the pointer to a point of a chart.
func (b tab) hoverPoint(chart string, point [2]float64) {
	b.Helper()
	pixel := eval[[2]float64](b, `echarts.getInstanceByDom($('%s .chart')).convertToPixel('grid', [%g, %g])`, chart, point[0], point[1])
	b.hover(chart+" .chart", pixel[0], pixel[1])
}

package html_test

import (
	"fmt"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
	"github.com/sparsetrace/sparsetrace/reports"
	"github.com/sparsetrace/sparsetrace/reports/gate"
	"github.com/sparsetrace/sparsetrace/reports/gate/render"
	"github.com/sparsetrace/sparsetrace/reports/html"
	"github.com/sparsetrace/sparsetrace/reports/regions"
)

// Places on the timeline of a made-up run, once it shows three samples.
const (
	middleX            = 550
	streamY, counterY  = 95, 115
	firstRow, thirdRow = "#parts .card:nth-child(1) tbody tr", "#parts .card:nth-child(3) tbody tr"
)

// wantSamples checks that the nth timeline shows the first few samples of a round of c.
func (b tab) wantSamples(n int, c *reports.Case) {
	b.Helper()
	from, to := b.view(n)
	if !slices.ContainsFunc(c.Rounds, func(r reports.Round) bool { return from <= r.AtNS && r.AtNS < from+r.WallNS && to < from+8*r.WallNS }) {
		b.Errorf("timeline %d shows %g to %g ns, which is no round of %+v", n, from, to, c)
	}
}

func TestRun(t *testing.T) {
	side := madeUp{name: "gather", matrices: 3, rounds: 4, samples: 20}.side(t)
	b, cases := open(t, pageOf(side).Write), side.Results.Cases

	for _, part := range side.Results.Parts() {
		b.shows("main", append(part.Lines, part.Title)...)
	}
	b.shows("#parts", "dense 1.50x", "300mJ ±2%", "Command: profile run gather", "Commit: abc123", "GPU: GPU-0123", "Slurm job: 4711")
	b.shows("#modes", "gather crosses over between uniform:10x8 (dense 1.50x) and uniform:12x8 (sparse 2.00x).")
	if got := b.points("#modes", "no gap shown"); len(got) != 1 || got[0][0] != 1 {
		t.Errorf("no gap at %v, want it at the second matrix", got)
	}
	for i, point := range b.points("#throughput", layout.Dense) {
		if c := cases[2*i]; point[1] != *c.Summary.BytesPerSecond/1e9 || math.Abs(point[0]-math.Log10(float64(c.Bytes))) > 1e-9 {
			t.Errorf("%s is drawn at %v", c.Subject(), point)
		}
	}
	if got := eval[float64](b, `echarts.getInstanceByDom($('#throughput .chart')).getOption().series.at(-1).markLine.data[0].yAxis`); got != 1250 {
		t.Errorf("the ceiling is at %g GB/s, want 1 MB in 800 ns", got)
	}

	b.click(thirdRow)
	b.wantSamples(0, cases[4])
	b.click(thirdRow + " td:nth-child(8)")
	b.wantSamples(0, cases[5])
	b.shows("#rounds", "gather on uniform:12x8")
	for i, point := range b.points("#rounds", layout.Sparse) {
		if point[1] != cases[5].Rounds[i].WallNS {
			t.Errorf("round %d is drawn at %v", i+1, point)
		}
	}
	b.hover(".tracks canvas", middleX, streamY)
	b.shows("#tip", "gather kernel", "12.0µs", "registers per thread")
	b.hover(".tracks canvas", middleX, counterY)
	b.shows("#tip", "GPU power", "250,000 mW")

	from, to := b.view(0)
	x, y := b.place(".tracks canvas", middleX, streamY)
	_, err := chromedp.Call(b.ctx, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: "mouseWheel", X: x, Y: y, DeltaX: 1, DeltaY: -200})
	otf2test.Must(t, err)
	b.await(fmt.Sprintf(`!$('.tracks canvas').textContent.includes('From %.0f ')`, from))
	if start, end := b.view(0); start <= from || end >= to {
		t.Errorf("the wheel took %g-%g to %g-%g", from, to, start, end)
	}

	for scheme, colour := range map[string]string{"dark": "rgb(15, 18, 22)", "light": "rgb(244, 245, 247)"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		otf2test.Must(t, err)
		b.await(fmt.Sprintf(`getComputedStyle(document.body).backgroundColor === %q`, colour))
	}
	b.do(chromedp.EmulateViewport(1024, 640))
	b.await(`document.documentElement.scrollWidth <= 1024`)
}

func TestARunSplitAmongCardsKeepsItsCrossover(t *testing.T) {
	side := madeUp{name: "gather", matrices: 3, rounds: 4, samples: 5}.side(t)
	for i, c := range side.Results.Cases {
		c.Device, c.Summary.ShareOfCopy = fmt.Sprint("cuda:", i/2), nil
	}
	b := open(t, pageOf(side).Write)
	b.shows("#modes", "cuda:0,1,2", "gather crosses over")
}

func TestFewAndDisturbedRounds(t *testing.T) {
	side := madeUp{name: "gather", matrices: 5, rounds: 2, samples: 5}.side(t)
	c := side.Results.Cases[0]
	c.Rounds[1].Conditions = layout.Conditions{Throttling: "power cap", WatchedNS: 9e6, ThrottledNS: 2.5e6}
	c.Rounds[1].QuartilesNS[3], c.Rounds[1].QuartilesNS[4] = 1e6, 2e6
	c.Summary.ThrottledNS = new(2.5e6)
	b := open(t, pageOf(side).Write)
	b.click(firstRow)
	b.shows("#rounds .caption", "Red: disturbed.", "dense: clocks held down for 2.50ms while sampled")
	b.await(`!$('#rounds .caption').innerText.includes('sparse:')`)
	b.hoverPoint("#rounds", b.points("#rounds", layout.Dense)[1])
	b.shows("#rounds .chart", "throttled (power cap); clocks held down for 2.50ms")
	if top := eval[float64](b, `echarts.getInstanceByDom($('#rounds .chart')).getOption().yAxis[0].max`); top > 4*c.Summary.WallNS {
		t.Errorf("an axis up to %g ns flattens rounds of %g", top, c.Summary.WallNS)
	}

	if got := b.points("#modes", "too few rounds"); len(got) != 5 {
		t.Errorf("two rounds leave only %v open", got)
	}
	b.await(`echarts.getInstanceByDom($('#modes .chart')).getZr().storage.getDisplayList(true).filter(e => /^uniform:/.test(e.style.text)).length === 5`)
	b.await(`abridge('/a/long/path/to/web.mtx', 16) === '/a/long…/web.mtx'`)
}

func TestNamesStayText(t *testing.T) {
	const name = `</script><i id=markup>{b}{a|x}&amp;"'<!--`
	page := pageOf(madeUp{name: name, matrices: 3, rounds: 3, samples: 5}.side(t))
	page.Title = name + "\u202e"
	b := open(t, page.Write)
	b.shows("h1", name+`\u202e`)
	for chart, series := range map[string]string{"#throughput": layout.Dense, "#modes": "dense faster"} {
		b.hoverPoint(chart, b.points(chart, series)[0])
		b.shows(chart+" .chart", name)
	}
	b.click(firstRow)
	b.hover(".tracks canvas", middleX, streamY)
	for _, place := range []string{firstRow, "#rounds h2", "#modes .caption", "#tip"} {
		b.shows(place, name)
	}
	b.await(`!$('#markup')`)
}

func TestLongNotesDoNotBreakNames(t *testing.T) {
	b := open(t, pageOf(madeUp{name: "spmv/block=128,lanes=32", matrices: 1, rounds: 1, samples: 1}.side(t)).Write)
	b.await(`(() => {
		const name = [...document.querySelectorAll('td.text')].find(cell => cell.textContent.startsWith('spmv/'));
		Object.assign(name.parentNode.insertCell(), { className: 'text', textContent: 'a long note '.repeat(100) });
		const range = document.createRange();
		range.selectNodeContents(name);
		return range.getClientRects().length === 1;
	})()`)
}

func TestManyCasesWithoutATrace(t *testing.T) {
	side := madeUp{name: "gather", matrices: 5000, rounds: 1, samples: 1}.side(t)
	side.Trace = ""
	b := open(t, pageOf(side).Write)
	b.shows("#timelines", "a results file holds no events")
	b.shows("#more", "Show more")
	b.click("#filter")
	b.do(chromedp.KeyEvent(":4321x"))
	b.await(`document.querySelectorAll('tbody tr').length === 3`) // with those of its energy
	b.click(firstRow)
	b.shows("#rounds", "gather on uniform:4321x8")
	if points := b.points("#throughput", layout.Dense); len(points) != 1 {
		t.Errorf("%d points pass the filter", len(points))
	}
}

func TestComparison(t *testing.T) {
	var sides []gate.Side
	for i, name := range []string{"old", "new"} {
		side := madeUp{name: "gather", matrices: 2, rounds: 3, samples: 10, slowdown: int64(i)}.side(t)
		sides = append(sides, gate.Side{Name: name, Trace: side.Trace, Results: side.Results})
	}
	c := gate.Compare(sides[0], sides[1], gate.Options{Threshold: 0.03})
	b := open(t, func(w io.Writer) error { return render.Comparison(w, c, html.Format) })
	b.shows("body", "new against old", render.Headline(c), "Timeline of the base", "Provenance of the head")
	if base, head := b.points("#throughput", "base dense")[0], b.points("#throughput", "head dense")[0]; math.Abs(base[1]/head[1]-2) > 0.02 {
		t.Errorf("the base is at %v, and a head of half its speed at %v", base, head)
	}
	_, baseEnd := b.view(0)
	if _, headEnd := b.view(1); baseEnd != headEnd {
		t.Errorf("the timelines end at %g and %g ns, and so differ in scale", baseEnd, headEnd)
	}
	b.click(firstRow)
	b.wantSamples(0, c.Rows[0].Base)
	b.wantSamples(1, c.Rows[0].Head)
	if base, head := b.points("#rounds", "base"), b.points("#rounds", "head"); len(base) != 3 || len(head) != 3 {
		t.Errorf("the rounds are %v and %v", base, head)
	}
}

func TestAnotherToolsTrace(t *testing.T) {
	tr := otf2test.New(t)
	_, w := tr.Thread()
	main, solve := tr.Region("main"), tr.Region("solve")
	otf2test.Must(t, w.Enter(0, main), w.Enter(100, solve), w.Leave(200, solve), w.Enter(5000, solve), w.Leave(6000, solve), w.Leave(9000, main))
	tr.Finish()
	rows, err := regions.Read(tr.Anchor)
	otf2test.Must(t, err)
	b := open(t, html.Page{Parts: reports.RegionParts(rows), Sides: []html.Side{{Trace: tr.Anchor}}}.Write)
	b.click("tbody tr:nth-child(2)")
	if from, to := b.view(0); from != 4970 || to != 6030 {
		t.Errorf("the timeline shows %g to %g ns, want the longer call", from, to)
	}
}

func TestPartsAlone(t *testing.T) {
	b := open(t, html.Page{Parts: []reports.Part{{Title: "Only this"}}}.Write)
	b.shows("main", "Only this")
	b.await(`$('#details').hidden`)
}

// BenchmarkOpen gives the time from asking a running Chromium for a page until its scripts have drawn it.
func BenchmarkOpen(b *testing.B) {
	for name, run := range map[string]madeUp{
		"1M-events":   {name: "gather", matrices: 19, rounds: 6, samples: 600}, // a sample is 7 events
		"over-limit":  {name: "gather", matrices: 19, rounds: 6, samples: 5000},
		"10000-cases": {name: "gather", matrices: 5000, rounds: 6, samples: 3},
	} {
		b.Run(name, func(b *testing.B) {
			page := open(b, pageOf(run.side(b)).Write)
			for b.Loop() {
				page.load()
			}
		})
	}
}

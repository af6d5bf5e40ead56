package regions

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

// trace writes a location for each script of words like "+a@5" and "-a@9".
// The regions a and a' are distinct, but share the name a.
func trace(t *testing.T, resolution uint64, scripts ...string) string {
	w := otf2test.New(t)
	w.Clock.Resolution = resolution
	w.Region("never entered")
	for _, script := range scripts {
		_, events := w.Thread()
		for word := range strings.FieldsSeq(script) {
			name, at, _ := strings.Cut(word[1:], "@")
			var tick uint64
			_, err := fmt.Sscan(at, &tick)
			region := otf2.RegionRef(99)
			if name != "?" {
				region = w.Regions.Intern(otf2.Region{Name: strings.TrimSuffix(name, "'"), Description: name})
			}
			write := events.Enter
			if word[0] == '-' {
				write = events.Leave
			}
			otf2test.Must(t, err, write(tick, region))
		}
	}
	otf2test.Must(t, w.Close())
	return w.Anchor
}

func TestRead(t *testing.T) {
	for name, c := range map[string]struct {
		resolution uint64
		scripts    []string
		want       []Row
	}{
		"empty":     {1e9, []string{""}, nil},
		"nested":    {1e9, []string{"+a@0 +b@10 -b@30 +b@40 -b@45 -a@100"}, []Row{{"a", 1, 100, 75}, {"b", 2, 25, 25}}},
		"recursive": {1e9, []string{"+a@0 +b@10 +a@20 -a@50 -b@70 -a@100"}, []Row{{"a", 2, 100, 70}, {"b", 1, 60, 30}}},
		"one name":  {1e9, []string{"+a@0 +a'@1 -a'@3 -a@10", "+a'@5 -a'@6"}, []Row{{"a", 3, 11, 11}}},
		"ticks":     {3e9, []string{"+a@0 -a@1 +a@1 -a@2", "+a@0 -a@1"}, []Row{{"a", 3, 1, 1}}}, // rounded once, at the end
		"years":     {3e9, []string{"+a@0 -a@9000000000000000003"}, []Row{{"a", 1, 3e18 + 1, 3e18 + 1}}},
	} {
		got, err := Read(trace(t, c.resolution, c.scripts...))
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, c.want)
		}
	}
}

func survey(t *testing.T, anchor string) Profile {
	r, err := otf2.Open(anchor)
	otf2test.Must(t, err)
	p, err := Survey(r)
	otf2test.Must(t, err)
	return p
}

func TestIrregularSpans(t *testing.T) {
	for script, want := range map[string][]Row{
		"+m@0 +a@1 +b@3 -a@7 -b@15 -m@31": {{"m", 1, 31, 17}, {"b", 1, 12, 12}, {"a", 1, 6, 2}},
		"+m@0 +a@1 -a@3":                  {{"a", 1, 2, 2}, {"m", 1, Unknown, Unknown}},
		// Had u ended early, b would have been innermost, and then m; a never.
		"+m@0 +a@1 +b@3 +u@7 -a@15 -b@31 -m@63": {{"a", 1, 14, 2}, {"b", 1, 28, Unknown}, {"m", 1, 63, Unknown}, {"u", 1, Unknown, Unknown}},
		// The span that covered a is left after all, but not the one above it.
		"+a@0 +b@1 -a@3 +u@7 -b@15": {{"a", 1, 3, 1}, {"b", 1, 14, Unknown}, {"u", 1, Unknown, Unknown}},
		"+m@0 +a@1 -a@3 -u@7 -m@15": {{"a", 1, 2, 2}, {"m", 1, 15, Unknown}, {"u", 1, Unknown, Unknown}},
	} {
		if got := survey(t, trace(t, 1e9, script)); !slices.Equal(got.Rows, want) || len(got.Faults) == 0 {
			t.Errorf("%s: got %v, want %v", script, got, want)
		}
	}
}

func TestFaults(t *testing.T) {
	for script, want := range map[string]string{
		"+a@0 +b@1 -b@2":                  `location 1: region "a" is entered and never left`,
		"-a@3":                            `tick 3: region "a" is left but was not entered`,
		"+a@0 +b@1 -a@2 -b@3":             `region "a" is left while "b" is open`,
		"+?@0 -?@1":                       "region 99 is undefined",
		"-?@1":                            "region 99 is undefined",
		"+a@0 -a@10000000000000000000":    "does not fit",
		"+z@0 -z@18446744073709551614":    "does not fit",
		strings.Repeat("+a@0 ", 1<<18+99): "nest over",
	} {
		_, err := Read(trace(t, 1e9, "+z@0 -z@9", script))
		otf2test.WantError(t, err, want)
	}
	anchor := trace(t, 1e9, "+a@0 -a@1")
	otf2test.Must(t, os.Truncate(strings.TrimSuffix(anchor, ".otf2")+"/0.evt", 30))
	_, err := Read(anchor)
	otf2test.WantError(t, err, "truncated")
}

// randomTrace writes spans of 40 regions that nest up to 8 deep, with a mapping table on each location.
func randomTrace(t testing.TB, locations, events int) string {
	w := otf2test.New(t)
	rng := rand.New(rand.NewPCG(1, 1))
	var shuffled []uint64
	for _, i := range rng.Perm(40) {
		w.Region(fmt.Sprint("region ", i))
		shuffled = append(shuffled, uint64(i))
	}
	table, err := otf2.IDMapFromUint64s(shuffled, false)
	otf2test.Must(t, err)
	defer table.Free()
	for range locations {
		thread, out := w.Thread()
		var open []otf2.RegionRef
		var now uint64
		for left := events / locations; left > 0; left-- {
			now += 1 + rng.Uint64N(1000)
			if n := len(open); n == 0 || n < 8 && n < left && rng.IntN(2) == 0 {
				open = append(open, otf2.RegionRef(rng.IntN(40)))
				err = cmp.Or(err, out.Enter(now, open[n]))
			} else {
				err = cmp.Or(err, out.Leave(now, open[n-1]))
				open = open[:n-1]
			}
		}
		otf2test.Must(t, err, out.Close(), w.SetMapping(thread, otf2.MappingRegion, table))
	}
	otf2test.Must(t, w.Close())
	return w.Anchor
}

// sweep reads otf2-print's listing, and credits each gap between events to the regions open in it.
const sweep = `
import collections, json, re, subprocess, sys
show = lambda *flags: subprocess.check_output(["otf2-print", *flags, sys.argv[1]], text=True)
resolution = int(re.search(r"Ticks per Seconds: (\d+)", show("-G"))[1])
rows, stacks, last = collections.defaultdict(lambda: [0, 0, 0]), collections.defaultdict(list), {}
for kind, location, time, name in re.findall(r'^(ENTER|LEAVE) +(\d+) +(\d+) +Region: "(.*)" <', show(), re.M):
    stack = stacks[location]
    if stack:
        gap = int(time) - last[location]
        rows[stack[-1]][2] += gap
        for outer in set(stack):
            rows[outer][1] += gap
    last[location] = int(time)
    if kind == "ENTER":
        stack.append(name)
        rows[name][0] += 1
    else:
        del stack[len(stack) - 1 - stack[::-1].index(name)]
print(json.dumps([dict(region=name, calls=n, inclusive_ns=i * 10**9 // resolution, exclusive_ns=e * 10**9 // resolution) for name, (n, i, e) in rows.items()]))
`

func compareWithSweep(t *testing.T, anchor string) {
	otf2test.Print(t, anchor, "--silent")
	var want []Row
	p := survey(t, anchor)
	got := p.Rows
	otf2test.Must(t, json.Unmarshal([]byte(otf2test.Python(t, "-c", sweep, anchor)), &want))
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
	for _, row := range want {
		switch row.Region { // in scorep3-stencil-32
		case "TRACER_WallTime_InLoop":
			row.InclusiveNS, row.ExclusiveNS = Unknown, Unknown
		case "TRACER_WallTime_Loop":
			row.ExclusiveNS = Unknown
		}
		if !slices.Contains(got, row) {
			t.Errorf("no row %v in %v", row, got)
		}
	}
}

func TestRandomTrace(t *testing.T) { compareWithSweep(t, randomTrace(t, 5, 30_000)) }

func TestScorePArchives(t *testing.T) {
	samples := otf2test.Samples(t, "../../../shared/data/otf2")
	_, err := Read(samples["scorep3-stencil-32"])
	otf2test.WantError(t, err, `"TRACER_WallTime_InLoop" is entered and never left`)
	for name, anchor := range samples {
		t.Run(name, func(t *testing.T) { compareWithSweep(t, anchor) })
	}
}

// TestMain lets the benchmark time Read as a process of its own, as it does otf2-print.
func TestMain(m *testing.M) {
	if anchor := os.Getenv("REGIONS_READ"); anchor != "" {
		_, err := Read(anchor)
		status, _ := os.ReadFile("/proc/self/status")
		fmt.Printf("%s%v\n", status, err)
		if err != nil {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// loopTrace calls one region again and again, in step on all locations. That suits otf2-print best.
func loopTrace(t testing.TB, locations, events int) string {
	w := otf2test.New(t)
	region := w.Region("step")
	for range locations {
		_, out := w.Thread()
		var err error
		for i := range uint64(events / locations / 2) {
			err = cmp.Or(err, out.Enter(20*i, region), out.Leave(20*i+10, region))
		}
		otf2test.Must(t, err, out.Close())
	}
	otf2test.Must(t, w.Close())
	return w.Anchor
}

func BenchmarkAgainstOtf2Print(b *testing.B) {
	b.Run("random", func(b *testing.B) { sideBySide(b, randomTrace(b, 16, 20_000_000)) })
	b.Run("loop", func(b *testing.B) { sideBySide(b, loopTrace(b, 16, 20_000_000)) })
	b.Run("two-long-locations", func(b *testing.B) { sideBySide(b, loopTrace(b, 2, 60_000_000)) }) // for its memory
}

func sideBySide(b *testing.B, anchor string) {
	otf2test.Print(b, anchor, "--silent")
	var wall, cpu [2]time.Duration
	var peakKiB float64
	for b.Loop() {
		ours := exec.Command(os.Args[0])
		ours.Env = append(os.Environ(), "REGIONS_READ="+anchor)
		for i, cmd := range []*exec.Cmd{ours, exec.Command("otf2-print", "--silent", anchor)} {
			start := time.Now()
			out, err := cmd.Output()
			wall[i] += time.Since(start)
			otf2test.Must(b, err)
			cpu[i] += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			// The peak in the child's rusage would include this process's, from before exec.
			if _, peak, ok := strings.Cut(string(out), "VmHWM:"); ok {
				_, err := fmt.Sscan(peak, &peakKiB)
				otf2test.Must(b, err)
			}
		}
	}
	for i, name := range []string{"ours", "otf2-print"} {
		b.ReportMetric(wall[i].Seconds()*1e3/float64(b.N), name+"-ms")
		b.ReportMetric(cpu[i].Seconds()*1e3/float64(b.N), name+"-cpu-ms")
	}
	b.ReportMetric(float64(wall[1])/float64(wall[0]), "speedup")
	b.ReportMetric(peakKiB/1024, "peak-MiB")
	b.ReportMetric(0, "ns/op")
}

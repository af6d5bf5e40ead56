package reports

import (
	"fmt"
	"io"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/perf/benchfmt"
)

// writeBenchfmt writes one line for each round, since benchstat takes every line
// for independent evidence. Cases without figures have none.
func (r *Results) writeBenchfmt(w io.Writer) error {
	writer := benchfmt.NewWriter(w)
	for _, c := range r.Cases {
		if c.Summary == nil {
			continue
		}
		name := benchmarkWord(c.Workload)
		for _, part := range [][2]string{{"matrix", c.Matrix()}, {"dtype", c.DType}, {"idmap", c.Mode}} {
			if part[1] != "" {
				name += "/" + part[0] + "=" + benchmarkWord(part[1])
			}
		}
		// The format wants a capital after "Benchmark".
		result := &benchfmt.Result{Name: benchfmt.Name("Profile/workload=" + name)}
		for _, setting := range [][2]string{{"device", c.Device}, {"processor", c.Processor}, {"cache", c.Cache}, {"seed", fmt.Sprint(c.Seed)}} {
			result.Config = append(result.Config, benchfmt.Config{Key: setting[0], Value: []byte(Printable(setting[1])), File: true})
		}
		for _, round := range c.Rounds {
			result.Iters, result.Values = round.Samples, []benchfmt.Value{{Value: round.WallNS, Unit: "ns/op"}}
			if round.Timer != "" && round.Timer == c.Summary.Timer {
				result.Values = append(result.Values, benchfmt.Value{Value: round.DeviceNS, Unit: "gpu-ns/op"})
			}
			if bytes := rate(c.Bytes, round.WallNS); bytes != nil {
				result.Values = append(result.Values, benchfmt.Value{Value: *bytes / 1e6, Unit: "MB/s"})
			}
			if e := energyOf([]Round{round}); e != nil {
				result.Values = append(result.Values, benchfmt.Value{Value: e.Joules, Unit: "J/op"})
			}
			if err := writer.Write(result); err != nil {
				return err
			}
		}
	}
	return nil
}

// benchmarkWord escapes, as in a URL, what would end a part of a benchmark's name.
func benchmarkWord(text string) string {
	var b strings.Builder
	for _, r := range Printable(text) {
		if r == '/' || r == '%' || unicode.IsSpace(r) {
			b.WriteString(url.PathEscape(string(r)))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

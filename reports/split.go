package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/harness/layout"
)

// ByModel returns what gives the GPUs of one model one name, such as cuda:0,1, if
// the cases of runs were split among them. GPUs that share a case of a run stay apart.
func ByModel(runs ...*Results) func(Key) Key {
	ordinals, apart := map[string][]string{}, map[string]bool{} // by model
	for _, r := range runs {
		seen := map[Key]bool{}
		for _, c := range r.Cases {
			if ordinal, ok := strings.CutPrefix(c.Device, layout.CUDA+":"); ok {
				key := c.Key
				key.Device = ""
				apart[c.Processor], seen[key] = apart[c.Processor] || seen[key], true
				if !slices.Contains(ordinals[c.Processor], ordinal) {
					ordinals[c.Processor] = append(ordinals[c.Processor], ordinal)
				}
			}
		}
	}
	names := map[string]string{}
	for model, list := range ordinals {
		if !apart[model] {
			slices.SortFunc(list, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
			names[model] = layout.CUDA + ":" + strings.Join(list, ",")
		}
	}
	return func(k Key) Key {
		if k.OnGPU() {
			k.Device = cmp.Or(names[k.Processor], k.Device)
		}
		return k
	}
}

// describeSpread warns of rows that come from different hardware, if there are any.
func (r *Results) describeSpread() []string {
	hosts, gpus := map[string]bool{}, map[string]bool{}
	for _, c := range r.Cases {
		for _, round := range c.Rounds {
			run := r.Runs[round.Run]
			if hosts[run.Host] = true; c.OnGPU() {
				gpus[run.GPU] = true
			}
		}
	}
	delete(hosts, "")
	delete(gpus, "")
	where := english.Plural(len(hosts), "host", "")
	if len(gpus) > 1 {
		where = fmt.Sprintf("%d GPUs of %s", len(gpus), where)
	} else if len(hosts) < 2 {
		return nil
	}
	return []string{fmt.Sprintf("Measured on %s. Devices of one model can differ, so a small gap between two rows may be theirs.", where)}
}

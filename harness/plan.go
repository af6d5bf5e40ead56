package harness

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// Select returns the workloads that match any of the names or globs, with their
// companions, in the catalogue's order. A name also selects what lies below it,
// as "idmap" does "idmap/lookup".
func (c *Catalogue) Select(patterns []string) ([]Workload, error) {
	chosen := map[string]bool{}
	for _, pattern := range patterns {
		found := false
		for _, w := range c.Workloads {
			family, _, _ := strings.Cut(w.Name, "/")
			whole, err := path.Match(pattern, w.Name)
			if err != nil {
				return nil, fmt.Errorf("workload %q: %w", pattern, err)
			}
			if below, _ := path.Match(pattern, family); whole || below {
				found, chosen[w.Name], chosen[w.Companion] = true, true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("no workload matches %q", pattern)
		}
	}
	return slices.DeleteFunc(slices.Clone(c.Workloads), func(w Workload) bool { return !chosen[w.Name] }), nil
}

// workload builds a workload from its recipe, or finds it by its name, or else
// takes the name for an expression.
func (c *Catalogue) workload(name string, recipe *Recipe) (Workload, error) {
	if recipe != nil {
		build := c.Builders[recipe.Kind]
		if build == nil {
			return Workload{}, fmt.Errorf("this program cannot build a workload from a %s", recipe.Kind)
		}
		return build(name, recipe.Data)
	}
	if i := slices.IndexFunc(c.Workloads, func(w Workload) bool { return w.Name == name }); i >= 0 {
		return c.Workloads[i], nil
	}
	if c.Expr == nil {
		return Workload{}, fmt.Errorf("no workload is named %q", name)
	}
	return c.Expr(name)
}

// A task is a case but for its id-map mode, which is its worker's.
type task struct {
	Workload string
	Order    int
	Input    layout.Input
	DType    tensor.DType
	Variant  string
	OnHost   bool
	Recipe   *Recipe

	Calibration bool
}

// A batch is tasks on one input and dtype. A worker runs them together, so that
// it holds one input at a time and puts it on the device once.
type batch []task

// batches returns the tasks of a run, numbered in the order of its reports.
func batches(workloads []Workload, inputs []layout.Input, dtypes []tensor.DType) []batch {
	var all []batch
	order := 0
	add := func(b batch) {
		for i := range b {
			order++
			b[i].Order = order
		}
		if len(b) > 0 {
			all = append(all, b)
		}
	}
	for _, input := range inputs {
		for _, dtype := range dtypes {
			var b batch
			for _, w := range workloads {
				if len(w.Variants) == 0 {
					b = append(b, task{Workload: w.Name, Input: input, DType: dtype, OnHost: w.OnHost, Recipe: w.Recipe})
				}
			}
			add(b)
		}
	}
	var withoutInput batch
	for _, w := range workloads {
		for _, variant := range w.Variants {
			withoutInput = append(withoutInput, task{Workload: w.Name, Variant: variant, OnHost: w.OnHost, Recipe: w.Recipe})
		}
	}
	add(withoutInput)
	return all
}

// shuffled returns the tasks in the order of one round, so that what one case
// leaves behind, such as heat, does not always fall on the same other.
func shuffled(all []batch, seed uint64, round int) []task {
	random := rand.New(rand.NewPCG(seed, uint64(round)))
	var tasks []task
	for _, b := range random.Perm(len(all)) {
		for _, t := range random.Perm(len(all[b])) {
			tasks = append(tasks, all[b][t])
		}
	}
	return tasks
}

// distinct returns items without its repeats, by key.
func distinct[T any, K comparable](items []T, key func(T) K) []T {
	seen := map[K]bool{}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		repeat := seen[key(item)]
		seen[key(item)] = true
		return repeat
	})
}

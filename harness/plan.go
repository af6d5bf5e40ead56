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
	RecipeID int // by which a worker knows a recipe that it was sent before

	Calibration bool

	// These stay with the runner.
	share   int    // the Slurm task or GPU that measures it, from 1
	family  string // tasks of one batch and family get the same share
	noIDMap bool
	tooBig  error // why its input could not be loaded
}

// modes returns those of a run's modes in which t is measured.
func (t task) modes(all []string) []string {
	if t.noIDMap {
		return all[:1]
	}
	return all
}

// A batch is tasks on one input and dtype. A worker runs them together, so that
// it holds one input at a time and puts it on the device once.
type batch []task

// batches returns the tasks of a run, numbered in the order of its reports.
func batches(workloads []Workload, inputs []loaded, dtypes []tensor.DType) []batch {
	families := map[string]string{}
	own := map[string][]tensor.DType{}
	allTypes := slices.Clone(dtypes)
	for _, w := range workloads {
		if w.Companion != "" {
			families[w.Name], families[w.Companion] = w.Companion, w.Companion
		}
		own[w.Name] = dtypes
		if len(w.DTypes) > 0 {
			own[w.Name] = slices.DeleteFunc(slices.Clone(dtypes), func(d tensor.DType) bool { return !slices.Contains(w.DTypes, d) })
			if len(own[w.Name]) == 0 {
				own[w.Name], allTypes = w.DTypes[:1], append(allTypes, w.DTypes[0])
			}
		}
	}
	var all []batch
	var b batch
	order := 0
	add := func(w Workload, t task) {
		order++
		t.Workload, t.Order, t.OnHost, t.Recipe, t.family, t.noIDMap = w.Name, order, w.OnHost, w.Recipe, families[w.Name], w.NoIDMap
		b = append(b, t)
	}
	endBatch := func() {
		if len(b) > 0 {
			all, b = append(all, b), nil
		}
	}
	allTypes = distinct(allTypes, tensor.DType.String)
	for _, input := range inputs {
		for _, dtype := range allTypes {
			for _, w := range workloads {
				if len(w.Variants) == 0 && slices.Contains(own[w.Name], dtype) {
					add(w, task{Input: input.Input, DType: dtype, tooBig: input.tooBig})
				}
			}
			endBatch()
		}
	}
	for _, w := range workloads {
		for _, variant := range w.Variants {
			add(w, task{Variant: variant})
		}
	}
	endBatch()
	return all
}

// deal gives each task one of n shares, and returns the most shares that could be filled.
func deal(all []batch, n int) (hands int) {
	// Each time round the order is new, so that no share always gets the same slow workload.
	random := rand.New(rand.NewPCG(0, 0))
	var order []int
	for _, b := range all {
		families := map[string]int{}
		for j := range b {
			if b[j].share = families[b[j].family]; b[j].share == 0 {
				if hands%n == 0 {
					order = random.Perm(n)
				}
				b[j].share = order[hands%n] + 1
				hands++
			}
			if b[j].family != "" {
				families[b[j].family] = b[j].share
			}
		}
	}
	return hands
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

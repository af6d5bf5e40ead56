package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/sparsetrace/sparsetrace/harness/internal/sharedfs"
)

// maxListed keeps a list of what is missing to a few lines.
const maxListed = 12

// An Audit finds what a set of shards lacks of the plans that they belong to.
// The zero Audit is empty.
type Audit struct {
	plans  map[string]map[int]*account // by task
	clocks map[string]sharedfs.Skew    // the worst of each host
}

type account struct {
	Share
	Ledger
}

// Add enters a shard.
func (a *Audit) Add(r *Receipt) {
	if a.plans == nil {
		a.plans, a.clocks = map[string]map[int]*account{}, map[string]sharedfs.Skew{}
	}
	if a.plans[r.Plan] == nil {
		a.plans[r.Plan] = map[int]*account{}
	}
	if a.plans[r.Plan][r.Task] == nil {
		a.plans[r.Plan][r.Task] = &account{r.Share, Ledger{}}
	}
	a.plans[r.Plan][r.Task].Add(r)
	clock := a.clocks[r.Host]
	a.clocks[r.Host] = sharedfs.Skew{Offset: max(clock.Offset, r.Clock.Offset.Abs()), Error: max(clock.Error, r.Clock.Error)}
}

// Missing names the tasks and the shards that are missing, a line for each task.
func (a *Audit) Missing() (lines []string) {
	for _, plan := range slices.Sorted(maps.Keys(a.plans)) {
		accounts, of, tasks := a.plans[plan], "", 0
		if len(a.plans) > 1 {
			of = " of run " + plan
		}
		for _, task := range slices.Sorted(maps.Keys(accounts)) {
			account, who := accounts[task], cmp.Or(of, " of the run")
			if tasks = account.Tasks; tasks > 1 {
				who = fmt.Sprintf(" of task %d%s", task, of)
			}
			if gaps := account.gaps(); len(gaps) > 0 {
				lines = append(lines, fmt.Sprintf("missing shards%s: %s", who, List(gaps)))
			}
		}
		var absent []int
		for task := 1; task <= tasks; task++ {
			if accounts[task] == nil {
				absent = append(absent, task)
			}
		}
		if len(absent) > 0 {
			lines = append(lines, fmt.Sprintf("missing all shards of %s of %d%s", Tasks(absent), tasks, of))
		}
	}
	return lines
}

func (a *account) gaps() (gaps []string) {
	// Shards in a row that lack as many cases make one gap.
	var row []string
	rowLacks := 0
	endRow := func() {
		if cases := english.Plural(rowLacks, "case", ""); rowLacks > 0 && len(row) == 1 {
			gaps = append(gaps, fmt.Sprintf("%s (%s)", row[0], cases))
		} else if rowLacks > 0 {
			gaps = append(gaps, fmt.Sprintf("%s to %s (%s each)", row[0], row[len(row)-1], cases))
		}
	}
	for round := 1; round <= a.Rounds; round++ {
		for _, mode := range slices.Sorted(maps.Keys(a.Cases)) {
			lacks := a.Cases[mode]
			for order := range a.Ledger {
				if !a.Lacks(order, round, mode) {
					lacks--
				}
			}
			if lacks != rowLacks {
				endRow()
				row, rowLacks = nil, lacks
			}
			row = append(row, fmt.Sprintf("round%d-%s", round, mode))
		}
	}
	endRow()
	return gaps
}

// Clocks says how well the times of the hosts agree, or nothing if there is one host.
func (a *Audit) Clocks() string {
	if len(a.clocks) < 2 {
		return ""
	}
	var worst sharedfs.Skew
	var unknown []string
	for _, host := range slices.Sorted(maps.Keys(a.clocks)) {
		clock := a.clocks[host]
		worst = sharedfs.Skew{Offset: max(worst.Offset, clock.Offset), Error: max(worst.Error, clock.Error)}
		if clock.Error == 0 {
			unknown = append(unknown, host)
		}
	}
	if len(unknown) > 0 {
		return fmt.Sprintf("times from %s are as the host's own clock gave them: it was not compared with the file server's", List(unknown))
	}
	text := fmt.Sprintf("the clocks of %d hosts agree with the file system's to within %v", len(a.clocks), worst.Error.Truncate(time.Millisecond)+time.Millisecond)
	if worst.Offset > 0 {
		text += fmt.Sprintf(", after corrections of up to %v", worst.Offset.Round(time.Millisecond))
	}
	return text
}

// List joins items for a sentence, and counts those past the first few.
func List(items []string) string {
	if more := len(items) - maxListed; more > 1 {
		items = append(items[:maxListed:maxListed], fmt.Sprint(more, " more"))
	}
	return english.WordSeries(items, "and")
}

// Tasks returns text such as "tasks 2 and 3".
func Tasks(numbers []int) string {
	var items []string
	for _, number := range numbers {
		items = append(items, strconv.Itoa(number))
	}
	return english.PluralWord(len(items), "task", "") + " " + List(items)
}

package hostmem

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
)

// cgroupFiles names a memory controller's files in one version of cgroups.
type cgroupFiles struct {
	limit, usage string
	statPrefix   string // of the lines in memory.stat that include subgroups
}

var (
	cgroupV1 = cgroupFiles{"memory.limit_in_bytes", "memory.usage_in_bytes", "total_"}
	cgroupV2 = cgroupFiles{"memory.max", "memory.current", ""}
)

// leftByCgroups looks at the process's group and all above it, since Slurm
// limits the job or the step and runs each task in a group below those.
func leftByCgroups(self procfs.Proc) int {
	least := math.MaxInt
	groups, _ := self.Cgroups() // what cannot be read sets no limit
	mounts, _ := self.MountInfo()
	for _, mount := range mounts {
		_, hasMemory := mount.SuperOptions["memory"]
		for _, group := range groups {
			var files cgroupFiles
			switch {
			case mount.FSType == "cgroup2" && group.HierarchyID == 0:
				files = cgroupV2
			case mount.FSType == "cgroup" && hasMemory && slices.Contains(group.Controllers, "memory"):
				files = cgroupV1
			default:
				continue
			}
			dir, err := filepath.Rel(mount.Root, group.Path)
			if err != nil || !filepath.IsLocal(dir) {
				continue
			}
			for ; dir != "."; dir = filepath.Dir(dir) {
				least = min(least, files.left(filepath.Join(mount.MountPoint, dir)))
			}
			least = min(least, files.left(mount.MountPoint))
		}
	}
	return least
}

// left counts cached files as free, because the kernel drops them on demand.
func (f cgroupFiles) left(dir string) int {
	read := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(dir, name))
		return strings.TrimSpace(string(text))
	}
	limit, err := strconv.Atoi(read(f.limit))
	if err != nil { // absent, or "max"
		return math.MaxInt
	}
	used, _ := strconv.Atoi(read(f.usage))
	for line := range strings.SplitSeq(read("memory.stat"), "\n") {
		key, value, _ := strings.Cut(line, " ")
		if key == f.statPrefix+"active_file" || key == f.statPrefix+"inactive_file" {
			cached, _ := strconv.Atoi(value)
			used -= cached
		}
	}
	return limit - max(used, 0)
}

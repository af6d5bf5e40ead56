// Package hostmem tells how much more memory this process can use.
//
// Go cannot recover from a failed allocation, and Slurm kills a job that passes
// its limit, so sizes that come from a user go through [Check] first.
package hostmem

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// smallRequest is the size below which Check does not ask the kernel, because
// asking would cost more than allocating.
const smallRequest = 16 << 20

// ErrNoRoom is matched by the error of [Check].
var ErrNoRoom = errors.New("not enough memory")

type noRoom struct{ need, have string }

func (e noRoom) Error() string {
	return fmt.Sprintf("needs %s of memory, and %s is available", e.need, e.have)
}
func (noRoom) Unwrap() error { return ErrNoRoom }

// Available returns the bytes that this process can still take: the least of
// what the machine, every control group around the process, and its limit on
// address space leave. It returns math.MaxInt if none of them can be read.
func Available() int {
	return available(procfs.DefaultMountPoint)
}

// Check returns an error unless count elements of size bytes each fit in what
// is [Available]. It collects garbage before it refuses.
func Check(count, size int) error {
	need := float64(count) * float64(size) // may pass 2^63
	if need < smallRequest || need <= float64(Available()) {
		return nil
	}
	debug.FreeOSMemory()
	have := Available()
	if need <= float64(have) {
		return nil
	}
	amount := "more than 8 EiB"
	if need < math.MaxInt {
		amount = humanize.IBytes(uint64(need))
	}
	return noRoom{amount, humanize.IBytes(uint64(have))}
}

// Kills returns how many processes the kernel has killed for lack of memory, on the
// whole machine or in any control group. It is zero if the kernel does not say.
func Kills() (kills int) {
	text, _ := os.ReadFile("/proc/vmstat")
	_, rest, _ := strings.Cut(string(text), "\noom_kill ")
	_, _ = fmt.Sscan(rest, &kills)
	return kills
}

func available(procRoot string) int {
	least := math.MaxInt
	proc, err := procfs.NewFS(procRoot)
	if err != nil {
		return least
	}
	if info, err := proc.Meminfo(); err == nil && info.MemAvailableBytes != nil {
		least = int(*info.MemAvailableBytes)
	}
	if self, err := proc.Self(); err == nil {
		least = min(least, leftByCgroups(self), leftByAddressLimit(self))
	}
	return max(least, 0)
}

func leftByAddressLimit(self procfs.Proc) int {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil || limit.Cur > math.MaxInt {
		return math.MaxInt
	}
	stat, _ := self.Stat() // without it the whole limit is the best bound
	return int(limit.Cur) - int(stat.VSize)
}

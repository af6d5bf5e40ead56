package cpu

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// currentCore returns the core that the calling thread is on.
func currentCore() int {
	var core uint32
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&core)), 0, 0) // cannot fail
	return int(core)
}

// yieldCore lets any other thread that waits for this core run.
func yieldCore() {
	_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) // cannot fail
}

// leaveCore moves the calling thread to another of its cores, if it has one,
// and does not pin it there. In a virtual machine Linux often wakes a thread on
// its waker's core while others are idle, and leaves it there for seconds.
func leaveCore(core int) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil {
		return
	}
	others := allowed
	others.Clear(core)
	if unix.SchedSetaffinity(0, &others) == nil {
		_ = unix.SchedSetaffinity(0, &allowed) // valid, since a subset of it is
	}
}

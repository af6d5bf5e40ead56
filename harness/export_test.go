package harness

import "time"

// BlameMemory has the kernel seem to kill a process for lack of memory all the time.
func BlameMemory() { oomKills = func() int { return int(time.Now().UnixNano()) } }

// SkimpOnCalibration makes a worker's copy small, since tests start workers by the hundred.
func SkimpOnCalibration() { hostCacheBytes = func() int { return 64 << 10 } }

// AwaitSignals has the runner wait for a signal that has reached its worker, however late it is.
func AwaitSignals() { signalLag = time.Minute }

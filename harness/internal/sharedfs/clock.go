package sharedfs

import (
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sparsetrace/sparsetrace/harness/clock"
)

// probeTime covers two steps of a file system's clock at the slowest tick of Linux.
const probeTime = 25 * time.Millisecond

// touch sets the time of path to the file server's present.
func touch(path string) error { return unix.Utimes(path, nil) }

// Refresh makes this host forget what it knows of dir. NFS would otherwise go on
// giving an old listing, and denying names that did not exist a moment ago.
func Refresh(dir string) { _ = touch(dir) }

// modified opens the file, since only then does NFS ask its server.
func modified(path string) (time.Time, error) {
	file, err := os.Open(path)
	if err != nil {
		return time.Time{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}

// serverTime reads the one clock that all hosts of a folder can see. It touches path.
func serverTime(path string) (time.Time, error) {
	if err := touch(path); err != nil {
		return time.Time{}, err
	}
	return modified(path)
}

// A Skew says how far a host's clock is from the file server's.
type Skew struct {
	Offset time.Duration `json:"offset_ns"` // to add to the host's times
	Error  time.Duration `json:"error_ns"`  // bounds what is left after that; zero if unknown
}

// Skew compares [clock.Now] with the time that the file server gives to a file. A gap
// that the comparison cannot resolve is not corrected: NTP does better.
func (l *Lease) Skew() Skew {
	return measureSkew(clock.Now, func() (time.Time, error) { return serverTime(l.path()) })
}

func measureSkew(now func() int64, stamp func() (time.Time, error)) Skew {
	// A stamp is the time of the server's last tick. One that differs from the stamp
	// before it therefore lies between the start of that probe and the end of this one.
	var least, most, last, lastStart int64
	steps := 0
	for end := now() + int64(probeTime); ; {
		start := now()
		stamped, err := stamp()
		server, stop := stamped.UnixNano(), now()
		if err != nil {
			return Skew{}
		}
		if last != 0 && server > last {
			// A tick may itself be read up to a tick late.
			low, high := server-stop, server-lastStart+server-last
			if steps++; steps == 1 || high-low < most-least {
				least, most = low, high
			}
		}
		if last != 0 && stop > end {
			break
		}
		last, lastStart = server, start
	}
	if steps == 0 {
		return Skew{} // the file system keeps whole seconds
	}
	// Room is left for a tick that was later still.
	offset, width := time.Duration(least+most)/2, time.Duration(most-least)
	if offset.Abs() <= 2*width {
		return Skew{Error: offset.Abs() + width}
	}
	return Skew{offset, width}
}

// Package otf2 reads and writes OTF2 trace archives through libotf2 3.
//
// The library is loaded on first use, so building needs no C compiler. If it
// cannot be found, errors wrap [ErrNoLibrary].
//
// To write a trace, [Create] a [Writer], add to its [Definitions], and write
// events through one [EventWriter] per location. The archive appears, whole,
// when [Writer.Close] succeeds, and never replaces another.
//
// To read one, [Open] a [Reader], look through its Definitions, and range over
// [Reader.Events] for one location or [Reader.Merged] for all. A missing or
// truncated file is an error. [Inspect] finds the faults that libotf2 lets through.
//
// Every definition and event of OTF2 3.0 is written and read. Records of later
// versions are skipped and counted.
//
// A zero reference names the first definition of its kind. To name none, use
// [NoSystemTreeNode], [NoLocationGroup], [NoComm] and their like.
package otf2

import "github.com/sparsetrace/sparsetrace/otf2/internal/capi"

// ErrNoLibrary reports that libotf2 is missing or is not version 3.
var ErrNoLibrary = capi.ErrNoLibrary

// Library loads libotf2 and returns its path and version. It tries the file
// or folder in $SPARSETRACE_LIBOTF2 if that is set; otherwise the program's
// folder, ../lib/sparsetrace and ../lib from there, and the system's loader,
// for which the path is a bare name.
func Library() (path, version string, err error) {
	lib, err := capi.Load()
	return lib.Path, lib.Version, err
}

// collectors chooses the callbacks that gather events and id pairs.
var collectors = capi.Fastest

// calls is a sequence of calls into libotf2 that stops at the first error.
type calls struct{ err error }

func (c *calls) do(f *capi.Func, args ...any) {
	if c.err == nil {
		c.err = f.Do(args...)
	}
}

func (c *calls) new(f *capi.Func, args ...any) (handle uintptr) {
	if c.err == nil {
		handle, c.err = f.New(args...)
	}
	return handle
}

// keep notes the error of a step that had to be taken in any case.
func (c *calls) keep(err error) {
	if c.err == nil {
		c.err = err
	}
}

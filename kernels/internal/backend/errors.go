package backend

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
)

// ErrNarrow asks for the operation to be repeated with Int64 indices.
var ErrNarrow = errors.New("the result outgrows int32 indices")

// ErrIndex is matched by every error in an index.
var ErrIndex = errors.New("bad index")

// A RangeError reports an index that is not on its axis.
type RangeError struct{ Index, Axis, Extent int }

func (e *RangeError) Error() string {
	return fmt.Sprintf("index %d is out of range for axis %d of size %d", e.Index, e.Axis, e.Extent)
}

// Is makes a RangeError match [ErrIndex].
func (e *RangeError) Is(target error) bool { return target == ErrIndex }

// A MemoryError reports an array that was refused for its size, in bytes.
type MemoryError struct{ Need, Available float64 }

func (e *MemoryError) Error() string {
	return fmt.Sprintf("out of memory: an array needs %s and %s is available",
		humanize.SIWithDigits(e.Need, 1, "B"), humanize.SIWithDigits(e.Available, 1, "B"))
}

type failure struct{ err error }

// Fail abandons the current operation. It must be called on the goroutine that
// runs the operation.
func Fail(err error) { panic(failure{err}) }

// Check fails if err is not nil.
func Check(err error) {
	if err != nil {
		Fail(err)
	}
}

// Must returns value, or fails if err is not nil.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Catch runs f and returns the error that it failed with, if any.
func Catch(f func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.err
		default:
			panic(r)
		}
	}()
	f()
	return nil
}

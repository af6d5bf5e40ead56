package capi

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// A Func is a function of libotf2, or of the C library under it, whose
// arguments are all integers or pointers.
type Func struct {
	name string
	addr uintptr
}

var declared []*Func

// Declare names a function for [Load] to resolve. Call it while packages are initialised.
func Declare(name string) *Func {
	f := &Func{name: name}
	declared = append(declared, f)
	return f
}

// Bind makes *fn call f. It serves signatures that hold floats or return strings.
// The calls belong inside [Guard].
func (f *Func) Bind(fn any) { purego.RegisterFunc(fn, f.addr) }

// Raw calls f and returns its result with the first error that libotf2
// reported meanwhile, which it often does in calls that claim success.
// It allocates nothing if args is on the heap, as all that args points to must be.
func (f *Func) Raw(args []uintptr) (uintptr, error) {
	runtime.LockOSThread()
	result, _, _ := purego.SyscallN(f.addr, args...)
	err := takeReport()
	runtime.UnlockOSThread()
	return result, err
}

// Guard runs call and returns the first error that libotf2 reported meanwhile.
func Guard(call func()) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	call()
	return takeReport()
}

// Status turns the results of a call that returns an OTF2_ErrorCode into an error.
func Status(result uintptr, reported error) error {
	if code := int32(result); reported == nil && code != 0 {
		return fmt.Errorf("libotf2 returned error %d", code)
	}
	return reported
}

// Call is like Raw for integers, booleans, strings, pointers and slices.
func (f *Func) Call(args ...any) (uintptr, error) {
	words := make([]uintptr, len(args))
	var texts []*byte
	for i, arg := range args {
		switch v := reflect.ValueOf(arg); {
		case v.CanUint():
			words[i] = uintptr(v.Uint())
		case v.CanInt():
			words[i] = uintptr(v.Int())
		case v.Kind() == reflect.Bool:
			if v.Bool() {
				words[i] = 1
			}
		case v.Kind() == reflect.String:
			text, err := unix.BytePtrFromString(v.String())
			if err != nil {
				return 0, CheckText(v.String())
			}
			texts = append(texts, text)
			words[i] = reflect.ValueOf(text).Pointer()
		default:
			words[i] = v.Pointer() // this moves the target to the heap, where it stays put
		}
	}
	result, err := f.Raw(words)
	runtime.KeepAlive(args)
	runtime.KeepAlive(texts)
	return result, err
}

// Do calls a function that returns an OTF2_ErrorCode.
func (f *Func) Do(args ...any) error { return Status(f.Call(args...)) }

// CheckText returns an error if C cannot be given the text.
func CheckText(text string) error {
	if strings.ContainsRune(text, 0) {
		return fmt.Errorf("text %.40q holds a NUL byte", text)
	}
	return nil
}

// New calls a function that returns a handle, or NULL on failure.
func (f *Func) New(args ...any) (uintptr, error) {
	handle, err := f.Call(args...)
	if err == nil && handle == 0 {
		err = fmt.Errorf("%s failed", f.name)
	}
	return handle, err
}

// Release calls a function that frees handle and cannot fail.
func (f *Func) Release(handle any) { _, _ = f.Call(handle) }

// The error callback is process-wide, so reports are filed under the thread
// that caused them. Callers stay on their thread until they have looked.
var (
	reports    sync.Map // thread id to error
	unreported atomic.Int64

	registerErrorCallback = Declare("OTF2_Error_RegisterCallback")
	errorDescription      = Declare("OTF2_Error_GetDescription")
	vsnprintf             = Declare("vsnprintf")
)

// CodeAbort is reported just before libotf2 calls abort. The other negative codes are warnings.
const CodeAbort = -2

// The codes that say that a file has no room.
const (
	CodeQuota    = 18
	CodeTooLarge = 21
	CodeNoSpace  = 48
)

// errnos lets callers match those, and names the first: libotf2 calls it "reserved".
var errnos = map[int32]error{CodeQuota: unix.EDQUOT, CodeTooLarge: unix.EFBIG, CodeNoSpace: unix.ENOSPC}

func takeReport() error {
	if unreported.Load() == 0 {
		return nil
	}
	report, ok := reports.LoadAndDelete(unix.Gettid())
	if !ok {
		return nil
	}
	unreported.Add(-1)
	return report.(error)
}

func captureErrors() {
	var describe func(code int32) string
	var format func(buf []byte, size int, format, vaList uintptr) int32
	errorDescription.Bind(&describe)
	vsnprintf.Bind(&format)
	callback := purego.NewCallback(func(_, _, _, _ uintptr, code int32, template, vaList uintptr) int32 {
		buf := make([]byte, 1024)
		if template != 0 {
			format(buf, len(buf), template, vaList)
		}
		message := strings.Join(strings.Fields(unix.ByteSliceToString(buf)), " ")
		if code == CodeAbort {
			fmt.Fprintln(os.Stderr, "libotf2:", message)
		}
		if code > 0 {
			// The first report is the cause; the callers above it add only echoes.
			cause := cmp.Or(errnos[code], errors.New(strings.ToLower(describe(code))))
			report := fmt.Errorf("%w (%s)", cause, strings.TrimRight(message, ".!"))
			if _, later := reports.LoadOrStore(unix.Gettid(), report); !later {
				unreported.Add(1)
			}
		}
		return code
	})
	purego.SyscallN(registerErrorCallback.addr, callback, 0)
}

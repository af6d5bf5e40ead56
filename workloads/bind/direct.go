package bind

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"unsafe"

	"github.com/sparsetrace/sparsetrace/kernels"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// A call through reflection takes hundreds of nanoseconds, which would be counted as
// the function's. So the arguments are laid out once, where Go's calling convention
// (src/cmd/compile/abi-internal.md) puts them, and the function is called as if it had
// the one type that fills all those places. That convention could change, so each
// layout is tried on a probe of the function's type before it is used.

const (
	floatRegisters = 8  // of the 15 or 16 that there are
	namedWords     = 16 // an entry's own parameters, which fill the integer registers
	frameWords     = 48
	wordBytes      = 8
)

// A frame is the arguments of an entry. Its words are the integer registers, and then the stack.
type frame struct {
	floats [floatRegisters]float64
	words  [frameWords]uint64
	long   bool // it has more than namedWords
}

// An entry stands for any function whose arguments fit a frame, and whose results are
// those of R and fit the registers. Rest is an array of the other words.
type entry[R, Rest any] func(f0, f1, f2, f3, f4, f5, f6, f7 float64,
	w0, w1, w2, w3, w4, w5, w6, w7, w8, w9, w10, w11, w12, w13, w14, w15 uint64, rest Rest) R

// A callLayout is where a signature's arguments go, and how its result comes back.
type callLayout struct {
	*signature
	offsets []uintptr // in a frame
	long    bool
	connect connector
}

// A connector returns a function that calls the one at fn, and the place of its last result.
type connector func(fn unsafe.Pointer, f *frame, fails bool) (run func() error, result unsafe.Pointer)

func layOut(s *signature) (*callLayout, error) {
	l := &callLayout{signature: s, connect: connectorFor(s.result)}
	if l.connect == nil {
		return nil, fmt.Errorf("a timed function cannot return a %v; it may return a number, a slice of numbers, "+
			"a tensor.Tensor, a *tensor.Sparse, a value of package kernels or a *harness.Operation", s.result)
	}
	var float uintptr
	const wordsAt = unsafe.Offsetof(frame{}.words)
	integer := wordsAt
	registersEnd := integer + wordBytes*map[string]uintptr{"amd64": 9, "arm64": 16}[runtime.GOARCH]
	stack := registersEnd
	for t := range s.fn.Type().Ins() {
		// Besides floats there are only small integers, types made of whole words, and
		// tensor.Sparse, which is too large for the registers.
		next, size := &stack, t.Size()
		if inRegisters := roundUp(size, wordBytes); reflect.Zero(t).CanFloat() {
			next, size = &float, inRegisters
		} else if integer+inRegisters <= registersEnd {
			next, size = &integer, inRegisters
		}
		at := roundUp(*next, uintptr(t.Align()))
		l.offsets, *next = append(l.offsets, at), at+size
	}
	if float > floatRegisters*wordBytes || stack > wordsAt+frameWords*wordBytes {
		return nil, fmt.Errorf("%v has more than %d floats or %d bytes of other parameters; let it return a *harness.Operation instead",
			s.fn.Type(), floatRegisters, frameWords*wordBytes)
	}
	l.long = stack > wordsAt+namedWords*wordBytes
	return l, nil
}

func roundUp(n, unit uintptr) uintptr { return (n + unit - 1) / unit * unit }

// connectorFor returns the connector for a type of result, if it is one that can be checked.
// Types that come back in the same registers, with pointers in the same ones, share one.
func connectorFor(t reflect.Type) connector {
	if t == nil {
		return connect[struct{}]
	}
	switch dtype := dtypes[t.Kind()]; {
	case dtype == tensor.Complex64:
		return connect[complex64]
	case dtype == tensor.Complex128:
		return connect[complex128]
	case dtype == tensor.Float32 || dtype == tensor.Float64:
		return connect[float64]
	case dtype != 0:
		return connect[uint64]
	case elementType(t) != 0:
		return connect[[]byte]
	case t == reflect.TypeFor[tensor.Tensor]():
		return connect[tensor.Tensor]
	case t == reflect.TypeFor[kernels.Value]():
		return connect[kernels.Value]
	case t == matrixType || t == denseType || t == reflect.TypeFor[*kernels.COO]() || t == reflect.PointerTo(sparseType):
		return connect[unsafe.Pointer]
	}
	return nil
}

func connect[R any](fn unsafe.Pointer, f *frame, fails bool) (run func() error, result unsafe.Pointer) {
	out := new(struct {
		result R
		err    error
	})
	if fails {
		return caller(fn, f, out, &out.err), unsafe.Pointer(out)
	}
	return caller(fn, f, &out.result, &out.err), unsafe.Pointer(out)
}

// caller returns a function that calls the one at fn, stores its results in out, and returns *err.
func caller[R any](fn unsafe.Pointer, f *frame, out *R, err *error) func() error {
	if f.long {
		return callerWith[R, [frameWords - namedWords]uint64](fn, f, out, err)
	}
	return callerWith[R, struct{}](fn, f, out, err)
}

func callerWith[R, Rest any](fn unsafe.Pointer, f *frame, out *R, err *error) func() error {
	call, x, w, rest := *(*entry[R, Rest])(fn), &f.floats, &f.words, (*Rest)(unsafe.Pointer(&f.words[namedWords]))
	return func() error {
		*out = call(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7],
			w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13], w[14], w[15], *rest)
		return *err
	}
}

// A directCall is a function with its arguments in place.
type directCall struct {
	run    func() error
	result reflect.Value   // of the last run, if the function has one
	args   []reflect.Value // the frame hides their pointers from the collector
}

func (l *callLayout) bind(args []reflect.Value) (*directCall, error) {
	f := &frame{long: l.long}
	for i, arg := range args {
		// The value is copied as bytes, since a frame may not be taken for pointers.
		copy(unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(f), l.offsets[i])), arg.Type().Size()),
			unsafe.Slice((*byte)(addressOf(arg)), arg.Type().Size()))
	}
	arrived := false
	probe := reflect.MakeFunc(l.fn.Type(), func(got []reflect.Value) (results []reflect.Value) {
		arrived = slices.EqualFunc(got, args, identical)
		for t := range l.fn.Type().Outs() {
			results = append(results, reflect.Zero(t))
		}
		return results
	})
	if try, _ := l.connect(addressOf(probe), f, l.fails); try() != nil || !arrived {
		return nil, fmt.Errorf("%s on %s passes arguments in an unknown way; let the function return a *harness.Operation", runtime.Version(), runtime.GOARCH)
	}
	run, result := l.connect(addressOf(l.fn), f, l.fails)
	c := &directCall{run: run, args: args}
	if l.result != nil {
		c.result = reflect.NewAt(l.result, result).Elem()
	}
	return c, nil
}

func identical(a, b reflect.Value) bool {
	bothNaN := a.CanFloat() && !a.Equal(a) && !b.Equal(b)
	return bothNaN || reflect.DeepEqual(a.Interface(), b.Interface())
}

// addressOf returns the address of a copy of v.
func addressOf(v reflect.Value) unsafe.Pointer {
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	return p.UnsafePointer()
}

// Package conformance is the test suite that every back end of package kernels
// must pass. It works through the public API only, and is for tests only.
//
// Fixed cases have their answers from NumPy and SciPy. Small random ones are
// checked against a dense model, and the rest against package plain, which is
// held to the same answers. Any case that builds an id map runs in every mode.
package conformance

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels"
)

// Options say how much of the suite to run. The fixed cases always do.
type Options struct {
	// Seed chooses the random cases.
	Seed uint64
	// Random is the number of random expressions on arrays of a few dozen entries.
	// Conversions are tried on a tenth as many arrays.
	Random int
	// Edges is the number of cases whose counts of entries, rows and ids lie around
	// the multiples of 32 to 16,384. Each is one operation on one layout of entries.
	Edges int
	// Large is the number of such cases with about LargeEntries entries.
	Large, LargeEntries int
	// Widen runs a gather of 2^32 entries, which takes 39 GB on the device.
	Widen bool
}

// Run tests dev, which nothing else may use meanwhile.
func Run(t *testing.T, dev *kernels.Device, options Options) {
	for _, part := range []struct {
		name string
		run  func(*suite)
	}{
		{"known", (*suite).known},
		{"ownership", (*suite).ownership},
		{"limits", (*suite).limits},
		{"conversions", func(s *suite) { s.repeat(options.Random/10, s.randomConversions) }},
		{"random", func(s *suite) { s.repeat(options.Random, s.randomExpression) }},
		{"edges", func(s *suite) { s.sized(options.Edges, edgeSize) }},
		{"large", func(s *suite) {
			s.sized(options.Large, func(g generator) int { return options.LargeEntries - g.IntN(options.LargeEntries/4+1) })
		}},
	} {
		t.Run(part.name, func(t *testing.T) { part.run(&suite{t: t, dev: dev, options: options}) })
	}
}

// A suite is one part of a run.
type suite struct {
	t        *testing.T
	dev      *kernels.Device
	options  Options
	failures int

	// What is being tried, for messages.
	name  string
	about fmt.Stringer
	held  []interface{ Free() }
}

// maxFailures ends a part, since one fault tends to fail many cases.
const maxFailures = 5

// abandoned is the panic that ends a failed case.
type abandoned struct{ error }

// try runs one case, and checks that it leaves no memory in use.
func (s *suite) try(name string, f func()) {
	s.name, s.about = name, nil
	before, _ := s.dev.MemoryUsage()
	defer func() {
		r := recover()
		for _, v := range s.held {
			v.Free()
		}
		s.held = nil
		s.dev.SetIDMap(kernels.AutoMap)
		if after, _ := s.dev.MemoryUsage(); r == nil && after != before {
			r = abandoned{fmt.Errorf("%d bytes were in use before and %d are after", before, after)}
		}
		if r == nil {
			return
		}
		s.t.Errorf("%s: %v", s.name, r)
		if s.about != nil {
			s.t.Log(s.about)
		}
		if _, ok := r.(abandoned); !ok {
			panic(r)
		}
		if s.failures++; s.failures == maxFailures {
			s.t.FailNow()
		}
	}()
	f()
}

// repeat tries n cases, each with a generator of its own.
func (s *suite) repeat(n int, f func(g generator, number int)) {
	for number := range n {
		s.try(fmt.Sprintf("seed %d, case %d", s.options.Seed, number), func() { f(newGenerator(s.options.Seed, number), number) })
	}
}

// A generator makes random operands.
type generator struct{ *rand.Rand }

func newGenerator(seed uint64, number int) generator {
	return generator{rand.New(rand.NewPCG(seed, uint64(number)))}
}

// require abandons the case unless ok.
func require(ok bool, format string, args ...any) {
	if !ok {
		panic(abandoned{fmt.Errorf(format, args...)})
	}
}

// must abandons the case on an error.
func must[T any](value T, err error) T {
	require(err == nil, "%v", err)
	return value
}

// hold frees v at the end of the case.
func hold[V interface{ Free() }](s *suite, v V) V {
	s.held = append(s.held, v)
	return v
}

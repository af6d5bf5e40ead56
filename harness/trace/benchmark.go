package trace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"
)

// B is what [Benchmark] needs of a *testing.B.
type B interface {
	Name() string
	Helper()
	Cleanup(func())
	ResetTimer()
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// folders holds, by B, the folder of each benchmark that has been traced.
var folders sync.Map

// Benchmark traces b, in a span of its name, to a new folder in dir that is named after
// it. Call it first: it resets the timer. The trace is written after the timer has stopped.
//
// Package testing calls a function that loops up to b.N several times, and reports the
// last. That is the one whose trace is kept.
//
// If a trace is running already, such as that of a parent benchmark, b only adds its
// span to it.
func Benchmark(b B, dir string) {
	b.Helper()
	if current.Load() == nil {
		folder, err := folderFor(b, dir)
		if err != nil {
			b.Fatalf("trace: %v", err)
		}
		t, err := Start(folder)
		if err != nil {
			_ = os.Remove(folder)
			b.Fatalf("%v", err)
		}
		b.Cleanup(func() {
			if err := t.Close(); err != nil {
				b.Errorf("%v", err)
			}
		})
	}
	b.Cleanup(Begin(b.Name()).End)
	b.ResetTimer()
}

// folderFor returns an empty folder for b: the same each time, and one that held
// nothing before b.
func folderFor(b B, dir string) (string, error) {
	b.Helper()
	if folder, ok := folders.Load(b); ok {
		return folder.(string), os.RemoveAll(folder.(string))
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	const longest = 200 // with room for a number, within what file systems take
	name := regexp.MustCompile(`[^\w=.+-]`).ReplaceAllString(b.Name(), "_")
	stem := filepath.Join(dir, name[:min(len(name), longest)])
	for n := 1; ; n++ {
		folder := fmt.Sprint(stem, ".", n)
		if err := os.Mkdir(folder, 0o777); err == nil {
			folders.Store(b, folder)
			b.Logf("the trace is in %s", folder)
			return folder, nil
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
}

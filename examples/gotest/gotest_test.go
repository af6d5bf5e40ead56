// Package gotest tests the examples that are Go modules of their own, and docs/go.md.
package gotest

import (
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/harness/activity/cupti/cuptitest"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/toolkit"
	"github.com/sparsetrace/sparsetrace/kernels/testneed"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
	"github.com/sparsetrace/sparsetrace/reports/regions"
)

// A shell runs commands in one folder, with no network.
type shell struct {
	*testing.T
	dir string
	env []string
}

func (s shell) with(env ...string) shell { return shell{s.T, s.dir, slices.Concat(s.env, env)} }

func (s shell) run(status int, program string, args ...string) (stdout, stderr string) {
	s.Helper()
	var errs strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr, cmd.Env = s.dir, &errs, slices.Concat(os.Environ(), []string{"GOPROXY=off", "GOWORK=", "GOFLAGS=-buildvcs=false"}, s.env)
	out, err := cmd.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || cmd.ProcessState.ExitCode() != status {
		s.Fatalf("%v: %v, want status %d\n%s%s", cmd, err, status, out, &errs)
	}
	return string(out), errs.String()
}

func (s shell) build(pkg string) (program string) {
	s.Helper()
	program = filepath.Join(s.TempDir(), "program")
	s.run(0, "go", "build", "-o", program, pkg)
	return program
}

func (s shell) write(name, text string) {
	s.Helper()
	path := filepath.Join(s.dir, name)
	otf2test.Must(s, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666))
}

var quickly = []string{"--matrix=rmat:10x8", "--idmap=dense", "--rounds=1", "--max-samples=3", "--format=csv"}

// measure runs a program that calls cli.Main, and returns some columns of its report.
func (s shell) measure(status int, program, columns string, args ...string) (rows, stderr string) {
	s.Helper()
	stdout, stderr := s.run(status, program, slices.Concat([]string{"run"}, quickly, args)...)
	records, err := csv.NewReader(strings.NewReader(stdout)).ReadAll()
	otf2test.Must(s, err)
	for _, record := range records[1:] {
		for column := range strings.FieldsSeq(columns) {
			rows += record[slices.Index(records[0], column)] + " "
		}
		rows += "\n"
	}
	return rows, stderr
}

func (s shell) want(text string, patterns ...string) {
	s.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			s.Errorf("no %q in:\n%s", pattern, text)
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	otf2test.Must(t, err)
	return string(data)
}

func root(t *testing.T) string {
	root, err := filepath.Abs("../..")
	otf2test.Must(t, err)
	return root
}

// newModule returns a shell in a module like the example's, outside the repository.
func newModule(t *testing.T) shell {
	otf2test.NeedLibrary(t)
	s := shell{T: t, dir: t.TempDir()}
	for _, name := range []string{"go.mod", "go.work"} {
		s.write(name, strings.ReplaceAll(read(t, "../goworkload/"+name), "../..", fmt.Sprintf("%q", root(t))))
	}
	return s
}

func TestGoWorkload(t *testing.T) {
	otf2test.NeedLibrary(t)
	program, s := shell{T: t, dir: "../goworkload"}.build("."), shell{T: t, dir: t.TempDir()}
	rows, _ := s.measure(0, program, "workload device verified", "--out=run1")
	s.want(rows, "^spmv/block=256 cpu true \nspmv/block=4096 cpu true \n$")
	otf2test.Check(t, filepath.Join(s.dir, "run1/traces.otf2"))
	rows, _ = s.measure(0, program, "workload verified", "--device=cpu", "spmv/block=256", "row-gather")
	s.want(rows, "^spmv/block=256 true \nrow-gather true \n$")
	version, _ := s.run(0, program, "--version")
	s.want(version, `^sparsetrace profile \S+ in example.com/goworkload \S+\n$`)
}

func TestFaultsAndTheGate(t *testing.T) {
	s := newModule(t)
	s.write("main.go", read(t, "testdata/faults.go"))
	program := s.build(".")
	rows, _ := s.measure(4, program, "workload dtype status reason")
	s.want(rows, "panics  failed .*panic: runtime error: index out of range", "wrong  wrong ", "sleeps  ok", "doubles float64 ok")
	_, stderr := s.with("TWICE=1").run(1, program, "list")
	s.want(stderr, `^profile: workload "sleeps": the name is registered twice\n$`)

	for side, pause := range map[string]string{"base": "1ms", "head": "20ms"} {
		s.write(side+"/pause", pause)
	}
	build := `go build -ldflags "-X main.pause=$(cat pause)" -o mine ..`
	stdout, _ := s.run(3, program, "ab", "base", "head", "sleeps", "--build", build, "--exec=mine", "--device=cpu", "--idmap=dense", "--max-samples=3", "--rounds=10")
	s.want(stdout, "slower +sleeps")
}

// gorgonia returns a shell that builds the example of that name, and one in which
// a program has an imaginary GPU.
func gorgonia(t *testing.T) (builder, user shell) {
	otf2test.NeedLibrary(t)
	include := cuptitest.Include(t, "cuda.h")
	// The toolkit's stub has every symbol that cu refers to. The imitation has those it calls.
	return shell{t, "../gorgonia", []string{
		"CGO_ENABLED=1",
		fmt.Sprintf("CGO_CFLAGS=-w '-I%s/kernels/cuda/driver/compat' '-I%s'", root(t), include),
		fmt.Sprintf("CGO_LDFLAGS='-L%s/../lib/stubs' '-L%[1]s/../lib64/stubs' -Wl,-z,lazy", include),
	}}, shell{t, t.TempDir(), cuptitest.Environment(t)}
}

func TestGorgonia(t *testing.T) {
	builder, imaginary := gorgonia(t)
	program, workload := builder.build("."), builder.build("./workload")
	traced := func(s shell) (calls, stderr string) {
		s.dir = s.TempDir()
		stdout, stderr := s.run(0, program)
		s.want(stdout, "the last element is 1024")
		anchor := filepath.Join(s.dir, "run1/traces.otf2")
		otf2test.Check(s, anchor)
		rows, err := regions.Read(anchor)
		otf2test.Must(s, err)
		for _, row := range rows {
			calls += fmt.Sprintln(row.Region, row.Calls)
		}
		return calls, stderr
	}
	const noCUPTI = "SPARSETRACE_LIBCUPTI=/nowhere"

	t.Run("traced", func(t *testing.T) {
		s := shell{t, "", imaginary.env}
		calls, stderr := traced(s)
		s.want(calls+stderr, "^step 10\nscan<int> 10\n$") // the imitation has one name for all kernels
		calls, stderr = traced(s.with(noCUPTI))
		s.want(calls+stderr, "^step 10\n.*GPU launches are not recorded: .*libcupti")
	})

	t.Run("measured", func(t *testing.T) {
		_, err := toolkit.Find(toolkit.NVRTC)
		testneed.Missing(t, "nvrtc", err)
		s := shell{t, t.TempDir(), imaginary.env}.with("XDG_CACHE_HOME=" + t.TempDir())
		const columns = "workload device verified device_ns"
		rows, _ := s.measure(0, workload, columns, "--device=cuda")
		s.want(rows, "^scale/block=128 cuda:0 true 7000 \nscale/block=256 cuda:0 true 7000 \n$")
		rows, _ = s.with(noCUPTI).measure(0, workload, columns, "--device=cuda", "--out=events")
		s.want(rows, "^scale/block=128 cuda:0 true  \n")
		report, _ := s.run(0, workload, "report", "events")
		s.want(report, "only CUPTI sees")
	})

	t.Run("on a GPU", func(t *testing.T) {
		var missing error
		if files, _ := filepath.Glob("/dev/nvidia[0-9]*"); len(files) == 0 {
			missing = errors.New("there is no NVIDIA device")
		}
		testneed.Missing(t, "gpu", missing)
		s := shell{T: t, dir: t.TempDir()}
		calls, _ := traced(s)
		s.want(calls, "step 10\n", "scale 10\n", "memcpy HtoD 1\n")
		rows, _ := s.measure(0, workload, "workload verified device_ns", "--device=cuda")
		s.want(rows, `^scale/block=128 true \d`)
	})
}

// A block of the manual is a whole file, which is compiled, or a part of an example.
func TestManual(t *testing.T) {
	s := newModule(t)
	flat := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	examples := flat(read(t, "../goworkload/main.go") + read(t, "../gorgonia/main.go") + read(t, "../gorgonia/workload/main.go"))
	files := 0
	for i, block := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read(t, "../../docs/go.md"), -1) {
		if code := block[1]; strings.HasPrefix(code, "package ") {
			s.write(fmt.Sprintf("block%d/code.go", i), code)
			files++
		} else if !strings.Contains(examples, flat(code)) {
			t.Errorf("no example has this:\n%s", code)
		}
	}
	if files == 0 {
		t.Fatal("the manual has no whole file")
	}
	s.run(0, "go", "vet", "./...")
}

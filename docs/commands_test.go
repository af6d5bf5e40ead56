package docs_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	_ "github.com/sparsetrace/sparsetrace/cmd/profile/cli" // so that go test caches no pass across a change of the program
	"github.com/sparsetrace/sparsetrace/kernels/cuda/cudatest"
	"github.com/sparsetrace/sparsetrace/kernels/testneed"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

// excuses say which commands are not run as they stand, and why. Where such a
// command has a call of profile in it, that call is run alone.
var excuses = []struct{ pattern, reason string }{
	{`(^| )make `, ".ci/run runs the targets, but for run and bench, which only call profile"},
	{`^srun `, "it needs Slurm, which examples/slurm starts for its own test"},
	{`^(ncu|compute-sanitizer) `, "it needs NVIDIA's tools and a real GPU"},
	{`\| benchstat `, "benchstat is not a dependency"},
	{`^(module|spack|conda|pip|apt-get|go get) `, "it installs software from a network or a site's modules"},
	{`^git config --global url|go install `, "make test-install runs it"},
	{`go test (-c )?\./`, "it is a long benchmark or test of this repository"},
	{`^export CGO_|^go run \.`, "examples/gotest runs gorgonia.org/cu programs on an imitation of CUDA"},
}

var (
	// A call is that of profile, or of a program built on it, up to the next operator of the shell.
	call        = regexp.MustCompile(`(?:^|[ (])((?:profile|bin/profile|\./mine) ([a-z]+)(?:'[^']*'|\w\|\w|[^|&>)])*)`)
	placeholder = regexp.MustCompile(` \[| [A-Z]{3,}\b|\w\|\w`)
	literal     = regexp.MustCompile(`'[^']*'| HEAD`)
	generator   = regexp.MustCompile(`\b([a-z]+):\d+x\d+`)
	newFolder   = regexp.MustCompile(`--out (\S+)`)
	needsGPU    = regexp.MustCompile(`cuda:|--suite|--launches|profile compile`)
	flagName    = regexp.MustCompile("(?:^|[ `[])(--[a-z][a-z0-9-]*|-[a-z]\\b)")
	choices     = regexp.MustCompile(`\w+(?:\|\w+)+`)
)

func shrink(text string) string { return generator.ReplaceAllString(text, "$1:6x4") }

// shorten makes the calls in a command brief. So few rounds can give no verdict,
// so no exit status depends on a time.
func shorten(command string) string {
	return call.ReplaceAllStringFunc(shrink(command), func(text string) string {
		name := call.FindStringSubmatch(text)[2]
		flags, measures := map[string]string{
			"run":   " --rounds=1 --max-samples=1",
			"ab":    " --rounds=2 --max-samples=1 --idmap=dense",
			"bench": " --budget=1ms --peers=none",
		}[name]
		if measures && !strings.Contains(text, "--matrix") && !strings.Contains(text, "--suite") {
			flags += " --matrix=uniform:6x4"
		}
		if name == "run" && strings.Contains(text, "cuda:") {
			text += " row-gather" // the simulated GPU takes long to compile all the kernels
		}
		return text + flags + " "
	})
}

// A shell runs commands in a scratch folder, away from the user's files and the network.
type shell struct {
	dir string
	env []string
}

func (s shell) run(t *testing.T, command string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", command)
	cmd.Dir, cmd.Env = s.dir, s.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

// write makes a file, with small matrices for any that it names.
func (s shell) write(t *testing.T, name, text string) {
	otf2test.Must(t, os.WriteFile(filepath.Join(s.dir, name), []byte(shrink(text)), 0o666))
}

// fixture makes what the pages take for granted. Any run may be compared with any other.
const fixture = `
profile eval uniform:6x4 A -o web.mtx
for name in rows cols; do profile eval ids.mtx 'A[[0,1],[0,0]]' -o $name.npy; done
mkdir matrices && cp web.mtx matrices
for side in bin old new base head; do mkdir $side && ln -s "$(command -v profile)" $side/profile; done
printf 'build:\n\ttest -x bin/profile\n' >Makefile
git init -q -b main && git add . && git -c user.name=test -c user.email=test@example.com commit -qm start && git tag v1.0
profile run col-gather --matrix web.mtx --rounds 1 --max-samples 1 --out run1
for run in run2 before after; do cp -r run1 $run; done
cp run1/results.json baseline.json`

// newShell builds profile, and returns a shell that has it on its path.
func newShell(t *testing.T) (s shell, root string) {
	root, err := filepath.Abs("..")
	otf2test.Must(t, err)
	home := t.TempDir()
	s = shell{root, append(os.Environ(), "GOPROXY=off", "GOWORK=", "GOFLAGS=-buildvcs=false")}
	s.run(t, fmt.Sprintf("go build -o %q ./cmd/profile", home))
	for _, name := range []string{"GOCACHE", "GOPATH", "GOMODCACHE", "GOENV"} {
		s.env = append(s.env, name+"="+strings.TrimSpace(s.run(t, "go env "+name)))
	}
	return shell{t.TempDir(), append(s.env, "HOME="+home, "PATH="+home+":"+os.Getenv("PATH"), "CUDA_VISIBLE_DEVICES=", "SPARSETRACE_TASK=1/1")}, root
}

// prepare fills the shell's folder with the files that the manual shows, and the fixture.
func (s shell) prepare(t *testing.T, root string) {
	suites, goPage := read(t, "suites.md"), read(t, "go.md").listings("go")
	benchmark := goPage[slices.IndexFunc(goPage, func(code string) bool { return strings.Contains(code, "func Benchmark") })]
	s.write(t, "main_test.go", "package main"+benchmark[strings.Index(benchmark, "\n"):])
	s.write(t, "ids.mtx", "%%MatrixMarket matrix array integer general\n2 1\n3\n1\n")
	s.write(t, "spmv.cu", suites.listings("cuda")[0])
	s.write(t, "bench.toml", suites.listings("toml")[0])
	for _, name := range []string{"main.go", "go.mod", "go.work"} {
		s.write(t, name, strings.ReplaceAll(read(t, "../examples/goworkload/"+name).text, "../..", fmt.Sprintf("%q", root)))
	}
	s.run(t, fixture)
}

func TestManual(t *testing.T) {
	start, root := newShell(t)
	t.Run("flags", func(t *testing.T) { checkFlags(t, start) })

	otf2test.NeedLibrary(t)
	start.prepare(t, root)
	var gpu []string
	t.Run("simulated GPU", func(sub *testing.T) { gpu = cudatest.Env(outliving{sub, t}) })
	for _, p := range manual(t) {
		t.Run(filepath.Base(p.path), func(t *testing.T) {
			t.Parallel()
			s := shell{t.TempDir(), start.env}
			s.run(t, fmt.Sprintf("cp -a %q/. .", start.dir))
			for _, suite := range p.listings("toml") {
				if strings.Contains(suite, "[op.") {
					s.write(t, "bench.toml", suite)
				}
			}
			for _, block := range p.blocks() {
				for _, folder := range captured(newFolder, strings.Join(block, "\n")) {
					otf2test.Must(t, os.RemoveAll(filepath.Join(s.dir, filepath.Base(folder))))
				}
				for _, command := range block {
					t.Run(command, func(t *testing.T) { s.try(t, command, gpu) })
				}
			}
		})
	}
}

// outliving lets a subtest skip, while the folders that it makes last as long as its parent.
type outliving struct {
	*testing.T
	parent *testing.T
}

func (o outliving) TempDir() string { return o.parent.TempDir() }

// try runs a command of the manual, or as much of it as can be run.
func (s shell) try(t *testing.T, command string, gpu []string) {
	calls := captured(call, command)
	if len(calls) > 0 && placeholder.MatchString(literal.ReplaceAllString(calls[0], "")) {
		return // a synopsis, which checkFlags has seen to
	}
	for _, excuse := range excuses {
		if regexp.MustCompile(excuse.pattern).MatchString(command) {
			t.Log(excuse.reason)
			command = strings.Join(calls, "\n")
		}
	}
	if strings.HasPrefix(command, "flatc ") {
		_, err := exec.LookPath("flatc")
		testneed.Missing(t, "flatc", err)
	}
	if needsGPU.MatchString(command) {
		if gpu == nil {
			// The commands that follow may read its run, so one on the CPU stands in.
			for _, folder := range captured(newFolder, command) {
				s.run(t, shorten("profile run col-gather --out "+folder))
			}
			t.Skip("needs the simulated GPU")
		}
		s.env = slices.Concat(s.env, []string{"CUDA_VISIBLE_DEVICES=0"}, gpu)
	}
	s.run(t, shorten(command))
}

func TestExcusesAreUsed(t *testing.T) {
	var commands []string
	for _, p := range manual(t) {
		commands = append(commands, slices.Concat(p.blocks()...)...)
	}
	for _, excuse := range excuses {
		if !slices.ContainsFunc(commands, regexp.MustCompile(excuse.pattern).MatchString) {
			t.Errorf("no command needs the excuse %q", excuse.pattern)
		}
	}
}

var (
	helpCommand = regexp.MustCompile(`(?m)^  ([a-z]+)  `)
	firstCell   = regexp.MustCompile(`(?m)^\|([^|]*)`)
	helpFlags   = regexp.MustCompile(`(?m)^ {2,6}((?:-[a-z], )?--\S+)`)
)

// checkFlags compares the manual with --help, both ways.
func checkFlags(t *testing.T, s shell) {
	reference := read(t, "cli.md").text
	common, _, _ := strings.Cut(reference, "\n## ")
	helps, flags, all := map[string]string{}, map[string][]string{}, []string{}
	for _, name := range captured(helpCommand, s.run(t, "profile --help")) {
		helps[name] = strings.ReplaceAll(s.run(t, "profile "+name+" --help"), "[no-]", "no-")
		flags[name] = captured(flagName, strings.Join(captured(helpFlags, helps[name]), " "))
		all = append(all, flags[name]...)
		_, section, found := strings.Cut(reference, "\n## profile "+name+"\n")
		section, _, _ = strings.Cut(section, "\n## ")
		for _, flag := range flags[name] {
			if !found || !slices.Contains(captured(flagName, common+section), flag) {
				t.Errorf("cli.md lacks %s of profile %s", flag, name)
			}
		}
		for _, flag := range captured(flagName, strings.Join(captured(firstCell, section), " ")) {
			if !slices.Contains(flags[name], flag) {
				t.Errorf("cli.md gives profile %s a flag %s", name, flag)
			}
		}
	}
	if len(all) == 0 {
		t.Fatal("--help shows no flags")
	}

	for _, p := range manual(t) {
		for _, code := range p.code() {
			for _, flag := range captured(flagName, code) {
				if strings.HasPrefix(code, "--") && !slices.Contains(all, flag) {
					t.Errorf("%s: no command has %s", p.path, flag)
				}
			}
			for _, match := range call.FindAllStringSubmatch(code, -1) {
				text, name := match[1], match[2]
				if helps[name] == "" {
					t.Errorf("%s: %s: there is no such command", p.path, code)
				}
				for _, flag := range captured(flagName, literal.ReplaceAllString(text, "")) {
					if !slices.Contains(flags[name], flag) {
						t.Errorf("%s: %s: there is no %s", p.path, code, flag)
					}
				}
				for _, list := range choices.FindAllString(text, -1) {
					if !strings.Contains(helps[name], strings.ReplaceAll(list, "|", ",")) {
						t.Errorf("%s: %s: the choices are not %s", p.path, code, list)
					}
				}
			}
		}
	}
}

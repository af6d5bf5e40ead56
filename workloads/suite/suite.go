// Package suite turns a suite file into workloads that run users' own kernels.
//
// A suite names matrices, axes to sweep, arrays, and operations made of launches.
// [Open] reads it with all its source files. Each point of an operation's sweep is then
// a workload. For one input a point resolves to plain data, which package execute runs.
//
// A fault in an operation is no error here: it fails that operation's cases.
// docs/suites.md describes the format.
package suite

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sparsetrace/sparsetrace/harness"
	"github.com/sparsetrace/sparsetrace/harness/capture"
	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
	"github.com/sparsetrace/sparsetrace/kernels/expr"
	"github.com/sparsetrace/sparsetrace/kernels/tensor"
	"github.com/sparsetrace/sparsetrace/workloads/generate"
	"github.com/sparsetrace/sparsetrace/workloads/suite/execute"
)

const (
	recipeKind = "suite"
	maxSuite   = 256 << 10 // bytes; the decoder takes time in the square of a table's size
)

// A Suite is a suite file, with what it had of other files when it was opened.
type Suite struct {
	bundle

	// What the file says, if anything, in place of the flags with these names.
	DTypes  []string
	IDMap   string
	Timeout time.Duration

	dataDir                          string
	matrices, workloads, expressions []text
	operations                       []*operation
	points                           []point
	byName                           map[string]point
	latest                           memo
}

// Open reads a suite file and the source files that it names.
//
// Paths in it start from its folder. If dataDir is not empty, matrices and the
// operands of expressions are there instead, and so are arrays that its folder lacks.
func Open(path, dataDir string) (*Suite, error) {
	if slices.Contains([]string{".cu", ".ptx", ".cubin"}, filepath.Ext(path)) {
		return nil, fmt.Errorf("%s holds kernels; a suite is a TOML file that names it as its source", path)
	}
	data, err := readFile(path, maxSuite)
	if err != nil {
		return nil, err
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	s := &Suite{bundle: bundle{Path: path, Text: string(data)}, dataDir: dataDir}
	if dataDir == "" {
		s.dataDir = filepath.Dir(path)
	}
	if err := s.expand(); err != nil {
		return nil, err
	}
	s.gather()
	return s, nil
}

func (s *Suite) expand() error {
	if err := s.parse(); err != nil {
		return err
	}
	for _, op := range s.operations {
		if s.points = append(s.points, op.points()...); len(s.points) > maxPoints {
			return op.errorf("the suite has over %d points", maxPoints)
		}
	}
	s.byName = map[string]point{}
	for _, p := range s.points {
		if _, taken := s.byName[p.workloadName()]; taken {
			return p.errorf("two points are named %s", p.workloadName())
		}
		s.byName[p.workloadName()] = p
	}
	return nil
}

// Register lets c's workers build the workloads of any suite.
func Register(c *harness.Catalogue) {
	var last *Suite // a run has one
	var lastData []byte
	c.Builders[recipeKind] = func(name string, data []byte) (harness.Workload, error) {
		if last == nil || !slices.Equal(data, lastData) {
			s := new(Suite)
			if err := json.Unmarshal(data, &s.bundle); err != nil {
				return harness.Workload{}, err
			}
			if err := s.expand(); err != nil {
				return harness.Workload{}, err
			}
			last, lastData = s, data
		}
		p, err := last.point(name)
		if err != nil {
			return harness.Workload{}, err
		}
		return last.workload(p), nil
	}
}

func (s *Suite) point(name string) (point, error) {
	if p, ok := s.byName[name]; ok {
		return p, nil
	}
	return point{}, fmt.Errorf("%s has no workload %s", s.Path, name)
}

// operation returns nil if there is none of that name.
func (s *Suite) operation(name string) *operation {
	if i := slices.IndexFunc(s.operations, func(op *operation) bool { return op.name == name }); i >= 0 {
		return s.operations[i]
	}
	return nil
}

// HasKernels reports whether the suite has operations of its own.
func (s *Suite) HasKernels() bool { return len(s.operations) > 0 }

// Digest covers the suite, its sources and its arrays, wherever they lie.
func (s *Suite) Digest() [sha256.Size]byte {
	contents := bundle{Text: s.Text, Sources: s.Sources, Arrays: map[string]arrayFile{}}
	for name, file := range s.Arrays {
		contents.Arrays[name] = arrayFile{Hash: file.Hash}
	}
	return sha256.Sum256(contents.encode())
}

// Matrices returns the suite's matrices, as --matrix takes them.
func (s *Suite) Matrices() (specs []string) {
	for _, spec := range s.matrices {
		if path := within(s.dataDir, spec.string); !generate.IsSpec(spec.string) || exists(path) {
			spec.string = path
		}
		specs = append(specs, spec.string)
	}
	return specs
}

// Workloads returns the points of the suite's operations, and then the workloads and
// expressions that it chooses from c.
func (s *Suite) Workloads(c harness.Catalogue) ([]harness.Workload, error) {
	var all []harness.Workload
	recipe := &harness.Recipe{Kind: recipeKind, Data: s.encode(), SuiteHash: fmt.Sprintf("%.8x", s.Digest())}
	for _, p := range s.points {
		w := s.workload(p)
		w.Recipe = recipe
		all = append(all, w)
	}
	add := func(w harness.Workload) {
		if !slices.ContainsFunc(all, func(other harness.Workload) bool { return other.Name == w.Name }) {
			all = append(all, w)
		}
	}
	for _, pattern := range s.workloads {
		chosen, err := c.Select([]string{pattern.string})
		if err != nil {
			return nil, pattern.errorf("%w; see \"profile list\"", err)
		}
		for _, w := range chosen {
			if op := s.operation(w.Name); op != nil {
				return nil, op.errorf("%s is also a built-in workload of this suite; choose another name", op.name)
			}
			add(w)
		}
	}
	for _, source := range s.expressions {
		w, err := c.Expr(s.relocate(source.string))
		if err != nil {
			return nil, source.errorf("%w", err)
		}
		add(w)
	}
	return all, nil
}

// relocate makes the files that an indexing expression names start from the working folder.
func (s *Suite) relocate(source string) string {
	e, err := expr.Parse(source)
	if err != nil || s.dataDir == "." || !strings.Contains(source, "@") {
		return source
	}
	move := func(operand any) any {
		if file, ok := operand.(expr.File); ok {
			file.Path = within(s.dataDir, file.Path)
			return file
		}
		return operand
	}
	for i := range e.Index {
		e.Index[i] = move(e.Index[i])
	}
	e.Value = move(e.Value)
	return e.String()
}

// Owns reports whether w is a point of some suite's operation.
func Owns(w harness.Workload) bool { return w.Recipe != nil && w.Recipe.Kind == recipeKind }

func (s *Suite) workload(p point) harness.Workload {
	doc := strings.Join(strings.Fields(p.doc), " ")
	if p.err != nil {
		doc = "fails: " + p.err.Error()
	} else if doc == "" {
		doc = fmt.Sprintf("%s in %s", strings.Join(p.kernelNames(), ", "), p.source.string)
	}
	return harness.Workload{Name: p.workloadName(), Doc: doc, NoIDMap: true, Prepare: func(env *harness.Env) (*harness.Operation, error) {
		if p.err != nil {
			return nil, p.err
		} else if env.GPU == nil {
			return nil, execute.ErrNoGPU
		}
		return s.prepare(p, env)
	}}
}

func (s *Suite) prepare(p point, env *harness.Env) (*harness.Operation, error) {
	r := &resolver{suite: s, point: p, env: env, gpu: env.GPU.Info()}
	k, err := r.resolve()
	if err != nil {
		return nil, err
	}
	answer, err := r.planChecks(k)
	if err != nil {
		return nil, err
	}
	op, outputs, err := r.execute(k)
	if err != nil {
		return nil, err
	}
	execute.CheckTwice(op)
	capture.EnableKernels(op, env, k, outputs)
	if answer == nil {
		return op, nil
	}
	// Answers are slow to work out, and most rounds need none.
	check, save, saveFault := op.Check, op.Capture, op.CaptureFault
	op.Check = func() error {
		if err := answer(); err != nil {
			return err
		}
		return check()
	}
	op.Capture = func(path string) error {
		if err := answer(); err != nil {
			return err
		}
		return save(path)
	}
	op.CaptureFault = func(path string) error {
		// An answer that takes another operation cannot be had now, and half a check is none.
		if answer() != nil {
			for i := range k.Buffers {
				k.Buffers[i].Want, k.Buffers[i].Bound = tensor.Tensor{}, tensor.Tensor{}
			}
		}
		return saveFault(path)
	}
	return op, nil
}

// Compile does all that can be done for a workload without a GPU: it evaluates the
// expressions for the input, compiles the kernels for gpu, and checks their arguments.
// checked says whether a run would check the result.
func (s *Suite) Compile(workload string, input *harness.Input, gpu driver.Info) (k *params.Kernels, checked bool, err error) {
	p, err := s.point(workload)
	if err != nil {
		return nil, false, err
	}
	r := &resolver{suite: s, point: p, env: &harness.Env{Input: input}, gpu: gpu}
	if k, err = r.resolve(); err != nil {
		return nil, false, err
	}
	answer, err := r.planChecks(k)
	return k, answer != nil, err
}

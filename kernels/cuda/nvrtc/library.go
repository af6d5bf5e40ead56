package nvrtc

import (
	"fmt"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/internal/buildcache"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/toolkit"
)

type (
	result  int32
	program uintptr
)

// A library holds the functions of nvrtc.h, without their prefix.
type library struct {
	getErrorString    func(result) string
	createProgram     func(p *program, source, name string, count int32, headers, names []*byte) result
	destroyProgram    func(*program) result
	addNameExpression func(program, string) result
	compileProgram    func(p program, count int32, options []*byte) result
	getLoweredName    func(p program, expression string, name **byte) result
	getProgramLogSize func(program, *int) result
	getProgramLog     func(program, []byte) result
	getCUBINSize      func(program, *int) result
	getCUBIN          func(program, []byte) result
	getPTXSize        func(program, *int) result
	getPTX            func(program, []byte) result
}

// openLibrary loads a copy of NVRTC that can compile for arch.
func openLibrary(arch int) (*library, error) {
	nvrtc, err := toolkit.Compiler(arch)
	if err != nil {
		return nil, err
	}
	l := new(library)
	for name, function := range map[string]any{
		"nvrtcGetErrorString":    &l.getErrorString,
		"nvrtcCreateProgram":     &l.createProgram,
		"nvrtcDestroyProgram":    &l.destroyProgram,
		"nvrtcAddNameExpression": &l.addNameExpression,
		"nvrtcCompileProgram":    &l.compileProgram,
		"nvrtcGetLoweredName":    &l.getLoweredName,
		"nvrtcGetProgramLogSize": &l.getProgramLogSize,
		"nvrtcGetProgramLog":     &l.getProgramLog,
		"nvrtcGetCUBINSize":      &l.getCUBINSize,
		"nvrtcGetCUBIN":          &l.getCUBIN,
		"nvrtcGetPTXSize":        &l.getPTXSize,
		"nvrtcGetPTX":            &l.getPTX,
	} {
		address, err := purego.Dlsym(nvrtc.Handle, name)
		if err != nil {
			return nil, fmt.Errorf("%s is not NVRTC 12 or later: it lacks %s", nvrtc.File, name)
		}
		purego.RegisterFunc(function, address)
	}
	return l, nil
}

// Try compiles an empty kernel for arch, which may be [toolkit.AnyArch], past the cache.
// A copy that lacks its library of built-ins loads, and fails only then.
func Try(arch int) error {
	l, err := openLibrary(arch)
	if err == nil {
		_, _, err = l.compile([]buildcache.File{{Name: "empty.cu", Text: "__global__ void empty() {}"}}, nil, nil)
	}
	return err
}

func (l *library) check(call string, r result) error {
	if r == 0 {
		return nil
	}
	return fmt.Errorf("%s: %s", call, l.getErrorString(r))
}

// compile builds the first of files, the rest being its headers.
func (l *library) compile(files []buildcache.File, kernels, options []string) (symbols []string, cubin []byte, err error) {
	var headers, names, flags []*byte
	for _, f := range files[1:] {
		headers, names = append(headers, cString(f.Text)), append(names, cString(f.Name))
	}
	for _, option := range options {
		flags = append(flags, cString(option))
	}
	var p program
	if err := l.check("nvrtcCreateProgram", l.createProgram(&p, files[0].Text, files[0].Name, int32(len(headers)), headers, names)); err != nil {
		return nil, nil, err
	}
	defer l.destroyProgram(&p)
	for _, kernel := range kernels {
		if err := l.check("nvrtcAddNameExpression", l.addNameExpression(p, kernel)); err != nil {
			return nil, nil, err
		}
	}
	if err := l.check("nvrtcCompileProgram", l.compileProgram(p, int32(len(flags)), flags)); err != nil {
		if log, _ := l.output("nvrtcGetProgramLog", p, l.getProgramLogSize, l.getProgramLog); len(log) > 1 {
			err = &Error{unix.ByteSliceToString(log)}
		}
		return nil, nil, err
	}
	for _, kernel := range kernels {
		var symbol *byte
		if err := l.check("nvrtcGetLoweredName", l.getLoweredName(p, kernel, &symbol)); err != nil {
			return nil, nil, err
		}
		symbols = append(symbols, unix.BytePtrToString(symbol))
	}
	cubin, err = l.output("nvrtcGetCUBIN", p, l.getCUBINSize, l.getCUBIN)
	if len(cubin) == 0 { // the architecture is virtual
		cubin, err = l.output("nvrtcGetPTX", p, l.getPTXSize, l.getPTX)
	}
	return symbols, cubin, err
}

// output fetches one of a program's results through its pair of calls.
func (l *library) output(call string, p program, size func(program, *int) result, get func(program, []byte) result) ([]byte, error) {
	var n int
	if err := l.check(call+"Size", size(p, &n)); err != nil {
		return nil, err
	}
	data := make([]byte, n)
	return data, l.check(call, get(p, data))
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

package nvrtc

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/internal/buildcache"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/signature"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/toolkit"
)

// A File is the name and the text of a source file.
type File = buildcache.File

// typeProbe has a mangled name that spells out a kernel's parameters, even if the
// kernel is extern "C" or its own name leaves them to a template's arguments.
const typeProbe = "sparsetrace_type_of"

// Build compiles source code that was not written for this package: a file and its
// headers, as [Gather] returns them. It returns a cubin, or PTX if an option asks for
// a virtual architecture, and the kernels that have the given C++ names.
//
// The toolkit's headers can be included, and so can the standard ones that mean
// something on a GPU. Options are NVRTC's, and override the defaults.
func Build(files []File, options []string, arch int, names []string) (code []byte, kernels []signature.Kernel, err error) {
	if len(files) == 0 {
		return nil, nil, errors.New("there is no source to compile")
	}
	c, err := New(nil, arch)
	if err != nil {
		return nil, nil, err
	}
	// Of several toolkits, the headers must be those of the one that compiles.
	inUse, err := toolkit.Compiler(arch)
	if err != nil {
		return nil, nil, err
	}
	files = slices.Concat(files, standardHeaders)
	files[0].Text += fmt.Sprintf("\n\ntemplate <class> __device__ char %s;\n", typeProbe)
	expressions := slices.Clone(names)
	for _, name := range names {
		expressions = append(expressions, fmt.Sprintf("&%s<decltype(&%s)>", typeProbe, name))
	}
	symbols, code, err := c.build(files, expressions, c.optionsWith(options, toolkit.Includes(inUse.File)))
	if refusal, ok := errors.AsType[*Error](err); ok {
		err = explain(refusal, files[0].Name, names)
	}
	if err != nil {
		return nil, nil, err
	}
	built, err := signature.Read(code)
	if err != nil {
		return nil, nil, err
	}
	for i, name := range names {
		k, err := built.Find(symbols[i])
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %s is not a __global__ function", files[0].Name, name)
		}
		k.Learn(symbols[len(names)+i])
		kernels = append(kernels, k)
	}
	return code, kernels, nil
}

// optionsWith leaves out the defaults that are among own, since NVRTC takes each once.
func (c *Compiler) optionsWith(own, includes []string) []string {
	long := strings.NewReplacer("gpu-architecture", "arch", "generate-line-info", "lineinfo", "device-as-default-execution-space", "default-device")
	key := func(option string) string {
		name, _, _ := strings.Cut(strings.TrimLeft(option, "-"), "=")
		return long.Replace(name)
	}
	options := slices.DeleteFunc(slices.Clone(c.options), func(usual string) bool {
		return slices.ContainsFunc(own, func(option string) bool { return key(option) == key(usual) })
	})
	for _, dir := range includes {
		options = append(options, "-I"+dir)
	}
	return append(options, own...)
}

var (
	diagnostic    = regexp.MustCompile(`^(?:\./)?(.*?)\((\d+)\): (?:catastrophic )?error[^:]*: (.*)`)
	missingHeader = regexp.MustCompile(`(?:cannot|could not) open source file "(.*?)"`)
	hostCode      = regexp.MustCompile(`identifier "cuda[A-Z]|device-side kernel launch|__host__ (function|variable)`)
	toolkitHeader = regexp.MustCompile(`^(cu|crt/|nv|thrust/|cooperative_groups|mma|math_constants)`)
)

// An explained is an [Error] with the usual file:line, and the remedy if there is one.
type explained struct {
	text  string
	cause *Error
}

func (e explained) Error() string { return e.text }
func (e explained) Unwrap() error { return e.cause }

func explain(refusal *Error, file string, kernels []string) error {
	parts := diagnostic.FindStringSubmatch(refusal.Error())
	if parts == nil {
		return explained{file + ": " + refusal.Error(), refusal}
	}
	text := fmt.Sprintf("%s:%s: %s", parts[1], parts[2], parts[3])
	header := missingHeader.FindStringSubmatch(parts[3])
	switch {
	case parts[1] == "__nv_name_map":
		text = fmt.Sprintf("%s: looking for %s: %s", file, strings.Join(kernels, " and "), parts[3])
	case hostCode.MatchString(parts[3]):
		text += "; NVRTC compiles only device code, so put main and other host code inside #ifndef __CUDACC_RTC__"
	case header != nil && toolkitHeader.MatchString(header[1]):
		text += "; if that is CUDA's, install its headers beside NVRTC (conda: cuda-cudart-dev, cuda-cccl, cuda-crt)"
	case header != nil:
		text += "; if that is yours, add its folder to the include path; if it is the host's, put it and the host code inside #ifndef __CUDACC_RTC__"
	}
	return explained{text, refusal}
}

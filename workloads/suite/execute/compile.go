package execute

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/nvrtc"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/signature"
)

// Compile returns the code of p for a GPU of the given architecture, and the kernel
// that each name stands for. It needs no GPU.
func Compile(p params.Program, names []string, arch int) (code []byte, kernels []signature.Kernel, err error) {
	if len(p.Files) == 0 {
		return nil, nil, errors.New("a program has no file")
	}
	main, distinct := p.Files[0], slices.Compact(slices.Sorted(slices.Values(names)))
	var built []signature.Kernel
	switch p.Language {
	case params.CUDA:
		var files []nvrtc.File
		for _, f := range p.Files {
			files = append(files, nvrtc.File{Name: f.Name, Text: f.Text})
		}
		if code, built, err = nvrtc.Build(files, p.Options, arch, distinct); err != nil {
			return nil, nil, err
		}
	case params.PTX:
		code = []byte(main.Text)
	default:
		code = main.Image
	}
	file, err := signature.Read(code)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", main.Name, err)
	}
	if !file.RunsOn(arch) {
		return nil, nil, fmt.Errorf("%s is built for sm_%d, and cannot run on sm_%d", main.Name, file.Arch, arch)
	}
	kernels = make([]signature.Kernel, len(names))
	for i, name := range names {
		if p.Language == params.CUDA {
			kernels[i] = built[slices.Index(distinct, name)]
		} else if kernels[i], err = file.Find(name); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", main.Name, err)
		}
	}
	return code, kernels, nil
}

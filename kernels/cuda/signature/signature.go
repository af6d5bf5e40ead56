// Package signature reads the kernels of a cubin or PTX file, and their parameters.
//
// The driver takes a launch's arguments on trust, so this is the only check there is.
// The number and sizes of parameters are always known. Their types are known as
// far as the code tells: wholly from a mangled name, and in part from PTX.
package signature

import (
	"bytes"
	"debug/elf"
	"fmt"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// Kinds is the set of things that a parameter may be.
type Kinds uint8

// The kinds of parameter.
const (
	Integer Kinds = 1 << iota
	Float
	Pointer
	Struct

	Unknown = Integer | Float | Pointer | Struct
)

// A Param is one parameter of a kernel.
type Param struct {
	Size  int
	Kinds Kinds
	Type  string       // as C++ or PTX writes it, if known
	DType tensor.DType // of the number, or of those pointed to, if known
	Const bool         // of what is pointed to
}

func (p Param) String() string {
	if p.Type == "" {
		return fmt.Sprintf("%d bytes", p.Size)
	}
	return p.Type
}

// A Kernel is an entry point.
type Kernel struct {
	Symbol string
	Name   string // as in C++, with template arguments and without parameters
	Params []Param
}

func (k Kernel) String() string {
	params := make([]string, len(k.Params))
	for i, p := range k.Params {
		params[i] = p.String()
	}
	return fmt.Sprintf("%s(%s)", k.Name, strings.Join(params, ", "))
}

// A File is what a cubin or PTX file holds.
type File struct {
	Kernels []Kernel
	Arch    int // 90 for sm_90
	PTX     bool
}

// Read reads a cubin or the text of PTX.
func Read(code []byte) (*File, error) {
	read := readPTX
	if bytes.HasPrefix(code, []byte(elf.ELFMAG)) {
		read = readCubin
	}
	f, err := read(code)
	if err != nil {
		return nil, err
	}
	for i := range f.Kernels {
		k := &f.Kernels[i]
		k.Name = demangle.Filter(k.Symbol, demangle.NoParams, longestName)
		k.Learn(k.Symbol)
	}
	return f, nil
}

// RunsOn reports whether a GPU of the given architecture can load the file.
func (f *File) RunsOn(arch int) bool { return f.Arch <= arch && (f.PTX || f.Arch/10 == arch/10) }

// Find returns the kernel that has name for its symbol or, spaces apart, for its Name.
func (f *File) Find(name string) (Kernel, error) {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	var found []Kernel
	var names, symbols []string
	for _, k := range f.Kernels {
		if k.Symbol == name {
			return k, nil
		}
		if names = append(names, k.Name); squeeze(k.Name) == squeeze(name) {
			found, symbols = append(found, k), append(symbols, k.Symbol)
		}
	}
	switch len(found) {
	case 0:
		const shown = 8
		if slices.Sort(names); len(names) > shown {
			names = append(names[:shown], "...")
		}
		return Kernel{}, fmt.Errorf("no kernel is named %s; there are [%s]", name, strings.Join(names, "; "))
	case 1:
		return found[0], nil
	}
	return Kernel{}, fmt.Errorf("%s is overloaded; name one of %s", name, strings.Join(symbols, ", "))
}

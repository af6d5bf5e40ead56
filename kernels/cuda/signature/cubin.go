package signature

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
)

// NVIDIA does not document a cubin's attributes. The tests hold these against NVRTC's output.
const (
	entryPoint = 0x10 // in a symbol's st_other

	formatSized = 4 // an attribute that is followed by data of a given size
	// The attributes of a parameter, and of one in a list of over 4 KiB.
	attributeParam, attributeLargeParam = 0x17, 0x45
)

func readCubin(code []byte) (*File, error) {
	const versionAt, flagsAt, headerBytes = 20, 48, 64
	if len(code) < headerBytes {
		return nil, errors.New("the cubin is cut short")
	}
	code = bytes.Clone(code)
	binary.LittleEndian.PutUint32(code[versionAt:], uint32(elf.EV_CURRENT)) // CUDA 12 puts its own release there
	cubin, err := elf.NewFile(bytes.NewReader(code))
	if err != nil {
		return nil, fmt.Errorf("the cubin is damaged: %w", err)
	}
	if cubin.Machine != elf.EM_CUDA || cubin.Class != elf.ELFCLASS64 {
		return nil, errors.New("this is a file for the host, not a cubin; make one with nvcc -cubin")
	}
	// The driver is not told a cubin's length, and would read past a short one.
	info := map[string][]byte{}
	for _, s := range cubin.Sections {
		const firstOwnType = elf.SHT_LOPROC // of which some, such as shared memory, take no room
		if size := uint64(len(code)); s.Offset <= size && s.FileSize <= size-s.Offset {
			info[s.Name] = code[s.Offset:][:s.FileSize]
		} else if s.Type != elf.SHT_NOBITS && s.Type <= firstOwnType {
			return nil, errors.New("the cubin is cut short")
		}
	}
	symbols, err := cubin.Symbols()
	if err != nil {
		return nil, fmt.Errorf("the cubin is damaged: %w", err)
	}
	f := &File{Arch: int(code[flagsAt])}
	if cubin.ABIVersion >= 8 {
		f.Arch = int(code[flagsAt+1])
	}
	for _, s := range symbols {
		if elf.ST_TYPE(s.Info) != elf.STT_FUNC || s.Other&entryPoint == 0 {
			continue
		}
		attributes, found := info[".nv.info."+s.Name]
		delete(info, ".nv.info."+s.Name)
		params, ok := cubinParams(attributes)
		if !found || !ok {
			return nil, fmt.Errorf("the cubin does not describe the parameters of %q", s.Name)
		}
		f.Kernels = append(f.Kernels, Kernel{Symbol: s.Name, Params: params})
	}
	return f, nil
}

func cubinParams(attributes []byte) ([]Param, bool) {
	sizes := map[int]int{}
	for len(attributes) >= 4 {
		format, attribute, length := attributes[0], attributes[1], int(binary.LittleEndian.Uint16(attributes[2:]))
		if attributes = attributes[4:]; format != formatSized {
			continue
		}
		if length > len(attributes) {
			return nil, false
		}
		if (attribute == attributeParam || attribute == attributeLargeParam) && length >= 12 {
			ordinal, packed := int(binary.LittleEndian.Uint16(attributes[4:])), int(binary.LittleEndian.Uint32(attributes[8:]))
			if sizes[ordinal] = packed >> 18; attribute == attributeLargeParam {
				sizes[ordinal] = packed & 0xffff
			}
		}
		attributes = attributes[length:]
	}
	params := make([]Param, len(sizes))
	for i := range params {
		if params[i] = (Param{Size: sizes[i], Kinds: Unknown}); sizes[i] == 0 {
			return nil, false
		}
	}
	return params, true
}

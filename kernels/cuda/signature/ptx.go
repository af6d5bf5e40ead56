package signature

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	ptxComment = regexp.MustCompile(`"[^"\n]*"|//.*|/\*(?s:.*?)\*/`)
	ptxTarget  = regexp.MustCompile(`\.target\s+(?:sm|compute)_(\d{1,4})`)
	ptxEntry   = regexp.MustCompile(`\.entry\s+([\w$%]+)\s*(?:\(([^)]*)\))?`)
	ptxParam   = regexp.MustCompile(`^\.param\s*(?:\.align\s+\d+\s*)?(\.([subf])(8|16|32|64|128))\b\s*(\.ptr)?[^\[]*(?:\[\s*(\d{1,5})\s*\])?$`)
)

func readPTX(code []byte) (*File, error) {
	text := string(ptxComment.ReplaceAll(code, []byte(" ")))
	target := ptxTarget.FindStringSubmatch(text)
	if target == nil || bytes.IndexByte(bytes.TrimRight(code, "\x00"), 0) >= 0 {
		return nil, errors.New("this is neither a cubin nor PTX with a .target; make one with nvcc -cubin or nvcc -ptx")
	}
	f := &File{PTX: true}
	f.Arch, _ = strconv.Atoi(target[1])
	seen := map[string]bool{} // a kernel may be declared before it is defined
	for _, entry := range ptxEntry.FindAllStringSubmatch(text, -1) {
		k := Kernel{Symbol: entry[1]}
		for declaration := range strings.SplitSeq(entry[2], ",") {
			if declaration = strings.TrimSpace(declaration); declaration == "" {
				continue
			}
			parts := ptxParam.FindStringSubmatch(declaration)
			if parts == nil {
				return nil, fmt.Errorf("%s: cannot read the parameter %.80q", k.Symbol, declaration)
			}
			bits, _ := strconv.Atoi(parts[3])
			p := Param{Size: bits / 8, Type: parts[1], Kinds: Unknown}
			switch class, count := parts[2], parts[5]; {
			case count != "":
				n, _ := strconv.Atoi(count)
				p = Param{Size: n * p.Size, Kinds: Struct}
			case parts[4] != "":
				p.Kinds, p.Type = Pointer, p.Type+" .ptr"
			case class == "f":
				p.Kinds = Float
			case class != "b":
				p.Kinds = Integer | Pointer
			}
			k.Params = append(k.Params, p)
		}
		if !seen[k.Symbol] {
			f.Kernels, seen[k.Symbol] = append(f.Kernels, k), true
		}
	}
	return f, nil
}

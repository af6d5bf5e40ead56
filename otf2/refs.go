package otf2

import (
	"fmt"
	"math/bits"
	"strings"
)

//go:generate go run ./internal/gen

// A refKind is a kind of definition. Those that have a MappingType have its number.
type refKind uint8

type refInfo struct {
	name, noneName string
	none           uint64
}

func (k refKind) String() string { return refInfos[k].name }

// A reference is a field of a record that names a definition.
type reference struct {
	kind     refKind
	id       uint64
	optional bool
}

// A visitor is shown the fields of a record that may name definitions.
type visitor interface {
	ref(r reference)
	value(v Value)
}

// absent reports whether r names nothing, and may.
func (r reference) absent() bool { return r.optional && r.id == refInfos[r.kind].none }

// reference returns what v names, unless it is a number. OTF2 lets any value name nothing.
func (v Value) reference() (reference, bool) {
	kind, ok := v.Type.Mapping()
	return reference{refKind(kind), v.Bits, true}, ok
}

func (d *Definitions) has(kind refKind, id uint64) bool {
	_, ok := d.table(kind).find(id)
	return ok
}

func (d *Definitions) checkRef(kind refKind, id uint64) error {
	if !d.has(kind, id) {
		return fmt.Errorf("%s %d is undefined", kind, id)
	}
	return nil
}

func enumName[E ~uint8](v E, names []string) string {
	if int(v) < len(names) && names[v] != "" {
		return names[v]
	}
	return fmt.Sprint(uint8(v))
}

// flagNames takes the names of no flag, and then of each bit.
func flagNames[F ~uint32](v F, names []string) string {
	if v == 0 {
		return names[0]
	}
	var set []string
	for rest := uint32(v); rest != 0; rest &= rest - 1 {
		if bit := bits.TrailingZeros32(rest); bit+1 < len(names) {
			set = append(set, names[bit+1])
		} else {
			set = append(set, fmt.Sprintf("%#x", uint32(1)<<bit))
		}
	}
	return strings.Join(set, "|")
}

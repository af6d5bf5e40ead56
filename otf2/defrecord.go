package otf2

import (
	"fmt"
	"reflect"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
)

// A defRecord is a definition as a file holds it: its texts are references,
// and its properties are records of their own.
type defRecord interface {
	kind() *defKind
	visit(v visitor)
	args() []any // those of the C function that writes it
}

// A defKind ties a kind of defRecord to libotf2.
type defKind struct {
	name                string
	subject             refKind // what its first field names; refKinds if nothing
	defines, globalOnly bool    // a record that does not define its subject adds to it
	global, local       defFuncs
}

type defFuncs struct{ write, setCallback *capi.Func }

func declareDef(k defKind) defKind {
	declare := func(scope string) defFuncs {
		return defFuncs{
			capi.Declare("OTF2_" + scope + "DefWriter_Write" + k.name),
			capi.Declare("OTF2_" + scope + "DefReaderCallbacks_Set" + k.name + "Callback"),
		}
	}
	if k.global = declare("Global"); !k.globalOnly {
		k.local = declare("")
	}
	return k
}

func subjectOf(r defRecord) uint64 { return reflect.ValueOf(r).Field(0).Uint() }

// describe names a record in a message.
func describe(r defRecord) string {
	switch k := r.kind(); {
	case k.subject == refKinds:
		return k.name
	case k.defines:
		return fmt.Sprintf("%s %d", k.subject, subjectOf(r))
	default:
		return fmt.Sprintf("%s of %s %d", k.name, k.subject, subjectOf(r))
	}
}

// An origin is what definitions were read from. Their tables lose the order of
// the records, and which of two equal strings a record names.
type origin struct {
	records []defRecord
	outer   outerText // nil for global definitions
}

// An outerText finds the strings that local definitions use and do not define.
type outerText func(StringRef) (string, bool)

// decode returns the definitions as they were when read.
func (o *origin) decode() *Definitions {
	d := newDecoder(new(Definitions), o.outer)
	for _, r := range o.records {
		d.take(r)
	}
	return d.Definitions
}

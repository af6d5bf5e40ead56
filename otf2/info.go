package otf2

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
)

// Info is what an archive's anchor file says about it: at most [MaxInfoBytes] of text.
type Info struct {
	Creator, Description, Machine string

	// Properties have names like NAMESPACE::NAME, made of capitals, digits and
	// underscores. OTF2 cannot store an empty value: such a property is left out.
	Properties map[string]string
}

// MaxInfoBytes keeps an anchor file within the one chunk that libotf2 has for it.
const MaxInfoBytes = 255 << 10

// earlyProperty marks a copy of definitions from before OTF2 3 that break the rules of
// its own version. It follows the definitions, so Properties never shows it.
const earlyProperty = "SPARSETRACE::DEFINED_BEFORE_OTF2_3"

var (
	setCreator     = capi.Declare("OTF2_Archive_SetCreator")
	setDescription = capi.Declare("OTF2_Archive_SetDescription")
	setMachine     = capi.Declare("OTF2_Archive_SetMachineName")
	setProperty    = capi.Declare("OTF2_Archive_SetProperty")

	getCreator       = capi.Declare("OTF2_Reader_GetCreator")
	getDescription   = capi.Declare("OTF2_Reader_GetDescription")
	getMachine       = capi.Declare("OTF2_Reader_GetMachineName")
	getPropertyNames = capi.Declare("OTF2_Reader_GetPropertyNames")
	getProperty      = capi.Declare("OTF2_Reader_GetProperty")
	free             = capi.Declare("free")

	propertyName = regexp.MustCompile(`^[A-Z0-9_]+(::[A-Z0-9_]+)+$`)
)

func (info *Info) checkInfo() error {
	size := len(info.Creator) + len(info.Description) + len(info.Machine)
	for name, value := range info.Properties {
		if !propertyName.MatchString(name) {
			return fmt.Errorf("the property name %q is not NAMESPACE::NAME in capitals, digits and underscores", name)
		}
		size += len(name) + len(value) + 2
	}
	for _, text := range slices.AppendSeq([]string{info.Creator, info.Description, info.Machine}, maps.Values(info.Properties)) {
		if err := capi.CheckText(text); err != nil {
			return err
		}
	}
	if size > MaxInfoBytes {
		return fmt.Errorf("the description and properties take %d bytes, over the limit of %d", size, MaxInfoBytes)
	}
	return nil
}

func (info *Info) writeInfo(archive uintptr) error {
	c := calls{}
	c.do(setCreator, archive, info.Creator)
	c.do(setDescription, archive, info.Description)
	c.do(setMachine, archive, info.Machine)
	for _, name := range slices.Sorted(maps.Keys(info.Properties)) {
		if value := info.Properties[name]; value != "" {
			c.do(setProperty, archive, name, value, false)
		}
	}
	return c.err
}

func (s *session) readInfo() (Info, error) {
	var c calls
	text := func(get *capi.Func, args ...any) string {
		var p *byte
		c.do(get, append(args, &p)...)
		defer free.Release(p)
		return unix.BytePtrToString(p)
	}
	info := Info{text(getCreator, s.handle), text(getDescription, s.handle), text(getMachine, s.handle), map[string]string{}}
	var n uint32
	var names **byte
	c.do(getPropertyNames, s.handle, &n, &names)
	defer free.Release(names) // one block holds the array and the names
	for _, name := range copyArray(names, int(n)) {
		info.Properties[unix.BytePtrToString(name)] = text(getProperty, s.handle, name)
	}
	return info, c.err
}

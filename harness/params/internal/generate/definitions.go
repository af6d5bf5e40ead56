package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// The packages that get generated types.
const (
	ownPackage    = ""
	layoutPackage = "layout"
)

type definitions struct {
	Root      string     // the table that a capture holds
	Constants []constant `toml:"constant"`
	Enums     []*enum    `toml:"enum"`
	Tables    []*table   `toml:"table"`
}

type constant struct {
	Name, Package, Doc string
	Value              any
}

// A named is what enums and tables have in common.
type named struct {
	Name, Doc string
	Go        string // an existing Go type to use, whose fields or constants have the same names

	stored bool // a capture can hold one
}

type enum struct {
	named
	Values []struct {
		Number    int
		Name, Doc string
	}
}

type table struct {
	named
	Package   string
	Traced    bool   // it gets a method Fields
	OneOf     bool   `toml:"one_of"`     // in Go it is an any that holds one field's value
	StandsFor string `toml:"stands_for"` // fields of this type have another in Go, and are converted by hand
	Fields    []*field
}

type field struct {
	ID              *int
	Name, Type, Doc string // without a name, it is embedded
	JSON            string
	Trace           string // its name in a trace
	Constant        string // a Go constant for that name
	When            string // a Go condition, starting with a field, without which it is not traced
	Retired         bool   // it only holds its id

	// Type, taken apart. If it is neither an enum nor a table, base is a primitive.
	list, optional bool
	base           string
	enum           *enum
	table          *table
}

var primitives = map[string]struct{ goType, schema string }{
	"bool":   {"bool", "bool"},
	"int":    {"int", "long"},
	"float":  {"float64", "double"},
	"string": {"string", "string"},
	"bytes":  {"[]byte", "[ubyte]"},
}

func parse(source []byte) (*definitions, error) {
	d := new(definitions)
	err := toml.NewDecoder(bytes.NewReader(source)).DisallowUnknownFields().Decode(d)
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := located.Position()
		return nil, fmt.Errorf("line %d: %w", line, located)
	} else if err != nil {
		return nil, err
	}
	enums, tables := map[string]*enum{}, map[string]*table{}
	for _, e := range d.Enums {
		if err := cmp.Or(checkName(e.Name, enums[e.Name] != nil), e.check()); err != nil {
			return nil, fmt.Errorf("enum %s: %w", e.Name, err)
		}
		enums[e.Name] = e
	}
	// A table can name only those before it, so none can hold itself.
	for _, t := range d.Tables {
		if err := cmp.Or(checkName(t.Name, enums[t.Name] != nil || tables[t.Name] != nil), t.resolve(enums, tables)); err != nil {
			return nil, fmt.Errorf("table %s: %w", t.Name, err)
		}
		tables[t.Name] = t
	}
	if tables[d.Root] == nil {
		return nil, fmt.Errorf("the root, %q, is no table", d.Root)
	}
	return d, tables[d.Root].store()
}

func checkName(name string, taken bool) error {
	if !token.IsIdentifier(name) || !token.IsExported(name) {
		return fmt.Errorf("%q is not an exported Go name", name)
	}
	if taken {
		return fmt.Errorf("the name %s is taken", name)
	}
	return nil
}

func (e *enum) check() error {
	for i, v := range e.Values {
		if v.Number != i+1 || v.Number > 255 {
			return fmt.Errorf("%s has the number %d; values are numbered 1, 2, 3 and so on, up to 255", v.Name, v.Number)
		}
	}
	return nil
}

func (t *table) resolve(enums map[string]*enum, tables map[string]*table) error {
	if t.Package != ownPackage && t.Package != layoutPackage {
		return fmt.Errorf("unknown package %q", t.Package)
	}
	names := map[string]bool{}
	for _, f := range t.Fields {
		f.base, f.list = strings.CutPrefix(f.Type, "[]")
		f.base, f.optional = strings.CutPrefix(f.base, "*")
		f.enum, f.table = enums[f.base], tables[f.base]
		if err := cmp.Or(checkName(f.name(), names[f.name()]), f.check(t)); err != nil {
			return fmt.Errorf("field %s: %w", f.name(), err)
		}
		names[f.name()] = true
	}
	traced := map[string]bool{}
	for _, b := range t.bindings("") {
		if traced[b.Trace] {
			return fmt.Errorf("two fields have the trace name %q", b.Trace)
		}
		traced[b.Trace] = true
	}
	return nil
}

func (f *field) check(in *table) error {
	_, primitive := primitives[f.base]
	switch {
	case !primitive && f.enum == nil && f.table == nil:
		return fmt.Errorf("the type %q is not defined above it", f.base)
	case f.optional && (f.table == nil || f.list), f.list && f.base == "bytes":
		return fmt.Errorf("there can be no %s", f.Type)
	case in.Package == layoutPackage && f.Type != "int" && f.Type != "string" && (f.table == nil || f.Type != f.base || f.table.Package != layoutPackage):
		return errors.New("a table of package layout can hold only int, string and other such tables")
	case f.optional && f.isTraced():
		return errors.New("an optional table cannot be traced")
	}
	return nil
}

// store marks t and all that it holds as part of a capture.
func (t *table) store() error {
	t.stored = true
	taken := make([]bool, len(t.Fields))
	for _, f := range t.Fields {
		if f.ID == nil || *f.ID < 0 || *f.ID >= len(taken) || taken[*f.ID] {
			return fmt.Errorf("table %s: field %s: captures hold this table, so its fields need the ids 0 to %d, each once", t.Name, f.name(), len(taken)-1)
		}
		taken[*f.ID] = true
		if f.enum != nil {
			f.enum.stored = true
		} else if f.table != nil {
			if err := f.table.store(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *field) name() string { return cmp.Or(f.Name, f.base) }

// live returns the fields that exist in Go.
func (t *table) live() []*field {
	return slices.DeleteFunc(slices.Clone(t.Fields), func(f *field) bool { return f.Retired })
}

// goType returns the name of t's struct in the given package.
func (t *table) goType(in string) string {
	switch {
	case t.OneOf:
		return "any"
	case t.Package != in:
		return t.Package + "." + t.Name
	}
	return cmp.Or(t.Go, t.Name)
}

func (e *enum) goType() string { return cmp.Or(e.Go, e.Name) }

func (f *field) goType(in string) string {
	wrapper := strings.TrimSuffix(f.Type, f.base)
	switch {
	case f.enum != nil:
		return wrapper + f.enum.goType()
	case f.table != nil:
		return wrapper + cmp.Or(f.table.StandsFor, f.table.goType(in))
	}
	return wrapper + primitives[f.base].goType
}

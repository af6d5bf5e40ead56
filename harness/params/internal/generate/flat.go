package main

import (
	"fmt"
	"regexp"
	"strings"
)

// schema returns the FlatBuffers schema of a capture.
func (d *definitions) schema() string {
	var t text
	t.line("namespace sparsetrace;\n")
	for _, c := range d.Constants {
		if c.Name == "Identifier" {
			t.line("file_identifier %q;\n", c.Value)
		} else if c.Package == ownPackage {
			t.comment("//", c.Doc)
			t.line("// %s = %#v\n", c.Name, c.Value)
		}
	}
	for _, e := range d.Enums {
		if e.stored {
			t.comment("///", e.Doc)
			t.line("enum %s : ubyte {\n  none = 0,", e.Name)
			for _, v := range e.Values {
				t.comment("  ///", v.Doc)
				t.line("  %s = %d,", strings.ToLower(v.Name), v.Number)
			}
			t.line("}\n")
		}
	}
	for _, table := range d.Tables {
		if table.stored {
			t.comment("///", table.Doc)
			t.line("table %s {", table.Name)
			for _, f := range table.Fields {
				t.comment("  ///", f.Doc)
				t.line("  %s;", f.declaration())
			}
			t.line("}\n")
		}
	}
	t.line("root_type %s;", d.Root)
	return t.String()
}

var wordBreak = regexp.MustCompile(`([a-z])([A-Z])`)

func (f *field) declaration() string {
	kind, attributes := f.base, fmt.Sprint("id: ", *f.ID)
	if p, ok := primitives[f.base]; ok {
		kind = p.schema
	}
	if f.list {
		kind = "[" + kind + "]"
	}
	if f.Retired {
		attributes += ", deprecated"
	}
	return fmt.Sprintf("%s: %s (%s)", strings.ToLower(wordBreak.ReplaceAllString(f.name(), "${1}_$2")), kind, attributes)
}

// converters returns a method of encoder and one of decoder for each type in a capture.
func (d *definitions) converters() string {
	var t text
	for _, e := range d.Enums {
		if e.stored {
			t.enumConverters(e)
		}
	}
	for _, table := range d.Tables {
		if table.stored && table.OneOf {
			t.oneOfConverters(table)
		} else if table.stored {
			t.tableConverters(table)
		}
	}
	return t.String()
}

func (t *text) enumConverters(e *enum) {
	qualifier := e.Go[:strings.Index(e.Go, ".")+1]
	t.line("var valuesOf%s = []%s{", e.Name, e.goType())
	for _, v := range e.Values {
		t.line("%d: %s%s,", v.Number, qualifier, v.Name)
	}
	t.line("}\n")
	t.line("func (e *encoder) %s(v %s) slot { return encodeEnum(e, v, valuesOf%[1]s) }\n", e.Name, e.goType())
	t.line("func (d *decoder) %s(at int) %s { return decodeEnum(d, at, valuesOf%[1]s) }\n", e.Name, e.goType())
}

func (t *text) tableConverters(table *table) {
	goType := table.goType(ownPackage)
	t.line("func (e *encoder) %s(v %s) slot {\nreturn e.table([]slot{", table.Name, goType)
	for _, f := range table.live() {
		t.line("%d: %s,", *f.ID, f.encode("v."+f.name()))
	}
	t.line("})\n}\n")
	t.line("func (d *decoder) %s(at int) %s {\nfield := d.table(at)\nreturn %[2]s{", table.Name, goType)
	for _, f := range table.live() {
		t.line("%s: %s,", f.name(), f.decode())
	}
	t.line("}\n}\n")
}

func (t *text) oneOfConverters(table *table) {
	t.line("func (e *encoder) %s(v any) slot {\nswitch v := v.(type) {", table.Name)
	for _, f := range table.live() {
		t.line("case %s:\nreturn e.table([]slot{%d: %s.kept()})", f.goType(ownPackage), *f.ID, f.encode("v"))
	}
	t.line("}\nreturn e.none(v)\n}\n")
	t.line("func (d *decoder) %s(at int) any {\nswitch field := d.table(at); {", table.Name)
	for _, f := range table.live() {
		t.line("case field(%d) != absent:\nreturn %s", *f.ID, f.decode())
	}
	t.line("}\nreturn nil\n}\n")
}

// method returns the name of the methods that convert one of f's elements.
func (f *field) method() string {
	if f.table != nil && f.table.StandsFor != "" {
		return "as" + f.base
	}
	return f.base
}

func (f *field) encode(value string) string {
	switch {
	case f.list:
		return fmt.Sprintf("encodeList(e, %s, e.%s)", value, f.method())
	case f.optional:
		return fmt.Sprintf("encodeOptional(%s, e.%s)", value, f.method())
	}
	return fmt.Sprintf("e.%s(%s)", f.method(), value)
}

func (f *field) decode() string {
	switch {
	case f.list:
		return fmt.Sprintf("decodeList(d, field(%d), %d, d.%s)", *f.ID, f.elementSize(), f.method())
	case f.optional:
		return fmt.Sprintf("decodeOptional(field(%d), d.%s)", *f.ID, f.method())
	}
	return fmt.Sprintf("d.%s(field(%d))", f.method(), *f.ID)
}

// elementSize returns the bytes that one of f's elements takes in a vector.
func (f *field) elementSize() int {
	switch {
	case f.base == "bool" || f.enum != nil:
		return 1
	case f.base == "int" || f.base == "float":
		return 8
	}
	return 4
}

package main

import (
	"fmt"
	"strings"
)

// types returns the constants, enums and structs of a package.
func (d *definitions) types(in string) string {
	var t text
	for _, c := range d.Constants {
		if c.Package == in {
			t.comment("//", c.Doc)
			t.line("const %s = %#v\n", c.Name, c.Value)
		}
	}
	for _, e := range d.Enums {
		if in == ownPackage && e.Go == "" {
			t.comment("//", e.Doc)
			t.line("type %s string\n\n// The values of %[1]s.\nconst (", e.Name)
			for _, v := range e.Values {
				t.line("%s %s = %q%s", v.Name, e.Name, strings.ToLower(v.Name), remark(v.Doc))
			}
			t.line(")\n")
		}
	}
	for _, table := range d.Tables {
		if table.Package == in && table.Go == "" && !table.OneOf {
			t.goStruct(table)
		}
	}
	return t.String()
}

func (t *text) goStruct(table *table) {
	t.comment("//", table.Doc)
	t.line("type %s struct {", table.Name)
	var constants string
	for _, f := range table.live() {
		tag := ""
		if f.JSON != "" {
			tag = fmt.Sprintf(" `json:%q`", f.JSON)
		}
		t.line("%s %s%s%s", f.Name, f.goType(table.Package), tag, remark(f.Doc))
		if f.Constant != "" {
			constants += fmt.Sprintf("%s = %q\n", f.Constant, f.Trace)
		}
	}
	t.line("}\n")
	if constants != "" {
		t.line("// The names in a trace of fields of %s.\nconst (\n%s)\n", table.Name, constants)
	}
}

func remark(doc string) string {
	if doc == "" {
		return ""
	}
	return " // " + strings.Join(strings.Fields(doc), " ")
}

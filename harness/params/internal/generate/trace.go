package main

import (
	"fmt"
	"slices"
)

// A binding is a field that has a name in traces, and the selector that leads to it.
type binding struct {
	*field
	selector string
}

// bindings returns t's traced fields. A table without a trace name of its own gives its fields.
func (t *table) bindings(selector string) (all []binding) {
	for _, f := range t.live() {
		if path := selector + "." + f.name(); f.Trace != "" {
			all = append(all, binding{f, path})
		} else if f.isTraced() {
			all = append(all, f.table.bindings(path)...)
		}
	}
	return all
}

func (f *field) isTraced() bool {
	return f.Trace != "" || f.table != nil && f.Type == f.base && f.table.hasTrace()
}

func (t *table) hasTrace() bool { return slices.ContainsFunc(t.live(), (*field).isTraced) }

// bindings returns the methods Fields of package layout, through which a trace is both written and read.
func (d *definitions) bindings() string {
	var t text
	for _, table := range d.Tables {
		if table.Package != layoutPackage || !table.Traced {
			continue
		}
		t.line("// Fields returns the parameters, bound to v.")
		t.line("func (v *%s) Fields() []Field {\nreturn []Field{", table.Name)
		for _, b := range table.bindings("v") {
			kind := "Text"
			if b.Type == "int" {
				kind = "Number"
			}
			t.line("{Name: %q, %s: &%s},", b.Trace, kind, b.selector)
		}
		t.line("}\n}\n")
	}
	return t.String()
}

// recorders returns the methods Fields of package params, which only write.
func (d *definitions) recorders() string {
	var t text
	for _, table := range d.Tables {
		if table.Package != ownPackage || !table.Traced {
			continue
		}
		t.line("// Fields returns the parameters that a trace records of v.")
		t.line("func (v *%s) Fields() []layout.Field {\nvar r recorder", table.Name)
		t.record(table, "v", "")
		t.line("return r\n}\n")
	}
	return t.String()
}

// record writes the statements that record a variable, each name after a prefix.
// The prefix is Go code that ends in a plus.
func (t *text) record(table *table, variable, prefix string) {
	for _, b := range table.bindings(variable) {
		name := fmt.Sprintf("%s%q", prefix, b.Trace)
		if b.When != "" {
			t.line("if %s.%s {", b.selector[:len(b.selector)-len(b.name())-1], b.When)
		}
		switch nested := b.table != nil && b.table.hasTrace(); {
		case nested && b.list:
			t.line("for i, v := range %s {\nprefix := numbered(%s, i)", b.selector, name)
			t.record(b.table, "v", "prefix+")
			t.line("}")
		case nested:
			t.record(b.table, b.selector, fmt.Sprintf("%s%q+", prefix, b.Trace+" "))
		case b.list:
			t.line("r.add(%s, describeAll(%s))", name, b.selector)
		default:
			t.line("r.add(%s, %s)", name, b.selector)
		}
		if b.When != "" {
			t.line("}")
		}
	}
}

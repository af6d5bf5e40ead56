package main

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

//go:embed otf2.txt
var source string

// A table is otf2.txt, parsed.
type table struct {
	Refs         []ref
	Enums        []enum
	Defs, Events []record
}

type ref struct {
	Name, Width, Table, Doc string
	IsValue                 bool // a Value can hold it
}

type enum struct {
	Name, CName, Prefix, Doc string
	IsFlags                  bool
	Members                  []member
}

type member struct{ Name, Value string }

type record struct {
	Name, Doc  string
	GlobalOnly bool
	Fields     []field
}

type field struct {
	Name, Type        string // the Type of an array is that of its elements
	Length            string // the type of an array's length, unless it shares that of the array before it
	IsArray, Optional bool
}

// CName returns the record's name in the C API.
func (r record) CName() string { return cName(r.Name) }

func cName(name string) string { return strings.Replace(name, "IO", "Io", 1) }

// HasArray reports whether any field is an array.
func (r record) HasArray() bool {
	return slices.ContainsFunc(r.Fields, func(f field) bool { return f.IsArray })
}

// Ref returns the kind of definition that the field refers to, or "".
func (f field) Ref() string {
	if kind, ok := strings.CutSuffix(f.Type, "Ref"); ok {
		return kind
	}
	return ""
}

var fieldSyntax = regexp.MustCompile(`^(\w+):(\[(\w*)\])?(\w+)(\??)$`)

func parse(text string) (*table, error) {
	t := new(table)
	for entry := range strings.Lines(strings.ReplaceAll(text, "\n\t", "\t")) {
		if strings.TrimSpace(entry) == "" || entry[0] == '#' {
			continue
		}
		head, body, _ := strings.Cut(strings.TrimSpace(entry), "\t")
		head, doc, _ := strings.Cut(head, " // ")
		if err := t.add(strings.Fields(head), doc, strings.Fields(body)); err != nil {
			return nil, fmt.Errorf("otf2.txt: %s: %w", head, err)
		}
	}
	return t, nil
}

func (t *table) add(head []string, doc string, body []string) error {
	switch kind := head[0]; {
	case kind == "ref" && len(head) == 4:
		t.Refs = append(t.Refs, ref{Name: head[1], Width: head[2], Table: head[3], Doc: doc})
	case (kind == "enum" || kind == "flags") && len(head) == 4:
		t.addEnum(enum{Name: head[1], CName: head[2], Prefix: strings.Trim(head[3], "-"), Doc: doc, IsFlags: kind == "flags"}, body)
	case (kind == "def" || kind == "event") && len(head) >= 2:
		r := record{Name: head[1], Doc: doc, GlobalOnly: slices.Contains(head, "global")}
		for _, word := range body {
			m := fieldSyntax.FindStringSubmatch(word)
			if m == nil {
				return fmt.Errorf("%q is no field", word)
			}
			r.Fields = append(r.Fields, field{Name: m[1], IsArray: m[2] != "", Length: m[3], Type: m[4], Optional: m[5] != ""})
		}
		if kind == "def" {
			t.Defs = append(t.Defs, r)
		} else {
			t.Events = append(t.Events, r)
		}
	default:
		return fmt.Errorf("no entry is a %s of %d words", kind, len(head))
	}
	return nil
}

func (t *table) addEnum(e enum, members []string) {
	for i, word := range members {
		name, value, given := strings.Cut(word, "=")
		if e.IsFlags {
			value = strconv.Itoa(1 << i >> 1)
		} else if !given {
			value = strconv.Itoa(i)
		}
		e.Members = append(e.Members, member{name, value})
	}
	t.Enums = append(t.Enums, e)
	if e.Name == "Type" {
		for i, r := range t.Refs {
			t.Refs[i].IsValue = slices.Contains(members, r.Name)
		}
	}
}

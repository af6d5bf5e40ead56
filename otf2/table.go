package otf2

import (
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
)

// A Table holds the definitions of one kind under their references.
// The zero Table is empty. It keeps the slices inside the definitions it is given.
type Table[R ~uint8 | ~uint32 | ~uint64, D any] struct {
	refs     []R
	defs     []D
	next     R
	position map[R]int // of the references that differ from their position

	interned map[any]R // covers defs[:indexed]
	indexed  int
}

// Add appends def, even if the table holds an equal one.
func (t *Table[R, D]) Add(def D) R {
	ref := t.next
	t.insert(ref, def)
	return ref
}

// Put stores def under a reference of the caller's choice, in place of any that
// is there. Readers expect all kinds but strings and locations to count 0, 1, 2...
func (t *Table[R, D]) Put(ref R, def D) {
	if !t.Update(ref, func(old *D) { *old = def }) {
		t.insert(ref, def)
	}
}

// Intern returns the reference of a definition equal to def, adding it if there is none.
func (t *Table[R, D]) Intern(def D) R {
	if t.interned == nil {
		t.interned = map[any]R{}
	}
	for ; t.indexed < len(t.defs); t.indexed++ {
		t.interned[keyOf(t.defs[t.indexed])] = t.refs[t.indexed]
	}
	if ref, ok := t.interned[keyOf(def)]; ok {
		return ref
	}
	return t.Add(def)
}

// keyOf returns a comparable stand-in for a definition.
func keyOf(def any) any {
	switch def.(type) {
	case Region, Parameter, Attribute, MetricMember, MetricInstance, Comm, RmaWin, Callsite, CartDimension, SourceCodeLocation, InterruptGenerator, IOHandle, MarkerDef:
		return def
	}
	v := reflect.ValueOf(def)
	if v.Kind() != reflect.Struct {
		return def
	}
	key := []byte(v.Type().Name())
	for _, field := range v.Fields() {
		if key = append(key, ';'); field.Kind() != reflect.Slice || field.Len() > 0 { // empty and nil are alike
			key = fmt.Appendf(key, "%#v", field)
		}
	}
	return string(key)
}

// Get returns the definition under ref.
func (t *Table[R, D]) Get(ref R) (def D, ok bool) {
	if i, ok := t.Index(ref); ok {
		return t.defs[i], true
	}
	return def, false
}

// At returns the definition under ref, or the zero definition if there is none.
func (t *Table[R, D]) At(ref R) D {
	def, _ := t.Get(ref)
	return def
}

// Update lets change edit the definition under ref, and reports whether there is one.
func (t *Table[R, D]) Update(ref R, change func(*D)) bool {
	i, ok := t.Index(ref)
	if ok {
		change(&t.defs[i])
		t.interned, t.indexed = nil, 0
	}
	return ok
}

// Index returns the position of ref in the order of [Table.All].
func (t *Table[R, D]) Index(ref R) (int, bool) {
	if uint64(ref) < uint64(len(t.refs)) && t.refs[ref] == ref {
		return int(ref), true
	}
	i, ok := t.position[ref]
	return i, ok
}

// Len returns the number of definitions.
func (t *Table[R, D]) Len() int { return len(t.defs) }

// All yields the definitions in the order in which they were added or read.
func (t *Table[R, D]) All() iter.Seq2[R, D] {
	return func(yield func(R, D) bool) {
		for i, def := range t.defs {
			if !yield(t.refs[i], def) {
				return
			}
		}
	}
}

// An anyTable is a Table of any kind.
type anyTable interface {
	Len() int
	find(id uint64) (position int, ok bool)
	idAt(position int) uint64
	unshare()
}

func (t *Table[R, D]) find(id uint64) (int, bool) {
	i, ok := t.Index(R(id))
	return i, ok && uint64(R(id)) == id
}

func (t *Table[R, D]) idAt(position int) uint64 { return uint64(t.refs[position]) }

// unshare parts a copied table from its original.
func (t *Table[R, D]) unshare() {
	*t = Table[R, D]{refs: slices.Clone(t.refs), defs: slices.Clone(t.defs), next: t.next, position: maps.Clone(t.position)}
}

func (t *Table[R, D]) insert(ref R, def D) {
	if uint64(ref) != uint64(len(t.refs)) {
		if t.position == nil {
			t.position = map[R]int{}
		}
		t.position[ref] = len(t.refs)
	}
	t.refs, t.defs, t.next = append(t.refs, ref), append(t.defs, def), max(t.next, ref+1)
}

package suite

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

const maxKeys = 1000

// A place is where something stands in a suite file.
type place struct {
	file         string
	line, offset int
}

func (p place) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", p.file, p.line, fmt.Errorf(format, args...))
}

// A node is a TOML value that knows its place. Its zero value is an absent one.
type node struct {
	place
	key      string // dotted, for messages
	value    any
	children map[string]*node // of a table by key, and of an array by index
}

func (n *node) child(key string) *node {
	if n.children[key] == nil {
		if n.children == nil {
			n.children = map[string]*node{}
		}
		n.children[key] = &node{}
	}
	return n.children[key]
}

// readTOML returns the file's top table.
func readTOML(file, text string) (*node, error) {
	var values map[string]any
	if err := toml.Unmarshal([]byte(text), &values); err != nil {
		at := place{file: file, line: 1}
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			at.line, _ = syntax.Position()
		}
		return nil, at.errorf("%s", strings.TrimPrefix(err.Error(), "toml: "))
	}
	l := locator{file: file}
	for i := range len(text) {
		if text[i] == '\n' {
			l.newlines = append(l.newlines, i)
		}
	}
	root := &node{place: place{file: file, line: 1}}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	for table := root; parser.NextExpression(); {
		if e := parser.Expression(); e.Kind == unstable.KeyValue {
			l.value(l.key(table, e), e.Value())
		} else {
			table = l.key(root, e)
		}
	}
	root.fill(values)
	return root, nil
}

// A locator finds the places of keys and strings, which the decoder does not keep.
type locator struct {
	file     string
	newlines []int
}

func (l locator) mark(n *node, at *unstable.Node) *node {
	if n.line == 0 && at.Raw.Length > 0 {
		before, _ := slices.BinarySearch(l.newlines, int(at.Raw.Offset))
		n.place = place{l.file, before + 1, int(at.Raw.Offset)}
	}
	return n
}

func (l locator) key(n *node, e *unstable.Node) *node {
	for parts := e.Key(); parts.Next(); {
		n = l.mark(n.child(string(parts.Node().Data)), parts.Node())
	}
	return n
}

func (l locator) value(n *node, v *unstable.Node) {
	items := v.Children()
	for i := 0; items.Next(); i++ {
		if item := items.Node(); v.Kind == unstable.InlineTable {
			l.value(l.key(n, item), item.Value())
		} else {
			l.mark(n.child(strconv.Itoa(i)), item)
		}
	}
}

func (n *node) fill(value any) {
	n.value = value
	adopt := func(index, key string, value any) {
		child := n.child(index)
		child.place, child.key = cmp.Or(child.place, n.place), key
		child.fill(value)
	}
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			const longest = 200 // so that a deep table's names do not add up
			adopt(key, fmt.Sprintf("%.*s", longest, strings.TrimPrefix(n.key+"."+key, ".")), item)
		}
	case []any:
		for i, item := range value {
			adopt(strconv.Itoa(i), n.key, item)
		}
	}
}

// A reader takes values from nodes. After a fault it goes on with zero values, and
// err is the first fault.
type reader struct{ err error }

func (r *reader) fail(n *node, format string, args ...any) {
	if r.err == nil {
		r.err = n.errorf(format, args...)
	}
}

// table calls f for each key of n in the file's order.
func (r *reader) table(n *node, f func(key string, value *node)) {
	values, ok := n.value.(map[string]any)
	if !ok {
		r.fail(n, "%s must be a table, such as [%[1]s] or { key = value }", n.key)
	}
	if len(values) > maxKeys {
		r.fail(n, "a table may have up to %d keys", maxKeys)
		return
	}
	for _, key := range slices.SortedFunc(maps.Keys(values), func(a, b string) int {
		return cmp.Or(cmp.Compare(n.children[a].offset, n.children[b].offset), cmp.Compare(a, b))
	}) {
		f(key, n.children[key])
	}
}

// fields are what to do with each key that a table may have.
type fields map[string]func(*node)

func (r *reader) fields(n *node, known fields) {
	r.table(n, func(key string, value *node) {
		if take := known[key]; take != nil {
			take(value)
		} else {
			r.fail(value, "unknown key %s; %s", value.key, suggest(key, slices.Sorted(maps.Keys(known))))
		}
	})
}

// suggest names the choice that word may be a slip for, or else all of them.
func suggest(word string, choices []string) string {
	best, least := "", min(len(word)/3+1, 3)
	for _, choice := range choices {
		if distance := levenshtein.Distance(strings.ToLower(word), strings.ToLower(choice), nil); distance < least || distance == least && best == "" && len(word) > 2 {
			best, least = choice, distance
		}
	}
	if best != "" {
		return "did you mean " + best + "?"
	}
	return "choose from " + strings.Join(choices, ", ")
}

// items returns the items of an array, or n itself if it is none.
func items(n *node) (all []*node) {
	list, ok := n.value.([]any)
	if !ok {
		return []*node{n}
	}
	for i := range list {
		all = append(all, n.children[strconv.Itoa(i)])
	}
	return all
}

// A text is a string of the file.
type text struct {
	place
	string
}

func (r *reader) text(n *node) text {
	s, _ := n.value.(string)
	if strings.TrimSpace(s) == "" {
		r.fail(n, "%s must be text in quotes, and not empty", n.key)
	}
	return text{n.place, strings.TrimSpace(s)}
}

func (r *reader) texts(n *node) (all []text) {
	for _, item := range items(n) {
		all = append(all, r.text(item))
	}
	return all
}

// formula takes an expression, which needs no quotes if it is a number or a truth value.
func (r *reader) formula(n *node) text {
	switch v := n.value.(type) {
	case int64, float64, bool:
		return text{n.place, spell(v)}
	}
	return r.text(n)
}

func (r *reader) tolerance(n *node) *float64 {
	v, ok := n.value.(float64)
	if whole, isWhole := n.value.(int64); isWhole {
		v, ok = float64(whole), true
	}
	if finite := v-v == 0; !ok || !finite || v < 0 {
		r.fail(n, "%s must be a number, and not negative", n.key)
	}
	return &v
}

package expr

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A SyntaxError says where an expression went wrong.
type SyntaxError struct {
	Column int // in characters, from 1
	Cause  string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("column %d: %s", e.Column, e.Cause) }

// A parser reads an expression from left to right. Its methods leave it at the
// start of the next token, and report errors by panicking with a *SyntaxError.
type parser struct {
	text  string
	at    int // in bytes
	depth int // brackets now open
}

func (p *parser) failAt(at int, format string, args ...any) {
	panic(&SyntaxError{utf8.RuneCountInString(p.text[:at]) + 1, fmt.Sprintf(format, args...)})
}

func (p *parser) unexpected(want string) {
	found := "the end"
	if word := p.word(); word != "" {
		found = fmt.Sprintf("%.40q", word)
	} else if r, size := utf8.DecodeRuneInString(p.rest()); size > 0 {
		found = strconv.Quote(string(r))
	}
	p.failAt(p.at, "expected %s, found %s", want, found)
}

func (p *parser) rest() string { return p.text[p.at:] }

// skip passes n bytes and the space after them.
func (p *parser) skip(n int) {
	p.at = len(p.text) - len(strings.TrimLeftFunc(p.text[p.at+n:], unicode.IsSpace))
}

func (p *parser) sees(symbol string) bool { return strings.HasPrefix(p.rest(), symbol) }

func (p *parser) accept(symbol string) bool {
	if !p.sees(symbol) {
		return false
	}
	p.skip(len(symbol))
	return true
}

func (p *parser) expect(symbol string) {
	if !p.accept(symbol) {
		p.unexpected(strconv.Quote(symbol))
	}
}

// span returns the coming characters for which in is true.
func (p *parser) span(in func(rune) bool) string {
	rest := p.rest()
	return rest[:len(rest)-len(strings.TrimLeftFunc(rest, in))]
}

// word returns the name or number that comes next, if any.
func (p *parser) word() string {
	return p.span(func(r rune) bool { return r == '_' || r == '.' || unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// acceptName passes the next word if it is one of names.
func (p *parser) acceptName(names ...string) bool {
	word := p.word()
	for _, name := range names {
		if unqualified(word) == name {
			p.skip(len(word))
			return true
		}
	}
	return false
}

// unqualified drops the module from names such as np.newaxis.
func unqualified(word string) string {
	switch module, name, _ := strings.Cut(word, "."); module {
	case "np", "numpy", "cp", "cupy":
		if name != "" && unicode.IsLetter(rune(name[0])) {
			return name
		}
	}
	return word
}

// items reads a bracketed list, calling item for each member.
// It reports whether there was a comma.
func (p *parser) items(opening, closing string, item func()) (comma bool) {
	if p.depth++; p.depth > maxDepth {
		p.failAt(p.at, "brackets are nested more than %d deep", maxDepth)
	}
	p.expect(opening)
	for !p.accept(closing) {
		item()
		if p.accept(",") {
			comma = true
		} else if !p.sees(closing) {
			p.unexpected(fmt.Sprintf(`"," or %q`, closing))
		}
	}
	p.depth--
	return comma
}

// inBarePath reports whether r may be in a path without quotes.
func inBarePath(r rune) bool {
	return unicode.IsGraphic(r) && !unicode.IsSpace(r) && r != utf8.RuneError && !strings.ContainsRune(`,[]()='"`, r)
}

// path reads what follows an @.
func (p *parser) path() string {
	start := p.at
	path := p.span(inBarePath)
	if p.sees(`"`) || p.sees(`'`) {
		path = p.quoted()
	} else {
		p.skip(len(path))
	}
	if path == "" {
		p.failAt(start, "expected a path after @")
	}
	return path
}

func (p *parser) quoted() string {
	quote, rest := p.rest()[0], p.rest()[1:]
	var text []byte
	for rest != "" && rest[0] != quote {
		if rest[0] != '\\' {
			text, rest = append(text, rest[0]), rest[1:]
			continue
		}
		r, multibyte, tail, err := strconv.UnquoteChar(rest, quote)
		if err != nil {
			p.failAt(len(p.text)-len(rest), `unknown escape; write \\ for a backslash`)
		}
		if rest = tail; multibyte {
			text = utf8.AppendRune(text, r)
		} else {
			text = append(text, byte(r))
		}
	}
	if rest == "" {
		p.failAt(p.at, "the quote is never closed")
	}
	p.skip(len(p.rest()) - len(rest) + 1)
	return string(text)
}

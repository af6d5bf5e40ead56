// Package docs_test holds the manual to the product: its commands run, its flags
// are the program's, and its links lead somewhere.
//
// Every line of an indented block, or of a block fenced as sh, is a command. Other
// text goes in a fence with another language.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

var (
	fenced   = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	indented = regexp.MustCompile(`(?m)^\n((?: {4}.*\n)+)`)
	codeSpan = regexp.MustCompile("`([^`]+)`")
	link     = regexp.MustCompile(`\]\(([^)]+)\)`)
	heading  = regexp.MustCompile(`(?m)^#+ (.+)`)
	notSlug  = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// A page is a Markdown file, by its path from this folder.
type page struct{ path, text string }

func read(t *testing.T, path string) page {
	t.Helper()
	text, err := os.ReadFile(path)
	otf2test.Must(t, err)
	return page{path, string(text)}
}

func manual(t *testing.T) (pages []page) {
	topics, _ := filepath.Glob("*.md")
	for _, path := range append(topics, "../README.md", "../CHANGELOG.md") {
		pages = append(pages, read(t, path))
	}
	return pages
}

// captured returns the first group of each match.
func captured(re *regexp.Regexp, text string) (groups []string) {
	for _, match := range re.FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

// prose returns the page without its blocks of code.
func (p page) prose() string {
	return indented.ReplaceAllString(fenced.ReplaceAllString(p.text, ""), "\n")
}

// listings returns the blocks that are fenced as the language.
func (p page) listings(language string) (blocks []string) {
	for _, match := range fenced.FindAllStringSubmatch(p.text, -1) {
		if match[1] == language {
			blocks = append(blocks, match[2])
		}
	}
	return blocks
}

// blocks returns the commands of each block, in order and without their comments.
func (p page) blocks() (blocks [][]string) {
	text := fenced.ReplaceAllStringFunc(p.text, func(block string) string {
		if match := fenced.FindStringSubmatch(block); match[1] == "sh" {
			return "    " + strings.ReplaceAll(strings.TrimSpace(match[2]), "\n", "\n    ")
		}
		return ""
	})
	for _, block := range captured(indented, text) {
		var commands []string
		for line := range strings.Lines(strings.NewReplacer("\\\n", "", "&&\n", "&&").Replace(block)) {
			command, _, _ := strings.Cut(line, " # ")
			if command = strings.TrimSpace(command); command != "" {
				commands = append(commands, command)
			}
		}
		blocks = append(blocks, commands)
	}
	return blocks
}

// code returns all the commands of the page, and what it has in backquotes.
func (p page) code() []string {
	return append(slices.Concat(p.blocks()...), captured(codeSpan, p.prose())...)
}

// anchors returns the names that GitHub gives to the headings.
func (p page) anchors() (names []string) {
	for _, title := range captured(heading, p.prose()) {
		names = append(names, strings.ReplaceAll(notSlug.ReplaceAllString(strings.ToLower(title), ""), " ", "-"))
	}
	return names
}

func TestLinks(t *testing.T) {
	readme := read(t, "../README.md")
	for _, p := range manual(t) {
		if filepath.Dir(p.path) == "." && !strings.Contains(readme.text, "](docs/"+p.path+") |") {
			t.Errorf("the README's table lacks %s", p.path)
		}
		for _, target := range captured(link, codeSpan.ReplaceAllString(p.prose(), "")) {
			if strings.HasPrefix(target, "https://") {
				continue
			}
			file, anchor, hasAnchor := strings.Cut(target, "#")
			path := p.path
			if file != "" {
				path = filepath.Join(filepath.Dir(p.path), file)
			}
			if _, err := os.Stat(path); err != nil {
				t.Errorf("%s links to %s: %v", p.path, target, err)
			} else if hasAnchor && !slices.Contains(read(t, path).anchors(), anchor) {
				t.Errorf("%s links to %s, which has no such heading", p.path, target)
			}
		}
	}
}

var (
	makeTarget = regexp.MustCompile(`(?:^| )make ([a-z][\w./-]*)`)
	goPackage  = regexp.MustCompile(`(?:^| )go (?:test|doc|generate) .*?(\./[\w/]+)`)
	goFunction = regexp.MustCompile(` -(?:run|bench) (\w+)`)
)

// The developers' commands are not run from here, but what they name must exist.
func TestTargetsAndPackages(t *testing.T) {
	makefile := read(t, "../Makefile").text
	for _, p := range manual(t) {
		for _, code := range p.code() {
			for _, target := range captured(makeTarget, code) {
				if !strings.Contains(makefile, "\n"+target+":") {
					t.Errorf("%s: %s: there is no such target", p.path, code)
				}
			}
			for _, folder := range captured(goPackage, code) {
				files, _ := filepath.Glob(filepath.Join("..", folder, "*.go"))
				for _, name := range append(captured(goFunction, code), "") {
					declares := regexp.MustCompile(`(?m)^func \w*` + name)
					if !slices.ContainsFunc(files, func(file string) bool { return declares.MatchString(read(t, file).text) }) {
						t.Errorf("%s: %s: there is no such package or test", p.path, code)
					}
				}
			}
		}
	}
}

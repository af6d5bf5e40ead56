package nvrtc

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"
)

// maxSource is many times all of CUTLASS's headers.
const maxSource = 256 << 20

var includeLine = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*include\b[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>|\w.*)`)

// Gather reads a source file and every header that it includes from its own folder or
// from one of the include folders. All are named relative to root. It rewrites the
// #include lines so that compiling the result reads none of the user's files again.
func Gather(root, file string, include []string) ([]File, error) {
	g := gatherer{root: root, include: include, seen: map[string]bool{}}
	g.add(filepath.Clean(file))
	var files []File
	for len(files) < len(g.names) {
		name := g.names[len(files)]
		text, err := g.read(name)
		if err != nil {
			return nil, err
		}
		text = includeLine.ReplaceAllStringFunc(text, func(line string) string { return g.rewrite(line, filepath.Dir(name)) })
		files = append(files, File{Name: name, Text: text})
	}
	files[0].Name = filepath.Clean(file)
	return files, nil
}

type gatherer struct {
	root    string
	include []string
	names   []string // in the order in which they were met
	seen    map[string]bool
	size    int64
}

func (g *gatherer) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(g.root, name)
}

// add queues a file, and returns the name under which NVRTC will know it. NVRTC
// matches names as they are spelt, so the prefix keeps a user's info.h from the toolkit's.
func (g *gatherer) add(name string) string {
	if !filepath.IsAbs(name) {
		name = "./" + name
	}
	if !g.seen[name] {
		g.names, g.seen[name] = append(g.names, name), true
	}
	return name
}

func (g *gatherer) read(name string) (string, error) {
	path := g.path(name)
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if g.size += info.Size(); !info.Mode().IsRegular() || g.size > maxSource {
		return "", fmt.Errorf("%s: sources must be plain files, of at most %s in all", path, humanize.IBytes(maxSource))
	}
	data, err := os.ReadFile(path)
	if strings.Contains(string(data), "\x00") {
		return "", fmt.Errorf("%s is not text in UTF-8", path)
	}
	return strings.ToValidUTF8(strings.TrimPrefix(string(data), "\uFEFF"), "?"), err
}

// rewrite takes no account of #if, so what it cannot find is left for the compiler to miss.
func (g *gatherer) rewrite(line, dir string) string {
	parts := includeLine.FindStringSubmatch(line)
	header, dirs := parts[1]+parts[2], g.include
	if header == "" {
		return "#error an #include must name its file, not a macro"
	} else if filepath.IsAbs(header) {
		dirs = []string{"/"}
	} else if parts[1] != "" {
		dirs = append([]string{dir}, dirs...)
	}
	for _, dir := range dirs {
		name := filepath.Join(dir, header)
		if info, err := os.Stat(g.path(name)); err == nil && !info.IsDir() {
			return `#include "` + g.add(name) + `"`
		}
	}
	// In quotes, NVRTC would look in whatever folder it was run from.
	return "#include <" + header + ">"
}

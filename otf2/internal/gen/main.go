// Gen writes the repetitive part of package otf2 from the table in otf2.txt:
// a file for each template. It runs in that package's folder.
package main

import (
	"bytes"
	"embed"
	"fmt"
	"go/format"
	"log"
	"os"
	"strings"
	"text/template"
)

//go:embed templates
var templates embed.FS

// outputs are the generated files, by the name of their template.
var outputs = map[string]string{
	"refs.tmpl":        "refs_gen.go",
	"enums.tmpl":       "enums_gen.go",
	"names.tmpl":       "names_gen.go",
	"events.tmpl":      "events_gen.go",
	"definitions.tmpl": "definitions_gen.go",
	"kinds.tmpl":       "internal/capi/kinds_gen.go",
	"entries.tmpl":     "internal/capi/entries_gen.h",
}

func main() {
	files, err := generate()
	if err != nil {
		log.Fatal(err)
	}
	for path, content := range files {
		if err := os.WriteFile(path, content, 0o666); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns the content of each output by its path.
func generate() (map[string][]byte, error) {
	t, err := parse(source)
	if err != nil {
		return nil, err
	}
	set, err := template.New("").Funcs(template.FuncMap{"lower": lower}).ParseFS(templates, "templates/*")
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for name, path := range outputs {
		out := bytes.NewBufferString("// Code generated from otf2/internal/gen/otf2.txt. DO NOT EDIT.\n\n")
		if err := set.ExecuteTemplate(out, name, t); err != nil {
			return nil, err
		}
		if files[path] = out.Bytes(); strings.HasSuffix(path, ".go") {
			if files[path], err = format.Source(files[path]); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return files, nil
}

// lower unexports a name.
func lower(name string) string {
	if rest, ok := strings.CutPrefix(name, "IO"); ok {
		return "io" + rest
	}
	return strings.ToLower(name[:1]) + name[1:]
}

// Generate writes the code and the schema that follow from definitions.toml.
// It runs in the folder of package params.
package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"go/format"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

const input = "definitions.toml"

func main() {
	log.SetFlags(0)
	source, err := os.ReadFile(input)
	if err != nil {
		log.Fatal(err)
	}
	files, err := generate(source)
	if err != nil {
		log.Fatalf("%s: %v", input, err)
	}
	for path, contents := range files {
		if err := renameio.WriteFile(path, contents, 0o666); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns the generated files by their paths.
func generate(source []byte) (map[string][]byte, error) {
	d, err := parse(source)
	if err != nil {
		return nil, err
	}
	heading := fmt.Sprintf("// Code generated from harness/params/%s. DO NOT EDIT.\n// SHA-256 of the input: %x\n\n", input, sha256.Sum256(source))
	files := map[string][]byte{}
	for path, body := range map[string]string{
		"../layout/fields_gen.go": goFile(layoutPackage, d.types(layoutPackage)+d.bindings()),
		"types_gen.go":            goFile(ownPackage, d.types(ownPackage)),
		"trace_gen.go":            goFile(ownPackage, d.recorders()),
		"convert_gen.go":          goFile(ownPackage, d.converters()),
		"capture.fbs":             d.schema(),
	} {
		files[path] = []byte(heading + body)
		if filepath.Ext(path) == ".go" {
			if files[path], err = format.Source(files[path]); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return files, nil
}

// importable are the packages whose types the definitions may name.
var importable = []string{"harness/layout", "kernels", "kernels/expr", "kernels/tensor"}

func goFile(name, body string) string {
	var t text
	t.line("package %s\n", cmp.Or(name, "params"))
	var imports string
	for _, path := range importable {
		if usesPackage(body, filepath.Base(path)) {
			imports += fmt.Sprintf("%q\n", "github.com/sparsetrace/sparsetrace/"+path)
		}
	}
	if imports != "" {
		t.line("import (\n%s)\n", imports)
	}
	return t.String() + body
}

func usesPackage(body, name string) bool {
	for line := range strings.Lines(body) {
		if code, _, _ := strings.Cut(line, "//"); strings.Contains(code, name+".") {
			return true
		}
	}
	return false
}

// A text is a file in the making.
type text struct{ strings.Builder }

func (t *text) line(format string, args ...any) { fmt.Fprintf(t, format+"\n", args...) }

// comment writes each line of doc after a marker.
func (t *text) comment(marker, doc string) {
	for line := range strings.Lines(doc) {
		t.line("%s %s", marker, strings.TrimSpace(line))
	}
}

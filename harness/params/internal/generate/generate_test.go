package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestGeneratedFilesAreFresh(t *testing.T) {
	t.Chdir("../..")
	source, err := os.ReadFile(input)
	if err != nil {
		t.Fatal(err)
	}
	files, err := generate(source)
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		got, _ := os.ReadFile(path)
		if !bytes.Contains(got, fmt.Appendf(nil, "%x", sha256.Sum256(source))) || !bytes.Equal(got, want) {
			t.Errorf(`%s is stale or was edited; run "go generate ./harness/params"`, path)
		}
	}
}

func rootWith(fields string) string {
	return "root = 'R'\n[[table]]\nname = 'R'\ntraced = true\nfields = [" + fields + "]\n"
}

func TestFaultyDefinitionsAreRefused(t *testing.T) {
	const a = "{id = 0, name = 'A', type = 'int', trace = 'a'},"
	for source, want := range map[string]string{
		"root = ":    "line 1",
		"root = 'R'": `the root, "R", is no table`,
		rootWith("{id = 0, name = 'A', tpye = 'int'}"):                          "line 5",
		rootWith("{name = 'A', type = 'int'}"):                                  "table R: field A: captures hold this table, so its fields need the ids 0 to 0",
		rootWith(a + "{id = 0, name = 'B', type = 'int'}"):                      "field B: captures hold",
		rootWith(a + "{id = 2, name = 'B', type = 'int'}"):                      "field B: captures hold",
		rootWith(a + "{id = 1, name = 'A', type = 'int'}"):                      "the name A is taken",
		rootWith(a + "{id = 1, name = 'B', type = 'int', trace = 'a'}"):         `two fields have the trace name "a"`,
		rootWith("{id = 0, name = 'a', type = 'int'}"):                          "not an exported Go name",
		rootWith("{id = 0, name = 'A', type = '[]R'}"):                          `"R" is not defined above it`,
		rootWith("{id = 0, name = 'A', type = '*int'}"):                         "there can be no *int",
		rootWith(a) + "package = 'other'":                                       `unknown package "other"`,
		rootWith("{id = 0, name = 'A', type = 'bool'}") + "package = 'layout'":  "can hold only",
		rootWith(a) + "[[enum]]\nname = 'R'":                                    "the name R is taken",
		rootWith(a) + "[[enum]]\nname = 'E'\nvalues = [{number = 2, name='V'}]": "V has the number 2",
	} {
		if _, err := generate([]byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", source, err, want)
		}
	}
}

func TestARetiredFieldOnlyHoldsItsID(t *testing.T) {
	files, err := generate([]byte(rootWith("{id = 1, name = 'New', type = 'int'}, {id = 0, name = 'Old', type = 'int', trace = 'old', retired = true}")))
	if err != nil {
		t.Fatal(err)
	}
	for path, text := range files {
		if bytes.Contains(text, []byte("Old")) {
			t.Errorf("%s has the retired field:\n%s", path, text)
		}
	}
	for path, want := range map[string]string{"capture.fbs": "old: long (id: 0, deprecated);", "convert_gen.go": "New: d.int(field(1))"} {
		if !bytes.Contains(files[path], []byte(want)) {
			t.Errorf("no %q in:\n%s", want, files[path])
		}
	}
}

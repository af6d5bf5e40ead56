package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

func TestGeneratedFilesAreFresh(t *testing.T) {
	files, err := generate()
	otf2test.Must(t, err)
	for path, want := range files {
		if got, _ := os.ReadFile(filepath.Join("../..", path)); !bytes.Equal(got, want) {
			t.Errorf("%s is stale; run go generate ./otf2", path)
		}
	}
}

// cTypes returns the types of the C arguments that hold the fields of r.
func (t *table) cTypes(r record) []string {
	var types []string
	for _, f := range r.Fields {
		if f.Length != "" {
			types = append(types, f.Length+"_t")
		}
		names := []string{f.Type + "_t"}
		switch i := slices.IndexFunc(t.Enums, func(e enum) bool { return e.Name == f.Type }); {
		case i >= 0:
			names[0] = t.Enums[i].CName
		case f.Ref() != "":
			names[0] = cName(f.Type)
		case f.Type == "string":
			names[0] = "char*"
		case f.Type == "Value" && f.IsArray:
			names = []string{"Type", "MetricValue"}
		case f.Type == "Value":
			names = []string{"Type", "AttributeValue"}
		case f.Name == "Values":
			names[0] = "AttributeValue"
		}
		for _, name := range names {
			if f.IsArray {
				name += "*"
			}
			types = append(types, name)
		}
	}
	return types
}

// Each record must have the arguments of its C writer and callback, and OTF2 3.0 no other records.
func TestTableAgainstHeaders(t *testing.T) {
	cmd := exec.Command("cc", "-E", "-P", "-xc", "-")
	cmd.Stdin = strings.NewReader("#include <otf2/otf2.h>\nminor=OTF2_VERSION_MINOR;")
	out, err := cmd.Output()
	otf2test.Missing(t, "otf2-tools", err)
	header := strings.NewReplacer("OTF2_TimeStamp ", "uint64_t ", "OTF2_", "", "const ", "").Replace(strings.Join(strings.Fields(string(out)), " "))
	table, err := parse(source)
	otf2test.Must(t, err)
	locals := slices.DeleteFunc(slices.Clone(table.Defs), func(r record) bool { return r.GlobalOnly })

	for _, family := range []struct {
		pattern string // matches the record's name, and the arguments up to its own
		records []record
		byHand  string
	}{
		{`EvtWriter_(\w+)\( EvtWriter\* \w+, AttributeList\* \w+, uint64_t time`, table.Events, ""},
		{`\*EvtReaderCallback_(\w+) \)\( LocationRef \w+, uint64_t time, uint64_t \w+, void\* \w+, AttributeList\* \w+`, table.Events, "Unknown"},
		{`GlobalDefWriter_Write(\w+)\( GlobalDefWriter\* \w+`, table.Defs, ""},
		{`\*GlobalDefReaderCallback_(\w+) \)\( void\* \w+`, table.Defs, "Unknown"},
		{` DefWriter_Write(\w+)\( DefWriter\* \w+`, locals, "MappingTable ClockOffset"},
		{`\*DefReaderCallback_(\w+) \)\( void\* \w+`, locals, "Unknown MappingTable ClockOffset"},
	} {
		declared := map[string][]string{}
		for _, m := range regexp.MustCompile(family.pattern+`([^)]*)\)`).FindAllStringSubmatch(header, -1) {
			declared[m[1]] = []string{}
			for _, argument := range strings.Split(m[2], ",")[1:] {
				declared[m[1]] = append(declared[m[1]], strings.Fields(argument)[0])
			}
		}
		for _, r := range family.records {
			if got, want := table.cTypes(r), declared[r.CName()]; want == nil || !slices.Equal(got, want) {
				t.Errorf("%s has the arguments %v, and %v in %s", r.Name, got, want, family.pattern)
			}
			delete(declared, r.CName())
		}
		for name := range declared {
			if !slices.Contains(strings.Fields(family.byHand), name) && strings.HasSuffix(header, "minor=0;") {
				t.Errorf("the table lacks %s of %s", name, family.pattern)
			}
		}
	}
}

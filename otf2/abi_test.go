package otf2_test

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

// cc runs the C compiler on source, which follows OTF2's header.
func cc(source string, flags ...string) ([]byte, error) {
	cmd := exec.Command("cc", append(flags, "-w", "-xc", "-")...)
	cmd.Stdin = strings.NewReader("#include <otf2/otf2.h>\n#include <stddef.h>\n" + source)
	return cmd.CombinedOutput()
}

func header(t *testing.T) string {
	out, err := cc("", "-E", "-P")
	otf2test.Missing(t, "otf2-tools", err)
	return strings.Join(strings.Fields(string(out)), " ")
}

// assertInC has the C compiler confirm each claim.
func assertInC(t *testing.T, claims []string) {
	var source strings.Builder
	for _, claim := range claims {
		fmt.Fprintf(&source, "_Static_assert(%s, %q);\n", claim, claim)
	}
	if out, err := cc(source.String(), "-fsyntax-only"); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// Each constant must equal the one enumerator of its C type that ends in the same word.
func TestEnumerations(t *testing.T) {
	text := header(t)
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "enums_gen.go", nil, parser.ParseComments)
	otf2test.Must(t, err)
	pkg, err := (&types.Config{Importer: importer.Default()}).Check("otf2", fset, []*ast.File{file}, nil)
	otf2test.Must(t, err)

	_, err = cc("_Static_assert(OTF2_VERSION_MINOR == 0, \"\");", "-fsyntax-only")
	isThreeZero := err == nil

	var claims []string
	for _, decl := range file.Decls {
		block := decl.(*ast.GenDecl)
		if block.Tok != token.CONST {
			continue
		}
		cType := regexp.MustCompile(`OTF2_\w+`).FindString(block.Doc.Text())
		body := regexp.MustCompile(`enum ` + cType + `_enum \{(.*?)\}`).FindStringSubmatch(text)[1]
		enumerators := regexp.MustCompile(`OTF2_\w+`).FindAllString(regexp.MustCompile(`=[^,]*`).ReplaceAllString(body, ""), -1)
		// Aliases and MAPPING_MAX aside, the block must be whole.
		if n := len(enumerators) - strings.Count(body, "deprecated") - strings.Count(body, "_MAX"); n != len(block.Specs) && isThreeZero {
			t.Errorf("%s has %d values, and Go %d", cType, n, len(block.Specs))
		}
		for _, spec := range block.Specs {
			constant := pkg.Scope().Lookup(spec.(*ast.ValueSpec).Names[0].Name).(*types.Const)
			claims = append(claims,
				fmt.Sprintf("%s == %s", closest(constant.Name(), enumerators), constant.Val()),
				fmt.Sprintf("sizeof(%s) == %d", cType, types.SizesFor("gc", "amd64").Sizeof(constant.Type())))
		}
	}
	if len(claims) < 300 {
		t.Fatalf("only %d claims", len(claims))
	}
	assertInC(t, claims)
}

// closest returns the shortest enumerator that shares the longest ending with a Go name.
func closest(name string, enumerators []string) (best string) {
	plain := strings.NewReplacer("_", "", "ONE2", "ONETO", "ALL2", "ALLTO", "POINT2", "POINTTO")
	enumerators = slices.SortedStableFunc(slices.Values(enumerators), func(a, b string) int { return len(a) - len(b) })
	name, longest := strings.ToUpper(name), 0
	for _, enumerator := range enumerators {
		for n := longest + 1; n <= len(name) && strings.HasSuffix(plain.Replace(enumerator), name[len(name)-n:]); n++ {
			best, longest = enumerator, n
		}
	}
	return best
}

func TestConstantsAndLayouts(t *testing.T) {
	header(t)
	var claims []string
	for c, value := range map[string]uint64{
		"OTF2_ERROR_EDQUOT": capi.CodeQuota, "OTF2_ERROR_EFBIG": capi.CodeTooLarge, "OTF2_ERROR_ENOSPC": capi.CodeNoSpace,
		"OTF2_FILEMODE_WRITE": capi.FileModeWrite, "OTF2_SUBSTRATE_POSIX": capi.SubstratePOSIX,
		"OTF2_SUBSTRATE_NONE": capi.SubstrateNone, "OTF2_COMPRESSION_NONE": capi.CompressionNone,
		"OTF2_CHUNK_SIZE_MIN": capi.MinChunk, "OTF2_CHUNK_SIZE_MAX": capi.MaxChunk, "OTF2_FLUSH": capi.Flush,
		"OTF2_UNDEFINED_UINT64": capi.UndefinedSize, "-OTF2_ABORT": -capi.CodeAbort,
		"OTF2_ERROR_INTERRUPTED_BY_CALLBACK": capi.CodeInterrupted, "OTF2_CALLBACK_SUCCESS": 0, "OTF2_CALLBACK_INTERRUPT": 1,
		"OTF2_COLLECTIVE_ROOT_NONE": uint64(otf2.RootNone), "OTF2_COLLECTIVE_ROOT_SELF": uint64(otf2.RootSelf),
		"OTF2_COLLECTIVE_ROOT_THIS_GROUP": uint64(otf2.RootThisGroup), "sizeof(OTF2_MarkerRef)": uint64(reflect.TypeFor[otf2.MarkerRef]().Size()),
		"sizeof(OTF2_AttributeValue)": 8, "sizeof(OTF2_MetricValue)": 8, "sizeof(OTF2_TimeStamp)": 8, "sizeof(OTF2_ErrorCode)": 4,
		"sizeof(OTF2_FlushCallbacks)": 16, "offsetof(OTF2_FlushCallbacks, otf2_pre_flush)": 0,
	} {
		claims = append(claims, fmt.Sprintf("%s == %dull", c, value))
	}
	for kind, none := range otf2.NoReferences() {
		name := strings.Replace(kind, "IO", "Io", 1)
		macro := strings.ToUpper(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(name, "_$0"))
		claims = append(claims, fmt.Sprintf("(OTF2_%sRef)-1 == %dull && OTF2_UNDEFINED_%s == %[2]dull", name, none.ID, macro))
		if none.Kind <= otf2.MappingLocationGroup {
			claims = append(claims, fmt.Sprintf("OTF2_MAPPING_%s == %d && OTF2_TYPE_%[1]s - OTF2_TYPE_STRING == %[2]d", macro, none.Kind)) // as Type.Mapping assumes
		}
	}
	assertInC(t, claims)
}

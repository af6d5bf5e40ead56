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
	file, err := parser.ParseFile(fset, "enums.go", nil, parser.ParseComments)
	otf2test.Must(t, err)
	pkg, err := (&types.Config{Importer: importer.Default()}).Check("otf2", fset, []*ast.File{file}, nil)
	otf2test.Must(t, err)

	var claims []string
	for _, decl := range file.Decls {
		block := decl.(*ast.GenDecl)
		if block.Tok != token.CONST {
			continue
		}
		cType := regexp.MustCompile(`OTF2_\w+`).FindString(block.Doc.Text())
		body := regexp.MustCompile(`enum ` + cType + `_enum \{(.*?)\}`).FindStringSubmatch(text)[1]
		enumerators := regexp.MustCompile(`OTF2_\w+`).FindAllString(body, -1)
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

// closest returns the first enumerator that shares the longest ending with a Go name.
func closest(name string, enumerators []string) (best string) {
	plain := strings.NewReplacer("_", "", "ONE2", "ONETO", "ALL2", "ALLTO", "POINT2", "POINTTO")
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
		"OTF2_FILEMODE_WRITE": capi.FileModeWrite, "OTF2_SUBSTRATE_POSIX": capi.SubstratePOSIX,
		"OTF2_SUBSTRATE_NONE": capi.SubstrateNone, "OTF2_COMPRESSION_NONE": capi.CompressionNone,
		"OTF2_CHUNK_SIZE_MIN": capi.MinChunk, "OTF2_CHUNK_SIZE_MAX": capi.MaxChunk, "OTF2_FLUSH": capi.Flush,
		"OTF2_UNDEFINED_UINT64": capi.UndefinedSize, "-OTF2_ABORT": -capi.CodeAbort,
		"OTF2_ERROR_INTERRUPTED_BY_CALLBACK": capi.CodeInterrupted, "OTF2_CALLBACK_SUCCESS": 0, "OTF2_CALLBACK_INTERRUPT": 1,
		"OTF2_UNDEFINED_STRING": uint64(otf2.NoString), "OTF2_UNDEFINED_SYSTEM_TREE_NODE": uint64(otf2.NoSystemTreeNode),
		"OTF2_UNDEFINED_LOCATION_GROUP": uint64(otf2.NoLocationGroup), "OTF2_UNDEFINED_LOCATION": uint64(otf2.NoLocation),
		"OTF2_UNDEFINED_COMM":         uint64(otf2.NoComm),
		"sizeof(OTF2_AttributeValue)": 8, "sizeof(OTF2_MetricValue)": 8, "sizeof(OTF2_TimeStamp)": 8, "sizeof(OTF2_ErrorCode)": 4,
		"sizeof(OTF2_FlushCallbacks)": 16, "offsetof(OTF2_FlushCallbacks, otf2_pre_flush)": 0,
	} {
		claims = append(claims, fmt.Sprintf("%s == %dull", c, value))
	}
	for _, ref := range []any{
		otf2.StringRef(0), otf2.AttributeRef(0), otf2.SystemTreeNodeRef(0), otf2.LocationGroupRef(0), otf2.LocationRef(0), otf2.RegionRef(0),
		otf2.GroupRef(0), otf2.MetricMemberRef(0), otf2.MetricRef(0), otf2.CommRef(0), otf2.ParameterRef(0), otf2.RmaWinRef(0),
	} {
		claims = append(claims, fmt.Sprintf("sizeof(OTF2_%s) == %d", reflect.TypeOf(ref).Name(), reflect.TypeOf(ref).Size()))
	}
	for _, name := range strings.Fields("STRING ATTRIBUTE LOCATION REGION GROUP METRIC COMM PARAMETER RMA_WIN LOCATION_GROUP") {
		claims = append(claims, fmt.Sprintf("OTF2_TYPE_%s - OTF2_TYPE_STRING == OTF2_MAPPING_%[1]s", name)) // as Type.Mapping assumes
	}
	assertInC(t, claims)
}

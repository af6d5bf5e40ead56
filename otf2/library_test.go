package otf2_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

// reportLibrary is the whole of a test in its child process.
func reportLibrary() bool {
	if os.Getenv("OTF2_TEST_CHILD") == "" {
		return false
	}
	path, _, err := otf2.Library()
	_, openErr := otf2.Open("x.otf2")
	fmt.Printf("path=%s; missing=%v; %v\n", path, errors.Is(openErr, otf2.ErrNoLibrary), err)
	return true
}

func wantLine(t *testing.T, out string, parts ...string) {
	t.Helper()
	line, _, _ := strings.Cut(out, "\n")
	for _, part := range parts {
		if !strings.Contains(line, part) {
			t.Errorf("%q lacks %q", line, part)
		}
	}
}

func TestLibrarySearch(t *testing.T) {
	if reportLibrary() {
		return
	}
	otf2test.NeedLibrary(t)
	mapped, err := os.ReadFile("/proc/self/maps")
	otf2test.Must(t, err)
	installed := string(regexp.MustCompile(`/.*/lib(otf2|open.trace.format2)\.so.*`).Find(mapped))
	self, err := os.ReadFile(os.Args[0])
	otf2test.Must(t, err)
	root := t.TempDir()
	program := filepath.Join(root, "bin", "program")
	place := func(name string) string {
		path := filepath.Join(root, name)
		otf2test.Must(t, os.MkdirAll(filepath.Dir(path), 0o777), os.Symlink(installed, path))
		return path
	}
	otf2test.Must(t, os.Mkdir(filepath.Dir(program), 0o777), os.WriteFile(program, self, 0o777))
	with := func(chosen string, env ...string) string {
		return rerun(t, program, append(env, "SPARSETRACE_LIBOTF2="+chosen)...)
	}

	// Each place beats those before it.
	wantLine(t, with("", "LD_LIBRARY_PATH="+filepath.Dir(place("module/libotf2.so.10"))), "path=libotf2.so.10;")
	for _, name := range []string{"lib/libopen_trace_format2.so.10", "lib/sparsetrace/libotf2.so.10", "bin/libopen-trace-format2.so.10"} {
		path := place(name)
		wantLine(t, with(""), "path="+path+";")
	}
	path := place("chosen/libotf2.so")
	wantLine(t, with(path), "path="+path+";")
	wantLine(t, with(filepath.Dir(path)), "path="+path+";")

	const remedy = "or set SPARSETRACE_LIBOTF2"
	wantLine(t, with(root), "missing=true", "holds no libotf2.so.10", remedy)
	wantLine(t, with(root+"/typo"), "missing=true", "no such file", remedy)
	wantLine(t, with("library_test.go"), "missing=true", "ELF", remedy)
}

func TestWrongLibrary(t *testing.T) {
	if reportLibrary() {
		return
	}
	_, err := exec.LookPath("cc")
	otf2test.Missing(t, "cxx", err)
	const probed = `
		void *OTF2_Archive_Open(void) { return ""; }
		int OTF2_Archive_SetSerialCollectiveCallbacks(void) { return 0; }
		int OTF2_Archive_Close(void) { return 0; }
		int OTF2_Archive_GetVersion(void *archive, char *a, char *b, char *c) { *a = %d; *b = 3; *c = 0; return 0; }`
	for want, source := range map[string]string{
		"is OTF2 2.3.0":           fmt.Sprintf(probed, 2),
		"lacks OTF2_":             fmt.Sprintf(probed, 3),
		"lacks OTF2_Archive_Open": "int unrelated;",
	} {
		path := filepath.Join(t.TempDir(), "libotf2.so")
		cmd := exec.Command("cc", "-shared", "-fPIC", "-o", path, "-xc", "-")
		cmd.Stdin = strings.NewReader(source)
		otf2test.Must(t, cmd.Run())
		wantLine(t, rerun(t, os.Args[0], "SPARSETRACE_LIBOTF2="+path), "missing=true", want, "install OTF2 3")
	}
}

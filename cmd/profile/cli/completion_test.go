package cli

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/workloads"
)

func TestCompletions(t *testing.T) {
	w := workspace{T: t, catalogue: workloads.Catalogue}
	// The last word tells the shell to offer files (0), nothing more (4) or folders (16).
	for line, want := range map[string]string{
		"doc":                          "doctor :4",
		"hel":                          ":4",
		"run --idm":                    "--idmap :4",
		"doctor --pro":                 ":4",
		"bench --no-c":                 "--no-check :4",
		"run --idmap ":                 "both dense sparse :4",
		"run --idmap=s":                "sparse :4",
		"run --dtype int32,f":          "int32,float32 int32,float64 :4",
		"eval --device c":              "cpu cuda :4",
		"run row-step --seed 2 col-sl": "col-slice :4",
		"ab main . transp":             "transpose :4",
		"run --matrix a.mtx --matrix ": ":0",
		"run --out ":                   ":16",
		"run --rounds ":                ":4",
		"eval -o ":                     ":0",
		"eval ":                        ":0",
		"eval a.mtx ":                  ":4",
		"compare a ":                   ":0",
		"completion z":                 "zsh :4",
	} {
		out, _ := w.profile(exitOK, "__completeNoDesc", strings.Split(line, " ")...)
		if got := strings.Join(strings.Fields(out), " "); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestCompletionScriptsParse(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish"} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			script, _ := workspace{T: t}.profile(exitOK, "completion "+shell)
			cmd := exec.Command(shell, "-n")
			cmd.Stdin = strings.NewReader(script)
			if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(script, shell+" completion") {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
}

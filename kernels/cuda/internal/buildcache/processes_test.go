package buildcache

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Processes write and read the same entries, while others are killed doing so.
func TestProcessesShareTheCache(t *testing.T) {
	const childVariable, entries = "SPARSETRACE_TEST_CACHE_USER", 40
	use := func() (built int) {
		for i := range entries {
			want := bytes.Repeat([]byte{byte(i)}, 256<<10)
			got, err := Get("test", nil, []string{fmt.Sprint(i)}, func() ([]byte, error) { built++; return want, nil })
			if err != nil || !bytes.Equal(got, want) {
				t.Fatalf("entry %d: %d bytes, %v", i, len(got), err)
			}
			if os.Getenv(childVariable) != "" {
				fmt.Print(".")
			}
		}
		return built
	}
	if os.Getenv(childVariable) != "" {
		use()
		return
	}
	t.Setenv("SPARSETRACE_CACHE", filepath.Join(t.TempDir(), "new"))
	random := rand.New(rand.NewPCG(1, 1))
	var children []*exec.Cmd
	for i := range 6 {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), childVariable+"=1")
		dots, err := cmd.StdoutPipe()
		if err != nil || cmd.Start() != nil {
			t.Fatal("cannot start", cmd)
		}
		victim, life := i%2 == 0, random.IntN(entries)
		go func() {
			if _, err := io.CopyN(io.Discard, dots, int64(life)); victim && err == nil {
				_ = cmd.Process.Kill() // it may have ended
			}
		}()
		children = append(children, cmd)
	}
	for _, cmd := range children {
		if err := cmd.Wait(); err != nil && cmd.ProcessState.Exited() {
			t.Error(err)
		}
	}
	if built := use(); built > 0 {
		t.Errorf("%d entries were lost", built)
	}
}

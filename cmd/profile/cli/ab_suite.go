package cli

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sparsetrace/sparsetrace/harness/ab"
	"github.com/sparsetrace/sparsetrace/harness/side"
	"github.com/sparsetrace/sparsetrace/workloads/suite"
)

// suiteArgs returns the flags by which each side reads the suite of its own checkout, and
// whether either has kernels. Matrices are seldom in git, so both take them from one folder.
func (c *abCommand) suiteArgs(sides [2]*side.Side) (args [2][]string, hasKernels bool, _ error) {
	if c.Suite.path == "" {
		return args, false, nil
	}
	var paths [2]string
	for i, s := range sides {
		paths[i] = s.Path(c.Suite.path)
		if _, err := os.Stat(paths[i]); err != nil {
			return args, false, fmt.Errorf("the %s, %s, has no %s: each side runs its own", ab.Roles[i], s.Name, c.Suite.path)
		}
	}
	dataDir := filepath.Dir(c.Suite.path)
	if _, err := os.Stat(c.Suite.path); err != nil {
		dataDir = filepath.Dir(paths[1])
	}
	for i, s := range sides {
		err := s.Track("the suite or a file of it", func() ([sha256.Size]byte, error) {
			opened, err := suite.Open(paths[i], dataDir)
			if err != nil {
				return [sha256.Size]byte{}, err
			}
			hasKernels = hasKernels || opened.HasKernels()
			return opened.Digest(), nil
		})
		if err != nil {
			return args, false, fmt.Errorf("%s: %w", ab.Roles[i], err)
		}
		args[i] = []string{"--suite=" + paths[i], "--suite-data=" + dataDir}
	}
	if hasKernels && paths[0] == paths[1] && sides[0].Dir != sides[1].Dir {
		return args, false, fmt.Errorf("%s lies outside both sides, so both would run the same kernels", c.Suite.path)
	}
	return args, hasKernels, nil
}

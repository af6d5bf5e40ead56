package conformance

import (
	"testing"

	"github.com/sparsetrace/sparsetrace/kernels/cpu"
)

// The suite takes its answers from package plain, so that is checked on more
// cases than a slow device has time for.
func TestPlainAgainstDenseModel(t *testing.T) {
	s := &suite{t: t, dev: cpu.New(1), options: Options{Seed: 1}}
	s.repeat(30_000, func(g generator, _ int) {
		c := g.trial()
		s.about = c
		agreeWithModel(c, must(c.answer()))
	})
}

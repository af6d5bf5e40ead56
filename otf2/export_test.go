package otf2

import (
	"testing"

	"github.com/sparsetrace/sparsetrace/otf2/internal/capi"
)

// WithEachCollector runs test with this architecture's callbacks, and with the portable ones.
func WithEachCollector(t *testing.T, test func(t *testing.T)) {
	t.Run("fastest", test)
	collectors = capi.Portable
	defer func() { collectors = capi.Fastest }()
	t.Run("portable", test)
}

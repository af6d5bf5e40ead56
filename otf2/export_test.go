package otf2

import (
	"strings"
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

// RecordKinds is how many kinds of event and of global definition there are.
const RecordKinds = capi.EventKinds + len(defKinds)

// Records returns the records that d was read from.
func Records(d *Definitions) (records []any) {
	for _, r := range d.origin.records {
		records = append(records, r)
	}
	return records
}

// A NoReference is the id that names nothing, with the number of its kind.
type NoReference struct {
	Kind MappingType
	ID   uint64
}

// NoReferences returns them by the name of their kind.
func NoReferences() map[string]NoReference {
	all := map[string]NoReference{}
	for kind, info := range refInfos {
		all[strings.TrimPrefix(info.noneName, "No")] = NoReference{MappingType(kind), info.none}
	}
	return all
}

// SetReadAhead changes what Merged holds in memory, until the test ends.
func SetReadAhead(t *testing.T, records int) {
	old := readAhead
	readAhead = records
	t.Cleanup(func() { readAhead = old })
}

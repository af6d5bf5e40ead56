package record

import (
	"strings"

	"github.com/sparsetrace/sparsetrace/harness/layout"
	"github.com/sparsetrace/sparsetrace/otf2"
)

// maxText keeps a parameter, such as a long error, within what OTF2 can define.
const maxText = 64 << 10

// A track writes the events of one location. Its time never goes back, and its
// errors go to the shard.
type track struct {
	shard    *Shard
	location otf2.LocationRef
	events   *otf2.EventWriter
	now      int64
	open     []otf2.RegionRef
}

func (s *Shard) newTrack(location otf2.Location) *track {
	t := &track{shard: s, location: s.w.Locations.Add(location), now: s.origin.Start}
	var err error
	t.events, err = s.w.Events(t.location)
	s.fail(err)
	return t
}

func (t *track) advance(time int64) { t.now = max(t.now, time) }

func (t *track) write(record otf2.Record) {
	if t.shard.err == nil {
		t.shard.err = t.events.Write(otf2.Event{Time: uint64(t.now), Record: record})
	}
}

func (t *track) enter(time int64, region otf2.RegionRef) {
	t.advance(time)
	t.open = append(t.open, region)
	if t.shard.err == nil {
		t.shard.err = t.events.Enter(uint64(t.now), region)
	}
}

// leave ends the innermost span.
func (t *track) leave(time int64) {
	t.advance(time)
	last := len(t.open) - 1
	if t.shard.err == nil {
		t.shard.err = t.events.Leave(uint64(t.now), t.open[last])
	}
	t.open = t.open[:last]
}

// close writes the events out, which frees their memory.
func (t *track) close() {
	if t.shard.err == nil {
		t.shard.err = t.events.Close()
	}
}

func (t *track) number(name string, value int) {
	parameter := t.shard.w.Parameters.Intern(otf2.Parameter{Name: name, Type: otf2.ParameterTypeUint64})
	t.write(otf2.ParameterUnsignedInt{Parameter: parameter, Value: uint64(value)})
}

func (t *track) text(name, value string) {
	w := t.shard.w
	parameter := w.Parameters.Intern(otf2.Parameter{Name: name, Type: otf2.ParameterTypeString})
	t.write(otf2.ParameterString{Parameter: parameter, Value: w.Strings.Intern(storable(value))})
}

// storable returns text as readers of OTF2 can take it: UTF-8 with no NUL, and not too long.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), maxText)], "\x00", "\ufffd"), "\ufffd")
}

func (t *track) fields(fields []layout.Field) {
	for _, f := range fields {
		if f.Text != nil && *f.Text != "" {
			t.text(f.Name, *f.Text)
		} else if f.Number != nil && *f.Number != 0 {
			t.number(f.Name, *f.Number)
		}
	}
}

package perfetto

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

// fields are those of a message, by number. The numbers in this file are not shared with the writer.
type fields map[protowire.Number][]field

type field struct {
	number uint64
	bytes  []byte
}

func parse(t testing.TB, data []byte) fields {
	all := fields{}
	for len(data) > 0 {
		number, kind, n := protowire.ConsumeTag(data)
		if n < 0 {
			t.Fatal(protowire.ParseError(n))
		}
		var f field
		switch data = data[n:]; kind {
		case protowire.VarintType:
			f.number, n = protowire.ConsumeVarint(data)
		case protowire.Fixed64Type:
			f.number, n = protowire.ConsumeFixed64(data)
		case protowire.BytesType:
			f.bytes, n = protowire.ConsumeBytes(data)
		default:
			t.Fatalf("field %d has the wire type %d", number, kind)
		}
		if n < 0 {
			t.Fatal(protowire.ParseError(n))
		}
		all[number], data = append(all[number], f), data[n:]
	}
	return all
}

func (f fields) one(number protowire.Number) field {
	if len(f[number]) == 0 {
		return field{}
	}
	return f[number][0]
}

// loaded is a file as Perfetto's documentation says that it is understood.
type loaded struct {
	slices   []string // in the order of their ends
	readings []string
	flows    []string // each step, as "from -> to"
}

func load(t testing.TB, data []byte) (l loaded) {
	tracks, names := map[uint64]string{}, map[protowire.Number]map[uint64]string{2: {}, 3: {}}
	var events []fields
	for i, raw := range parse(t, data)[1] {
		packet := parse(t, raw.bytes)
		if cleared := packet.one(13).number&1 != 0; packet.one(10).number == 0 || cleared != (i == 0) {
			t.Fatalf("packet %d breaks its sequence", i)
		}
		for table, entries := range parse(t, packet.one(12).bytes) {
			for _, entry := range entries {
				name := parse(t, entry.bytes)
				names[table][name.one(1).number] = string(name.one(2).bytes)
			}
		}
		if track := parse(t, packet.one(60).bytes); len(track) > 0 {
			name := tracks[track.one(5).number] + "/" + string(track.one(2).bytes)
			if track[3] != nil {
				name = string(parse(t, track.one(3).bytes).one(6).bytes)
			} else if track[8] != nil {
				name += " in " + string(parse(t, track.one(8).bytes).one(6).bytes)
			}
			tracks[track.one(1).number] = name
		} else if packet[11] != nil {
			events = append(events, packet)
		}
	}
	slices.SortStableFunc(events, func(a, b fields) int { return cmp.Compare(a.one(8).number, b.one(8).number) })

	open, flows := map[uint64][]string{}, map[uint64]string{}
	for _, packet := range events {
		event, time := parse(t, packet.one(11).bytes), packet.one(8).number
		track := event.one(11).number
		switch stack, kind := open[track], event.one(9).number; {
		case tracks[track] == "":
			t.Fatalf("track %d is undefined", track)
		case kind == 1:
			slice := fmt.Sprintf("%s@%d", names[2][event.one(10).number], time)
			open[track] = append(stack, slice)
			for _, flow := range event[47] {
				if from, ok := flows[flow.number]; ok {
					l.flows = append(l.flows, from+" -> "+slice)
				}
				flows[flow.number] = slice
			}
		case kind == 2 && len(stack) > 0:
			line := fmt.Sprintf("%s: %s-%d", tracks[track], stack[len(stack)-1], time)
			for _, raw := range event[4] {
				a := parse(t, raw.bytes)
				line += fmt.Sprintf(" %s=%s", names[3][a.one(1).number], cmp.Or(string(a.one(6).bytes), fmt.Sprint(a.one(3).number)))
			}
			l.slices, open[track] = append(l.slices, line), stack[:len(stack)-1]
		case kind == 4:
			l.readings = append(l.readings, fmt.Sprintf("%s: %g@%d", tracks[track], math.Float64frombits(event.one(44).number), time))
		default:
			t.Fatalf("an event of type %d at %d is out of place", kind, time)
		}
	}
	for _, stack := range open {
		if len(stack) > 0 {
			t.Fatalf("%s never ends", stack[0])
		}
	}
	return l
}

// Package perfetto converts any OTF2 trace to the protocol buffers that the Perfetto UI opens.
//
// Each location is a track of its process, and so is each counter. Flows lead from
// an operation through its launches. Events are converted as they are read.
package perfetto

import (
	"bufio"
	"cmp"
	"io"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/reports/timeline"
)

// Format is the name of this format on the command line.
const Format = "perfetto"

// Write converts the trace with the given anchor file. After an error, w holds a part of it.
func Write(w io.Writer, anchor string) error {
	trace, err := timeline.Open(anchor)
	if err != nil {
		return err
	}
	c := &converter{trace: trace, out: bufio.NewWriterSize(w, 1<<16), names: map[name]uint64{}}
	c.emit(c.newPacket(stateCleared))
	for i, p := range trace.Processes {
		if err := c.process(p, uint64(i+1)); err != nil {
			return err
		}
	}
	return c.out.Flush()
}

// A name is a text in one of the tables of interned names.
type name struct {
	table protowire.Number
	text  string
}

// A converter writes one sequence of packets. Perfetto sorts them by time on loading.
type converter struct {
	trace  *timeline.Trace
	out    *bufio.Writer
	err    error // of writing
	tracks uint64
	names  map[name]uint64

	// Messages in the making, kept for their room.
	packet, event, annotation, interned message
}

// process writes p under the given process id, since OTF2 records none.
func (c *converter) process(p *timeline.Process, pid uint64) error {
	links, err := newLinker(c.trace, p, pid)
	if err != nil {
		return err
	}
	parent := c.addTrack(message{}.message(trackProcess, message{}.uint(processPID, pid).text(processName, p.Name)))
	child := func(name string) message { return message{}.uint(trackParent, parent).text(trackName, name) }
	for _, location := range p.Locations {
		var track uint64
		counters := map[*timeline.Counter]uint64{}
		err := c.trace.Walk(location, timeline.Visitor{
			Begin: func(s *timeline.Span) {
				if track == 0 {
					track = c.addTrack(child(location.Name).uint(trackMerging, neverMerge))
				}
				event := c.newEvent(sliceBegin, track).uint(eventNameID, c.intern(internedEventName, s.Name))
				if flow, ok := links.flow(location, s); ok {
					event = event.fixed(eventFlow, flow)
				}
				c.emitEvent(s.Start, event)
			},
			// Only now are all arguments known. Perfetto adds them to the slice.
			End: func(s *timeline.Span) {
				event := c.newEvent(sliceEnd, track)
				for _, arg := range s.Args {
					event = event.message(eventAnnotation, c.annotate(arg))
				}
				c.emitEvent(s.End, event)
			},
			Reading: func(counter *timeline.Counter, time int64, value float64) {
				if counters[counter] == 0 {
					counters[counter] = c.addTrack(child(counter.Name+", "+location.Name).message(trackCounter, message{}.text(counterUnit, counter.Unit)))
				}
				c.emitEvent(time, c.newEvent(counterReading, counters[counter]).double(eventValue, value))
			},
		})
		if err := cmp.Or(err, c.err); err != nil {
			return err
		}
	}
	return nil
}

func (c *converter) annotate(arg timeline.Arg) message {
	m := c.annotation[:0].uint(annotationNameID, c.intern(internedAnnotationName, arg.Name))
	switch v := arg.Value; v.Type {
	case otf2.TypeUint8, otf2.TypeUint16, otf2.TypeUint32, otf2.TypeUint64:
		c.annotation = m.uint(annotationUint, v.Bits)
	case otf2.TypeInt8, otf2.TypeInt16, otf2.TypeInt32, otf2.TypeInt64:
		c.annotation = m.uint(annotationInt, v.Bits)
	case otf2.TypeFloat, otf2.TypeDouble:
		c.annotation = m.double(annotationDouble, v.Float())
	default:
		c.annotation = m.text(annotationString, c.trace.Text(v))
	}
	return c.annotation
}

// intern returns the id of a name. The next event's packet defines it if it is new.
func (c *converter) intern(table protowire.Number, text string) uint64 {
	id, ok := c.names[name{table, text}]
	if !ok {
		id = uint64(len(c.names) + 1)
		c.names[name{table, text}] = id
		c.interned = c.interned.message(table, message{}.uint(nameID, id).text(nameText, text))
	}
	return id
}

func (c *converter) addTrack(descriptor message) (uuid uint64) {
	c.tracks++
	c.emit(c.newPacket(stateNeeded).message(packetTrack, descriptor.uint(trackUUID, c.tracks)))
	return c.tracks
}

func (c *converter) newEvent(kind, track uint64) message {
	return c.event[:0].uint(eventType, kind).uint(eventTrack, track)
}

func (c *converter) emitEvent(time int64, event message) {
	packet := c.newPacket(stateNeeded).uint(packetTimestamp, uint64(time))
	if len(c.interned) > 0 {
		packet = packet.message(packetInterned, c.interned)
	}
	c.event, c.interned = event, c.interned[:0]
	c.emit(packet.message(packetEvent, event))
}

func (c *converter) newPacket(flags uint64) message {
	return c.packet[:0].uint(packetSequence, 1).uint(packetFlags, flags)
}

func (c *converter) emit(packet message) {
	c.packet = packet
	_, c.err = c.out.Write(message(c.out.AvailableBuffer()).message(tracePacket, packet))
}

package perfetto

import (
	"math"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// Field numbers and enum values, by message, from protos/perfetto/trace in Perfetto's source.
const (
	tracePacket = 1

	packetTimestamp = 8
	packetSequence  = 10
	packetEvent     = 11
	packetInterned  = 12
	packetFlags     = 13
	packetTrack     = 60
	stateCleared    = 1
	stateNeeded     = 2

	trackUUID    = 1
	trackName    = 2
	trackProcess = 3
	trackParent  = 5
	trackCounter = 8
	trackMerging = 15
	neverMerge   = 2

	processPID  = 1
	processName = 6

	counterUnit = 6

	eventAnnotation = 4
	eventType       = 9
	eventNameID     = 10
	eventTrack      = 11
	eventValue      = 44
	eventFlow       = 47
	sliceBegin      = 1
	sliceEnd        = 2
	counterReading  = 4

	annotationNameID = 1
	annotationUint   = 3
	annotationInt    = 4
	annotationDouble = 5
	annotationString = 6

	internedEventName      = 2
	internedAnnotationName = 3
	nameID                 = 1
	nameText               = 2
)

// A message is an encoded protocol buffer. Its methods append a field.
type message []byte

func (m message) uint(field protowire.Number, v uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), v)
}

func (m message) fixed(field protowire.Number, v uint64) message {
	return protowire.AppendFixed64(protowire.AppendTag(m, field, protowire.Fixed64Type), v)
}

func (m message) double(field protowire.Number, v float64) message {
	return m.fixed(field, math.Float64bits(v))
}

func (m message) text(field protowire.Number, v string) message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), strings.ToValidUTF8(v, "\ufffd"))
}

func (m message) message(field protowire.Number, v message) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), v)
}

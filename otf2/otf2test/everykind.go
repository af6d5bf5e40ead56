package otf2test

import (
	"math"
	"testing"

	"github.com/sparsetrace/sparsetrace/otf2"
)

// EveryKind starts a sound trace that holds each kind of definition, event,
// value and marker of OTF2 3.0, and returns it with the events of its location 0.
// As far as they can, the fields of a record differ from each other and from
// zero, and numbers fill their width. Its location 1 is another process, and idle.
func EveryKind(t testing.TB) (*Trace, []otf2.Event) {
	t.Helper()
	w := New(t)
	thread, out := w.Thread()
	w.defineSystem()
	w.defineCode()
	w.defineRanks()
	w.defineIO()
	var attributes []otf2.AttributeValue
	for _, v := range everyValue(w.Strings.Intern("text")) {
		ref := w.Attributes.Add(otf2.Attribute{Name: v.Type.String(), Description: "of that type", Type: v.Type})
		attributes = append(attributes, otf2.AttributeValue{Attribute: ref, Value: v})
	}
	var events []otf2.Event
	for i, record := range everyEvent(w.Strings.Intern("solver"), w.Strings.Intern("-n"), w.Strings.Intern("12")) {
		e := otf2.Event{Time: 1<<40 + uint64(i), Record: record}
		if first := i % 30; first < len(attributes) {
			e.Attributes = attributes[first:min(first+3, len(attributes))]
		}
		Must(t, out.Write(e))
		events = append(events, e)
	}
	w.Markers.Defs.Add(otf2.MarkerDef{Group: "tuning", Category: "note", Severity: otf2.SeverityLow})
	warning := w.Markers.Defs.Add(otf2.MarkerDef{Group: "tuning", Category: "warning", Severity: otf2.SeverityHigh})
	w.Markers.List = []otf2.Marker{
		{Time: 1<<40 + 9, Duration: 5, Def: warning, ScopeType: otf2.MarkerScopeLocation, Scope: uint64(thread) + 1, Text: "idle"},
		{Time: 1<<40 + 2, Duration: 7, Text: "warm"},
	}
	return w, events
}

func (w *Trace) properties() []otf2.Property {
	return []otf2.Property{{Name: "GHz", Value: otf2.Double(1.75)}, {Name: "maker", Value: w.StringValue("Acme")}}
}

func (w *Trace) defineSystem() {
	w.Paradigms = []otf2.ParadigmDef{{
		Paradigm: otf2.ParadigmMPI, Name: "MPI", Class: otf2.ParadigmClassProcess,
		Properties: []otf2.ParadigmProperty{{Key: otf2.PropertyRmaWinNameTemplate, Value: w.StringValue("Win ${id}")}},
	}}
	socket := w.SystemTree.Add(otf2.SystemTreeNode{
		Name: "socket 1", Class: "socket", Parent: w.Host, Domains: []otf2.SystemTreeDomain{otf2.DomainSocket}, Properties: w.properties(),
	})
	child := w.LocationGroups.Add(otf2.LocationGroup{Name: "Child", Type: otf2.LocationGroupProcess, Parent: socket, Creator: w.Process, Properties: w.properties()})
	idle := w.Locations.Add(otf2.Location{Name: "Idle", Type: otf2.LocationCPUThread, Group: child, Properties: w.properties()})
	var class otf2.MetricClass
	for _, t := range []otf2.Type{otf2.TypeInt64, otf2.TypeUint64, otf2.TypeDouble} {
		class.Members = append(class.Members, w.MetricMembers.Add(otf2.MetricMember{
			Name: t.String(), Description: "a gauge", Type: otf2.MetricTypeUser, Mode: otf2.MetricRelativeNext, ValueType: t, Base: otf2.BaseDecimal, Exponent: -3, Unit: "W",
		}))
	}
	class.Occurrence, class.Recorder = otf2.MetricAsynchronous, otf2.RecorderAbstract
	w.Metrics.Add(otf2.MetricInstance{Class: w.Metrics.Add(class), ScopeType: otf2.ScopeSystemTreeNode, Scope: uint64(socket)})
	w.MetricRecorders = []otf2.MetricRecorder{{Recorder: idle}}
	for _, t := range []otf2.ParameterType{otf2.ParameterTypeUint64, otf2.ParameterTypeString, otf2.ParameterTypeInt64} {
		w.Parameters.Add(otf2.Parameter{Name: t.String(), Type: t})
	}
}

func (w *Trace) defineCode() {
	outer := w.Region("main")
	inner := w.Regions.Add(otf2.Region{
		Name: "solve", CanonicalName: "_Z5solvev", Description: "one step", Role: otf2.RoleLoop, Paradigm: otf2.ParadigmOpenMP,
		Flags: otf2.RegionFlagPhase | otf2.RegionFlagDynamic, File: "solve.cc", BeginLine: 1<<31 + 11, EndLine: 1<<31 + 22,
	})
	w.Callsites.Add(otf2.Callsite{File: "main.cc", Line: 7, Entered: inner, Left: outer})
	root := w.Callpaths.Add(otf2.Callpath{Parent: otf2.NoCallpath, Region: outer})
	w.Callpaths.Add(otf2.Callpath{Parent: root, Region: inner, Parameters: []otf2.CallpathParameter{{Parameter: 2, Value: otf2.Int64(-4)}}})
	w.SourceCodeLocations.Add(otf2.SourceCodeLocation{File: "main.cc", Line: 3})
	line := w.SourceCodeLocations.Add(otf2.SourceCodeLocation{File: "solve.cc", Line: 15})
	frame := w.CallingContexts.Add(otf2.CallingContext{Region: outer, Source: otf2.NoSourceCodeLocation, Parent: otf2.NoCallingContext})
	w.CallingContexts.Add(otf2.CallingContext{Region: inner, Source: line, Parent: frame, Properties: w.properties()})
	w.InterruptGenerators.Add(otf2.InterruptGenerator{Name: "timer", Mode: otf2.InterruptModeTime, Base: otf2.BaseDecimal, Exponent: -6, Period: 100})
	w.InterruptGenerators.Add(otf2.InterruptGenerator{Name: "cycles", Mode: otf2.InterruptModeCount, Base: otf2.BaseBinary, Exponent: 10, Period: 1 << 40})
}

func (w *Trace) defineRanks() {
	group := func(t otf2.GroupType, members ...uint64) otf2.GroupRef {
		return w.Groups.Add(otf2.Group{Name: t.String(), Type: t, Paradigm: otf2.ParadigmMPI, Members: members})
	}
	group(otf2.GroupCommLocations, 0, 1)
	all, first, second := group(otf2.GroupCommGroup, 0, 1), group(otf2.GroupCommGroup, 0), group(otf2.GroupCommGroup, 1)
	world := w.Comms.Add(otf2.Comm{Name: "world", Group: all, Parent: otf2.NoComm})
	w.Comms.Add(otf2.Comm{Name: "bridge", Group: first, Parent: world, Inter: true, OtherGroup: second})
	grid := w.Comms.Add(otf2.Comm{Name: "grid", Group: all, Parent: world, Flags: otf2.CommFlagCreateDestroyEvents})
	for _, name := range []string{"halo", "counters", "table"} {
		w.RmaWins.Add(otf2.RmaWin{Name: name, Comm: grid, Flags: otf2.RmaWinFlagCreateDestroyEvents})
	}
	x := w.CartDimensions.Add(otf2.CartDimension{Name: "x", Size: 3, Periodicity: otf2.CartPeriodicTrue})
	y := w.CartDimensions.Add(otf2.CartDimension{Name: "y", Size: 5})
	w.CartTopologies.Add(otf2.CartTopology{
		Name: "mesh", Comm: grid, Dimensions: []otf2.CartDimensionRef{y, x},
		Coordinates: []otf2.CartCoordinate{{Rank: 0, Position: []uint32{3, 1}}, {Rank: 1, Position: []uint32{4, 2}}},
	})
}

func (w *Trace) defineIO() {
	w.IOParadigms.Add(otf2.IOParadigm{Identification: "MPI-IO", Name: "MPI I/O", Class: otf2.IOParadigmClassParallel})
	posix := w.IOParadigms.Add(otf2.IOParadigm{
		Identification: "POSIX", Name: "POSIX I/O", Flags: otf2.IOParadigmFlagOS,
		Properties: []otf2.IOParadigmProperty{{Key: otf2.IOPropertyVersion, Value: w.StringValue("2008")}},
	})
	w.IOFiles.Add(otf2.IOFile{Name: "/data", Scope: w.Host, Directory: true})
	w.IOFiles.Add(otf2.IOFile{Name: "/data/in", Scope: 1})
	file := w.IOFiles.Add(otf2.IOFile{Name: "/data/out", Scope: 1, Properties: w.properties()})
	stream := w.IOHandles.Add(otf2.IOHandle{Name: "stream", File: otf2.NoIOFile, Comm: otf2.NoComm, Parent: otf2.NoIOHandle})
	w.IOHandles.Add(otf2.IOHandle{Name: "fd 3", File: file, Paradigm: posix, Comm: 2, Parent: stream})
	w.IOHandles.Add(otf2.IOHandle{
		Name: "fd 1", File: file, Paradigm: posix, Flags: otf2.IOHandleFlagPreCreated, Comm: otf2.NoComm, Parent: otf2.NoIOHandle,
		HasState: true, Mode: otf2.IOAccessWriteOnly, Status: otf2.IOStatusAppend,
	})
}

func everyValue(text otf2.StringRef) []otf2.Value {
	return []otf2.Value{
		otf2.Uint8(200), otf2.Uint16(60000), otf2.Uint32(4e9), otf2.Uint64(1e19), otf2.Int8(-100), otf2.Int16(-30000), otf2.Int32(-2e9), otf2.Int64(-9e18),
		otf2.Float(0.5), otf2.Double(-2.25), text.Value(), otf2.AttributeRef(1).Value(), otf2.LocationRef(1).Value(), otf2.RegionRef(1).Value(),
		otf2.GroupRef(1).Value(), otf2.MetricRef(1).Value(), otf2.CommRef(2).Value(), otf2.ParameterRef(1).Value(), otf2.RmaWinRef(1).Value(),
		otf2.SourceCodeLocationRef(1).Value(), otf2.CallingContextRef(1).Value(), otf2.InterruptGeneratorRef(1).Value(),
		otf2.IOFileRef(1).Value(), otf2.IOHandleRef(1).Value(), otf2.LocationGroupRef(1).Value(),
	}
}

func everyEvent(name, flag, number otf2.StringRef) []otf2.Record {
	const (
		a, b    = 1<<31 + 1, 1<<31 + 2
		x, y, z = 1<<63 + 3, 1<<63 + 4, 1<<63 + 5
	)
	return []otf2.Record{
		otf2.ProgramBegin{Name: name, Arguments: []otf2.StringRef{flag, number}},
		otf2.Enter{Region: 1},
		otf2.Metric{Metric: 1, Values: []otf2.Value{otf2.Int64(-7), otf2.Uint64(x), otf2.Double(61.5)}},
		otf2.ParameterString{Parameter: 1, Value: flag},
		otf2.ParameterInt{Parameter: 2, Value: math.MinInt64 + 1},
		otf2.ParameterUnsignedInt{Parameter: 0, Value: x},
		otf2.BufferFlush{Stop: 1<<40 + 7},
		otf2.MeasurementOnOff{Mode: otf2.MeasurementOff},
		otf2.CallingContextEnter{Context: 1, UnwindDistance: 3},
		otf2.CallingContextSample{Context: 0, UnwindDistance: 2, Generator: 1},
		otf2.CallingContextLeave{Context: 1},
		otf2.CommCreate{Comm: 2},
		otf2.MpiSend{Receiver: 1, Comm: 2, Tag: a, Bytes: x},
		otf2.MpiIsend{Receiver: 1, Comm: 2, Tag: a, Bytes: x, Request: y},
		otf2.MpiIsendComplete{Request: y},
		otf2.MpiRecv{Sender: 1, Comm: 2, Tag: a, Bytes: x},
		otf2.MpiIrecvRequest{Request: z},
		otf2.MpiRequestTest{Request: z},
		otf2.MpiIrecv{Sender: 1, Comm: 2, Tag: a, Bytes: x, Request: z},
		otf2.MpiRequestCancelled{Request: x},
		otf2.MpiCollectiveBegin{},
		otf2.MpiCollectiveEnd{Op: otf2.OpScatterv, Comm: 2, Root: 1, Sent: x, Received: y},
		otf2.NonBlockingCollectiveRequest{Request: z},
		otf2.NonBlockingCollectiveComplete{Op: otf2.OpAllreduce, Comm: 2, Root: otf2.RootNone, Sent: x, Received: y, Request: z},
		otf2.OmpFork{Threads: a},
		otf2.OmpAcquireLock{Lock: a, Order: b},
		otf2.OmpReleaseLock{Lock: a, Order: b},
		otf2.OmpTaskCreate{Task: x},
		otf2.OmpTaskSwitch{Task: y},
		otf2.OmpTaskComplete{Task: z},
		otf2.OmpJoin{},
		otf2.RmaWinCreate{Win: 2},
		otf2.RmaCollectiveBegin{},
		otf2.RmaCollectiveEnd{Op: otf2.OpAllocate, Level: otf2.RmaSyncLevelProcess | otf2.RmaSyncLevelMemory, Win: 2, Root: 1, Sent: x, Received: y},
		otf2.RmaGroupSync{Level: otf2.RmaSyncLevelProcess, Win: 2, Group: 3},
		otf2.RmaRequestLock{Win: 2, Remote: 0, Lock: x, Type: otf2.LockShared},
		otf2.RmaAcquireLock{Win: 2, Remote: 0, Lock: x, Type: otf2.LockShared},
		otf2.RmaTryLock{Win: 2, Remote: 1, Lock: y, Type: otf2.LockExclusive},
		otf2.RmaReleaseLock{Win: 2, Remote: 1, Lock: x},
		otf2.RmaSync{Win: 0, Remote: 1, Type: otf2.RmaSyncNotifyOut},
		otf2.RmaWaitChange{Win: 1},
		otf2.RmaPut{Win: 2, Remote: 1, Bytes: x, Matching: y},
		otf2.RmaGet{Win: 2, Remote: 1, Bytes: x, Matching: z},
		otf2.RmaAtomic{Win: 2, Remote: 1, Type: otf2.RmaAtomicFetchAndAdd, Sent: x, Received: y, Matching: z},
		otf2.RmaOpTest{Win: 2, Matching: x},
		otf2.RmaOpCompleteBlocking{Win: 2, Matching: y},
		otf2.RmaOpCompleteNonBlocking{Win: 2, Matching: z},
		otf2.RmaOpCompleteRemote{Win: 2, Matching: z},
		otf2.RmaWinDestroy{Win: 2},
		otf2.ThreadFork{Model: otf2.ParadigmOpenMP, Threads: a},
		otf2.ThreadTeamBegin{Team: 2},
		otf2.ThreadAcquireLock{Model: otf2.ParadigmPthread, Lock: a, Order: b},
		otf2.ThreadReleaseLock{Model: otf2.ParadigmPthread, Lock: a, Order: b},
		otf2.ThreadTaskCreate{Team: 2, Creator: 1, Generation: b},
		otf2.ThreadTaskSwitch{Team: 2, Creator: 1, Generation: b},
		otf2.ThreadTaskComplete{Team: 2, Creator: 1, Generation: b},
		otf2.ThreadTeamEnd{Team: 2},
		otf2.ThreadJoin{Model: otf2.ParadigmOpenMP},
		otf2.ThreadCreate{Contingent: 2, Sequence: x},
		otf2.ThreadBegin{Contingent: 2, Sequence: x},
		otf2.ThreadEnd{Contingent: 2, Sequence: y},
		otf2.ThreadWait{Contingent: 2, Sequence: y},
		otf2.IOCreateHandle{Handle: 1, Mode: otf2.IOAccessReadWrite, Creation: otf2.IOCreationCreate | otf2.IOCreationUnique, Status: otf2.IOStatusDeleteOnClose},
		otf2.IODuplicateHandle{Old: 1, New: 2, Status: otf2.IOStatusNonBlocking},
		otf2.IOSeek{Handle: 1, Offset: -1 << 40, Whence: otf2.IOSeekFromEnd, Result: x},
		otf2.IOChangeStatusFlags{Handle: 1, Status: otf2.IOStatusSync | otf2.IOStatusAsync},
		otf2.IOOperationBegin{Handle: 1, Mode: otf2.IOOperationFlush, Flags: otf2.IOOperationFlagNonBlocking | otf2.IOOperationFlagCollective, Bytes: x, Matching: y},
		otf2.IOOperationIssued{Handle: 1, Matching: y},
		otf2.IOOperationTest{Handle: 1, Matching: y},
		otf2.IOOperationComplete{Handle: 1, Bytes: x, Matching: y},
		otf2.IOOperationCancelled{Handle: 1, Matching: z},
		otf2.IOTryLock{Handle: 2, Type: otf2.LockShared},
		otf2.IOAcquireLock{Handle: 2, Type: otf2.LockShared},
		otf2.IOReleaseLock{Handle: 2, Type: otf2.LockShared},
		otf2.IODestroyHandle{Handle: 1},
		otf2.IODeleteFile{Paradigm: 1, File: 2},
		otf2.CommDestroy{Comm: 2},
		otf2.Leave{Region: 1},
		otf2.ProgramEnd{ExitStatus: -2},
	}
}

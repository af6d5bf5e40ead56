// Code generated from otf2/internal/gen/otf2.txt. DO NOT EDIT.

package otf2

import "github.com/sparsetrace/sparsetrace/otf2/internal/capi"

// Enter begins a span of a region.
type Enter struct {
	Region RegionRef
}

func (r Enter) visit(v visitor) {
	v.ref(reference{refRegion, uint64(r.Region), false})
}

func (r Enter) write(w *EventWriter, e Event) error {
	return w.write(capi.KindEnter, e.Time, e.Attributes, uintptr(r.Region))
}

// Leave ends the innermost span.
type Leave struct {
	Region RegionRef
}

func (r Leave) visit(v visitor) {
	v.ref(reference{refRegion, uint64(r.Region), false})
}

func (r Leave) write(w *EventWriter, e Event) error {
	return w.write(capi.KindLeave, e.Time, e.Attributes, uintptr(r.Region))
}

// Metric holds a value for each member of a metric class or instance.
type Metric struct {
	Metric MetricRef
	Values []Value
}

func (r Metric) visit(v visitor) {
	v.ref(reference{refMetric, uint64(r.Metric), false})
}

// ParameterString gives a parameter of the innermost span a text.
type ParameterString struct {
	Parameter ParameterRef
	Value     StringRef
}

func (r ParameterString) visit(v visitor) {
	v.ref(reference{refParameter, uint64(r.Parameter), false})
	v.ref(reference{refString, uint64(r.Value), false})
}

func (r ParameterString) write(w *EventWriter, e Event) error {
	return w.write(capi.KindParameterString, e.Time, e.Attributes, uintptr(r.Parameter), uintptr(r.Value))
}

// ParameterInt gives a parameter of the innermost span a signed value.
type ParameterInt struct {
	Parameter ParameterRef
	Value     int64
}

func (r ParameterInt) visit(v visitor) {
	v.ref(reference{refParameter, uint64(r.Parameter), false})
}

func (r ParameterInt) write(w *EventWriter, e Event) error {
	return w.write(capi.KindParameterInt, e.Time, e.Attributes, uintptr(r.Parameter), uintptr(r.Value))
}

// ParameterUnsignedInt gives a parameter of the innermost span an unsigned value.
type ParameterUnsignedInt struct {
	Parameter ParameterRef
	Value     uint64
}

func (r ParameterUnsignedInt) visit(v visitor) {
	v.ref(reference{refParameter, uint64(r.Parameter), false})
}

func (r ParameterUnsignedInt) write(w *EventWriter, e Event) error {
	return w.write(capi.KindParameterUnsignedInt, e.Time, e.Attributes, uintptr(r.Parameter), uintptr(r.Value))
}

// ProgramBegin opens the events of a process with its command line.
type ProgramBegin struct {
	Name      StringRef
	Arguments []StringRef
}

func (r ProgramBegin) visit(v visitor) {
	v.ref(reference{refString, uint64(r.Name), true})
	for _, id := range r.Arguments {
		v.ref(reference{refString, uint64(id), false})
	}
}

// ProgramEnd closes the events of a process. An unknown status is math.MinInt64.
type ProgramEnd struct {
	ExitStatus int64
}

func (r ProgramEnd) visit(v visitor) {
}

func (r ProgramEnd) write(w *EventWriter, e Event) error {
	return w.write(capi.KindProgramEnd, e.Time, e.Attributes, uintptr(r.ExitStatus))
}

// BufferFlush marks a pause, until the tick Stop, in which the tracer wrote out its events.
type BufferFlush struct {
	Stop uint64
}

func (r BufferFlush) visit(v visitor) {
}

func (r BufferFlush) write(w *EventWriter, e Event) error {
	return w.write(capi.KindBufferFlush, e.Time, e.Attributes, uintptr(r.Stop))
}

// MeasurementOnOff marks where the tracer stopped or resumed recording.
type MeasurementOnOff struct {
	Mode MeasurementMode
}

func (r MeasurementOnOff) visit(v visitor) {
}

func (r MeasurementOnOff) write(w *EventWriter, e Event) error {
	return w.write(capi.KindMeasurementOnOff, e.Time, e.Attributes, uintptr(r.Mode))
}

// CallingContextEnter begins a span of a context's region. UnwindDistance is one more than the frames that are new.
type CallingContextEnter struct {
	Context        CallingContextRef
	UnwindDistance uint32
}

func (r CallingContextEnter) visit(v visitor) {
	v.ref(reference{refCallingContext, uint64(r.Context), false})
}

func (r CallingContextEnter) write(w *EventWriter, e Event) error {
	return w.write(capi.KindCallingContextEnter, e.Time, e.Attributes, uintptr(r.Context), uintptr(r.UnwindDistance))
}

// CallingContextLeave ends the span of a context's region.
type CallingContextLeave struct {
	Context CallingContextRef
}

func (r CallingContextLeave) visit(v visitor) {
	v.ref(reference{refCallingContext, uint64(r.Context), false})
}

func (r CallingContextLeave) write(w *EventWriter, e Event) error {
	return w.write(capi.KindCallingContextLeave, e.Time, e.Attributes, uintptr(r.Context))
}

// CallingContextSample is the stack that a sampler saw.
type CallingContextSample struct {
	Context        CallingContextRef
	UnwindDistance uint32
	Generator      InterruptGeneratorRef
}

func (r CallingContextSample) visit(v visitor) {
	v.ref(reference{refCallingContext, uint64(r.Context), true})
	v.ref(reference{refInterruptGenerator, uint64(r.Generator), true})
}

func (r CallingContextSample) write(w *EventWriter, e Event) error {
	return w.write(capi.KindCallingContextSample, e.Time, e.Attributes, uintptr(r.Context), uintptr(r.UnwindDistance), uintptr(r.Generator))
}

// CommCreate is the making of a communicator that has CommFlagCreateDestroyEvents.
type CommCreate struct {
	Comm CommRef
}

func (r CommCreate) visit(v visitor) {
	v.ref(reference{refComm, uint64(r.Comm), false})
}

func (r CommCreate) write(w *EventWriter, e Event) error {
	return w.write(capi.KindCommCreate, e.Time, e.Attributes, uintptr(r.Comm))
}

// CommDestroy is the end of a communicator that has CommFlagCreateDestroyEvents.
type CommDestroy struct {
	Comm CommRef
}

func (r CommDestroy) visit(v visitor) {
	v.ref(reference{refComm, uint64(r.Comm), false})
}

func (r CommDestroy) write(w *EventWriter, e Event) error {
	return w.write(capi.KindCommDestroy, e.Time, e.Attributes, uintptr(r.Comm))
}

// MpiSend is a blocking send to a rank of the communicator.
type MpiSend struct {
	Receiver uint32
	Comm     CommRef
	Tag      uint32
	Bytes    uint64
}

func (r MpiSend) visit(v visitor) {
	v.ref(reference{refComm, uint64(r.Comm), false})
}

func (r MpiSend) write(w *EventWriter, e Event) error {
	return w.write(capi.KindMpiSend, e.Time, e.Attributes, uintptr(r.Receiver), uintptr(r.Comm), uintptr(r.Tag), uintptr(r.Bytes))
}

// MpiIsend starts a send that does not block.
type MpiIsend struct {
	Receiver uint32
	Comm     CommRef
	Tag      uint32
	Bytes    uint64
	Request  uint64
}

func (r MpiIsend) visit(v visitor) {
	v.ref(reference{refComm, uint64(r.Comm), false})
}

func (r MpiIsend) write(w *EventWriter, e Event) error {
	return w.write(capi.KindMpiIsend, e.Time, e.Attributes, uintptr(r.Receiver), uintptr(r.Comm), uintptr(r.Tag), uintptr(r.Bytes), uintptr(r.Request))
}

// MpiIsendComplete ends the send that has the same Request.
type MpiIsendComplete struct {
	Request uint64
}

func (r MpiIsendComplete) visit(v visitor) {
}

func (r MpiIsendComplete) write(w *EventWriter, e Event) error {
	return w.write(capi.KindMpiIsendComplete, e.Time, e.Attributes, uintptr(r.Request))
}

// MpiRecv is the arrival of a message in a blocking receive.
type MpiRecv struct {
	Sender uint32
	Comm   CommRef
	Tag    uint32
	Bytes  uint64
}

func (r MpiRecv) visit(v visitor) {
	v.ref(reference{refComm, uint64(r.Comm), false})
}

func (r MpiRecv) write(w *EventWriter, e Event) error {
	return w.write(capi.KindMpiRecv, e.Time, e.Attributes, uintptr(r.Sender), uintptr(r.Comm), uintptr(r.Tag), uintptr(r.Bytes))
}

// MpiIrecvRequest starts a receive that does not block.
type MpiIrecvRequest struct {
	Request uint64
}

func (r MpiIrecvRequest) visit(v visitor) {
}

func (r MpiIrecvRequest) write(w *EventWriter, e Event) error {
	return w.write(capi.KindMpiIrecvRequest, e.Time, e.Attributes, uintptr(r.Request))
}

// MpiIrecv ends the receive that has the same Request.
type MpiIrecv struct {
	Sender  uint32
	Comm    CommRef
	Tag     uint32
	Bytes   uint64
	Request uint64
}

func (r MpiIrecv) visit(v visitor) {
	v.ref(reference{refComm, uint64(r.Comm), false})
}

func (r MpiIrecv) write(w *EventWriter, e Event) error {
	return w.write(capi.KindMpiIrecv, e.Time, e.Attributes, uintptr(r.Sender), uintptr(r.Comm), uintptr(r.Tag), uintptr(r.Bytes), uintptr(r.Request))
}

// MpiRequestTest is a poll that found a request unfinished.
type MpiRequestTest struct {
	Request uint64
}

func (r MpiRequestTest) visit(v visitor) {
}

func (r MpiRequestTest) write(w *EventWriter, e Event) error {
	return w.write(capi.KindMpiRequestTest, e.Time, e.Attributes, uintptr(r.Request))
}

// MpiRequestCancelled ends a request that was withdrawn.
type MpiRequestCancelled struct {
	Request uint64
}

func (r MpiRequestCancelled) visit(v visitor) {
}

func (r MpiRequestCancelled) write(w *EventWriter, e Event) error {
	return w.write(capi.KindMpiRequestCancelled, e.Time, e.Attributes, uintptr(r.Request))
}

// MpiCollectiveBegin starts a blocking collective operation.
type MpiCollectiveBegin struct{}

func (r MpiCollectiveBegin) visit(v visitor) {
}

func (r MpiCollectiveBegin) write(w *EventWriter, e Event) error {
	return w.write(capi.KindMpiCollectiveBegin, e.Time, e.Attributes)
}

// MpiCollectiveEnd ends a blocking collective operation. Root is a rank, or one of [RootNone], [RootSelf] and [RootThisGroup].
type MpiCollectiveEnd struct {
	Op       CollectiveOp
	Comm     CommRef
	Root     uint32
	Sent     uint64
	Received uint64
}

func (r MpiCollectiveEnd) visit(v visitor) {
	v.ref(reference{refComm, uint64(r.Comm), false})
}

func (r MpiCollectiveEnd) write(w *EventWriter, e Event) error {
	return w.write(capi.KindMpiCollectiveEnd, e.Time, e.Attributes, uintptr(r.Op), uintptr(r.Comm), uintptr(r.Root), uintptr(r.Sent), uintptr(r.Received))
}

// NonBlockingCollectiveRequest starts a collective operation that does not block.
type NonBlockingCollectiveRequest struct {
	Request uint64
}

func (r NonBlockingCollectiveRequest) visit(v visitor) {
}

func (r NonBlockingCollectiveRequest) write(w *EventWriter, e Event) error {
	return w.write(capi.KindNonBlockingCollectiveRequest, e.Time, e.Attributes, uintptr(r.Request))
}

// NonBlockingCollectiveComplete ends the collective operation that has the same Request.
type NonBlockingCollectiveComplete struct {
	Op       CollectiveOp
	Comm     CommRef
	Root     uint32
	Sent     uint64
	Received uint64
	Request  uint64
}

func (r NonBlockingCollectiveComplete) visit(v visitor) {
	v.ref(reference{refComm, uint64(r.Comm), false})
}

func (r NonBlockingCollectiveComplete) write(w *EventWriter, e Event) error {
	return w.write(capi.KindNonBlockingCollectiveComplete, e.Time, e.Attributes, uintptr(r.Op), uintptr(r.Comm), uintptr(r.Root), uintptr(r.Sent), uintptr(r.Received), uintptr(r.Request))
}

// OmpFork is [ThreadFork] as written before OTF2 1.2.
type OmpFork struct {
	Threads uint32
}

func (r OmpFork) visit(v visitor) {
}

func (r OmpFork) write(w *EventWriter, e Event) error {
	return w.write(capi.KindOmpFork, e.Time, e.Attributes, uintptr(r.Threads))
}

// OmpJoin is [ThreadJoin] as written before OTF2 1.2.
type OmpJoin struct{}

func (r OmpJoin) visit(v visitor) {
}

func (r OmpJoin) write(w *EventWriter, e Event) error {
	return w.write(capi.KindOmpJoin, e.Time, e.Attributes)
}

// OmpAcquireLock is [ThreadAcquireLock] as written before OTF2 1.2.
type OmpAcquireLock struct {
	Lock  uint32
	Order uint32
}

func (r OmpAcquireLock) visit(v visitor) {
}

func (r OmpAcquireLock) write(w *EventWriter, e Event) error {
	return w.write(capi.KindOmpAcquireLock, e.Time, e.Attributes, uintptr(r.Lock), uintptr(r.Order))
}

// OmpReleaseLock is [ThreadReleaseLock] as written before OTF2 1.2.
type OmpReleaseLock struct {
	Lock  uint32
	Order uint32
}

func (r OmpReleaseLock) visit(v visitor) {
}

func (r OmpReleaseLock) write(w *EventWriter, e Event) error {
	return w.write(capi.KindOmpReleaseLock, e.Time, e.Attributes, uintptr(r.Lock), uintptr(r.Order))
}

// OmpTaskCreate is [ThreadTaskCreate] as written before OTF2 1.2.
type OmpTaskCreate struct {
	Task uint64
}

func (r OmpTaskCreate) visit(v visitor) {
}

func (r OmpTaskCreate) write(w *EventWriter, e Event) error {
	return w.write(capi.KindOmpTaskCreate, e.Time, e.Attributes, uintptr(r.Task))
}

// OmpTaskSwitch is [ThreadTaskSwitch] as written before OTF2 1.2.
type OmpTaskSwitch struct {
	Task uint64
}

func (r OmpTaskSwitch) visit(v visitor) {
}

func (r OmpTaskSwitch) write(w *EventWriter, e Event) error {
	return w.write(capi.KindOmpTaskSwitch, e.Time, e.Attributes, uintptr(r.Task))
}

// OmpTaskComplete is [ThreadTaskComplete] as written before OTF2 1.2.
type OmpTaskComplete struct {
	Task uint64
}

func (r OmpTaskComplete) visit(v visitor) {
}

func (r OmpTaskComplete) write(w *EventWriter, e Event) error {
	return w.write(capi.KindOmpTaskComplete, e.Time, e.Attributes, uintptr(r.Task))
}

// RmaWinCreate is the making of a window that has RmaWinFlagCreateDestroyEvents.
type RmaWinCreate struct {
	Win RmaWinRef
}

func (r RmaWinCreate) visit(v visitor) {
	v.ref(reference{refRmaWin, uint64(r.Win), false})
}

func (r RmaWinCreate) write(w *EventWriter, e Event) error {
	return w.write(capi.KindRmaWinCreate, e.Time, e.Attributes, uintptr(r.Win))
}

// RmaWinDestroy is the end of a window that has RmaWinFlagCreateDestroyEvents.
type RmaWinDestroy struct {
	Win RmaWinRef
}

func (r RmaWinDestroy) visit(v visitor) {
	v.ref(reference{refRmaWin, uint64(r.Win), false})
}

func (r RmaWinDestroy) write(w *EventWriter, e Event) error {
	return w.write(capi.KindRmaWinDestroy, e.Time, e.Attributes, uintptr(r.Win))
}

// RmaCollectiveBegin starts an operation of all ranks of a window.
type RmaCollectiveBegin struct{}

func (r RmaCollectiveBegin) visit(v visitor) {
}

func (r RmaCollectiveBegin) write(w *EventWriter, e Event) error {
	return w.write(capi.KindRmaCollectiveBegin, e.Time, e.Attributes)
}

// RmaCollectiveEnd ends an operation of all ranks of a window.
type RmaCollectiveEnd struct {
	Op       CollectiveOp
	Level    RmaSyncLevel
	Win      RmaWinRef
	Root     uint32
	Sent     uint64
	Received uint64
}

func (r RmaCollectiveEnd) visit(v visitor) {
	v.ref(reference{refRmaWin, uint64(r.Win), false})
}

func (r RmaCollectiveEnd) write(w *EventWriter, e Event) error {
	return w.write(capi.KindRmaCollectiveEnd, e.Time, e.Attributes, uintptr(r.Op), uintptr(r.Level), uintptr(r.Win), uintptr(r.Root), uintptr(r.Sent), uintptr(r.Received))
}

// RmaGroupSync synchronises some of a window's ranks.
type RmaGroupSync struct {
	Level RmaSyncLevel
	Win   RmaWinRef
	Group GroupRef
}

func (r RmaGroupSync) visit(v visitor) {
	v.ref(reference{refRmaWin, uint64(r.Win), false})
	v.ref(reference{refGroup, uint64(r.Group), true})
}

func (r RmaGroupSync) write(w *EventWriter, e Event) error {
	return w.write(capi.KindRmaGroupSync, e.Time, e.Attributes, uintptr(r.Level), uintptr(r.Win), uintptr(r.Group))
}

// RmaRequestLock asks for a lock that is granted later.
type RmaRequestLock struct {
	Win    RmaWinRef
	Remote uint32
	Lock   uint64
	Type   LockType
}

func (r RmaRequestLock) visit(v visitor) {
	v.ref(reference{refRmaWin, uint64(r.Win), false})
}

func (r RmaRequestLock) write(w *EventWriter, e Event) error {
	return w.write(capi.KindRmaRequestLock, e.Time, e.Attributes, uintptr(r.Win), uintptr(r.Remote), uintptr(r.Lock), uintptr(r.Type))
}

// RmaAcquireLock is the grant of a lock.
type RmaAcquireLock struct {
	Win    RmaWinRef
	Remote uint32
	Lock   uint64
	Type   LockType
}

func (r RmaAcquireLock) visit(v visitor) {
	v.ref(reference{refRmaWin, uint64(r.Win), false})
}

func (r RmaAcquireLock) write(w *EventWriter, e Event) error {
	return w.write(capi.KindRmaAcquireLock, e.Time, e.Attributes, uintptr(r.Win), uintptr(r.Remote), uintptr(r.Lock), uintptr(r.Type))
}

// RmaTryLock is a failed attempt to take a lock.
type RmaTryLock struct {
	Win    RmaWinRef
	Remote uint32
	Lock   uint64
	Type   LockType
}

func (r RmaTryLock) visit(v visitor) {
	v.ref(reference{refRmaWin, uint64(r.Win), false})
}

func (r RmaTryLock) write(w *EventWriter, e Event) error {
	return w.write(capi.KindRmaTryLock, e.Time, e.Attributes, uintptr(r.Win), uintptr(r.Remote), uintptr(r.Lock), uintptr(r.Type))
}

// RmaReleaseLock gives a lock back.
type RmaReleaseLock struct {
	Win    RmaWinRef
	Remote uint32
	Lock   uint64
}

func (r RmaReleaseLock) visit(v visitor) {
	v.ref(reference{refRmaWin, uint64(r.Win), false})
}

func (r RmaReleaseLock) write(w *EventWriter, e Event) error {
	return w.write(capi.KindRmaReleaseLock, e.Time, e.Attributes, uintptr(r.Win), uintptr(r.Remote), uintptr(r.Lock))
}

// RmaSync synchronises with one rank.
type RmaSync struct {
	Win    RmaWinRef
	Remote uint32
	Type   RmaSyncType
}

func (r RmaSync) visit(v visitor) {
	v.ref(reference{refRmaWin, uint64(r.Win), false})
}

func (r RmaSync) write(w *EventWriter, e Event) error {
	return w.write(capi.KindRmaSync, e.Time, e.Attributes, uintptr(r.Win), uintptr(r.Remote), uintptr(r.Type))
}

// RmaWaitChange ends a wait for a window's memory to change.
type RmaWaitChange struct {
	Win RmaWinRef
}

func (r RmaWaitChange) visit(v visitor) {
	v.ref(reference{refRmaWin, uint64(r.Win), false})
}

func (r RmaWaitChange) write(w *EventWriter, e Event) error {
	return w.write(capi.KindRmaWaitChange, e.Time, e.Attributes, uintptr(r.Win))
}

// RmaPut begins a transfer to a rank in the window's communicator.
type RmaPut struct {
	Win      RmaWinRef
	Remote   uint32
	Bytes    uint64
	Matching uint64
}

func (r RmaPut) visit(v visitor) {
	v.ref(reference{refRmaWin, uint64(r.Win), false})
}

func (r RmaPut) write(w *EventWriter, e Event) error {
	return w.write(capi.KindRmaPut, e.Time, e.Attributes, uintptr(r.Win), uintptr(r.Remote), uintptr(r.Bytes), uintptr(r.Matching))
}

// RmaGet begins a transfer from a rank in the window's communicator.
type RmaGet struct {
	Win      RmaWinRef
	Remote   uint32
	Bytes    uint64
	Matching uint64
}

func (r RmaGet) visit(v visitor) {
	v.ref(reference{refRmaWin, uint64(r.Win), false})
}

func (r RmaGet) write(w *EventWriter, e Event) error {
	return w.write(capi.KindRmaGet, e.Time, e.Attributes, uintptr(r.Win), uintptr(r.Remote), uintptr(r.Bytes), uintptr(r.Matching))
}

// RmaAtomic begins an atomic operation on a rank's memory.
type RmaAtomic struct {
	Win      RmaWinRef
	Remote   uint32
	Type     RmaAtomicType
	Sent     uint64
	Received uint64
	Matching uint64
}

func (r RmaAtomic) visit(v visitor) {
	v.ref(reference{refRmaWin, uint64(r.Win), false})
}

func (r RmaAtomic) write(w *EventWriter, e Event) error {
	return w.write(capi.KindRmaAtomic, e.Time, e.Attributes, uintptr(r.Win), uintptr(r.Remote), uintptr(r.Type), uintptr(r.Sent), uintptr(r.Received), uintptr(r.Matching))
}

// RmaOpCompleteBlocking ends the transfer that has the same Matching.
type RmaOpCompleteBlocking struct {
	Win      RmaWinRef
	Matching uint64
}

func (r RmaOpCompleteBlocking) visit(v visitor) {
	v.ref(reference{refRmaWin, uint64(r.Win), false})
}

func (r RmaOpCompleteBlocking) write(w *EventWriter, e Event) error {
	return w.write(capi.KindRmaOpCompleteBlocking, e.Time, e.Attributes, uintptr(r.Win), uintptr(r.Matching))
}

// RmaOpCompleteNonBlocking ends, on this side, a transfer that did not block.
type RmaOpCompleteNonBlocking struct {
	Win      RmaWinRef
	Matching uint64
}

func (r RmaOpCompleteNonBlocking) visit(v visitor) {
	v.ref(reference{refRmaWin, uint64(r.Win), false})
}

func (r RmaOpCompleteNonBlocking) write(w *EventWriter, e Event) error {
	return w.write(capi.KindRmaOpCompleteNonBlocking, e.Time, e.Attributes, uintptr(r.Win), uintptr(r.Matching))
}

// RmaOpTest is a poll that found a transfer unfinished.
type RmaOpTest struct {
	Win      RmaWinRef
	Matching uint64
}

func (r RmaOpTest) visit(v visitor) {
	v.ref(reference{refRmaWin, uint64(r.Win), false})
}

func (r RmaOpTest) write(w *EventWriter, e Event) error {
	return w.write(capi.KindRmaOpTest, e.Time, e.Attributes, uintptr(r.Win), uintptr(r.Matching))
}

// RmaOpCompleteRemote ends a transfer on the other side.
type RmaOpCompleteRemote struct {
	Win      RmaWinRef
	Matching uint64
}

func (r RmaOpCompleteRemote) visit(v visitor) {
	v.ref(reference{refRmaWin, uint64(r.Win), false})
}

func (r RmaOpCompleteRemote) write(w *EventWriter, e Event) error {
	return w.write(capi.KindRmaOpCompleteRemote, e.Time, e.Attributes, uintptr(r.Win), uintptr(r.Matching))
}

// ThreadFork asks for a team of threads.
type ThreadFork struct {
	Model   Paradigm
	Threads uint32
}

func (r ThreadFork) visit(v visitor) {
}

func (r ThreadFork) write(w *EventWriter, e Event) error {
	return w.write(capi.KindThreadFork, e.Time, e.Attributes, uintptr(r.Model), uintptr(r.Threads))
}

// ThreadJoin is the return from a team to one thread.
type ThreadJoin struct {
	Model Paradigm
}

func (r ThreadJoin) visit(v visitor) {
}

func (r ThreadJoin) write(w *EventWriter, e Event) error {
	return w.write(capi.KindThreadJoin, e.Time, e.Attributes, uintptr(r.Model))
}

// ThreadTeamBegin starts a thread's work in a team.
type ThreadTeamBegin struct {
	Team CommRef
}

func (r ThreadTeamBegin) visit(v visitor) {
	v.ref(reference{refComm, uint64(r.Team), true})
}

func (r ThreadTeamBegin) write(w *EventWriter, e Event) error {
	return w.write(capi.KindThreadTeamBegin, e.Time, e.Attributes, uintptr(r.Team))
}

// ThreadTeamEnd ends a thread's work in a team.
type ThreadTeamEnd struct {
	Team CommRef
}

func (r ThreadTeamEnd) visit(v visitor) {
	v.ref(reference{refComm, uint64(r.Team), true})
}

func (r ThreadTeamEnd) write(w *EventWriter, e Event) error {
	return w.write(capi.KindThreadTeamEnd, e.Time, e.Attributes, uintptr(r.Team))
}

// ThreadAcquireLock takes a lock. Order rises each time that the lock is taken.
type ThreadAcquireLock struct {
	Model Paradigm
	Lock  uint32
	Order uint32
}

func (r ThreadAcquireLock) visit(v visitor) {
}

func (r ThreadAcquireLock) write(w *EventWriter, e Event) error {
	return w.write(capi.KindThreadAcquireLock, e.Time, e.Attributes, uintptr(r.Model), uintptr(r.Lock), uintptr(r.Order))
}

// ThreadReleaseLock gives back the lock taken with the same Order.
type ThreadReleaseLock struct {
	Model Paradigm
	Lock  uint32
	Order uint32
}

func (r ThreadReleaseLock) visit(v visitor) {
}

func (r ThreadReleaseLock) write(w *EventWriter, e Event) error {
	return w.write(capi.KindThreadReleaseLock, e.Time, e.Attributes, uintptr(r.Model), uintptr(r.Lock), uintptr(r.Order))
}

// ThreadTaskCreate makes a task, which its three fields identify.
type ThreadTaskCreate struct {
	Team       CommRef
	Creator    uint32
	Generation uint32
}

func (r ThreadTaskCreate) visit(v visitor) {
	v.ref(reference{refComm, uint64(r.Team), true})
}

func (r ThreadTaskCreate) write(w *EventWriter, e Event) error {
	return w.write(capi.KindThreadTaskCreate, e.Time, e.Attributes, uintptr(r.Team), uintptr(r.Creator), uintptr(r.Generation))
}

// ThreadTaskSwitch suspends the running task for the one named.
type ThreadTaskSwitch struct {
	Team       CommRef
	Creator    uint32
	Generation uint32
}

func (r ThreadTaskSwitch) visit(v visitor) {
	v.ref(reference{refComm, uint64(r.Team), true})
}

func (r ThreadTaskSwitch) write(w *EventWriter, e Event) error {
	return w.write(capi.KindThreadTaskSwitch, e.Time, e.Attributes, uintptr(r.Team), uintptr(r.Creator), uintptr(r.Generation))
}

// ThreadTaskComplete ends a task.
type ThreadTaskComplete struct {
	Team       CommRef
	Creator    uint32
	Generation uint32
}

func (r ThreadTaskComplete) visit(v visitor) {
	v.ref(reference{refComm, uint64(r.Team), true})
}

func (r ThreadTaskComplete) write(w *EventWriter, e Event) error {
	return w.write(capi.KindThreadTaskComplete, e.Time, e.Attributes, uintptr(r.Team), uintptr(r.Creator), uintptr(r.Generation))
}

// ThreadCreate starts the thread whose [ThreadBegin] has the same fields.
type ThreadCreate struct {
	Contingent CommRef
	Sequence   uint64
}

func (r ThreadCreate) visit(v visitor) {
	v.ref(reference{refComm, uint64(r.Contingent), true})
}

func (r ThreadCreate) write(w *EventWriter, e Event) error {
	return w.write(capi.KindThreadCreate, e.Time, e.Attributes, uintptr(r.Contingent), uintptr(r.Sequence))
}

// ThreadBegin is the start of a thread that another created.
type ThreadBegin struct {
	Contingent CommRef
	Sequence   uint64
}

func (r ThreadBegin) visit(v visitor) {
	v.ref(reference{refComm, uint64(r.Contingent), true})
}

func (r ThreadBegin) write(w *EventWriter, e Event) error {
	return w.write(capi.KindThreadBegin, e.Time, e.Attributes, uintptr(r.Contingent), uintptr(r.Sequence))
}

// ThreadWait joins the thread whose [ThreadEnd] has the same fields.
type ThreadWait struct {
	Contingent CommRef
	Sequence   uint64
}

func (r ThreadWait) visit(v visitor) {
	v.ref(reference{refComm, uint64(r.Contingent), true})
}

func (r ThreadWait) write(w *EventWriter, e Event) error {
	return w.write(capi.KindThreadWait, e.Time, e.Attributes, uintptr(r.Contingent), uintptr(r.Sequence))
}

// ThreadEnd is the end of a thread that another created.
type ThreadEnd struct {
	Contingent CommRef
	Sequence   uint64
}

func (r ThreadEnd) visit(v visitor) {
	v.ref(reference{refComm, uint64(r.Contingent), true})
}

func (r ThreadEnd) write(w *EventWriter, e Event) error {
	return w.write(capi.KindThreadEnd, e.Time, e.Attributes, uintptr(r.Contingent), uintptr(r.Sequence))
}

// IOCreateHandle opens a handle.
type IOCreateHandle struct {
	Handle   IOHandleRef
	Mode     IOAccessMode
	Creation IOCreationFlags
	Status   IOStatusFlags
}

func (r IOCreateHandle) visit(v visitor) {
	v.ref(reference{refIOHandle, uint64(r.Handle), false})
}

func (r IOCreateHandle) write(w *EventWriter, e Event) error {
	return w.write(capi.KindIOCreateHandle, e.Time, e.Attributes, uintptr(r.Handle), uintptr(r.Mode), uintptr(r.Creation), uintptr(r.Status))
}

// IODestroyHandle closes a handle.
type IODestroyHandle struct {
	Handle IOHandleRef
}

func (r IODestroyHandle) visit(v visitor) {
	v.ref(reference{refIOHandle, uint64(r.Handle), false})
}

func (r IODestroyHandle) write(w *EventWriter, e Event) error {
	return w.write(capi.KindIODestroyHandle, e.Time, e.Attributes, uintptr(r.Handle))
}

// IODuplicateHandle opens the handle New as a copy of Old.
type IODuplicateHandle struct {
	Old    IOHandleRef
	New    IOHandleRef
	Status IOStatusFlags
}

func (r IODuplicateHandle) visit(v visitor) {
	v.ref(reference{refIOHandle, uint64(r.Old), false})
	v.ref(reference{refIOHandle, uint64(r.New), false})
}

func (r IODuplicateHandle) write(w *EventWriter, e Event) error {
	return w.write(capi.KindIODuplicateHandle, e.Time, e.Attributes, uintptr(r.Old), uintptr(r.New), uintptr(r.Status))
}

// IOSeek moves a handle by Offset. Result counts from the start of the file.
type IOSeek struct {
	Handle IOHandleRef
	Offset int64
	Whence IOSeekOption
	Result uint64
}

func (r IOSeek) visit(v visitor) {
	v.ref(reference{refIOHandle, uint64(r.Handle), false})
}

func (r IOSeek) write(w *EventWriter, e Event) error {
	return w.write(capi.KindIOSeek, e.Time, e.Attributes, uintptr(r.Handle), uintptr(r.Offset), uintptr(r.Whence), uintptr(r.Result))
}

// IOChangeStatusFlags replaces the options of an open handle.
type IOChangeStatusFlags struct {
	Handle IOHandleRef
	Status IOStatusFlags
}

func (r IOChangeStatusFlags) visit(v visitor) {
	v.ref(reference{refIOHandle, uint64(r.Handle), false})
}

func (r IOChangeStatusFlags) write(w *EventWriter, e Event) error {
	return w.write(capi.KindIOChangeStatusFlags, e.Time, e.Attributes, uintptr(r.Handle), uintptr(r.Status))
}

// IODeleteFile removes a file.
type IODeleteFile struct {
	Paradigm IOParadigmRef
	File     IOFileRef
}

func (r IODeleteFile) visit(v visitor) {
	v.ref(reference{refIOParadigm, uint64(r.Paradigm), false})
	v.ref(reference{refIOFile, uint64(r.File), false})
}

func (r IODeleteFile) write(w *EventWriter, e Event) error {
	return w.write(capi.KindIODeleteFile, e.Time, e.Attributes, uintptr(r.Paradigm), uintptr(r.File))
}

// IOOperationBegin asks to read, write or flush.
type IOOperationBegin struct {
	Handle   IOHandleRef
	Mode     IOOperationMode
	Flags    IOOperationFlags
	Bytes    uint64
	Matching uint64
}

func (r IOOperationBegin) visit(v visitor) {
	v.ref(reference{refIOHandle, uint64(r.Handle), false})
}

func (r IOOperationBegin) write(w *EventWriter, e Event) error {
	return w.write(capi.KindIOOperationBegin, e.Time, e.Attributes, uintptr(r.Handle), uintptr(r.Mode), uintptr(r.Flags), uintptr(r.Bytes), uintptr(r.Matching))
}

// IOOperationIssued is the return from starting an operation that does not block.
type IOOperationIssued struct {
	Handle   IOHandleRef
	Matching uint64
}

func (r IOOperationIssued) visit(v visitor) {
	v.ref(reference{refIOHandle, uint64(r.Handle), false})
}

func (r IOOperationIssued) write(w *EventWriter, e Event) error {
	return w.write(capi.KindIOOperationIssued, e.Time, e.Attributes, uintptr(r.Handle), uintptr(r.Matching))
}

// IOOperationTest is a poll that found an operation unfinished.
type IOOperationTest struct {
	Handle   IOHandleRef
	Matching uint64
}

func (r IOOperationTest) visit(v visitor) {
	v.ref(reference{refIOHandle, uint64(r.Handle), false})
}

func (r IOOperationTest) write(w *EventWriter, e Event) error {
	return w.write(capi.KindIOOperationTest, e.Time, e.Attributes, uintptr(r.Handle), uintptr(r.Matching))
}

// IOOperationComplete ends the operation that has the same Matching, with the bytes it moved.
type IOOperationComplete struct {
	Handle   IOHandleRef
	Bytes    uint64
	Matching uint64
}

func (r IOOperationComplete) visit(v visitor) {
	v.ref(reference{refIOHandle, uint64(r.Handle), false})
}

func (r IOOperationComplete) write(w *EventWriter, e Event) error {
	return w.write(capi.KindIOOperationComplete, e.Time, e.Attributes, uintptr(r.Handle), uintptr(r.Bytes), uintptr(r.Matching))
}

// IOOperationCancelled ends an operation that was withdrawn.
type IOOperationCancelled struct {
	Handle   IOHandleRef
	Matching uint64
}

func (r IOOperationCancelled) visit(v visitor) {
	v.ref(reference{refIOHandle, uint64(r.Handle), false})
}

func (r IOOperationCancelled) write(w *EventWriter, e Event) error {
	return w.write(capi.KindIOOperationCancelled, e.Time, e.Attributes, uintptr(r.Handle), uintptr(r.Matching))
}

// IOAcquireLock locks a handle.
type IOAcquireLock struct {
	Handle IOHandleRef
	Type   LockType
}

func (r IOAcquireLock) visit(v visitor) {
	v.ref(reference{refIOHandle, uint64(r.Handle), false})
}

func (r IOAcquireLock) write(w *EventWriter, e Event) error {
	return w.write(capi.KindIOAcquireLock, e.Time, e.Attributes, uintptr(r.Handle), uintptr(r.Type))
}

// IOReleaseLock unlocks a handle.
type IOReleaseLock struct {
	Handle IOHandleRef
	Type   LockType
}

func (r IOReleaseLock) visit(v visitor) {
	v.ref(reference{refIOHandle, uint64(r.Handle), false})
}

func (r IOReleaseLock) write(w *EventWriter, e Event) error {
	return w.write(capi.KindIOReleaseLock, e.Time, e.Attributes, uintptr(r.Handle), uintptr(r.Type))
}

// IOTryLock is a failed attempt to lock a handle.
type IOTryLock struct {
	Handle IOHandleRef
	Type   LockType
}

func (r IOTryLock) visit(v visitor) {
	v.ref(reference{refIOHandle, uint64(r.Handle), false})
}

func (r IOTryLock) write(w *EventWriter, e Event) error {
	return w.write(capi.KindIOTryLock, e.Time, e.Attributes, uintptr(r.Handle), uintptr(r.Type))
}

var eventKinds = [capi.EventKinds]eventKind{
	capi.KindEnter:                         declareEvent("Enter"),
	capi.KindLeave:                         declareEvent("Leave"),
	capi.KindMetric:                        declareEvent("Metric"),
	capi.KindParameterString:               declareEvent("ParameterString"),
	capi.KindParameterInt:                  declareEvent("ParameterInt"),
	capi.KindParameterUnsignedInt:          declareEvent("ParameterUnsignedInt"),
	capi.KindProgramBegin:                  declareEvent("ProgramBegin"),
	capi.KindProgramEnd:                    declareEvent("ProgramEnd"),
	capi.KindBufferFlush:                   declareEvent("BufferFlush"),
	capi.KindMeasurementOnOff:              declareEvent("MeasurementOnOff"),
	capi.KindCallingContextEnter:           declareEvent("CallingContextEnter"),
	capi.KindCallingContextLeave:           declareEvent("CallingContextLeave"),
	capi.KindCallingContextSample:          declareEvent("CallingContextSample"),
	capi.KindCommCreate:                    declareEvent("CommCreate"),
	capi.KindCommDestroy:                   declareEvent("CommDestroy"),
	capi.KindMpiSend:                       declareEvent("MpiSend"),
	capi.KindMpiIsend:                      declareEvent("MpiIsend"),
	capi.KindMpiIsendComplete:              declareEvent("MpiIsendComplete"),
	capi.KindMpiRecv:                       declareEvent("MpiRecv"),
	capi.KindMpiIrecvRequest:               declareEvent("MpiIrecvRequest"),
	capi.KindMpiIrecv:                      declareEvent("MpiIrecv"),
	capi.KindMpiRequestTest:                declareEvent("MpiRequestTest"),
	capi.KindMpiRequestCancelled:           declareEvent("MpiRequestCancelled"),
	capi.KindMpiCollectiveBegin:            declareEvent("MpiCollectiveBegin"),
	capi.KindMpiCollectiveEnd:              declareEvent("MpiCollectiveEnd"),
	capi.KindNonBlockingCollectiveRequest:  declareEvent("NonBlockingCollectiveRequest"),
	capi.KindNonBlockingCollectiveComplete: declareEvent("NonBlockingCollectiveComplete"),
	capi.KindOmpFork:                       declareEvent("OmpFork"),
	capi.KindOmpJoin:                       declareEvent("OmpJoin"),
	capi.KindOmpAcquireLock:                declareEvent("OmpAcquireLock"),
	capi.KindOmpReleaseLock:                declareEvent("OmpReleaseLock"),
	capi.KindOmpTaskCreate:                 declareEvent("OmpTaskCreate"),
	capi.KindOmpTaskSwitch:                 declareEvent("OmpTaskSwitch"),
	capi.KindOmpTaskComplete:               declareEvent("OmpTaskComplete"),
	capi.KindRmaWinCreate:                  declareEvent("RmaWinCreate"),
	capi.KindRmaWinDestroy:                 declareEvent("RmaWinDestroy"),
	capi.KindRmaCollectiveBegin:            declareEvent("RmaCollectiveBegin"),
	capi.KindRmaCollectiveEnd:              declareEvent("RmaCollectiveEnd"),
	capi.KindRmaGroupSync:                  declareEvent("RmaGroupSync"),
	capi.KindRmaRequestLock:                declareEvent("RmaRequestLock"),
	capi.KindRmaAcquireLock:                declareEvent("RmaAcquireLock"),
	capi.KindRmaTryLock:                    declareEvent("RmaTryLock"),
	capi.KindRmaReleaseLock:                declareEvent("RmaReleaseLock"),
	capi.KindRmaSync:                       declareEvent("RmaSync"),
	capi.KindRmaWaitChange:                 declareEvent("RmaWaitChange"),
	capi.KindRmaPut:                        declareEvent("RmaPut"),
	capi.KindRmaGet:                        declareEvent("RmaGet"),
	capi.KindRmaAtomic:                     declareEvent("RmaAtomic"),
	capi.KindRmaOpCompleteBlocking:         declareEvent("RmaOpCompleteBlocking"),
	capi.KindRmaOpCompleteNonBlocking:      declareEvent("RmaOpCompleteNonBlocking"),
	capi.KindRmaOpTest:                     declareEvent("RmaOpTest"),
	capi.KindRmaOpCompleteRemote:           declareEvent("RmaOpCompleteRemote"),
	capi.KindThreadFork:                    declareEvent("ThreadFork"),
	capi.KindThreadJoin:                    declareEvent("ThreadJoin"),
	capi.KindThreadTeamBegin:               declareEvent("ThreadTeamBegin"),
	capi.KindThreadTeamEnd:                 declareEvent("ThreadTeamEnd"),
	capi.KindThreadAcquireLock:             declareEvent("ThreadAcquireLock"),
	capi.KindThreadReleaseLock:             declareEvent("ThreadReleaseLock"),
	capi.KindThreadTaskCreate:              declareEvent("ThreadTaskCreate"),
	capi.KindThreadTaskSwitch:              declareEvent("ThreadTaskSwitch"),
	capi.KindThreadTaskComplete:            declareEvent("ThreadTaskComplete"),
	capi.KindThreadCreate:                  declareEvent("ThreadCreate"),
	capi.KindThreadBegin:                   declareEvent("ThreadBegin"),
	capi.KindThreadWait:                    declareEvent("ThreadWait"),
	capi.KindThreadEnd:                     declareEvent("ThreadEnd"),
	capi.KindIOCreateHandle:                declareEvent("IoCreateHandle"),
	capi.KindIODestroyHandle:               declareEvent("IoDestroyHandle"),
	capi.KindIODuplicateHandle:             declareEvent("IoDuplicateHandle"),
	capi.KindIOSeek:                        declareEvent("IoSeek"),
	capi.KindIOChangeStatusFlags:           declareEvent("IoChangeStatusFlags"),
	capi.KindIODeleteFile:                  declareEvent("IoDeleteFile"),
	capi.KindIOOperationBegin:              declareEvent("IoOperationBegin"),
	capi.KindIOOperationIssued:             declareEvent("IoOperationIssued"),
	capi.KindIOOperationTest:               declareEvent("IoOperationTest"),
	capi.KindIOOperationComplete:           declareEvent("IoOperationComplete"),
	capi.KindIOOperationCancelled:          declareEvent("IoOperationCancelled"),
	capi.KindIOAcquireLock:                 declareEvent("IoAcquireLock"),
	capi.KindIOReleaseLock:                 declareEvent("IoReleaseLock"),
	capi.KindIOTryLock:                     declareEvent("IoTryLock"),
}

// decodePlain returns the record of an event that holds no array.
func decodePlain(kind uint64, a *capi.Args) Record {
	switch kind {
	case capi.KindEnter:
		return Enter{RegionRef(a[0])}
	case capi.KindLeave:
		return Leave{RegionRef(a[0])}
	case capi.KindParameterString:
		return ParameterString{ParameterRef(a[0]), StringRef(a[1])}
	case capi.KindParameterInt:
		return ParameterInt{ParameterRef(a[0]), int64(a[1])}
	case capi.KindParameterUnsignedInt:
		return ParameterUnsignedInt{ParameterRef(a[0]), a[1]}
	case capi.KindProgramEnd:
		return ProgramEnd{int64(a[0])}
	case capi.KindBufferFlush:
		return BufferFlush{a[0]}
	case capi.KindMeasurementOnOff:
		return MeasurementOnOff{MeasurementMode(a[0])}
	case capi.KindCallingContextEnter:
		return CallingContextEnter{CallingContextRef(a[0]), uint32(a[1])}
	case capi.KindCallingContextLeave:
		return CallingContextLeave{CallingContextRef(a[0])}
	case capi.KindCallingContextSample:
		return CallingContextSample{CallingContextRef(a[0]), uint32(a[1]), InterruptGeneratorRef(a[2])}
	case capi.KindCommCreate:
		return CommCreate{CommRef(a[0])}
	case capi.KindCommDestroy:
		return CommDestroy{CommRef(a[0])}
	case capi.KindMpiSend:
		return MpiSend{uint32(a[0]), CommRef(a[1]), uint32(a[2]), a[3]}
	case capi.KindMpiIsend:
		return MpiIsend{uint32(a[0]), CommRef(a[1]), uint32(a[2]), a[3], a[4]}
	case capi.KindMpiIsendComplete:
		return MpiIsendComplete{a[0]}
	case capi.KindMpiRecv:
		return MpiRecv{uint32(a[0]), CommRef(a[1]), uint32(a[2]), a[3]}
	case capi.KindMpiIrecvRequest:
		return MpiIrecvRequest{a[0]}
	case capi.KindMpiIrecv:
		return MpiIrecv{uint32(a[0]), CommRef(a[1]), uint32(a[2]), a[3], a[4]}
	case capi.KindMpiRequestTest:
		return MpiRequestTest{a[0]}
	case capi.KindMpiRequestCancelled:
		return MpiRequestCancelled{a[0]}
	case capi.KindMpiCollectiveBegin:
		return MpiCollectiveBegin{}
	case capi.KindMpiCollectiveEnd:
		return MpiCollectiveEnd{CollectiveOp(a[0]), CommRef(a[1]), uint32(a[2]), a[3], a[4]}
	case capi.KindNonBlockingCollectiveRequest:
		return NonBlockingCollectiveRequest{a[0]}
	case capi.KindNonBlockingCollectiveComplete:
		return NonBlockingCollectiveComplete{CollectiveOp(a[0]), CommRef(a[1]), uint32(a[2]), a[3], a[4], a[5]}
	case capi.KindOmpFork:
		return OmpFork{uint32(a[0])}
	case capi.KindOmpJoin:
		return OmpJoin{}
	case capi.KindOmpAcquireLock:
		return OmpAcquireLock{uint32(a[0]), uint32(a[1])}
	case capi.KindOmpReleaseLock:
		return OmpReleaseLock{uint32(a[0]), uint32(a[1])}
	case capi.KindOmpTaskCreate:
		return OmpTaskCreate{a[0]}
	case capi.KindOmpTaskSwitch:
		return OmpTaskSwitch{a[0]}
	case capi.KindOmpTaskComplete:
		return OmpTaskComplete{a[0]}
	case capi.KindRmaWinCreate:
		return RmaWinCreate{RmaWinRef(a[0])}
	case capi.KindRmaWinDestroy:
		return RmaWinDestroy{RmaWinRef(a[0])}
	case capi.KindRmaCollectiveBegin:
		return RmaCollectiveBegin{}
	case capi.KindRmaCollectiveEnd:
		return RmaCollectiveEnd{CollectiveOp(a[0]), RmaSyncLevel(a[1]), RmaWinRef(a[2]), uint32(a[3]), a[4], a[5]}
	case capi.KindRmaGroupSync:
		return RmaGroupSync{RmaSyncLevel(a[0]), RmaWinRef(a[1]), GroupRef(a[2])}
	case capi.KindRmaRequestLock:
		return RmaRequestLock{RmaWinRef(a[0]), uint32(a[1]), a[2], LockType(a[3])}
	case capi.KindRmaAcquireLock:
		return RmaAcquireLock{RmaWinRef(a[0]), uint32(a[1]), a[2], LockType(a[3])}
	case capi.KindRmaTryLock:
		return RmaTryLock{RmaWinRef(a[0]), uint32(a[1]), a[2], LockType(a[3])}
	case capi.KindRmaReleaseLock:
		return RmaReleaseLock{RmaWinRef(a[0]), uint32(a[1]), a[2]}
	case capi.KindRmaSync:
		return RmaSync{RmaWinRef(a[0]), uint32(a[1]), RmaSyncType(a[2])}
	case capi.KindRmaWaitChange:
		return RmaWaitChange{RmaWinRef(a[0])}
	case capi.KindRmaPut:
		return RmaPut{RmaWinRef(a[0]), uint32(a[1]), a[2], a[3]}
	case capi.KindRmaGet:
		return RmaGet{RmaWinRef(a[0]), uint32(a[1]), a[2], a[3]}
	case capi.KindRmaAtomic:
		return RmaAtomic{RmaWinRef(a[0]), uint32(a[1]), RmaAtomicType(a[2]), a[3], a[4], a[5]}
	case capi.KindRmaOpCompleteBlocking:
		return RmaOpCompleteBlocking{RmaWinRef(a[0]), a[1]}
	case capi.KindRmaOpCompleteNonBlocking:
		return RmaOpCompleteNonBlocking{RmaWinRef(a[0]), a[1]}
	case capi.KindRmaOpTest:
		return RmaOpTest{RmaWinRef(a[0]), a[1]}
	case capi.KindRmaOpCompleteRemote:
		return RmaOpCompleteRemote{RmaWinRef(a[0]), a[1]}
	case capi.KindThreadFork:
		return ThreadFork{Paradigm(a[0]), uint32(a[1])}
	case capi.KindThreadJoin:
		return ThreadJoin{Paradigm(a[0])}
	case capi.KindThreadTeamBegin:
		return ThreadTeamBegin{CommRef(a[0])}
	case capi.KindThreadTeamEnd:
		return ThreadTeamEnd{CommRef(a[0])}
	case capi.KindThreadAcquireLock:
		return ThreadAcquireLock{Paradigm(a[0]), uint32(a[1]), uint32(a[2])}
	case capi.KindThreadReleaseLock:
		return ThreadReleaseLock{Paradigm(a[0]), uint32(a[1]), uint32(a[2])}
	case capi.KindThreadTaskCreate:
		return ThreadTaskCreate{CommRef(a[0]), uint32(a[1]), uint32(a[2])}
	case capi.KindThreadTaskSwitch:
		return ThreadTaskSwitch{CommRef(a[0]), uint32(a[1]), uint32(a[2])}
	case capi.KindThreadTaskComplete:
		return ThreadTaskComplete{CommRef(a[0]), uint32(a[1]), uint32(a[2])}
	case capi.KindThreadCreate:
		return ThreadCreate{CommRef(a[0]), a[1]}
	case capi.KindThreadBegin:
		return ThreadBegin{CommRef(a[0]), a[1]}
	case capi.KindThreadWait:
		return ThreadWait{CommRef(a[0]), a[1]}
	case capi.KindThreadEnd:
		return ThreadEnd{CommRef(a[0]), a[1]}
	case capi.KindIOCreateHandle:
		return IOCreateHandle{IOHandleRef(a[0]), IOAccessMode(a[1]), IOCreationFlags(a[2]), IOStatusFlags(a[3])}
	case capi.KindIODestroyHandle:
		return IODestroyHandle{IOHandleRef(a[0])}
	case capi.KindIODuplicateHandle:
		return IODuplicateHandle{IOHandleRef(a[0]), IOHandleRef(a[1]), IOStatusFlags(a[2])}
	case capi.KindIOSeek:
		return IOSeek{IOHandleRef(a[0]), int64(a[1]), IOSeekOption(a[2]), a[3]}
	case capi.KindIOChangeStatusFlags:
		return IOChangeStatusFlags{IOHandleRef(a[0]), IOStatusFlags(a[1])}
	case capi.KindIODeleteFile:
		return IODeleteFile{IOParadigmRef(a[0]), IOFileRef(a[1])}
	case capi.KindIOOperationBegin:
		return IOOperationBegin{IOHandleRef(a[0]), IOOperationMode(a[1]), IOOperationFlags(a[2]), a[3], a[4]}
	case capi.KindIOOperationIssued:
		return IOOperationIssued{IOHandleRef(a[0]), a[1]}
	case capi.KindIOOperationTest:
		return IOOperationTest{IOHandleRef(a[0]), a[1]}
	case capi.KindIOOperationComplete:
		return IOOperationComplete{IOHandleRef(a[0]), a[1], a[2]}
	case capi.KindIOOperationCancelled:
		return IOOperationCancelled{IOHandleRef(a[0]), a[1]}
	case capi.KindIOAcquireLock:
		return IOAcquireLock{IOHandleRef(a[0]), LockType(a[1])}
	case capi.KindIOReleaseLock:
		return IOReleaseLock{IOHandleRef(a[0]), LockType(a[1])}
	case capi.KindIOTryLock:
		return IOTryLock{IOHandleRef(a[0]), LockType(a[1])}
	}
	return nil
}

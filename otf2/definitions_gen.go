// Code generated from otf2/internal/gen/otf2.txt. DO NOT EDIT.

package otf2

import "golang.org/x/sys/unix"

type clockPropertiesRecord struct {
	Resolution uint64
	Offset     uint64
	Length     uint64
	Realtime   uint64
}

func (clockPropertiesRecord) kind() *defKind { return &defKinds[defClockProperties] }

func (r clockPropertiesRecord) visit(v visitor) {
}

func (r clockPropertiesRecord) args() []any {
	return []any{r.Resolution, r.Offset, r.Length, r.Realtime}
}

type paradigmRecord struct {
	Paradigm Paradigm
	Name     StringRef
	Class    ParadigmClass
}

func (paradigmRecord) kind() *defKind { return &defKinds[defParadigm] }

func (r paradigmRecord) visit(v visitor) {
	v.ref(reference{refString, uint64(r.Name), true})
}

func (r paradigmRecord) args() []any {
	return []any{r.Paradigm, r.Name, r.Class}
}

type paradigmPropertyRecord struct {
	Paradigm Paradigm
	Key      ParadigmPropertyKey
	Value    Value
}

func (paradigmPropertyRecord) kind() *defKind { return &defKinds[defParadigmProperty] }

func (r paradigmPropertyRecord) visit(v visitor) {
	v.value(r.Value)
}

func (r paradigmPropertyRecord) args() []any {
	return []any{r.Paradigm, r.Key, r.Value.Type, r.Value.Bits}
}

type ioParadigmRecord struct {
	Self           IOParadigmRef
	Identification StringRef
	Name           StringRef
	Class          IOParadigmClass
	Flags          IOParadigmFlags
	Keys           []IOParadigmPropertyKey
	Types          []Type
	Values         []uint64
}

func (ioParadigmRecord) kind() *defKind { return &defKinds[defIOParadigm] }

func (r ioParadigmRecord) visit(v visitor) {
	v.ref(reference{refString, uint64(r.Identification), true})
	v.ref(reference{refString, uint64(r.Name), true})
}

func (r ioParadigmRecord) args() []any {
	return []any{r.Self, r.Identification, r.Name, r.Class, r.Flags, len(r.Keys), r.Keys, r.Types, r.Values}
}

type stringRecord struct {
	Self StringRef
	Text string
}

func (stringRecord) kind() *defKind { return &defKinds[defString] }

func (r stringRecord) visit(v visitor) {
}

func (r stringRecord) args() []any {
	return []any{r.Self, r.Text}
}

type attributeRecord struct {
	Self        AttributeRef
	Name        StringRef
	Description StringRef
	Type        Type
}

func (attributeRecord) kind() *defKind { return &defKinds[defAttribute] }

func (r attributeRecord) visit(v visitor) {
	v.ref(reference{refString, uint64(r.Name), true})
	v.ref(reference{refString, uint64(r.Description), true})
}

func (r attributeRecord) args() []any {
	return []any{r.Self, r.Name, r.Description, r.Type}
}

type systemTreeNodeRecord struct {
	Self   SystemTreeNodeRef
	Name   StringRef
	Class  StringRef
	Parent SystemTreeNodeRef
}

func (systemTreeNodeRecord) kind() *defKind { return &defKinds[defSystemTreeNode] }

func (r systemTreeNodeRecord) visit(v visitor) {
	v.ref(reference{refString, uint64(r.Name), true})
	v.ref(reference{refString, uint64(r.Class), true})
	v.ref(reference{refSystemTreeNode, uint64(r.Parent), true})
}

func (r systemTreeNodeRecord) args() []any {
	return []any{r.Self, r.Name, r.Class, r.Parent}
}

type systemTreeNodeDomainRecord struct {
	Node   SystemTreeNodeRef
	Domain SystemTreeDomain
}

func (systemTreeNodeDomainRecord) kind() *defKind { return &defKinds[defSystemTreeNodeDomain] }

func (r systemTreeNodeDomainRecord) visit(v visitor) {
	v.ref(reference{refSystemTreeNode, uint64(r.Node), false})
}

func (r systemTreeNodeDomainRecord) args() []any {
	return []any{r.Node, r.Domain}
}

type systemTreeNodePropertyRecord struct {
	Node  SystemTreeNodeRef
	Name  StringRef
	Value Value
}

func (systemTreeNodePropertyRecord) kind() *defKind { return &defKinds[defSystemTreeNodeProperty] }

func (r systemTreeNodePropertyRecord) visit(v visitor) {
	v.ref(reference{refSystemTreeNode, uint64(r.Node), false})
	v.ref(reference{refString, uint64(r.Name), true})
	v.value(r.Value)
}

func (r systemTreeNodePropertyRecord) args() []any {
	return []any{r.Node, r.Name, r.Value.Type, r.Value.Bits}
}

type locationGroupRecord struct {
	Self    LocationGroupRef
	Name    StringRef
	Type    LocationGroupType
	Parent  SystemTreeNodeRef
	Creator LocationGroupRef
}

func (locationGroupRecord) kind() *defKind { return &defKinds[defLocationGroup] }

func (r locationGroupRecord) visit(v visitor) {
	v.ref(reference{refString, uint64(r.Name), true})
	v.ref(reference{refSystemTreeNode, uint64(r.Parent), true})
	v.ref(reference{refLocationGroup, uint64(r.Creator), true})
}

func (r locationGroupRecord) args() []any {
	return []any{r.Self, r.Name, r.Type, r.Parent, r.Creator}
}

type locationGroupPropertyRecord struct {
	Group LocationGroupRef
	Name  StringRef
	Value Value
}

func (locationGroupPropertyRecord) kind() *defKind { return &defKinds[defLocationGroupProperty] }

func (r locationGroupPropertyRecord) visit(v visitor) {
	v.ref(reference{refLocationGroup, uint64(r.Group), false})
	v.ref(reference{refString, uint64(r.Name), true})
	v.value(r.Value)
}

func (r locationGroupPropertyRecord) args() []any {
	return []any{r.Group, r.Name, r.Value.Type, r.Value.Bits}
}

type locationRecord struct {
	Self   LocationRef
	Name   StringRef
	Type   LocationType
	Events uint64
	Group  LocationGroupRef
}

func (locationRecord) kind() *defKind { return &defKinds[defLocation] }

func (r locationRecord) visit(v visitor) {
	v.ref(reference{refString, uint64(r.Name), true})
	v.ref(reference{refLocationGroup, uint64(r.Group), false})
}

func (r locationRecord) args() []any {
	return []any{r.Self, r.Name, r.Type, r.Events, r.Group}
}

type locationPropertyRecord struct {
	Location LocationRef
	Name     StringRef
	Value    Value
}

func (locationPropertyRecord) kind() *defKind { return &defKinds[defLocationProperty] }

func (r locationPropertyRecord) visit(v visitor) {
	v.ref(reference{refLocation, uint64(r.Location), false})
	v.ref(reference{refString, uint64(r.Name), true})
	v.value(r.Value)
}

func (r locationPropertyRecord) args() []any {
	return []any{r.Location, r.Name, r.Value.Type, r.Value.Bits}
}

type regionRecord struct {
	Self          RegionRef
	Name          StringRef
	CanonicalName StringRef
	Description   StringRef
	Role          RegionRole
	Paradigm      Paradigm
	Flags         RegionFlags
	File          StringRef
	BeginLine     uint32
	EndLine       uint32
}

func (regionRecord) kind() *defKind { return &defKinds[defRegion] }

func (r regionRecord) visit(v visitor) {
	v.ref(reference{refString, uint64(r.Name), true})
	v.ref(reference{refString, uint64(r.CanonicalName), true})
	v.ref(reference{refString, uint64(r.Description), true})
	v.ref(reference{refString, uint64(r.File), true})
}

func (r regionRecord) args() []any {
	return []any{r.Self, r.Name, r.CanonicalName, r.Description, r.Role, r.Paradigm, r.Flags, r.File, r.BeginLine, r.EndLine}
}

type callsiteRecord struct {
	Self    CallsiteRef
	File    StringRef
	Line    uint32
	Entered RegionRef
	Left    RegionRef
}

func (callsiteRecord) kind() *defKind { return &defKinds[defCallsite] }

func (r callsiteRecord) visit(v visitor) {
	v.ref(reference{refString, uint64(r.File), true})
	v.ref(reference{refRegion, uint64(r.Entered), true})
	v.ref(reference{refRegion, uint64(r.Left), true})
}

func (r callsiteRecord) args() []any {
	return []any{r.Self, r.File, r.Line, r.Entered, r.Left}
}

type callpathRecord struct {
	Self   CallpathRef
	Parent CallpathRef
	Region RegionRef
}

func (callpathRecord) kind() *defKind { return &defKinds[defCallpath] }

func (r callpathRecord) visit(v visitor) {
	v.ref(reference{refCallpath, uint64(r.Parent), true})
	v.ref(reference{refRegion, uint64(r.Region), false})
}

func (r callpathRecord) args() []any {
	return []any{r.Self, r.Parent, r.Region}
}

type callpathParameterRecord struct {
	Callpath  CallpathRef
	Parameter ParameterRef
	Value     Value
}

func (callpathParameterRecord) kind() *defKind { return &defKinds[defCallpathParameter] }

func (r callpathParameterRecord) visit(v visitor) {
	v.ref(reference{refCallpath, uint64(r.Callpath), false})
	v.ref(reference{refParameter, uint64(r.Parameter), false})
	v.value(r.Value)
}

func (r callpathParameterRecord) args() []any {
	return []any{r.Callpath, r.Parameter, r.Value.Type, r.Value.Bits}
}

type groupRecord struct {
	Self     GroupRef
	Name     StringRef
	Type     GroupType
	Paradigm Paradigm
	Flags    GroupFlags
	Members  []uint64
}

func (groupRecord) kind() *defKind { return &defKinds[defGroup] }

func (r groupRecord) visit(v visitor) {
	v.ref(reference{refString, uint64(r.Name), true})
}

func (r groupRecord) args() []any {
	return []any{r.Self, r.Name, r.Type, r.Paradigm, r.Flags, len(r.Members), r.Members}
}

type metricMemberRecord struct {
	Self        MetricMemberRef
	Name        StringRef
	Description StringRef
	Type        MetricType
	Mode        MetricMode
	ValueType   Type
	Base        Base
	Exponent    int64
	Unit        StringRef
}

func (metricMemberRecord) kind() *defKind { return &defKinds[defMetricMember] }

func (r metricMemberRecord) visit(v visitor) {
	v.ref(reference{refString, uint64(r.Name), true})
	v.ref(reference{refString, uint64(r.Description), true})
	v.ref(reference{refString, uint64(r.Unit), true})
}

func (r metricMemberRecord) args() []any {
	return []any{r.Self, r.Name, r.Description, r.Type, r.Mode, r.ValueType, r.Base, r.Exponent, r.Unit}
}

type metricClassRecord struct {
	Self       MetricRef
	Members    []MetricMemberRef
	Occurrence MetricOccurrence
	Recorder   RecorderKind
}

func (metricClassRecord) kind() *defKind { return &defKinds[defMetricClass] }

func (r metricClassRecord) visit(v visitor) {
	for _, id := range r.Members {
		v.ref(reference{refMetricMember, uint64(id), false})
	}
}

func (r metricClassRecord) args() []any {
	return []any{r.Self, len(r.Members), r.Members, r.Occurrence, r.Recorder}
}

type metricInstanceRecord struct {
	Self      MetricRef
	Class     MetricRef
	Recorder  LocationRef
	ScopeType MetricScope
	Scope     uint64
}

func (metricInstanceRecord) kind() *defKind { return &defKinds[defMetricInstance] }

func (r metricInstanceRecord) visit(v visitor) {
	v.ref(reference{refMetric, uint64(r.Class), false})
	v.ref(reference{refLocation, uint64(r.Recorder), false})
}

func (r metricInstanceRecord) args() []any {
	return []any{r.Self, r.Class, r.Recorder, r.ScopeType, r.Scope}
}

type metricClassRecorderRecord struct {
	Metric   MetricRef
	Recorder LocationRef
}

func (metricClassRecorderRecord) kind() *defKind { return &defKinds[defMetricClassRecorder] }

func (r metricClassRecorderRecord) visit(v visitor) {
	v.ref(reference{refMetric, uint64(r.Metric), false})
	v.ref(reference{refLocation, uint64(r.Recorder), false})
}

func (r metricClassRecorderRecord) args() []any {
	return []any{r.Metric, r.Recorder}
}

type commRecord struct {
	Self   CommRef
	Name   StringRef
	Group  GroupRef
	Parent CommRef
	Flags  CommFlags
}

func (commRecord) kind() *defKind { return &defKinds[defComm] }

func (r commRecord) visit(v visitor) {
	v.ref(reference{refString, uint64(r.Name), true})
	v.ref(reference{refGroup, uint64(r.Group), false})
	v.ref(reference{refComm, uint64(r.Parent), true})
}

func (r commRecord) args() []any {
	return []any{r.Self, r.Name, r.Group, r.Parent, r.Flags}
}

type interCommRecord struct {
	Self       CommRef
	Name       StringRef
	Group      GroupRef
	OtherGroup GroupRef
	Parent     CommRef
	Flags      CommFlags
}

func (interCommRecord) kind() *defKind { return &defKinds[defInterComm] }

func (r interCommRecord) visit(v visitor) {
	v.ref(reference{refString, uint64(r.Name), true})
	v.ref(reference{refGroup, uint64(r.Group), false})
	v.ref(reference{refGroup, uint64(r.OtherGroup), false})
	v.ref(reference{refComm, uint64(r.Parent), true})
}

func (r interCommRecord) args() []any {
	return []any{r.Self, r.Name, r.Group, r.OtherGroup, r.Parent, r.Flags}
}

type parameterRecord struct {
	Self ParameterRef
	Name StringRef
	Type ParameterType
}

func (parameterRecord) kind() *defKind { return &defKinds[defParameter] }

func (r parameterRecord) visit(v visitor) {
	v.ref(reference{refString, uint64(r.Name), true})
}

func (r parameterRecord) args() []any {
	return []any{r.Self, r.Name, r.Type}
}

type rmaWinRecord struct {
	Self  RmaWinRef
	Name  StringRef
	Comm  CommRef
	Flags RmaWinFlags
}

func (rmaWinRecord) kind() *defKind { return &defKinds[defRmaWin] }

func (r rmaWinRecord) visit(v visitor) {
	v.ref(reference{refString, uint64(r.Name), true})
	v.ref(reference{refComm, uint64(r.Comm), false})
}

func (r rmaWinRecord) args() []any {
	return []any{r.Self, r.Name, r.Comm, r.Flags}
}

type cartDimensionRecord struct {
	Self        CartDimensionRef
	Name        StringRef
	Size        uint32
	Periodicity CartPeriodicity
}

func (cartDimensionRecord) kind() *defKind { return &defKinds[defCartDimension] }

func (r cartDimensionRecord) visit(v visitor) {
	v.ref(reference{refString, uint64(r.Name), true})
}

func (r cartDimensionRecord) args() []any {
	return []any{r.Self, r.Name, r.Size, r.Periodicity}
}

type cartTopologyRecord struct {
	Self       CartTopologyRef
	Name       StringRef
	Comm       CommRef
	Dimensions []CartDimensionRef
}

func (cartTopologyRecord) kind() *defKind { return &defKinds[defCartTopology] }

func (r cartTopologyRecord) visit(v visitor) {
	v.ref(reference{refString, uint64(r.Name), true})
	v.ref(reference{refComm, uint64(r.Comm), false})
	for _, id := range r.Dimensions {
		v.ref(reference{refCartDimension, uint64(id), false})
	}
}

func (r cartTopologyRecord) args() []any {
	return []any{r.Self, r.Name, r.Comm, len(r.Dimensions), r.Dimensions}
}

type cartCoordinateRecord struct {
	Topology CartTopologyRef
	Rank     uint32
	Position []uint32
}

func (cartCoordinateRecord) kind() *defKind { return &defKinds[defCartCoordinate] }

func (r cartCoordinateRecord) visit(v visitor) {
	v.ref(reference{refCartTopology, uint64(r.Topology), false})
}

func (r cartCoordinateRecord) args() []any {
	return []any{r.Topology, r.Rank, len(r.Position), r.Position}
}

type sourceCodeLocationRecord struct {
	Self SourceCodeLocationRef
	File StringRef
	Line uint32
}

func (sourceCodeLocationRecord) kind() *defKind { return &defKinds[defSourceCodeLocation] }

func (r sourceCodeLocationRecord) visit(v visitor) {
	v.ref(reference{refString, uint64(r.File), true})
}

func (r sourceCodeLocationRecord) args() []any {
	return []any{r.Self, r.File, r.Line}
}

type callingContextRecord struct {
	Self   CallingContextRef
	Region RegionRef
	Source SourceCodeLocationRef
	Parent CallingContextRef
}

func (callingContextRecord) kind() *defKind { return &defKinds[defCallingContext] }

func (r callingContextRecord) visit(v visitor) {
	v.ref(reference{refRegion, uint64(r.Region), false})
	v.ref(reference{refSourceCodeLocation, uint64(r.Source), true})
	v.ref(reference{refCallingContext, uint64(r.Parent), true})
}

func (r callingContextRecord) args() []any {
	return []any{r.Self, r.Region, r.Source, r.Parent}
}

type callingContextPropertyRecord struct {
	Context CallingContextRef
	Name    StringRef
	Value   Value
}

func (callingContextPropertyRecord) kind() *defKind { return &defKinds[defCallingContextProperty] }

func (r callingContextPropertyRecord) visit(v visitor) {
	v.ref(reference{refCallingContext, uint64(r.Context), false})
	v.ref(reference{refString, uint64(r.Name), true})
	v.value(r.Value)
}

func (r callingContextPropertyRecord) args() []any {
	return []any{r.Context, r.Name, r.Value.Type, r.Value.Bits}
}

type interruptGeneratorRecord struct {
	Self     InterruptGeneratorRef
	Name     StringRef
	Mode     InterruptGeneratorMode
	Base     Base
	Exponent int64
	Period   uint64
}

func (interruptGeneratorRecord) kind() *defKind { return &defKinds[defInterruptGenerator] }

func (r interruptGeneratorRecord) visit(v visitor) {
	v.ref(reference{refString, uint64(r.Name), true})
}

func (r interruptGeneratorRecord) args() []any {
	return []any{r.Self, r.Name, r.Mode, r.Base, r.Exponent, r.Period}
}

type ioRegularFileRecord struct {
	Self  IOFileRef
	Name  StringRef
	Scope SystemTreeNodeRef
}

func (ioRegularFileRecord) kind() *defKind { return &defKinds[defIORegularFile] }

func (r ioRegularFileRecord) visit(v visitor) {
	v.ref(reference{refString, uint64(r.Name), true})
	v.ref(reference{refSystemTreeNode, uint64(r.Scope), true})
}

func (r ioRegularFileRecord) args() []any {
	return []any{r.Self, r.Name, r.Scope}
}

type ioDirectoryRecord struct {
	Self  IOFileRef
	Name  StringRef
	Scope SystemTreeNodeRef
}

func (ioDirectoryRecord) kind() *defKind { return &defKinds[defIODirectory] }

func (r ioDirectoryRecord) visit(v visitor) {
	v.ref(reference{refString, uint64(r.Name), true})
	v.ref(reference{refSystemTreeNode, uint64(r.Scope), true})
}

func (r ioDirectoryRecord) args() []any {
	return []any{r.Self, r.Name, r.Scope}
}

type ioFilePropertyRecord struct {
	File  IOFileRef
	Name  StringRef
	Value Value
}

func (ioFilePropertyRecord) kind() *defKind { return &defKinds[defIOFileProperty] }

func (r ioFilePropertyRecord) visit(v visitor) {
	v.ref(reference{refIOFile, uint64(r.File), false})
	v.ref(reference{refString, uint64(r.Name), true})
	v.value(r.Value)
}

func (r ioFilePropertyRecord) args() []any {
	return []any{r.File, r.Name, r.Value.Type, r.Value.Bits}
}

type ioHandleRecord struct {
	Self     IOHandleRef
	Name     StringRef
	File     IOFileRef
	Paradigm IOParadigmRef
	Flags    IOHandleFlags
	Comm     CommRef
	Parent   IOHandleRef
}

func (ioHandleRecord) kind() *defKind { return &defKinds[defIOHandle] }

func (r ioHandleRecord) visit(v visitor) {
	v.ref(reference{refString, uint64(r.Name), true})
	v.ref(reference{refIOFile, uint64(r.File), true})
	v.ref(reference{refIOParadigm, uint64(r.Paradigm), false})
	v.ref(reference{refComm, uint64(r.Comm), true})
	v.ref(reference{refIOHandle, uint64(r.Parent), true})
}

func (r ioHandleRecord) args() []any {
	return []any{r.Self, r.Name, r.File, r.Paradigm, r.Flags, r.Comm, r.Parent}
}

type ioPreCreatedHandleStateRecord struct {
	Handle IOHandleRef
	Mode   IOAccessMode
	Status IOStatusFlags
}

func (ioPreCreatedHandleStateRecord) kind() *defKind { return &defKinds[defIOPreCreatedHandleState] }

func (r ioPreCreatedHandleStateRecord) visit(v visitor) {
	v.ref(reference{refIOHandle, uint64(r.Handle), false})
}

func (r ioPreCreatedHandleStateRecord) args() []any {
	return []any{r.Handle, r.Mode, r.Status}
}

const (
	defClockProperties = iota
	defParadigm
	defParadigmProperty
	defIOParadigm
	defString
	defAttribute
	defSystemTreeNode
	defSystemTreeNodeDomain
	defSystemTreeNodeProperty
	defLocationGroup
	defLocationGroupProperty
	defLocation
	defLocationProperty
	defRegion
	defCallsite
	defCallpath
	defCallpathParameter
	defGroup
	defMetricMember
	defMetricClass
	defMetricInstance
	defMetricClassRecorder
	defComm
	defInterComm
	defParameter
	defRmaWin
	defCartDimension
	defCartTopology
	defCartCoordinate
	defSourceCodeLocation
	defCallingContext
	defCallingContextProperty
	defInterruptGenerator
	defIORegularFile
	defIODirectory
	defIOFileProperty
	defIOHandle
	defIOPreCreatedHandleState
)

var defKinds = [...]defKind{
	defClockProperties:         declareDef(defKind{name: "ClockProperties", subject: refKinds, globalOnly: true}),
	defParadigm:                declareDef(defKind{name: "Paradigm", subject: refKinds, globalOnly: true}),
	defParadigmProperty:        declareDef(defKind{name: "ParadigmProperty", subject: refKinds, globalOnly: true}),
	defIOParadigm:              declareDef(defKind{name: "IoParadigm", subject: refIOParadigm, defines: true, globalOnly: true}),
	defString:                  declareDef(defKind{name: "String", subject: refString, defines: true}),
	defAttribute:               declareDef(defKind{name: "Attribute", subject: refAttribute, defines: true}),
	defSystemTreeNode:          declareDef(defKind{name: "SystemTreeNode", subject: refSystemTreeNode, defines: true}),
	defSystemTreeNodeDomain:    declareDef(defKind{name: "SystemTreeNodeDomain", subject: refSystemTreeNode}),
	defSystemTreeNodeProperty:  declareDef(defKind{name: "SystemTreeNodeProperty", subject: refSystemTreeNode}),
	defLocationGroup:           declareDef(defKind{name: "LocationGroup", subject: refLocationGroup, defines: true}),
	defLocationGroupProperty:   declareDef(defKind{name: "LocationGroupProperty", subject: refLocationGroup}),
	defLocation:                declareDef(defKind{name: "Location", subject: refLocation, defines: true}),
	defLocationProperty:        declareDef(defKind{name: "LocationProperty", subject: refLocation}),
	defRegion:                  declareDef(defKind{name: "Region", subject: refRegion, defines: true}),
	defCallsite:                declareDef(defKind{name: "Callsite", subject: refCallsite, defines: true}),
	defCallpath:                declareDef(defKind{name: "Callpath", subject: refCallpath, defines: true}),
	defCallpathParameter:       declareDef(defKind{name: "CallpathParameter", subject: refCallpath}),
	defGroup:                   declareDef(defKind{name: "Group", subject: refGroup, defines: true}),
	defMetricMember:            declareDef(defKind{name: "MetricMember", subject: refMetricMember, defines: true}),
	defMetricClass:             declareDef(defKind{name: "MetricClass", subject: refMetric, defines: true}),
	defMetricInstance:          declareDef(defKind{name: "MetricInstance", subject: refMetric, defines: true}),
	defMetricClassRecorder:     declareDef(defKind{name: "MetricClassRecorder", subject: refMetric}),
	defComm:                    declareDef(defKind{name: "Comm", subject: refComm, defines: true}),
	defInterComm:               declareDef(defKind{name: "InterComm", subject: refComm, defines: true}),
	defParameter:               declareDef(defKind{name: "Parameter", subject: refParameter, defines: true}),
	defRmaWin:                  declareDef(defKind{name: "RmaWin", subject: refRmaWin, defines: true}),
	defCartDimension:           declareDef(defKind{name: "CartDimension", subject: refCartDimension, defines: true}),
	defCartTopology:            declareDef(defKind{name: "CartTopology", subject: refCartTopology, defines: true}),
	defCartCoordinate:          declareDef(defKind{name: "CartCoordinate", subject: refCartTopology}),
	defSourceCodeLocation:      declareDef(defKind{name: "SourceCodeLocation", subject: refSourceCodeLocation, defines: true}),
	defCallingContext:          declareDef(defKind{name: "CallingContext", subject: refCallingContext, defines: true}),
	defCallingContextProperty:  declareDef(defKind{name: "CallingContextProperty", subject: refCallingContext}),
	defInterruptGenerator:      declareDef(defKind{name: "InterruptGenerator", subject: refInterruptGenerator, defines: true}),
	defIORegularFile:           declareDef(defKind{name: "IoRegularFile", subject: refIOFile, defines: true}),
	defIODirectory:             declareDef(defKind{name: "IoDirectory", subject: refIOFile, defines: true}),
	defIOFileProperty:          declareDef(defKind{name: "IoFileProperty", subject: refIOFile}),
	defIOHandle:                declareDef(defKind{name: "IoHandle", subject: refIOHandle, defines: true}),
	defIOPreCreatedHandleState: declareDef(defKind{name: "IoPreCreatedHandleState", subject: refIOHandle}),
}

// defCallbacks serve global and local definitions alike.
var defCallbacks = [len(defKinds)]any{
	defClockProperties: func(d *defDecoder, a0 uint64, a1 uint64, a2 uint64, a3 uint64) uintptr {
		return d.take(clockPropertiesRecord{a0, a1, a2, a3})
	},
	defParadigm: func(d *defDecoder, a0 Paradigm, a1 StringRef, a2 ParadigmClass) uintptr {
		return d.take(paradigmRecord{a0, a1, a2})
	},
	defParadigmProperty: func(d *defDecoder, a0 Paradigm, a1 ParadigmPropertyKey, t Type, bits uint64) uintptr {
		return d.take(paradigmPropertyRecord{a0, a1, fromUnion(t, bits)})
	},
	defIOParadigm: func(d *defDecoder, a0 IOParadigmRef, a1 StringRef, a2 StringRef, a3 IOParadigmClass, a4 IOParadigmFlags, n uint8, a5 *IOParadigmPropertyKey, a6 *Type, a7 *uint64) uintptr {
		return d.take(ioParadigmRecord{a0, a1, a2, a3, a4, copyArray(a5, int(n)), copyArray(a6, int(n)), copyArray(a7, int(n))})
	},
	defString: func(d *defDecoder, a0 StringRef, a1 *byte) uintptr {
		return d.take(stringRecord{a0, unix.BytePtrToString(a1)})
	},
	defAttribute: func(d *defDecoder, a0 AttributeRef, a1 StringRef, a2 StringRef, a3 Type) uintptr {
		return d.take(attributeRecord{a0, a1, a2, a3})
	},
	defSystemTreeNode: func(d *defDecoder, a0 SystemTreeNodeRef, a1 StringRef, a2 StringRef, a3 SystemTreeNodeRef) uintptr {
		return d.take(systemTreeNodeRecord{a0, a1, a2, a3})
	},
	defSystemTreeNodeDomain: func(d *defDecoder, a0 SystemTreeNodeRef, a1 SystemTreeDomain) uintptr {
		return d.take(systemTreeNodeDomainRecord{a0, a1})
	},
	defSystemTreeNodeProperty: func(d *defDecoder, a0 SystemTreeNodeRef, a1 StringRef, t Type, bits uint64) uintptr {
		return d.take(systemTreeNodePropertyRecord{a0, a1, fromUnion(t, bits)})
	},
	defLocationGroup: func(d *defDecoder, a0 LocationGroupRef, a1 StringRef, a2 LocationGroupType, a3 SystemTreeNodeRef, a4 LocationGroupRef) uintptr {
		return d.take(locationGroupRecord{a0, a1, a2, a3, a4})
	},
	defLocationGroupProperty: func(d *defDecoder, a0 LocationGroupRef, a1 StringRef, t Type, bits uint64) uintptr {
		return d.take(locationGroupPropertyRecord{a0, a1, fromUnion(t, bits)})
	},
	defLocation: func(d *defDecoder, a0 LocationRef, a1 StringRef, a2 LocationType, a3 uint64, a4 LocationGroupRef) uintptr {
		return d.take(locationRecord{a0, a1, a2, a3, a4})
	},
	defLocationProperty: func(d *defDecoder, a0 LocationRef, a1 StringRef, t Type, bits uint64) uintptr {
		return d.take(locationPropertyRecord{a0, a1, fromUnion(t, bits)})
	},
	defRegion: func(d *defDecoder, a0 RegionRef, a1 StringRef, a2 StringRef, a3 StringRef, a4 RegionRole, a5 Paradigm, a6 RegionFlags, a7 StringRef, a8 uint32, a9 uint32) uintptr {
		return d.take(regionRecord{a0, a1, a2, a3, a4, a5, a6, a7, a8, a9})
	},
	defCallsite: func(d *defDecoder, a0 CallsiteRef, a1 StringRef, a2 uint32, a3 RegionRef, a4 RegionRef) uintptr {
		return d.take(callsiteRecord{a0, a1, a2, a3, a4})
	},
	defCallpath: func(d *defDecoder, a0 CallpathRef, a1 CallpathRef, a2 RegionRef) uintptr {
		return d.take(callpathRecord{a0, a1, a2})
	},
	defCallpathParameter: func(d *defDecoder, a0 CallpathRef, a1 ParameterRef, t Type, bits uint64) uintptr {
		return d.take(callpathParameterRecord{a0, a1, fromUnion(t, bits)})
	},
	defGroup: func(d *defDecoder, a0 GroupRef, a1 StringRef, a2 GroupType, a3 Paradigm, a4 GroupFlags, n uint32, a5 *uint64) uintptr {
		return d.take(groupRecord{a0, a1, a2, a3, a4, copyArray(a5, int(n))})
	},
	defMetricMember: func(d *defDecoder, a0 MetricMemberRef, a1 StringRef, a2 StringRef, a3 MetricType, a4 MetricMode, a5 Type, a6 Base, a7 int64, a8 StringRef) uintptr {
		return d.take(metricMemberRecord{a0, a1, a2, a3, a4, a5, a6, a7, a8})
	},
	defMetricClass: func(d *defDecoder, a0 MetricRef, n uint8, a1 *MetricMemberRef, a2 MetricOccurrence, a3 RecorderKind) uintptr {
		return d.take(metricClassRecord{a0, copyArray(a1, int(n)), a2, a3})
	},
	defMetricInstance: func(d *defDecoder, a0 MetricRef, a1 MetricRef, a2 LocationRef, a3 MetricScope, a4 uint64) uintptr {
		return d.take(metricInstanceRecord{a0, a1, a2, a3, a4})
	},
	defMetricClassRecorder: func(d *defDecoder, a0 MetricRef, a1 LocationRef) uintptr {
		return d.take(metricClassRecorderRecord{a0, a1})
	},
	defComm: func(d *defDecoder, a0 CommRef, a1 StringRef, a2 GroupRef, a3 CommRef, a4 CommFlags) uintptr {
		return d.take(commRecord{a0, a1, a2, a3, a4})
	},
	defInterComm: func(d *defDecoder, a0 CommRef, a1 StringRef, a2 GroupRef, a3 GroupRef, a4 CommRef, a5 CommFlags) uintptr {
		return d.take(interCommRecord{a0, a1, a2, a3, a4, a5})
	},
	defParameter: func(d *defDecoder, a0 ParameterRef, a1 StringRef, a2 ParameterType) uintptr {
		return d.take(parameterRecord{a0, a1, a2})
	},
	defRmaWin: func(d *defDecoder, a0 RmaWinRef, a1 StringRef, a2 CommRef, a3 RmaWinFlags) uintptr {
		return d.take(rmaWinRecord{a0, a1, a2, a3})
	},
	defCartDimension: func(d *defDecoder, a0 CartDimensionRef, a1 StringRef, a2 uint32, a3 CartPeriodicity) uintptr {
		return d.take(cartDimensionRecord{a0, a1, a2, a3})
	},
	defCartTopology: func(d *defDecoder, a0 CartTopologyRef, a1 StringRef, a2 CommRef, n uint8, a3 *CartDimensionRef) uintptr {
		return d.take(cartTopologyRecord{a0, a1, a2, copyArray(a3, int(n))})
	},
	defCartCoordinate: func(d *defDecoder, a0 CartTopologyRef, a1 uint32, n uint8, a2 *uint32) uintptr {
		return d.take(cartCoordinateRecord{a0, a1, copyArray(a2, int(n))})
	},
	defSourceCodeLocation: func(d *defDecoder, a0 SourceCodeLocationRef, a1 StringRef, a2 uint32) uintptr {
		return d.take(sourceCodeLocationRecord{a0, a1, a2})
	},
	defCallingContext: func(d *defDecoder, a0 CallingContextRef, a1 RegionRef, a2 SourceCodeLocationRef, a3 CallingContextRef) uintptr {
		return d.take(callingContextRecord{a0, a1, a2, a3})
	},
	defCallingContextProperty: func(d *defDecoder, a0 CallingContextRef, a1 StringRef, t Type, bits uint64) uintptr {
		return d.take(callingContextPropertyRecord{a0, a1, fromUnion(t, bits)})
	},
	defInterruptGenerator: func(d *defDecoder, a0 InterruptGeneratorRef, a1 StringRef, a2 InterruptGeneratorMode, a3 Base, a4 int64, a5 uint64) uintptr {
		return d.take(interruptGeneratorRecord{a0, a1, a2, a3, a4, a5})
	},
	defIORegularFile: func(d *defDecoder, a0 IOFileRef, a1 StringRef, a2 SystemTreeNodeRef) uintptr {
		return d.take(ioRegularFileRecord{a0, a1, a2})
	},
	defIODirectory: func(d *defDecoder, a0 IOFileRef, a1 StringRef, a2 SystemTreeNodeRef) uintptr {
		return d.take(ioDirectoryRecord{a0, a1, a2})
	},
	defIOFileProperty: func(d *defDecoder, a0 IOFileRef, a1 StringRef, t Type, bits uint64) uintptr {
		return d.take(ioFilePropertyRecord{a0, a1, fromUnion(t, bits)})
	},
	defIOHandle: func(d *defDecoder, a0 IOHandleRef, a1 StringRef, a2 IOFileRef, a3 IOParadigmRef, a4 IOHandleFlags, a5 CommRef, a6 IOHandleRef) uintptr {
		return d.take(ioHandleRecord{a0, a1, a2, a3, a4, a5, a6})
	},
	defIOPreCreatedHandleState: func(d *defDecoder, a0 IOHandleRef, a1 IOAccessMode, a2 IOStatusFlags) uintptr {
		return d.take(ioPreCreatedHandleStateRecord{a0, a1, a2})
	},
}

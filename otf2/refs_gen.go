// Code generated from otf2/internal/gen/otf2.txt. DO NOT EDIT.

package otf2

// References to definitions.
type (
	StringRef             uint32
	AttributeRef          uint32
	LocationRef           uint64
	RegionRef             uint32
	GroupRef              uint32
	MetricRef             uint32
	CommRef               uint32
	ParameterRef          uint32
	RmaWinRef             uint32
	SourceCodeLocationRef uint32
	CallingContextRef     uint32
	InterruptGeneratorRef uint32
	IOFileRef             uint32
	IOHandleRef           uint32
	LocationGroupRef      uint32
	SystemTreeNodeRef     uint32
	MetricMemberRef       uint32
	IOParadigmRef         uint8
	CallsiteRef           uint32
	CallpathRef           uint32
	CartDimensionRef      uint32
	CartTopologyRef       uint32
)

// References to nothing.
const (
	NoString             = ^StringRef(0)
	NoAttribute          = ^AttributeRef(0)
	NoLocation           = ^LocationRef(0)
	NoRegion             = ^RegionRef(0)
	NoGroup              = ^GroupRef(0)
	NoMetric             = ^MetricRef(0)
	NoComm               = ^CommRef(0)
	NoParameter          = ^ParameterRef(0)
	NoRmaWin             = ^RmaWinRef(0)
	NoSourceCodeLocation = ^SourceCodeLocationRef(0)
	NoCallingContext     = ^CallingContextRef(0)
	NoInterruptGenerator = ^InterruptGeneratorRef(0)
	NoIOFile             = ^IOFileRef(0)
	NoIOHandle           = ^IOHandleRef(0)
	NoLocationGroup      = ^LocationGroupRef(0)
	NoSystemTreeNode     = ^SystemTreeNodeRef(0)
	NoMetricMember       = ^MetricMemberRef(0)
	NoIOParadigm         = ^IOParadigmRef(0)
	NoCallsite           = ^CallsiteRef(0)
	NoCallpath           = ^CallpathRef(0)
	NoCartDimension      = ^CartDimensionRef(0)
	NoCartTopology       = ^CartTopologyRef(0)
)

const (
	refString refKind = iota
	refAttribute
	refLocation
	refRegion
	refGroup
	refMetric
	refComm
	refParameter
	refRmaWin
	refSourceCodeLocation
	refCallingContext
	refInterruptGenerator
	refIOFile
	refIOHandle
	refLocationGroup
	refSystemTreeNode
	refMetricMember
	refIOParadigm
	refCallsite
	refCallpath
	refCartDimension
	refCartTopology
	refKinds
)

var refInfos = [refKinds]refInfo{
	refString:             {"string", "NoString", uint64(NoString)},
	refAttribute:          {"attribute", "NoAttribute", uint64(NoAttribute)},
	refLocation:           {"location", "NoLocation", uint64(NoLocation)},
	refRegion:             {"region", "NoRegion", uint64(NoRegion)},
	refGroup:              {"group", "NoGroup", uint64(NoGroup)},
	refMetric:             {"metric", "NoMetric", uint64(NoMetric)},
	refComm:               {"communicator", "NoComm", uint64(NoComm)},
	refParameter:          {"parameter", "NoParameter", uint64(NoParameter)},
	refRmaWin:             {"window", "NoRmaWin", uint64(NoRmaWin)},
	refSourceCodeLocation: {"source code location", "NoSourceCodeLocation", uint64(NoSourceCodeLocation)},
	refCallingContext:     {"calling context", "NoCallingContext", uint64(NoCallingContext)},
	refInterruptGenerator: {"interrupt generator", "NoInterruptGenerator", uint64(NoInterruptGenerator)},
	refIOFile:             {"I/O file", "NoIOFile", uint64(NoIOFile)},
	refIOHandle:           {"I/O handle", "NoIOHandle", uint64(NoIOHandle)},
	refLocationGroup:      {"location group", "NoLocationGroup", uint64(NoLocationGroup)},
	refSystemTreeNode:     {"system tree node", "NoSystemTreeNode", uint64(NoSystemTreeNode)},
	refMetricMember:       {"metric member", "NoMetricMember", uint64(NoMetricMember)},
	refIOParadigm:         {"I/O paradigm", "NoIOParadigm", uint64(NoIOParadigm)},
	refCallsite:           {"call site", "NoCallsite", uint64(NoCallsite)},
	refCallpath:           {"call path", "NoCallpath", uint64(NoCallpath)},
	refCartDimension:      {"dimension", "NoCartDimension", uint64(NoCartDimension)},
	refCartTopology:       {"topology", "NoCartTopology", uint64(NoCartTopology)},
}

func (d *Definitions) table(kind refKind) anyTable {
	switch kind {
	case refString:
		return &d.Strings
	case refAttribute:
		return &d.Attributes
	case refLocation:
		return &d.Locations
	case refRegion:
		return &d.Regions
	case refGroup:
		return &d.Groups
	case refMetric:
		return &d.Metrics
	case refComm:
		return &d.Comms
	case refParameter:
		return &d.Parameters
	case refRmaWin:
		return &d.RmaWins
	case refSourceCodeLocation:
		return &d.SourceCodeLocations
	case refCallingContext:
		return &d.CallingContexts
	case refInterruptGenerator:
		return &d.InterruptGenerators
	case refIOFile:
		return &d.IOFiles
	case refIOHandle:
		return &d.IOHandles
	case refLocationGroup:
		return &d.LocationGroups
	case refSystemTreeNode:
		return &d.SystemTree
	case refMetricMember:
		return &d.MetricMembers
	case refIOParadigm:
		return &d.IOParadigms
	case refCallsite:
		return &d.Callsites
	case refCallpath:
		return &d.Callpaths
	case refCartDimension:
		return &d.CartDimensions
	case refCartTopology:
		return &d.CartTopologies
	}
	return nil
}

// Value returns a Value of TypeString.
func (r StringRef) Value() Value { return Value{TypeString, uint64(r)} }

// Value returns a Value of TypeAttribute.
func (r AttributeRef) Value() Value { return Value{TypeAttribute, uint64(r)} }

// Value returns a Value of TypeLocation.
func (r LocationRef) Value() Value { return Value{TypeLocation, uint64(r)} }

// Value returns a Value of TypeRegion.
func (r RegionRef) Value() Value { return Value{TypeRegion, uint64(r)} }

// Value returns a Value of TypeGroup.
func (r GroupRef) Value() Value { return Value{TypeGroup, uint64(r)} }

// Value returns a Value of TypeMetric.
func (r MetricRef) Value() Value { return Value{TypeMetric, uint64(r)} }

// Value returns a Value of TypeComm.
func (r CommRef) Value() Value { return Value{TypeComm, uint64(r)} }

// Value returns a Value of TypeParameter.
func (r ParameterRef) Value() Value { return Value{TypeParameter, uint64(r)} }

// Value returns a Value of TypeRmaWin.
func (r RmaWinRef) Value() Value { return Value{TypeRmaWin, uint64(r)} }

// Value returns a Value of TypeSourceCodeLocation.
func (r SourceCodeLocationRef) Value() Value { return Value{TypeSourceCodeLocation, uint64(r)} }

// Value returns a Value of TypeCallingContext.
func (r CallingContextRef) Value() Value { return Value{TypeCallingContext, uint64(r)} }

// Value returns a Value of TypeInterruptGenerator.
func (r InterruptGeneratorRef) Value() Value { return Value{TypeInterruptGenerator, uint64(r)} }

// Value returns a Value of TypeIOFile.
func (r IOFileRef) Value() Value { return Value{TypeIOFile, uint64(r)} }

// Value returns a Value of TypeIOHandle.
func (r IOHandleRef) Value() Value { return Value{TypeIOHandle, uint64(r)} }

// Value returns a Value of TypeLocationGroup.
func (r LocationGroupRef) Value() Value { return Value{TypeLocationGroup, uint64(r)} }

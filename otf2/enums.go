package otf2

// The enumerations of OTF2 3.0. Archives from later versions may hold other values.

// Type is the type of a [Value].
type Type uint8

// The values of OTF2_Type.
const (
	TypeNone Type = iota
	TypeUint8
	TypeUint16
	TypeUint32
	TypeUint64
	TypeInt8
	TypeInt16
	TypeInt32
	TypeInt64
	TypeFloat
	TypeDouble
	TypeString
	TypeAttribute
	TypeLocation
	TypeRegion
	TypeGroup
	TypeMetric
	TypeComm
	TypeParameter
	TypeRmaWin
	TypeSourceCodeLocation
	TypeCallingContext
	TypeInterruptGenerator
	TypeIOFile
	TypeIOHandle
	TypeLocationGroup
)

// MappingType is the kind of reference that a mapping table translates.
type MappingType uint8

// The values of OTF2_MappingType.
const (
	MappingString MappingType = iota
	MappingAttribute
	MappingLocation
	MappingRegion
	MappingGroup
	MappingMetric
	MappingComm
	MappingParameter
	MappingRmaWin
	MappingSourceCodeLocation
	MappingCallingContext
	MappingInterruptGenerator
	MappingIOFile
	MappingIOHandle
	MappingLocationGroup
)

// IDMapMode is how an [IDMap] stores its pairs.
type IDMapMode uint8

// The values of OTF2_IdMapMode.
const (
	Dense IDMapMode = iota
	Sparse
)

// Paradigm is a programming model.
type Paradigm uint8

// The values of OTF2_Paradigm.
const (
	ParadigmUnknown Paradigm = iota
	ParadigmUser
	ParadigmCompiler
	ParadigmOpenMP
	ParadigmMPI
	ParadigmCUDA
	ParadigmMeasurementSystem
	ParadigmPthread
	ParadigmHMPP
	ParadigmOmpSs
	ParadigmHardware
	ParadigmGASPI
	ParadigmUPC
	ParadigmSHMEM
	ParadigmWinThread
	ParadigmQtThread
	ParadigmACEThread
	ParadigmTBBThread
	ParadigmOpenACC
	ParadigmOpenCL
	ParadigmMTAPI
	ParadigmSampling
	ParadigmNone
	ParadigmHIP
	ParadigmKokkos
)

// ParadigmClass is the kind of parallelism of a paradigm.
type ParadigmClass uint8

// The values of OTF2_ParadigmClass.
const (
	ParadigmClassProcess ParadigmClass = iota
	ParadigmClassThreadForkJoin
	ParadigmClassThreadCreateWait
	ParadigmClassAccelerator
)

// ParadigmPropertyKey names a property of a paradigm.
type ParadigmPropertyKey uint8

// The values of OTF2_ParadigmProperty.
const (
	PropertyCommNameTemplate ParadigmPropertyKey = iota
	PropertyRmaWinNameTemplate
	PropertyRmaOnly
)

// SystemTreeDomain is the kind of hardware that a system tree node stands for.
type SystemTreeDomain uint8

// The values of OTF2_SystemTreeDomain.
const (
	DomainMachine SystemTreeDomain = iota
	DomainSharedMemory
	DomainNUMA
	DomainSocket
	DomainCache
	DomainCore
	DomainPU
	DomainAcceleratorDevice
	DomainNetworkingDevice
)

// LocationGroupType tells processes from accelerator contexts.
type LocationGroupType uint8

// The values of OTF2_LocationGroupType.
const (
	LocationGroupUnknown LocationGroupType = iota
	LocationGroupProcess
	LocationGroupAccelerator
)

// LocationType tells threads, streams and metric recorders apart.
type LocationType uint8

// The values of OTF2_LocationType.
const (
	LocationUnknown LocationType = iota
	LocationCPUThread
	LocationAcceleratorStream
	LocationMetric
)

// RegionRole is what a region does.
type RegionRole uint8

// The values of OTF2_RegionRole.
const (
	RoleUnknown RegionRole = iota
	RoleFunction
	RoleWrapper
	RoleLoop
	RoleCode
	RoleParallel
	RoleSections
	RoleSection
	RoleWorkshare
	RoleSingle
	RoleSingleSblock
	RoleMaster
	RoleCritical
	RoleCriticalSblock
	RoleAtomic
	RoleBarrier
	RoleImplicitBarrier
	RoleFlush
	RoleOrdered
	RoleOrderedSblock
	RoleTask
	RoleTaskCreate
	RoleTaskWait
	RoleCollOneToAll
	RoleCollAllToOne
	RoleCollAllToAll
	RoleCollOther
	RoleFileIO
	RolePointToPoint
	RoleRma
	RoleDataTransfer
	RoleArtificial
	RoleThreadCreate
	RoleThreadWait
	RoleTaskUntied
	RoleAllocate
	RoleDeallocate
	RoleReallocate
	RoleFileIOMetadata
)

// RegionFlags is a set of marks on a region.
type RegionFlags uint32

// The values of OTF2_RegionFlag.
const (
	RegionFlagNone    RegionFlags = 0
	RegionFlagDynamic RegionFlags = 1
	RegionFlagPhase   RegionFlags = 2
)

// GroupType says what the members of a group are.
type GroupType uint8

// The values of OTF2_GroupType.
const (
	GroupUnknown GroupType = iota
	GroupLocations
	GroupRegions
	GroupMetric
	GroupCommLocations
	GroupCommGroup
	GroupCommSelf
)

// GroupFlags is a set of marks on a group.
type GroupFlags uint32

// The values of OTF2_GroupFlag.
const (
	GroupFlagNone          GroupFlags = 0
	GroupFlagGlobalMembers GroupFlags = 1
)

// CommFlags is a set of marks on a communicator.
type CommFlags uint32

// The values of OTF2_CommFlag.
const (
	CommFlagNone                CommFlags = 0
	CommFlagCreateDestroyEvents CommFlags = 1
)

// RmaWinFlags is a set of marks on a window.
type RmaWinFlags uint32

// The values of OTF2_RmaWinFlag.
const (
	RmaWinFlagNone                RmaWinFlags = 0
	RmaWinFlagCreateDestroyEvents RmaWinFlags = 1
)

// ParameterType is the type of a parameter's values.
type ParameterType uint8

// The values of OTF2_ParameterType.
const (
	ParameterTypeString ParameterType = iota
	ParameterTypeInt64
	ParameterTypeUint64
)

// MetricType is the source of a metric.
type MetricType uint8

// The values of OTF2_MetricType.
const (
	MetricTypeOther MetricType = iota
	MetricTypePAPI
	MetricTypeRusage
	MetricTypeUser
)

// MetricMode says what a value measures, and over which time.
type MetricMode uint8

// The values of OTF2_MetricMode.
const (
	MetricAccumulatedStart MetricMode = 0
	MetricAccumulatedPoint MetricMode = 16
	MetricAccumulatedLast  MetricMode = 32
	MetricAccumulatedNext  MetricMode = 48
	MetricAbsolutePoint    MetricMode = 17
	MetricAbsoluteLast     MetricMode = 33
	MetricAbsoluteNext     MetricMode = 49
	MetricRelativePoint    MetricMode = 18
	MetricRelativeLast     MetricMode = 34
	MetricRelativeNext     MetricMode = 50
)

// Base is the base of a metric's exponent.
type Base uint8

// The values of OTF2_Base.
const (
	BaseBinary Base = iota
	BaseDecimal
)

// MetricOccurrence says whether values come with Enter and Leave events.
type MetricOccurrence uint8

// The values of OTF2_MetricOccurrence.
const (
	MetricSynchronousStrict MetricOccurrence = iota
	MetricSynchronous
	MetricAsynchronous
)

// MetricScope is the kind of definition that a metric instance describes.
type MetricScope uint8

// The values of OTF2_MetricScope.
const (
	ScopeLocation MetricScope = iota
	ScopeLocationGroup
	ScopeSystemTreeNode
	ScopeGroup
)

// RecorderKind is the kind of location that records a metric class.
type RecorderKind uint8

// The values of OTF2_RecorderKind.
const (
	RecorderUnknown RecorderKind = iota
	RecorderAbstract
	RecorderCPU
	RecorderGPU
)

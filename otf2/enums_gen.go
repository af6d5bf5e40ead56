// Code generated from otf2/internal/gen/otf2.txt. DO NOT EDIT.

package otf2

// The enumerations of OTF2 3.0. Archives from later versions may hold other values.

// Type is the type of a [Value].
type Type uint8

// The values of OTF2_Type.
const (
	TypeNone               Type = 0
	TypeUint8              Type = 1
	TypeUint16             Type = 2
	TypeUint32             Type = 3
	TypeUint64             Type = 4
	TypeInt8               Type = 5
	TypeInt16              Type = 6
	TypeInt32              Type = 7
	TypeInt64              Type = 8
	TypeFloat              Type = 9
	TypeDouble             Type = 10
	TypeString             Type = 11
	TypeAttribute          Type = 12
	TypeLocation           Type = 13
	TypeRegion             Type = 14
	TypeGroup              Type = 15
	TypeMetric             Type = 16
	TypeComm               Type = 17
	TypeParameter          Type = 18
	TypeRmaWin             Type = 19
	TypeSourceCodeLocation Type = 20
	TypeCallingContext     Type = 21
	TypeInterruptGenerator Type = 22
	TypeIOFile             Type = 23
	TypeIOHandle           Type = 24
	TypeLocationGroup      Type = 25
)

// MappingType is the kind of reference that a mapping table translates.
type MappingType uint8

// The values of OTF2_MappingType.
const (
	MappingString             MappingType = 0
	MappingAttribute          MappingType = 1
	MappingLocation           MappingType = 2
	MappingRegion             MappingType = 3
	MappingGroup              MappingType = 4
	MappingMetric             MappingType = 5
	MappingComm               MappingType = 6
	MappingParameter          MappingType = 7
	MappingRmaWin             MappingType = 8
	MappingSourceCodeLocation MappingType = 9
	MappingCallingContext     MappingType = 10
	MappingInterruptGenerator MappingType = 11
	MappingIOFile             MappingType = 12
	MappingIOHandle           MappingType = 13
	MappingLocationGroup      MappingType = 14
)

// IDMapMode is how an [IDMap] stores its pairs.
type IDMapMode uint8

// The values of OTF2_IdMapMode.
const (
	Dense  IDMapMode = 0
	Sparse IDMapMode = 1
)

// Paradigm is a programming model.
type Paradigm uint8

// The values of OTF2_Paradigm.
const (
	ParadigmUnknown           Paradigm = 0
	ParadigmUser              Paradigm = 1
	ParadigmCompiler          Paradigm = 2
	ParadigmOpenMP            Paradigm = 3
	ParadigmMPI               Paradigm = 4
	ParadigmCUDA              Paradigm = 5
	ParadigmMeasurementSystem Paradigm = 6
	ParadigmPthread           Paradigm = 7
	ParadigmHMPP              Paradigm = 8
	ParadigmOmpSs             Paradigm = 9
	ParadigmHardware          Paradigm = 10
	ParadigmGASPI             Paradigm = 11
	ParadigmUPC               Paradigm = 12
	ParadigmSHMEM             Paradigm = 13
	ParadigmWinThread         Paradigm = 14
	ParadigmQtThread          Paradigm = 15
	ParadigmACEThread         Paradigm = 16
	ParadigmTBBThread         Paradigm = 17
	ParadigmOpenACC           Paradigm = 18
	ParadigmOpenCL            Paradigm = 19
	ParadigmMTAPI             Paradigm = 20
	ParadigmSampling          Paradigm = 21
	ParadigmNone              Paradigm = 22
	ParadigmHIP               Paradigm = 23
	ParadigmKokkos            Paradigm = 24
)

// ParadigmClass is the kind of parallelism of a paradigm.
type ParadigmClass uint8

// The values of OTF2_ParadigmClass.
const (
	ParadigmClassProcess          ParadigmClass = 0
	ParadigmClassThreadForkJoin   ParadigmClass = 1
	ParadigmClassThreadCreateWait ParadigmClass = 2
	ParadigmClassAccelerator      ParadigmClass = 3
)

// ParadigmPropertyKey names a property of a paradigm.
type ParadigmPropertyKey uint8

// The values of OTF2_ParadigmProperty.
const (
	PropertyCommNameTemplate   ParadigmPropertyKey = 0
	PropertyRmaWinNameTemplate ParadigmPropertyKey = 1
	PropertyRmaOnly            ParadigmPropertyKey = 2
)

// SystemTreeDomain is the kind of hardware that a system tree node stands for.
type SystemTreeDomain uint8

// The values of OTF2_SystemTreeDomain.
const (
	DomainMachine           SystemTreeDomain = 0
	DomainSharedMemory      SystemTreeDomain = 1
	DomainNUMA              SystemTreeDomain = 2
	DomainSocket            SystemTreeDomain = 3
	DomainCache             SystemTreeDomain = 4
	DomainCore              SystemTreeDomain = 5
	DomainPU                SystemTreeDomain = 6
	DomainAcceleratorDevice SystemTreeDomain = 7
	DomainNetworkingDevice  SystemTreeDomain = 8
)

// LocationGroupType tells processes from accelerator contexts.
type LocationGroupType uint8

// The values of OTF2_LocationGroupType.
const (
	LocationGroupUnknown     LocationGroupType = 0
	LocationGroupProcess     LocationGroupType = 1
	LocationGroupAccelerator LocationGroupType = 2
)

// LocationType tells threads, streams and metric recorders apart.
type LocationType uint8

// The values of OTF2_LocationType.
const (
	LocationUnknown           LocationType = 0
	LocationCPUThread         LocationType = 1
	LocationAcceleratorStream LocationType = 2
	LocationMetric            LocationType = 3
)

// RegionRole is what a region does.
type RegionRole uint8

// The values of OTF2_RegionRole.
const (
	RoleUnknown         RegionRole = 0
	RoleFunction        RegionRole = 1
	RoleWrapper         RegionRole = 2
	RoleLoop            RegionRole = 3
	RoleCode            RegionRole = 4
	RoleParallel        RegionRole = 5
	RoleSections        RegionRole = 6
	RoleSection         RegionRole = 7
	RoleWorkshare       RegionRole = 8
	RoleSingle          RegionRole = 9
	RoleSingleSblock    RegionRole = 10
	RoleMaster          RegionRole = 11
	RoleCritical        RegionRole = 12
	RoleCriticalSblock  RegionRole = 13
	RoleAtomic          RegionRole = 14
	RoleBarrier         RegionRole = 15
	RoleImplicitBarrier RegionRole = 16
	RoleFlush           RegionRole = 17
	RoleOrdered         RegionRole = 18
	RoleOrderedSblock   RegionRole = 19
	RoleTask            RegionRole = 20
	RoleTaskCreate      RegionRole = 21
	RoleTaskWait        RegionRole = 22
	RoleCollOneToAll    RegionRole = 23
	RoleCollAllToOne    RegionRole = 24
	RoleCollAllToAll    RegionRole = 25
	RoleCollOther       RegionRole = 26
	RoleFileIO          RegionRole = 27
	RolePointToPoint    RegionRole = 28
	RoleRma             RegionRole = 29
	RoleDataTransfer    RegionRole = 30
	RoleArtificial      RegionRole = 31
	RoleThreadCreate    RegionRole = 32
	RoleThreadWait      RegionRole = 33
	RoleTaskUntied      RegionRole = 34
	RoleAllocate        RegionRole = 35
	RoleDeallocate      RegionRole = 36
	RoleReallocate      RegionRole = 37
	RoleFileIOMetadata  RegionRole = 38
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
	GroupUnknown       GroupType = 0
	GroupLocations     GroupType = 1
	GroupRegions       GroupType = 2
	GroupMetric        GroupType = 3
	GroupCommLocations GroupType = 4
	GroupCommGroup     GroupType = 5
	GroupCommSelf      GroupType = 6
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
	ParameterTypeString ParameterType = 0
	ParameterTypeInt64  ParameterType = 1
	ParameterTypeUint64 ParameterType = 2
)

// MetricType is the source of a metric.
type MetricType uint8

// The values of OTF2_MetricType.
const (
	MetricTypeOther  MetricType = 0
	MetricTypePAPI   MetricType = 1
	MetricTypeRusage MetricType = 2
	MetricTypeUser   MetricType = 3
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
	BaseBinary  Base = 0
	BaseDecimal Base = 1
)

// MetricOccurrence says whether values come with Enter and Leave events.
type MetricOccurrence uint8

// The values of OTF2_MetricOccurrence.
const (
	MetricSynchronousStrict MetricOccurrence = 0
	MetricSynchronous       MetricOccurrence = 1
	MetricAsynchronous      MetricOccurrence = 2
)

// MetricScope is the kind of definition that a metric instance describes.
type MetricScope uint8

// The values of OTF2_MetricScope.
const (
	ScopeLocation       MetricScope = 0
	ScopeLocationGroup  MetricScope = 1
	ScopeSystemTreeNode MetricScope = 2
	ScopeGroup          MetricScope = 3
)

// RecorderKind is the kind of location that records a metric class.
type RecorderKind uint8

// The values of OTF2_RecorderKind.
const (
	RecorderUnknown  RecorderKind = 0
	RecorderAbstract RecorderKind = 1
	RecorderCPU      RecorderKind = 2
	RecorderGPU      RecorderKind = 3
)

// CartPeriodicity says whether a dimension wraps around.
type CartPeriodicity uint8

// The values of OTF2_CartPeriodicity.
const (
	CartPeriodicFalse CartPeriodicity = 0
	CartPeriodicTrue  CartPeriodicity = 1
)

// InterruptGeneratorMode says what the period of a sampler counts.
type InterruptGeneratorMode uint8

// The values of OTF2_InterruptGeneratorMode.
const (
	InterruptModeTime  InterruptGeneratorMode = 0
	InterruptModeCount InterruptGeneratorMode = 1
)

// IOParadigmClass says whether several processes can share a handle.
type IOParadigmClass uint8

// The values of OTF2_IoParadigmClass.
const (
	IOParadigmClassSerial   IOParadigmClass = 0
	IOParadigmClassParallel IOParadigmClass = 1
)

// IOParadigmFlags is a set of marks on an I/O paradigm.
type IOParadigmFlags uint32

// The values of OTF2_IoParadigmFlag.
const (
	IOParadigmFlagNone IOParadigmFlags = 0
	IOParadigmFlagOS   IOParadigmFlags = 1
)

// IOParadigmPropertyKey names a property of an I/O paradigm.
type IOParadigmPropertyKey uint8

// The values of OTF2_IoParadigmProperty.
const (
	IOPropertyVersion IOParadigmPropertyKey = 0
)

// IOHandleFlags is a set of marks on an I/O handle.
type IOHandleFlags uint32

// The values of OTF2_IoHandleFlag.
const (
	IOHandleFlagNone       IOHandleFlags = 0
	IOHandleFlagPreCreated IOHandleFlags = 1
	IOHandleFlagAllProxy   IOHandleFlags = 2
)

// IOAccessMode is what a handle was opened for.
type IOAccessMode uint8

// The values of OTF2_IoAccessMode.
const (
	IOAccessReadOnly    IOAccessMode = 0
	IOAccessWriteOnly   IOAccessMode = 1
	IOAccessReadWrite   IOAccessMode = 2
	IOAccessExecuteOnly IOAccessMode = 3
	IOAccessSearchOnly  IOAccessMode = 4
)

// IOStatusFlags are the options of a handle that can change while it is open.
type IOStatusFlags uint32

// The values of OTF2_IoStatusFlag.
const (
	IOStatusNone          IOStatusFlags = 0
	IOStatusCloseOnExec   IOStatusFlags = 1
	IOStatusAppend        IOStatusFlags = 2
	IOStatusNonBlocking   IOStatusFlags = 4
	IOStatusAsync         IOStatusFlags = 8
	IOStatusSync          IOStatusFlags = 16
	IOStatusDataSync      IOStatusFlags = 32
	IOStatusAvoidCaching  IOStatusFlags = 64
	IOStatusNoAccessTime  IOStatusFlags = 128
	IOStatusDeleteOnClose IOStatusFlags = 256
)

// IOCreationFlags are the options with which a handle was opened.
type IOCreationFlags uint32

// The values of OTF2_IoCreationFlag.
const (
	IOCreationNone                  IOCreationFlags = 0
	IOCreationCreate                IOCreationFlags = 1
	IOCreationTruncate              IOCreationFlags = 2
	IOCreationDirectory             IOCreationFlags = 4
	IOCreationExclusive             IOCreationFlags = 8
	IOCreationNoControllingTerminal IOCreationFlags = 16
	IOCreationNoFollow              IOCreationFlags = 32
	IOCreationPath                  IOCreationFlags = 64
	IOCreationTemporaryFile         IOCreationFlags = 128
	IOCreationLargeFile             IOCreationFlags = 256
	IOCreationNoSeek                IOCreationFlags = 512
	IOCreationUnique                IOCreationFlags = 1024
)

// IOSeekOption is where a seek counts from.
type IOSeekOption uint8

// The values of OTF2_IoSeekOption.
const (
	IOSeekFromStart   IOSeekOption = 0
	IOSeekFromCurrent IOSeekOption = 1
	IOSeekFromEnd     IOSeekOption = 2
	IOSeekData        IOSeekOption = 3
	IOSeekHole        IOSeekOption = 4
)

// IOOperationMode is what an I/O operation does.
type IOOperationMode uint8

// The values of OTF2_IoOperationMode.
const (
	IOOperationRead  IOOperationMode = 0
	IOOperationWrite IOOperationMode = 1
	IOOperationFlush IOOperationMode = 2
)

// IOOperationFlags is a set of marks on an I/O operation.
type IOOperationFlags uint32

// The values of OTF2_IoOperationFlag.
const (
	IOOperationFlagNone        IOOperationFlags = 0
	IOOperationFlagNonBlocking IOOperationFlags = 1
	IOOperationFlagCollective  IOOperationFlags = 2
)

// MeasurementMode says whether events are being recorded.
type MeasurementMode uint8

// The values of OTF2_MeasurementMode.
const (
	MeasurementOn  MeasurementMode = 1
	MeasurementOff MeasurementMode = 2
)

// CollectiveOp is a collective operation.
type CollectiveOp uint8

// The values of OTF2_CollectiveOp.
const (
	OpBarrier                    CollectiveOp = 0
	OpBcast                      CollectiveOp = 1
	OpGather                     CollectiveOp = 2
	OpGatherv                    CollectiveOp = 3
	OpScatter                    CollectiveOp = 4
	OpScatterv                   CollectiveOp = 5
	OpAllgather                  CollectiveOp = 6
	OpAllgatherv                 CollectiveOp = 7
	OpAlltoall                   CollectiveOp = 8
	OpAlltoallv                  CollectiveOp = 9
	OpAlltoallw                  CollectiveOp = 10
	OpAllreduce                  CollectiveOp = 11
	OpReduce                     CollectiveOp = 12
	OpReduceScatter              CollectiveOp = 13
	OpScan                       CollectiveOp = 14
	OpExscan                     CollectiveOp = 15
	OpReduceScatterBlock         CollectiveOp = 16
	OpCreateHandle               CollectiveOp = 17
	OpDestroyHandle              CollectiveOp = 18
	OpAllocate                   CollectiveOp = 19
	OpDeallocate                 CollectiveOp = 20
	OpCreateHandleAndAllocate    CollectiveOp = 21
	OpDestroyHandleAndDeallocate CollectiveOp = 22
)

// RmaSyncType is the kind of a direct synchronisation with one rank.
type RmaSyncType uint8

// The values of OTF2_RmaSyncType.
const (
	RmaSyncMemory    RmaSyncType = 0
	RmaSyncNotifyIn  RmaSyncType = 1
	RmaSyncNotifyOut RmaSyncType = 2
)

// RmaSyncLevel says what an operation synchronises.
type RmaSyncLevel uint32

// The values of OTF2_RmaSyncLevel.
const (
	RmaSyncLevelNone    RmaSyncLevel = 0
	RmaSyncLevelProcess RmaSyncLevel = 1
	RmaSyncLevelMemory  RmaSyncLevel = 2
)

// LockType says whether others may hold a lock too.
type LockType uint8

// The values of OTF2_LockType.
const (
	LockExclusive LockType = 0
	LockShared    LockType = 1
)

// RmaAtomicType is an atomic operation on remote memory.
type RmaAtomicType uint8

// The values of OTF2_RmaAtomicType.
const (
	RmaAtomicAccumulate         RmaAtomicType = 0
	RmaAtomicIncrement          RmaAtomicType = 1
	RmaAtomicTestAndSet         RmaAtomicType = 2
	RmaAtomicCompareAndSwap     RmaAtomicType = 3
	RmaAtomicSwap               RmaAtomicType = 4
	RmaAtomicFetchAndAdd        RmaAtomicType = 5
	RmaAtomicFetchAndIncrement  RmaAtomicType = 6
	RmaAtomicFetchAndAccumulate RmaAtomicType = 7
)

// MarkerSeverity is how much a marker matters.
type MarkerSeverity uint8

// The values of OTF2_MarkerSeverity.
const (
	SeverityNone   MarkerSeverity = 0
	SeverityLow    MarkerSeverity = 1
	SeverityMedium MarkerSeverity = 2
	SeverityHigh   MarkerSeverity = 3
)

// MarkerScope is the kind of definition that a marker applies to.
type MarkerScope uint8

// The values of OTF2_MarkerScope.
const (
	MarkerScopeGlobal         MarkerScope = 0
	MarkerScopeLocation       MarkerScope = 1
	MarkerScopeLocationGroup  MarkerScope = 2
	MarkerScopeSystemTreeNode MarkerScope = 3
	MarkerScopeGroup          MarkerScope = 4
	MarkerScopeComm           MarkerScope = 5
)

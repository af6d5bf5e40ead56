// Code generated from otf2/internal/gen/otf2.txt. DO NOT EDIT.

package otf2

func (v Type) String() string { return enumName(v, typeNames) }

var typeNames = []string{0: "None", 1: "Uint8", 2: "Uint16", 3: "Uint32", 4: "Uint64", 5: "Int8", 6: "Int16", 7: "Int32", 8: "Int64", 9: "Float", 10: "Double", 11: "String", 12: "Attribute", 13: "Location", 14: "Region", 15: "Group", 16: "Metric", 17: "Comm", 18: "Parameter", 19: "RmaWin", 20: "SourceCodeLocation", 21: "CallingContext", 22: "InterruptGenerator", 23: "IOFile", 24: "IOHandle", 25: "LocationGroup"}

func (v MappingType) String() string { return enumName(v, mappingTypeNames) }

var mappingTypeNames = []string{0: "String", 1: "Attribute", 2: "Location", 3: "Region", 4: "Group", 5: "Metric", 6: "Comm", 7: "Parameter", 8: "RmaWin", 9: "SourceCodeLocation", 10: "CallingContext", 11: "InterruptGenerator", 12: "IOFile", 13: "IOHandle", 14: "LocationGroup"}

func (v Paradigm) String() string { return enumName(v, paradigmNames) }

var paradigmNames = []string{0: "Unknown", 1: "User", 2: "Compiler", 3: "OpenMP", 4: "MPI", 5: "CUDA", 6: "MeasurementSystem", 7: "Pthread", 8: "HMPP", 9: "OmpSs", 10: "Hardware", 11: "GASPI", 12: "UPC", 13: "SHMEM", 14: "WinThread", 15: "QtThread", 16: "ACEThread", 17: "TBBThread", 18: "OpenACC", 19: "OpenCL", 20: "MTAPI", 21: "Sampling", 22: "None", 23: "HIP", 24: "Kokkos"}

func (v ParadigmClass) String() string { return enumName(v, paradigmClassNames) }

var paradigmClassNames = []string{0: "Process", 1: "ThreadForkJoin", 2: "ThreadCreateWait", 3: "Accelerator"}

func (v ParadigmPropertyKey) String() string { return enumName(v, paradigmPropertyKeyNames) }

var paradigmPropertyKeyNames = []string{0: "CommNameTemplate", 1: "RmaWinNameTemplate", 2: "RmaOnly"}

func (v SystemTreeDomain) String() string { return enumName(v, systemTreeDomainNames) }

var systemTreeDomainNames = []string{0: "Machine", 1: "SharedMemory", 2: "NUMA", 3: "Socket", 4: "Cache", 5: "Core", 6: "PU", 7: "AcceleratorDevice", 8: "NetworkingDevice"}

func (v LocationGroupType) String() string { return enumName(v, locationGroupTypeNames) }

var locationGroupTypeNames = []string{0: "Unknown", 1: "Process", 2: "Accelerator"}

func (v LocationType) String() string { return enumName(v, locationTypeNames) }

var locationTypeNames = []string{0: "Unknown", 1: "CPUThread", 2: "AcceleratorStream", 3: "Metric"}

func (v RegionRole) String() string { return enumName(v, regionRoleNames) }

var regionRoleNames = []string{0: "Unknown", 1: "Function", 2: "Wrapper", 3: "Loop", 4: "Code", 5: "Parallel", 6: "Sections", 7: "Section", 8: "Workshare", 9: "Single", 10: "SingleSblock", 11: "Master", 12: "Critical", 13: "CriticalSblock", 14: "Atomic", 15: "Barrier", 16: "ImplicitBarrier", 17: "Flush", 18: "Ordered", 19: "OrderedSblock", 20: "Task", 21: "TaskCreate", 22: "TaskWait", 23: "CollOneToAll", 24: "CollAllToOne", 25: "CollAllToAll", 26: "CollOther", 27: "FileIO", 28: "PointToPoint", 29: "Rma", 30: "DataTransfer", 31: "Artificial", 32: "ThreadCreate", 33: "ThreadWait", 34: "TaskUntied", 35: "Allocate", 36: "Deallocate", 37: "Reallocate", 38: "FileIOMetadata"}

func (v RegionFlags) String() string { return flagNames(v, regionFlagsNames) }

var regionFlagsNames = []string{"None", "Dynamic", "Phase"}

func (v GroupType) String() string { return enumName(v, groupTypeNames) }

var groupTypeNames = []string{0: "Unknown", 1: "Locations", 2: "Regions", 3: "Metric", 4: "CommLocations", 5: "CommGroup", 6: "CommSelf"}

func (v GroupFlags) String() string { return flagNames(v, groupFlagsNames) }

var groupFlagsNames = []string{"None", "GlobalMembers"}

func (v CommFlags) String() string { return flagNames(v, commFlagsNames) }

var commFlagsNames = []string{"None", "CreateDestroyEvents"}

func (v RmaWinFlags) String() string { return flagNames(v, rmaWinFlagsNames) }

var rmaWinFlagsNames = []string{"None", "CreateDestroyEvents"}

func (v ParameterType) String() string { return enumName(v, parameterTypeNames) }

var parameterTypeNames = []string{0: "String", 1: "Int64", 2: "Uint64"}

func (v MetricType) String() string { return enumName(v, metricTypeNames) }

var metricTypeNames = []string{0: "Other", 1: "PAPI", 2: "Rusage", 3: "User"}

func (v MetricMode) String() string { return enumName(v, metricModeNames) }

var metricModeNames = []string{0: "AccumulatedStart", 16: "AccumulatedPoint", 32: "AccumulatedLast", 48: "AccumulatedNext", 17: "AbsolutePoint", 33: "AbsoluteLast", 49: "AbsoluteNext", 18: "RelativePoint", 34: "RelativeLast", 50: "RelativeNext"}

func (v Base) String() string { return enumName(v, baseNames) }

var baseNames = []string{0: "Binary", 1: "Decimal"}

func (v MetricOccurrence) String() string { return enumName(v, metricOccurrenceNames) }

var metricOccurrenceNames = []string{0: "SynchronousStrict", 1: "Synchronous", 2: "Asynchronous"}

func (v MetricScope) String() string { return enumName(v, metricScopeNames) }

var metricScopeNames = []string{0: "Location", 1: "LocationGroup", 2: "SystemTreeNode", 3: "Group"}

func (v RecorderKind) String() string { return enumName(v, recorderKindNames) }

var recorderKindNames = []string{0: "Unknown", 1: "Abstract", 2: "CPU", 3: "GPU"}

func (v CartPeriodicity) String() string { return enumName(v, cartPeriodicityNames) }

var cartPeriodicityNames = []string{0: "False", 1: "True"}

func (v InterruptGeneratorMode) String() string { return enumName(v, interruptGeneratorModeNames) }

var interruptGeneratorModeNames = []string{0: "Time", 1: "Count"}

func (v IOParadigmClass) String() string { return enumName(v, ioParadigmClassNames) }

var ioParadigmClassNames = []string{0: "Serial", 1: "Parallel"}

func (v IOParadigmFlags) String() string { return flagNames(v, ioParadigmFlagsNames) }

var ioParadigmFlagsNames = []string{"None", "OS"}

func (v IOParadigmPropertyKey) String() string { return enumName(v, ioParadigmPropertyKeyNames) }

var ioParadigmPropertyKeyNames = []string{0: "Version"}

func (v IOHandleFlags) String() string { return flagNames(v, ioHandleFlagsNames) }

var ioHandleFlagsNames = []string{"None", "PreCreated", "AllProxy"}

func (v IOAccessMode) String() string { return enumName(v, ioAccessModeNames) }

var ioAccessModeNames = []string{0: "ReadOnly", 1: "WriteOnly", 2: "ReadWrite", 3: "ExecuteOnly", 4: "SearchOnly"}

func (v IOStatusFlags) String() string { return flagNames(v, ioStatusFlagsNames) }

var ioStatusFlagsNames = []string{"None", "CloseOnExec", "Append", "NonBlocking", "Async", "Sync", "DataSync", "AvoidCaching", "NoAccessTime", "DeleteOnClose"}

func (v IOCreationFlags) String() string { return flagNames(v, ioCreationFlagsNames) }

var ioCreationFlagsNames = []string{"None", "Create", "Truncate", "Directory", "Exclusive", "NoControllingTerminal", "NoFollow", "Path", "TemporaryFile", "LargeFile", "NoSeek", "Unique"}

func (v IOSeekOption) String() string { return enumName(v, ioSeekOptionNames) }

var ioSeekOptionNames = []string{0: "FromStart", 1: "FromCurrent", 2: "FromEnd", 3: "Data", 4: "Hole"}

func (v IOOperationMode) String() string { return enumName(v, ioOperationModeNames) }

var ioOperationModeNames = []string{0: "Read", 1: "Write", 2: "Flush"}

func (v IOOperationFlags) String() string { return flagNames(v, ioOperationFlagsNames) }

var ioOperationFlagsNames = []string{"None", "NonBlocking", "Collective"}

func (v MeasurementMode) String() string { return enumName(v, measurementModeNames) }

var measurementModeNames = []string{1: "On", 2: "Off"}

func (v CollectiveOp) String() string { return enumName(v, collectiveOpNames) }

var collectiveOpNames = []string{0: "Barrier", 1: "Bcast", 2: "Gather", 3: "Gatherv", 4: "Scatter", 5: "Scatterv", 6: "Allgather", 7: "Allgatherv", 8: "Alltoall", 9: "Alltoallv", 10: "Alltoallw", 11: "Allreduce", 12: "Reduce", 13: "ReduceScatter", 14: "Scan", 15: "Exscan", 16: "ReduceScatterBlock", 17: "CreateHandle", 18: "DestroyHandle", 19: "Allocate", 20: "Deallocate", 21: "CreateHandleAndAllocate", 22: "DestroyHandleAndDeallocate"}

func (v RmaSyncType) String() string { return enumName(v, rmaSyncTypeNames) }

var rmaSyncTypeNames = []string{0: "Memory", 1: "NotifyIn", 2: "NotifyOut"}

func (v RmaSyncLevel) String() string { return flagNames(v, rmaSyncLevelNames) }

var rmaSyncLevelNames = []string{"None", "Process", "Memory"}

func (v LockType) String() string { return enumName(v, lockTypeNames) }

var lockTypeNames = []string{0: "Exclusive", 1: "Shared"}

func (v RmaAtomicType) String() string { return enumName(v, rmaAtomicTypeNames) }

var rmaAtomicTypeNames = []string{0: "Accumulate", 1: "Increment", 2: "TestAndSet", 3: "CompareAndSwap", 4: "Swap", 5: "FetchAndAdd", 6: "FetchAndIncrement", 7: "FetchAndAccumulate"}

func (v MarkerSeverity) String() string { return enumName(v, markerSeverityNames) }

var markerSeverityNames = []string{0: "None", 1: "Low", 2: "Medium", 3: "High"}

func (v MarkerScope) String() string { return enumName(v, markerScopeNames) }

var markerScopeNames = []string{0: "Global", 1: "Location", 2: "LocationGroup", 3: "SystemTreeNode", 4: "Group", 5: "Comm"}

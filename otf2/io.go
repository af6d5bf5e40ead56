package otf2

// An IOParadigm is an interface for input and output, such as POSIX or MPI-IO. An archive has at most 255.
type IOParadigm struct {
	Identification string // what tools know it by
	Name           string
	Class          IOParadigmClass
	Flags          IOParadigmFlags
	Properties     []IOParadigmProperty // at most 255
}

// An IOParadigmProperty is a string for IOPropertyVersion.
type IOParadigmProperty struct {
	Key   IOParadigmPropertyKey
	Value Value
}

// An IOFile is a regular file or a directory.
type IOFile struct {
	Name       string
	Scope      SystemTreeNodeRef // the hardware on which Name means this file
	Directory  bool
	Properties []Property
}

// An IOHandle is what events open, use and close.
type IOHandle struct {
	Name     string
	File     IOFileRef // or NoIOFile
	Paradigm IOParadigmRef
	Flags    IOHandleFlags
	Comm     CommRef     // the processes that share it, or NoComm
	Parent   IOHandleRef // the handle of a higher paradigm that uses it, or NoIOHandle

	// A handle with IOHandleFlagPreCreated was open before the trace began. These say how, if HasState is set.
	HasState bool
	Mode     IOAccessMode
	Status   IOStatusFlags
}

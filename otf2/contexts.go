package otf2

// A Callsite is a line from which one region calls another. OTF2 2 replaced it with [CallingContext].
type Callsite struct {
	File          string
	Line          uint32
	Entered, Left RegionRef // or NoRegion
}

// A Callpath is a node in the call tree of a profile.
type Callpath struct {
	Parent     CallpathRef // NoCallpath for a root
	Region     RegionRef
	Parameters []CallpathParameter
}

// A CallpathParameter tells apart the call paths that differ only in a parameter's value.
type CallpathParameter struct {
	Parameter ParameterRef
	Value     Value
}

// A SourceCodeLocation is a line in a file.
type SourceCodeLocation struct {
	File string
	Line uint32
}

// A CallingContext is a frame of a call stack, as samplers record them.
type CallingContext struct {
	Region     RegionRef
	Source     SourceCodeLocationRef // or NoSourceCodeLocation
	Parent     CallingContextRef     // NoCallingContext for the outermost frame
	Properties []Property
}

// An InterruptGenerator takes a sample each Period times Base^Exponent seconds or counts.
type InterruptGenerator struct {
	Name     string
	Mode     InterruptGeneratorMode
	Base     Base
	Exponent int64
	Period   uint64
}

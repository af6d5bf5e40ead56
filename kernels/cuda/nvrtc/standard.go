package nvrtc

import (
	"fmt"
	"strings"
)

// standardHeaders stand in for the host's, which NVRTC cannot read. It has most of
// what they declare built in, but for the types, the macros and namespace std.
var standardHeaders = func() (files []File) {
	add := func(text string, names ...string) {
		files = append(files, File{Name: names[0], Text: "#pragma once\n" + text})
		for _, alias := range names[1:] {
			files = append(files, File{Name: alias, Text: fmt.Sprintf("#include <%s>\n", names[0])})
		}
	}
	add(integerHeader(), "stdint.h", "cstdint", "inttypes.h", "cinttypes")
	add(inStd("size_t ptrdiff_t"), "stddef.h", "cstddef")
	add("#include <stddef.h>\n"+inStd("printf"), "stdio.h", "cstdio")
	add("#include <stddef.h>\n"+inStd("abs malloc free"), "stdlib.h", "cstdlib")
	add("#include <stddef.h>\n"+inStd("memcpy memset"), "string.h", "cstring")
	add("#include <stdint.h>\n"+macros("CUDA_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)"), "cuda.h")
	add("", "assert.h", "cassert")
	add(macros("CHAR_BIT 8", "SHRT_MAX 32767", "SHRT_MIN (-32768)", "USHRT_MAX 65535",
		"INT_MAX 2147483647", "INT_MIN (-INT_MAX - 1)", "UINT_MAX 4294967295U",
		"LONG_MAX 9223372036854775807L", "LONG_MIN (-LONG_MAX - 1)", "ULONG_MAX (~0UL)",
		"LLONG_MAX 9223372036854775807LL", "LLONG_MIN (-LLONG_MAX - 1)", "ULLONG_MAX (~0ULL)"), "limits.h", "climits")
	add(macros("FLT_MAX 0x1.fffffep127f", "FLT_MIN 0x1p-126f", "FLT_EPSILON 0x1p-23f",
		"DBL_MAX 0x1.fffffffffffffp1023", "DBL_MIN 0x1p-1022", "DBL_EPSILON 0x1p-52"), "float.h", "cfloat")
	add(macros("INFINITY __int_as_float(0x7f800000)", "NAN __int_as_float(0x7fffffff)", "M_PI 3.14159265358979323846")+
		inStd("abs fabs fma fmin fmax fmod sqrt cbrt exp exp2 log log2 log10 pow sin cos tan tanh erf floor ceil round trunc isnan isinf isfinite copysign"),
		"math.h", "cmath")
	for _, name := range strings.Fields("type_traits limits utility array tuple complex") {
		add(fmt.Sprintf("#include <cuda/std/%s>\nnamespace std { using namespace ::cuda::std; }\n", name), name)
	}
	return files
}()

func integerHeader() string {
	text := "typedef long long intptr_t;\ntypedef unsigned long long uintptr_t;\n" + inStd("intptr_t uintptr_t size_t") +
		macros("SIZE_MAX (~0UL)", "UINTPTR_MAX UINT64_MAX", "INTPTR_MAX INT64_MAX", "INTPTR_MIN INT64_MIN", "PTRDIFF_MAX INT64_MAX", "PTRDIFF_MIN INT64_MIN")
	for i, name := range []string{"char", "short", "int", "long long"} {
		bits := 8 << i
		text += fmt.Sprintf("typedef signed %[1]s int%[2]d_t;\ntypedef unsigned %[1]s uint%[2]d_t;\n", name, bits) +
			inStd(fmt.Sprintf("int%d_t uint%[1]d_t", bits)) +
			macros(fmt.Sprintf("INT%d_MAX %d", bits, uint64(1)<<(bits-1)-1), fmt.Sprintf("INT%d_MIN (-INT%[1]d_MAX - 1)", bits),
				fmt.Sprintf("UINT%d_MAX %#x", bits, uint64(1)<<bits-1))
	}
	return text
}

func inStd(names string) string {
	return "namespace std { using ::" + strings.Join(strings.Fields(names), "; using ::") + "; }\n"
}

func macros(definitions ...string) (text string) {
	for _, definition := range definitions {
		name, _, _ := strings.Cut(definition, " ")
		text += fmt.Sprintf("#ifndef %s\n#define %s\n#endif\n", name, definition)
	}
	return text
}

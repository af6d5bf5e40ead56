#include "textflag.h"

// The runtime keeps the address of the running goroutine's descriptor in a register.
TEXT ·goroutine(SB), NOSPLIT, $0-8
	MOVD g, R0
	MOVD R0, ret+0(FP)
	RET

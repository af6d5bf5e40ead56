// The collectors of collect.go for the System V C calling convention. They run
// on libotf2's stack and never enter the Go runtime.
//
// An event callback receives the location in DI, the time in SI, the position
// in DX, the Sink in CX, the attribute list in R8, the event's first argument
// in R9 and its others above the return address. It returns 0 to go on.

#include "go_asm.h"
#include "textflag.h"

// PUSH_PAIR appends two words to a sink. It overwrites AX and R10.
#define PUSH_PAIR(sink, first, second) \
	MOVQ Sink_Len(sink), AX; \
	LEAQ 1(AX), R10; \
	MOVQ R10, Sink_Len(sink); \
	SHLQ $4, AX; \
	ADDQ Sink_base(sink), AX; \
	MOVQ first, (AX); \
	MOVQ second, 8(AX)

// NEW_RECORD appends a Record to a sink and leaves its address in AX.
#define NEW_RECORD(sink) \
	IMUL3Q $Record__size, Sink_Len(sink), AX; \
	ADDQ   Sink_base(sink), AX; \
	INCQ   Sink_Len(sink)

TEXT pair<>(SB), NOSPLIT|NOFRAME, $0
	PUSH_PAIR(DX, DI, SI)
	RET

TEXT enterTransition<>(SB), NOSPLIT|NOFRAME, $0
	MOVL R9, R9
	PUSH_PAIR(CX, SI, R9)
	XORL AX, AX
	RET

TEXT leaveTransition<>(SB), NOSPLIT|NOFRAME, $0
	MOVL R9, R9
	BTSQ $32, R9
	PUSH_PAIR(CX, SI, R9)
	XORL AX, AX
	RET

// event appends an event's attributes and then the event, whose kind is in DI.
TEXT event<>(SB), NOSPLIT|NOFRAME, $0
	// Seven words, with the return address, keep the stack aligned for C.
	PUSHQ BX
	PUSHQ R12
	PUSHQ R13
	PUSHQ DI
	PUSHQ SI
	PUSHQ R9
	PUSHQ R9
	MOVQ  CX, BX
	MOVQ  R8, R12

	MOVQ    R12, DI
	MOVQ    Sink_countAttributes(BX), AX
	CALL    AX
	MOVL    $const_MaxAttributes, R13
	CMPL    AX, R13
	CMOVLCS AX, R13

attribute:
	SUBL $1, R13
	JCS  record
	NEW_RECORD(BX)
	MOVQ $const_KindAttribute, Record_Kind(AX)
	MOVQ R12, DI
	LEAQ (Record_Args+16)(AX), SI
	LEAQ (Record_Args+0)(AX), DX
	LEAQ (Record_Args+8)(AX), CX
	MOVQ Sink_popAttribute(BX), AX
	CALL AX
	JMP  attribute

record:
	NEW_RECORD(BX)
	POPQ R9
	POPQ R9
	POPQ SI
	POPQ DI
	MOVQ Sink_Len(BX), CX
	POPQ R13
	POPQ R12
	POPQ BX
	MOVQ DI, Record_Kind(AX)
	MOVQ SI, Record_Time(AX)
	MOVQ R9, Record_Args(AX)

	// An argument that the event lacks is read from the caller's frame, and ignored.
	MOVQ  8(SP), DX
	MOVQ  DX, (Record_Args+8)(AX)
	MOVQ  16(SP), DX
	MOVQ  DX, (Record_Args+16)(AX)
	MOVQ  24(SP), DX
	MOVQ  DX, (Record_Args+24)(AX)
	MOVQ  32(SP), DX
	MOVQ  DX, (Record_Args+32)(AX)
	MOVQ  40(SP), DX
	MOVQ  DX, (Record_Args+40)(AX)
	XORL  AX, AX
	CMPQ  CX, $const_BatchLen
	SETGE AL
	RET

// metric copies the values first: libotf2 frees them when the callback returns.
TEXT metric<>(SB), NOSPLIT|NOFRAME, $0
	MOVBLZX 8(SP), DI
	MOVQ    16(SP), R10
	MOVQ    24(SP), R11

value:
	SUBL    $1, DI
	JCS     done
	NEW_RECORD(CX)
	MOVQ    $const_KindMetricValue, Record_Kind(AX)
	MOVBLZX (R10), DX
	MOVQ    DX, Record_Args(AX)
	MOVQ    (R11), DX
	MOVQ    DX, (Record_Args+8)(AX)
	INCQ    R10
	ADDQ    $8, R11
	JMP     value

done:
	MOVL $const_KindMetric, DI
	JMP  event<>(SB)

#define LIST(name, kind) DATA ·native+(Collectors_Events+8*kind)(SB)/8, $name<>(SB)

// EVENT defines and lists the callback of an event whose arguments are plain numbers.
#define EVENT(name, kind) \
	TEXT name<>(SB), NOSPLIT|NOFRAME, $0; \
	MOVL $kind, DI; \
	JMP  event<>(SB); \
	LIST(name, kind)

#include "entries_gen.h"

DATA ·native+Collectors_Enter(SB)/8, $enterTransition<>(SB)
DATA ·native+Collectors_Leave(SB)/8, $leaveTransition<>(SB)
DATA ·native+Collectors_Pair(SB)/8, $pair<>(SB)
GLOBL ·native(SB), NOPTR, $Collectors__size

//go:build !purego && !race

#include "textflag.h"

// func Store64(addr *uint64, value uint64)
TEXT ·Store64(SB), NOSPLIT, $0-16
	MOVQ addr+0(FP), DI
	MOVQ value+8(FP), AX
	MOVQ AX, (DI)
	RET

// func Publish(dst *uint64, words []uint64, flag *uint64, value uint64)
TEXT ·Publish(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ words_base+8(FP), SI
	MOVQ words_len+16(FP), CX

next:
	MOVQ -8(SI)(CX*8), AX
	MOVQ AX, -8(DI)(CX*8)
	DECQ CX
	JNE  next

	MOVQ flag+32(FP), DI
	MOVQ value+40(FP), AX
	MOVQ AX, (DI)
	RET

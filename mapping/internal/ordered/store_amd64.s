//go:build !purego && !race

#include "textflag.h"

// func Store32(addr *uint32, value uint32)
TEXT ·Store32(SB), NOSPLIT, $0-12
	MOVQ addr+0(FP), DI
	MOVL value+8(FP), AX
	MOVL AX, (DI)
	RET

// func Store64(addr *uint64, value uint64)
TEXT ·Store64(SB), NOSPLIT, $0-16
	MOVQ addr+0(FP), DI
	MOVQ value+8(FP), AX
	MOVQ AX, (DI)
	RET
